//! Chunks and their versions: what a client kept, and what an edit reached.

use alloc::vec::Vec;

use voxhold_voxel::varint;

use super::cursor::Cursor;
use crate::{ChunkSet, Refusal};

/// No stamp takes more bytes than this.
const STAMP_BYTES: usize = 56;

/// Chunks that share a version.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stamp {
    /// Which chunks.
    pub chunks: ChunkSet,
    /// The commit that they are at.
    pub version: u64,
    /// The size of each one's snapshot, from a client that stated its memory. Otherwise 0.
    pub bytes: u32,
}

/// Packs stamps into as many payloads of at most `limit` bytes as they need, merging those that
/// differ only in their chunks.
pub fn write(mut stamps: Vec<Stamp>, limit: usize) -> impl Iterator<Item = Vec<u8>> {
    let key = |stamp: &Stamp| (stamp.chunks.region, stamp.version, stamp.bytes);
    stamps.sort_unstable_by_key(key);
    stamps.dedup_by(|next, kept| {
        let same = key(next) == key(kept);
        if same {
            kept.chunks.mask |= next.chunks.mask;
        }
        same
    });
    let mut stamps = stamps.into_iter();
    core::iter::from_fn(move || {
        let mut out = Writer::default();
        while out.has_room(limit) {
            let Some(stamp) = stamps.next() else { break };
            out.push(stamp);
        }
        (!out.bytes.is_empty()).then_some(out.bytes)
    })
}

/// Joins stamps into a payload as they come, with no sorting and no merging.
#[derive(Debug, Default)]
pub struct Writer {
    cursor: Cursor,
    /// The payload so far.
    pub bytes: Vec<u8>,
}

impl Writer {
    /// Whether any next stamp leaves the payload within `limit` bytes.
    pub fn has_room(&self, limit: usize) -> bool {
        self.bytes.len() + STAMP_BYTES <= limit
    }

    /// Adds a stamp.
    pub fn push(&mut self, stamp: Stamp) {
        self.cursor.write_set(&mut self.bytes, u8::from(stamp.bytes != 0), stamp.chunks);
        varint::write(&mut self.bytes, stamp.version);
        if stamp.bytes != 0 {
            varint::write(&mut self.bytes, stamp.bytes);
        }
    }
}

/// Each stamp of a payload.
pub fn read(payload: &[u8]) -> impl Iterator<Item = Result<Stamp, Refusal>> {
    let mut cursor = Cursor::default();
    super::items(payload, "stamps", move |input| {
        let (kind, chunks) = cursor.read_set(input)?;
        let version = varint::read(input)?;
        let bytes = match kind {
            0 => 0,
            1 => varint::read(input)?,
            _ => return None,
        };
        Some(Stamp { chunks, version, bytes })
    })
}
