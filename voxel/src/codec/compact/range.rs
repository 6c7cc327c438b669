//! The range coder: 32 bits wide, moving 16 bits at a time.
//!
//! A yes takes the low part of the range, so that it costs one multiplication and nothing else. No
//! stream is the start of another, so a truncated one is always noticed.

use alloc::vec::Vec;

use super::{Coder, Shares};

/// The range is widened as soon as it falls below this.
const NARROWEST: u32 = 1 << 16;

/// The part of `range` that a yes takes: never none of it, and never all.
#[inline(always)]
fn split(range: u32, chance: u16) -> u32 {
    // The high half of a product is one instruction on a 32-bit machine.
    #[cfg(target_pointer_width = "32")]
    return ((u64::from(range) * u64::from(u32::from(chance) << 16)) >> 32) as u32;
    #[cfg(not(target_pointer_width = "32"))]
    return ((u64::from(range) * u64::from(chance)) >> 16) as u32;
}

/// More 16-bit words than this are longer than any `packed` chunk that has so few values.
const MAX_WORDS: usize = 1 << 14;

pub struct Encoder<'a> {
    /// The bottom of the range. Bit 32 is a carry into the words already written.
    low: u64,
    range: u32,
    /// Each with the carry that it owes the one before, in bit 16.
    words: &'a mut [u32; MAX_WORDS],
    written: usize,
}

impl<'a> Encoder<'a> {
    /// Appends the stream that `code` describes, unless it is uselessly long.
    #[inline(always)]
    pub fn write(out: &mut Vec<u8>, code: impl FnOnce(&mut Encoder<'_>)) -> Option<()> {
        let mut words = alloc::vec![0; MAX_WORDS];
        let mut encoder =
            Encoder { low: 0, range: u32::MAX, words: words.first_chunk_mut()?, written: 0 };
        code(&mut encoder);
        let Encoder { low, range, written, .. } = encoder;
        // The fewest bytes that stay inside the range whatever follows them.
        let (last, unused_bytes) = (1..=3).rev().find_map(|bytes| {
            let (last, unit) = (low.next_multiple_of(1 << (8 * bytes)), 1 << (8 * bytes));
            (last + unit <= low + u64::from(range)).then_some((last, bytes))
        })?;
        let words = words.get_mut(..written + 2)?;
        words[written..].copy_from_slice(&[(last >> 16) as u32, last as u32 & 0xffff]);
        (1..words.len()).rev().for_each(|at| words[at - 1] += words[at] >> 16);
        out.extend(words.iter().flat_map(|&word| (word as u16).to_be_bytes()));
        out.truncate(out.len() - unused_bytes);
        Some(())
    }

    #[inline(always)]
    fn narrow(&mut self, start: u32, size: u32) {
        self.low += u64::from(start);
        self.range = size;
        if size < NARROWEST {
            core::hint::cold_path();
            self.words[self.written % MAX_WORDS] = (self.low >> 16) as u32;
            self.written += 1;
            self.low = (self.low & 0xffff) << 16;
            self.range <<= 16;
        }
    }
}

impl Coder for Encoder<'_> {
    #[inline(always)]
    fn bit(&mut self, chance: u16, truth: impl FnOnce() -> bool) -> bool {
        let (split, yes) = (split(self.range, chance), truth());
        if yes {
            self.narrow(0, split);
        } else {
            self.narrow(split, self.range - split);
        }
        yes
    }

    #[inline(always)]
    fn share<T>(
        &mut self,
        total: u32,
        truth: impl FnOnce() -> Shares<T>,
        _: impl FnOnce(u32) -> Shares<T>,
    ) -> Option<T> {
        let (unit, Shares { answer, first, count }) = (self.range / total, truth());
        self.narrow(unit * first, unit * count);
        Some(answer)
    }
}

#[derive(Clone)]
pub struct Decoder<'a> {
    /// How far above the bottom of the range the stream's value is.
    code: u32,
    range: u32,
    bytes: &'a [u8],
    /// Bytes taken so far, counting the zeros that stand in for those past the end.
    taken: usize,
}

impl<'a> Decoder<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        let code = word(bytes, 0) << 16 | word(bytes, 2);
        Self { code, range: u32::MAX, bytes, taken: 4 }
    }

    /// Whether it has read further than any whole stream would let it.
    pub fn has_overrun(&self) -> bool {
        self.taken > self.bytes.len() + 3
    }

    /// Whether the stream ends here, as [`Encoder::write`] would end it.
    pub fn is_at_end(&self) -> bool {
        let missing = self.taken.saturating_sub(self.bytes.len());
        (1..=3).contains(&missing) && self.range.saturating_sub(self.code) >= 1 << (8 * missing)
    }

    #[inline(always)]
    fn narrow(&mut self, start: u32, size: u32) {
        self.code -= start;
        self.range = size;
        if size < NARROWEST {
            core::hint::cold_path();
            self.code = self.code << 16 | word(self.bytes, self.taken);
            self.range <<= 16;
            self.taken += 2;
        }
    }
}

#[inline(always)]
fn word(bytes: &[u8], at: usize) -> u32 {
    let byte = |at| bytes.get(at).map_or(0, |&byte| u32::from(byte));
    byte(at) << 8 | byte(at + 1)
}

impl Coder for Decoder<'_> {
    const READS: bool = true;

    #[inline(always)]
    fn bit(&mut self, chance: u16, _: impl FnOnce() -> bool) -> bool {
        let split = split(self.range, chance);
        let yes = self.code < split;
        if yes {
            self.narrow(0, split);
        } else {
            self.narrow(split, self.range - split);
        }
        yes
    }

    #[inline(always)]
    fn share<T>(
        &mut self,
        total: u32,
        _: impl FnOnce() -> Shares<T>,
        owner: impl FnOnce(u32) -> Shares<T>,
    ) -> Option<T> {
        let unit = self.range.checked_div(total)?;
        let share = self.code.checked_div(unit).filter(|&share| share < total)?;
        let Shares { answer, first, count } = owner(share);
        self.narrow(unit * first, unit * count);
        Some(answer)
    }
}
