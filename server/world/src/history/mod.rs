//! Who changed what and when, and taking it back.
//!
//! Each flush writes one record of history in the journal's own batch, so history is exactly as
//! durable as the edits, and costs no flush of its own. A record needs no other to be read.
//!
//! ```
//! use voxhold_voxel::Pos;
//! use voxhold_world::history::{Rollback, Selection};
//! use voxhold_world::{Edit, Op, Options, WorldSpec, Worlds};
//!
//! # let store = std::sync::Arc::new(voxhold_store::MemoryStore::default());
//! let world = Worlds::open(store, Options::default())?.create(WorldSpec::new("main", "void"))?;
//! world.edit(Edit { author: 7, ..Edit::new(vec![Op::set(Pos::new(1, 2, 3), 1)]) })?;
//!
//! let selection = Selection { authors: Some(vec![7]), ..Selection::default() };
//! assert_eq!(world.history(&selection, 10, 1)?.commits[0].voxels[0].at, Pos::new(1, 2, 3));
//! assert_eq!(world.rollback(&Rollback { selection, ..Rollback::default() })?.changed, 1);
//! # Ok::<(), voxhold_world::Error>(())
//! ```

mod index;
mod log;
mod rollback;
mod search;
mod trace;

use std::ops::RangeInclusive;
use std::time::Duration;

pub use voxhold_store::records::Horizon;
use voxhold_voxel::VoxelBox;

pub(crate) use index::Index;
pub use log::Stamp;
pub(crate) use log::{Log, is_well_formed};
pub use rollback::{Rollback, RolledBack};
pub use search::{Found, Page, Recorded, VoxelChange};
pub(crate) use trace::Trace;

/// How much history a world keeps. The oldest goes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Retention {
    /// The most that it takes in the store. 0 keeps none.
    pub bytes: u64,
    /// How long a commit is kept.
    pub age: Duration,
}

/// The changes that meet all of these conditions. By default, every change.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Selection {
    /// Who made them: any of these.
    pub authors: Option<Vec<u32>>,
    /// Where they are.
    pub area: VoxelBox,
    /// When they were made, in milliseconds since 1970.
    pub times_ms: RangeInclusive<u64>,
    /// The numbers of their commits.
    pub versions: RangeInclusive<u64>,
}

impl Default for Retention {
    fn default() -> Self {
        Self { bytes: 256 << 20, age: Duration::from_secs(30 * 24 * 60 * 60) }
    }
}

impl Default for Selection {
    fn default() -> Self {
        Self {
            authors: None,
            area: VoxelBox::WORLD,
            times_ms: 0..=u64::MAX,
            versions: 0..=u64::MAX,
        }
    }
}

impl Selection {
    /// Whether a commit meets the conditions other than the box.
    fn takes(&self, version: u64, stamp: Stamp) -> bool {
        self.versions.contains(&version)
            && self.times_ms.contains(&stamp.time_ms)
            && self.authors.as_ref().is_none_or(|authors| authors.contains(&stamp.author))
    }

    /// Whether a forgotten commit might have met them.
    fn reaches(&self, horizon: Horizon) -> bool {
        (*self.versions.start()).max(1) <= horizon.version
            && *self.times_ms.start() <= horizon.time_ms
    }
}
