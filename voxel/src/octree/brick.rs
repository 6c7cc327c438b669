//! The octree's leaf: 4³ voxels as a few entries and bit planes of indices into them.
//!
//! Bit `x + 4 y + 16 z` of a plane or a mask is one voxel, so a word operation treats a whole brick.

use super::{PALETTE_LIMIT, number};
use crate::Value;

pub const BRICK_LEVEL: u32 = 2;
pub const BRICK_CELLS: usize = 64;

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

/// A brick of at most eight one-byte entries, as nearly all are, read without a branch.
///
/// It is taken to be as long as the largest such brick, and what lies past its end is masked off.
pub struct SmallBrick<'a> {
    record: &'a [u8; 1 + 3 * 8 + 8],
    /// Where the entries start.
    start: u8,
    /// The bits of an index that have a plane.
    real: u8,
}

impl<'a> SmallBrick<'a> {
    /// The brick that a link leads to. A uniform link gives a harmless misreading of the header.
    #[inline(always)]
    pub fn at(tree: &'a [u8], link: usize) -> Option<Self> {
        const FORMS: [[u8; 2]; 9] =
            [[0, 0], [0, 0], [9, 1], [17, 3], [17, 3], [25, 7], [25, 7], [25, 7], [25, 7]];
        let offset = link.saturating_sub(PALETTE_LIMIT);
        let record: &[u8; 33] = tree.get(offset..offset + 33)?.first_chunk()?;
        let [start, real] = *FORMS.get(usize::from(record[0]))?;
        Some(Self { record, start, real })
    }

    /// The entry that a voxel holds.
    #[inline(always)]
    pub fn entry(&self, cell: usize) -> Option<u8> {
        let bit = |plane: usize| (self.plane(plane) >> cell & 1) as u8;
        let index = (bit(0) + 2 * bit(1) + 4 * bit(2)) & self.real;
        self.record.get(usize::from(self.start + index)).copied()
    }

    /// The voxels that hold an entry.
    #[inline(always)]
    pub fn cells_of(&self, entry: u8) -> u64 {
        const ONES: u64 = u64::MAX / 255;
        let entries = number(self.record, usize::from(self.start.min(25)), 8) as u64;
        // The lowest byte that the subtraction borrows from is the first that equals the entry.
        let differences = entries ^ (ONES * u64::from(entry));
        let index =
            (differences.wrapping_sub(ONES) & !differences & ONES << 7).trailing_zeros() / 8;
        let present = if index < self.record[0].into() { !0 } else { 0 };
        (0..3).fold(present, |cells, bit| {
            let spread = |bits: u32| u64::from(bits >> bit & 1).wrapping_neg();
            cells & !(self.plane(bit) & spread(self.real.into()) ^ spread(index))
        })
    }

    #[inline(always)]
    fn plane(&self, bit: usize) -> u64 {
        number(self.record, 1 + 8 * bit, 8) as u64
    }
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
