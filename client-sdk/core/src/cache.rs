//! Keeps chunks past their unload and past the session, so that the server needn't send them again.
//!
//! The server alone decides whether a copy is current. A copy is read before it is offered, so that
//! by the time the server agrees, nothing can have damaged or evicted it.

use alloc::collections::BTreeMap;
use alloc::sync::Arc;
use alloc::vec::Vec;

use voxhold_proto::payload::stamps::Stamp;
use voxhold_proto::{Area, Region};
use voxhold_voxel::lod::LodPos;
use voxhold_voxel::{Chunk, Form, codec};

use crate::WorldInfo;

/// Half of what a server keeps count of for a client that states its memory.
const MOST_OFFERED: usize = 1 << 15;

/// Storage that outlives a [`MemoryReplica`](crate::MemoryReplica). It may lose anything at any
/// time, but must never give back what it wasn't given for the present world.
pub trait Cache: core::fmt::Debug + Send + Sync {
    /// Says which world the later calls are about. Copies are good for one `id`, `epoch` and
    /// `lod_revision`, and only while none is newer than its `version`.
    fn enter(&self, world: &WorldInfo);

    /// Keeps a chunk. It is called as chunks arrive, so it should leave slow work for later.
    fn put(&self, pos: LodPos, chunk: &Chunk);

    /// The chunks kept in `region`, each with its index there.
    fn read(&self, region: Region) -> Vec<(u8, Chunk)>;
}

/// A chunk, and the size of its snapshot.
pub(crate) type Held = (Chunk, u32);

#[derive(Debug, Default)]
pub(crate) struct Cached {
    pub cache: Option<Arc<dyn Cache>>,
    /// The copies that the server was told of, and has yet to keep, replace or unload.
    offered: BTreeMap<LodPos, Held>,
}

impl Cached {
    pub fn enter(&mut self, world: &WorldInfo) {
        self.offered.clear();
        self.cache.iter().for_each(|cache| cache.enter(world));
    }

    /// Takes word from the server about `pos`, with the chunk if it is worth keeping.
    pub fn settle(&mut self, pos: LodPos, chunk: Option<&Chunk>) {
        self.offered.remove(&pos);
        chunk.inspect(|chunk| self.put(pos, chunk));
    }

    pub fn put(&self, pos: LodPos, chunk: &Chunk) {
        let Some(cache) = &self.cache else { return };
        let mut channels = chunk.channels().iter();
        let is_reduced = channels.any(|it| it.has(Form::Packet) && codec::is_reduced(&it.packet()));
        // A uniform chunk costs less to send than to offer.
        if !chunk.is_uniform() && !is_reduced {
            cache.put(pos, chunk);
        }
    }

    /// The copies in `view` that are neither held nor offered yet.
    pub fn offer(
        &mut self,
        view: impl Iterator<Item = Area>,
        held: impl Fn(LodPos) -> bool,
    ) -> Vec<Stamp> {
        let (Some(cache), mut stamps) = (&self.cache, Vec::new()) else { return Vec::new() };
        for chunks in view.flat_map(Area::sets) {
            let is_new = |pos| !held(pos) && !self.offered.contains_key(&pos);
            if self.offered.len() >= MOST_OFFERED || !chunks.lods().any(is_new) {
                continue;
            }
            for (index, chunk) in cache.read(chunks.region) {
                let pos = chunks.region.lod(index);
                if chunks.mask >> (index % 64) & 1 == 1
                    && !held(pos)
                    && !self.offered.contains_key(&pos)
                {
                    let held = sized(chunk);
                    stamps.push(Stamp {
                        chunks: pos.into(),
                        version: held.0.version,
                        bytes: held.1,
                    });
                    self.offered.insert(pos, held);
                }
            }
        }
        stamps
    }

    /// The copy of `pos`, if it is at `version` or later.
    pub fn recall(&mut self, pos: LodPos, version: u64) -> Option<Held> {
        // An unload that crossed the offer on its way has taken it from memory.
        let reread = || {
            let region = voxhold_proto::ChunkSet::from(pos).region;
            let mut chunks = self.cache.as_ref()?.read(region).into_iter();
            chunks.find(|(index, _)| region.lod(*index) == pos).map(|(_, chunk)| sized(chunk))
        };
        self.offered.remove(&pos).or_else(reread).filter(|(chunk, _)| chunk.version >= version)
    }
}

fn sized(chunk: Chunk) -> Held {
    let bytes = chunk.channels().iter().map(|channel| channel.packet().len() as u32).sum();
    (chunk, bytes)
}
