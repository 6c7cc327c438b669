//! Numbers for operators.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::World;

/// Running totals for all worlds, since they were opened.
#[derive(Debug, Default)]
pub struct Counters {
    /// Edits that changed something.
    pub commits: AtomicU64,
    /// Voxels that they changed.
    pub voxels_changed: AtomicU64,
    /// Groups of edits written to the store.
    pub flushes: AtomicU64,
    /// Chunks read from the store.
    pub chunks_read: AtomicU64,
    /// Chunks that a generator made.
    pub chunks_generated: AtomicU64,
    /// Chunks that were downsampled into a coarser level.
    pub chunks_downsampled: AtomicU64,
    /// Chunks that checkpoints wrote.
    pub chunks_saved: AtomicU64,
    /// Chunks dropped to keep within the residency budget.
    pub chunks_evicted: AtomicU64,
}

/// One world at one moment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WorldStats {
    /// The last durable commit.
    pub version: u64,
    /// Chunks in memory.
    pub resident_chunks: usize,
    /// What the next start would have to replay.
    pub journal_bytes: usize,
    /// What history counts for against its cap.
    pub history_bytes: u64,
}

impl Counters {
    pub(crate) fn count_edit(&self, changed: u64) {
        self.commits.fetch_add((changed > 0).into(), Relaxed);
        self.voxels_changed.fetch_add(changed, Relaxed);
    }
}

impl World {
    /// The world's present figures.
    pub fn stats(&self) -> WorldStats {
        let resident_chunks = self.map.len();
        let history_bytes = self.history.lock().bytes();
        let visible = self.visible.read();
        WorldStats {
            version: visible.version,
            resident_chunks,
            history_bytes,
            journal_bytes: visible.journal.bytes(),
        }
    }
}
