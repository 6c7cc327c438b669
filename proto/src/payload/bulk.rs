//! The operations of a bulk edit, whose result depends on what the world holds.

use alloc::vec::Vec;

use voxhold_voxel::{Clip, Filter, Pos, Shape, Value, VoxelBox};

use super::terms::{Term, pack, take};
use crate::{ErrorCode, Refusal, limits};

/// One operation, on the channel with index `channel`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "each variant describes its fields")]
pub enum Bulk {
    /// Writes `value` on those voxels of `shape` that match `filter`.
    Paint { channel: u8, shape: Shape, filter: Filter, value: Value },
    /// Writes those voxels of `clip` that match `filter`, with its lowest corner at `at`.
    Paste { channel: u8, at: Pos, clip: Clip, filter: Filter },
    /// Writes those voxels of `from` that match `filter`, with its lowest corner at `to`.
    Copy { channel: u8, from: VoxelBox, to: Pos, filter: Filter },
}

/// What one edit's operations have used of the limits so far.
#[derive(Default)]
struct Budget {
    ops: usize,
    pasted_voxels: usize,
    pasted_values: usize,
}

/// Packs the operations of one edit.
pub fn write(ops: &[Bulk]) -> Result<Vec<u8>, Refusal> {
    let (mut packed, mut budget) = (Vec::new(), Budget::default());
    let out = &mut packed;
    for op in ops {
        budget.spend(op)?;
        match op {
            Bulk::Paint { channel, shape: Shape::Box(area), filter, value } => {
                pack!(out, 0, channel, filter, area, value)
            }
            Bulk::Paint { channel, shape: Shape::Sphere { centre, radius }, filter, value } => {
                pack!(out, 1, channel, filter, centre, radius, value)
            }
            Bulk::Paste { channel, at, clip, filter } => pack!(out, 2, channel, filter, at, clip),
            Bulk::Copy { channel, from, to, filter } => pack!(out, 3, channel, filter, from, to),
        }
    }
    if packed.len() + limits::ENVELOPE_BYTES > limits::EDIT_FRAME_BYTES {
        let full = format_args!("an edit may take {} bytes. Split it", limits::EDIT_FRAME_BYTES);
        return Err(Refusal::detailed(ErrorCode::TooLarge, "the edit is too large", full));
    }
    Ok(packed)
}

/// Each operation of a payload, and an error once they are past a limit.
pub fn read(payload: &[u8]) -> impl Iterator<Item = Result<Bulk, Refusal>> {
    let ops = super::items(payload, "bulk operations", |input| {
        let (tag, channel, filter): (u8, _, _) = (take(input)?, take(input)?, take(input)?);
        Some(match tag {
            0 => Bulk::Paint {
                channel,
                filter,
                shape: Shape::Box(take(input)?),
                value: take(input)?,
            },
            1 => {
                let shape = Shape::Sphere { centre: take(input)?, radius: take(input)? };
                Bulk::Paint { channel, filter, shape, value: take(input)? }
            }
            2 => Bulk::Paste { channel, filter, at: take(input)?, clip: take(input)? },
            3 => Bulk::Copy { channel, filter, from: take(input)?, to: take(input)? },
            _ => return None,
        })
    });
    let mut budget = Budget::default();
    ops.map(move |op| op.and_then(|op| budget.spend(&op).map(|()| op)))
}

impl Budget {
    fn spend(&mut self, op: &Bulk) -> Result<(), Refusal> {
        use limits::{CLIP_VALUES, CLIP_VOXELS, EDIT_OPS};
        self.ops += 1;
        if let Bulk::Paste { clip, .. } = op {
            self.pasted_voxels += clip.cells().len();
            self.pasted_values += clip.palette().len();
        }
        if self.ops <= EDIT_OPS
            && self.pasted_voxels <= CLIP_VOXELS
            && self.pasted_values <= CLIP_VALUES
        {
            return Ok(());
        }
        let full = format_args!(
            "an edit may have {EDIT_OPS} operations, and paste {CLIP_VOXELS} voxels of {CLIP_VALUES} \
             values. Split it"
        );
        Err(Refusal::detailed(ErrorCode::TooLarge, "the edit is too large", full))
    }
}
