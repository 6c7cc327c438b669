//! Takes an edit from its caller to its place in the open group.
//!
//! The slow work, which is loading chunks and bulk writes, happens on the caller's thread before the
//! committer's lock is taken. It is done again under the lock only for a chunk that changed meanwhile.

use std::collections::HashMap;
use std::sync::{Arc, mpsc};

use indexmap::map::Entry;
use voxhold_store::records;
use voxhold_voxel::{Chunk, ChunkPos, Form};

use super::retry::RetryId;
use super::{Change, Committer, Waiter};
use crate::edit::{Applied, Plan, apply};
use crate::history::Stamp;
use crate::map::Slot;
use crate::{Edit, Error, Op, Outcome, World, parallel_map};

/// An edit that touches more chunks than this keeps them compressed, since unpacked they would
/// take over 64 MiB.
const UNPACKED_CHUNKS: usize = 1024;
/// Up to this many sets on an unpacked chunk are quick enough to apply under the lock.
const QUICK_SETS: usize = 64;

/// An edit's chunks, pinned and loaded.
struct Prepared<I> {
    touched: Vec<Touched<I>>,
    sources: Sources,
}

/// A chunk that an edit writes.
struct Touched<I> {
    pos: ChunkPos,
    slot: Arc<Slot>,
    ops: I,
    /// The edit's result, if it was worked out ahead. Its version tells what it was worked out from.
    ahead: Option<Box<Applied>>,
}

/// The chunks that an edit's copies read, each with its version before any work was done ahead.
struct Sources(HashMap<ChunkPos, (Arc<Slot>, u64)>);

impl World {
    /// Applies `edit`, and returns once it is durable.
    pub fn edit(&self, edit: Edit) -> Result<Outcome, Error> {
        let (sender, receiver) = mpsc::sync_channel(1);
        self.enqueue(&edit, move |answer| _ = sender.send(answer));
        self.flush();
        receiver.recv().expect("a flush answers every edit that was staged before it")
    }

    /// Puts `edit` in order after all edits submitted before, and returns without waiting for the
    /// disk. It may wait for chunks to load.
    ///
    /// `done` is called once: at once for a refusal, or else by the thread that runs the next
    /// [`World::flush`], after followers have been told. It must not block or edit.
    pub fn submit(&self, edit: Edit, done: impl FnOnce(Result<Outcome, Error>) + Send + 'static) {
        self.enqueue(&edit, done);
        self.shared.flush_wanted.raise();
    }

    fn enqueue(&self, edit: &Edit, done: impl FnOnce(Result<Outcome, Error>) + Send + 'static) {
        let plan = match Plan::new(self, edit) {
            Ok(plan) => plan,
            Err(error) => return done(Err(error)),
        };
        // An edit that applied before its place was protected still gets its first outcome.
        if let Err(error) = self.check_regions(edit.author, &edit.ops)
            && !self.has_applied(edit)
        {
            return done(Err(error));
        }
        let prepared = match self.prepare(edit, &plan) {
            Ok(prepared) => prepared,
            Err(error) => return done(Err(error)),
        };
        let now = self.shared.now();
        let id = RetryId::of(edit, now);
        let mut committer = self.committer.lock();
        if let Err(error) = self.check_alive() {
            drop(committer);
            return done(Err(error));
        }
        let answer = committer.stage(self, id, Stamp::of(edit, now), prepared);
        committer.open.waiters.push(Waiter { answer, done: Box::new(done) });
    }

    fn has_applied(&self, edit: &Edit) -> bool {
        let find = |id| self.committer.lock().retries.find(self, &id).ok()?;
        RetryId::of(edit, self.shared.now()).and_then(find).is_some()
    }

