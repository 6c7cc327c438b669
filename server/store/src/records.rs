//! What is stored. Fields are written in order by postcard, so any change here is a new format.

use serde::{Deserialize, Serialize};
pub use serde_bytes::ByteBuf;

use crate::WorldNumber;

/// What is fixed when a world is created.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct World {
    /// The first part of its keys.
    pub number: WorldNumber,
    /// What users call it.
    pub name: String,
    /// Random, to tell it from any other world of that name.
    pub id: u64,
    /// Random, and replaced whenever versions stop meaning what they meant.
    pub epoch: u64,
    /// The name of the generator of untouched terrain.
    pub generator: String,
    /// That generator's version.
    pub generator_version: u32,
    /// That generator's seed.
    pub seed: u64,
    /// Each channel's name and bytes per value.
    pub channels: Vec<(String, u8)>,
    /// The lowest voxel that edits may write, and the corner just outside.
    pub bounds: Option<[[i64; 3]; 2]>,
}

/// A named token. Its record stays when it is revoked, so that history can still name it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Token {
    /// The author of its edits.
    pub number: u32,
    /// What users call it.
    pub name: String,
    /// 0 for a viewer, 1 for a builder and 2 for an admin.
    pub role: u8,
    /// The name of the only world that it is for.
    pub world: Option<String>,
    /// Its own limit of requests a second, where 0 is no limit.
    pub rate: Option<u32>,
    /// The SHA-256 of its secret.
    pub hash: [u8; 32],
    /// When it was made, since 1970.
    pub created_ms: u64,
    /// When it was revoked.
    pub revoked_ms: Option<u64>,
}

/// A box that only its owners may write in.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Region {
    /// What users call it.
    pub name: String,
    /// The lowest voxel.
    pub min: [i64; 3],
    /// The corner just outside.
    pub max: [i64; 3],
    /// Token numbers, rising.
    pub owners: Vec<u32>,
}

/// The voxels that a sparse world has along one line.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Row {
    /// The line's x and y.
    pub at: [i64; 2],
    /// Each run's first z, and the z just past it.
    pub runs: Vec<[i64; 2]>,
}

/// What the journal said before it was trimmed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Progress {
    /// Every commit up to this one is in the chunk records.
    pub version: u64,
}

/// Materials with consecutive ids.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Materials {
    /// The first one's id.
    pub first: u32,
    /// Each one's name, colour and class.
    pub materials: Vec<(String, [u8; 3], u8)>,
}

/// One cube of the outer octree. What no node covers is untouched.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Page {
    /// The lowest chunk.
    pub origin: [i64; 3],
    /// The parts that were edited.
    pub nodes: Vec<PageNode>,
}

/// A box of chunks in a [`Page`] that are all alike.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct PageNode {
    /// The lowest chunk, counted from the page's origin.
    pub min: [u8; 3],
    /// The corner just outside.
    pub max: [u8; 3],
    /// Their version and each channel's value, or `None` if each has a [`Chunk`] record.
    pub uniform: Option<(u64, Vec<u128>)>,
}

/// A chunk as of a checkpoint.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Chunk {
    /// The last commit to change it.
    pub version: u64,
    /// Each channel's packet.
    pub packets: Vec<ByteBuf>,
}

/// Tells which [`Lod`] records over one [`Page`] are current. Made anew if it is missing.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LodMarks {
    /// For each edited chunk of level 1: eight times its parent's octant plus its own, and the
    /// newest commit under it.
    pub versions: Vec<(u8, u64)>,
}

/// A coarse chunk over edited terrain. Only a cache: it may be missing or behind.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Lod {
    /// The newest commit that it includes.
    pub version: u64,
    /// Names the downsampler that made it.
    pub revision: u32,
    /// The `block` channel's packet.
    pub packet: ByteBuf,
}

/// The commits that shared one flush.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Journal {
    /// The last of them.
    pub version: u64,
    /// What they did, a chunk at a time.
    pub changes: Vec<Change>,
}

/// What a group of commits did to one chunk.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Change {
    /// The chunk's position.
    pub chunk: [i64; 3],
    /// The version that it reached.
    pub version: u64,
    /// The effects, in order.
    pub delta: ByteBuf,
}

/// The outcome of an edit that carried an id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Retry {
    /// A hash of its operations, to catch an id that is used for another edit.
    pub fingerprint: u64,
    /// The world's version after it.
    pub version: u64,
    /// How many voxels it changed.
    pub changed: u64,
}

/// Who made the commits that shared one flush, when, and what they replaced.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct History {
    /// The last of them.
    pub version: u64,
    /// Each one in turn, as `docs/history.md` lays it out.
    pub commits: ByteBuf,
}

/// What a stretch of [`History`] records holds, so that a search can pass over it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Segment {
    /// Its first commit and its last.
    pub versions: [u64; 2],
    /// Its earliest time and its latest, in milliseconds since 1970.
    pub times_ms: [u64; 2],
    /// What it counts for against the cap.
    pub bytes: u64,
    /// Bit `author % 64` for each author.
    pub authors: u64,
    /// The lowest chunk that changed, and the corner just outside.
    pub hull: [[i64; 3]; 2],
    /// One bit for the hash of each chunk that changed.
    pub chunks: ByteBuf,
}

/// The newest commit that history has forgotten.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Horizon {
    /// Its number, or 0 if nothing is forgotten.
    pub version: u64,
    /// No forgotten commit is later than this, in milliseconds since 1970.
    pub time_ms: u64,
}

/// The bytes of a record that was set aside, as they were found.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Quarantined(pub ByteBuf);
