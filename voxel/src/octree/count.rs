//! Counts the voxels of a paletted tree, reading as few bricks as it can.
//!
//! The palette holds each entry's total in each octant. Only an octant that the box cuts needs its
//! bricks read, and then only those on the smaller side of the cut.

use core::hint::{black_box, select_unpredictable};

use super::brick::SmallBrick;
use super::walk::{Part, Visitor};
use super::{OctreeView, PALETTE_LIMIT, place};
use crate::{Filter, Value};

impl OctreeView<'_> {
    /// How many voxels of `part` match.
    pub(super) fn count(&self, part: Part, filter: Filter) -> u32 {
        let holding = |value| self.position(value).map_or(0, |index| self.count_entry(part, index));
        match filter {
            Filter::Any => part.volume() as u32,
            Filter::NonZero => part.volume() as u32 - holding(0),
            Filter::Equal(value) => holding(value),
            Filter::NotEqual(value) => part.volume() as u32 - holding(value),
            Filter::Masked { .. } if !self.holds(filter) => 0,
            Filter::Masked { .. } => {
                let mut count = 0;
                self.tally(part, filter, |_, voxels| count += voxels);
                count
            }
        }
    }

    /// Calls `add` with each matching value and how many voxels of `part` hold it.
    pub(super) fn tally(&self, part: Part, filter: Filter, mut add: impl FnMut(Value, u32)) {
        let [mut added, mut taken] = [const { Counts([0; PALETTE_LIMIT]) }; 2];
        let mut whole = [0; 8];
        self.fetch(part, |_| true);
        for (octant, _, route) in self.routes(part) {
            match route {
                Route::Whole => whole[octant] = !0,
                Route::Direct(part) => self.visit(part, &mut added),
                Route::AllBut(rest) => {
                    whole[octant] = !0;
                    self.visit(rest, &mut taken);
                }
            }
        }
        for (index, value) in self.values().enumerate().filter(|(_, value)| filter.matches(*value))
        {
            let totals = self.totals(index).into_iter().zip(whole);
            let total: u32 = totals.map(|(total, whole)| total & whole).sum();
            add(value, total + added.0[index] - taken.0[index]);
        }
    }

    fn count_entry(&self, part: Part, index: usize) -> u32 {
        let (totals, full) = (self.totals(index), 1 << (3 * (self.depth() - 1)));
        if part.volume() == 8 * full as usize {
            return totals.iter().sum();
        }
        self.fetch(part, |octant| totals[octant] % full != 0);
        let read = |part| {
            let mut count = Count { entry: index, voxels: 0 };
            self.visit(part, &mut count);
            count.voxels
        };
        let counts = self.routes(part).map(|(octant, part, route)| match (totals[octant], route) {
            (0, _) => 0,
            (total, _) if total == full => part.volume() as u32,
            (total, Route::Whole) => total,
            (_, Route::Direct(part)) => read(part),
            (total, Route::AllBut(rest)) => total - read(rest),
        });
        counts.sum()
    }

    /// Touches the records of the wanted octants that `part` cuts, so that in a chunk which isn't
    /// cached their misses overlap, where following links would wait for them one by one.
    #[inline]
    fn fetch(&self, part: Part, wanted: impl Fn(usize) -> bool) {
        /// A little more than an octant of real terrain takes.
        const CACHE_LINES: usize = 14;
        let Some(upper) = self.upper.filter(|_| part.volume() >= 1024) else { return };
        let mut touched = 0;
        for corner in part.cubes(4) {
            let octant = place(corner, 4, 1);
            if wanted(octant)
                && part.within(corner, 16).volume() < 16 * 16 * 16
                && let Some(node) = usize::from(upper[octant]).checked_sub(PALETTE_LIMIT)
            {
                let lines = self.bytes[node..].iter().step_by(64).take(CACHE_LINES);
                touched = lines.fold(touched, |touched, byte| touched | byte);
            }
        }
        black_box(touched);
    }

    /// Each octant that `part` meets, the part inside it, and the cheapest way to count that.
    #[inline]
    fn routes(&self, part: Part) -> impl Iterator<Item = (usize, Part, Route)> {
        let level = self.depth() - 1;
        part.cubes(level).map(move |corner| {
            let octant = Part { min: corner, max: corner.map(|axis| axis + (1 << level)) };
            let inside = part.within(corner, 1 << level);
            let (mut rest, mut cuts) = (octant, 0);
            for axis in 0..3 {
                if inside.min[axis] != octant.min[axis] {
                    (rest.max[axis], cuts) = (inside.min[axis], cuts + 1);
                }
                if inside.max[axis] != octant.max[axis] {
                    (rest.min[axis], cuts) = (inside.max[axis], cuts + 1);
                }
            }
            let route = match cuts {
                0 => Route::Whole,
                1 if rest.volume() < inside.volume() => Route::AllBut(rest),
                _ => Route::Direct(inside),
            };
            (place(corner, level, 1), inside, route)
        })
    }
}

enum Route {
    /// The octant's total.
    Whole,
    /// The bricks of this part.
    Direct(Part),
    /// The octant's total, less the bricks of this part.
    AllBut(Part),
}

/// Counts the voxels of one palette entry.
struct Count {
    entry: usize,
    voxels: u32,
}

impl Visitor for Count {
    fn cube(&mut self, _: &OctreeView<'_>, link: usize, part: Part) {
        self.voxels += u32::from(link == self.entry) * part.volume() as u32;
    }

    #[inline(always)]
    fn brick(&mut self, tree: &OctreeView<'_>, link: usize, _: [usize; 3], cells: u64) {
        let holding = match SmallBrick::at(tree.bytes, link) {
            Some(brick) => {
                let uniform = u64::from(link == self.entry).wrapping_neg();
                select_unpredictable(
                    link < PALETTE_LIMIT,
                    uniform,
                    brick.cells_of(self.entry as u8),
                )
            }
            None => cells_of(tree, link, self.entry),
        };
        self.voxels += (holding & cells).count_ones();
    }
}

#[cold]
fn cells_of(tree: &OctreeView<'_>, link: usize, entry: usize) -> u64 {
    let mut cells = 0;
    tree.entries(link, |index, held| cells |= held * u64::from(index == entry));
    cells
}

/// Counts the voxels of each palette entry.
struct Counts([u32; PALETTE_LIMIT]);

impl Visitor for Counts {
    fn cube(&mut self, _: &OctreeView<'_>, link: usize, part: Part) {
        self.0[link] += part.volume() as u32;
    }

    #[inline(always)]
    fn brick(&mut self, tree: &OctreeView<'_>, link: usize, _: [usize; 3], cells: u64) {
        tree.entries(link, |index, held| self.0[index] += (held & cells).count_ones());
    }
}
