//! The memory of a client that stated a limit, and which of its chunks is furthest away.

use std::collections::BTreeMap;

use voxhold_proto::limits::CHUNK_OVERHEAD_BYTES;
use voxhold_proto::payload::stamps::Stamp;
use voxhold_proto::{ErrorCode, Refusal};
use voxhold_voxel::lod::LodPos;

use super::plan::{Distance, Plan};

/// Each chunk has an entry here, so this bounds what a client with a vast limit costs the server.
const MAX_CHUNKS: usize = 1 << 16;

pub struct Budget {
    limit: u64,
    used: u64,
    costs: BTreeMap<(Distance, LodPos), u64>,
}

impl Budget {
    pub fn new(limit: u64) -> Self {
        Self { limit, used: 0, costs: BTreeMap::new() }
    }

    /// Measures from the plan's new foci.
    pub fn rerank(&mut self, plan: &Plan) {
        let costs = std::mem::take(&mut self.costs).into_iter();
        self.costs = costs.map(|((_, pos), cost)| ((plan.distance(pos), pos), cost)).collect();
    }

    /// Notes that the client has a snapshot of this size at `pos`, in place of any other.
    pub fn insert(&mut self, plan: &Plan, pos: LodPos, bytes: usize) {
        self.remove(plan, pos);
        self.used += cost(bytes);
        self.costs.insert((plan.distance(pos), pos), cost(bytes));
    }

    pub fn remove(&mut self, plan: &Plan, pos: LodPos) {
        self.used -= self.costs.remove(&(plan.distance(pos), pos)).unwrap_or(0);
    }

    /// The size of the snapshot that the client has at `pos`.
    pub fn bytes(&self, plan: &Plan, pos: LodPos) -> usize {
        self.costs.get(&(plan.distance(pos), pos)).map_or(0, |&known| (known - cost(0)) as usize)
    }

    /// Whether a snapshot of this size fits at `pos`.
    pub fn fits(&self, plan: &Plan, pos: LodPos, bytes: usize) -> bool {
        let replaced = self.costs.get(&(plan.distance(pos), pos));
        let has_entry = replaced.is_some() || self.costs.len() < MAX_CHUNKS;
        has_entry && self.used - replaced.unwrap_or(&0) + cost(bytes) <= self.limit
    }

    /// Takes the client's word for chunks that it kept.
    pub fn claim(&mut self, plan: &Plan, stamp: Stamp) -> Result<(), Refusal> {
        stamp.chunks.lods().for_each(|pos| self.insert(plan, pos, stamp.bytes as usize));
        if self.costs.len() > MAX_CHUNKS {
            let message = format!("a client that states its memory may hold {MAX_CHUNKS} chunks");
            return Err(Refusal::new(ErrorCode::TooLarge, message));
        }
        Ok(())
    }

    /// The furthest chunk, if it is further away than `pos`.
    pub fn furthest_beyond(&self, plan: &Plan, pos: LodPos) -> Option<LodPos> {
        let (&(distance, furthest), _) = self.costs.last_key_value()?;
        (distance > plan.distance(pos)).then_some(furthest)
    }
}

fn cost(snapshot_bytes: usize) -> u64 {
    snapshot_bytes as u64 + CHUNK_OVERHEAD_BYTES as u64
}