    fn prepare<'a>(
        &self,
        edit: &'a Edit,
        plan: &'a Plan,
    ) -> Result<Prepared<impl Iterator<Item = &'a Op> + Clone + use<'a>>, Error> {
        self.shared.store.writable()?;
        self.shared.make_room();
        let is_large = plan.chunk_count() + plan.sources.len() > UNPACKED_CHUNKS;
        let form = if is_large { Form::Packet } else { Form::Dense };
        let sources = parallel_map(&plan.sources, |&pos| {
            let slot = self.map.pin(pos);
            self.fill_slot(pos, &slot, form)?;
            let chunk = latest(&slot);
            // A copy reads each chunk up to eight times.
            chunk.channels()[0].prepare(form).map_err(Error::in_chunk(pos))?;
            slot.measure();
            Ok::<_, Error>((pos, (slot, chunk.version)))
        })?;
        let sources = Sources(sources.into_iter().collect());

        let mut touched = Vec::with_capacity(plan.chunk_count());
        let mut slow = Vec::new();
        for (pos, ops) in plan.chunks() {
            let (slot, ops) = (self.map.pin(pos), ops.map(|index| &edit.ops[index]));
            let is_quick = |(count, op)| count < QUICK_SETS && matches!(op, &Op::Set { .. });
            if !(ops.clone().enumerate().all(is_quick) && slot.latest_has(Form::Dense)) {
                slow.push(touched.len());
            }
            touched.push(Touched { pos, slot, ops, ahead: None });
        }
        let ahead = parallel_map(&slow, |&index| self.work_ahead(&touched[index], &sources, form))?;
        slow.into_iter().zip(ahead).for_each(|(index, ahead)| touched[index].ahead = ahead);
        Ok(Prepared { touched, sources })
    }

    /// Loads a chunk and applies the edit to it as it stands, keeping the result in `form`.
    fn work_ahead<'a>(
        &self,
        Touched { pos, slot, ops, .. }: &Touched<impl Iterator<Item = &'a Op> + Clone>,
        sources: &Sources,
        form: Form,
    ) -> Result<Option<Box<Applied>>, Error> {
        self.fill_slot(*pos, slot, form)?;
        let in_form =
            |chunk: &Chunk| if form == Form::Packet { chunk.shrunk() } else { chunk.clone() };
        let applied = apply(*pos, in_form(&latest(slot)), ops.clone(), &|pos| sources.latest(pos));
        slot.measure();
        match applied {
            Ok(applied) => {
                Ok(Some(Box::new(Applied { chunk: in_form(&applied.chunk), ..applied })))
            }
            // Only the committer can tell whether an expectation holds.
            Err(Error::Conflict { .. }) => Ok(None),
            Err(error) => Err(error),
        }
    }
}

impl Sources {
    fn latest(&self, pos: ChunkPos) -> Arc<Chunk> {
        latest(&self.0[&pos].0)
    }

    /// Whether all that `ops` read to write the chunk at `pos` is as it was.
    fn are_unchanged<'a>(&self, pos: ChunkPos, ops: impl Iterator<Item = &'a Op>) -> bool {
        let mut read = ops.flat_map(|op| op.sources(pos).iter());
        self.0.is_empty() || read.all(|source| self.latest(source).version == self.0[&source].1)
    }
}

fn latest(slot: &Slot) -> Arc<Chunk> {
    slot.latest().expect("a prepared chunk is loaded and pinned")
}

impl Committer {
    fn stage<'a>(
        &mut self,
        world: &World,
        id: Option<RetryId>,
        stamp: Stamp,
        Prepared { mut touched, sources }: Prepared<impl Iterator<Item = &'a Op> + Clone>,
    ) -> Result<Outcome, Error> {
        if let Some(id) = &id
            && let Some(records::Retry { version, changed, .. }) = self.retries.find(world, id)?
        {
            let chunks = touched.iter().map(|chunk| (chunk.pos, latest(&chunk.slot).version));
            return Ok(Outcome { version, changed, chunks: chunks.collect() });
        }

        let mut results = Vec::with_capacity(touched.len());
        for Touched { pos, slot, ops, ahead } in &mut touched {
            let base = latest(slot);
            let ahead = ahead.take().filter(|ahead| ahead.chunk.version == base.version);
            results.push(match ahead {
                Some(ahead) if sources.are_unchanged(*pos, ops.clone()) => *ahead,
                _ => apply(*pos, Chunk::clone(&base), ops.clone(), &|pos| sources.latest(pos))?,
            });
        }

        // Nothing can fail from here on.
        let changed = results.iter().map(|applied| applied.changed).sum();
        if changed > 0 {
            self.version += 1;
            self.open.history.begin(self.version, stamp);
        }
        let mut chunks = Vec::with_capacity(touched.len());
        for (Touched { pos, slot, .. }, mut applied) in touched.into_iter().zip(results) {
            let is_changed = applied.changed > 0;
            if is_changed {
                applied.chunk.version = self.version;
            }
            chunks.push((pos, applied.chunk.version));
            if is_changed {
                self.add(pos, slot, applied);
            }
        }
        if let Some(id) = id {
            self.open.retries.push(self.retries.remember(world, &id, self.version, changed));
        }
        world.shared.counters.count_edit(changed);
        Ok(Outcome { version: self.version, changed, chunks })
    }

    pub(super) fn add(&mut self, pos: ChunkPos, slot: Arc<Slot>, applied: Applied) {
        self.open.history.add(pos, &applied);
        let Applied { chunk, delta, .. } = applied;
        let chunk = Arc::new(chunk);
        slot.stage(chunk.clone());
        match self.open.changes.entry(pos) {
            Entry::Vacant(entry) => _ = entry.insert((slot, Change { pos, chunk, delta })),
            Entry::Occupied(entry) => {
                let change = &mut entry.into_mut().1;
                change.chunk = chunk;
                change.delta.append(&delta);
            }
        }
    }
}
