//! The questions that describe a chunk, and the chance of each answer.
//!
//! A row is a series of runs. At each step: is the run *kept*? Where it isn't: is the next run's
//! index this neighbour's, or that one's, or none of theirs? A chance comes from trained weights,
//! chosen by which neighbours match, plus a bias that each material learns within the chunk.

use super::table::{self, KEEP, KEEP_BORDER, KEEP_LENGTH, LAYER, PICK, PICK_BORDER};
use super::window::{self, Window};
use super::{Coder, MAX_ENTRIES, Row};
use crate::CHUNK_SIDE;

/// Indices this far apart share their biases, which keeps the state small and is seldom felt.
const BIASES: usize = 64;
/// What an index gains in popularity when it turns up with no neighbour to announce it.
const POPULARITY_GAIN: u8 = 8;
/// Popularity halves after this many such arrivals.
const POPULARITY_HALF_LIFE: u8 = 16;

/// All that coding a chunk needs to remember.
pub struct Model {
    /// The layer last coded. The next one overwrites it a row at a time.
    pub rows: [Row; CHUNK_SIDE],
    below: LayerKind,
    learnt: Learnt,
}

#[derive(Clone, Copy)]
enum LayerKind {
    Missing = 0,
    Repeat = 1,
    Uniform = 2,
    Rows = 3,
}

/// Which of the neighbouring rows lie outside the chunk.
#[derive(Clone, Copy)]
enum Border {
    None = 0,
    Bottom = 1,
    North = 2,
    South = 3,
}

/// What the chunk has shown so far about its materials. Biases count in 256ths of a weight.
struct Learnt {
    keep: [i16; BIASES],
    pick: [i16; BIASES],
    popularity: [u8; MAX_ENTRIES],
    arrivals: u8,
    entries: usize,
}

impl Model {
    pub const fn new() -> Self {
        let learnt = Learnt {
            keep: [0; BIASES],
            pick: [0; BIASES],
            popularity: [0; MAX_ENTRIES],
            arrivals: 0,
            entries: 0,
        };
        Self { rows: [Row::splat(0); CHUNK_SIDE], below: LayerKind::Missing, learnt }
    }

    /// Gets ready for a chunk with this many palette entries.
    pub fn reset(&mut self, entries: usize) {
        *self = Self::new();
        self.learnt.entries = entries.min(MAX_ENTRIES);
        self.learnt.popularity.fill(POPULARITY_GAIN / 2);
    }

    /// Codes layer `y` and leaves it in `rows`. A decoder passes no `truth`, and fails on damage.
    #[inline(always)]
    pub(super) fn layer<W: Window, C: Coder>(
        &mut self,
        coder: &mut C,
        y: usize,
        truth: &[Row],
    ) -> Option<()> {
        let slot = LAYER + 2 * self.below as usize;
        let chance = table::chance(coder.weight(slot));
        if coder.bit(chance, || *truth == self.rows) {
            self.below = LayerKind::Repeat;
            return Some(());
        }
        let chance = table::chance(coder.weight(slot + 1));
        if coder.bit(chance, || truth.iter().all(|row| *row == Row::splat(truth[0].cells[0]))) {
            self.below = LayerKind::Uniform;
            let index = self.learnt.arrival(coder, &[], || truth[0].cells[0])?;
            self.rows.fill(Row::splat(index));
            return Some(());
        }
        self.below = LayerKind::Rows;

        let mut window = W::new();
        let mut below_north = self.rows[0];
        for z in 0..CHUNK_SIDE {
            let (north, below) = (&self.rows[z.saturating_sub(1)], &self.rows[z]);
            let (border, around) = match (y, z) {
                (0, _) => (Border::Bottom, [north; 4]),
                (_, 0) => (Border::North, [below, below, &self.rows[1], below]),
                (_, 31) => (Border::South, [north, below, below, &below_north]),
                _ => (Border::None, [north, below, &self.rows[z + 1], &below_north]),
            };
            let edges = around.iter().fold(0, |edges, row| edges | row.edges);
            window.load(around, edges);
            below_north = *below;
            let row = &mut self.rows[z];
            if let Some(truth) = truth.get(z).filter(|_| !C::READS) {
                *row = *truth;
            }
            self.learnt.row(coder, &window, edges, border, row)?;
        }
        Some(())
    }
}

