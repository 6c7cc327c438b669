//! The arena's chunks, end to end with no gaps, so that its room never fragments.
//!
//! A record is a header, the snapshot's packets, then effects: the snapshot's own, and after them
//! the overlay. Flash keeps the same bytes.

use core::ops::Range;

use voxhold_proto::limits::CHUNK_OVERHEAD_BYTES;
use voxhold_proto::payload::Effects;
use voxhold_proto::payload::terrain::Snapshot;
use voxhold_voxel::{ChunkPos, varint};

use crate::Rejected;

/// Exactly what the server counts for a chunk besides its snapshot.
const HEADER_BYTES: usize = CHUNK_OVERHEAD_BYTES;
/// Six bytes for each axis hold every chunk of a world.
const AXIS_BYTES: usize = 6;
const VERSION: usize = 3 * AXIS_BYTES;
/// The 16-bit lengths of the packets and of all effects.
const PACKETS: usize = VERSION + 8;
const EFFECTS: usize = PACKETS + 2;
/// The overlay's length, with the flags above it.
const OVERLAY: usize = EFFECTS + 2;
const OVERLAY_MASK: usize = (1 << 14) - 1;

pub struct Records {
    bytes: &'static mut [u8],
    used: usize,
}

#[derive(Clone, Copy)]
pub struct Record<'a> {
    header: &'a [u8; HEADER_BYTES],
    /// The header and all that follows it.
    pub bytes: &'a [u8],
}

#[derive(Clone, Copy)]
pub enum Flag {
    /// The pager has this very version.
    Saved = 1 << 14,
    /// A fresh snapshot has been asked for.
    Refreshing = 1 << 15,
}

impl Records {
    pub fn new(bytes: &'static mut [u8]) -> Self {
        Self { bytes, used: 0 }
    }

    pub fn clear(&mut self) {
        self.used = 0;
    }

    pub fn usage(&self) -> (usize, usize) {
        (self.used, self.bytes.len())
    }

    pub fn iter(&self) -> impl Iterator<Item = Record<'_>> {
        let mut rest = &self.bytes[..self.used];
        core::iter::from_fn(move || Record::take(&mut rest))
    }

    pub fn find(&self, pos: ChunkPos) -> Option<Record<'_>> {
        Record::take(&mut self.bytes.get(self.locate(pos)?)?)
    }

    /// Adds a chunk that isn't held.
    pub fn push(&mut self, pos: ChunkPos, snapshot: Snapshot<'_>) -> Result<(), Rejected> {
        let (packets, effects) = (snapshot.joined_packets(), snapshot.effects.as_bytes());
        let key = key(pos).filter(|_| snapshot.bytes() <= u16::MAX.into()).ok_or(Rejected)?;
        let end = self.used + HEADER_BYTES + snapshot.bytes();
        let record = self.bytes.get_mut(self.used..end).ok_or(Rejected)?;
        let (header, body) = record.split_first_chunk_mut().ok_or(Rejected)?;
        set_field(header, PACKETS, packets.len());
        set_field(header, EFFECTS, effects.len());
        set_field(header, OVERLAY, 0);
        header[..VERSION].copy_from_slice(&key);
        header[VERSION..PACKETS].copy_from_slice(&snapshot.version.to_le_bytes());
        body[..packets.len()].copy_from_slice(packets);
        body[packets.len()..].copy_from_slice(effects);
        self.used = end;
        Ok(())
    }

    /// Adds to a chunk's overlay, which the caller keeps under 16 KiB.
    pub fn append(&mut self, pos: ChunkPos, version: u64, effects: &[u8]) -> Result<(), Rejected> {
        let (place, added) = (self.locate(pos).ok_or(Rejected)?, effects.len());
        if self.used + added > self.bytes.len() || place.len() + added > u16::MAX.into() {
            return Err(Rejected);
        }
        self.bytes.copy_within(place.end..self.used, place.end + added);
        self.bytes[place.end..][..added].copy_from_slice(effects);
        self.used += added;
        let header = self.bytes[place].first_chunk_mut().ok_or(Rejected)?;
        set_field(header, EFFECTS, field(header, EFFECTS) + added);
        set_field(header, OVERLAY, (field(header, OVERLAY) & !(Flag::Saved as usize)) + added);
        header[VERSION..PACKETS].copy_from_slice(&version.to_le_bytes());
        Ok(())
    }

    pub fn remove(&mut self, pos: ChunkPos) {
        if let Some(place) = self.locate(pos) {
            self.bytes.copy_within(place.end..self.used, place.start);
            self.used -= place.len();
        }
    }

    pub fn raise(&mut self, pos: ChunkPos, flag: Flag) -> Result<(), Rejected> {
        let place = self.locate(pos).ok_or(Rejected)?;
        let header = self.bytes[place].first_chunk_mut().ok_or(Rejected)?;
        set_field(header, OVERLAY, field(header, OVERLAY) | flag as usize);
        Ok(())
    }

    /// Raises or lowers a flag on every chunk.
    pub fn set_everywhere(&mut self, flag: Flag, raised: bool) {
        let mut start = 0;
        while let Some(header) = self.bytes[start..self.used].first_chunk_mut() {
            let lowered = field(header, OVERLAY) & !(flag as usize);
            set_field(header, OVERLAY, lowered | if raised { flag as usize } else { 0 });
            start += length(header);
        }
    }

    fn locate(&self, pos: ChunkPos) -> Option<Range<usize>> {
        let (key, mut start) = (key(pos)?, 0);
        for record in self.iter() {
            let end = start + record.bytes.len();
            if record.header[..VERSION] == key {
                return Some(start..end);
            }
            start = end;
        }
        None
    }
}

