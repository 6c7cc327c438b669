//! Checks an edit against the limits and the world, and sorts its operations by chunk.
//!
//! Reads no voxel, so a refusal costs next to nothing.

use indexmap::IndexSet;
use voxhold_voxel::{ChunkPos, VoxelBox};

use crate::error::Limit;
use crate::limits::edit_limit;
use crate::{Edit, Error, Op, World, limits};

const VOXELS: Limit = edit_limit("voxels", limits::EDIT_VOXELS);
const CHUNKS: Limit = edit_limit("or more chunks to touch", limits::EDIT_CHUNKS as u64);
const COPIES: Limit = edit_limit("copies", limits::EDIT_COPIES as u64);
const REWRITES: Limit = edit_limit("or more chunk rewrites", limits::EDIT_REWRITES as u64);
const ID: Limit = Limit {
    subject: "the retry id",
    unit: "bytes",
    limit: limits::RETRY_ID_BYTES as u64,
    advice: "Use a UUID or a hash",
};

/// Which operations touch which chunk.
pub(crate) struct Plan {
    chunks: IndexSet<ChunkPos, foldhash::fast::RandomState>,
    /// A chunk's index and an operation's, sorted. The limits keep both within 16 bits.
    pieces: Vec<(u16, u16)>,
    /// The chunks that copies read.
    pub sources: Vec<ChunkPos>,
}

impl Plan {
    pub fn new(world: &World, edit: &Edit) -> Result<Self, Error> {
        limits::check_op_count(edit.ops.len())?;
        if let Some(id) = &edit.id {
            ID.check(id.len())?;
            if id.is_empty() {
                return Err(Error::Invalid("the retry id is empty; leave it out instead".into()));
            }
        }
        let materials = world.material_count();
        let mut voxels = 0u128;
        for op in &edit.ops {
            let (channel, value) = (world.info.channel(op.channel())?, op.largest_value()?);
            if op.channel() == 0 && value >= materials.into() {
                return Err(Error::UnknownMaterialId(value));
            } else if value > channel.width.max_value() {
                let (channel, bytes) = (channel.name.clone(), channel.width.bytes());
                return Err(Error::ValueTooWide { value, channel, bytes });
            }
            world.check_inside(op.area())?;
            world.info.bounds.map_or(Ok(()), |bounds| op.check_within(bounds))?;
            voxels = voxels.saturating_add(op.area().volume());
        }
        VOXELS.check(voxels)?;

        let sources = copy_sources(world, &edit.ops)?;
        let mut rewrites = 0;
        let mut chunks = IndexSet::with_capacity_and_hasher(edit.ops.len(), Default::default());
        let mut pieces = Vec::with_capacity(edit.ops.len());
        for (index, op) in edit.ops.iter().enumerate() {
            if !matches!(op, Op::Set { .. } | Op::Fill { .. }) {
                rewrites += op.area().chunks().volume();
                REWRITES.check(rewrites)?;
            }
            op.area().chunks().iter().try_for_each(|pos| {
                pieces.push((chunks.insert_full(pos).0 as u16, index as u16));
                CHUNKS.check(chunks.len())
            })?;
        }
        pieces.sort_unstable_by_key(|&(chunk, op)| u32::from(chunk) << 16 | u32::from(op));
        Ok(Self { chunks, pieces, sources })
    }

    /// Each touched chunk in order of first mention, with the indices of its operations in order.
    pub fn chunks(&self) -> impl Iterator<Item = (ChunkPos, impl Iterator<Item = usize> + Clone)> {
        let groups = self.pieces.chunk_by(|a, b| a.0 == b.0);
        let ops = groups.map(|pieces| pieces.iter().map(|&(_, op)| usize::from(op)));
        self.chunks.iter().copied().zip(ops)
    }

    pub fn chunk_count(&self) -> usize {
        self.chunks.len()
    }
}

/// Checks the boxes that copies read, and lists their chunks.
fn copy_sources(world: &World, ops: &[Op]) -> Result<Vec<ChunkPos>, Error> {
    let copies = ops.iter().enumerate().filter_map(|(index, op)| match *op {
        Op::Copy { channel, from, .. } => Some((index, channel, from)),
        _ => None,
    });
    COPIES.check(copies.clone().count())?;
    let mut sources = std::collections::BTreeSet::new();
    for (index, channel, from) in copies {
        world.check_inside(from)?;
        let overlaps = |area: VoxelBox| area.intersection(from).is_some();
        if let Some(earlier) =
            ops[..index].iter().position(|op| op.channel() == channel && overlaps(op.area()))
        {
            return Err(Error::Invalid(format!(
                "operation {index} copies from where operation {earlier} writes. Send them as two edits"
            )));
        }
        from.chunks().iter().try_for_each(|pos| {
            sources.insert(pos);
            CHUNKS.check(sources.len())
        })?;
    }
    Ok(sources.into_iter().collect())
}
