//! The two vector operations that the window needs, in NEON.
//!
//! Sound because this file is built only where NEON is enabled, and each pointer comes from an
//! array of the size that the instruction touches.
#![allow(unsafe_code)]

use core::arch::aarch64::*;

/// Bit i is set where the two arrays agree at i.
#[inline(always)]
pub fn equal(a: &[u8; 16], b: &[u8; 16]) -> u16 {
    const BITS: [u8; 16] = [1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128];
    // SAFETY: NEON is enabled.
    unsafe {
        let bits = vandq_u8(vceqq_u8(vector(a), vector(b)), vector(&BITS));
        let fours = vpaddq_u8(bits, bits);
        let twos = vpaddq_u8(fours, fours);
        vgetq_lane_u16::<0>(vreinterpretq_u16_u8(vpaddq_u8(twos, twos)))
    }
}

/// Column i holds byte i of each row.
#[inline(always)]
pub fn interleave(rows: [&[u8; 16]; 4]) -> [[u8; 4]; 16] {
    let [a, b, c, d] = rows.map(vector);
    let mut columns = [[0; 4]; 16];
    // SAFETY: NEON is enabled, and the store writes the 64 bytes of `columns`.
    unsafe { vst4q_u8(columns.as_mut_ptr().cast(), uint8x16x4_t(a, b, c, d)) };
    columns
}

#[inline(always)]
fn vector(bytes: &[u8; 16]) -> uint8x16_t {
    // SAFETY: NEON is enabled, and the load reads the 16 bytes of `bytes`.
    unsafe { vld1q_u8(bytes.as_ptr()) }
}
