//! What a renderer needs of a view with several levels of detail.

use alloc::vec::Vec;

use voxhold_proto::{ChunkSet, Cover};
use voxhold_voxel::Chunk;
use voxhold_voxel::lod::LodPos;

use crate::{MemoryReplica, ReadError, Session};

/// The squared cosine of the least turn that the server hears of: 30°.
const LEAST_TURN: f32 = 0.75;

impl Session<MemoryReplica> {
    /// The chunks to draw, the finest first. They never overlap, and with those of plain air, which
    /// are left out, they fill all the space of which anything is held.
    ///
    /// The list changes only with [`Loaded`](crate::Event::Loaded),
    /// [`Unloaded`](crate::Event::Unloaded), [`Failed`](crate::Event::Failed) and
    /// [`Coarse`](crate::Event::Coarse), and when an edit reaches a chunk of air.
    pub fn drawn(&self) -> Vec<LodPos> {
        let held = self.replica().lods().map(|(pos, _)| ChunkSet::from(pos)).collect::<Cover>();
        let shows = |&pos: &LodPos| {
            let is_air = |chunk: &Chunk| chunk.channels()[0].as_uniform() == Some(0);
            !self.replica().lod(pos).is_some_and(is_air)
                || pos.level == 0 && self.predicted(pos.chunk).next().is_some()
        };
        held.finest().into_sets().flat_map(ChunkSet::lods).filter(shows).collect()
    }

    /// A cheap copy of a chunk of any level. Predictions show at level 0 only.
    pub fn lod(&self, pos: LodPos) -> Result<Chunk, ReadError> {
        match pos.level {
            0 => self.chunk(pos.chunk),
            _ => self.replica().lod(pos).cloned().ok_or(ReadError::NotLoaded(pos.chunk)),
        }
    }

    /// Says which way the player looks, so that what lies ahead arrives first. Call it every frame:
    /// it sends only after a real turn, and only while chunks are missing.
    pub fn face(&mut self, direction: [f32; 3]) {
        let longest = direction.iter().fold(0.0, |longest, axis| axis.abs().max(longest));
        // A cast turns the NaN of a zero or broken direction into 0, which is no direction.
        let new = direction.map(|axis| (axis / longest * 63.0) as i8);
        let dot = |a: [i8; 3], b: [i8; 3]| {
            (0..3).map(|at| f32::from(a[at]) * f32::from(b[at])).sum::<f32>()
        };
        let (old, along) = (self.view.facing, dot(self.view.facing, new));
        if new != old && along * along.abs() <= LEAST_TURN * dot(old, old) * dot(new, new) {
            self.view.turn(new);
        }
    }
}
