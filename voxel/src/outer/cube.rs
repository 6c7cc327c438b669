//! Aligned cubes and boxes of chunk coordinates, in the unsigned form that the outer tree splits.

use crate::{ChunkBox, ChunkPos};

/// A position with its sign bits flipped, so that unsigned order is the signed order.
pub type Key = [u64; 3];

#[inline]
pub fn key(chunk: ChunkPos) -> Key {
    chunk.to_array().map(|axis| (axis ^ i64::MIN) as u64)
}

/// An aligned cube. Its side is `mask + 1`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cube {
    pub first: Key,
    pub mask: u64,
}

impl Cube {
    pub const ALL: Self = Self { first: [0; 3], mask: u64::MAX };

    /// The smallest cube around `span` whose mask is at least `least`, which isn't zero.
    pub fn around(span: Span, least: u64) -> Self {
        let differing = (0..3).fold(least, |bits, axis| bits | span.first[axis] ^ span.last[axis]);
        let mask = u64::MAX >> differing.leading_zeros();
        Self { first: span.first.map(|axis| axis & !mask), mask }
    }

    #[inline]
    pub fn contains(self, key: Key) -> bool {
        (0..3).fold(0, |bits, axis| bits | key[axis] ^ self.first[axis]) <= self.mask
    }

    #[inline]
    pub fn octant(self, key: Key) -> usize {
        let upper = |axis: usize| usize::from(key[axis] & self.mask > self.mask >> 1);
        upper(0) | upper(1) << 1 | upper(2) << 2
    }

    pub fn child(self, octant: usize) -> Self {
        let mask = self.mask >> 1;
        let corner = |axis: usize| self.first[axis] + (octant >> axis & 1) as u64 * (mask + 1);
        Self { first: core::array::from_fn(corner), mask }
    }

    pub fn span(self) -> Span {
        Span { first: self.first, last: self.first.map(|axis| axis | self.mask) }
    }
}

/// A box of keys with both corners included, so that it can reach the last key.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Span {
    pub first: Key,
    pub last: Key,
}

impl Span {
    pub fn of(area: ChunkBox) -> Option<Self> {
        let last = key(area.max - ChunkPos::splat(1));
        (!area.is_empty()).then_some(Self { first: key(area.min), last })
    }

    pub fn chunks(self) -> ChunkBox {
        let chunk = |key: Key| ChunkPos::from(key.map(|axis| axis as i64 ^ i64::MIN));
        ChunkBox::new(chunk(self.first), chunk(self.last) + ChunkPos::splat(1))
    }

    pub fn hull(self, other: Self) -> Self {
        Self {
            first: core::array::from_fn(|axis| self.first[axis].min(other.first[axis])),
            last: core::array::from_fn(|axis| self.last[axis].max(other.last[axis])),
        }
    }

    /// How many aligned cubes, up to the smallest around this span, hold some of it but not only it.
    pub fn straddlers(self) -> u128 {
        let per_level = (1..=Cube::around(self, 1).mask.count_ones()).map(|level| {
            // By axis: the cubes that the span meets, and those that it covers.
            let [x, y, z] = core::array::from_fn(|axis| {
                let (first, end) = (u128::from(self.first[axis]), u128::from(self.last[axis]) + 1);
                let up = |key: u128| (key + (1 << level) - 1) >> level;
                (up(end) - (first >> level), (end >> level).saturating_sub(up(first)))
            });
            let boxes = [[x.0 - x.1, y.0, z.0], [x.1, y.0 - y.1, z.0], [x.1, y.1, z.0 - z.1]];
            let volumes = boxes.map(|sides| sides.into_iter().fold(1, u128::saturating_mul));
            volumes.into_iter().fold(0, u128::saturating_add)
        });
        per_level.fold(0, u128::saturating_add)
    }

    pub fn within(self, cube: Cube) -> Option<Self> {
        let both = Self {
            first: core::array::from_fn(|axis| self.first[axis].max(cube.first[axis])),
            last: core::array::from_fn(|axis| self.last[axis].min(cube.first[axis] | cube.mask)),
        };
        (0..3).all(|axis| both.first[axis] <= both.last[axis]).then_some(both)
    }

    /// The octants of `cube` that this span, which is inside it, meets, with its part in each.
    pub fn split(self, cube: Cube) -> impl Iterator<Item = (usize, Cube, Self)> {
        let (low, high) = (cube.octant(self.first), cube.octant(self.last));
        (low..high + 1).filter(move |at| at & low == low && at | high == high).filter_map(
            move |octant| Some((octant, cube.child(octant), self.within(cube.child(octant))?)),
        )
    }
}
