//! The little-endian base-128 integers that the byte formats share, up to 128 bits wide.
//!
//! Each reader takes its bytes off the front of a slice, and gives `None` if they are missing or
//! the number doesn't fit its type.

use alloc::vec::Vec;

/// Appends `value`, seven bits a byte.
#[inline]
pub fn write(out: &mut Vec<u8>, value: impl Into<u128>) {
    write_wide(out, value.into());
}

/// Not generic, so that a build for size has one copy.
#[cfg_attr(target_os = "none", inline(never))]
#[cfg_attr(not(target_os = "none"), inline(always))]
fn write_wide(out: &mut Vec<u8>, mut value: u128) {
    while value >= 0x80 {
        out.push(value as u8 | 0x80);
        value >>= 7;
    }
    out.push(value as u8);
}

/// Appends `value` zigzagged, so that numbers near zero are short whatever their sign.
#[inline]
pub fn write_signed(out: &mut Vec<u8>, value: i64) {
    write(out, ((value << 1) ^ (value >> 63)) as u64);
}

/// Appends the length of `bytes`, then `bytes`.
#[inline]
pub fn write_bytes(out: &mut Vec<u8>, bytes: &[u8]) {
    write(out, bytes.len() as u64);
    out.extend_from_slice(bytes);
}

/// Reads what [`write()`] wrote.
#[inline]
pub fn read<T: TryFrom<u128>>(input: &mut &[u8]) -> Option<T> {
    read_wide(input)?.try_into().ok()
}

/// Not generic, so that a build for size has one copy.
#[cfg_attr(target_os = "none", inline(never))]
#[cfg_attr(not(target_os = "none"), inline(always))]
fn read_wide(input: &mut &[u8]) -> Option<u128> {
    let mut value = 0u128;
    for shift in (0..128).step_by(7) {
        let byte = *input.split_off_first()?;
        let bits = u128::from(byte & 0x7f);
        if shift == 126 && bits > 3 {
            return None;
        }
        value |= bits << shift;
        if byte < 0x80 {
            return Some(value);
        }
    }
    None
}

/// Reads what [`write_signed`] wrote.
#[inline]
pub fn read_signed(input: &mut &[u8]) -> Option<i64> {
    read::<u64>(input).map(|zigzag| (zigzag >> 1) as i64 ^ -((zigzag & 1) as i64))
}

/// Reads what [`write_bytes`] wrote.
#[inline]
pub fn read_bytes<'a>(input: &mut &'a [u8]) -> Option<&'a [u8]> {
    let length: usize = read(input)?;
    input.split_off(..length)
}
