//! Why a request to a world was refused or failed.

use voxhold_terrain::UnknownGenerator;
use voxhold_voxel::{ChunkPos, Pos, Value, VoxelBox, WORLD_LIMIT};

use crate::limits;

/// A refusal or a failure. Unless it is [`Error::OutcomeUnknown`], nothing changed.
#[derive(Clone, Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each message says what its variant and fields are")]
pub enum Error {
    #[error("there is no world named {0:?}")]
    UnknownWorld(String),
    #[error("there is no region named {0:?}")]
    UnknownRegion(String),
    #[error("{at} is in the protected region {region:?}, which only its owners may change")]
    Protected { region: String, at: Pos },
    /// From an application's own rules.
    #[error("{1}")]
    Refused(ErrorKind, String),
    #[error("this sparse world has no voxel at {0}")]
    Absent(Pos),
    #[error("a world named {0:?} already exists")]
    WorldExists(String),
    #[error(transparent)]
    UnknownGenerator(#[from] UnknownGenerator),
    #[error("there is no channel {0}")]
    UnknownChannel(String),
    #[error("there is no material named {name:?}{}", suggest(nearest))]
    UnknownMaterial { name: String, nearest: Vec<String> },
    #[error("there is no material with id {0}")]
    UnknownMaterialId(Value),
    #[error("{value} doesn't fit the {bytes}-byte channel {channel:?}")]
    ValueTooWide { value: Value, channel: String, bytes: usize },
    #[error("{0} is outside the world, whose coordinates run from -{WORLD_LIMIT} to {WORLD_LIMIT}")]
    OutsideWorld(String),
    #[error("{area} reaches outside this world's bounds, {bounds}")]
    OutsideBounds { area: VoxelBox, bounds: VoxelBox },
    #[error("the box {0} is empty: its maximum is excluded, so it must be greater on every axis")]
    EmptyBox(VoxelBox),
    #[error("{0}")]
    Invalid(String),
    #[error("{subject} has {found} {unit}; the limit is {limit}. {advice}")]
    Limit {
        subject: &'static str,
        found: u128,
        unit: &'static str,
        limit: u64,
        advice: &'static str,
    },
    #[error("the voxel at {at} doesn't hold the expected value, so nothing was changed")]
    Conflict { at: Pos, found: Value },
    #[error("this retry id was already used for a different edit")]
    RetryIdReused,
    #[error("history no longer has the commits up to number {}", .0.version)]
    Forgotten(crate::history::Horizon),
    #[error("it was cancelled")]
    Cancelled,
    #[error(transparent)]
    Migration(#[from] voxhold_migrations::Error),
    #[error("chunk {chunk} is damaged: {cause}")]
    Corrupt { chunk: ChunkPos, cause: String },
    #[error("chunk {chunk} couldn't be generated: {cause}")]
    Generation { chunk: ChunkPos, cause: String },
    #[error(
        "more than {} MiB changed under this read while it ran. Try again, or read a smaller box",
        limits::READER_BYTES >> 20
    )]
    ReaderExpired,
    #[error("the edit may or may not be stored, because {0}. Send it again with the same id")]
    OutcomeUnknown(voxhold_store::Error),
    #[error(transparent)]
    Store(#[from] voxhold_store::Error),
}

/// What a caller can do about an [`Error`]. Each interface maps these to its own codes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// No such world or region.
    NotFound,
    /// The author may not do this.
    Forbidden,
    /// The request is wrong as it stands.
    Invalid,
    /// The request names a material that the world lacks.
    UnknownMaterial,
    /// The request reaches outside the world.
    OutsideWorld,
    /// The request is too large; smaller ones would work.
    Limit,
    /// The request doesn't fit the world's present state.
    Conflict,
    /// Nothing changed, and trying again later may work.
    Unavailable,
    /// The edit may have been applied.
    OutcomeUnknown,
    /// Stored data is damaged, or a generator failed.
    Damaged,
}

impl Error {
    /// The class that this error falls in.
    pub fn kind(&self) -> ErrorKind {
        match self {
            Self::UnknownWorld(_) | Self::UnknownRegion(_) => ErrorKind::NotFound,
            Self::Protected { .. } => ErrorKind::Forbidden,
            Self::UnknownGenerator(_)
            | Self::UnknownChannel(_)
            | Self::ValueTooWide { .. }
            | Self::EmptyBox(_)
            | Self::Invalid(_) => ErrorKind::Invalid,
            Self::UnknownMaterial { .. } | Self::UnknownMaterialId(_) => ErrorKind::UnknownMaterial,
            Self::OutsideWorld(_) | Self::OutsideBounds { .. } => ErrorKind::OutsideWorld,
            Self::Absent(_) => ErrorKind::OutsideWorld,
            Self::Refused(kind, _) => *kind,
            Self::Limit { .. } => ErrorKind::Limit,
            Self::WorldExists(_)
            | Self::Conflict { .. }
            | Self::RetryIdReused
            | Self::Forgotten(_)
            | Self::Cancelled => ErrorKind::Conflict,
            Self::Corrupt { .. }
            | Self::Generation { .. }
            | Self::Migration(_)
            | Self::Store(voxhold_store::Error::Corrupt(_)) => ErrorKind::Damaged,
            Self::OutcomeUnknown(_) => ErrorKind::OutcomeUnknown,
            Self::ReaderExpired | Self::Store(_) => ErrorKind::Unavailable,
        }
    }

    /// Turns a fault found in `chunk`'s bytes into an error that names the chunk.
    pub fn in_chunk<E: ToString>(chunk: ChunkPos) -> impl Fn(E) -> Self + Copy {
        move |cause| Self::Corrupt { chunk, cause: cause.to_string() }
    }
}

/// A limit, with the words that tell a user about it.
pub(crate) struct Limit {
    pub subject: &'static str,
    pub unit: &'static str,
    pub limit: u64,
    pub advice: &'static str,
}

impl Limit {
    pub fn check(&self, found: impl TryInto<u128>) -> Result<(), Error> {
        let (Self { subject, unit, limit, advice }, found) = (self, found.try_into());
        match found.unwrap_or(u128::MAX) {
            found if found <= (*limit).into() => Ok(()),
            found => Err(Error::Limit { subject, found, unit, limit: *limit, advice }),
        }
    }
}

fn suggest(nearest: &[String]) -> String {
    if nearest.is_empty() {
        String::new()
    } else {
        format!("; the nearest are {}", nearest.join(", "))
    }
}
