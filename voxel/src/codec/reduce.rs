//! Caps a chunk's index bits for a small client, by merging its rarest materials into others.

use alloc::vec;
use alloc::vec::Vec;
use core::cmp::Reverse;

use super::{compact_only, header, normalised, packed, smallest};
use crate::{AIR, CHUNK_CELLS, Cell, Class, Dense, Value};

/// Voxels that [`reduce`] changed. Their packets are marked; see [`is_reduced`](super::is_reduced).
#[derive(Clone, Debug)]
pub struct Reduced(Dense);

/// Fits a chunk's materials into indices of at most `max_bits`, or gives `None` if they fit already.
///
/// The commonest materials stay, and each other one becomes the nearest in colour among those of
/// its own class, so no voxel changes class. `look` gives a material's colour and class. The cap is
/// rounded down to 8, 4, 3 or 2 bits, and is never less than 2, which the four classes need.
pub fn reduce(
    voxels: &Dense,
    max_bits: u8,
    look: impl Fn(Value) -> ([u8; 3], Class),
) -> Option<Reduced> {
    merge(voxels, palette_room(max_bits), look)
}

/// The furthest that [`reduce`] can be taken: one material is left of each class.
pub fn reduce_to_classes(
    voxels: &Dense,
    look: impl Fn(Value) -> ([u8; 3], Class),
) -> Option<Reduced> {
    merge(voxels, 1, look)
}

/// How many materials [`reduce`] leaves room for under this cap.
pub fn palette_room(max_bits: u8) -> usize {
    1 << [8, 4, 3].into_iter().find(|&bits| bits <= max_bits).unwrap_or(2)
}

fn merge(voxels: &Dense, room: usize, look: impl Fn(Value) -> ([u8; 3], Class)) -> Option<Reduced> {
    let mut voxels = normalised(voxels);
    if voxels.palette().len() <= room {
        return None;
    }
    let mut counts = vec![0u32; voxels.palette().len()];
    (0..CHUNK_CELLS).for_each(|cell| counts[voxels.indices().get(Cell::from_index(cell))] += 1);
    let entry = |(index, &value)| {
        let (color, class) = look(value);
        Entry { index, value, color, class }
    };
    let mut entries: Vec<Entry> = voxels.palette().iter().enumerate().map(entry).collect();
    // Air leads, as clients know it by its id. Then the leader of each class goes to the front.
    entries.sort_by_key(|entry| (entry.value != AIR.into(), Reverse(counts[entry.index])));
    let mut led = [false; 4];
    let (mut entries, followers): (Vec<_>, Vec<_>) = entries
        .into_iter()
        .partition(|entry| !core::mem::replace(&mut led[entry.class as usize], true));
    let room = room.max(entries.len());
    entries.extend(followers);

    let (kept, merged) = entries.split_at(room);
    for entry in merged {
        let peers = kept.iter().filter(|peer| peer.class == entry.class);
        let nearest = peers.min_by_key(|peer| distance(peer.color, entry.color));
        voxels.palette_mut()[entry.index] = nearest.expect("each class keeps its leader").value;
    }
    voxels.normalise();
    Some(Reduced(voxels))
}

impl Reduced {
    /// The voxels that are left.
    pub fn voxels(&self) -> &Dense {
        &self.0
    }

    /// As [`encode_packed`](super::encode_packed).
    pub fn encode_packed(&self) -> Vec<u8> {
        marked(packed::encode(&self.0))
    }

    /// As [`encode_streamable`](super::encode_streamable).
    pub fn encode_streamable(&self) -> Vec<u8> {
        marked(smallest(&self.0, compact_only))
    }
}

struct Entry {
    index: usize,
    value: Value,
    color: [u8; 3],
    class: Class,
}

fn marked(mut packet: Vec<u8>) -> Vec<u8> {
    packet[0] |= header::REDUCED;
    packet
}

/// Squared distance in sRGB, weighted roughly as the eye weighs red, green and blue.
fn distance(a: [u8; 3], b: [u8; 3]) -> u32 {
    let weights = [3, 4, 2];
    (0..3).map(|axis| weights[axis] * u32::from(a[axis].abs_diff(b[axis])).pow(2)).sum()
}
