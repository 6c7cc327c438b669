//! The `packed` encoding: a fixed-width palette, then fixed-width indices.

use alloc::vec;
use alloc::vec::Vec;

use super::Encoding;
use crate::{CHUNK_CELLS, Dense, Indices, Width};

pub fn index_bits(entries: usize) -> usize {
    [1, 2, 3, 4, 8].into_iter().find(|bits| entries <= 1 << bits).unwrap_or(16)
}

pub fn indices_len(entries: usize) -> usize {
    CHUNK_CELLS / 8 * index_bits(entries)
}

pub fn len(voxels: &Dense) -> usize {
    let palette = voxels.palette();
    5 + palette.len() * Width::of(palette[palette.len() - 1]).bytes() + indices_len(palette.len())
}

pub fn encode(voxels: &Dense) -> Vec<u8> {
    let palette = voxels.palette();
    let width = Width::of(palette[palette.len() - 1]).bytes();
    let mut packet = vec![Encoding::Packed as u8, index_bits(palette.len()) as u8, width as u8];
    packet.extend((palette.len() as u16).to_le_bytes());
    palette.iter().for_each(|value| packet.extend(&value.to_le_bytes()[..width]));
    pack(voxels, &mut packet);
    packet
}

pub fn pack(voxels: &Dense, out: &mut Vec<u8>) {
    let bits = index_bits(voxels.palette().len());
    match voxels.indices() {
        Indices::Wide(cells) => out.extend(cells.iter().flat_map(|index| index.to_le_bytes())),
        Indices::Narrow(cells) => cells.chunks(8).for_each(|eight| {
            let word = eight.iter().rfold(0, |word, &index| word << bits | u64::from(index));
            out.extend(&word.to_le_bytes()[..bits]);
        }),
    }
}

pub fn unpack(bytes: &[u8], entries: usize) -> Option<Indices> {
    let bits = index_bits(entries);
    if bytes.len() != CHUNK_CELLS / 8 * bits {
        return None;
    }
    if bits == 16 {
        let mut cells = Indices::zeroed();
        cells.iter_mut().zip(bytes.as_chunks().0).for_each(|(to, &b)| *to = u16::from_le_bytes(b));
        return Some(Indices::Wide(cells));
    }
    let mut cells = Indices::zeroed();
    for (eight, bytes) in cells.chunks_mut(8).zip(bytes.chunks(bits)) {
        let word = bytes.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte));
        for (at, index) in eight.iter_mut().enumerate() {
            *index = (word >> (at * bits) & ((1 << bits) - 1)) as u8;
        }
    }
    Some(Indices::Narrow(cells))
}

pub fn unpack_row(bytes: &[u8], bits: usize, row: &mut [u8]) {
    for (eight, bytes) in row.chunks_mut(8).zip(bytes.chunks(bits)) {
        let word = bytes.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte));
        for (at, index) in eight.iter_mut().enumerate() {
            *index = (word >> (at * bits) & ((1 << bits) - 1)) as u8;
        }
    }
}
