//! The store on sled, with all that sled needs to survive a power cut and a full disk.

mod compact;
mod database;
mod parts;
mod snapshot;
mod space;
#[cfg(target_os = "linux")]
mod sync;
mod watermark;

use std::fs::{self, File, TryLockError};
use std::ops::Range;
use std::path::{Path, PathBuf};

use parking_lot::{MappedRwLockReadGuard, Mutex, RwLock, RwLockReadGuard};

use crate::{Batch, Entry, Error, Key, Snapshot, Store};
pub use compact::Compacted;
use database::Database;
use snapshot::Snapshots;
use space::Space;

/// A [`Store`] in a data folder, which it holds locked against other processes.
pub struct SledStore {
    /// Empty between a failed reopening and the next try. Held for writing while a batch goes in,
    /// so that nobody reads a record's parts from both sides of it.
    database: RwLock<Option<Database>>,
    /// Held by the one thread that is committing or recovering.
    writer: Mutex<Snapshots>,
    failure: Mutex<Option<Error>>,
    space: Space,
    folder: PathBuf,
    // Last, so that the lock outlasts the database.
    _lock: File,
}

impl SledStore {
    /// Opens the store in `folder`, creating both if need be.
    pub fn open(folder: &Path) -> Result<Self, Error> {
        Self::try_open(folder).map_err(|error| match error {
            Error::Io(cause) => Error::Open { folder: folder.into(), cause },
            other => other,
        })
    }

    /// Whether `folder` holds a store.
    pub fn exists(folder: &Path) -> bool {
        Database::path(folder).exists() || compact::displaced(folder).exists()
    }

    fn try_open(folder: &Path) -> Result<Self, Error> {
        let mut builder = fs::DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder.recursive(true).create(folder)?;
        let lock = File::options().create(true).append(true).open(folder.join("lock"))?;
        lock.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => Error::Locked(folder.into()),
            TryLockError::Error(error) => error.into(),
        })?;
        let folder = folder.canonicalize()?;
        compact::clear_away(&folder)?;
        let space = Space::new(&folder);
        space.adjust_ballast();
        let database = RwLock::new(Some(Database::open(&folder)?));
        let (writer, failure) = Default::default();
        Ok(Self { database, writer, failure, space, folder, _lock: lock })
    }

    fn database(&self) -> Result<MappedRwLockReadGuard<'_, Database>, Error> {
        RwLockReadGuard::try_map(self.database.read(), Option::as_ref)
            .map_err(|_| Error::Io("it is closed until it can recover".into()))
    }

    fn healthy(&self) -> Result<(), Error> {
        self.failure.lock().clone().map_or(Ok(()), Err)
    }

    fn write_and_sync(&self, batch: &Batch) -> Result<(), Error> {
        let mut split = parts::split(self.database()?.tree(), batch)?;
        if let Some(database) = &*self.database.write() {
            database.watermark.stamp(&mut split);
            database.tree().apply_batch(split)?;
        }
        let database = self.database()?;
        database.sync()?;
        Ok(database.watermark.raise()?)
    }
}

impl Store for SledStore {
    fn get(&self, key: &Key) -> Result<Option<Vec<u8>>, Error> {
        parts::get(self.database()?.tree(), key)
    }

    fn scan(&self, keys: &Range<Key>, limit: usize) -> Result<Vec<Entry>, Error> {
        parts::scan(self.database()?.tree(), keys, limit)
    }

    fn snapshot(&self) -> Result<Snapshot<'_>, Error> {
        let mut snapshots = self.writer.lock();
        self.healthy()?;
        Ok(Box::new(snapshots.start(self)))
    }

    fn commit(&self, batch: &Batch) -> Result<(), Error> {
        let mut snapshots = self.writer.lock();
        self.healthy()?;
        snapshots.preserve(self, batch);
        self.write_and_sync(batch).inspect_err(|error| *self.failure.lock() = Some(error.clone()))
    }

    fn writable(&self) -> Result<(), Error> {
        self.space.check()?;
        self.healthy()
    }

    fn recover(&self) -> Result<(), Error> {
        if self.healthy().is_ok() {
            return Ok(());
        }
        let _writer = self.writer.lock();
        let mut database = self.database.write();
        if let Some(failed) = database.take() {
            failed.abandon();
        }
        self.space.adjust_ballast();
        *database = Some(Database::open(&self.folder)?);
        *self.failure.lock() = None;
        Ok(())
    }

    fn may_have_lost_commits(&self) -> bool {
        self.database().is_ok_and(|database| !database.watermark.was_checked)
    }

    fn disk_bytes(&self) -> u64 {
        self.database().ok().and_then(|database| database.disk_bytes()).unwrap_or(0)
    }
}
