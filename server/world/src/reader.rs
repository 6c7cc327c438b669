//! Reads of several chunks as they all were at one version.
//!
//! A reader blocks nobody. While it lives, each commit leaves it the chunks that it replaces.

use std::collections::HashMap;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use voxhold_voxel::{Chunk, ChunkBox, ChunkPos, Form};

use crate::{Error, World, limits};

/// A box of a world, frozen at one version.
pub struct Reader<'a> {
    world: &'a World,
    version: u64,
    kept: Arc<Kept>,
}

/// The readers that commits must leave chunks for.
#[derive(Default)]
pub(crate) struct Readers(Vec<Weak<Kept>>);

struct Kept {
    area: ChunkBox,
    /// The replaced chunks and their size. Emptied for good once that passes the limit.
    chunks: Mutex<(HashMap<ChunkPos, Arc<Chunk>>, usize)>,
}

impl World {
    /// Starts a consistent read of `area` at the present version.
    pub fn reader(&self, area: ChunkBox) -> Reader<'_> {
        let kept = Arc::new(Kept { area, chunks: Mutex::default() });
        let mut visible = self.visible.write();
        visible.readers.forget_finished();
        visible.readers.0.push(Arc::downgrade(&kept));
        Reader { world: self, version: visible.version, kept }
    }
}

impl<'a> Reader<'a> {
    /// The world that this reads.
    pub fn world(&self) -> &'a World {
        self.world
    }

    /// The version that this reads at.
    pub fn version(&self) -> u64 {
        self.version
    }

    /// [`World::load`], at this reader's version.
    pub fn load(&self, pos: ChunkPos, form: Form) -> Result<Arc<Chunk>, Error> {
        if !self.kept.area.contains(pos) {
            return Err(Error::Invalid(format!("chunk {pos} is outside the box being read")));
        }
        let newest = self.world.load(pos, form)?;
        if newest.version <= self.version {
            return Ok(newest);
        }
        self.kept.chunks.lock().0.get(&pos).cloned().ok_or(Error::ReaderExpired)
    }

    /// [`World::uniform`], at this reader's version.
    pub fn uniform(&self, area: ChunkBox) -> Option<Arc<Chunk>> {
        self.world.uniform(area).filter(|chunk| chunk.version <= self.version)
    }
}

impl Readers {
    pub fn forget_finished(&mut self) {
        self.0.retain(|kept| kept.strong_count() > 0);
    }

    /// Leaves `replaced` for each reader that hasn't got an older version of it.
    pub fn keep(&self, pos: ChunkPos, replaced: &Arc<Chunk>) {
        for kept in self.0.iter().filter_map(Weak::upgrade).filter(|kept| kept.area.contains(pos)) {
            let (chunks, bytes) = &mut *kept.chunks.lock();
            if *bytes > limits::READER_BYTES {
                *chunks = HashMap::new();
                continue;
            }
            chunks.entry(pos).or_insert_with(|| {
                *bytes += replaced.heap_bytes();
                replaced.clone()
            });
        }
    }
}
