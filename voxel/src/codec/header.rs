//! The start of a packet: its encoding and its palette, validated once and then read in place.

use super::{DecodeError, packed};
use crate::{CHUNK_CELLS, Value, Width, varint};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    Uniform = 0,
    Packed = 1,
    Zstd = 2,
}

impl Encoding {
    pub fn of(packet: &[u8]) -> Result<Self, DecodeError> {
        match packet.first().ok_or(DecodeError::Damaged)? {
            0 => Ok(Self::Uniform),
            1 => Ok(Self::Packed),
            2 => Ok(Self::Zstd),
            _ => Err(DecodeError::UnknownEncoding),
        }
    }
}

pub struct Header<'a> {
    pub encoding: Encoding,
    pub palette: Palette<'a>,
    pub body: &'a [u8],
}

impl<'a> Header<'a> {
    pub fn parse(packet: &'a [u8]) -> Result<Self, DecodeError> {
        let encoding = Encoding::of(packet)?;
        Self::after_tag(encoding, &packet[1..]).ok_or(DecodeError::Damaged)
    }

    fn after_tag(encoding: Encoding, mut bytes: &'a [u8]) -> Option<Self> {
        let (left, width) = match encoding {
            Encoding::Uniform => (1, None),
            Encoding::Zstd => (varint::read(&mut bytes)?, None),
            Encoding::Packed => {
                let [bits, width, low, high] = bytes.split_off(..4)?.try_into().ok()?;
                let entries = usize::from(u16::from_le_bytes([low, high]));
                (usize::from(bits) == packed::index_bits(entries)).then_some(())?;
                (entries, Some(Width::from_bytes(width.into())?))
            }
        };
        let palette = Palette { bytes, left, width, last: 0 };
        let mut rest = palette.clone();
        let whole = (1..=CHUNK_CELLS).contains(&left) && rest.by_ref().count() == left;
        whole.then_some(Self { encoding, palette, body: rest.bytes })
    }
}

#[derive(Clone)]
pub struct Palette<'a> {
    bytes: &'a [u8],
    left: usize,
    width: Option<Width>,
    last: Value,
}

impl Iterator for Palette<'_> {
    type Item = Value;

    fn next(&mut self) -> Option<Value> {
        self.left = self.left.checked_sub(1)?;
        self.last = match self.width {
            Some(width) => {
                let bytes = self.bytes.split_off(..width.bytes())?;
                bytes.iter().rfold(0, |value, &byte| value << 8 | Value::from(byte))
            }
            None => self.last.checked_add(varint::read(&mut self.bytes)?)?,
        };
        Some(self.last)
    }
}
