//! Resolves operations on one chunk into a new chunk and the effects that lead there.
//!
//! A pure function: the old chunk is untouched, so a refused edit needs no undoing.

use std::sync::Arc;

use voxhold_voxel::codec::{self, DecodeError};
use voxhold_voxel::{
    CHUNK_CELLS, Cell, CellBox, Channel, Chunk, ChunkPos, Delta, Dense, Effect, Filter, Value,
};

use super::{Shape, bad_packet, bulk};
use crate::history::Trace;
use crate::{Error, Op};

/// Up to this many changed cells, a bulk write travels as sets, which are then smaller than a packet.
const MOST_SETS: usize = 128;

/// A chunk after an edit. Its version is still that of the chunk before.
pub(crate) struct Applied {
    pub chunk: Chunk,
    pub delta: Delta,
    pub trace: Trace,
    pub changed: u64,
}

/// Why an operation stopped.
enum Stop {
    Unexpected(Cell, Value),
    Damaged(DecodeError),
    Other(Box<Error>),
}

/// One channel under an edit, and the record of what the edit does to it.
struct Target<'a> {
    index: u8,
    channel: &'a mut Channel,
    delta: &'a mut Delta,
    trace: &'a mut Trace,
}

/// `source` gives the chunks that copies read, as they are before the edit.
pub(crate) fn apply<'a>(
    pos: ChunkPos,
    mut chunk: Chunk,
    ops: impl Iterator<Item = &'a Op>,
    source: &dyn Fn(ChunkPos) -> Arc<Chunk>,
) -> Result<Applied, Error> {
    let (mut delta, mut trace, mut changed) = (Delta::default(), Trace::of(&chunk), 0);
    for op in ops {
        let channel = &mut chunk.channels_mut()[usize::from(op.channel())];
        let mut target =
            Target { index: op.channel(), channel, delta: &mut delta, trace: &mut trace };
        changed += target.run(pos, op, source).map_err(|stop| match stop {
            Stop::Unexpected(cell, found) => Error::Conflict { at: pos.voxel(cell), found },
            Stop::Damaged(cause) => Error::in_chunk(pos)(cause),
            Stop::Other(error) => *error,
        })? as u64;
    }
    Ok(Applied { chunk, delta, trace, changed })
}

/// Each method returns how many cells it changed, and records no effect if that is none.
impl Target<'_> {
    #[inline]
    fn run(
        &mut self,
        pos: ChunkPos,
        op: &Op,
        source: &dyn Fn(ChunkPos) -> Arc<Chunk>,
    ) -> Result<usize, Stop> {
        if let Op::Set { at, value, expect, .. } = *op {
            return self.set(at.cell(), value, expect);
        }
        let Some(cells) = op.area().cells_in(pos) else { return Ok(0) };
        let (area, index) = (cells.in_chunk(pos), usize::from(self.index));
        match *op {
            Op::Set { value, expect, .. } | Op::Fill { value, expect, .. } => {
                self.fill(cells, value, expect)
            }
            Op::Paint { shape, filter, value, .. } => self.paint(pos, cells, shape, filter, value),
            Op::Paste { at, ref clip, filter, .. } => {
                self.rewrite(|before| Ok(bulk::pasted(before, pos, at, clip, filter)))
            }
            Op::Copy { from, to, filter, .. } => self.rewrite(|before| {
                let read =
                    |pos| source(pos).channels()[index].to_dense().map_err(Error::in_chunk(pos));
                bulk::copied(before, area, from.min - to, filter, read)
            }),
            Op::Put { ref voxels, filter, .. } => self.rewrite(|before| {
                Ok(before.spliced(
                    &voxels.to_dense().map_err(bad_packet)?,
                    [(cells, cells.first())],
                    filter,
                ))
            }),
            Op::Revert { ref from, ref to, .. } => self.rewrite(|before| {
                let [from, to] = [from, to].map(|voxels| voxels.to_dense().map_err(bad_packet));
                Ok(bulk::reverted(before, cells, &from?, &to?))
            }),
        }
    }

    #[inline]
    fn set(&mut self, cell: Cell, value: Value, expect: Option<Value>) -> Result<usize, Stop> {
        let found = self.channel.get(cell)?;
        if expect.is_some_and(|expected| expected != found) {
            return Err(Stop::Unexpected(cell, found));
        }
        if found != value {
            self.trace.cell(self.index, found);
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
            self.trace.area(self.index, self.channel, area)?;
            self.channel.fill(area, value)?;
            self.delta.push(Effect::Fill { channel: self.index, area, value });
        }
        Ok(changed)
    }

    /// The palette often shows that the filter passes all of the chunk or none of it.
    fn paint(
        &mut self,
        pos: ChunkPos,
        cells: CellBox,
        shape: Shape,
        filter: Filter,
        value: Value,
    ) -> Result<usize, Stop> {
        let (held, area) = (self.channel.values()?, cells.in_chunk(pos));
        if held.iter().all(|&held| held == value || !filter.matches(held)) {
            Ok(0)
        } else if held.iter().all(|&held| filter.matches(held)) && shape.encloses(area) {
            self.fill(cells, value, None)
        } else {
            self.rewrite(|before| Ok(bulk::painted(before, area, shape, filter, value)))
        }
    }

    /// Takes the channel to what `change` makes of it, by the shorter kind of effect.
    fn rewrite(
        &mut self,
        change: impl FnOnce(&Dense) -> Result<Dense, Error>,
    ) -> Result<usize, Stop> {
        let before = self.channel.to_dense()?;
        let after = &change(&before).map_err(|error| Stop::Other(error.into()))?;
        let changed = before.count_differences(after);
        if changed > MOST_SETS {
            self.trace.area(self.index, self.channel, CellBox::ALL)?;
            let packet = codec::encode(after);
            self.delta.push(Effect::Replace { channel: self.index, packet: &packet });
            *self.channel = Channel::from_packet(packet);
        } else {
            for cell in cells().filter(|&cell| before.get(cell) != after.get(cell)).take(changed) {
                let value = after.get(cell);
                self.trace.cell(self.index, before.get(cell));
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
