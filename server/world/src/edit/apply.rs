//! Resolves operations on one chunk into a new chunk and the effects that lead there.
//!
//! A pure function: the old chunk is untouched, so a refused edit needs no undoing.

use voxhold_voxel::codec::{self, DecodeError};
use voxhold_voxel::{
    CHUNK_CELLS, Cell, CellBox, Channel, Chunk, ChunkPos, Delta, Dense, Effect, Value,
};

use crate::{Error, Op};

/// Up to this many changed cells, a bulk write travels as sets, which are then smaller than a packet.
const MOST_SETS: usize = 128;

/// A chunk after an edit. Its version is still that of the chunk before.
pub(crate) struct Applied {
    pub chunk: Chunk,
    pub delta: Delta,
    pub changed: u64,
}

/// Why an operation stopped, short of naming the chunk.
enum Stop {
    Unexpected(Cell, Value),
    Damaged(DecodeError),
    BadPacket(DecodeError),
}

/// One channel under an edit, and the record of what the edit does to it.
struct Target<'a> {
    index: u8,
    channel: &'a mut Channel,
    delta: &'a mut Delta,
}

pub(crate) fn apply<'a>(
    pos: ChunkPos,
    mut chunk: Chunk,
    ops: impl Iterator<Item = &'a Op>,
) -> Result<Applied, Error> {
    let (mut delta, mut changed) = (Delta::default(), 0);
    for op in ops {
        let channel = &mut chunk.channels_mut()[usize::from(op.channel())];
        let mut target = Target { index: op.channel(), channel, delta: &mut delta };
        changed += target.run(pos, op).map_err(|stop| match stop {
            Stop::Unexpected(cell, found) => Error::Conflict { at: pos.voxel(cell), found },
            Stop::BadPacket(cause) => super::bad_packet(cause),
            Stop::Damaged(cause) => Error::in_chunk(pos)(cause),
        })? as u64;
    }
    Ok(Applied { chunk, delta, changed })
}

/// Each method returns how many cells it changed, and records no effect if that is none.
impl Target<'_> {
    #[inline]
    fn run(&mut self, pos: ChunkPos, op: &Op) -> Result<usize, Stop> {
        match *op {
            Op::Set { at, value, expect, .. } => self.set(at.cell(), value, expect),
            Op::Fill { area, value, expect, .. } => {
                area.cells_in(pos).map_or(Ok(0), |area| self.fill(area, value, expect))
            }
            Op::Put { ref voxels, keep, .. } => {
                let voxels = voxels.to_dense().map_err(Stop::BadPacket)?;
                let before = self.channel.to_dense()?;
                let after = keep.map(|keep| voxels.over(&before, keep));
                self.rewrite(&before, after.as_ref().unwrap_or(&voxels))
            }
        }
    }

    #[inline]
    fn set(&mut self, cell: Cell, value: Value, expect: Option<Value>) -> Result<usize, Stop> {
        let found = self.channel.get(cell)?;
        if expect.is_some_and(|expected| expected != found) {
            return Err(Stop::Unexpected(cell, found));
        }
        if found != value {
            self.channel.set(cell, value)?;
            self.delta.push(Effect::Set { channel: self.index, cell, value });
        }
        Ok(usize::from(found != value))
    }

    fn fill(&mut self, area: CellBox, value: Value, expect: Option<Value>) -> Result<usize, Stop> {
        if let Some(expected) = expect
            && self.channel.count_other(area, expected)? > 0
        {
            let dense = self.channel.to_dense()?;
            let other = cells().find(|&cell| area.contains(cell) && dense.get(cell) != expected);
            let cell = other.expect("a cell was counted");
            return Err(Stop::Unexpected(cell, dense.get(cell)));
        }
        let changed = self.channel.count_other(area, value)?;
        if changed > 0 {
            self.channel.fill(area, value)?;
            self.delta.push(Effect::Fill { channel: self.index, area, value });
        }
        Ok(changed)
    }

    /// Takes the channel from `before`, which it holds, to `after`, by the shorter kind of effect.
    fn rewrite(&mut self, before: &Dense, after: &Dense) -> Result<usize, Stop> {
        let changed = before.count_differences(after);
        if changed > MOST_SETS {
            let packet = codec::encode(after);
            self.delta.push(Effect::Replace { channel: self.index, packet: &packet });
            *self.channel = Channel::from_packet(packet);
        } else {
            for cell in cells().filter(|&cell| before.get(cell) != after.get(cell)).take(changed) {
                let value = after.get(cell);
                self.channel.set(cell, value)?;
                self.delta.push(Effect::Set { channel: self.index, cell, value });
            }
        }
        Ok(changed)
    }
}

fn cells() -> impl Iterator<Item = Cell> {
    (0..CHUNK_CELLS).map(Cell::from_index)
}

impl From<DecodeError> for Stop {
    fn from(cause: DecodeError) -> Self {
        Self::Damaged(cause)
    }
}
