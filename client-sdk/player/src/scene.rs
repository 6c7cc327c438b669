//! The voxels that a player moves among and changes.

use voxhold_client_core::{MemoryReplica, Session};
use voxhold_voxel::{AIR, Material, MaterialId, Pos};

/// A client's voxels. A [`Session`] is one.
pub trait Scene {
    /// The block at `at`, predictions included, if it is loaded.
    fn block(&self, at: Pos) -> Option<(MaterialId, &Material)>;

    /// Shows the material with this name at `at`, or air, until `action` is resolved.
    fn predict(&mut self, action: u64, at: Pos, name: Option<&str>);

    /// Ends a prediction once its chunk has reached `version`: at once for 0.
    fn resolve(&mut self, action: u64, at: Pos, version: u64);
}

impl Scene for Session<MemoryReplica> {
    fn block(&self, at: Pos) -> Option<(MaterialId, &Material)> {
        let id = self.get(0, at).ok()?.try_into().ok()?;
        Some((id, self.replica().material(id)?))
    }

    fn predict(&mut self, action: u64, at: Pos, name: Option<&str>) {
        if let Some(block) = name.map_or(Some(AIR), |name| self.replica().material_id(name)) {
            self.predict_block(action, at, block);
        }
    }

    fn resolve(&mut self, action: u64, at: Pos, version: u64) {
        self.resolve_block(action, at, version);
    }
}
