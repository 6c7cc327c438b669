//! A replica on the heap. Chunks stay compressed until they are first read.

use alloc::collections::BTreeMap;
use alloc::string::String;
use alloc::sync::Arc;
use alloc::vec::Vec;

use voxhold_proto::payload::Effects;
use voxhold_proto::payload::stamps::Stamp;
use voxhold_proto::payload::terrain::{Entry, Snapshot};
use voxhold_proto::{Area, ErrorCode, limits};
use voxhold_voxel::lod::LodPos;
use voxhold_voxel::{
    ApplyError, Channel, Chunk, ChunkPos, Effect, Material, MaterialId, OuterTree, Pos, Value,
    Voxels, Walk,
};

use crate::cache::{Cached, Held};
use crate::{Cache, Rejected, Replica, Session, WorldInfo};

/// The largest view. A server that sends more without unloading is not believed.
const MAX_CHUNKS: usize = 64 * limits::VIEW_REGIONS;

/// Chunks and materials in ordinary maps.
#[derive(Debug, Default)]
pub struct MemoryReplica {
    chunks: BTreeMap<ChunkPos, Held>,
    coarse: BTreeMap<LodPos, Held>,
    cached: Cached,
    /// The same positions, so that a query passes over unloaded space in bulk.
    loaded: OuterTree<()>,
    materials: BTreeMap<MaterialId, Material>,
    ids: BTreeMap<String, MaterialId>,
}

/// Why a voxel or a chunk can't be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ReadError {
    /// It is outside the view, or hasn't arrived yet.
    #[error("chunk {0} is not loaded")]
    NotLoaded(ChunkPos),
    /// It is damaged here or on the server.
    #[error("chunk {0} is damaged")]
    Damaged(ChunkPos),
    /// The server couldn't read it from its store.
    #[error("the server can't read chunk {0} at present")]
    Unavailable(ChunkPos),
    /// The world has no such channel.
    #[error("there is no channel {0}")]
    NoChannel(u8),
}

impl MemoryReplica {
    /// An empty replica that keeps copies of its chunks in `cache`.
    pub fn with_cache(cache: Arc<dyn Cache>) -> Self {
        let mut replica = Self::default();
        replica.cached.cache = Some(cache);
        replica
    }

    /// Gives the cache the edits that held chunks have had since they arrived. Call it at the end.
    pub fn save(&self) {
        self.chunks().for_each(|(pos, chunk)| self.cached.put(pos.into(), chunk));
    }

    /// The chunk at `pos`, of any level, as the server confirmed it.
    pub fn lod(&self, pos: LodPos) -> Option<&Chunk> {
        if pos.level == 0 {
            self.chunk(pos.chunk)
        } else {
            self.coarse.get(&pos).map(|(chunk, _)| chunk)
        }
    }

    /// Every held chunk of every level, the finest first.
    pub fn lods(&self) -> impl Iterator<Item = (LodPos, &Chunk)> {
        let coarse = self.coarse.iter().map(|(pos, (chunk, _))| (*pos, chunk));
        self.chunks().map(|(pos, chunk)| (pos.into(), chunk)).chain(coarse)
    }

    /// The chunk at `pos` as the server confirmed it.
    pub fn chunk(&self, pos: ChunkPos) -> Option<&Chunk> {
        self.chunks.get(&pos).map(|(chunk, _)| chunk)
    }

    /// Every held chunk of level 0, in order of position.
    pub fn chunks(&self) -> impl ExactSizeIterator<Item = (ChunkPos, &Chunk)> {
        self.chunks.iter().map(|(pos, (chunk, _))| (*pos, chunk))
    }

    /// A material's definition. Every id in a held chunk has one.
    pub fn material(&self, id: MaterialId) -> Option<&Material> {
        self.materials.get(&id)
    }

    /// The id of the material with exactly this name, if it has been defined here.
    pub fn material_id(&self, name: &str) -> Option<MaterialId> {
        self.ids.get(name).copied()
    }
}

impl Replica for MemoryReplica {
    fn clear(&mut self) {
        *self = Self { cached: core::mem::take(&mut self.cached), ..Self::default() };
    }

    fn define(&mut self, id: MaterialId, material: &Material) {
        if self.materials.insert(id, material.clone()).is_none() && !material.name.is_empty() {
            self.ids.insert(material.name.clone(), id);
        }
    }

    fn version(&self, pos: ChunkPos) -> Option<u64> {
        self.chunk(pos).map(|chunk| chunk.version)
    }

    fn insert(&mut self, pos: ChunkPos, snapshot: Snapshot<'_>) -> Result<(), Rejected> {
        if self.chunks.len() == MAX_CHUNKS && !self.chunks.contains_key(&pos) {
            return Err(Rejected);
        }
        let held = unpack(snapshot)?;
        self.cached.settle(pos.into(), Some(&held.0));
        self.loaded.set(pos, Some(()));
        self.chunks.insert(pos, held);
        Ok(())
    }

    fn apply(&mut self, pos: ChunkPos, version: u64, effects: Effects<'_>) -> Result<(), Rejected> {
        let (chunk, _) = self.chunks.get_mut(&pos).ok_or(Rejected)?;
        chunk.version = version;
        effects.iter().try_for_each(|effect| chunk.apply(effect)).map_err(|_| Rejected)
    }

    fn remove(&mut self, pos: ChunkPos) {
        self.loaded.set(pos, None);
        self.chunks.remove(&pos);
        self.cached.settle(pos.into(), None);
    }

