//! Turns one channel of one chunk into a *packet* of bytes, and back.
//!
//! A packet's first byte names its encoding; `docs/codec.md` gives every byte. No packet, however
//! damaged, makes a reader panic or allocate more than one chunk needs.
//!
//! ```
//! use voxhold_voxel::{Dense, codec};
//!
//! let ground = Dense::from_fn(|cell| u128::from(cell.to_array()[1] < 8));
//! let packet = codec::encode(&ground);
//! assert_eq!(codec::palette(&packet)?, [0, 1]);
//! assert_eq!(codec::decode(&packet)?, ground);
//! # Ok::<(), codec::DecodeError>(())
//! ```

mod header;
mod packed;
#[cfg(feature = "zstd")]
mod squeezed;
#[cfg(test)]
mod tests;

use alloc::vec;
use alloc::vec::Vec;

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
    let mut voxels = voxels.clone();
    voxels.normalise();
    if let [value] = *voxels.palette() {
        return encode_uniform(value);
    }
    let packet = packed::encode(&voxels);
    #[cfg(feature = "zstd")]
    let packet = core::cmp::min_by_key(packet, squeezed::encode(&voxels), Vec::len);
    packet
}

/// The packet of a chunk with `value` everywhere.
pub fn encode_uniform(value: Value) -> Vec<u8> {
    let mut packet = vec![Encoding::Uniform as u8];
    varint::write(&mut packet, value);
    packet
}

/// A packet with a fixed-width palette and fixed-width indices, which can be read in place.
pub fn encode_packed(voxels: &Dense) -> Vec<u8> {
    let mut voxels = voxels.clone();
    voxels.normalise();
    packed::encode(&voxels)
}

/// The voxels of a packet in any encoding.
pub fn decode(packet: &[u8]) -> Result<Dense, DecodeError> {
    let header = Header::parse(packet)?;
    let palette: Vec<Value> = header.palette.clone().collect();
    let indices = match header.encoding {
        Encoding::Uniform => return Ok(Dense::uniform(palette[0])),
        Encoding::Packed => packed::unpack(header.body, palette.len())?,
        #[cfg(feature = "zstd")]
        Encoding::Zstd => squeezed::decode(header.body, palette.len())?,
        #[cfg(not(feature = "zstd"))]
        Encoding::Zstd => return Err(DecodeError::NeedsZstd),
    };
    Dense::new(palette, indices).ok_or(DecodeError::Damaged)
}

/// The value of a packet in the uniform encoding.
pub fn uniform(packet: &[u8]) -> Option<Value> {
    if Encoding::of(packet) != Ok(Encoding::Uniform) {
        return None;
    }
    Header::parse(packet).ok()?.palette.next()
}

/// The values that a packet holds, in rising order, read without decoding any voxel.
pub fn palette(packet: &[u8]) -> Result<Vec<Value>, DecodeError> {
    Ok(Header::parse(packet)?.palette.collect())
}

/// Whether only a build with the `zstd` feature can decode this packet.
pub fn needs_zstd(packet: &[u8]) -> bool {
    Encoding::of(packet) == Ok(Encoding::Zstd)
}
