//! The operations of an edit. Each position is a step from the one before.

use alloc::vec::Vec;

use voxhold_voxel::{Point, Pos, Value, VoxelBox, varint};

use crate::{ErrorCode, Refusal, limits};

const FILL: u8 = 1;
const CHANNEL: u8 = 2;
const EXPECT: u8 = 4;

/// Gives a value to a box of voxels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Op {
    /// Which voxels.
    pub area: VoxelBox,
    /// The channel's index. Channel 0 holds material ids.
    pub channel: u8,
    /// The new value.
    pub value: Value,
    /// If given, the whole edit is refused unless these voxels hold this value.
    pub expect: Option<Value>,
}

impl Op {
    /// Sets one voxel, on channel 0.
    pub fn set(at: Pos, value: impl Into<Value>) -> Self {
        Self::fill(VoxelBox::at(at), value)
    }

    /// Fills a box, on channel 0.
    pub fn fill(area: VoxelBox, value: impl Into<Value>) -> Self {
        Self { area, channel: 0, value: value.into(), expect: None }
    }

    /// The same operation on another channel.
    pub fn on_channel(self, channel: u8) -> Self {
        Self { channel, ..self }
    }

    /// The same operation, but only if its voxels hold `value`.
    pub fn expecting(self, value: impl Into<Value>) -> Self {
        Self { expect: Some(value.into()), ..self }
    }

    /// The voxel, if the area is just one.
    #[inline]
    pub fn single(self) -> Option<Pos> {
        (self.area == VoxelBox::at(self.area.min)).then_some(self.area.min)
    }
}

/// Packs the operations of one edit.
pub fn write(ops: &[Op]) -> Result<Vec<u8>, Refusal> {
    if ops.len() > limits::EDIT_OPS {
        return Err(too_many());
    }
    let mut out = Vec::with_capacity(8 * ops.len());
    let mut last = Pos::default();
    for op in ops {
        let fill = op.single().is_none();
        let flags = [(fill, FILL), (op.channel != 0, CHANNEL), (op.expect.is_some(), EXPECT)];
        out.push(flags.into_iter().map(|(on, flag)| u8::from(on) * flag).sum());
        write_step(&mut out, last, op.area.min);
        last = op.area.min;
        if fill {
            write_step(&mut out, last, op.area.max);
        }
        if op.channel != 0 {
            out.push(op.channel);
        }
        varint::write(&mut out, op.value);
        if let Some(expect) = op.expect {
            varint::write(&mut out, expect);
        }
    }
    Ok(out)
}

/// Each operation of a payload, and an error if there are too many.
pub fn read(payload: &[u8]) -> impl Iterator<Item = Result<Op, Refusal>> {
    let mut last = Pos::default();
    let ops = super::items(payload, "operations", move |input| {
        let flags = *input.split_off_first().filter(|&&flags| flags <= FILL | CHANNEL | EXPECT)?;
        last = read_step(input, last)?;
        let area = match flags & FILL {
            0 => VoxelBox::at(last),
            _ => VoxelBox::new(last, read_step(input, last)?),
        };
        let channel = if flags & CHANNEL == 0 { 0 } else { *input.split_off_first()? };
        let value = varint::read(input)?;
        let expect = if flags & EXPECT == 0 { None } else { Some(varint::read(input)?) };
        Some(Op { area, channel, value, expect })
    });
    let counted = ops.zip(0..=limits::EDIT_OPS);
    counted.map(|(op, index)| if index < limits::EDIT_OPS { op } else { Err(too_many()) })
}

fn too_many() -> Refusal {
    let full = format_args!("an edit may have {} operations. Split it", limits::EDIT_OPS);
    Refusal::detailed(ErrorCode::TooLarge, "the edit has too many operations", full)
}

fn write_step(out: &mut Vec<u8>, from: Pos, to: Pos) {
    let step = to.zip(from, i64::wrapping_sub);
    step.to_array().into_iter().for_each(|axis| varint::write_signed(out, axis));
}

#[inline]
fn read_step(input: &mut &[u8], from: Pos) -> Option<Pos> {
    let mut axis = || varint::read_signed(input);
    Some(from.zip(Pos::new(axis()?, axis()?, axis()?), i64::wrapping_add))
}
