//! The client's own edits, laid over the replica until the server has settled them.
//!
//! They never change the replica, so undoing one is forgetting it.

use alloc::vec::Vec;

use voxhold_proto::payload::ops::Op;
use voxhold_voxel::{ChunkPos, Delta, Effect};

use crate::{Map, RequestId};

/// A server refuses an operation on more chunks than this, so it isn't worth predicting.
const MAX_CHUNKS: u128 = 1 << 14;

#[derive(Debug, Default)]
pub struct Predictions(Map<ChunkPos, Vec<Prediction>>);

/// What one edit does to one chunk.
#[derive(Debug)]
struct Prediction {
    request: RequestId,
    /// The version of the chunk that includes the edit, once the server has said.
    until: Option<u64>,
    delta: Delta,
}

impl Predictions {
    /// Predicts an edit on the chunks that are `held`, and returns those that it touches.
    pub fn add(
        &mut self,
        request: RequestId,
        ops: &[Op],
        held: impl Fn(ChunkPos) -> bool,
    ) -> Vec<ChunkPos> {
        let mut touched = Vec::new();
        for op in ops.iter().filter(|op| op.area.chunks().volume() <= MAX_CHUNKS) {
            for pos in op.area.chunks().iter().filter(|&pos| held(pos)) {
                let Some(area) = op.area.cells_in(pos) else { continue };
                let list = self.0.entry(pos).or_default();
                let mut prediction =
                    list.pop_if(|last| last.request == request).unwrap_or_else(|| {
                        touched.push(pos);
                        Prediction { request, until: None, delta: Delta::default() }
                    });
                let Op { channel, value, .. } = *op;
                prediction.delta.push(match op.single() {
                    Some(at) => Effect::Set { channel, cell: at.cell(), value },
                    None => Effect::Fill { channel, area, value },
                });
                list.push(prediction);
            }
        }
        touched
    }

    /// The predicted effects on a chunk, oldest first.
    pub fn effects(&self, pos: ChunkPos) -> impl Iterator<Item = Effect<'_>> {
        self.0.get(&pos).into_iter().flatten().flat_map(|prediction| prediction.delta.iter())
    }

    /// Notes the chunk's version from which an edit needs no prediction.
    pub fn expire_at(&mut self, pos: ChunkPos, request: RequestId, version: u64) {
        let mut list = self.0.get_mut(&pos).into_iter().flatten();
        if let Some(prediction) = list.find(|prediction| prediction.request == request) {
            prediction.until.get_or_insert(version);
        }
    }

    /// Drops the predictions that a chunk at `version` has no use for. Says if there were any.
    pub fn settle(&mut self, pos: ChunkPos, version: impl FnOnce() -> u64) -> bool {
        let Some(list) = self.0.get_mut(&pos) else { return false };
        let (before, version) = (list.len(), version());
        list.retain(|prediction| prediction.until.is_none_or(|until| until > version));
        let after = list.len();
        if after == 0 {
            self.0.remove(&pos);
        }
        after < before
    }
}
