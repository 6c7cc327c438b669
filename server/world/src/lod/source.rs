//! Where an application decides what its worlds look like from afar.

use voxhold_terrain::GenerateError;
use voxhold_voxel::lod::{LodPos, Octant};
use voxhold_voxel::{ChunkBox, Dense};

use crate::World;

/// Makes the coarse levels of edited terrain, or whole coarse chunks. Set in
/// [`Options::lods`](crate::Options::lods). No method may load a coarse chunk.
pub trait LodSource: Send + Sync {
    /// Names this source's results. After a change of it, stored and cached chunks are made anew.
    /// The built-in source is 0.
    fn revision(&self) -> u32;

    /// What `voxels`, a chunk of `level`, become in its parent.
    fn downsample(&self, world: &World, level: u8, voxels: &Dense) -> Octant {
        let _ = level;
        Octant::downsample(voxels, |id| world.material_class(id))
    }

    /// Whether [`LodSource::supply`] may have a chunk in `area` at `level`. It must be quick.
    fn supplies(&self, world: &World, level: u8, area: ChunkBox) -> bool {
        let _ = (world, level, area);
        false
    }

    /// The application's own chunk for `pos`, in place of a generated or downsampled one. It is
    /// asked for again after an edit under it.
    fn supply(&self, world: &World, pos: LodPos) -> Result<Option<Dense>, GenerateError> {
        let _ = (world, pos);
        Ok(None)
    }
}

/// Downsamples with [`Octant::downsample`], and supplies no chunk of its own.
#[derive(Clone, Copy, Debug, Default)]
pub struct BuiltInLods;

impl LodSource for BuiltInLods {
    fn revision(&self) -> u32 {
        0
    }
}
