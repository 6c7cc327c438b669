//! A box of voxels lifted out of its place: what a copy gives and a paste takes.

use alloc::collections::BTreeMap;
use alloc::vec;
use alloc::vec::Vec;

use crate::{Array, Layout, Pos, QueryError, Value, VoxelBox, Voxels, query};

/// A palette, and an index into it for each voxel of a box: x fastest, then y, then z.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Clip {
    palette: Vec<Value>,
    cells: Array<u32>,
}

impl Clip {
    /// A clip of these cells, unless they aren't one for each voxel or one is outside the palette.
    pub fn new(size: [usize; 3], palette: Vec<Value>, cells: Vec<u32>) -> Option<Self> {
        let highest = cells.iter().fold(0, |highest, &index| index.max(highest));
        let cells = Array::new(size, Layout::XFastest, cells)?;
        ((highest as usize) < palette.len()).then_some(Self { palette, cells })
    }

    /// The voxels of `area`, at four bytes each. What `source` leaves out is zero.
    /// The palette is zero, then the other values that the box holds, in rising order.
    pub fn copy<V: Voxels + ?Sized>(
        source: &V,
        area: VoxelBox,
    ) -> Result<Self, QueryError<V::Error>> {
        let size = area.size().map(|side| side.try_into().unwrap_or(usize::MAX));
        let mut cells = vec![0; Layout::XFastest.cells(size).ok_or(QueryError::TooLarge)?];
        let mut indices = BTreeMap::from([(0, 0)]);
        query::copy(source, area, Layout::XFastest, &mut cells, &mut |value| {
            let next = indices.len() as u32;
            Some(*indices.entry(value).or_insert(next))
        })?;
        // The source's palettes brought values from outside the box, in an order of their own.
        let (mut palette, mut moved) = (Vec::new(), vec![None; indices.len()]);
        cells.iter().for_each(|&index| moved[index as usize] = Some(0));
        for (value, index) in indices {
            if value == 0 || moved[index as usize].is_some() {
                moved[index as usize] = Some(palette.len() as u32);
                palette.push(value);
            }
        }
        cells.iter_mut().for_each(|index| *index = moved[*index as usize].unwrap_or(0));
        let cells = Array::new(size, Layout::XFastest, cells).ok_or(QueryError::TooLarge)?;
        Ok(Self { palette, cells })
    }

    /// The length along each axis.
    pub fn size(&self) -> [usize; 3] {
        self.cells.size()
    }

    /// The voxels that the clip covers with its lowest corner at `at`.
    pub fn placed(&self, at: Pos) -> VoxelBox {
        self.cells.bounds().shifted(at)
    }

    /// The values that the cells stand for.
    pub fn palette(&self) -> &[Value] {
        &self.palette
    }

    /// Each voxel's index into the palette.
    pub fn cells(&self) -> &[u32] {
        self.cells.cells()
    }

    /// The value at `[x, y, z]`, unless that is outside.
    #[inline]
    pub fn get(&self, at: [usize; 3]) -> Option<Value> {
        self.cells.get(at).map(|index| self.palette[index as usize])
    }
}

impl core::hash::Hash for Clip {
    fn hash<H: core::hash::Hasher>(&self, state: &mut H) {
        (self.size(), &self.palette, self.cells()).hash(state);
    }
}
