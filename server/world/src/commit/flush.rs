//! Makes staged groups durable, then visible, then answers their edits.
//!
//! A group whose flush fails stays queued, and is written again once the store has recovered.
//! Writing it twice is harmless, so memory and disk agree whether or not the first try landed.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use voxhold_store::{Batch, Key, records};

use super::{Commit, Group, Waiter};
use crate::{Error, World};

/// The groups that are closed but not yet durable. Whoever holds its lock is the one who flushes.
#[derive(Default)]
pub(crate) struct Flusher(VecDeque<Closed>);

struct Closed {
    version: u64,
    group: Group,
    batch: Batch,
    journal_bytes: usize,
}

impl World {
    /// Writes every edit that has been submitted, and answers them.
    pub fn flush(&self) {
        let queue = &mut self.flusher.lock().0;
        queue.extend(self.close_group());
        while let Some(closed) = queue.pop_front() {
            if !closed.batch.is_empty() {
                if let Err(error) = self.shared.store.commit(&closed.batch) {
                    queue.push_front(closed);
                    let waiters =
                        queue.iter_mut().flat_map(|closed| closed.group.waiters.drain(..));
                    waiters.for_each(|waiter| {
                        (waiter.done)(Err(Error::OutcomeUnknown(error.clone())))
                    });
                    return;
                }
                self.shared.counters.flushes.fetch_add(1, Relaxed);
            }
            self.publish(closed);
        }
    }

    fn close_group(&self) -> Option<Closed> {
        let (version, mut group) = {
            let mut committer = self.committer.lock();
            committer.open.waiters.first()?;
            (committer.version, std::mem::take(&mut committer.open))
        };
        let mut batch = std::mem::take(&mut group.records);
        let other_bytes = batch.bytes();
        if !group.changes.is_empty() {
            let changes = group.changes.values().map(|(_, change)| records::Change {
                chunk: change.pos.into(),
                version: change.chunk.version,
                delta: change.delta.as_bytes().to_vec().into(),
            });
            let record = records::Journal { version, changes: changes.collect() };
            batch.put(Key::journal(self.info.number, version), &record);
        }
        group.retries.iter().for_each(|(key, record)| batch.put(key.clone(), record));
        let journal_bytes = batch.bytes() - other_bytes;
        self.record_history(std::mem::take(&mut group.history), &mut batch);
        Some(Closed { version, group, batch, journal_bytes })
    }

    fn publish(&self, Closed { version, group, journal_bytes, .. }: Closed) {
        if !group.changes.is_empty() {
            let (slots, changes): (Vec<_>, Vec<_>) = group.changes.into_values().unzip();
            // Freeing the old versions is left until the lock is released.
            let mut replaced = Vec::with_capacity(slots.len());
            let mut visible = self.visible.write();
            visible.readers.forget_finished();
            for (slot, change) in slots.iter().zip(&changes) {
                replaced.push(visible.replace(change.pos, slot, change.chunk.clone()));
            }
            visible.version = version;
            visible.journal.push(version, journal_bytes, self.shared.now());
            let is_long = visible.journal.is_long();
            drop(visible);
            if is_long {
                self.shared.upkeep_wanted.raise();
            }
            self.want_lods_refreshed();
            self.followers.tell(&Arc::new(Commit { version, changes }));
        }
        group.waiters.into_iter().for_each(|Waiter { answer, done }| done(answer));
        if !group.retries.is_empty() {
            let retries = &mut self.committer.lock().retries;
            group.retries.iter().for_each(|(key, _)| retries.flushed(key));
        }
    }
}
