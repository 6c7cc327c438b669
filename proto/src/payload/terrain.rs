//! The entries of a terrain batch. Each applies to a set of chunks, so open sky costs next to nothing.

use alloc::vec::Vec;

use voxhold_voxel::{codec, varint};

use super::Effects;
use super::cursor::Cursor;
use crate::{ChunkSet, ErrorCode, Refusal};

const SNAPSHOT: u8 = 0;
const SNAPSHOT_WITH_EFFECTS: u8 = 1;
const KEEP: u8 = 2;
const UNLOAD: u8 = 3;
const FAILED: u8 = 4;
const KEEP_EDITED: u8 = 5;

/// What happens to a set of chunks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Entry<'a> {
    /// They hold these voxels. Only a uniform snapshot stands for more than one chunk.
    Snapshot(Snapshot<'a>),
    /// They last changed at this version, so the copies that the client kept are current.
    Keep(u64),
    /// The client should drop them.
    Unload,
    /// The server can't read them.
    Failed(ErrorCode),
}

/// The voxels of a chunk: a packet for each channel, and effects to apply on top.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Snapshot<'a> {
    /// The last commit that changed the chunk.
    pub version: u64,
    /// Edits that the packets don't have.
    pub effects: Effects<'a>,
    packets: &'a [u8],
}

impl<'a> Snapshot<'a> {
    /// A snapshot of packets that [`push_packet`] joined.
    pub fn new(version: u64, packets: &'a [u8], effects: Effects<'a>) -> Self {
        Self { version, effects, packets }
    }

    /// Each channel's packet, in the world's order.
    pub fn packets(mut self) -> impl Iterator<Item = &'a [u8]> {
        core::iter::from_fn(move || varint::read_bytes(&mut self.packets))
    }

    /// The packets, still joined.
    pub fn joined_packets(self) -> &'a [u8] {
        self.packets
    }

    /// The size that counts against a client's memory.
    pub fn bytes(self) -> usize {
        self.packets.len() + self.effects.as_bytes().len()
    }

    fn is_uniform(self) -> bool {
        self.effects.as_bytes().is_empty() && self.packets().all(|it| codec::uniform(it).is_some())
    }
}

/// Appends the next channel's packet, for [`Snapshot::new`].
pub fn push_packet(packets: &mut Vec<u8>, packet: &[u8]) {
    varint::write_bytes(packets, packet);
}

/// Joins entries into a payload.
#[derive(Debug, Default)]
pub struct Writer {
    cursor: Cursor,
    /// The payload so far.
    pub bytes: Vec<u8>,
}

impl Writer {
    /// Adds an entry for `chunks`, which is not empty.
    pub fn push(&mut self, chunks: ChunkSet, entry: Entry<'_>) {
        let (cursor, out) = (&mut self.cursor, &mut self.bytes);
        match entry {
            Entry::Snapshot(Snapshot { version, effects, packets }) => {
                let effects = effects.as_bytes();
                let kind = if effects.is_empty() { SNAPSHOT } else { SNAPSHOT_WITH_EFFECTS };
                cursor.write_set(out, kind, chunks);
                varint::write(out, version);
                out.extend_from_slice(packets);
                if !effects.is_empty() {
                    varint::write_bytes(out, effects);
                }
            }
            Entry::Keep(0) => cursor.write_set(out, KEEP, chunks),
            Entry::Keep(version) => {
                cursor.write_set(out, KEEP_EDITED, chunks);
                varint::write(out, version);
            }
            Entry::Unload => cursor.write_set(out, UNLOAD, chunks),
            Entry::Failed(code) => {
                cursor.write_set(out, FAILED, chunks);
                out.push(code as u8);
            }
        }
    }
}

/// Each entry of a payload from a world with that many `channels`. Coarse chunks have only one.
pub fn read(
    payload: &[u8],
    channels: usize,
) -> impl Iterator<Item = Result<(ChunkSet, Entry<'_>), Refusal>> {
    let mut cursor = Cursor::default();
    super::items(payload, "terrain", move |input| {
        let (kind, chunks) = cursor.read_set(input)?;
        let entry = match kind {
            SNAPSHOT | SNAPSHOT_WITH_EFFECTS => {
                let channels = if chunks.region.level() == 0 { channels } else { 1 };
                let snapshot = read_snapshot(input, channels, kind == SNAPSHOT_WITH_EFFECTS)?;
                let sound = chunks.mask.is_power_of_two() || snapshot.is_uniform();
                sound.then_some(Entry::Snapshot(snapshot))?
            }
            KEEP => Entry::Keep(0),
            KEEP_EDITED => Entry::Keep(varint::read(input)?),
            UNLOAD => Entry::Unload,
            FAILED => {
                let code = i32::from(*input.split_off_first()?);
                Entry::Failed(code.try_into().unwrap_or_default())
            }
            _ => return None,
        };
        Some((chunks, entry))
    })
}

fn read_snapshot<'a>(input: &mut &'a [u8], channels: usize, edited: bool) -> Option<Snapshot<'a>> {
    let version = varint::read(input)?;
    let start = *input;
    (0..channels).try_for_each(|_| varint::read_bytes(input).map(drop))?;
    let packets = &start[..start.len() - input.len()];
    let effects =
        if edited { Effects::new(varint::read_bytes(input)?)? } else { Effects::default() };
    Some(Snapshot { version, effects, packets })
}
