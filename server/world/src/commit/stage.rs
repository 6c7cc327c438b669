//! Takes an edit from its caller to its place in the open group.
//!
//! The committer's lock is held only for quick work. If a chunk changed under an edit's slow work,
//! the edit reserves its chunks and does that work again without the lock, so it is sure to finish
//! and holds up only the edits that touch the same chunks.

use std::sync::{Arc, mpsc};

use indexmap::map::Entry;
use parking_lot::MutexGuard;
use voxhold_store::{Batch, records};
use voxhold_voxel::ChunkPos;

use super::prepare::{Prepared, Touched, latest};
use super::retry::RetryId;
use super::{Change, Committer, Waiter};
use crate::edit::{Applied, Plan};
use crate::history::Stamp;
use crate::map::Slot;
use crate::{Edit, Error, Op, Origin, Outcome, Records, World};

type Admitted<'a> = (MutexGuard<'a, Committer>, Result<Outcome, Error>);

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

    /// Like [`World::submit`], with `records` in the same commit, and with any refusal given at once.
    ///
    /// After `Ok`, the edit has its place: no later commit survives a crash without it. So the caller
    /// can change its own state now, and tell others when `done` is called. If that is with
    /// [`Error::OutcomeUnknown`], the edit is written again once the store has recovered.
    pub fn stage(
        &self,
        edit: Edit,
        records: Records,
        done: impl FnOnce(Result<Outcome, Error>) + Send + 'static,
    ) -> Result<(), Error> {
        if edit.id.is_some() {
            return Err(Error::Invalid(
                "a staged edit takes no retry id; keep one in a record".into(),
            ));
        }
        records.check()?;
        let write = |batch: &mut Batch| records.write(self.info.number, batch);
        self.stage_with(&edit, Origin::Application, write, done)?;
        self.shared.flush_wanted.raise();
        Ok(())
    }

    /// If `edit` is accepted, calls `write` as the committer, with the batch of its group.
    pub(crate) fn stage_with(
        &self,
        edit: &Edit,
        origin: Origin,
        write: impl FnOnce(&mut Batch),
        done: impl FnOnce(Result<Outcome, Error>) + Send + 'static,
    ) -> Result<(), Error> {
        let (mut committer, answer) = self.admit(edit, origin)?;
        committer.open.waiters.push(Waiter { answer: Ok(answer?), done: Box::new(done) });
        write(&mut committer.open.records);
        Ok(())
    }

    fn enqueue(&self, edit: &Edit, done: impl FnOnce(Result<Outcome, Error>) + Send + 'static) {
        match self.admit(edit, Origin::Request) {
            Ok((mut committer, answer)) => {
                committer.open.waiters.push(Waiter { answer, done: Box::new(done) });
            }
            Err(error) => done(Err(error)),
        }
    }

    /// Checks an edit and puts it in order. Gives the committer, and the answer that it reached.
    fn admit(&self, edit: &Edit, origin: Origin) -> Result<Admitted<'_>, Error> {
        let plan = Plan::new(self, edit)?;
        // An edit that has applied gets its first outcome, even if it would be refused now.
        let admitted = self
            .check_regions(edit.author, &edit.ops)
            .and_then(|()| self.rules.check(edit, origin))
            .and_then(|()| Ok(self.shared.store.writable()?));
        if let Err(error) = admitted
            && !self.has_applied(edit)
        {
            return Err(error);
        }
        let now = self.shared.now();
        let id = RetryId::of(edit, now);
        let mut prepared = self.prepare(edit, &plan)?;
        let mut committer = self.take_turn(&mut prepared)?;
        let answer = committer.stage(self, id, Stamp::of(edit, now), origin, prepared);
        Ok((committer, answer))
    }

    fn has_applied(&self, edit: &Edit) -> bool {
        let find = |id| self.committer.lock().retries.find(self, &id).ok()?;
        RetryId::of(edit, self.shared.now()).and_then(find).is_some()
    }

    /// Takes the committer's lock at a moment when all of the edit's slow work holds.
    fn take_turn<'a>(
        &self,
        prepared: &mut Prepared<impl Iterator<Item = &'a Op> + Clone + Sync>,
    ) -> Result<MutexGuard<'_, Committer>, Error> {
        let mut committer = self.committer.lock();
        self.unreserved.wait_while(&mut committer, |Committer { reserved, .. }| {
            !reserved.is_empty() && prepared.chunks().any(|pos| reserved.contains(&pos))
        });
        let stale = prepared.stale();
        if !stale.is_empty() {
            // Reserving all of them at once leaves two edits no way to wait for each other.
            committer.reserved.extend(prepared.chunks());
            let redone = MutexGuard::unlocked(&mut committer, || prepared.work_ahead(self, &stale));
            prepared.chunks().for_each(|pos| _ = committer.reserved.remove(&pos));
            self.unreserved.notify_all();
            redone?;
        }
        self.check_alive().map(|()| committer)
    }
}

impl Committer {
    fn stage<'a>(
        &mut self,
        world: &World,
        id: Option<RetryId>,
        stamp: Stamp,
        origin: Origin,
        mut prepared: Prepared<impl Iterator<Item = &'a Op> + Clone + Sync>,
    ) -> Result<Outcome, Error> {
        if let Some(id) = &id
            && let Some(records::Retry { version, changed, .. }) = self.retries.find(world, id)?
        {
            let chunks =
                prepared.touched.iter().map(|chunk| (chunk.pos, latest(&chunk.slot).version));
            return Ok(Outcome { version, changed, chunks: chunks.collect() });
        }
        let (results, touched) = (prepared.resolve()?, prepared.touched);
        if let Some(sparse) = world.sparse.as_ref().filter(|_| origin != Origin::Reshape) {
            let mut each = touched.iter().zip(&results);
            each.try_for_each(|(chunk, applied)| sparse.check(chunk.pos, &applied.delta))?;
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
