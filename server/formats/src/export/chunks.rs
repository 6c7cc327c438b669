//! The caller's chunks and materials, and a tally of what a box holds.
//!
//! Every format states its lengths before its voxels, so an export first counts, then writes.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use foldhash::HashMap;
use voxhold_space::ABSENT;
use voxhold_voxel::{
    AIR, ChunkPos, Class, Dense, Filter, Material, MaterialId, Pos, Value, VoxelBox, Voxels,
};

use super::ExportError;

pub struct Chunks<'a, E> {
    chunk: &'a mut dyn FnMut(ChunkPos) -> Result<Dense, E>,
    material: &'a dyn Fn(MaterialId) -> Option<Material>,
    tally: BTreeMap<Value, (Material, u64)>,
    /// For each value met so far, whether it stands for a sparse world's missing voxels.
    is_absent: HashMap<Value, bool>,
}

impl<'a, E> Chunks<'a, E> {
    pub fn new(
        chunk: &'a mut dyn FnMut(ChunkPos) -> Result<Dense, E>,
        material: &'a dyn Fn(MaterialId) -> Option<Material>,
    ) -> Self {
        Self { chunk, material, tally: BTreeMap::new(), is_absent: HashMap::default() }
    }

    /// A chunk, with air for missing voxels, since no format has them.
    pub fn get(&mut self, chunk: ChunkPos) -> Result<Dense, ExportError<E>> {
        let mut voxels = (self.chunk)(chunk).map_err(ExportError::Chunk)?;
        let mut had_absent = false;
        for value in voxels.palette_mut() {
            let look_up = |&value: &Value| {
                let material = value.try_into().ok().and_then(self.material);
                material.is_some_and(|it| it.name == ABSENT && it.class == Class::Air)
            };
            if *self.is_absent.entry(*value).or_insert_with_key(look_up) {
                (*value, had_absent) = (AIR.into(), true);
            }
        }
        if had_absent {
            voxels.normalise();
        }
        Ok(voxels)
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
