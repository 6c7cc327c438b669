//! One world, and the way to its chunks: from memory, the store or the generator.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};

use parking_lot::{Condvar, Mutex, RwLock};
use voxhold_space::Layout;
use voxhold_store::{Key, records};
use voxhold_terrain::Generator;
use voxhold_voxel::{Channel, Chunk, ChunkBox, ChunkPos, Form, Pos, Value, VoxelBox};

use crate::checkpoint::Journal;
use crate::commit::{Committer, Flusher, Followers};
use crate::delete::Life;
use crate::history::Index;
use crate::hooks::Rules;
use crate::lod::{Lods, Marks};
use crate::map::{ChunkMap, Slot};
use crate::materials::Materials;
use crate::outer::{Node, Outer};
use crate::reader::Readers;
use crate::regions::Regions;
use crate::sparse::Sparse;
use crate::worlds::Shared;
use crate::{Error, WorldInfo};

/// A named world. Every method may be called from any thread, and most may block.
pub struct World {
    pub(crate) info: WorldInfo,
    pub(crate) generator: Arc<dyn Generator>,
    pub(crate) spawn: OnceLock<Pos>,
    pub(crate) materials: Materials,
    pub(crate) regions: Regions,
    pub(crate) rules: Arc<Rules>,
    pub(crate) layout: Layout,
    pub(crate) sparse: Option<Sparse>,
    pub(crate) map: ChunkMap,
    pub(crate) lods: Lods,
    /// Held for writing while a group of commits is published, so that nobody sees half of one.
    pub(crate) visible: RwLock<Visible>,
    pub(crate) committer: Mutex<Committer>,
    /// Signalled when the committer releases reserved chunks.
    pub(crate) unreserved: Condvar,
    pub(crate) flusher: Mutex<Flusher>,
    pub(crate) followers: Arc<Followers>,
    pub(crate) checkpointing: Mutex<()>,
    pub(crate) history: Mutex<Index>,
    pub(crate) life: Life,
    pub(crate) shared: Arc<Shared>,
}

/// The durable state, apart from the chunks themselves.
pub(crate) struct Visible {
    pub version: u64,
    pub outer: Outer,
    pub marks: Mutex<Marks>,
    pub journal: Journal,
    pub readers: Readers,
}

/// One voxel's value on one channel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Voxel {
    /// A material id on channel 0.
    pub value: Value,
    /// The version of the voxel's chunk.
    pub version: u64,
}

impl World {
    /// What was fixed at the world's creation.
    pub fn info(&self) -> &WorldInfo {
        &self.info
    }

    /// The number of the last durable commit.
    pub fn version(&self) -> u64 {
        self.visible.read().version
    }

    /// A place on the generated surface, at the origin.
    pub fn spawn(&self) -> Pos {
        *self.spawn.get_or_init(|| Pos::new(0, self.generator.surface(0, 0), 0))
    }

    /// One voxel.
    pub fn get(&self, channel: u8, at: Pos) -> Result<Voxel, Error> {
        self.info.channel(channel)?;
        self.check_inside(VoxelBox::at(at))?;
        let chunk = self.load(at.chunk(), Form::Dense)?;
        let value = chunk.channels()[usize::from(channel)].get(at.cell());
        Ok(Voxel { value: value.map_err(Error::in_chunk(at.chunk()))?, version: chunk.version })
    }

    /// The chunk at `pos`, if it takes no reading or generating. It may lack any given [`Form`].
    pub fn peek(&self, pos: ChunkPos) -> Option<Arc<Chunk>> {
        let resident = {
            let _whole_commits = self.visible.read();
            self.map.published(pos)
        };
        resident.or_else(|| self.uniform(ChunkBox::at(pos)))
    }

    /// The chunk at `pos`, with `form` at hand on every channel.
    pub fn load(&self, pos: ChunkPos, form: Form) -> Result<Arc<Chunk>, Error> {
        if !VoxelBox::WORLD.chunks().contains(pos) {
            return Err(Error::OutsideWorld(format!("chunk {pos}")));
        }
        if let Some(chunk) = self.peek(pos).filter(|chunk| chunk.has(form)) {
            return Ok(chunk);
        }
        self.shared.make_room();
        let slot = self.map.pin(pos);
        let chunk = self.fill_slot(pos, &slot, form)?;
        // The chunk may belong to a commit whose other chunks are still being published.
        drop(self.visible.read());
        let prepared = chunk.channels().iter().try_for_each(|channel| channel.prepare(form));
        slot.measure();
        prepared.map(|()| chunk).map_err(Error::in_chunk(pos))
    }

