//! The octree's leaf: 4³ voxels as a few entries and bit planes of indices into them.
//!
//! Bit `x + 4 y + 16 z` of a plane or a mask is one voxel, so a word operation treats a whole brick.

use super::number;
use crate::Value;

pub const BRICK_LEVEL: u32 = 2;
pub const BRICK_CELLS: usize = 64;
/// Bytes that [`small_entry`] may look at: the largest brick of eight one-byte entries.
pub const SMALL_BYTES: usize = 1 + 3 * 8 + 8;

#[derive(Clone, Copy)]
pub struct Brick<'a> {
    pub count: usize,
    planes: &'a [[u8; 8]],
    entries: &'a [u8],
    entry_bytes: usize,
}

impl<'a> Brick<'a> {
    #[inline]
    pub fn parse(bytes: &'a [u8], entry_bytes: usize) -> Option<Self> {
        let (&count, rest) = bytes.split_first()?;
        let count = Some(usize::from(count)).filter(|count| (2..=BRICK_CELLS).contains(count))?;
        let (planes, rest) = rest.split_at_checked(8 * plane_count(count))?;
        let entries = rest.get(..count * entry_bytes)?;
        Some(Self { count, planes: planes.as_chunks().0, entries, entry_bytes })
    }

    pub fn len(self) -> usize {
        1 + size_of_val(self.planes) + self.entries.len()
    }

    #[inline]
    pub fn entry(self, index: usize) -> Value {
        number(self.entries, index * self.entry_bytes, self.entry_bytes)
    }

    /// The index that a voxel holds.
    #[inline]
    pub fn index(self, cell: usize) -> usize {
        let bit = |plane: &[u8; 8]| (u64::from_le_bytes(*plane) >> cell & 1) as usize;
        self.planes.iter().rfold(0, |index, plane| index << 1 | bit(plane))
    }

    /// The voxels that hold an index.
    #[inline]
    pub fn cells(self, index: usize) -> u64 {
        self.planes.iter().enumerate().fold(!0, |cells, (bit, plane)| {
            cells & (u64::from_le_bytes(*plane) ^ (index as u64 >> bit & 1).wrapping_sub(1))
        })
    }
}

#[inline]
pub fn plane_count(entries: usize) -> usize {
    (usize::BITS - (entries - 1).leading_zeros()) as usize
}

/// A voxel's one-byte entry, read without a branch, if the brick has at most eight.
#[inline(always)]
pub fn small_entry(record: &[u8; SMALL_BYTES], cell: usize) -> Option<u8> {
    /// For each count, where the entries start and which bits of an index are real.
    const FORMS: [[u8; 2]; 9] =
        [[0, 0], [0, 0], [9, 1], [17, 3], [17, 3], [25, 7], [25, 7], [25, 7], [25, 7]];
    let [start, real] = *FORMS.get(usize::from(record[0]))?;
    let bit = |plane: usize| (number(record, 1 + 8 * plane, 8) as u64 >> cell & 1) as u8;
    record.get(usize::from(start + ((bit(0) + 2 * bit(1) + 4 * bit(2)) & real))).copied()
}

/// The voxels whose coordinate on `axis` is in `from..to`, which lies within `0..=4`.
#[inline]
pub fn slab(axis: usize, from: usize, to: usize) -> u64 {
    const BELOW: [[u64; 5]; 3] = [
        [0, 0x1111_1111_1111_1111, 0x3333_3333_3333_3333, 0x7777_7777_7777_7777, !0],
        [0, 0x000f_000f_000f_000f, 0x00ff_00ff_00ff_00ff, 0x0fff_0fff_0fff_0fff, !0],
        [0, 0xffff, 0xffff_ffff, 0xffff_ffff_ffff, !0],
    ];
    BELOW[axis][to] & !BELOW[axis][from]
}

/// The voxels that equal `key`.
#[inline]
pub fn equal<K: Copy + Eq>(cells: &[K; BRICK_CELLS], key: K) -> u64 {
    let mut flags = [0; BRICK_CELLS];
    flags.iter_mut().zip(cells).for_each(|(flag, &cell)| *flag = u8::from(cell == key));
    // The product gathers the low bit of each of eight bytes into the top byte.
    let gather = |eight: &[u8; 8]| u64::from_le_bytes(*eight).wrapping_mul(0x0102_0408_1020_4080);
    flags.as_chunks().0.iter().fold(0, |mask, eight| mask >> 8 | gather(eight) & 0xff << 56)
}
