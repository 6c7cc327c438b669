//! The order in which a client's missing chunks are sent: nearest first, and ahead before behind.
//!
//! Holds keys, never payloads, so a stalled client costs no more than its view.

use std::collections::BTreeSet;

use voxhold_proto::{ChunkSet, Region};
use voxhold_voxel::lod::{self, LodPos};
use voxhold_voxel::{ChunkBox, ChunkPos, Point, Pos};

use crate::holdings::Holdings;

/// The square of a distance in full-detail chunks, weighted by direction.
pub type Distance = u64;

#[derive(Default)]
pub struct Plan {
    foci: Vec<ChunkPos>,
    /// Of length 1.
    facing: Option<[f32; 3]>,
    /// Regions, each no further away than the nearest chunk that it is missing.
    queue: BTreeSet<(Distance, Region)>,
}

impl Plan {
    /// Starts again from these foci, with an empty queue.
    pub fn reset(&mut self, foci: Vec<ChunkPos>, facing: Pos) {
        let facing = facing.to_array().map(|axis| axis as f32);
        let length = facing.iter().map(|axis| axis * axis).sum::<f32>().sqrt();
        let facing = (length > 0.0).then(|| facing.map(|axis| axis / length));
        *self = Self { foci, facing, queue: BTreeSet::new() };
    }

    pub fn distance(&self, pos: LodPos) -> Distance {
        self.nearest(pos.level, ChunkBox::at(pos.chunk), |step| self.weighted(step))
    }

    /// No chunk of the region is nearer than this.
    pub fn least_distance(&self, region: Region) -> Distance {
        let chunks = ChunkBox::at(region.chunk(0)).hull(ChunkBox::at(region.chunk(63)));
        self.nearest(region.level(), chunks, squared)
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
                match self.distance(region.lod(index)) {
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

    /// The least that `measure` gives for the step from a focus to the nearest of `chunks`.
    fn nearest(
        &self,
        level: u8,
        chunks: ChunkBox,
        measure: impl Fn(ChunkPos) -> Distance,
    ) -> Distance {
        let ChunkBox { min, max } = lod::magnified(level, chunks);
        let step = |&focus: &ChunkPos| {
            focus.zip(min, i64::max).zip(max - ChunkPos::splat(1), i64::min) - focus
        };
        self.foci.iter().map(step).map(measure).min().unwrap_or(Distance::MAX)
    }

    /// A chunk behind counts as twice as far as one ahead. Those next to the focus all come first.
    fn weighted(&self, step: ChunkPos) -> Distance {
        let (distance, facing) = (squared(step), self.facing);
        let Some(facing) = facing.filter(|_| distance > 3) else { return distance };
        let along: f32 = step.to_array().iter().zip(facing).map(|(&a, b)| a as f32 * b).sum();
        let weight = match along / (distance as f32).sqrt() {
            0.5.. => 1,
            -0.25.. => 2,
            _ => 4,
        };
        distance.saturating_mul(weight)
    }
}

fn squared(step: ChunkPos) -> Distance {
    let steps = step.to_array().map(i64::unsigned_abs);
    steps.into_iter().fold(0, |sum, step| sum.saturating_add(step.saturating_mul(step)))
}