    fn held(&self) -> impl Iterator<Item = (ChunkPos, u64, u32)> {
        self.chunks.iter().map(|(pos, (chunk, bytes))| (*pos, chunk.version, *bytes))
    }

    fn enter(&mut self, world: &WorldInfo) {
        self.cached.enter(world);
    }

    fn unload(&mut self, pos: ChunkPos) {
        self.chunk(pos).inspect(|chunk| self.cached.put(pos.into(), chunk));
        self.remove(pos);
    }

    fn offer(&mut self, view: impl Iterator<Item = Area>) -> Option<Vec<Stamp>> {
        let Self { chunks, coarse, cached, .. } = self;
        let held = |pos: LodPos| {
            coarse.contains_key(&pos) || pos.level == 0 && chunks.contains_key(&pos.chunk)
        };
        Some(cached.offer(view, held))
    }

    fn recall(&mut self, pos: ChunkPos, version: u64) -> Result<(), Rejected> {
        self.chunks.insert(pos, self.cached.recall(pos.into(), version).ok_or(Rejected)?);
        self.loaded.set(pos, Some(()));
        Ok(())
    }

    fn handle_coarse(&mut self, pos: LodPos, entry: Entry<'_>) -> Result<bool, Rejected> {
        let new = match entry {
            Entry::Keep(_) if self.coarse.contains_key(&pos) => return Ok(false),
            Entry::Keep(version) => Some(self.cached.recall(pos, version).ok_or(Rejected)?),
            _ => {
                let snapshot = if let Entry::Snapshot(it) = entry { unpack(it).ok() } else { None };
                self.cached.settle(pos, snapshot.as_ref().map(|(chunk, _)| chunk));
                snapshot
            }
        };
        let was_held = self.coarse.remove(&pos).is_some();
        let new = new.filter(|_| self.coarse.len() < MAX_CHUNKS);
        Ok(new.map(|held| self.coarse.insert(pos, held)).is_some() || was_held)
    }

    fn held_coarse(&self) -> impl Iterator<Item = (LodPos, u64, u32)> {
        self.coarse.iter().map(|(pos, (chunk, bytes))| (*pos, chunk.version, *bytes))
    }
}

/// Reads that include the session's predictions.
impl Session<MemoryReplica> {
    /// One voxel's value on one channel.
    pub fn get(&self, channel: u8, at: Pos) -> Result<Value, ReadError> {
        let (pos, cell) = (at.chunk(), at.cell());
        let voxels = self.confirmed(pos)?.channels().get(usize::from(channel));
        let voxels = voxels.ok_or(ReadError::NoChannel(channel))?;
        let effects = self.predicted(pos).filter(|effect| effect.channel() == channel);
        let predicted = effects.filter_map(|effect| match effect {
            Effect::Set { cell: set, value, .. } if set == cell => Some(value),
            Effect::Fill { area, value, .. } if area.contains(cell) => Some(value),
            _ => None,
        });
        predicted.last().map_or_else(|| voxels.get(cell).map_err(|_| ReadError::Damaged(pos)), Ok)
    }

    /// A cheap copy of one chunk.
    pub fn chunk(&self, pos: ChunkPos) -> Result<Chunk, ReadError> {
        let mut chunk = self.confirmed(pos)?.clone();
        for effect in self.predicted(pos) {
            // An edit of a channel that doesn't exist is about to be refused.
            if let Err(ApplyError::Decode(_)) = chunk.apply(effect) {
                return Err(ReadError::Damaged(pos));
            }
        }
        Ok(chunk)
    }

    /// One channel, with every query of [`Voxels`]. One that depends on space which isn't loaded
    /// says that it can't know.
    pub fn voxels(&self, channel: u8) -> impl Voxels<Error = ReadError> {
        ChannelView { session: self, channel }
    }

    fn confirmed(&self, pos: ChunkPos) -> Result<&Chunk, ReadError> {
        self.replica().chunk(pos).ok_or_else(|| match self.failure(pos) {
            None => ReadError::NotLoaded(pos),
            Some(ErrorCode::Corrupt) => ReadError::Damaged(pos),
            Some(_) => ReadError::Unavailable(pos),
        })
    }
}

struct ChannelView<'a> {
    session: &'a Session<MemoryReplica>,
    channel: u8,
}

impl Voxels for ChannelView<'_> {
    type Error = ReadError;

    fn walk(&self, walk: &mut Walk<'_>) -> Result<(), ReadError> {
        walk.tree(&self.session.replica().loaded, |walk, chunks, loaded| {
            if loaded.is_none() {
                walk.unknown(chunks.voxels());
                return Ok(());
            }
            walk.chunks(|walk, pos| {
                let chunk = match self.session.predicted(pos).next() {
                    Some(_) => &self.session.chunk(pos)?,
                    None => self.session.confirmed(pos)?,
                };
                let voxels = chunk.channels().get(usize::from(self.channel));
                let voxels = voxels.ok_or(ReadError::NoChannel(self.channel))?;
                walk.part(pos.origin(), voxels).map_err(|_| ReadError::Damaged(pos))
            })
        })
    }
}

fn unpack(snapshot: Snapshot<'_>) -> Result<Held, Rejected> {
    let mut chunk = Chunk::new(snapshot.version, snapshot.packets().map(Channel::from_packet));
    snapshot.effects.iter().try_for_each(|effect| chunk.apply(effect)).map_err(|_| Rejected)?;
    Ok((chunk, snapshot.bytes() as u32))
}
