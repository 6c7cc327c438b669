//! Codes an index that no neighbour announces, by how often it has lately turned up that way.

use super::{Coder, MAX_ENTRIES, Shares};

/// The shares that an index has at first.
const START: u8 = 4;
/// The shares that it gains each time it is coded.
const GAIN: u8 = 8;
/// All shares halve after this many indices.
const HALF_LIFE: u8 = 16;

pub struct Popularity {
    /// At least one for each entry.
    shares: [u8; MAX_ENTRIES],
    total: u32,
    entries: usize,
    coded: u8,
}

impl Popularity {
    pub const fn new() -> Self {
        Self { shares: [0; MAX_ENTRIES], total: 0, entries: 0, coded: 0 }
    }

    pub fn reset(&mut self, entries: usize) {
        (self.entries, self.coded) = (entries.min(MAX_ENTRIES), 0);
        self.shares.fill(START);
        self.total = sum(&self.shares[..self.entries]);
    }

    /// Codes an index that is none of those `refused`, which are distinct and at most 16.
    #[inline(always)]
    pub(super) fn code(
        &mut self,
        coder: &mut impl Coder,
        refused: &[u8],
        truth: impl FnOnce() -> u8,
    ) -> Option<u8> {
        let (mut held, mut total) = ([0; 16], self.total);
        for (held, &index) in held.iter_mut().zip(refused) {
            *held = core::mem::take(&mut self.shares[usize::from(index)]);
            total -= u32::from(*held);
        }
        let shares = &self.shares;
        let truth = || of(shares, truth());
        let index = coder.share(total, truth, |share| owner(shares, share))?;
        for (&held, &index) in held.iter().zip(refused) {
            self.shares[usize::from(index)] = held;
        }

        let shares = &mut self.shares[usize::from(index)];
        let gain = GAIN.min(u8::MAX - *shares);
        *shares += gain;
        self.total += u32::from(gain);
        self.coded += 1;
        if self.coded == HALF_LIFE {
            self.halve();
        }
        Some(index)
    }

    #[cold]
    fn halve(&mut self) {
        let shares = &mut self.shares[..self.entries];
        shares.iter_mut().for_each(|shares| *shares -= *shares / 2);
        (self.total, self.coded) = (sum(shares), 0);
    }
}

#[inline(always)]
fn sum(shares: &[u8]) -> u32 {
    shares.iter().map(|&shares| u32::from(shares)).sum()
}

#[inline(always)]
fn of(shares: &[u8; MAX_ENTRIES], index: u8) -> Shares<u8> {
    let index_at = usize::from(index);
    Shares { answer: index, first: sum(&shares[..index_at]), count: shares[index_at].into() }
}

/// The index that holds `share`.
#[inline(always)]
fn owner(shares: &[u8; MAX_ENTRIES], share: u32) -> Shares<u8> {
    let mut end = 0;
    for (index, count) in shares.iter().map(|&count| u32::from(count)).enumerate() {
        end += count;
        if share < end {
            return Shares { answer: index as u8, first: end - count, count };
        }
    }
    unreachable!("a coder asks only for a share below the total")
}
