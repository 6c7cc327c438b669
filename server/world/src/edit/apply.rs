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
    /// `None` for a scratch copy.
    record: Option<(&'a mut Delta, &'a mut Trace)>,
}

/// `source` gives the chunks that copies read, as they are before the edit.
pub(crate) fn apply<'a>(
    pos: ChunkPos,
    mut chunk: Chunk,
    ops: impl Iterator<Item = &'a Op> + Clone,
    source: &dyn Fn(ChunkPos) -> Arc<Chunk>,
) -> Result<Applied, Error> {
    let (mut delta, mut trace, mut changed) = (Delta::default(), Trace::of(&chunk), 0);
    let (merged, mut finished) = (channels_to_merge(ops.clone()), 0u64);
    for op in ops.clone() {
        let (index, bit) = (op.channel(), 1 << op.channel());
        let channel = &mut chunk.channels_mut()[usize::from(index)];
        let mut target = Target { index, channel, record: Some((&mut delta, &mut trace)) };
        let result = if merged & bit == 0 {
            target.run(pos, op, source)
        } else if finished & bit == 0 {
            finished |= bit;
            target.run_merged(pos, ops.clone().filter(|op| op.channel() == index), source)
        } else {
            Ok(0)
        };
        changed += result.map_err(|stop| match stop {
            Stop::Unexpected(cell, found) => Error::Conflict { at: pos.voxel(cell), found },
            Stop::Damaged(cause) => Error::in_chunk(pos)(cause),
            Stop::Other(error) => *error,
        })? as u64;
    }
    Ok(Applied { chunk, delta, trace, changed })
}

impl Applied {
    /// What it adds to the journal and the history, which both hold the delta.
    pub fn bytes(&self) -> usize {
        2 * self.delta.as_bytes().len() + self.trace.as_bytes().len()
    }
}

/// A bit for each channel that more than one operation might replace whole. Those travel as one
/// effect, or a few bytes of operations could ask for any number of packets.
#[inline]
fn channels_to_merge<'a>(ops: impl Iterator<Item = &'a Op>) -> u64 {
    let bulk = ops.filter(|op| !matches!(op, Op::Set { .. } | Op::Fill { .. }));
    let bits = bulk.map(|op| 1 << op.channel());
    bits.fold((0, 0), |(once, twice), bit| (once | bit, twice | once & bit)).1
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

    /// Runs `ops` on a scratch copy, and records only where they lead.
    fn run_merged<'a>(
        &mut self,
        pos: ChunkPos,
        mut ops: impl Iterator<Item = &'a Op>,
        source: &dyn Fn(ChunkPos) -> Arc<Chunk>,
    ) -> Result<usize, Stop> {
        let mut scratch =
            Target { index: self.index, channel: &mut self.channel.clone(), record: None };
        let writes =
            ops.try_fold(0, |sum, op| scratch.run(pos, op, source).map(|changed| sum + changed))?;
        let after = scratch.channel.to_dense()?;
        Ok(if self.rewrite(|_| Ok(after))? == 0 { 0 } else { writes })
    }

    #[inline]
    fn set(&mut self, cell: Cell, value: Value, expect: Option<Value>) -> Result<usize, Stop> {
        let found = self.channel.get(cell)?;
        if expect.is_some_and(|expected| expected != found) {
            return Err(Stop::Unexpected(cell, found));
        }
        if found != value {
            if let Some((delta, trace)) = &mut self.record {
                trace.cell(self.index, found);
                delta.push(Effect::Set { channel: self.index, cell, value });
            }
            self.channel.set(cell, value)?;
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
            if let Some((delta, trace)) = &mut self.record {
                trace.area(self.index, self.channel, area)?;
                delta.push(Effect::Fill { channel: self.index, area, value });
            }
            self.channel.fill(area, value)?;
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
        let mut after = change(&before).map_err(|error| Stop::Other(error.into()))?;
        let changed = before.count_differences(&after);
        let Some((delta, trace)) = &mut self.record else {
            after.normalise();
            *self.channel = Channel::from_dense(after);
            return Ok(changed);
        };
        if changed > MOST_SETS {
            trace.area(self.index, self.channel, CellBox::ALL)?;
            let packet = codec::encode(&after);
            delta.push(Effect::Replace { channel: self.index, packet: &packet });
            *self.channel = Channel::from_packet(packet);
        } else {
            for cell in cells().filter(|&cell| before.get(cell) != after.get(cell)).take(changed) {
                let value = after.get(cell);
                trace.cell(self.index, before.get(cell));
                delta.push(Effect::Set { channel: self.index, cell, value });
                self.channel.set(cell, value)?;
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
