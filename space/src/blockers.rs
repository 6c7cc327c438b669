//! Named boxes that obstruct the voxels they cover.
//!
//! Each lies in at most eight cells of a grid of its own size, so a box of any size costs the same.

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::HashMap;
use voxhold_voxel::{Pos, VoxelBox};

/// Grids grow by this many bits a level, which keeps the levels to look through few.
const LEVEL_BITS: u32 = 3;

/// Named boxes of voxels. They may overlap.
#[derive(Clone, Debug, Default)]
pub struct Blockers {
    by_name: BTreeMap<Arc<str>, VoxelBox>,
    /// By the shift from voxels to cells.
    grids: BTreeMap<u32, HashMap<Pos, Vec<VoxelBox>>>,
}

impl Blockers {
    /// Adds a blocker or moves it, or with `None` removes it. Returns the box that it had.
    pub fn set(&mut self, name: &str, area: Option<VoxelBox>) -> Option<VoxelBox> {
        let before = match area {
            Some(area) => self.by_name.insert(name.into(), area),
            None => self.by_name.remove(name),
        };
        for (area, (shift, cell)) in before.into_iter().flat_map(with_cells) {
            let grid = self.grids.get_mut(&shift).expect("a blocker's grid exists");
            let boxes = grid.get_mut(&cell).expect("a blocker's cell exists");
            let index = boxes.iter().position(|&held| held == area);
            boxes.swap_remove(index.expect("a blocker is in its cell"));
            if boxes.is_empty() && grid.remove(&cell).is_some() && grid.is_empty() {
                self.grids.remove(&shift);
            }
        }
        for (area, (shift, cell)) in area.into_iter().flat_map(with_cells) {
            self.grids.entry(shift).or_default().entry(cell).or_default().push(area);
        }
        before
    }

    /// The box of the blocker with this name.
    pub fn get(&self, name: &str) -> Option<VoxelBox> {
        self.by_name.get(name).copied()
    }

    /// Every blocker, in order of name.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&str, VoxelBox)> {
        self.by_name.iter().map(|(name, area)| (&**name, *area))
    }

    /// How many blockers cover a voxel.
    #[inline]
    pub fn count(&self, at: Pos) -> usize {
        let mut count = 0;
        for (&shift, grid) in &self.grids {
            let boxes = grid.get(&at.map(|axis| axis >> shift)).into_iter().flatten();
            count += boxes.filter(|area| area.contains(at)).count();
        }
        count
    }
}

fn with_cells(area: VoxelBox) -> impl Iterator<Item = (VoxelBox, (u32, Pos))> {
    let longest = area.size().into_iter().fold(2, u64::max);
    let shift = ((longest - 1).ilog2() + 1).next_multiple_of(LEVEL_BITS).min(i64::BITS - 1);
    let cell = |at: Pos| at.map(|axis| axis >> shift);
    let cells = VoxelBox::new(cell(area.min), cell(area.max - Pos::splat(1)) + Pos::splat(1));
    cells.iter().filter(move |_| !area.is_empty()).map(move |cell| (area, (shift, cell)))
}
