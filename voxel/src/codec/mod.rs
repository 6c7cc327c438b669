//! Turns one channel of one chunk into a *packet* of bytes, and back.
//!
//! A packet's first byte names its encoding; `docs/codec.md` gives every byte. No packet, however
//! damaged, makes a reader panic or allocate more than one chunk needs. [`Layers`] reads a packet
//! with no allocation at all.
//!
//! ```
//! use voxhold_voxel::{Dense, codec};
//!
//! let ground = Dense::from_fn(|cell| u128::from(cell.to_array()[1] < 8));
//! let packet = codec::encode(&ground);
//! assert!(packet.len() < 10);
//! assert_eq!(codec::palette(&packet)?, [0, 1]);
//! assert_eq!(codec::decode(&packet)?, ground);
//! # Ok::<(), codec::DecodeError>(())
//! ```

mod compact;
mod header;
mod layers;
mod packed;
mod palette;
mod reduce;
#[cfg(feature = "zstd")]
mod squeezed;

use alloc::vec;
use alloc::vec::Vec;

pub use compact::training;
pub use layers::{Layer, LayerReader, Layers};
pub use palette::Palette;
pub use reduce::{Reduced, palette_room, reduce, reduce_to_classes};

use crate::{Dense, Value, varint};
use header::{Encoding, Header};

/// Why a packet can't be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum DecodeError {
    /// The bytes are cut short or contradict each other.
    #[error("the chunk's bytes are truncated or damaged")]
    Damaged,
    /// The first byte names no encoding that this release knows.
    #[error("the chunk is in an unknown encoding; it is damaged, or from a newer release")]
    UnknownEncoding,
    /// The packet is compressed with zstd, which this reader lacks.
    #[error("the chunk is compressed with zstd, which this reader lacks; ask for `packed`")]
    NeedsZstd,
}

/// The smallest packet for these voxels. The palette's order and unused entries make no difference.
pub fn encode(voxels: &Dense) -> Vec<u8> {
    #[cfg(feature = "zstd")]
    return smallest(&normalised(voxels), |voxels| Some(squeezed::encode_unless_beaten(voxels)));
    #[cfg(not(feature = "zstd"))]
    encode_streamable(voxels)
}

/// As [`encode`], but never with zstd, so that [`Layers`] can read the packet.
pub fn encode_streamable(voxels: &Dense) -> Vec<u8> {
    smallest(&normalised(voxels), compact_only)
}

/// A packet with a fixed-width palette and fixed-width indices, which can be read in place.
pub fn encode_packed(voxels: &Dense) -> Vec<u8> {
    packed::encode(&normalised(voxels))
}

/// The packet of a chunk with `value` everywhere.
pub fn encode_uniform(value: Value) -> Vec<u8> {
    let mut packet = vec![Encoding::Uniform as u8];
    varint::write(&mut packet, value);
    packet
}

/// The voxels of a packet in any encoding.
pub fn decode(packet: &[u8]) -> Result<Dense, DecodeError> {
    let Header { encoding, palette, body } = Header::parse(packet)?;
    let palette: Vec<Value> = palette.collect();
    let indices = match encoding {
        Encoding::Uniform => return Ok(Dense::uniform(palette[0])),
        Encoding::Packed => packed::unpack(body, palette.len()),
        Encoding::Compact => compact::decode(body, palette.len()),
        #[cfg(feature = "zstd")]
        Encoding::Zstd => squeezed::decode(body, palette.len()),
        #[cfg(not(feature = "zstd"))]
        Encoding::Zstd => return Err(DecodeError::NeedsZstd),
    };
    indices.and_then(|indices| Dense::new(palette, indices)).ok_or(DecodeError::Damaged)
}

/// The value of a packet in the uniform encoding.
pub fn uniform(packet: &[u8]) -> Option<Value> {
    if Encoding::of(packet) != Ok(Encoding::Uniform) {
        return None;
    }
    Palette::of(packet).ok()?.next()
}

/// The values that a packet holds, in rising order, read without decoding any voxel.
pub fn palette(packet: &[u8]) -> Result<Vec<Value>, DecodeError> {
    Palette::of(packet).map(Iterator::collect)
}

/// Whether only a build with the `zstd` feature can decode this packet.
pub fn needs_zstd(packet: &[u8]) -> bool {
    Encoding::of(packet) == Ok(Encoding::Zstd)
}

/// Whether this packet came from [`reduce`], and so differs from the world's own voxels.
pub fn is_reduced(packet: &[u8]) -> bool {
    packet.first().is_some_and(|tag| tag & header::REDUCED != 0)
}

/// Every encoder below takes its voxels in this form: a rising palette, all of it used.
fn normalised(voxels: &Dense) -> Dense {
    let mut voxels = voxels.clone();
    voxels.normalise();
    voxels
}

/// The smallest of what `compress` makes, `packed` and `uniform`.
fn smallest(voxels: &Dense, compress: fn(&Dense) -> Option<Vec<u8>>) -> Vec<u8> {
    if let [value] = *voxels.palette() {
        return encode_uniform(value);
    }
    let mut packet = compress(voxels)
        .filter(|packet| packet.len() < packed::len(voxels))
        .unwrap_or_else(|| packed::encode(voxels));
    // Packets stay in memory for as long as their chunks do.
    packet.shrink_to_fit();
    packet
}

fn compact_only(voxels: &Dense) -> Option<Vec<u8>> {
    compact::Chunk::new(voxels)?.encode()
}
