//! Gives sled the snapshots that it lacks.
//!
//! A snapshot walks the keys in order. Before a commit changes a key that the walk hasn't reached,
//! it hands the snapshot what was there, and the walk later passes over that key. So a snapshot
//! holds only what changed ahead of it, and no commit waits for it.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;

use crate::{Batch, Entry, Error, Key, Store};

/// Records read at a time.
const PAGE: usize = 256;
/// What may be held for a snapshot whose reader has stalled, before it is given up.
const HELD_BYTES: usize = 256 << 20;
/// What remembering a key costs.
const KEY_BYTES: usize = 96;

/// The snapshots that are being read.
#[derive(Default)]
pub(super) struct Snapshots(Vec<Weak<Mutex<Result<Ahead, Error>>>>);

pub(super) struct Walk<'a> {
    store: &'a dyn Store,
    ahead: Arc<Mutex<Result<Ahead, Error>>>,
    page: std::vec::IntoIter<Entry>,
}

/// The part of the store that a walk has yet to reach.
struct Ahead {
    keys: Range<Key>,
    /// The keys there that have changed.
    changed: BTreeSet<Key>,
    /// What they held, until the walk collects it.
    preserved: Vec<Entry>,
    preserved_bytes: usize,
}

impl Snapshots {
    /// No commit may be under way.
    pub fn start<'a>(&mut self, store: &'a dyn Store) -> Walk<'a> {
        let (changed, preserved, preserved_bytes) = Default::default();
        let ahead = Ahead { keys: Key::all(), changed, preserved, preserved_bytes };
        let ahead = Arc::new(Mutex::new(Ok(ahead)));
        self.0.push(Arc::downgrade(&ahead));
        Walk { store, ahead, page: Default::default() }
    }

    /// Called before `batch` is applied. A failure here is the snapshot's, and not the commit's.
    pub fn preserve(&mut self, store: &dyn Store, batch: &Batch) {
        self.0.retain(|ahead| {
            let Some(ahead) = ahead.upgrade() else { return false };
            let mut ahead = ahead.lock();
            if let Ok(Err(error)) = ahead.as_mut().map(|ahead| ahead.preserve(store, batch)) {
                *ahead = Err(error);
            }
            ahead.is_ok()
        });
    }
}

impl Ahead {
    fn preserve(&mut self, store: &dyn Store, batch: &Batch) -> Result<(), Error> {
        for (key, _) in batch.changes() {
            if self.keys.contains(key)
                && self.changed.insert(key.clone())
                && let Some(bytes) = store.get(key)?
            {
                self.preserved_bytes += bytes.len();
                self.preserved.push(Entry { key: key.clone(), bytes });
            }
        }
        if self.preserved_bytes + self.changed.len() * KEY_BYTES > HELD_BYTES {
            let limit = HELD_BYTES >> 20;
            return Err(Error::Io(format!(
                "more than {limit} MiB changed ahead of this read. Try again, and read it faster"
            )));
        }
        Ok(())
    }
}

impl Walk<'_> {
    /// Fetches the next entries, which may be none. False at the end.
    fn turn_page(&mut self) -> Result<bool, Error> {
        let keys = self.ahead.lock().as_ref().map_err(Error::clone)?.keys.clone();
        if keys.is_empty() {
            return Ok(false);
        }
        let mut page = self.store.scan(&keys, PAGE)?;
        let reached = page.last().map_or(keys.end, |last| last.key.successor());

        // Whatever was changed before or during the scan is in `changed` by now.
        let mut ahead = self.ahead.lock();
        let ahead = ahead.as_mut().map_err(|error| error.clone())?;
        page.retain(|entry| !ahead.changed.contains(&entry.key));
        page.append(&mut ahead.preserved);
        ahead.preserved_bytes = 0;
        ahead.changed = ahead.changed.split_off(&reached);
        ahead.keys.start = reached;
        self.page = page.into_iter();
        Ok(true)
    }
}

impl Iterator for Walk<'_> {
    type Item = Result<Entry, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        while self.page.len() == 0 {
            match self.turn_page() {
                Ok(true) => {}
                Ok(false) => return None,
                Err(error) => return Some(Err(error)),
            }
        }
        self.page.next().map(Ok)
    }
}
