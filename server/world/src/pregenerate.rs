//! Generates terrain ahead of its first visitor, and stores it.
//!
//! The chunks keep version 0, as nobody has edited them. Uniform ones are not worth a record.

use voxhold_voxel::{ChunkBox, ChunkPos, Form, VoxelBox};

use crate::error::Limit;
use crate::{Error, Progress, World, limits, parallel_map};

/// Chunks that are generated, saved and dropped from memory together.
const SLICE_CHUNKS: usize = 1024;

const CHUNKS: Limit = Limit {
    subject: "the box",
    unit: "chunks",
    limit: limits::PREGENERATED_CHUNKS,
    advice: "Pregenerate it in parts",
};

impl World {
    /// Refuses a box that [`World::pregenerate`] would.
    pub fn check_pregeneration(&self, area: VoxelBox) -> Result<(), Error> {
        self.check_inside(area).and_then(|()| CHUNKS.check(area.chunks().volume()))
    }

    /// Stores the untouched chunks of `area`, and returns how many. Progress is in chunks.
    pub fn pregenerate(&self, area: VoxelBox, progress: &Progress) -> Result<u64, Error> {
        self.check_pregeneration(area)?;
        progress.set_total(area.chunks().volume() as u64);
        let (mut chunks, mut stored) = (area.chunks().iter().peekable(), 0);
        while chunks.peek().is_some() {
            self.check_alive()?;
            self.shared.store.writable()?;
            let slice: Vec<ChunkPos> = chunks.by_ref().take(SLICE_CHUNKS).collect();
            let made = parallel_map(&slice, |&pos| {
                progress.advance(1)?;
                let was_resident = self.map.find(pos).is_some();
                Ok::<_, Error>((self.adopt(pos)?, was_resident))
            })?;
            self.save_chunks()?;
            for (pos, (is_stored, was_resident)) in slice.into_iter().zip(made) {
                stored += u64::from(is_stored);
                if !was_resident {
                    self.map.evict(pos);
                }
            }
        }
        Ok(stored)
    }

    /// Marks the chunk at `pos` for the next checkpoint, if it is untouched and not uniform.
    fn adopt(&self, pos: ChunkPos) -> Result<bool, Error> {
        let is_untouched = self.visible.read().outer.alike(ChunkBox::at(pos)) == Some(None);
        if !is_untouched || self.generator.uniform(ChunkBox::at(pos)).is_some() {
            return Ok(false);
        }
        let slot = self.map.pin(pos);
        let chunk = self.fill_slot(pos, &slot, Form::Packet)?;
        let mut visible = self.visible.write();
        let is_edited = slot.published().is_some_and(|now| now.version > 0);
        if is_edited || chunk.is_uniform() {
            return Ok(false);
        }
        visible.replace(pos, &slot, chunk);
        self.want_lods_refreshed();
        Ok(true)
    }
}
