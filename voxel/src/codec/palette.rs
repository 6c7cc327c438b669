//! A packet's list of values: fixed-width in `packed`, and elsewhere the gaps between rising
//! values in Elias's delta code, which takes about half a byte a material.

use alloc::vec::Vec;

use super::{DecodeError, Header};
use crate::{CHUNK_CELLS, Value, Width};

/// The values that a packet's indices stand for, read in place with no allocation.
#[derive(Clone, Debug)]
pub struct Palette<'a> {
    left: usize,
    source: Source<'a>,
}

#[derive(Clone, Debug)]
enum Source<'a> {
    Single(Value),
    Fixed(core::slice::ChunksExact<'a, u8>),
    Gaps { bits: BitReader<'a>, last: Option<Value> },
}

impl<'a> Palette<'a> {
    /// The palette of a packet in any encoding.
    pub fn of(packet: &'a [u8]) -> Result<Self, DecodeError> {
        Header::parse(packet).map(|header| header.palette)
    }

    pub(super) fn single(value: Value) -> Self {
        Self { left: 1, source: Source::Single(value) }
    }

    pub(super) fn read_fixed(input: &mut &'a [u8], entries: usize, width: Width) -> Option<Self> {
        let values = input.split_off(..entries * width.bytes())?.chunks_exact(width.bytes());
        Self::new(entries, Source::Fixed(values))
    }

    /// Reads what [`write_gaps`] wrote.
    pub(super) fn read_gaps(input: &mut &'a [u8]) -> Option<Self> {
        let mut bits = BitReader { bytes: input, at: 0 };
        let entries = bits.number()?.try_into().ok()?;
        let palette = Self::new(entries, Source::Gaps { bits, last: None })?;
        let mut rest = palette.clone();
        (0..entries).try_for_each(|_| rest.next().map(drop))?;
        if let Source::Gaps { bits, .. } = rest.source {
            input.split_off(..bits.at.div_ceil(8))?;
        }
        Some(palette)
    }

    fn new(left: usize, source: Source<'a>) -> Option<Self> {
        (1..=CHUNK_CELLS).contains(&left).then_some(Self { left, source })
    }
}

impl Iterator for Palette<'_> {
    type Item = Value;

    fn next(&mut self) -> Option<Value> {
        self.left = self.left.checked_sub(1)?;
        match &mut self.source {
            Source::Single(value) => Some(*value),
            Source::Fixed(values) => {
                Some(values.next()?.iter().rfold(0, |value, &byte| value << 8 | Value::from(byte)))
            }
            Source::Gaps { bits, last } => {
                let gap = bits.number()?;
                *last = last.map_or(Some(gap - 1), |last| last.checked_add(gap));
                *last
            }
        }
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.left, Some(self.left))
    }
}

impl ExactSizeIterator for Palette<'_> {}

/// Appends two or more rising values: their count, then each one's distance from the one before.
pub fn write_gaps(out: &mut Vec<u8>, values: &[Value]) {
    let mut bits = BitWriter { out, free: 0 };
    bits.number(values.len() as Value);
    bits.number(values[0] + 1);
    values.windows(2).for_each(|pair| bits.number(pair[1] - pair[0]));
}

struct BitWriter<'a> {
    out: &'a mut Vec<u8>,
    /// Unused bits in the last byte.
    free: u32,
}

impl BitWriter<'_> {
    /// Appends a number that is 1 or more.
    fn number(&mut self, number: Value) {
        let length = number.ilog2() + 1;
        self.bits(1 << length.ilog2(), length.ilog2() + 1);
        self.bits(length.into(), length.ilog2());
        self.bits(number, length - 1);
    }

    /// Appends the lowest `count` bits of `value`, lowest first.
    fn bits(&mut self, mut value: Value, mut count: u32) {
        while count > 0 {
            if self.free == 0 {
                self.out.push(0);
                self.free = 8;
            }
            let (taken, last) = (count.min(self.free), self.out.len() - 1);
            self.out[last] |= (value as u8 & u8::MAX >> (8 - taken)) << (8 - self.free);
            (value, count, self.free) = (value >> taken, count - taken, self.free - taken);
        }
    }
}

#[derive(Clone, Debug)]
struct BitReader<'a> {
    bytes: &'a [u8],
    /// Bits read so far.
    at: usize,
}

impl BitReader<'_> {
    fn number(&mut self) -> Option<Value> {
        let zeros = self.peek().trailing_zeros();
        self.at += zeros as usize + 1;
        let length = 1 << zeros | self.bits(zeros);
        if length > Value::BITS {
            return None;
        }
        let (mut number, mut done) = (1 << (length - 1), 0);
        while done < length - 1 {
            let count = (length - 1 - done).min(8);
            number |= Value::from(self.bits(count)) << done;
            done += count;
        }
        (self.at.div_ceil(8) <= self.bytes.len()).then_some(number)
    }

    /// Takes up to eight bits.
    fn bits(&mut self, count: u32) -> u32 {
        let bits = u32::from(self.peek()) & ((1 << count) - 1);
        self.at += count as usize;
        bits
    }

    /// The next eight bits, with zeros past the end.
    fn peek(&self) -> u8 {
        let byte = |offset| self.bytes.get(self.at / 8 + offset).copied().unwrap_or(0);
        (u16::from_le_bytes([byte(0), byte(1)]) >> (self.at % 8)) as u8
    }
}
