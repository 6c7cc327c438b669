//! An eighth of a coarse chunk, and how an edited one is fitted into generated terrain.

use alloc::boxed::Box;
use alloc::vec;

use crate::{AIR, CHUNK_SIDE, Cell, Dense, MaterialId, Value};

/// Cells along an octant's edge.
pub const OCTANT_SIDE: usize = CHUNK_SIDE / 2;

type Cells = [[[MaterialId; OCTANT_SIDE]; OCTANT_SIDE]; OCTANT_SIDE];
type Column = [MaterialId; OCTANT_SIDE];

/// The 16³ cells that one chunk becomes in its parent.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Octant {
    /// Materials by z, y and x.
    pub cells: Box<Cells>,
}

impl Octant {
    /// An octant of one material.
    pub fn uniform(material: MaterialId) -> Self {
        let cells = vec![[[material; OCTANT_SIDE]; OCTANT_SIDE]; OCTANT_SIDE].into_boxed_slice();
        Self { cells: cells.try_into().unwrap_or_else(|_| unreachable!("the length is fixed")) }
    }

    /// The part of `parent` with this [`octant`](super::LodPos::octant) number.
    pub fn read(parent: &Dense, octant: usize) -> Self {
        let mut part = Self::uniform(AIR);
        for (first, row) in row_starts(octant).zip(part.cells.as_flattened_mut()) {
            *row = core::array::from_fn(|x| parent.get(Cell::from_index(first + x)) as MaterialId);
        }
        part
    }

    /// Writes that part of `parent`. Returns whether any cell changed.
    pub fn write(&self, parent: &mut Dense, octant: usize) -> bool {
        let mut changed = false;
        for (first, row) in row_starts(octant).zip(self.cells.as_flattened()) {
            for (x, &material) in row.iter().enumerate() {
                let (cell, value) = (Cell::from_index(first + x), Value::from(material));
                if parent.get(cell) != value {
                    parent.set(cell, value);
                    changed = true;
                }
            }
        }
        changed
    }

    /// Carries the difference between two downsamples, `unedited` and `edited`, over to this
    /// octant, which a generator made for the same place.
    ///
    /// A generator rounds in its own way, so `edited` as it is would stand out from the generated
    /// terrain around it. This way, only the cells that an edit shows in change.
    pub fn carry_over(&mut self, unedited: &Self, edited: &Self) {
        if unedited == edited {
            return;
        }
        let places = || (0..OCTANT_SIDE).flat_map(|z| (0..OCTANT_SIDE).map(move |x| (z, x)));
        // For each column, the cells beside one that was cleared.
        let mut near_cleared = [[0; OCTANT_SIDE]; OCTANT_SIDE];
        for (z, x) in places() {
            let cleared = filled(&unedited.column(z, x)) & !filled(&edited.column(z, x));
            let around = |at: usize| at.saturating_sub(1)..(at + 2).min(OCTANT_SIDE);
            for row in &mut near_cleared[around(z)] {
                row[around(x)].iter_mut().for_each(|near| *near |= spread(cleared));
            }
        }
        for (z, x) in places() {
            let (before, after) = (unedited.column(z, x), edited.column(z, x));
            if before != after || near_cleared[z][x] != 0 {
                let mut column = self.column(z, x);
                carry_column(&mut column, &before, &after, near_cleared[z][x]);
                self.cells[z].iter_mut().zip(column).for_each(|(row, material)| row[x] = material);
            }
        }
    }

    fn column(&self, z: usize, x: usize) -> Column {
        core::array::from_fn(|y| self.cells[z][y][x])
    }
}

/// The index in the parent of each row's first cell.
fn row_starts(octant: usize) -> impl Iterator<Item = usize> {
    let [x, y, z] = [0, 1, 2].map(|axis| (octant >> axis & 1) * OCTANT_SIDE);
    let rows = 0..OCTANT_SIDE * OCTANT_SIDE;
    rows.map(move |row| Cell::new(x, y + row % OCTANT_SIDE, z + row / OCTANT_SIDE).index())
}

/// A bit for each cell that isn't air.
fn filled(column: &Column) -> u32 {
    column.iter().rfold(0, |bits, &id| bits << 1 | u32::from(id != AIR))
}

fn spread(bits: u32) -> u32 {
    bits | bits << 1 | bits >> 1
}

fn carry_column(ours: &mut Column, before: &Column, after: &Column, near_cleared: u32) {
    let (generated, now) = (filled(ours), filled(after));
    let has = |bits: u32, y: usize| bits >> y & 1 != 0;

    for y in (0..OCTANT_SIDE).filter(|&y| before[y] != after[y] && has(now, y)) {
        // New paint goes on the generator's surface, which may be a cell above or below ours.
        let place = match (has(generated, y), has(generated & !now, y + 1)) {
            (true, false) => y..y + 1,
            (true, true) => y..y + 2,
            (false, _) => y.saturating_sub(1)..y,
        };
        place.filter(|&at| has(generated, at)).for_each(|at| ours[at] = after[y]);
    }

    // Next to what was built or dug, the generator's rounding would leave a gap, a floating crust
    // or the rim of a felled tree.
    let mut reshaped = filled(before) ^ now | near_cleared & generated & !now;
    for _ in 0..OCTANT_SIDE {
        reshaped |= spread(reshaped) & (generated ^ now);
    }
    let bared = (reshaped & !now) >> 1 & now;
    (0..OCTANT_SIDE).filter(|&y| has(reshaped | bared, y)).for_each(|y| ours[y] = after[y]);
}
