//! Changes to one chunk, as the journal stores them and as viewers receive them.
//!
//! Effects are absolute: applying one twice is harmless. Their bytes carry no state from one effect
//! to the next, so deltas join by concatenation.

use alloc::vec::Vec;

use crate::{Cell, CellBox, Value, varint};

/// Set in an effect's first word unless it is a plain set on channel 0, where the word is the cell.
const LONG_FORM: u16 = 1 << 15;
const SET: u16 = LONG_FORM;
const FILL: u16 = LONG_FORM | 1 << 8;
const REPLACE: u16 = LONG_FORM | 2 << 8;

/// One change to one channel of a chunk.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect<'a> {
    /// One cell takes a value.
    Set {
        /// The channel's index.
        channel: u8,
        /// Where.
        cell: Cell,
        /// The new value.
        value: Value,
    },
    /// A box of cells takes a value.
    Fill {
        /// The channel's index.
        channel: u8,
        /// Where.
        area: CellBox,
        /// The new value.
        value: Value,
    },
    /// The whole channel is replaced.
    Replace {
        /// The channel's index.
        channel: u8,
        /// The new voxels, as [`codec::encode`](crate::codec::encode) gives them.
        packet: &'a [u8],
    },
}

impl<'a> Effect<'a> {
    /// The index of the channel that changes.
    #[inline]
    pub fn channel(self) -> u8 {
        let (Self::Set { channel, .. }
        | Self::Fill { channel, .. }
        | Self::Replace { channel, .. }) = self;
        channel
    }

    /// The cells that it writes.
    #[inline]
    pub fn area(self) -> CellBox {
        match self {
            Self::Set { cell, .. } => CellBox::new(cell, cell).unwrap_or(CellBox::ALL),
            Self::Fill { area, .. } => area,
            Self::Replace { .. } => CellBox::ALL,
        }
    }

    /// Appends this effect's bytes.
    #[inline]
    pub fn write(self, out: &mut Vec<u8>) {
        let mut word = |word: u16| out.extend_from_slice(&word.to_le_bytes());
        match self {
            Self::Set { channel, cell, value } => {
                if channel != 0 {
                    word(SET | u16::from(channel));
                }
                word(cell.index() as u16);
                varint::write(out, value);
            }
            Self::Fill { channel, area, value } => {
                word(FILL | u16::from(channel));
                word(area.first().index() as u16);
                word(area.last().index() as u16);
                varint::write(out, value);
            }
            Self::Replace { channel, packet } => {
                word(REPLACE | u16::from(channel));
                varint::write_bytes(out, packet);
            }
        }
    }

    /// Takes one effect off the front of `input`, unless the bytes are malformed.
    #[inline]
    pub fn read(input: &mut &'a [u8]) -> Option<Self> {
        let first = read_word(input)?;
        let channel = first as u8;
        Some(match first & 0xff00 {
            ..LONG_FORM => {
                let cell = Cell::from_index(first.into());
                Self::Set { channel: 0, cell, value: varint::read(input)? }
            }
            SET => Self::Set { channel, cell: read_cell(input)?, value: varint::read(input)? },
            FILL => {
                let area = CellBox::new(read_cell(input)?, read_cell(input)?)?;
                Self::Fill { channel, area, value: varint::read(input)? }
            }
            REPLACE => Self::Replace { channel, packet: varint::read_bytes(input)? },
            _ => return None,
        })
    }
}

/// Effects on one chunk, in order. Always well formed.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Delta(Vec<u8>);

impl Delta {
    /// Checks and copies what [`Delta::as_bytes`] gave.
    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let mut rest = bytes;
        while !rest.is_empty() {
            Effect::read(&mut rest)?;
        }
        Some(Self(bytes.to_vec()))
    }

    /// The effects' bytes, one after another.
    #[inline]
    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }

    /// Whether there are no effects.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Adds an effect at the end.
    #[inline]
    pub fn push(&mut self, effect: Effect<'_>) {
        effect.write(&mut self.0);
    }

    /// Adds all of `later` at the end.
    #[inline]
    pub fn append(&mut self, later: &Self) {
        self.0.extend_from_slice(&later.0);
    }

    /// The effects, oldest first.
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = Effect<'_>> {
        let mut rest = self.as_bytes();
        core::iter::from_fn(move || Effect::read(&mut rest))
    }
}

#[inline]
fn read_word(input: &mut &[u8]) -> Option<u16> {
    let (word, rest) = input.split_first_chunk()?;
    *input = rest;
    Some(u16::from_le_bytes(*word))
}

#[inline]
fn read_cell(input: &mut &[u8]) -> Option<Cell> {
    read_word(input).filter(|&word| word < LONG_FORM).map(|word| Cell::from_index(word.into()))
}
