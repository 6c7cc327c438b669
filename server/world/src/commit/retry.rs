//! Remembers the outcomes of edits that carry an id, so that a retry applies once.
//!
//! An outcome is stored in its edit's own batch, under the window of time that it fell in. A lookup
//! tries this window and the one before, and older windows are deleted.

use std::collections::HashMap;
use std::hash::{Hash, Hasher};
use std::time::Duration;

use voxhold_store::{Batch, Key, Table, records};
use xxhash_rust::xxh3::Xxh3;

use crate::{Edit, Error, World, limits};

/// Expired ids deleted in one batch, which edits may have to wait for.
const EXPIRY_SLICE: usize = 1024;

pub(super) struct RetryId {
    /// The author, then the id that they chose.
    bytes: Vec<u8>,
    fingerprint: u64,
    window: u64,
}

#[derive(Default)]
pub(super) struct Retries {
    /// Outcomes that are staged but not yet in the store.
    unflushed: HashMap<Key, records::Retry>,
    /// The latest window seen, so that a clock which steps back forgets nothing.
    window: u64,
    /// The window in which older ones were last deleted.
    expired_in: u64,
}

impl RetryId {
    pub fn of(edit: &Edit, now: Duration) -> Option<Self> {
        let bytes = [&edit.author.to_be_bytes(), edit.id.as_deref()?].concat();
        let mut hasher = Xxh3::new();
        edit.ops.hash(&mut hasher);
        Some(Self { bytes, fingerprint: hasher.finish(), window: window(now) })
    }
}

impl Retries {
    /// The outcome of the edit that first had this id.
    pub fn find(&mut self, world: &World, id: &RetryId) -> Result<Option<records::Retry>, Error> {
        self.window = self.window.max(id.window);
        for window in [self.window, self.window.saturating_sub(1)] {
            let key = Key::retry(world.info.number, window, &id.bytes);
            let unflushed = self.unflushed.get(&key).copied();
            match unflushed
                .map_or_else(|| world.shared.store.read(&key), |found| Ok(Some(found)))?
            {
                Some(found) if found.fingerprint == id.fingerprint => return Ok(Some(found)),
                Some(_) => return Err(Error::RetryIdReused),
                None => {}
            }
        }
        Ok(None)
    }

    /// Notes an outcome, and returns the record that must be stored with its edit.
    pub fn remember(
        &mut self,
        world: &World,
        id: &RetryId,
        version: u64,
        changed: u64,
    ) -> (Key, records::Retry) {
        let key = Key::retry(world.info.number, self.window, &id.bytes);
        let record = records::Retry { fingerprint: id.fingerprint, version, changed };
        self.unflushed.insert(key.clone(), record);
        (key, record)
    }

    pub fn flushed(&mut self, key: &Key) {
        self.unflushed.remove(key);
    }
}

impl World {
    /// Deletes the ids that no lookup can reach any more.
    pub(crate) fn expire_retries(&self) -> Result<(), Error> {
        let now = window(self.shared.now());
        if self.committer.lock().retries.expired_in == now {
            return Ok(());
        }
        let number = self.info.number;
        let mut expired = Key::table(number, Table::Retries).start
            ..Key::retry(number, now.saturating_sub(1), &[]);
        loop {
            let mut batch = Batch::default();
            for entry in self.shared.store.scan(&expired, EXPIRY_SLICE)? {
                expired.start = entry.key.successor();
                batch.delete(entry.key);
            }
            if batch.is_empty() {
                self.committer.lock().retries.expired_in = now;
                return Ok(());
            }
            self.shared.store.commit(&batch)?;
        }
    }
}

fn window(now: Duration) -> u64 {
    now.as_secs() / limits::RETRY_WINDOW.as_secs()
}
