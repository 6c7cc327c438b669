//! Shows a channel's voxels to a query: the base in the best form for it, then the pending edits.

use core::convert::Infallible;

use super::{Base, Channel, Forms, MAX_PENDING};
use crate::codec::{self, DecodeError};
use crate::query::Need;
use crate::{
    CHUNK_CELLS, Cell, ChunkPos, Dense, Octree, Pos, QueryError, Value, VoxelBox, Voxels, Walk,
};

/// A query of fewer cells reads a dense base as it is, without building an octree for next time.
const OCTREE_CELLS: u128 = CHUNK_CELLS as u128 / 8;

impl Voxels for Channel {
    type Error = DecodeError;

    fn walk(&self, walk: &mut Walk<'_>) -> Result<(), DecodeError> {
        walk.within(ChunkPos::default().voxels(), |walk| {
            let base = match &self.base {
                Base::Uniform(value) => Reader::Uniform(*value),
                Base::Mixed(forms) => forms.reader(walk)?,
            };
            let Ok(()) = match walk.need() {
                _ if self.pending.is_empty() => base.walk(walk),
                Need::Count | Need::Counts => self.count_edited(&base, walk),
                Need::Regions | Need::Points => carve(&base, &self.pending, 2, walk),
            };
            Ok(())
        })
    }

    #[inline]
    fn voxel(&self, at: Pos) -> Result<Option<Value>, QueryError<DecodeError>> {
        if at.chunk() != ChunkPos::default() {
            return Ok(None);
        }
        // Reading through `get` alone would keep a dense form, which is five times the size.
        if !self.has(super::Form::Dense) {
            self.prepare(super::Form::Octree).map_err(QueryError::Source)?;
        }
        self.get(at.cell()).map(Some).map_err(QueryError::Source)
    }
}

impl Channel {
    /// Counts the base, less what the edits cover, and then the edits.
    fn count_edited(&self, base: &Reader<'_>, walk: &mut Walk<'_>) -> Result<(), Infallible> {
        let (area, filter) = (walk.area(), walk.filter());
        let (mut covered, mut left) = ([0; MAX_PENDING], 0);
        for (cell, value) in self.pending() {
            let at = Pos::from_indices(cell.to_array());
            walk.uniform(VoxelBox::at(at), value);
            if let Some(old) =
                base.get(cell).filter(|&old| area.contains(at) && filter.matches(old))
            {
                covered[left] = old;
                left += 1;
            }
        }
        let counted = base.tally(area, filter, |value, mut voxels| {
            for slot in (0..left).rev() {
                if voxels != 0 && covered[slot] == value {
                    (voxels, left) = (voxels - 1, left - 1);
                    covered[slot] = covered[left];
                }
            }
            walk.add(value, voxels);
        });
        debug_assert!(counted.is_ok() && left == 0);
        Ok(())
    }
}

/// Reports the edits and the base between them, by cutting the area along `axis` at each edit.
///
/// The edits are in cell order, and agree on the axes above `axis`.
fn carve(
    base: &Reader<'_>,
    edits: &[(Cell, [u8; 16])],
    axis: usize,
    walk: &mut Walk<'_>,
) -> Result<(), Infallible> {
    let area = walk.area();
    let (min, max) = (area.min.to_array(), area.max.to_array());
    let slab = |from, to| {
        let (mut min, mut max) = (min, max);
        (min[axis], max[axis]) = (from, to);
        VoxelBox::new(min.into(), max.into())
    };
    let at = |edit: &(Cell, _)| Pos::from_indices(edit.0.to_array());
    let mut from = min[axis];
    for group in edits.chunk_by(|a, b| a.0.to_array()[axis] == b.0.to_array()[axis]) {
        if !group.iter().any(|edit| area.contains(at(edit))) {
            continue;
        }
        let cut = at(&group[0]).to_array()[axis];
        walk.within(slab(from, cut), |walk| base.walk(walk))?;
        match axis {
            0 => walk.uniform(slab(cut, cut + 1), Value::from_le_bytes(group[0].1)),
            _ => walk.within(slab(cut, cut + 1), |walk| carve(base, group, axis - 1, walk))?,
        }
        from = cut + 1;
    }
    walk.within(slab(from, max[axis]), |walk| base.walk(walk))
}

/// A base, in the form that one query reads.
enum Reader<'a> {
    /// Left undecoded, as its palette has nothing that the query looks for.
    NoMatch,
    Uniform(Value),
    Dense(&'a Dense),
    Octree(&'a Octree),
}

impl Forms {
    fn reader(&self, walk: &Walk<'_>) -> Result<Reader<'_>, DecodeError> {
        if let Some(octree) = self.octree.get() {
            return Ok(Reader::Octree(octree));
        }
        let matches = |palette: &[Value]| palette.iter().any(|&value| walk.filter().matches(value));
        let small = walk.need() == Need::Points || walk.area().volume() < OCTREE_CELLS;
        Ok(match self.dense.get() {
            Some(dense) if small || !matches(dense.palette()) => Reader::Dense(dense),
            None if !matches(&codec::palette(self.packet())?) => Reader::NoMatch,
            _ => Reader::Octree(self.octree()?),
        })
    }
}

impl Reader<'_> {
    fn get(&self, cell: Cell) -> Option<Value> {
        match self {
            Self::NoMatch => None,
            Self::Uniform(value) => Some(*value),
            Self::Dense(dense) => Some(dense.get(cell)),
            Self::Octree(octree) => octree.get(cell.to_array()),
        }
    }
}

impl Voxels for Reader<'_> {
    type Error = Infallible;

    fn walk(&self, walk: &mut Walk<'_>) -> Result<(), Infallible> {
        match self {
            Self::NoMatch => {}
            Self::Uniform(value) => walk.uniform(walk.area(), *value),
            Self::Dense(dense) => dense.walk(walk)?,
            Self::Octree(octree) => octree.walk(walk)?,
        }
        Ok(())
    }
}