    /// The one uniform chunk that all of `area` consists of, where that is quick to tell.
    pub fn uniform(&self, area: ChunkBox) -> Option<Arc<Chunk>> {
        let node = self.visible.read().outer.alike(area)?.cloned();
        match node {
            Some(Node::Uniform(chunk)) => Some(chunk),
            Some(Node::Stored) => None,
            None => {
                let block = Channel::uniform(self.generator.uniform(area)?.into());
                Some(Arc::new(self.untouched(block)))
            }
        }
    }

    /// Refuses a box that is empty or reaches outside the world.
    pub fn check_inside(&self, area: VoxelBox) -> Result<(), Error> {
        let last = area.max - Pos::splat(1);
        if !VoxelBox::WORLD.contains(area.min) {
            Err(Error::OutsideWorld(area.min.to_string()))
        } else if area.is_empty() {
            Err(Error::EmptyBox(area))
        } else if !VoxelBox::WORLD.contains(last) {
            Err(Error::OutsideWorld(last.to_string()))
        } else {
            Ok(())
        }
    }

    /// The durable chunk in `slot`, loaded if need be. `form` is what the caller is going to use.
    pub(crate) fn fill_slot(
        &self,
        pos: ChunkPos,
        slot: &Slot,
        form: Form,
    ) -> Result<Arc<Chunk>, Error> {
        slot.published_or_load(|| {
            let node = self.visible.read().outer.saved(pos).cloned();
            match node {
                Some(Node::Uniform(chunk)) => Ok(Chunk::clone(&chunk)),
                Some(Node::Stored) => self.thinned(pos, self.read_stored(pos)?),
                None if form == Form::Dense => self.generate(pos),
                None => Ok(self.generate(pos)?.shrunk()),
            }
        })
    }

    pub(crate) fn read_stored(&self, pos: ChunkPos) -> Result<Chunk, Error> {
        self.shared.counters.chunks_read.fetch_add(1, Relaxed);
        let damaged = Error::in_chunk(pos);
        match self.shared.store.read(&Key::chunk(self.info.number, pos.into())) {
            Ok(Some(records::Chunk { version, packets }))
                if packets.len() == self.info.channels.len() =>
            {
                let channels =
                    packets.into_iter().map(|packet| Channel::from_packet(packet.into_vec()));
                Ok(Chunk::new(version, channels))
            }
            Ok(_) => self.check_alive().and(Err(damaged("its record is missing or incomplete"))),
            Err(voxhold_store::Error::Corrupt(_)) => Err(damaged("its record fails its checksum")),
            Err(error) => Err(error.into()),
        }
    }

    pub(crate) fn generate(&self, pos: ChunkPos) -> Result<Chunk, Error> {
        if let Some(material) = self.generator.uniform(ChunkBox::at(pos)) {
            return Ok(self.untouched(Channel::uniform(material.into())));
        }
        self.shared.counters.chunks_generated.fetch_add(1, Relaxed);
        let dense = self.generator.generate(pos);
        let dense = dense.map_err(|error| Error::Generation { chunk: pos, cause: error.0 })?;
        Ok(self.untouched(Channel::from_dense(dense)))
    }

    fn untouched(&self, block: Channel) -> Chunk {
        let others = std::iter::repeat_n(Channel::uniform(0), self.info.channels.len() - 1);
        Chunk::new(0, std::iter::once(block).chain(others))
    }
}

impl Visible {
    /// Publishes a durable version of the chunk at `pos`, and returns the one before.
    pub fn replace(&mut self, pos: ChunkPos, slot: &Slot, chunk: Arc<Chunk>) -> Option<Arc<Chunk>> {
        self.marks.get_mut().note(pos, chunk.version);
        let (replaced, was_dirty) = slot.publish(chunk);
        if !was_dirty {
            self.outer.mark_unsaved(pos);
        }
        replaced.inspect(|replaced| self.readers.keep(pos, replaced))
    }
}