impl<'a> Record<'a> {
    /// Takes one record off the front of any bytes.
    pub fn take(input: &mut &'a [u8]) -> Option<Self> {
        let header = input.first_chunk()?;
        Some(Self { header, bytes: input.split_off(..length(header))? })
    }

    pub fn pos(self) -> ChunkPos {
        let axis = |axis: usize| {
            let mut bytes = [0; 8];
            bytes[8 - AXIS_BYTES..]
                .copy_from_slice(&self.header[axis * AXIS_BYTES..][..AXIS_BYTES]);
            i64::from_le_bytes(bytes) >> (8 * (8 - AXIS_BYTES))
        };
        ChunkPos::new(axis(0), axis(1), axis(2))
    }

    pub fn version(self) -> u64 {
        u64::from_le_bytes(core::array::from_fn(|byte| self.header[VERSION + byte]))
    }

    pub fn has(self, flag: Flag) -> bool {
        field(self.header, OVERLAY) & flag as usize != 0
    }

    pub fn body_bytes(self) -> usize {
        self.bytes.len() - HEADER_BYTES
    }

    pub fn overlay_bytes(self) -> usize {
        field(self.header, OVERLAY) & OVERLAY_MASK
    }

    /// The packet of the block channel.
    pub fn blocks(self) -> &'a [u8] {
        varint::read_bytes(&mut self.split().0).unwrap_or_default()
    }

    pub fn snapshot(self) -> Option<Snapshot<'a>> {
        let (packets, effects) = self.split();
        Some(Snapshot::new(self.version(), packets, Effects::new(effects)?))
    }

    fn split(self) -> (&'a [u8], &'a [u8]) {
        self.bytes[HEADER_BYTES..].split_at(field(self.header, PACKETS))
    }
}

/// How a header names `pos`, unless that is outside every world.
fn key(pos: ChunkPos) -> Option<[u8; VERSION]> {
    let mut key = [0; VERSION];
    for (bytes, axis) in key.as_chunks_mut::<AXIS_BYTES>().0.iter_mut().zip(pos.to_array()) {
        matches!(axis >> (8 * AXIS_BYTES - 1), 0 | -1).then_some(())?;
        bytes.copy_from_slice(&axis.to_le_bytes()[..AXIS_BYTES]);
    }
    Some(key)
}

fn length(header: &[u8; HEADER_BYTES]) -> usize {
    HEADER_BYTES + field(header, PACKETS) + field(header, EFFECTS)
}

#[inline(always)]
fn field(header: &[u8; HEADER_BYTES], at: usize) -> usize {
    u16::from_le_bytes([header[at], header[at + 1]]).into()
}

#[inline(always)]
fn set_field(header: &mut [u8; HEADER_BYTES], at: usize, value: usize) {
    [header[at], header[at + 1]] = (value as u16).to_le_bytes();
}
