//! A store in memory that tells written from synced, for tests and for worlds that needn't last.

use std::collections::BTreeMap;
use std::ops::Range;

use parking_lot::Mutex;

use crate::{Batch, Entry, Error, Key, Snapshot, Store};

/// A [`Store`] in memory, which can be made to fail, fill up and lose power.
#[derive(Debug, Default)]
pub struct MemoryStore(Mutex<Disk>);

/// Where a commit fails.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// Before anything is written.
    Write,
    /// Once it is written, so that it can be read but a power cut loses it.
    Sync,
    /// Once it is on disk, so that only the caller doesn't know.
    Report,
}

#[derive(Debug, Default)]
struct Disk {
    written: BTreeMap<Key, Vec<u8>>,
    /// What the keys of an unsynced commit held before it.
    undo: Batch,
    /// A fault, and how many commits succeed before it.
    planned: Option<(Fault, u32)>,
    failed: bool,
    full: bool,
}

impl MemoryStore {
    /// Lets `after` more commits through, and makes the next one fail.
    pub fn fail(&self, fault: Fault, after: u32) {
        self.0.lock().planned = Some((fault, after));
    }

    /// Makes the disk report that it is full, or that it has room again.
    pub fn set_full(&self, full: bool) {
        self.0.lock().full = full;
    }

    /// What a restart would find after a power cut now.
    pub fn after_power_cut(&self) -> Self {
        let disk = self.0.lock();
        let mut survivor = Disk { written: disk.written.clone(), ..Disk::default() };
        survivor.apply(&disk.undo);
        Self(Mutex::new(survivor))
    }
}

impl Disk {
    /// Applies `batch`, and returns the batch that takes it back.
    fn apply(&mut self, batch: &Batch) -> Batch {
        let mut undo = Batch::default();
        for (key, bytes) in batch.changes() {
            let before = match bytes {
                Some(bytes) => self.written.insert(key.clone(), bytes.into()),
                None => self.written.remove(key),
            };
            match before {
                Some(bytes) => undo.put_entry(Entry { key: key.clone(), bytes }),
                None => undo.delete(key.clone()),
            }
        }
        undo
    }

    fn healthy(&self) -> Result<(), Error> {
        if self.failed { Err(Error::Io("a simulated fault".into())) } else { Ok(()) }
    }
}

impl Store for MemoryStore {
    fn get(&self, key: &Key) -> Result<Option<Vec<u8>>, Error> {
        Ok(self.0.lock().written.get(key).cloned())
    }

    fn scan(&self, keys: &Range<Key>, limit: usize) -> Result<Vec<Entry>, Error> {
        let disk = self.0.lock();
        let found = disk.written.range(keys.clone()).take(limit);
        Ok(found.map(|(key, bytes)| Entry { key: key.clone(), bytes: bytes.clone() }).collect())
    }

    fn snapshot(&self) -> Result<Snapshot<'_>, Error> {
        Ok(Box::new(self.scan(&Key::all(), usize::MAX)?.into_iter().map(Ok)))
    }

    fn commit(&self, batch: &Batch) -> Result<(), Error> {
        let mut disk = self.0.lock();
        disk.healthy()?;
        let fault = disk.planned.take_if(|(_, after)| *after == 0).map(|(fault, _)| fault);
        if let Some((_, after)) = &mut disk.planned {
            *after -= 1;
        }
        match fault {
            Some(Fault::Write) => {}
            Some(Fault::Sync) => disk.undo = disk.apply(batch),
            Some(Fault::Report) | None => _ = disk.apply(batch),
        }
        disk.failed = fault.is_some();
        disk.healthy()
    }

    fn writable(&self) -> Result<(), Error> {
        let disk = self.0.lock();
        disk.healthy()?;
        if disk.full { Err(Error::Full { free_bytes: 0, floor_bytes: 1 << 20 }) } else { Ok(()) }
    }

    fn recover(&self) -> Result<(), Error> {
        let mut disk = self.0.lock();
        let undo = std::mem::take(&mut disk.undo);
        disk.apply(&undo);
        disk.failed = false;
        Ok(())
    }

    fn disk_bytes(&self) -> u64 {
        self.0.lock().written.values().map(|bytes| bytes.len() as u64).sum()
    }
}
