//! Shows an octree's voxels to a query, a uniform cube or a brick at a time.

use core::convert::Infallible;
use core::ops::Range;

use super::brick::{self, BRICK_LEVEL};
use super::{Child, Kind, Octree, OctreeView, PALETTE_LIMIT, corner_of, place, span};
use crate::query::Need;
use crate::{Filter, Pos, QueryError, Value, VoxelBox, Voxels, Walk};

/// Up to this many voxels, looking each up beats reading the palette first.
const FEW_VOXELS: usize = 8;

impl<B: AsRef<[u8]>> Voxels for Octree<B> {
    type Error = Infallible;

    fn walk(&self, walk: &mut Walk<'_>) -> Result<(), Infallible> {
        if let Some(area) = walk.area().intersection(self.bounds()) {
            self.view().show(area, walk);
        }
        Ok(())
    }

    #[inline(always)]
    fn voxel(&self, at: Pos) -> Result<Option<Value>, QueryError> {
        Ok(at.to_indices().and_then(|at| self.get(at)))
    }
}

impl OctreeView<'_> {
    fn show(&self, area: VoxelBox, walk: &mut Walk<'_>) {
        let (part, filter) = (Part::of(area), walk.filter());
        let lookups = |walk: &mut Walk<'_>| walk.cells(area, |at| self.get(at.to_indices()?));
        match (self.shape.kind, walk.need()) {
            (Kind::Raw, _) => lookups(walk),
            _ if part.volume() <= FEW_VOXELS => lookups(walk),
            (Kind::Paletted, Need::Count) => walk.add(0, self.count(part, filter).into()),
            (Kind::Paletted, _) if !self.holds(filter) => {}
            (Kind::Paletted, Need::Counts) => {
                self.tally(part, filter, |value, voxels| walk.add(value, voxels.into()));
            }
            (Kind::Paletted, Need::Regions) if walk.takes_rows(&mut self.values()) => {
                self.rows(part, |at, row| walk.row(Pos::from_indices(at), row));
            }
            (_, Need::Points) => lookups(walk),
            _ => self.visit(part, walk),
        }
    }

    /// Whether the palette has a value that matches.
    #[inline]
    pub(super) fn holds(&self, filter: Filter) -> bool {
        match filter {
            Filter::Equal(value) => self.position(value).is_some(),
            _ => self.values().any(|value| filter.matches(value)),
        }
    }

    /// The palette.
    #[inline]
    pub(super) fn values(&self) -> impl Iterator<Item = Value> {
        (0..self.shape.entries.into()).map(|index| self.palette(index))
    }

    pub(super) fn visit(&self, part: Part, visitor: &mut impl Visitor) {
        self.visit_cube(self.shape.root(), self.depth(), part, visitor);
    }

    /// Visits `part`, which lies inside a cube larger than a brick.
    fn visit_cube(&self, link: usize, level: u32, part: Part, visitor: &mut impl Visitor) {
        if !visitor.wants(part) {
            return;
        }
        let Child::Record(node) = self.child(link) else { return visitor.cube(self, link, part) };
        let bits = span(level);
        let level = level - bits;
        if level == BRICK_LEVEL {
            return self.visit_bricks(node, bits, part, visitor);
        }
        for corner in part.cubes(level) {
            let link = self.link(node, place(corner, level, bits));
            self.visit_cube(link, level, part.within(corner, 1 << level), visitor);
        }
    }

    fn visit_bricks(&self, node: usize, bits: u32, part: Part, visitor: &mut impl Visitor) {
        let [xs, ys, zs] = [0, 1, 2].map(|axis| part.places(axis, BRICK_LEVEL));
        let columns: [u64; 4] = core::array::from_fn(|at| part.slab(0, 4 * (xs.start + at)));
        for z in zs.map(|z| 4 * z) {
            let layer = part.slab(2, z);
            for y in ys.clone().map(|y| 4 * y) {
                let (row, first) = (layer & part.slab(1, y), [4 * xs.start, y, z]);
                let start = place(first, BRICK_LEVEL, bits);
                for (at, column) in columns.iter().enumerate().take(xs.len()) {
                    let link = self.link(node, start + at);
                    visitor.brick(self, link, [first[0] + 4 * at, y, z], row & column);
                }
            }
        }
    }

    /// Calls `each` with the palette indices of a brick's link, and the voxels that hold each.
    #[inline(always)]
    pub(super) fn entries(&self, link: usize, mut each: impl FnMut(usize, u64)) {
        let Some(offset) = link.checked_sub(PALETTE_LIMIT) else { return each(link, !0) };
        let brick = self.brick(offset);
        (0..brick.count).for_each(|at| each(brick.entry(at) as u8 as usize, brick.cells(at)));
    }
}

