//! The stream of durable commits, for whoever keeps a copy of the world up to date.

use std::collections::BTreeMap;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use voxhold_voxel::{Chunk, ChunkPos, Delta};

use crate::World;

/// The commits that shared one flush, merged.
#[derive(Debug)]
pub struct Commit {
    /// The last of them.
    pub version: u64,
    /// One entry for each chunk that changed.
    pub changes: Vec<Change>,
}

/// What a [`Commit`] did to one chunk.
#[derive(Debug)]
pub struct Change {
    /// Which chunk.
    pub pos: ChunkPos,
    /// The chunk afterwards.
    pub chunk: Arc<Chunk>,
    /// The effects that led there from its version before.
    pub delta: Delta,
}

/// Keeps a follower attached until it is dropped.
#[must_use = "dropping it stops the stream"]
pub struct Following {
    followers: Weak<Followers>,
    number: u64,
}

type Follower = Box<dyn Fn(&Arc<Commit>) + Send + Sync>;

#[derive(Default)]
pub(crate) struct Followers(Mutex<BTreeMap<u64, Follower>>);

impl World {
    /// Calls `follower` with every later commit, in order, once it is durable and readable.
    ///
    /// It runs on the flushing thread, so it must not block, edit or drop a [`Following`].
    pub fn follow(&self, follower: impl Fn(&Arc<Commit>) + Send + Sync + 'static) -> Following {
        let mut followers = self.followers.0.lock();
        let number = followers.last_key_value().map_or(0, |(last, _)| last + 1);
        followers.insert(number, Box::new(follower));
        Following { followers: Arc::downgrade(&self.followers), number }
    }
}

impl Followers {
    pub(super) fn tell(&self, commit: &Arc<Commit>) {
        self.0.lock().values().for_each(|follower| follower(commit));
    }
}

impl Drop for Following {
    fn drop(&mut self) {
        if let Some(followers) = self.followers.upgrade() {
            followers.0.lock().remove(&self.number);
        }
    }
}
