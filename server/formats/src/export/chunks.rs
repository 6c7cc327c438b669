//! The caller's chunks and materials, and a tally of what a box holds.
//!
//! Every format states its lengths before its voxels, so an export first counts, then writes.

use std::collections::BTreeMap;

use voxhold_voxel::{ChunkPos, Class, Dense, Indices, Material, MaterialId, Value, VoxelBox};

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
        let mut visible = 0;
        for chunk in area.chunks().iter() {
            let voxels = self.get(chunk)?;
            let counts = histogram(&voxels, area, chunk);
            for (&value, count) in voxels.palette().iter().zip(counts).filter(|(_, n)| *n > 0) {
                if !self.tally.contains_key(&value) {
                    let material = value.try_into().ok().and_then(self.material);
                    self.tally
                        .insert(value, (material.ok_or(ExportError::UnknownMaterial(value))?, 0));
                }
                self.tally.entry(value).and_modify(|(material, total)| {
                    *total += count;
                    visible += if material.class == Class::Air { 0 } else { count };
                });
            }
        }
        Ok(visible)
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

/// How many of a chunk's voxels inside `area` have each palette index.
fn histogram(voxels: &Dense, area: VoxelBox, chunk: ChunkPos) -> Vec<u64> {
    fn add<T: Copy + Into<usize>>(counts: &mut [[u16; 4]], cells: &[T]) {
        // Four counters for each index, since a run would otherwise wait on one.
        let (fours, rest) = cells.as_chunks::<4>();
        for four in fours.iter().map(<[T; 4]>::as_slice).chain([rest]) {
            four.iter().enumerate().for_each(|(lane, &index)| counts[index.into()][lane] += 1);
        }
    }
    let Some(part) = area.cells_in(chunk) else { return Vec::new() };
    if voxels.palette().len() == 1 {
        return vec![part.volume() as u64];
    }
    let mut counts = vec![[0; 4]; voxels.palette().len()];
    part.for_each_span(|span| match voxels.indices() {
        Indices::Narrow(cells) => add(&mut counts, &cells[span]),
        Indices::Wide(cells) => add(&mut counts, &cells[span]),
    });
    counts.into_iter().map(|lanes| lanes.into_iter().map(u64::from).sum()).collect()
}
