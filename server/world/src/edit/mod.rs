//! Edits as callers state them.

mod apply;
mod bounds;
mod bulk;
mod plan;
mod reach;

use std::sync::Arc;

use voxhold_voxel::codec::DecodeError;
use voxhold_voxel::{Channel, ChunkBox, ChunkPos, Clip, Filter, MaterialId, Pos, Value, VoxelBox};

use crate::Error;
pub(crate) use apply::{Applied, apply};
pub(crate) use plan::Plan;
pub use voxhold_voxel::Shape;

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
    /// Writes `value` on those voxels of `shape` that match `filter`.
    Paint { channel: u8, shape: Shape, filter: Filter, value: Value },
    /// Writes those voxels of `clip` that match `filter`, with its lowest corner at `at`.
    Paste { channel: u8, at: Pos, clip: Arc<Clip>, filter: Filter },
    /// Writes those voxels of `from` that match `filter`, with its lowest corner at `to`. The two may
    /// overlap, but no earlier operation of the same edit may write in `from`.
    Copy { channel: u8, from: VoxelBox, to: Pos, filter: Filter },
    /// Writes those of a whole chunk's `voxels` that match `filter`.
    Put { channel: u8, chunk: ChunkPos, voxels: Channel, filter: Filter },
    /// Where `from` and `to` differ in `area`, a box inside one chunk, writes `to` over the voxels
    /// that still hold `from`. A rollback is made of these, so it never overwrites a newer edit.
    Revert { channel: u8, area: VoxelBox, from: Channel, to: Channel },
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
    #[inline]
    pub fn channel(&self) -> u8 {
        let (Self::Set { channel, .. }
        | Self::Fill { channel, .. }
        | Self::Paint { channel, .. }
        | Self::Paste { channel, .. }
        | Self::Copy { channel, .. }
        | Self::Put { channel, .. }
        | Self::Revert { channel, .. }) = self;
        *channel
    }

    /// The box that it may write in.
    #[inline]
    pub fn area(&self) -> VoxelBox {
        match self {
            Self::Set { at, .. } => VoxelBox::at(*at),
            Self::Fill { area, .. } | Self::Revert { area, .. } => *area,
            Self::Paint { shape, .. } => shape.bounds(),
            Self::Paste { at, clip, .. } => clip.placed(*at),
            Self::Copy { from, to, .. } => from.relative_to(from.min).shifted(*to),
            Self::Put { chunk, .. } => chunk.voxels(),
        }
    }

    /// The chunks that it reads in order to write the chunk at `pos`, beside that chunk itself.
    pub(crate) fn sources(&self, pos: ChunkPos) -> ChunkBox {
        let Self::Copy { from, to, .. } = self else { return ChunkBox::default() };
        let part = self.area().intersection(pos.voxels()).unwrap_or_default();
        part.shifted(from.min - *to).chunks()
    }

    /// The largest value that it names, which is the one that might not fit its channel.
    fn largest_value(&self) -> Result<Value, Error> {
        let largest = |values: &[Value], filter: &Filter| {
            values.iter().copied().filter(|&value| filter.matches(value)).max().unwrap_or(0)
        };
        Ok(match self {
            Self::Set { value, expect, .. } | Self::Fill { value, expect, .. } => {
                expect.unwrap_or(0).max(*value)
            }
            Self::Paint { value, .. } => *value,
            Self::Paste { clip, filter, .. } => largest(clip.palette(), filter),
            Self::Copy { .. } => 0,
            Self::Revert { to, .. } => largest(&to.values().map_err(bad_packet)?, &Filter::Any),
            Self::Put { voxels, filter, .. } => {
                largest(&voxels.values().map_err(bad_packet)?, filter)
            }
        })
    }
}

fn bad_packet(cause: DecodeError) -> Error {
    Error::Invalid(format!("the voxels to put don't decode: {cause}"))
}
