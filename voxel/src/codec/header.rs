//! The start of a packet: its encoding and its palette, validated once and then read in place.

use super::{DecodeError, Palette, packed};
use crate::grid::bits::bits_for;
use crate::{Width, varint};

/// The bit of the first byte that marks a packet as reduced.
pub const REDUCED: u8 = 0x80;

/// The rest of the first byte.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    Uniform = 0,
    Packed = 1,
    Zstd = 2,
    Compact = 3,
}

impl Encoding {
    pub fn of(packet: &[u8]) -> Result<Self, DecodeError> {
        let tag = packet.first().ok_or(DecodeError::Damaged)? & !REDUCED;
        let known = [Self::Uniform, Self::Packed, Self::Zstd, Self::Compact];
        known.get(usize::from(tag)).copied().ok_or(DecodeError::UnknownEncoding)
    }
}

/// A packet, split into its parts. The palette is whole and not empty.
pub struct Header<'a> {
    pub encoding: Encoding,
    pub palette: Palette<'a>,
    pub body: &'a [u8],
}

impl<'a> Header<'a> {
    pub fn parse(packet: &'a [u8]) -> Result<Self, DecodeError> {
        Self::after_tag(Encoding::of(packet)?, &packet[1..]).ok_or(DecodeError::Damaged)
    }

    fn after_tag(encoding: Encoding, mut body: &'a [u8]) -> Option<Self> {
        let palette = match encoding {
            Encoding::Uniform => {
                Palette::single(varint::read(&mut body).filter(|_| body.is_empty())?)
            }
            Encoding::Packed => {
                let [bits, width, low, high] = body.split_off(..4)?.try_into().ok()?;
                let entries = usize::from(u16::from_le_bytes([low, high]));
                let palette =
                    Palette::read_fixed(&mut body, entries, Width::from_bytes(width.into())?)?;
                let sound = usize::from(bits) == bits_for(entries)
                    && body.len() == packed::indices_len(entries);
                sound.then_some(palette)?
            }
            Encoding::Zstd | Encoding::Compact => Palette::read_gaps(&mut body)?,
        };
        Some(Self { encoding, palette, body })
    }
}
