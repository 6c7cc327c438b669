//! What can go wrong in a store.

use std::path::PathBuf;

use crate::{FORMAT_VERSION, Key};

/// A store's failure. Cheap to clone, since one failed commit answers many edits.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// Another process has the folder open.
    #[error("the data folder {} is in use by another process", .0.display())]
    Locked(PathBuf),
    /// The folder can't be opened.
    #[error("can't open the data folder {}: {cause}", folder.display())]
    Open {
        /// The data folder.
        folder: PathBuf,
        /// What the system said.
        cause: String,
    },
    /// The data was written by a later release.
    #[error(
        "the data is in format {0}, and this release reads up to format {FORMAT_VERSION}. \
         Upgrade Voxhold to open it"
    )]
    NewerFormat(u8),
    /// A record fails its checksum, doesn't parse, or should be there and isn't.
    #[error("the stored record of {0} is damaged")]
    Corrupt(Key),
    /// Too little room is left to take on writes safely.
    #[error(
        "the disk is nearly full: {} MiB are free, and writing needs {} MiB. Free some space",
        free_bytes >> 20,
        floor_bytes >> 20
    )]
    Full {
        /// What is left.
        free_bytes: u64,
        /// What must be left.
        floor_bytes: u64,
    },
    /// Reading or writing failed.
    #[error("the store failed: {0}")]
    Io(String),
}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        Self::Io(error.to_string())
    }
}

impl From<sled::Error> for Error {
    fn from(error: sled::Error) -> Self {
        Self::Io(match error {
            sled::Error::Corruption { .. } => {
                "the file store/db is damaged. Restore a backup into a new folder".into()
            }
            other => other.to_string(),
        })
    }
}
