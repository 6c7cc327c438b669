//! An edit's slow work: loading its chunks and working out its bulk writes.
//!
//! It runs on the caller's thread without the committer's lock. Each result notes the versions that
//! it was worked out from, so the committer can tell whether it still holds.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use voxhold_voxel::{Chunk, ChunkPos, Form};

use crate::edit::{Applied, Plan, apply};
use crate::error::Limit;
use crate::limits::{self, edit_limit};
use crate::map::Slot;
use crate::{Edit, Error, Op, World, parallel_map};

/// An edit that touches more chunks than this keeps them compressed, since unpacked they would
/// take over 64 MiB.
const UNPACKED_CHUNKS: usize = 1024;
/// Up to this many sets on one chunk are quick enough to apply under the lock.
const QUICK_SETS: usize = 64;

const BYTES: Limit = edit_limit("or more bytes to store", limits::EDIT_BYTES as u64);

/// An edit's chunks, pinned and loaded.
pub(super) struct Prepared<I> {
    pub touched: Vec<Touched<I>>,
    /// The chunks that its copies read.
    sources: HashMap<ChunkPos, Arc<Slot>>,
    /// The form that its chunks are kept in.
    form: Form,
}

/// A chunk that an edit writes, with the operations on it.
pub(super) struct Touched<I> {
    pub pos: ChunkPos,
    pub slot: Arc<Slot>,
    ops: I,
    is_quick: bool,
    ahead: Option<Box<Ahead>>,
}

/// What an edit does to one chunk, or the expectation that it fails there.
struct Ahead {
    /// The sum of the versions that were read. Versions only rise, so it changes with any of them.
    basis: u128,
    result: Result<Applied, Error>,
}

impl World {
    pub(super) fn prepare<'a>(
        &self,
        edit: &'a Edit,
        plan: &'a Plan,
    ) -> Result<Prepared<impl Iterator<Item = &'a Op> + Clone + Sync + use<'a>>, Error> {
        self.shared.make_room();
        let is_large = plan.chunk_count() + plan.sources.len() > UNPACKED_CHUNKS;
        let form = if is_large { Form::Packet } else { Form::Dense };
        let sources = parallel_map(&plan.sources, |&pos| {
            let slot = self.map.pin(pos);
            // A copy reads each chunk up to eight times.
            self.fill_slot(pos, &slot, form)?.channels()[0]
                .prepare(form)
                .map_err(Error::in_chunk(pos))?;
            slot.measure();
            Ok::<_, Error>((pos, slot))
        })?;

        let (mut touched, mut slow) = (Vec::with_capacity(plan.chunk_count()), Vec::new());
        for (pos, ops) in plan.chunks() {
            let (slot, ops) = (self.map.pin(pos), ops.map(|index| &edit.ops[index]));
            let is_set = |(count, op)| count < QUICK_SETS && matches!(op, &Op::Set { .. });
            let is_quick = ops.clone().enumerate().all(is_set);
            if !(is_quick && slot.latest_has(Form::Dense)) {
                slow.push(touched.len());
            }
            touched.push(Touched { pos, slot, ops, is_quick, ahead: None });
        }
        let mut prepared = Prepared { touched, sources: sources.into_iter().collect(), form };
        prepared.work_ahead(self, &slow).map(|()| prepared)
    }
}

impl<'a, I: Iterator<Item = &'a Op> + Clone + Sync> Prepared<I> {
    /// Every chunk that the edit reads or writes.
    pub fn chunks(&self) -> impl Iterator<Item = ChunkPos> {
        self.touched.iter().map(|chunk| chunk.pos).chain(self.sources.keys().copied())
    }

    /// The touched chunks whose slow work must be done again, by index.
    pub fn stale(&self) -> Vec<usize> {
        let is_stale = |chunk: &Touched<I>| {
            !chunk.is_quick
                && chunk.ahead.as_ref().is_none_or(|ahead| ahead.basis != self.basis(chunk))
        };
        (0..self.touched.len()).filter(|&index| is_stale(&self.touched[index])).collect()
    }

    /// Loads the touched chunks with these indices, and applies the edit to them as they stand.
    pub fn work_ahead(&mut self, world: &World, indices: &[usize]) -> Result<(), Error> {
        let in_form =
            |chunk: &Chunk| if self.form == Form::Packet { chunk.shrunk() } else { chunk.clone() };
        let bytes = AtomicUsize::new(0);
        let worked = parallel_map(indices, |&index| {
            let chunk = &self.touched[index];
            world.fill_slot(chunk.pos, &chunk.slot, self.form)?;
            let basis = self.basis(chunk);
            let result = self.apply(chunk, in_form(&latest(&chunk.slot)));
            chunk.slot.measure();
            let result = match result {
                Ok(applied) => {
                    BYTES.check(bytes.fetch_add(applied.bytes(), Relaxed) + applied.bytes())?;
                    Ok(Applied { chunk: in_form(&applied.chunk), ..applied })
                }
                // Only the committer may answer that, once what was read is durable.
                Err(conflict @ Error::Conflict { .. }) => Err(conflict),
                Err(error) => return Err(error),
            };
            Ok(Box::new(Ahead { basis, result }))
        })?;
        for (&index, ahead) in indices.iter().zip(worked) {
            self.touched[index].ahead = Some(ahead);
        }
        Ok(())
    }

    /// What the edit does to each touched chunk now. Only the committer can call this.
    pub fn resolve(&mut self) -> Result<Vec<Applied>, Error> {
        let mut results = Vec::with_capacity(self.touched.len());
        for index in 0..self.touched.len() {
            let (ahead, chunk) = (self.touched[index].ahead.take(), &self.touched[index]);
            results.push(match ahead.filter(|ahead| ahead.basis == self.basis(chunk)) {
                Some(ahead) => ahead.result?,
                None => self.apply(chunk, Chunk::clone(&latest(&chunk.slot)))?,
            });
        }
        Ok(results)
    }

    fn apply(&self, chunk: &Touched<I>, base: Chunk) -> Result<Applied, Error> {
        apply(chunk.pos, base, chunk.ops.clone(), &|pos| latest(&self.sources[&pos]))
    }

    fn basis(&self, chunk: &Touched<I>) -> u128 {
        let read = chunk.ops.clone().flat_map(|op| op.sources(chunk.pos).iter());
        let read = (!self.sources.is_empty()).then_some(read).into_iter().flatten();
        let slots = read.map(|pos| &self.sources[&pos]).chain([&chunk.slot]);
        slots.map(|slot| u128::from(latest(slot).version)).sum()
    }
}

pub(super) fn latest(slot: &Slot) -> Arc<Chunk> {
    slot.latest().expect("a prepared chunk is loaded and pinned")
}
