//! The stream of durable commits, for whoever keeps a copy of the world up to date.

use std::collections::BTreeMap;
use std::sync::Arc;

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
pub struct Following(Box<dyn Fn() + Send + Sync>);

type Follower<T> = Box<dyn Fn(&T) + Send + Sync>;

pub(crate) struct Followers<T: ?Sized = Arc<Commit>>(Mutex<BTreeMap<u64, Follower<T>>>);

impl World {
    /// Calls `follower` with every later commit, in order, once it is durable and readable.
    ///
    /// It runs on the flushing thread, so it must not block, edit or drop a [`Following`].
    pub fn follow(&self, follower: impl Fn(&Arc<Commit>) + Send + Sync + 'static) -> Following {
        self.followers.add(Box::new(follower))
    }
}

impl<T: ?Sized + 'static> Followers<T> {
    pub fn add(self: &Arc<Self>, follower: Follower<T>) -> Following {
        let mut followers = self.0.lock();
        let number = followers.last_key_value().map_or(0, |(last, _)| last + 1);
        followers.insert(number, follower);
        let all = Arc::downgrade(self);
        Following(Box::new(move || _ = all.upgrade().map(|all| all.0.lock().remove(&number))))
    }

    pub fn tell(&self, news: &T) {
        self.0.lock().values().for_each(|follower| follower(news));
    }
}

impl<T: ?Sized> Default for Followers<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl Drop for Following {
    fn drop(&mut self) {
        (self.0)();
    }
}
