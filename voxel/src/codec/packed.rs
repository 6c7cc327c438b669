//! The `packed` encoding: a fixed-width palette, then fixed-width indices, readable in place.

use alloc::vec::Vec;

use super::Encoding;
use crate::grid::bits::{self, bits_for};
use crate::{CHUNK_CELLS, Dense, Indices, Width};

const HEADER_BYTES: usize = 5;

pub fn encode(voxels: &Dense) -> Vec<u8> {
    let (palette, width) = (voxels.palette(), value_bytes(voxels));
    let mut packet = Vec::with_capacity(len(voxels));
    packet.extend([Encoding::Packed as u8, bits_for(palette.len()) as u8, width as u8]);
    packet.extend((palette.len() as u16).to_le_bytes());
    palette.iter().for_each(|value| packet.extend(&value.to_le_bytes()[..width]));
    pack(voxels, &mut packet);
    packet
}

/// The length of what [`encode`] gives.
pub fn len(voxels: &Dense) -> usize {
    let entries = voxels.palette().len();
    HEADER_BYTES + entries * value_bytes(voxels) + indices_len(entries)
}

/// The length of what [`pack`] appends, for a palette of this many entries.
pub fn indices_len(entries: usize) -> usize {
    CHUNK_CELLS / 8 * bits_for(entries)
}

/// Appends the indices alone.
pub fn pack(voxels: &Dense, out: &mut Vec<u8>) {
    let (entries, start) = (voxels.palette().len(), out.len());
    match voxels.indices() {
        Indices::Wide(cells) => out.extend(cells.iter().flat_map(|index| index.to_le_bytes())),
        Indices::Narrow(cells) => {
            out.resize(start + indices_len(entries), 0);
            bits::pack(&**cells, bits_for(entries), &mut out[start..]);
        }
    }
}

/// Reads what [`pack`] wrote, unless its length is wrong.
pub fn unpack(bytes: &[u8], entries: usize) -> Option<Indices> {
    (bytes.len() == indices_len(entries)).then(|| match bits_for(entries) {
        16 => {
            let mut cells = Indices::zeroed();
            let pairs = cells.iter_mut().zip(bytes.as_chunks().0);
            pairs.for_each(|(index, &bytes)| *index = u16::from_le_bytes(bytes));
            Indices::Wide(cells)
        }
        bits => {
            let mut cells = Indices::zeroed();
            bits::unpack(bytes, bits, &mut *cells);
            Indices::Narrow(cells)
        }
    })
}

fn value_bytes(voxels: &Dense) -> usize {
    Width::of(voxels.palette().last().copied().unwrap_or_default()).bytes()
}
