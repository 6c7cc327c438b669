//! What a chunk held before each effect of an edit, in as few bytes and as little time as will do.
//!
//! A trace runs beside the delta. Once it has given a channel whole, it says no more about that
//! channel, since a reader can keep track by applying the effects.

use std::collections::btree_map::{BTreeMap, Entry};

use voxhold_voxel::codec::{self, DecodeError};
use voxhold_voxel::{Cell, CellBox, Channel, Chunk, Dense, Effect, Value, varint};

use super::log::Change;
use crate::{Error, World};

/// Up to this many cells, reading them is quicker than encoding their chunk.
const MOST_RUN_CELLS: usize = 4096;

/// The cells of the effect's box follow, as runs.
const RUNS: u8 = 0;
/// The channel was as its generator makes it.
const GENERATED: u8 = 1;
/// The channel follows, as a packet and pending edits.
const WHOLE: u8 = 2;

/// The trace of one edit on one chunk.
pub(crate) struct Trace {
    bytes: Vec<u8>,
    /// A bit for each channel that was given whole.
    whole: u64,
    /// Whether the chunk is still as it was generated.
    is_pristine: bool,
}

/// One write that changed a voxel.
#[derive(Clone, Copy)]
pub(super) struct Step {
    pub channel: u8,
    pub cell: Cell,
    pub before: Value,
    pub after: Value,
}

impl Trace {
    #[inline]
    pub fn of(chunk: &Chunk) -> Self {
        Self { bytes: Vec::new(), whole: 0, is_pristine: chunk.version == 0 }
    }

    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Called for a set.
    #[inline]
    pub fn cell(&mut self, channel: u8, before: Value) {
        self.is_pristine = false;
        if self.whole >> channel & 1 == 0 {
            varint::write(&mut self.bytes, before);
        }
    }

    /// Called before a fill or a replacement.
    pub fn area(
        &mut self,
        channel: u8,
        before: &Channel,
        area: CellBox,
    ) -> Result<(), DecodeError> {
        let is_pristine = std::mem::take(&mut self.is_pristine);
        if self.whole >> channel & 1 == 1 {
            return Ok(());
        } else if area.volume() <= MOST_RUN_CELLS {
            return self.runs(before, area);
        }
        self.whole |= 1 << channel;
        if is_pristine && before.as_uniform().is_none() {
            self.bytes.push(GENERATED);
            return Ok(());
        }
        self.bytes.push(WHOLE);
        varint::write_bytes(&mut self.bytes, &before.packet());
        varint::write(&mut self.bytes, before.pending().len() as u64);
        for (cell, value) in before.pending() {
            varint::write(&mut self.bytes, cell.index() as u64);
            varint::write(&mut self.bytes, value);
        }
        Ok(())
    }

    fn runs(&mut self, before: &Channel, area: CellBox) -> Result<(), DecodeError> {
        self.bytes.push(RUNS);
        let mut write = |length: usize, value: Value| {
            varint::write(&mut self.bytes, length as u64);
            varint::write(&mut self.bytes, value);
        };
        if let Some(value) = before.as_uniform() {
            write(area.volume(), value);
            return Ok(());
        }
        let (mut length, mut value) = (0, before.get(area.first())?);
        for cell in cells(area) {
            let next = before.get(cell)?;
            if next != value {
                write(std::mem::take(&mut length), std::mem::replace(&mut value, next));
            }
            length += 1;
        }
        write(length, value);
        Ok(())
    }
}

impl Change<'_> {
    /// The box that each effect covers.
    pub fn areas(&self) -> impl Iterator<Item = CellBox> {
        let mut delta = self.delta;
        std::iter::from_fn(move || Effect::read(&mut delta)).map(Effect::area)
    }

    /// Calls `visit` with each write that changed a voxel `within` a box, oldest first.
    pub fn steps(
        &self,
        world: &World,
        within: CellBox,
        visit: impl FnMut(Step),
    ) -> Result<(), Error> {
        let mut failure = None;
        let generate = |channel: u8| {
            let chunk = world.generate(self.pos).map_err(|error| failure = Some(error)).ok()?;
            chunk.channels().get(usize::from(channel))?.to_dense().ok()
        };
        let replayed = self.replay(generate, within, visit);
        let unreadable = || Error::in_chunk(self.pos)("its history doesn't decode");
        replayed.ok_or_else(|| failure.unwrap_or_else(unreadable))
    }

    fn replay(
        &self,
        mut generate: impl FnMut(u8) -> Option<Dense>,
        within: CellBox,
        mut visit: impl FnMut(Step),
    ) -> Option<()> {
        let (delta, trace) = (&mut { self.delta }, &mut { self.trace });
        let mut whole = BTreeMap::<u8, Dense>::new();
        while !delta.is_empty() {
            let effect = Effect::read(delta)?;
            let (channel, area) = (effect.channel(), effect.area());
            let mut step = |cell, before, after| {
                if before != after && within.contains(cell) {
                    visit(Step { channel, cell, before, after });
                }
            };
            if let Entry::Vacant(unknown) = whole.entry(channel) {
                if let Effect::Set { cell, value, .. } = effect {
                    step(cell, varint::read(trace)?, value);
                    continue;
                }
                let before = match (*trace.split_off_first()?, effect) {
                    (RUNS, Effect::Fill { value, .. }) => {
                        read_runs(trace, area, |cell, before| step(cell, before, value))?;
                        continue;
                    }
                    (GENERATED, _) => generate(channel)?,
                    (WHOLE, _) => read_whole(trace)?,
                    _ => return None,
                };
                unknown.insert(before);
            }
            let voxels = whole.get_mut(&channel)?;
            let seen = overlap(area, within).into_iter().flat_map(cells);
            match effect {
                Effect::Set { value, .. } | Effect::Fill { value, .. } => {
                    seen.for_each(|cell| step(cell, voxels.get(cell), value));
                    voxels.fill(area, value);
                }
                Effect::Replace { packet, .. } => {
                    let after = codec::decode(packet).ok()?;
                    seen.for_each(|cell| step(cell, voxels.get(cell), after.get(cell)));
                    *voxels = after;
                }
            }
        }
        Some(())
    }
}

/// The cells in both boxes.
pub(super) fn overlap(a: CellBox, b: CellBox) -> Option<CellBox> {
    let anywhere = Default::default();
    a.in_chunk(anywhere).intersection(b.in_chunk(anywhere))?.cells_in(anywhere)
}

fn cells(area: CellBox) -> impl Iterator<Item = Cell> {
    let ([x0, y0, z0], [x1, y1, z1]) = (area.first().to_array(), area.last().to_array());
    let row = move |y, z| (x0..x1 + 1).map(move |x| Cell::new(x, y, z));
    (z0..z1 + 1).flat_map(move |z| (y0..y1 + 1).flat_map(move |y| row(y, z)))
}

fn read_runs(trace: &mut &[u8], area: CellBox, mut visit: impl FnMut(Cell, Value)) -> Option<()> {
    let (mut left, mut value) = (0usize, 0);
    cells(area).try_for_each(|cell| {
        if left == 0 {
            (left, value) = (varint::read(trace)?, varint::read(trace)?);
        }
        left = left.checked_sub(1)?;
        visit(cell, value);
        Some(())
    })
}

fn read_whole(trace: &mut &[u8]) -> Option<Dense> {
    let mut voxels = codec::decode(varint::read_bytes(trace)?).ok()?;
    for _ in 0..varint::read::<u16>(trace)? {
        voxels.set(Cell::from_index(varint::read(trace)?), varint::read(trace)?);
    }
    Some(voxels)
}
