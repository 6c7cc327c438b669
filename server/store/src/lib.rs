//! Where Voxhold keeps its records: an ordered map whose commits are atomic and durable.
//!
//! A [`Store`] moves opaque bytes. [`Batch::put`] and [`Store::read`](dyn Store::read) put a format
//! version and a checksum around each of the [`records`], so every store has them.
//!
//! ```
//! use voxhold_store::{Batch, Key, MemoryStore, Store, records::Progress};
//!
//! let store: &dyn Store = &MemoryStore::default();
//! let mut batch = Batch::default();
//! batch.put(Key::progress(1), &Progress { version: 7 });
//! store.commit(&batch)?;
//! assert_eq!(store.read(&Key::progress(1))?, Some(Progress { version: 7 }));
//! # Ok::<(), voxhold_store::Error>(())
//! ```

pub mod backup;
mod disk;
mod envelope;
mod error;
mod key;
mod memory;
pub mod records;

use std::ops::Range;

use serde::Serialize;
use serde::de::DeserializeOwned;

pub use disk::{Compacted, SledStore};
pub use envelope::{Entry, FORMAT_VERSION};
pub use error::Error;
pub use key::{Key, SERVER, Table, WorldNumber};
pub use memory::{Fault, MemoryStore};

/// How many records a walk over a table holds in memory at once.
const SCAN_PAGE: usize = 64;
/// A scan stops at the record that takes it past this size, since a commit may have to wait for it.
const SCAN_BYTES: usize = 256 << 10;
/// How many records are erased in one commit, for the same reason.
const ERASE_PAGE: usize = 512;

/// Every entry of a store as it was at one moment, in no particular order.
pub type Snapshot<'a> = Box<dyn Iterator<Item = Result<Entry, Error>> + Send + 'a>;

/// An ordered map of byte strings.
pub trait Store: Send + Sync {
    /// The bytes under `key`.
    fn get(&self, key: &Key) -> Result<Option<Vec<u8>>, Error>;

    /// The first `limit` entries in `keys`, in key order; or fewer, but at least one, if they are
    /// large.
    fn scan(&self, keys: &Range<Key>, limit: usize) -> Result<Vec<Entry>, Error>;

    /// All entries as they are now, between two commits. Commits go on while it is read.
    fn snapshot(&self) -> Result<Snapshot<'_>, Error>;

    /// Applies all of `batch` or none, and returns once a power cut can't undo it.
    ///
    /// After an error the batch may or may not be there, and every commit fails until
    /// [`Store::recover`] succeeds.
    fn commit(&self, batch: &Batch) -> Result<(), Error>;

    /// Whether new work should be taken on: no commit has failed, and there is room.
    fn writable(&self) -> Result<(), Error>;

    /// Reopens the store if a commit has failed.
    fn recover(&self) -> Result<(), Error>;

    /// Whether it was opened in a state that may lack commits which it had acknowledged.
    fn may_have_lost_commits(&self) -> bool {
        false
    }

    /// The space that the store takes.
    fn disk_bytes(&self) -> u64;
}

impl dyn Store + '_ {
    /// The record under `key`, checked and parsed.
    pub fn read<T: DeserializeOwned>(&self, key: &Key) -> Result<Option<T>, Error> {
        self.get(key)?.map(|bytes| envelope::open(key, &bytes)).transpose()
    }

    /// Every entry in `keys`, in key order, fetched a few at a time.
    pub fn entries(&self, mut keys: Range<Key>) -> impl Iterator<Item = Result<Entry, Error>> {
        let mut page = Vec::new().into_iter();
        let mut more = true;
        std::iter::from_fn(move || {
            if page.len() == 0 && std::mem::take(&mut more) {
                let entries = match self.scan(&keys, SCAN_PAGE) {
                    Ok(entries) => entries,
                    Err(error) => return Some(Err(error)),
                };
                more = true;
                keys.start = entries.last()?.key.successor();
                page = entries.into_iter();
            }
            page.next().map(Ok)
        })
    }

    /// Removes every entry in `keys`, in small commits.
    pub fn erase(&self, mut keys: Range<Key>) -> Result<(), Error> {
        while self.erase_some(&mut keys)? {}
        Ok(())
    }

    /// Removes the first few entries in `keys`, and moves its start past them. False if it had none.
    pub fn erase_some(&self, keys: &mut Range<Key>) -> Result<bool, Error> {
        let entries = self.scan(keys, ERASE_PAGE)?;
        let Some(last) = entries.last() else { return Ok(false) };
        keys.start = last.key.successor();
        let mut batch = Batch::default();
        entries.into_iter().for_each(|entry| batch.delete(entry.key));
        self.commit(&batch).map(|()| true)
    }

    /// Every record in `keys`, checked and parsed.
    pub fn records<T: DeserializeOwned>(
        &self,
        keys: Range<Key>,
    ) -> impl Iterator<Item = Result<T, Error>> {
        self.entries(keys).map(|entry| entry?.parse())
    }
}

/// Changes that a store applies together. Where a key repeats, the last change wins.
#[derive(Clone, Debug, Default)]
pub struct Batch {
    changes: std::collections::BTreeMap<Key, Option<Vec<u8>>>,
    bytes: usize,
}

impl Batch {
    /// Writes `record` under `key`.
    pub fn put(&mut self, key: Key, record: &impl Serialize) {
        let bytes = envelope::seal(&key, record);
        self.put_entry(Entry { key, bytes });
    }

    /// Writes an entry's bytes as they are.
    pub fn put_entry(&mut self, entry: Entry) {
        self.bytes += entry.bytes.len();
        self.changes.insert(entry.key, Some(entry.bytes));
    }

    /// Removes whatever is under `key`.
    pub fn delete(&mut self, key: Key) {
        self.changes.insert(key, None);
    }

    /// Whether there is nothing to apply.
    pub fn is_empty(&self) -> bool {
        self.changes.is_empty()
    }

    /// The size of all that was put.
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// Each key with its new bytes, or with `None` for a removal.
    pub fn changes(&self) -> impl Iterator<Item = (&Key, Option<&[u8]>)> {
        self.changes.iter().map(|(key, bytes)| (key, bytes.as_deref()))
    }
}
