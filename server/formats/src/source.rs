//! Tells what a path holds, and reads it in batches whatever its format.

use std::path::Path;

use voxhold_voxel::{Pos, VoxelBox};

use crate::anvil::Regions;
use crate::{Batch, Error, Fault};

/// Something to import. Several threads may read its batches at once.
pub struct Source(Regions);

impl Source {
    /// Opens a Minecraft region file, `region` folder or world folder, to be moved by `at`.
    ///
    /// # Errors
    /// If nothing there can be imported. Damage to part of a world is in the batches' reports.
    pub fn open(path: &Path, at: Pos) -> Result<Self, Error> {
        Self::detect(path, at).map_err(|fault| fault.of(path))
    }

    /// How many batches there are.
    pub fn batches(&self) -> usize {
        self.0.batches()
    }

    /// Reads one batch, which takes a few megabytes.
    ///
    /// # Panics
    /// Unless `index` is less than [`Source::batches`].
    pub fn read(&self, index: usize) -> Batch {
        self.0.read(index)
    }

    fn detect(path: &Path, at: Pos) -> Result<Self, Fault> {
        if !VoxelBox::WORLD.contains(at) {
            return Err(Fault::OutsideWorld);
        }
        if path.metadata()?.is_dir() { Regions::folder(path, at) } else { Regions::file(path, at) }
            .map(Self)
    }
}
