//! Copies a box into a caller's array: whole rows of palette indices where a source has them.

use super::walk::Goal;
use super::{Filter, QueryError, Voxels, Walk};
use crate::{Layout, Pos, Value, VoxelBox};

/// An array being filled, whatever its cells are.
pub trait Target {
    /// Writes a box, and gives whether to stop.
    fn region(&mut self, area: VoxelBox, value: Option<Value>) -> bool;

    /// Takes up to 256 values for the rows that follow, and gives whether all of them fit a cell.
    fn palette(&mut self, values: &mut dyn Iterator<Item = Value>) -> bool;

    /// Writes palette indices along x.
    fn row(&mut self, at: Pos, indices: &[u8]);
}

/// `convert` gives the cell for a value, if it fits. It may be asked about values outside `area`.
pub fn copy<V: Voxels + ?Sized, T: Copy>(
    source: &V,
    area: VoxelBox,
    layout: Layout,
    cells: &mut [T],
    convert: &mut dyn FnMut(Value) -> Option<T>,
) -> Result<(), QueryError<V::Error>> {
    let size = area.size().map(|side| side.try_into().unwrap_or(usize::MAX));
    if layout.cells(size) != Some(cells.len()) {
        return Err(QueryError::WrongBuffer);
    }
    let Some(&any) = cells.first() else { return Ok(()) };
    let mut buffer = Buffer {
        origin: area.min,
        size,
        layout,
        cells,
        convert,
        palette: [any; 256],
        outcome: Ok(()),
    };
    Walk::new(area, Filter::Any, Goal::Copy(&mut buffer))
        .over(source)
        .map_err(QueryError::Source)?;
    buffer.outcome
}

struct Buffer<'a, T, E> {
    origin: Pos,
    size: [usize; 3],
    layout: Layout,
    cells: &'a mut [T],
    convert: &'a mut dyn FnMut(Value) -> Option<T>,
    palette: [T; 256],
    outcome: Result<(), QueryError<E>>,
}

impl<T: Copy, E> Target for Buffer<'_, T, E> {
    fn region(&mut self, area: VoxelBox, value: Option<Value>) -> bool {
        let value = value.ok_or(QueryError::Unknown(area.min));
        let cell = value.and_then(|value| (self.convert)(value).ok_or(QueryError::TooWide(value)));
        let area = area.relative_to(self.origin);
        self.outcome = cell.map(|cell| self.layout.fill(self.size, self.cells, area, cell));
        self.outcome.is_err()
    }

    fn palette(&mut self, values: &mut dyn Iterator<Item = Value>) -> bool {
        let mut slots = self.palette.iter_mut().zip(values);
        slots.all(|(slot, value)| (self.convert)(value).map(|cell| *slot = cell).is_some())
    }

    fn row(&mut self, at: Pos, indices: &[u8]) {
        let [x, y, z] = (at - self.origin).to_array().map(|axis| axis as usize);
        let values = indices.iter().map(|&index| self.palette[usize::from(index)]);
        if self.layout == Layout::XFastest {
            let row = &mut self.cells[self.layout.index(self.size, [x, y, z])..][..indices.len()];
            row.iter_mut().zip(values).for_each(|(cell, value)| *cell = value);
        } else {
            for (x, value) in (x..).zip(values) {
                self.cells[self.layout.index(self.size, [x, y, z])] = value;
            }
        }
    }
}
