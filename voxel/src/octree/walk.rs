//! Shows an octree's voxels to a query: from the palette's totals where they are enough, and else
//! a uniform cube or a brick at a time.

use core::convert::Infallible;

use super::brick::{self, BRICK_LEVEL};
use super::{Child, Kind, Octree, OctreeView, PALETTE_LIMIT, corner_of, place, span};
use crate::{
    CHUNK_CELLS, CHUNK_SHIFT, Cell, Dense, Indices, Pos, Value, VoxelBox, Voxels, Walk, query::Need,
};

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

    #[inline]
    fn voxel(&self, at: Pos) -> Result<Option<Value>, crate::QueryError> {
        Ok(at.to_indices().and_then(|at| self.get(at)))
    }
}

impl OctreeView<'_> {
    fn show(self, area: VoxelBox, walk: &mut Walk<'_>) {
        let (part, entries) = (Part::of(area), usize::from(self.shape.entries));
        let lookups = |walk: &mut Walk<'_>| walk.cells(area, |at| self.get(at.to_indices()?));
        if self.shape.kind == Kind::Raw || part.volume() <= FEW_VOXELS {
            return lookups(walk);
        }
        let (mut wanted, mut matches, mut voxels) = ([false; PALETTE_LIMIT], 0, 0);
        for (index, wanted) in wanted[..entries].iter_mut().enumerate() {
            *wanted = walk.filter().matches(self.palette(index));
            matches += usize::from(*wanted);
            voxels += u32::from(*wanted) * self.total(index);
        }
        let whole = area == self.bounds();
        match walk.need() {
            _ if entries != 0 && matches == 0 => {}
            Need::Points => lookups(walk),
            Need::Count if entries != 0 && matches == entries => walk.add(0, part.volume() as u128),
            Need::Count if entries != 0 && whole => walk.add(0, voxels.into()),
            Need::Count if entries != 0 => {
                let mut count = Count { wanted: &wanted, voxels: 0 };
                self.visit(part, &mut count);
                walk.add(0, count.voxels.into());
            }
            Need::Counts if entries != 0 => {
                let mut counts = Counts([0; PALETTE_LIMIT]);
                if !whole {
                    self.visit(part, &mut counts);
                }
                for index in (0..entries).filter(|&index| wanted[index]) {
                    let voxels = if whole { self.total(index) } else { counts.0[index] };
                    walk.add(self.palette(index), voxels.into());
                }
            }
            _ => self.visit(part, walk),
        }
    }

    pub(super) fn unpacked(self) -> Dense {
        if self.shape.kind != Kind::Paletted || self.depth() < CHUNK_SHIFT {
            return Dense::from_fn(|cell| self.get(cell.to_array()).unwrap_or(0));
        }
        let mut cells = Indices::zeroed();
        self.visit(Part { min: [0; 3], max: [1 << CHUNK_SHIFT; 3] }, &mut *cells);
        let palette = (0..self.shape.entries.into()).map(|index| self.palette(index)).collect();
        Dense::new(palette, Indices::Narrow(cells)).expect("validated")
    }

    fn visit(self, part: Part, visitor: &mut impl Visitor) {
        match (self.depth(), self.shape.root()) {
            (BRICK_LEVEL, root) => {
                let cells = (0..3).fold(!0, |cells, axis| cells & part.slab(axis, 0));
                visitor.brick(self, root, [0; 3], cells);
            }
            (depth, root) => self.visit_cube(root, depth, part, visitor),
        }
    }

    /// Visits `part`, which lies inside a cube larger than a brick.
    fn visit_cube(self, link: usize, level: u32, part: Part, visitor: &mut impl Visitor) {
        if !visitor.wants(part) {
            return;
        }
        let Child::Record(node) = self.child(link) else { return visitor.cube(self, link, part) };
        let bits = span(level);
        let level = level - bits;
        let corners = |axis: usize| {
            (part.min[axis] >> level..((part.max[axis] - 1) >> level) + 1).map(|at| at << level)
        };
        for z in corners(2) {
            for y in corners(1) {
                if level == BRICK_LEVEL {
                    let row = part.slab(2, z) & part.slab(1, y);
                    for x in corners(0) {
                        let link = self.link(node, place([x, y, z], BRICK_LEVEL, bits));
                        visitor.brick(self, link, [x, y, z], row & part.slab(0, x));
                    }
                    continue;
                }
                for x in corners(0) {
                    let link = self.link(node, place([x, y, z], level, bits));
                    self.visit_cube(link, level, part.within([x, y, z], 1 << level), visitor);
                }
            }
        }
    }

    /// Calls `each` with the palette indices of a brick's link, and the voxels that hold each.
    #[inline(always)]
    fn entries(self, link: usize, mut each: impl FnMut(usize, u64)) {
        let Some(offset) = link.checked_sub(PALETTE_LIMIT) else { return each(link, !0) };
        let brick = self.brick(offset);
        (0..brick.count).for_each(|at| each(brick.entry(at) as u8 as usize, brick.cells(at)));
    }
}