/// A box inside the tree. Never empty.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Part {
    pub min: [usize; 3],
    pub max: [usize; 3],
}

impl Part {
    fn of(area: VoxelBox) -> Self {
        let indices = |corner: Pos| corner.to_array().map(|axis| axis as usize);
        Self { min: indices(area.min), max: indices(area.max) }
    }

    #[inline]
    fn voxels(self) -> VoxelBox {
        VoxelBox::new(Pos::from_indices(self.min), Pos::from_indices(self.max))
    }

    #[inline]
    pub fn volume(self) -> usize {
        (0..3).map(|axis| self.max[axis] - self.min[axis]).product()
    }

    #[inline]
    pub fn within(self, corner: [usize; 3], side: usize) -> Self {
        Self {
            min: core::array::from_fn(|axis| self.min[axis].max(corner[axis])),
            max: core::array::from_fn(|axis| self.max[axis].min(corner[axis] + side)),
        }
    }

    /// Which cubes of side `2^level` this meets along an axis.
    #[inline]
    pub fn places(self, axis: usize, level: u32) -> Range<usize> {
        self.min[axis] >> level..((self.max[axis] - 1) >> level) + 1
    }

    /// The corners of the cubes of side `2^level` that this meets.
    #[inline]
    pub fn cubes(self, level: u32) -> impl Iterator<Item = [usize; 3]> {
        let [xs, ys, zs] = [0, 1, 2].map(|axis| self.places(axis, level));
        let mut next = [xs.start, ys.start, zs.start];
        core::iter::from_fn(move || {
            let this @ [x, y, z] = next;
            next = match (x + 1 < xs.end, y + 1 < ys.end) {
                (true, _) => [x + 1, y, z],
                (false, true) => [xs.start, y + 1, z],
                (false, false) => [xs.start, ys.start, z + 1],
            };
            (z < zs.end).then(|| this.map(|axis| axis << level))
        })
    }

    /// The voxels of a brick that starts at `start` on `axis` which are inside on that axis.
    #[inline]
    fn slab(self, axis: usize, start: usize) -> u64 {
        let clamped = |edge: usize| edge.saturating_sub(start).min(4);
        brick::slab(axis, clamped(self.min[axis]), clamped(self.max[axis]))
    }
}

pub trait Visitor {
    #[inline]
    fn wants(&self, _: Part) -> bool {
        true
    }

    /// A part of a cube whose link says that it is uniform.
    fn cube(&mut self, tree: &OctreeView<'_>, link: usize, part: Part);

    /// Some cells of a brick, uniform or not.
    fn brick(&mut self, tree: &OctreeView<'_>, link: usize, corner: [usize; 3], cells: u64);
}

/// Reports where each matching value is.
impl Visitor for Walk<'_> {
    #[inline]
    fn wants(&self, part: Part) -> bool {
        Walk::wants(self, part.voxels())
    }

    fn cube(&mut self, tree: &OctreeView<'_>, link: usize, part: Part) {
        if let Child::Uniform(value) = tree.child(link) {
            self.uniform(part.voxels(), value);
        }
    }

    #[inline]
    fn brick(&mut self, tree: &OctreeView<'_>, link: usize, corner: [usize; 3], cells: u64) {
        let area = Part { min: corner, max: corner.map(|axis| axis + 4) }.voxels();
        let brick = match tree.child(link) {
            Child::Uniform(value) => return self.uniform(area, value),
            Child::Record(offset) if Walk::wants(self, area) => tree.brick(offset),
            Child::Record(_) => return,
        };
        for index in 0..brick.count {
            let value = tree.value(brick.entry(index));
            let mut left =
                if self.filter().matches(value) { brick.cells(index) & cells } else { 0 };
            while left != 0 {
                let first = left.trailing_zeros();
                let run = (left >> first).trailing_ones().min(4 - first % 4);
                left ^= ((1 << run) - 1) << first;
                let min = corner_of(first as usize, corner, 0, BRICK_LEVEL);
                let max = [min[0] + run as usize, min[1] + 1, min[2] + 1];
                self.found(Part { min, max }.voxels(), Some(value));
            }
        }
    }
}
