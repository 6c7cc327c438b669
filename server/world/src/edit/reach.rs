//! Tells from an operation alone whether it may write in a box.

use voxhold_voxel::{Point, Pos, VoxelBox};

use super::bad_packet;
use crate::{Error, Op, Shape};

impl Op {
    /// A voxel of `area` that this may write, whatever the world holds. What a filter leaves out of
    /// the operation's own voxels doesn't count, so an import may go right up to a region.
    pub(crate) fn written_in(&self, area: VoxelBox) -> Result<Option<Pos>, Error> {
        let Some(part) = self.area().intersection(area) else { return Ok(None) };
        Ok(match self {
            Self::Paint { shape: shape @ Shape::Sphere { centre, .. }, .. } => {
                let nearest =
                    centre.zip(part.min, i64::max).zip(part.max - Pos::splat(1), i64::min);
                shape.encloses(VoxelBox::at(nearest)).then_some(nearest)
            }
            Self::Paste { at, clip, filter, .. } => part.iter().find(|&voxel| {
                let value = (voxel - *at).to_indices().and_then(|inside| clip.get(inside));
                value.is_some_and(|value| filter.matches(value))
            }),
            Self::Put { voxels, filter, .. } => {
                let voxels = voxels.to_dense().map_err(bad_packet)?;
                part.iter().find(|voxel| filter.matches(voxels.get(voxel.cell())))
            }
            Self::Revert { from, to, .. } => {
                let from = from.to_dense().map_err(bad_packet)?;
                let to = to.to_dense().map_err(bad_packet)?;
                part.iter().find(|voxel| from.get(voxel.cell()) != to.get(voxel.cell()))
            }
            _ => Some(part.min),
        })
    }
}
