//! An edit's way: ordered by one committer, flushed in a group, published, then acknowledged.
//!
//! The next group is staged while the last one flushes. Nobody but the committer sees a staged
//! version, and every answer, even a refusal that read a voxel, waits for the commits before it.

mod flush;
mod follow;
mod prepare;
mod quarantine;
mod retry;
mod stage;

use std::collections::HashSet;
use std::sync::Arc;

use indexmap::IndexMap;
use voxhold_store::{Batch, Key, records};
use voxhold_voxel::ChunkPos;

use crate::history::Log;
use crate::map::Slot;
use crate::{Error, Outcome};
pub(crate) use flush::Flusher;
pub(crate) use follow::Followers;
pub use follow::{Change, Commit, Following};
use retry::Retries;

/// Orders a world's edits. Whoever holds its lock is the committer.
#[derive(Default)]
pub(crate) struct Committer {
    /// The last commit that was staged.
    version: u64,
    open: Group,
    retries: Retries,
    /// Chunks that an edit is redoing its slow work on. Other edits of them wait.
    reserved: HashSet<ChunkPos>,
}

/// Commits that share one flush.
#[derive(Default)]
struct Group {
    /// What they do to each chunk, with the slot that this pins until they are published.
    changes: IndexMap<ChunkPos, (Arc<Slot>, Change), foldhash::fast::RandomState>,
    history: Log,
    retries: Vec<(Key, records::Retry)>,
    /// Other records that its commits change.
    records: Batch,
    waiters: Vec<Waiter>,
}

/// An answer that is held back until its group is durable.
struct Waiter {
    answer: Result<Outcome, Error>,
    done: Box<dyn FnOnce(Result<Outcome, Error>) + Send>,
}

impl Committer {
    /// Carries on from `version`, the last commit that recovery found.
    pub fn resume(&mut self, version: u64) {
        self.version = version;
    }
}
