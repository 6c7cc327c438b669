//! Where a session keeps what the server has confirmed. Predictions never reach it.

use alloc::string::String;
use alloc::vec::Vec;

use voxhold_proto::Area;
use voxhold_proto::payload::Effects;
use voxhold_proto::payload::stamps::Stamp;
use voxhold_proto::payload::terrain::{Entry, Snapshot};
use voxhold_voxel::lod::LodPos;
use voxhold_voxel::{ChunkPos, Material, MaterialId, Pos, Width};

/// Storage for a client's chunks and materials.
pub trait Replica {
    /// Forgets every chunk and material.
    fn clear(&mut self);

    /// Takes a material's definition, perhaps not for the first time.
    fn define(&mut self, id: MaterialId, material: &Material);

    /// The version of the chunk at `pos`, if it is held.
    fn version(&self, pos: ChunkPos) -> Option<u64>;

    /// Holds `snapshot` at `pos`, in place of whatever was there.
    fn insert(&mut self, pos: ChunkPos, snapshot: Snapshot<'_>) -> Result<(), Rejected>;

    /// Brings a held chunk to `version`. If it can't, the session removes the chunk and asks for a
    /// fresh snapshot.
    fn apply(&mut self, pos: ChunkPos, version: u64, effects: Effects<'_>) -> Result<(), Rejected>;

    /// Drops the chunk at `pos`, if it is held.
    fn remove(&mut self, pos: ChunkPos);

    /// Each held chunk, with its version and the [`Snapshot::bytes`] that it came in.
    fn held(&self) -> impl Iterator<Item = (ChunkPos, u64, u32)>;

    /// Learns which world a new connection is to.
    fn enter(&mut self, _world: &WorldInfo) {}

    /// Drops a chunk that is sound but has left the view. A replica with a cache may put it there.
    fn unload(&mut self, pos: ChunkPos) {
        self.remove(pos);
    }

    /// Names the chunks that are in a cache and not held, as [`held`](Self::held) would. If one is
    /// named twice, the later naming counts. It is called before each view is sent.
    fn stored(&mut self, _name: &mut dyn FnMut(ChunkPos, u64, u32)) {}

    /// [`stored`](Self::stored) for a cache that is too large to name whole: gives its chunks of any
    /// level in `view` that the server hasn't been told of.
    fn offer(&mut self, _view: impl Iterator<Item = Area>) -> Option<Vec<Stamp>> {
        None
    }

    /// Takes an entry for a coarse chunk, which only a horizon brings, and says if anything changed.
    /// It is rejected if it asks to keep a copy that is gone.
    fn handle_coarse(&mut self, _pos: LodPos, _entry: Entry<'_>) -> Result<bool, Rejected> {
        Ok(false)
    }

    /// [`held`](Self::held) for coarse chunks.
    fn held_coarse(&self) -> impl Iterator<Item = (LodPos, u64, u32)> {
        core::iter::empty()
    }

    /// Holds the cache's copy of a chunk again, if that is at `version` or later.
    fn recall(&mut self, _pos: ChunkPos, _version: u64) -> Result<(), Rejected> {
        Err(Rejected)
    }

    /// A held chunk that would take less room as a fresh snapshot. Each is given once.
    fn poll_crowded(&mut self) -> Option<ChunkPos> {
        None
    }
}

/// A replica couldn't take something in, for lack of room or because it is damaged.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rejected;

/// What the server said about its world when it accepted the session.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct WorldInfo {
    /// The world's random id.
    pub id: u64,
    /// Changes when the world is restored from a backup.
    pub epoch: u64,
    /// Changes when the server makes its coarse levels in another way.
    pub lod_revision: u32,
    /// Its newest commit at that moment.
    pub version: u64,
    /// Each channel's name and width. The first holds material ids.
    pub channels: Vec<(String, Width)>,
    /// A good place to start.
    pub spawn: Pos,
}
