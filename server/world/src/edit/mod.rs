//! Edits as callers state them.

mod apply;
mod plan;

use voxhold_voxel::codec::DecodeError;
use voxhold_voxel::{Channel, ChunkPos, MaterialId, Pos, Value, VoxelBox};

use crate::Error;
pub(crate) use apply::{Applied, apply};
pub(crate) use plan::Plan;

/// Operations that apply in order, and all or not at all.
#[derive(Clone, Debug, Default)]
pub struct Edit {
    /// Who asks. Retry ids are kept apart for each author.
    pub author: u32,
    /// With an id, sending the edit again applies it once, and gives the first outcome.
    pub id: Option<Vec<u8>>,
    /// What to do.
    pub ops: Vec<Op>,
}

/// One operation, on the channel with index `channel`.
#[derive(Clone, Debug, Hash)]
#[allow(missing_docs, reason = "each variant describes its fields")]
pub enum Op {
    /// Writes `value` at `at`. With `expect`, the edit is refused unless the voxel holds that.
    Set { channel: u8, at: Pos, value: Value, expect: Option<Value> },
    /// Writes `value` all over `area`. With `expect`, the edit is refused unless all of it holds that.
    Fill { channel: u8, area: VoxelBox, value: Value, expect: Option<Value> },
    /// Writes `voxels` over a whole chunk, but for the cells where they hold `keep`.
    Put { channel: u8, chunk: ChunkPos, voxels: Channel, keep: Option<Value> },
}

/// What a durable edit did.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Outcome {
    /// Its commit, or the commit that it read if it changed nothing.
    pub version: u64,
    /// How many of its writes changed a voxel.
    pub changed: u64,
    /// Each chunk that it touched, with a version of that chunk that includes it.
    pub chunks: Vec<(ChunkPos, u64)>,
}

impl Edit {
    /// An edit with no author and no retry id.
    pub fn new(ops: Vec<Op>) -> Self {
        Self { ops, ..Self::default() }
    }
}

impl Op {
    /// Sets one block.
    pub fn set(at: Pos, block: MaterialId) -> Self {
        Self::Set { channel: 0, at, value: block.into(), expect: None }
    }

    /// Fills a box with one block.
    pub fn fill(area: VoxelBox, block: MaterialId) -> Self {
        Self::Fill { channel: 0, area, value: block.into(), expect: None }
    }

    /// The index of the channel that it writes.
    pub fn channel(&self) -> u8 {
        let (Self::Set { channel, .. } | Self::Fill { channel, .. } | Self::Put { channel, .. }) =
            self;
        *channel
    }

    /// The box that it may write in.
    #[inline]
    pub fn area(&self) -> VoxelBox {
        match self {
            Self::Set { at, .. } => VoxelBox::at(*at),
            Self::Fill { area, .. } => *area,
            Self::Put { chunk, .. } => chunk.voxels(),
        }
    }

    /// The largest value that it names, which is the one that might not fit its channel.
    fn largest_value(&self) -> Result<Value, Error> {
        Ok(match self {
            Self::Set { value, expect, .. } | Self::Fill { value, expect, .. } => {
                expect.unwrap_or(0).max(*value)
            }
            Self::Put { voxels, keep, .. } => {
                let values = voxels.values().map_err(bad_packet)?.into_iter();
                values.filter(|&value| Some(value) != *keep).max().unwrap_or(0)
            }
        })
    }
}

fn bad_packet(cause: DecodeError) -> Error {
    Error::Invalid(format!("the voxels to put don't decode: {cause}"))
}
