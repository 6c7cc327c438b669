//! The `zstd` encoding: a palette, then one zstd frame that holds the packed indices.
//!
//! It takes the chunks that `compact` can't: wide palettes, noise and patterns that repeat at a
//! distance. This module also tells which those are, so that ordinary chunks never pay for both.

use alloc::vec;
use alloc::vec::Vec;

use super::compact::{Chunk, Row};
use super::{Encoding, packed, palette};
use crate::{CHUNK_CELLS, Dense, Indices};

const LEVEL: i32 = 3;

/// With this many changes of value along x, the context model has little to go on, and would take
/// ten times as long as zstd. Terrain has about 3,000.
const NOISE_EDGES: u32 = CHUNK_CELLS as u32 / 2 - 1024;

/// A `compact` packet this short isn't worth a second try.
const SHORT_PACKET_BYTES: usize = 128;

/// A `zstd` packet, or a `compact` one where that is smaller.
pub fn encode_unless_beaten(voxels: &Dense) -> Vec<u8> {
    let edges = |chunk: &Chunk| chunk.rows().map(|row| row.edges.count_ones()).sum::<u32>();
    let chunk = Chunk::new(voxels).filter(|chunk| edges(chunk) < NOISE_EDGES);
    let Some((compact, chunk)) = chunk.and_then(|chunk| Some((chunk.encode()?, chunk))) else {
        return encode(voxels);
    };
    if compact.len() > SHORT_PACKET_BYTES && compact.len() > estimate(chunk.rows()) {
        return core::cmp::min_by_key(compact, encode(voxels), Vec::len);
    }
    compact
}

pub fn decode(frame: &[u8], entries: usize) -> Option<Indices> {
    packed::unpack(&zstd::bulk::decompress(frame, packed::indices_len(entries)).ok()?, entries)
}

fn encode(voxels: &Dense) -> Vec<u8> {
    let mut packet = vec![Encoding::Zstd as u8];
    palette::write_gaps(&mut packet, voxels.palette());
    let mut indices = Vec::new();
    packed::pack(voxels, &mut indices);
    packet.extend(zstd::bulk::compress(&indices, LEVEL).expect("any bytes compress"));
    packet
}

/// A low guess at zstd's size in bytes, from how many rows have a shape not met before.
fn estimate<'a>(rows: impl Iterator<Item = &'a Row>) -> usize {
    let mut seen = [false; 1 << 12];
    let bytes = rows.map(|row| {
        let slot = &mut seen[(row.edges.wrapping_mul(0x9e37_79b1) >> 20) as usize];
        u32::from(!core::mem::replace(slot, true)) * (2 + row.edges.count_ones() / 2)
    });
    bytes.sum::<u32>() as usize
}
