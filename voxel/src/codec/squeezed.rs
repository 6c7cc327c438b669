//! The `zstd` encoding: a palette, then one zstd frame that holds the packed indices.

use alloc::vec;
use alloc::vec::Vec;

use super::{DecodeError, Encoding, packed};
use crate::{CHUNK_CELLS, Dense, Indices, varint};

pub fn encode(voxels: &Dense) -> Vec<u8> {
    let mut packet = vec![Encoding::Zstd as u8];
    varint::write(&mut packet, voxels.palette().len() as u64);
    let mut last = 0;
    for &value in voxels.palette() {
        varint::write(&mut packet, value - core::mem::replace(&mut last, value));
    }
    let mut indices = Vec::new();
    packed::pack(voxels, &mut indices);
    packet.extend(zstd::bulk::compress(&indices, 3).expect("any bytes compress"));
    packet
}

pub fn decode(frame: &[u8], entries: usize) -> Result<Indices, DecodeError> {
    let bytes = zstd::bulk::decompress(frame, CHUNK_CELLS / 8 * packed::index_bits(entries));
    packed::unpack(&bytes.map_err(|_| DecodeError::Damaged)?, entries)
}
