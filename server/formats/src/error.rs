//! Why a file can't be read.

use std::io;
use std::path::{Path, PathBuf};

use voxhold_voxel::WORLD_LIMIT;

use crate::limits::{BATCH_MATERIALS, NAME_BYTES, NBT_DEPTH};

/// A source that can't be imported at all.
#[derive(Debug, thiserror::Error)]
#[error("can't import {path:?}: {fault}")]
pub struct Error {
    /// The file or folder.
    pub path: PathBuf,
    /// What is wrong with it.
    pub fault: Fault,
}

/// What is wrong with a file, or with one column of it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Fault {
    /// The operating system refused.
    #[error("{1}")]
    Io(io::ErrorKind, String),
    /// A file or folder of some other kind. The text says what to do instead.
    #[error("{0}")]
    Unsupported(String),
    /// The bytes stop too soon.
    #[error("it is cut short")]
    Truncated,
    /// The compressed stream is broken, or fails its checksum.
    #[error("its compressed data is corrupt")]
    Compression,
    /// More bytes than the limit, once unpacked.
    #[error("it unpacks to more than the limit of {} MiB", .0 >> 20)]
    TooLarge(usize),
    /// NBT nested past [`NBT_DEPTH`].
    #[error("its data is nested more than {NBT_DEPTH} deep")]
    TooDeep,
    /// More block states than [`BATCH_MATERIALS`].
    #[error("it holds more than {BATCH_MATERIALS} kinds of block")]
    TooManyMaterials,
    /// A block's name that can't be a material's.
    #[error("a block's name is empty, over {NAME_BYTES} bytes long or not printable text")]
    Name,
    /// The bytes break a rule of their format.
    #[error("{0}")]
    Malformed(&'static str),
    /// More of something than the limit.
    #[error("it has more than {0} {1}; split it into smaller files")]
    TooMany(u64, &'static str),
    /// A lone region file with nothing sound in it. Has the first column, and what is wrong there.
    #[error("none of its columns can be read; column {},{}: {}", .0[0], .0[1], .1)]
    NoSoundColumn([i64; 2], Box<Fault>),
    /// Part of it would land beyond the world's edge.
    #[error("it would lie outside the world, which ends at ±{WORLD_LIMIT}")]
    OutsideWorld,
}

impl Fault {
    pub(crate) fn of(self, path: &Path) -> Error {
        Error { path: path.to_owned(), fault: self }
    }
}

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::UnexpectedEof => Self::Truncated,
            kind => Self::Io(kind, error.to_string()),
        }
    }
}
