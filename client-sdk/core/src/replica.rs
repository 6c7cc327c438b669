//! Where a session keeps what the server has confirmed. Predictions never reach it.

use alloc::string::String;
use alloc::vec::Vec;

use voxhold_proto::payload::Effects;
use voxhold_proto::payload::terrain::Snapshot;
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
    /// Its newest commit at that moment.
    pub version: u64,
    /// Each channel's name and width. The first holds material ids.
    pub channels: Vec<(String, Width)>,
    /// A good place to start.
    pub spawn: Pos,
}