impl Learnt {
    /// Codes `row`, which a decoder fills in. `edges` are those of all the rows in `window`.
    #[inline(always)]
    fn row<W: Window, C: Coder>(
        &mut self,
        coder: &mut C,
        window: &W,
        edges: u32,
        border: Border,
        row: &mut Row,
    ) -> Option<()> {
        // A step covers one cell, or a whole stretch over which the neighbours don't change.
        let step_ends = edges | edges >> 1 | edges >> 2 | 1 << 31;
        let mut x = 0;
        let mut index = window.get(0, window::NORTH);
        let mut matches = window.matches(0, index);
        let mut border_slot = KEEP_BORDER + 512 * border as usize;
        let later_border_slot = border_slot + 256;
        let mut painter = W::painter(index);
        let mut changes = row.edges | u32::from(!C::READS && row.cells[0] != index);
        loop {
            let run_end = (u64::from(changes) | 1 << CHUNK_SIDE).trailing_zeros() as usize;
            let bias = &mut self.keep[usize::from(index) % BIASES];
            let (lean, mut surprise) = (i32::from(*bias >> 8), 0);
            let extra = loop {
                let extra = W::stretch(step_ends >> x, matches);
                let sum = lean
                    + coder.weight(KEEP + matches)
                    + coder.weight(border_slot + (matches >> 4))
                    + coder.weight(KEEP_LENGTH + extra);
                border_slot = later_border_slot;
                let chance = table::chance(sum);
                surprise -= i32::from(chance);
                if !coder.bit(chance, || x + extra < run_end) {
                    break extra as u32;
                }
                surprise += 1 << 16;
                x += extra + 1;
                if x >= CHUNK_SIDE {
                    learn(bias, surprise >> 7);
                    if C::READS {
                        W::finish(painter, row);
                    }
                    return Some(());
                }
                matches = window.advance(matches, x, index);
            };
            learn(bias, surprise >> 7);
            if extra > 0 {
                let truth = || (run_end - x) as u32;
                x += coder.share(extra + 1, truth, |cells| (cells as usize, cells, 1))?;
            }
            x %= CHUNK_SIDE;

            (index, matches) = self.pick(coder, window, x, (index, matches), border, row)?;
            if C::READS {
                W::paint(&mut painter, x, index);
            }
            changes &= changes.wrapping_sub(1);
            x += 1;
            if x == CHUNK_SIDE {
                if C::READS {
                    W::finish(painter, row);
                }
                return Some(());
            }
            matches = window.advance(matches, x, index);
        }
    }

    /// Codes the index at `x`, where a run has `ended`. Gives it, and the neighbours that match it.
    #[inline(always)]
    fn pick<W: Window>(
        &mut self,
        coder: &mut impl Coder,
        window: &W,
        x: usize,
        ended: (u8, usize),
        border: Border,
        truth: &Row,
    ) -> Option<(u8, usize)> {
        let mut left = ended.1 ^ window::ALL;
        let mut slot = PICK_BORDER + 64 * border as usize;
        while left != 0 {
            let index = window.get(x, W::nearest(left));
            let matches = window.matches(x, index);
            left &= !matches;
            let bias = &mut self.pick[usize::from(index) % BIASES];
            let sum = i32::from(*bias >> 8)
                + coder.weight(PICK + matches)
                + coder.weight(slot + 16 * usize::from(left == 0) + (matches >> 4 & 15));
            let chance = table::chance(sum);
            if coder.bit(chance, || truth.cells[x] == index) {
                learn(bias, ((1 << 16) - i32::from(chance)) >> 6);
                return Some((index, matches));
            }
            learn(bias, -i32::from(chance) >> 6);
            slot = PICK_BORDER + 64 * border as usize + 32;
        }
        let mut refused = [ended.0; 13];
        (0..12).for_each(|neighbour| refused[neighbour] = window.get(x, neighbour));
        let index = self.arrival(coder, &refused, || truth.cells[x])?;
        Some((index, 0))
    }

    /// Codes an index by its popularity, among all but those `refused`.
    #[inline(always)]
    fn arrival(
        &mut self,
        coder: &mut impl Coder,
        refused: &[u8],
        truth: impl FnOnce() -> u8,
    ) -> Option<u8> {
        let mut shares = self.popularity;
        refused.iter().for_each(|&index| shares[usize::from(index)] = 0);
        let shares = &shares[..self.entries];
        let index = coder.share(
            total(shares),
            || total(&shares[..usize::from(truth())]),
            |share| owner(shares, share),
        )?;
        let popularity = &mut self.popularity[usize::from(index)];
        *popularity = popularity.saturating_add(POPULARITY_GAIN);
        self.arrivals = (self.arrivals + 1) % POPULARITY_HALF_LIFE;
        if self.arrivals == 0 {
            self.popularity[..self.entries].iter_mut().for_each(|share| *share -= *share / 2);
        }
        Some(index)
    }
}

#[inline(always)]
fn learn(bias: &mut i16, change: i32) {
    *bias = (i32::from(*bias) + change).clamp(i16::MIN.into(), i16::MAX.into()) as i16;
}

fn total(shares: &[u8]) -> u32 {
    shares.iter().map(|&count| u16::from(count)).sum::<u16>().into()
}

/// The index that holds `share`, with the first of its shares and their number.
fn owner(shares: &[u8], share: u32) -> (u8, u32, u32) {
    let mut first = 0;
    for (index, count) in shares.iter().map(|&count| u32::from(count)).enumerate() {
        if share < first + count {
            return (index as u8, first, count);
        }
        first += count;
    }
    unreachable!("a coder asks only for a share below the total")
}
