//! The two vector operations that the window needs, in SSE2.
//!
//! Sound because this file is built only where SSE2 is enabled, and touches memory only by value.
#![allow(unsafe_code)]

use core::arch::x86_64::*;
use core::mem::transmute;

/// Bit i is set where the two arrays agree at i.
#[inline(always)]
pub fn equal(a: &[u8; 16], b: &[u8; 16]) -> u16 {
    // SAFETY: SSE2 is enabled.
    unsafe { _mm_movemask_epi8(_mm_cmpeq_epi8(vector(a), vector(b))) as u16 }
}

/// Column i holds byte i of each row.
#[inline(always)]
pub fn interleave(rows: [&[u8; 16]; 4]) -> [[u8; 4]; 16] {
    let [a, b, c, d] = rows.map(vector);
    // SAFETY: SSE2 is enabled, and any 64 bytes are valid columns.
    unsafe {
        let halves = [
            (_mm_unpacklo_epi8(a, b), _mm_unpacklo_epi8(c, d)),
            (_mm_unpackhi_epi8(a, b), _mm_unpackhi_epi8(c, d)),
        ];
        transmute(halves.map(|(ab, cd)| [_mm_unpacklo_epi16(ab, cd), _mm_unpackhi_epi16(ab, cd)]))
    }
}

#[inline(always)]
fn vector(bytes: &[u8; 16]) -> __m128i {
    // SAFETY: any 16 bytes are a valid vector.
    unsafe { transmute(*bytes) }
}
