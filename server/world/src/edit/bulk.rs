//! Works out what a chunk holds after an operation that writes more than one value, or only some cells.

use voxhold_voxel::{Cell, CellBox, ChunkPos, Clip, Dense, Filter, Pos, Shape, Value, VoxelBox};

use crate::Error;

/// `before` with `value` in the cells of `shape` that match `filter`. `area` bounds them.
pub(super) fn painted(
    before: &Dense,
    area: VoxelBox,
    shape: Shape,
    filter: Filter,
    value: Value,
) -> Dense {
    let pos = area.min.chunk();
    let mut paint = before.clone();
    paint
        .palette_mut()
        .iter_mut()
        .filter(|held| filter.matches(**held))
        .for_each(|held| *held = value);
    if shape.encloses(pos.voxels()) {
        return paint;
    }
    let rows = shape.rows(area).filter_map(|row| row.cells_in(pos));
    before.spliced(&paint, rows.map(|row| (row, row.first())), Filter::Any)
}

/// `before`, the chunk at `pos`, with those voxels of `clip` that match `filter`.
pub(super) fn pasted(before: &Dense, pos: ChunkPos, at: Pos, clip: &Clip, filter: Filter) -> Dense {
    // A cell before the clip wraps to an index past it.
    let start = (pos.origin() - at).to_array();
    Dense::from_fn(|cell| {
        let cell_axes = cell.to_array();
        let inside = std::array::from_fn(|axis| (start[axis] + cell_axes[axis] as i64) as usize);
        clip.get(inside).filter(|&value| filter.matches(value)).unwrap_or_else(|| before.get(cell))
    })
}

/// `before` with `area` taken from the voxels that lie `back` from it, where those match `filter`.
pub(super) fn copied(
    before: &Dense,
    area: VoxelBox,
    back: Pos,
    filter: Filter,
    source: impl Fn(ChunkPos) -> Result<Dense, Error>,
) -> Result<Dense, Error> {
    let from = area.shifted(back);
    from.chunks().iter().try_fold(before.clone(), |after, chunk| {
        let part = from.intersection(chunk.voxels()).unwrap_or_default();
        let to = part.relative_to(back).cells_in(area.min.chunk());
        Ok(after.spliced(&source(chunk)?, to.map(|to| (to, part.min.cell())), filter))
    })
}

/// `before` with those cells of `area` that hold what `from` does taken to what `to` does.
pub(super) fn reverted(before: &Dense, area: CellBox, from: &Dense, to: &Dense) -> Dense {
    let mut after = before.clone();
    area.for_each_span(|span| {
        for cell in span.map(Cell::from_index) {
            if from.get(cell) != to.get(cell) && from.get(cell) == before.get(cell) {
                after.set(cell, to.get(cell));
            }
        }
    });
    after
}
