//! Works on sixteen bytes at once, in the vectors that every x86-64 and aarch64 processor has.
//!
//! Sound because each branch is built only where its instructions are enabled, and any sixteen
//! bytes are a valid vector.
#![allow(unsafe_code)]

/// Bit i is set where the two arrays agree at i.
#[inline(always)]
pub(crate) fn equal(a: &[u8; 16], b: &[u8; 16]) -> u16 {
    core::cfg_select! {
        all(target_arch = "x86_64", target_feature = "sse2") => {
            use core::{arch::x86_64::*, mem::transmute};
            // SAFETY: see the top of the file.
            unsafe {
                let [a, b] = transmute::<[[u8; 16]; 2], [__m128i; 2]>([*a, *b]);
                _mm_movemask_epi8(_mm_cmpeq_epi8(a, b)) as u16
            }
        }
        all(target_arch = "aarch64", target_feature = "neon", target_endian = "little") => {
            use core::{arch::aarch64::*, mem::transmute};
            const BITS: [u8; 16] = [1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128];
            // SAFETY: see the top of the file.
            unsafe {
                let [a, b, bits] = transmute::<[[u8; 16]; 3], [uint8x16_t; 3]>([*a, *b, BITS]);
                let bits = vandq_u8(vceqq_u8(a, b), bits);
                let fours = vpaddq_u8(bits, bits);
                let twos = vpaddq_u8(fours, fours);
                vgetq_lane_u16::<0>(vreinterpretq_u16_u8(vpaddq_u8(twos, twos)))
            }
        }
        _ => {
            a.iter().zip(b).rfold(0, |bits, (a, b)| bits << 1 | u16::from(a == b))
        }
    }
}

/// Column i holds byte i of each row.
#[inline(always)]
pub(crate) fn interleave(rows: [[u8; 16]; 4]) -> [[u8; 4]; 16] {
    core::cfg_select! {
        all(target_arch = "x86_64", target_feature = "sse2") => {
            use core::{arch::x86_64::*, mem::transmute};
            // SAFETY: see the top of the file.
            unsafe {
                let [a, b, c, d] = transmute::<[[u8; 16]; 4], [__m128i; 4]>(rows);
                let halves = [
                    (_mm_unpacklo_epi8(a, b), _mm_unpacklo_epi8(c, d)),
                    (_mm_unpackhi_epi8(a, b), _mm_unpackhi_epi8(c, d)),
                ];
                let join = |(ab, cd)| [_mm_unpacklo_epi16(ab, cd), _mm_unpackhi_epi16(ab, cd)];
                transmute::<[[__m128i; 2]; 2], [[u8; 4]; 16]>(halves.map(join))
            }
        }
        all(target_arch = "aarch64", target_feature = "neon", target_endian = "little") => {
            use core::{arch::aarch64::*, mem::transmute};
            let mut columns = [[0; 4]; 16];
            // SAFETY: see the top of the file. The store writes the 64 bytes of `columns`.
            unsafe {
                vst4q_u8(columns.as_mut_ptr().cast(), transmute::<[[u8; 16]; 4], uint8x16x4_t>(rows));
            }
            columns
        }
        _ => {
            core::array::from_fn(|column| rows.map(|row| row[column]))
        }
    }
}

/// `new` where `mask` is all ones, and `old` where it is zero.
#[inline(always)]
pub(crate) fn blend(old: &[u8; 16], new: &[u8; 16], mask: &[u8; 16]) -> [u8; 16] {
    core::cfg_select! {
        all(target_arch = "x86_64", target_feature = "sse2") => {
            use core::{arch::x86_64::*, mem::transmute};
            // SAFETY: see the top of the file.
            unsafe {
                let [old, new, mask] = transmute::<[[u8; 16]; 3], [__m128i; 3]>([*old, *new, *mask]);
                let blended = _mm_or_si128(_mm_and_si128(mask, new), _mm_andnot_si128(mask, old));
                transmute::<__m128i, [u8; 16]>(blended)
            }
        }
        all(target_arch = "aarch64", target_feature = "neon", target_endian = "little") => {
            use core::{arch::aarch64::*, mem::transmute};
            // SAFETY: see the top of the file.
            unsafe {
                let [old, new, mask] = transmute::<[[u8; 16]; 3], [uint8x16_t; 3]>([*old, *new, *mask]);
                transmute::<uint8x16_t, [u8; 16]>(vbslq_u8(mask, new, old))
            }
        }
        _ => {
            core::array::from_fn(|at| new[at] & mask[at] | old[at] & !mask[at])
        }
    }
}