/// A box inside the tree. Never empty.
#[derive(Clone, Copy)]
struct Part {
    min: [usize; 3],
    max: [usize; 3],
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
    fn volume(self) -> usize {
        (0..3).map(|axis| self.max[axis] - self.min[axis]).product()
    }

    #[inline]
    fn within(self, corner: [usize; 3], side: usize) -> Self {
        Self {
            min: core::array::from_fn(|axis| self.min[axis].max(corner[axis])),
            max: core::array::from_fn(|axis| self.max[axis].min(corner[axis] + side)),
        }
    }

    /// The voxels of a brick that starts at `start` on `axis` which are inside on that axis.
    #[inline]
    fn slab(self, axis: usize, start: usize) -> u64 {
        let clamped = |edge: usize| edge.saturating_sub(start).min(4);
        brick::slab(axis, clamped(self.min[axis]), clamped(self.max[axis]))
    }
}

trait Visitor {
    #[inline]
    fn wants(&self, _: Part) -> bool {
        true
    }

    /// A part of a cube whose link says that it is uniform.
    fn cube(&mut self, tree: OctreeView<'_>, link: usize, part: Part);

    /// Some cells of a brick, uniform or not.
    fn brick(&mut self, tree: OctreeView<'_>, link: usize, corner: [usize; 3], cells: u64);
}

/// Counts the voxels of the wanted palette entries.
struct Count<'a> {
    wanted: &'a [bool; PALETTE_LIMIT],
    voxels: u32,
}

impl Visitor for Count<'_> {
    fn cube(&mut self, _: OctreeView<'_>, link: usize, part: Part) {
        self.voxels += u32::from(self.wanted[link]) * part.volume() as u32;
    }

    #[inline(always)]
    fn brick(&mut self, tree: OctreeView<'_>, link: usize, _: [usize; 3], cells: u64) {
        let mut matching = 0;
        tree.entries(link, |index, held| matching |= held * u64::from(self.wanted[index]));
        self.voxels += (matching & cells).count_ones();
    }
}

/// Counts the voxels of each palette entry.
struct Counts([u32; PALETTE_LIMIT]);

impl Visitor for Counts {
    fn cube(&mut self, _: OctreeView<'_>, link: usize, part: Part) {
        self.0[link] += part.volume() as u32;
    }

    #[inline(always)]
    fn brick(&mut self, tree: OctreeView<'_>, link: usize, _: [usize; 3], cells: u64) {
        tree.entries(link, |index, held| self.0[index] += (held & cells).count_ones());
    }
}

/// Writes out a whole chunk's palette indices.
impl Visitor for [u8; CHUNK_CELLS] {
    fn cube(&mut self, _: OctreeView<'_>, link: usize, part: Part) {
        if let Some(cells) = part.voxels().cells_in(Default::default()) {
            cells.for_each_span(|span| self[span].fill(link as u8));
        }
    }

    fn brick(&mut self, tree: OctreeView<'_>, link: usize, corner: [usize; 3], _: u64) {
        let mut rows = [0u32; 16];
        tree.entries(link, |index, held| {
            for (at, row) in rows.iter_mut().enumerate() {
                // The product spreads four bits over four bytes.
                let ones = ((held >> (4 * at) & 15) as u32 * 0x0020_4081) & 0x0101_0101;
                *row |= ones * index as u32;
            }
        });
        for (at, row) in rows.into_iter().enumerate() {
            let [x, y, z] = corner_of(4 * at, corner, 0, BRICK_LEVEL);
            self[Cell::new(x, y, z).index()..][..4].copy_from_slice(&row.to_le_bytes());
        }
    }
}

/// Reports where each matching value is.
impl Visitor for Walk<'_> {
    #[inline]
    fn wants(&self, part: Part) -> bool {
        Walk::wants(self, part.voxels())
    }

    fn cube(&mut self, tree: OctreeView<'_>, link: usize, part: Part) {
        if let Child::Uniform(value) = tree.child(link) {
            self.uniform(part.voxels(), value);
        }
    }

    #[inline]
    fn brick(&mut self, tree: OctreeView<'_>, link: usize, corner: [usize; 3], cells: u64) {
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
