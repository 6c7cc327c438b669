//! A terrain batch as it fills, and its frames.

use std::time::Duration;

use bytes::Bytes;
use voxhold_proto::ChunkSet;
use voxhold_proto::message::{self, server_message::Kind};
use voxhold_proto::payload::terrain::{self, Entry, Snapshot};
use voxhold_voxel::{Chunk, Delta, Effect};

use super::ENTRY_BYTES;
use crate::live::write_message;

#[derive(Default)]
pub struct Batch {
    entries: terrain::Writer,
    /// Kept chunks and their version, held back so that a region's can share one entry.
    kept: Vec<(ChunkSet, u64)>,
    /// The chunks that its acknowledgement lands.
    pub flying: Vec<ChunkSet>,
    /// When it first had entries but was held back for more.
    pub waiting_since: Option<Duration>,
}

/// Room to lay a chunk out as a snapshot.
#[derive(Default)]
pub struct Layout {
    packets: Vec<u8>,
    pending: Delta,
}

impl Batch {
    pub fn len(&self) -> usize {
        self.entries.bytes.len() + self.kept.len() * ENTRY_BYTES
    }

    pub fn reserve(&mut self, bytes: usize) {
        self.entries.bytes.reserve(bytes.saturating_sub(self.len()));
    }

    pub fn push(&mut self, chunks: ChunkSet, entry: Entry<'_>) {
        if chunks.mask == 0 {
            return;
        }
        match entry {
            Entry::Keep(version) => {
                let mut known = self.kept.iter_mut();
                match known.find(|(known, at)| (known.region, *at) == (chunks.region, version)) {
                    Some((known, _)) => known.mask |= chunks.mask,
                    None => self.kept.push((chunks, version)),
                }
            }
            // What replaces a chunk must come before its unload.
            Entry::Unload => {
                self.write_kept();
                self.entries.push(chunks, entry);
            }
            _ => self.entries.push(chunks, entry),
        }
        match self.flying.last_mut() {
            _ if matches!(entry, Entry::Unload) => {}
            Some(last) if last.region == chunks.region => last.mask |= chunks.mask,
            _ => self.flying.push(chunks),
        }
    }

    /// Appends the batch as `last`, after as many parts as frames of this payload call for.
    pub fn write(&mut self, out: &mut Vec<u8>, last: message::Terrain, payload_bytes: usize) {
        self.write_kept();
        let mut entries = Bytes::from(std::mem::take(&mut self.entries).bytes);
        while entries.len() > payload_bytes {
            let part =
                message::Terrain { entries: entries.split_to(payload_bytes), ..Default::default() };
            write_message(out, 0, Kind::Terrain(part));
        }
        write_message(out, 0, Kind::Terrain(message::Terrain { entries, ..last }));
    }

    fn write_kept(&mut self) {
        self.kept.sort_unstable_by_key(|(chunks, version)| (chunks.region, *version));
        for (chunks, version) in self.kept.drain(..) {
            self.entries.push(chunks, Entry::Keep(version));
        }
    }
}

impl Layout {
    pub fn snapshot(&mut self, chunk: &Chunk) -> Snapshot<'_> {
        self.packets.clear();
        self.pending = Delta::default();
        for (channel, voxels) in (0..=u8::MAX).zip(chunk.channels()) {
            terrain::push_packet(&mut self.packets, &voxels.packet());
            voxels
                .pending()
                .for_each(|(cell, value)| self.pending.push(Effect::Set { channel, cell, value }));
        }
        Snapshot::new(chunk.version, &self.packets, (&self.pending).into())
    }
}
