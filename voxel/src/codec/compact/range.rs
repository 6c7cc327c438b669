//! The range coder: 32 bits wide, moving 16 bits at a time.
//!
//! A yes takes the low part of the range, so that it costs one multiplication and nothing else. No
//! stream is the start of another, so a truncated one is always noticed.

use alloc::vec::Vec;

use super::Coder;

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

pub struct Encoder<'a> {
    /// The bottom of the range. Bit 32 is a carry that `out` is still owed.
    low: u64,
    range: u32,
    out: &'a mut Vec<u8>,
}

impl<'a> Encoder<'a> {
    pub fn new(out: &'a mut Vec<u8>) -> Self {
        Self { low: 0, range: u32::MAX, out }
    }

    /// Writes the fewest bytes that stay inside the range whatever follows them.
    pub fn finish(self) {
        let fit = |bytes: usize| {
            let unit = 1 << (32 - 8 * bytes);
            let value = self.low.next_multiple_of(unit);
            (value + unit <= self.low + u64::from(self.range)).then_some((value, bytes))
        };
        let (value, bytes) = (1..=3).find_map(fit).expect("the range spans 16 bits");
        emit(self.out, value, bytes);
    }

    #[inline(always)]
    fn narrow(&mut self, start: u32, size: u32) {
        self.low += u64::from(start);
        self.range = size;
        if size < NARROWEST {
            emit(self.out, self.low, 2);
            self.low = (self.low & 0xffff) << 16;
            self.range <<= 16;
        }
    }
}

/// Settles the carry in `low`, and appends its highest `bytes`.
#[cold]
fn emit(out: &mut Vec<u8>, low: u64, bytes: usize) {
    let mut carry = low >> 32 != 0;
    for byte in out.iter_mut().rev() {
        (*byte, carry) = byte.overflowing_add(carry.into());
        if !carry {
            break;
        }
    }
    out.extend(&(low as u32).to_be_bytes());
    out.truncate(out.len() - (4 - bytes));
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
        truth: impl FnOnce() -> u32,
        owner: impl FnOnce(u32) -> (T, u32, u32),
    ) -> Option<T> {
        let (unit, (answer, first, count)) = (self.range / total, owner(truth()));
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

    /// Whether the stream ends here, as [`Encoder::finish`] would end it.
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
        _: impl FnOnce() -> u32,
        owner: impl FnOnce(u32) -> (T, u32, u32),
    ) -> Option<T> {
        let unit = self.range.checked_div(total)?;
        let share = self.code.checked_div(unit).filter(|&share| share < total)?;
        let (answer, first, count) = owner(share);
        self.narrow(unit * first, unit * count);
        Some(answer)
    }
}
