//! Moves edits from the journal into chunk records, so that the journal can be trimmed.
//!
//! Each slice is a commit of its own, and edits go on between them. A crash at any point is safe:
//! the journal is trimmed last, and replay skips what a chunk's record already has.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use voxhold_store::{Batch, Key, records};
use voxhold_voxel::{Chunk, ChunkPos};

use crate::outer::Node;
use crate::{Error, World};

/// A journal this long is checkpointed. Replaying one takes about a second.
const JOURNAL_BYTES: usize = 16 << 20;
/// What a journal record costs beside its own bytes, so that many tiny ones count as long too.
const RECORD_OVERHEAD_BYTES: usize = 256;
/// A journal this old is checkpointed, which also re-encodes chunks that have pending edits.
const JOURNAL_AGE: Duration = Duration::from_secs(60);
/// A slice ends at this size or at [`SLICE_RECORDS`], since a flush may have to wait for it.
const SLICE_BYTES: usize = 256 << 10;
const SLICE_RECORDS: usize = 512;

/// The journal's records, oldest first.
#[derive(Default)]
pub(crate) struct Journal {
    /// Each one's version, size and time.
    records: VecDeque<(u64, usize, Duration)>,
    bytes: usize,
}

impl World {
    /// Writes every chunk that has changed since the last checkpoint, and trims the journal.
    pub fn checkpoint(&self) -> Result<(), Error> {
        self.save_chunks().and_then(|version| self.trim_journal(version))
    }

    /// Writes the unsaved chunks. Returns the version up to which the journal is no longer needed.
    pub(crate) fn save_chunks(&self) -> Result<u64, Error> {
        let _alone = self.checkpointing.lock();
        let (version, unsaved) = {
            let visible = self.visible.read();
            (visible.version, visible.outer.unsaved())
        };
        let mut unsaved = unsaved.into_iter().peekable();
        while unsaved.peek().is_some() {
            self.save_slice(&mut unsaved)?;
        }
        Ok(version)
    }

    fn save_slice(&self, unsaved: &mut impl Iterator<Item = ChunkPos>) -> Result<(), Error> {
        let mut batch = Batch::default();
        let (mut nodes, mut saved) = (Vec::new(), Vec::new());
        while batch.bytes() < SLICE_BYTES
            && nodes.len() < SLICE_RECORDS
            && let Some(pos) = unsaved.next()
        {
            let slot = self.map.find(pos).expect("an unsaved chunk is never evicted");
            let chunk = slot.published().expect("an unsaved chunk is loaded");
            let chunk = chunk.folded().map_err(Error::in_chunk(pos))?;
            nodes.push((pos, self.put_chunk(&mut batch, pos, &chunk)));
            let version = chunk.version;
            slot.reshape(self.thinned(pos, chunk)?);
            saved.push((slot, version));
        }
        self.visible.read().outer.put_pages(&mut batch, &self.info, &nodes);
        let chunks = nodes.iter().map(|(pos, _)| *pos);
        self.visible.read().marks.lock().put(&mut batch, self.info.number, chunks);
        self.shared.store.commit(&batch)?;
        self.shared.counters.chunks_saved.fetch_add(nodes.len() as u64, Relaxed);

        let mut visible = self.visible.write();
        for ((pos, node), (slot, version)) in nodes.into_iter().zip(saved) {
            let is_uniform = matches!(node, Node::Uniform(_));
            visible.outer.mark_saved(pos, node, slot.saved(version));
            drop(slot);
            if is_uniform {
                self.map.evict(pos);
            }
        }
        Ok(())
    }

    fn put_chunk(&self, batch: &mut Batch, pos: ChunkPos, chunk: &Chunk) -> Node {
        let key = Key::chunk(self.info.number, pos.into());
        if chunk.is_uniform() {
            if self.visible.read().outer.saved(pos) == Some(&Node::Stored) {
                batch.delete(key);
            }
            return Node::Uniform(Arc::new(chunk.clone()));
        }
        let packets = chunk.channels().iter().map(|channel| channel.packet().into_owned().into());
        batch.put(key, &records::Chunk { version: chunk.version, packets: packets.collect() });
        Node::Stored
    }

    fn trim_journal(&self, up_to: u64) -> Result<(), Error> {
        let _alone = self.checkpointing.lock();
        loop {
            let versions: Vec<u64> = {
                let records = &self.visible.read().journal.records;
                let versions = records.iter().map(|&(version, ..)| version);
                versions.take_while(|&version| version <= up_to).take(SLICE_RECORDS).collect()
            };
            let Some(&version) = versions.last() else { return Ok(()) };
            let mut batch = Batch::default();
            versions
                .iter()
                .for_each(|&version| batch.delete(Key::journal(self.info.number, version)));
            batch.put(Key::progress(self.info.number), &records::Progress { version });
            self.shared.store.commit(&batch)?;
            self.visible.write().journal.drop_oldest(versions.len());
        }
    }
}

impl Journal {
    pub fn push(&mut self, version: u64, bytes: usize, now: Duration) {
        self.records.push_back((version, bytes, now));
        self.bytes += bytes;
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    pub fn is_long(&self) -> bool {
        self.bytes + self.records.len() * RECORD_OVERHEAD_BYTES >= JOURNAL_BYTES
    }

    pub fn is_due(&self, now: Duration) -> bool {
        let is_old = |&(.., written): &(u64, usize, Duration)| now.abs_diff(written) >= JOURNAL_AGE;
        self.is_long() || self.records.front().is_some_and(is_old)
    }

    fn drop_oldest(&mut self, count: usize) {
        self.bytes -= self.records.drain(..count).map(|(_, bytes, _)| bytes).sum::<usize>();
    }
}
