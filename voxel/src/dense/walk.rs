//! Shows a dense chunk's voxels to a query.

use core::convert::Infallible;

use super::NARROW_ENTRIES;
use crate::query::Need;
use crate::{CellBox, ChunkPos, Dense, Indices, Voxels, Walk};

/// Below this many cells, reading each beats clearing a table of counts.
const FEW_CELLS: usize = 256;

impl Voxels for Dense {
    type Error = Infallible;

    fn walk(&self, walk: &mut Walk<'_>) -> Result<(), Infallible> {
        let (chunk, filter) = (ChunkPos::default(), walk.filter());
        let Some(area) = walk.area().cells_in(chunk) else { return Ok(()) };
        let many = area.volume() >= FEW_CELLS;
        match (&self.indices, walk.need()) {
            _ if many && !self.palette.iter().any(|&value| filter.matches(value)) => {}
            (Indices::Narrow(cells), Need::Count | Need::Counts) if many => {
                for (&value, voxels) in self.palette.iter().zip(counts(&cells[..], area)) {
                    if filter.matches(value) {
                        walk.add(value, voxels.into());
                    }
                }
            }
            (Indices::Narrow(cells), _)
                if many && walk.takes_rows(&mut self.palette.iter().copied()) =>
            {
                let mut starts = area.in_chunk(chunk);
                let len = starts.size()[0] as usize;
                starts.max.x = starts.min.x + 1;
                starts.iter().for_each(|at| walk.row(at, &cells[at.cell().index()..][..len]));
            }
            _ => walk.cells(chunk.voxels(), |at| Some(self.get(at.cell()))),
        }
        Ok(())
    }
}

/// How many cells of `area` hold each index.
fn counts(cells: &[u8], area: CellBox) -> [u16; NARROW_ENTRIES] {
    // Neighbours are mostly equal. With one table, each increment would wait for the one before.
    let mut tables = [[0u16; NARROW_ENTRIES]; 4];
    area.for_each_span(|span| {
        let (fours, rest) = cells[span].as_chunks::<4>();
        for four in fours {
            (0..4).for_each(|lane| tables[lane][usize::from(four[lane])] += 1);
        }
        rest.iter().zip(&mut tables).for_each(|(&index, table)| table[usize::from(index)] += 1);
    });
    core::array::from_fn(|index| tables.iter().map(|table| table[index]).sum())
}
