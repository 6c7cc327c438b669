//! Shrinks the store by copying it, since sled never gives space back.
//!
//! The copy is made in a folder of its own, read back, and put in place by two renames. Stopped
//! before the second, the old store is whole and is put back; after it, the new one is.

use std::fs;
use std::path::{Path, PathBuf};

use xxhash_rust::xxh3::Xxh3;

use super::database::{Database, sync_path};
use super::{SledStore, parts};
use crate::{Batch, Entry, Error, Key, Store};

const BATCH_BYTES: usize = 1 << 20;

/// What a compaction did.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Compacted {
    /// How many records it copied.
    pub records: u64,
    /// The space that the store took.
    pub bytes_before: u64,
    /// The space that it takes now.
    pub bytes_after: u64,
}

impl SledStore {
    /// Rewrites the store without its dead space, and closes it. Needs room for the copy.
    pub fn compact(mut self) -> Result<Compacted, Error> {
        let bytes_before = self.disk_bytes();
        let copied = self.copy();
        let (records, bytes_after) = copied.inspect_err(|_| _ = clear_away(&self.folder))?;
        self.database.get_mut().take().into_iter().for_each(Database::close);

        let (store, workshop) = (Database::path(&self.folder), workshop(&self.folder));
        fs::rename(&store, displaced(&self.folder))?;
        sync_path(&workshop)?;
        fs::rename(Database::path(&workshop), &store)?;
        clear_away(&self.folder)?;
        Ok(Compacted { records, bytes_before, bytes_after })
    }

    /// Makes the copy and checks it. Returns its records and its size.
    fn copy(&self) -> Result<(u64, u64), Error> {
        let workshop = workshop(&self.folder);
        fs::create_dir(&workshop)?;
        let copy = Database::open(&workshop)?;
        let (mut written, mut records) = (Xxh3::new(), 0);
        let mut entries = (self as &dyn Store).entries(Key::all()).peekable();
        while entries.peek().is_some() {
            let mut batch = Batch::default();
            while batch.bytes() < BATCH_BYTES
                && let Some(entry) = entries.next().transpose()?
            {
                digest(&mut written, &entry);
                batch.put_entry(entry);
                records += 1;
            }
            self.space.check()?;
            copy.tree().apply_batch(parts::split(copy.tree(), &batch)?)?;
        }
        copy.sync()?;
        copy.close();

        let copy = Database::open(&workshop)?;
        let (mut read, mut keys) = (Xxh3::new(), Key::all());
        while let page @ [.., last] = &parts::scan(copy.tree(), &keys, usize::MAX)?[..] {
            page.iter().for_each(|entry| digest(&mut read, entry));
            keys.start = last.key.successor();
        }
        let bytes = copy.disk_bytes().unwrap_or(0);
        copy.close();
        if read.digest() != written.digest() {
            return Err(Error::Io("the compacted copy didn't read back as it was written".into()));
        }
        Ok((records, bytes))
    }
}

/// Where the old store lies between the two renames.
pub(super) fn displaced(folder: &Path) -> PathBuf {
    workshop(folder).join("old")
}

/// Removes what a compaction left in `folder`, which the caller has locked.
pub(super) fn clear_away(folder: &Path) -> Result<(), Error> {
    if !Database::path(folder).exists() && displaced(folder).exists() {
        fs::rename(displaced(folder), Database::path(folder))?;
    }
    if workshop(folder).exists() {
        sync_path(folder)?;
        fs::remove_dir_all(workshop(folder))?;
    }
    Ok(())
}

fn workshop(folder: &Path) -> PathBuf {
    folder.join("compacting")
}

fn digest(hasher: &mut Xxh3, entry: &Entry) {
    hasher.update(entry.key.as_bytes());
    hasher.update(&entry.bytes);
}
