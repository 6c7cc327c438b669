//! Notices when sled has lost commits.
//!
//! Sled takes damage anywhere after its last snapshot for the torn end of its log, and silently
//! drops all that follows. So each batch carries a count of commits, and once the batch is synced the
//! count also goes to a file. The file needs no sync of its own: it may lag, but it never leads.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::Error;

/// Beside the keys of [`parts`](super::parts), which start with 0 and 1.
const KEY: [u8; 1] = [2];

pub(super) struct Watermark {
    path: PathBuf,
    file: OnceLock<File>,
    commits: AtomicU64,
    /// Whether the file was there to check sled against.
    pub was_checked: bool,
}

impl Watermark {
    /// Checks the database in `folder` against its file.
    pub fn check(folder: &Path, tree: &sled::Tree) -> Result<Self, Error> {
        let count = |bytes: &[u8]| bytes.try_into().ok().map(u64::from_le_bytes);
        let (path, commits) = (folder.join("watermark"), tree.get(KEY)?);
        let commits = commits.as_deref().and_then(count).unwrap_or(0);
        let expected = match fs::read(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            bytes => count(&bytes?),
        };
        if let Some(expected) = expected.filter(|&expected| expected > commits) {
            return Err(Error::Io(format!(
                "its store is damaged, and only {commits} of its {expected} writes can be read. \
                 Restore a backup into a new folder, or delete {} to go on without the rest",
                path.display()
            )));
        }
        Ok(Self {
            path,
            file: OnceLock::new(),
            commits: commits.into(),
            was_checked: expected.is_some(),
        })
    }

    /// Counts `batch` as the next commit.
    pub fn stamp(&self, batch: &mut sled::Batch) {
        batch.insert(&KEY, &(self.commits.fetch_add(1, Relaxed) + 1).to_le_bytes());
    }

    /// Notes that every stamped batch is on disk.
    pub fn raise(&self) -> std::io::Result<()> {
        let file = match self.file.get() {
            Some(file) => file,
            None => {
                let file =
                    File::options().write(true).create(true).truncate(false).open(&self.path)?;
                self.file.get_or_init(|| file)
            }
        };
        file.write_all_at(&self.commits.load(Relaxed).to_le_bytes(), 0)
    }
}
