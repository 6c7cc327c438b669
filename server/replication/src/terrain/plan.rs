//! The order in which a client's missing chunks are sent: nearest first.
//!
//! Holds keys, never payloads, so a stalled client costs no more than its view.

use std::collections::BTreeSet;

use voxhold_proto::{ChunkSet, Region};
use voxhold_voxel::{ChunkPos, Point};

use crate::holdings::Holdings;

/// The square of a distance in chunks.
pub type Distance = u64;

#[derive(Default)]
pub struct Plan {
    foci: Vec<ChunkPos>,
    /// Regions, each no further away than the nearest chunk that it is missing.
    queue: BTreeSet<(Distance, Region)>,
}

impl Plan {
    /// Starts again from these foci, with an empty queue.
    pub fn reset(&mut self, foci: Vec<ChunkPos>) {
        *self = Self { foci, queue: BTreeSet::new() };
    }

    pub fn distance(&self, pos: ChunkPos) -> Distance {
        self.nearest(|_| pos)
    }

    /// No chunk of the region is nearer than this.
    pub fn least_distance(&self, region: Region) -> Distance {
        let (first, last) = (region.chunk(0), region.chunk(63));
        self.nearest(|focus| focus.zip(first, i64::max).zip(last, i64::min))
    }

    pub fn push(&mut self, region: Region) {
        self.queue.insert((self.least_distance(region), region));
    }

    /// The missing chunks of the nearest region, and the mask of those whose turn it is.
    ///
    /// Unless the order must be `exact`, a turn reaches out 1.7 times as far as its nearest chunk,
    /// so that a region takes few turns and its chunks share their address.
    pub fn pop(&mut self, holdings: &Holdings, exact: bool) -> Option<(ChunkSet, u64)> {
        loop {
            let (key, region) = self.queue.pop_first()?;
            let missing = holdings.missing(region);
            let reach = if exact { key } else { key.saturating_add(1).saturating_mul(3) };
            let (mut due, mut next) = (0, None::<Distance>);
            for index in missing.indices() {
                match self.distance(region.chunk(index)) {
                    distance if distance <= reach => due |= 1 << index,
                    distance => next = Some(next.map_or(distance, |next| next.min(distance))),
                }
            }
            self.queue.extend(next.map(|next| (next, region)));
            if due != 0 {
                return Some((missing, due));
            }
        }
    }

    /// The least distance from a focus to the point that `target` gives for it.
    fn nearest(&self, target: impl Fn(ChunkPos) -> ChunkPos) -> Distance {
        let distance = |&focus: &ChunkPos| {
            let steps = (target(focus) - focus).to_array().map(i64::unsigned_abs);
            steps
                .into_iter()
                .fold(0, |sum: u64, step| sum.saturating_add(step.saturating_mul(step)))
        };
        self.foci.iter().map(distance).min().unwrap_or(Distance::MAX)
    }
}
