//! Boxes of voxels and of chunks. A box includes its minimum and excludes its maximum.

use core::fmt;
use core::str::FromStr;

use crate::{CellBox, ChunkPos, ParseError, Point, Pos, WORLD_LIMIT};

/// A box of voxels.
pub type VoxelBox = Bounds<Pos>;
/// A box of chunks.
pub type ChunkBox = Bounds<ChunkPos>;

/// The points from `min` up to, but not including, `max`. Empty unless `max` is greater on every axis.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Bounds<P> {
    /// The lowest point inside.
    pub min: P,
    /// The corner just outside.
    pub max: P,
}

impl<P: Point> Bounds<P> {
    /// The box between these corners.
    #[inline]
    pub const fn new(min: P, max: P) -> Self {
        Self { min, max }
    }

    /// The box that holds only `point`.
    #[inline]
    pub fn at(point: P) -> Self {
        Self::new(point, point.zip(point, |axis, _| axis.saturating_add(1)))
    }

    /// The length along each axis, zero where the corners are out of order.
    #[inline]
    pub fn size(self) -> [u64; 3] {
        let (min, max): ([i64; 3], [i64; 3]) = (self.min.into(), self.max.into());
        core::array::from_fn(|axis| max[axis].max(min[axis]).abs_diff(min[axis]))
    }

    /// How many points the box holds, saturating.
    #[inline]
    pub fn volume(self) -> u128 {
        self.size().into_iter().fold(1, |volume, side| volume.saturating_mul(side.into()))
    }

    /// Whether the box holds no point.
    #[inline]
    pub fn is_empty(self) -> bool {
        let [min, max]: [[i64; 3]; 2] = [self.min.into(), self.max.into()];
        (0..3).any(|axis| max[axis] <= min[axis])
    }

    /// Whether `point` is inside.
    #[inline]
    pub fn contains(self, point: P) -> bool {
        let [min, max, point]: [[i64; 3]; 3] = [self.min.into(), self.max.into(), point.into()];
        (0..3).all(|axis| min[axis] <= point[axis] && point[axis] < max[axis])
    }

    /// Whether every point of `other` is inside.
    #[inline]
    pub fn encloses(self, other: Self) -> bool {
        other.is_empty() || self.intersection(other) == Some(other)
    }

    /// The points in both boxes, if there are any.
    #[inline]
    pub fn intersection(self, other: Self) -> Option<Self> {
        let both = Self::new(self.min.zip(other.min, i64::max), self.max.zip(other.max, i64::min));
        (!both.is_empty()).then_some(both)
    }

    /// The smallest box around two boxes that aren't empty.
    #[inline]
    pub fn hull(self, other: Self) -> Self {
        Self::new(self.min.zip(other.min, i64::min), self.max.zip(other.max, i64::max))
    }

    /// The same box, moved.
    #[inline]
    pub fn shifted(self, by: P) -> Self {
        Self::new(self.min.zip(by, i64::saturating_add), self.max.zip(by, i64::saturating_add))
    }

    /// The same box, as seen from `origin`.
    #[inline]
    pub fn relative_to(self, origin: P) -> Self {
        let moved = |corner: P| corner.zip(origin, i64::saturating_sub);
        Self::new(moved(self.min), moved(self.max))
    }

    /// The same box, with each face moved outwards by `margin`.
    #[inline]
    pub fn grown(self, margin: i64) -> Self {
        let margin = P::from([margin; 3]);
        Self::new(
            self.min.zip(margin, i64::saturating_sub),
            self.max.zip(margin, i64::saturating_add),
        )
    }

    /// Up to six disjoint boxes that together hold the points which aren't in `hole`.
    pub fn around(self, hole: Self) -> impl Iterator<Item = Self> + Clone {
        let hole = self.intersection(hole).unwrap_or(Self::new(self.max, self.max));
        let [mut min, mut max]: [[i64; 3]; 2] = [self.min.into(), self.max.into()];
        let [low, high]: [[i64; 3]; 2] = [hole.min.into(), hole.max.into()];
        let slabs = [2, 1, 0].map(|axis| {
            let (mut below, mut above) = (max, min);
            (below[axis], above[axis]) = (low[axis], high[axis]);
            let slabs = [Self::new(min.into(), below.into()), Self::new(above.into(), max.into())];
            (min[axis], max[axis]) = (low[axis], high[axis]);
            slabs
        });
        slabs.into_iter().flatten().filter(|slab| !slab.is_empty())
    }

    /// Every point: x fastest, then y, then z.
    pub fn iter(self) -> impl Iterator<Item = P> + Clone {
        let [min, max]: [[i64; 3]; 2] = [self.min.into(), self.max.into()];
        let (mut next, mut done) = (min, self.is_empty());
        core::iter::from_fn(move || {
            if done {
                return None;
            }
            let point = P::from(next);
            for axis in 0..3 {
                next[axis] += 1;
                if next[axis] < max[axis] {
                    return Some(point);
                }
                next[axis] = min[axis];
            }
            done = true;
            Some(point)
        })
    }
}

impl VoxelBox {
    /// Every voxel that a world can hold.
    pub const WORLD: Self = Self::new(Pos::splat(-WORLD_LIMIT), Pos::splat(WORLD_LIMIT + 1));

    /// The voxels of an array of this size that starts at the origin.
    #[inline]
    pub fn of_size(size: [usize; 3]) -> Self {
        Self::new(Pos::default(), Pos::from_indices(size))
    }

    /// The chunks that this box touches.
    #[inline]
    pub fn chunks(self) -> ChunkBox {
        if self.is_empty() {
            return ChunkBox::default();
        }
        ChunkBox::new(self.min.chunk(), (self.max - Pos::splat(1)).chunk() + ChunkPos::splat(1))
    }

    /// The part of this box inside `chunk`, if any.
    #[inline]
    pub fn cells_in(self, chunk: ChunkPos) -> Option<CellBox> {
        let part = self.intersection(chunk.voxels())?;
        CellBox::new(part.min.cell(), (part.max - Pos::splat(1)).cell())
    }
}

impl ChunkBox {
    /// The voxels of these chunks.
    #[inline]
    pub fn voxels(self) -> VoxelBox {
        VoxelBox::new(self.min.origin(), self.max.origin())
    }
}

impl<P: fmt::Display> fmt::Display for Bounds<P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.min, self.max)
    }
}

impl<P: Point + FromStr> FromStr for Bounds<P> {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let (min, max) = text.split_once(':').ok_or(ParseError::Box)?;
        let corner = |text: &str| text.parse().map_err(|_| ParseError::Box);
        let bounds = Self::new(corner(min)?, corner(max)?);
        if bounds.is_empty() { Err(ParseError::EmptyBox) } else { Ok(bounds) }
    }
}
