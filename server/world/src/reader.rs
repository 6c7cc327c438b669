//! Reads of several chunks as they all were at one version.
//!
//! A reader blocks nobody. While it lives, each commit leaves it the chunks that it replaces.

use std::collections::HashMap;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use voxhold_voxel::{Chunk, ChunkBox, ChunkPos, Form, Value, VoxelBox};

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

    /// The chunks that this reads.
    pub fn area(&self) -> ChunkBox {
        self.kept.area
    }

    /// [`World::load`], at this reader's version.
    pub fn load(&self, pos: ChunkPos, form: Form) -> Result<Arc<Chunk>, Error> {
        self.check(pos)?;
        self.rewound(pos, self.world.load(pos, form)?)
    }

    /// Calls `read` with a chunk in whatever form it has, and counts the forms that it derives.
    ///
    /// Unless `keep` is set, a chunk that had to be loaded is dropped again, as suits a long scan.
    pub fn visit<T, E: From<Error>>(
        &self,
        pos: ChunkPos,
        keep: bool,
        read: impl FnOnce(&Chunk) -> Result<T, E>,
    ) -> Result<T, E> {
        self.check(pos)?;
        let world = self.world;
        world.shared.make_room();
        let slot = world.map.pin(pos);
        let was_resident = slot.published().is_some();
        let result = read(&*self.rewound(pos, world.fill_slot(pos, &slot, Form::Dense)?)?);
        slot.measure();
        drop(slot);
        if !keep && !was_resident {
            world.map.evict(pos);
        }
        result
    }

    /// [`World::uniform`], at this reader's version.
    pub fn uniform(&self, area: ChunkBox) -> Option<Arc<Chunk>> {
        self.world.uniform(area).filter(|chunk| chunk.version <= self.version)
    }

    /// The one value that all of `area` has on a channel, where that is quick to tell.
    pub(crate) fn uniform_on(&self, channel: usize, area: ChunkBox) -> Option<Value> {
        // Generators make only blocks, so untouched space is zero on every other channel.
        if channel != 0 && self.world.visible.read().outer.alike(area) == Some(None) {
            return Some(0);
        }
        let resident = (area.volume() == 1).then(|| self.world.map.published(area.min)).flatten();
        let chunk = resident.or_else(|| self.world.uniform(area))?;
        chunk.channels()[channel].as_uniform().filter(|_| chunk.version <= self.version)
    }

    fn check(&self, pos: ChunkPos) -> Result<(), Error> {
        if self.kept.area.contains(pos) && VoxelBox::WORLD.chunks().contains(pos) {
            return Ok(());
        }
        Err(Error::Invalid(format!("chunk {pos} is outside the box being read")))
    }

    /// The chunk at `pos` as it was, given what it is now.
    fn rewound(&self, pos: ChunkPos, newest: Arc<Chunk>) -> Result<Arc<Chunk>, Error> {
        if newest.version <= self.version {
            return Ok(newest);
        }
        // The commit that replaced it may still be handing it over.
        let _whole_commits = self.world.visible.read();
        self.kept.chunks.lock().0.get(&pos).cloned().ok_or(Error::ReaderExpired)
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
