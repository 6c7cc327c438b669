//! Holds operations to a world's bounds.

use voxhold_voxel::{Cell, CellBox, VoxelBox};

use super::bad_packet;
use crate::{Error, Op};

impl Op {
    /// Refuses an operation that may write outside `bounds`.
    pub(super) fn check_within(&self, bounds: VoxelBox) -> Result<(), Error> {
        let area = self.area();
        if bounds.encloses(area) {
            return Ok(());
        }
        // Bounds may cut through a chunk, and a put may well leave the far side alone.
        let Self::Put { chunk, voxels, filter, .. } = self else {
            return Err(Error::OutsideBounds { area, bounds });
        };
        let voxels = voxels.to_dense().map_err(bad_packet)?;
        let mut written = None;
        let mut search = |cells: CellBox| {
            cells.for_each_span(|span| {
                let is_written = |&cell: &Cell| filter.matches(voxels.get(cell));
                written = written.or_else(|| span.map(Cell::from_index).find(is_written));
            });
        };
        area.around(bounds).filter_map(|outside| outside.cells_in(*chunk)).for_each(&mut search);
        written.map_or(Ok(()), |cell| {
            Err(Error::OutsideBounds { area: VoxelBox::at(chunk.voxel(cell)), bounds })
        })
    }
}
