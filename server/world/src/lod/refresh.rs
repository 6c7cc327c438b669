//! Carries commits up the levels for those who are watching, within a share of one core.
//!
//! Work goes in rounds. A round takes every chunk that commits have touched since the one before,
//! and goes through them from the finest level up. One that nobody watches isn't built, only named.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::time::{Duration, Instant};

use voxhold_voxel::lod::{LodPos, MAX_LEVEL};

use super::build::Threads;
use crate::{Following, World};

/// The least time between rounds, in which edits to one chunk add up.
const ROUND_INTERVAL: Duration = Duration::from_millis(250);
/// Each spell of work is followed by a rest this many times as long: a quarter of a core.
const REST: u32 = 3;
/// Chunks that one call of [`World::refresh_lods`] builds: some tens of milliseconds.
const SLICE: usize = 32;

#[derive(Default)]
pub(super) struct Round {
    /// What is left of it, each with whether to build it.
    queue: std::vec::IntoIter<(LodPos, bool)>,
    /// The round covers the commits after the first of these, up to the second.
    versions: (u64, u64),
}

impl World {
    /// Calls `follower` with coarse chunks whose voxels may have changed, the finest first. From
    /// then on, [`World::peek_lod`] gives nothing older for them.
    ///
    /// It must not block or drop a [`Following`].
    pub fn follow_lods(&self, follower: impl Fn(&[LodPos]) + Send + Sync + 'static) -> Following {
        self.lods.followers.add(Box::new(follower))
    }

    /// Does a slice of the work that commits have left for the coarse levels, and tells followers.
    /// Returns whether the round has more. [`Background`](crate::Background) calls it as needed.
    pub fn refresh_lods(&self) -> bool {
        if !self.lods.in_use.load(SeqCst) {
            return false;
        }
        let mut round = self.lods.round.lock();
        if round.queue.len() == 0 {
            round.start(self);
        }
        let (mut changed, mut built) = (Vec::new(), 0);
        while built < SLICE
            && let Some((pos, is_needed)) = round.queue.next()
        {
            built += usize::from(is_needed);
            // After a failure, whoever loads the chunk gets the error.
            let current = is_needed.then(|| self.current_lod(pos, Threads::One).ok()).flatten();
            if current.is_none() {
                self.lods.cache.outdate(pos, self.newest_under(pos));
            }
            if current.is_none_or(|current| current.same_since > round.versions.0) {
                changed.push(pos);
            }
        }
        if !changed.is_empty() {
            self.lods.followers.tell(&changed);
        }
        if round.queue.len() > 0 || self.visible.read().marks.lock().has_changed() {
            self.want_lods_refreshed();
        }
        round.queue.len() > 0
    }

    /// Wakes the thread that calls [`World::refresh_lods`], if anybody uses the coarse levels.
    pub(crate) fn want_lods_refreshed(&self) {
        if self.lods.in_use.load(SeqCst) {
            self.shared.lods_wanted.raise();
        }
    }
}

/// One slice for each world. Returns how long to rest before the next.
pub(crate) fn refresh_for_a_while(worlds: &[Arc<World>]) -> Duration {
    let start = Instant::now();
    let unfinished = worlds.iter().filter(|world| world.refresh_lods()).count();
    (start.elapsed() * REST).max(if unfinished > 0 { Duration::ZERO } else { ROUND_INTERVAL })
}

impl Round {
    /// Passes over the commits so far. Returns the chunks of level 1 that they touched.
    pub fn skip(&mut self, world: &World) -> Vec<LodPos> {
        let visible = world.visible.read();
        self.versions = (self.versions.1, visible.version);
        visible.marks.lock().take_changed()
    }

    fn start(&mut self, world: &World) {
        let mut touched = BTreeSet::new();
        for pos in self.skip(world) {
            let ancestors = (1..=MAX_LEVEL).map(|level| pos.ancestor(level));
            ancestors.take_while(|&ancestor| touched.insert(ancestor)).for_each(drop);
        }
        // A watched chunk needs its descendants, and building those first keeps each step short.
        let (mut needed, now) = (BTreeSet::new(), world.shared.now());
        for &pos in touched.iter().rev() {
            if needed.contains(&pos.parent()) || world.lods.cache.is_watched(pos, now) {
                needed.insert(pos);
            }
        }
        let queue: Vec<_> = touched.into_iter().map(|pos| (pos, needed.contains(&pos))).collect();
        self.queue = queue.into_iter();
    }
}
