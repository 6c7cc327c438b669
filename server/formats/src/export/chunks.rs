//! The caller's chunks and materials, and a tally of what a box holds.
//!
//! Every format states its lengths before its voxels, so an export first counts, then writes.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use voxhold_voxel::{
    ChunkPos, Class, Dense, Filter, Material, MaterialId, Pos, Value, VoxelBox, Voxels,
};

use super::ExportError;

pub struct Chunks<'a, E> {
    chunk: &'a mut dyn FnMut(ChunkPos) -> Result<Dense, E>,
    material: &'a dyn Fn(MaterialId) -> Option<Material>,
    tally: BTreeMap<Value, (Material, u64)>,
}

impl<'a, E> Chunks<'a, E> {
    pub fn new(
        chunk: &'a mut dyn FnMut(ChunkPos) -> Result<Dense, E>,
        material: &'a dyn Fn(MaterialId) -> Option<Material>,
    ) -> Self {
        Self { chunk, material, tally: BTreeMap::new() }
    }

    pub fn get(&mut self, chunk: ChunkPos) -> Result<Dense, ExportError<E>> {
        (self.chunk)(chunk).map_err(ExportError::Chunk)
    }

    /// Adds the voxels of `area` to the tally, and says how many of them aren't air.
    pub fn count(&mut self, area: VoxelBox) -> Result<u64, ExportError<E>> {
        area.chunks().iter().map(|chunk| Ok(self.get_counted(area, chunk)?.1)).sum()
    }

    /// A chunk, and what [`Self::count`] says of its part of `area`.
    pub fn get_counted(
        &mut self,
        area: VoxelBox,
        chunk: ChunkPos,
    ) -> Result<(Dense, u64), ExportError<E>> {
        let voxels = self.get(chunk)?;
        let part = area.intersection(chunk.voxels()).unwrap_or_default();
        let counts = voxels.histogram(part.shifted(Pos::default() - chunk.origin()), Filter::Any);
        let mut visible = 0;
        for (value, count) in counts.expect("a chunk knows its own voxels") {
            let (material, total) = match self.tally.entry(value) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(new) => {
                    let material = value.try_into().ok().and_then(self.material);
                    new.insert((material.ok_or(ExportError::UnknownMaterial(value))?, 0))
                }
            };
            *total += count as u64;
            visible += if material.class == Class::Air { 0 } else { count as u64 };
        }
        Ok((voxels, visible))
    }

    /// The material with this id, if it has been counted.
    pub fn counted(&self, value: Value) -> Option<&Material> {
        self.tally.get(&value).map(|(material, _)| material)
    }

    /// The materials counted so far, with their ids and counts, in order of id.
    pub fn tally(&self) -> impl Iterator<Item = (Value, &Material, u64)> {
        self.tally.iter().map(|(&value, (material, count))| (value, material, *count))
    }

    /// The tally without air.
    pub fn visible(&self) -> impl Iterator<Item = (Value, &Material, u64)> {
        self.tally().filter(|(_, material, _)| material.class != Class::Air)
    }
}
