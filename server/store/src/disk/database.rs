//! Opens and syncs sled's files so that a kill or a power cut at any moment leaves them readable.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::parts;
use super::watermark::Watermark;
use crate::{Batch, Error, FORMAT_VERSION, Key, envelope};

/// Sled moves a page above a quarter of a segment to a file that it never syncs. With the size of
/// [`parts`], no page gets there. Fixed when the database is created.
const SEGMENT_BYTES: usize = 2 << 20;
/// Worlds keep their own chunks, and sled uses several times what it is allowed here.
const CACHE_BYTES: u64 = 1 << 20;
/// A dropped database's threads may hold its file for a moment: this many waits of a millisecond.
const CLOSE_WAITS: u32 = 5_000;

/// An open sled database.
pub(super) struct Database {
    db: sled::Db,
    /// Sled's data file. Its background flusher only logs a failed sync; this handle reports it.
    file: File,
    pub watermark: Watermark,
}

impl Database {
    pub(super) fn path(folder: &Path) -> PathBuf {
        folder.join("store")
    }

    /// Opens the database in `folder`, which the caller has locked.
    pub(super) fn open(folder: &Path) -> Result<Self, Error> {
        let path = Self::path(folder);
        // While this marker exists nothing has been acknowledged, so a torn start can be discarded.
        let creating = folder.join("creating");
        if creating.exists() && path.exists() {
            fs::remove_dir_all(&path)?;
        }
        let is_new = !path.exists();
        if is_new {
            File::create(&creating)?;
            sync_path(folder)?;
        } else {
            prepare(&path)?;
        }

        let config = sled::Config::new().path(&path);
        let db = config.segment_size(SEGMENT_BYTES).cache_capacity(CACHE_BYTES).open()?;
        let mut watermark = Watermark::check(&path, &db)?;
        if is_new {
            watermark.raise()?;
            watermark.was_checked = true;
        }
        let database = Self { db, file: File::open(path.join("db"))?, watermark };
        if is_new {
            let mut batch = Batch::default();
            batch.put(Key::format(), &());
            database.db.apply_batch(parts::split(&database.db, &batch)?)?;
        }
        // Without its marker the store has lost its data, and must not pass for a new one.
        let marker = parts::get(&database.db, &Key::format())?.ok_or_else(|| {
            Error::Io(format!("{} is damaged or isn't a Voxhold store", path.display()))
        })?;
        // An older format opens, so that it can be migrated.
        let (format, _) = envelope::contents(&Key::format(), &marker)?;
        if format > FORMAT_VERSION {
            return Err(Error::NewerFormat(format));
        }

        database.sync()?;
        fs::read_dir(&path)?.try_for_each(|entry| sync_path(&entry?.path()))?;
        sync_path(&path)?;
        if is_new {
            sync_path(folder)?;
            fs::remove_file(&creating)?;
        }
        folder.ancestors().take(2).try_for_each(sync_path)?;
        Ok(database)
    }

    pub(super) fn tree(&self) -> &sled::Tree {
        &self.db
    }

    /// Returns once all that was written is on disk.
    pub(super) fn sync(&self) -> Result<(), Error> {
        self.db.flush()?;
        Ok(self.file.sync_data()?)
    }

    /// Closes a database whose write failed.
    pub(super) fn abandon(self) {
        drop(self.db);
        // After a failed sync, Linux keeps pages that never reached the disk and calls them clean.
        // Recovery must read what the disk has.
        #[cfg(target_os = "linux")]
        let _ = rustix::fs::fadvise(&self.file, 0, None, rustix::fs::Advice::DontNeed);
    }

    /// Closes the database, and waits until its threads have let go of it.
    pub(super) fn close(self) {
        drop(self.db);
        wait_until_closed(&self.file);
    }

    pub(super) fn disk_bytes(&self) -> Option<u64> {
        self.db.size_on_disk().ok()
    }
}

/// Makes an existing database safe for sled to open.
fn prepare(path: &Path) -> Result<(), Error> {
    let file = File::open(path.join("db"))?;
    wait_until_closed(&file);
    // A kill while opening leaves half a snapshot, which sled would read and call corruption.
    for entry in fs::read_dir(path)? {
        let path = entry?.path();
        if path.extension().is_some_and(|extension| extension == "generating") {
            fs::remove_file(path)?;
        }
    }
    // After a kill the log's end may be only in the page cache, and the snapshot that sled is about
    // to write must not outlive it.
    Ok(file.sync_data()?)
}

fn wait_until_closed(file: &File) {
    for _ in (0..CLOSE_WAITS).take_while(|_| file.try_lock().is_err()) {
        std::thread::sleep(Duration::from_millis(1));
    }
}

pub(super) fn sync_path(path: &Path) -> std::io::Result<()> {
    File::open(path)?.sync_all()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Entry, SledStore, Store};

    #[test]
    fn newer_format_is_refused_with_a_way_out() {
        let folder = tempfile::tempdir().unwrap();
        let mut batch = Batch::default();
        let bytes = envelope::seal_as(FORMAT_VERSION + 1, &Key::format(), &());
        batch.put_entry(Entry { key: Key::format(), bytes });
        SledStore::open(folder.path()).unwrap().commit(&batch).unwrap();

        let message = SledStore::open(folder.path()).err().unwrap().to_string();
        assert!(message.contains("format 2") && message.contains("Upgrade"), "{message}");
    }
}
