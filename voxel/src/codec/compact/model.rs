//! The questions that describe a chunk, and the chance of each answer.
//!
//! A row is a series of runs. At each step: is the run *kept*? Where it isn't: is the next run's
//! index this neighbour's, or that one's, or none of theirs? A chance comes from a trained weight,
//! chosen by which neighbours match, plus a bias that each material learns within the chunk.

use super::popularity::Popularity;
use super::table::{self, Border, LAYER, LENGTH, PICK_AGAIN};
use super::window::{Machine, WEST, Window};
use super::{Coder, Row, Shares};
use crate::CHUNK_SIDE;

/// Indices this far apart share their biases, which keeps the state small and is seldom felt.
const BIASES: usize = 64;
/// A bias moves by the error in its chances, shifted right by this much.
const KEEP_RATE_SHIFT: u32 = 7;
const PICK_RATE_SHIFT: u32 = 6;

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

/// What the chunk has shown so far about its materials.
struct Learnt {
    keep: [Bias; BIASES],
    pick: [Bias; BIASES],
    popularity: Popularity,
    /// Room for the indices that the next run has turned out not to have.
    refused: [u8; 16],
}

/// A row to code. A decoder's `truth` means nothing.
struct Line<'a, W> {
    window: &'a W,
    border: Border,
    truth: &'a Row,
}

/// In 256ths of a weight.
#[derive(Clone, Copy)]
struct Bias(i16);

impl Model {
    pub const fn new() -> Self {
        let (keep, pick) = ([Bias(0); BIASES], [Bias(0); BIASES]);
        let learnt = Learnt { keep, pick, popularity: Popularity::new(), refused: [0; 16] };
        Self { rows: [Row::splat(0); CHUNK_SIDE], below: LayerKind::Missing, learnt }
    }

    /// Gets ready for a chunk with this many palette entries.
    pub fn reset(&mut self, entries: usize) {
        *self = Self::new();
        self.learnt.popularity.reset(entries);
    }

    /// Codes layer `y` and leaves it in `rows`. A decoder passes no `truth`, and fails on damage.
    #[inline(always)]
    pub(super) fn layer<W: Machine, C: Coder>(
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
            let index = self.learnt.popularity.code(coder, &[], || truth[0].cells[0])?;
            self.rows.fill(Row::splat(index));
            return Some(());
        }
        self.below = LayerKind::Rows;

        let mut below_north = Row::splat(0);
        for z in 0..CHUNK_SIDE {
            let (north, below) = (&self.rows[z.saturating_sub(1)], &self.rows[z]);
            let below_south = &self.rows[(z + 1).min(CHUNK_SIDE - 1)];
            let truth = if C::READS { below } else { &truth[z] };
            // Most rows get a copy of the code with their border's numbers built in.
            let row = if y > 0 && z > 0 {
                let around = [north, below, below_south, &below_north];
                self.learnt.row::<W, C>(coder, Border::NONE, around, truth)?
            } else {
                let (border, around) = match y {
                    0 => (Border::BOTTOM, [north; 4]),
                    _ => (Border::NORTH, [below, below_south, below, below]),
                };
                self.learnt.row::<W, C>(coder, border, around, truth)?
            };
            (below_north.cells, below_north.edges) = (below.cells, below.edges);
            self.rows[z] = row;
        }
        Some(())
    }
}

impl Learnt {
    /// Codes a row, given those `around` it.
    #[inline(always)]
    fn row<W: Machine, C: Coder>(
        &mut self,
        coder: &mut C,
        border: Border,
        around: [&Row; 4],
        truth: &Row,
    ) -> Option<Row> {
        let (window, mut painter) =
            (W::window(around, border.neighbours), W::painter(around[0].cells[0]));
        let line = Line { window: &window, border, truth };
        self.runs(coder, line, |x, index| W::paint(&mut painter, x, index))?;
        Some(if C::READS { W::finish(&painter) } else { *truth })
    }

    /// Codes a row's runs, and calls `paint` where each but the first begins.
    #[inline(always)]
    fn runs<C: Coder>(
        &mut self,
        coder: &mut C,
        line: Line<'_, impl Window>,
        mut paint: impl FnMut(usize, u8),
    ) -> Option<()> {
        let Line { window, border, truth } = line;
        let (mut x, mut index) = (0, window.first());
        let mut matches = window.matches(0, index);
        let mut slot = border.start + (matches >> 4);
        let mut run_ends = truth.edges | u32::from(truth.cells[0] != index);
        loop {
            let run_end = run_ends.trailing_zeros() as usize;
            let bias = &mut self.keep[usize::from(index) % BIASES];
            let (lean, mut surprise) = (bias.lean(), 0);
            let extra = loop {
                let extra = window.stretch(x, matches);
                let mut sum = lean + coder.weight(slot);
                if !window.prefers_branches() || extra > 0 {
                    sum += coder.weight(LENGTH + extra);
                }
                let chance = table::chance(sum);
                surprise -= i32::from(chance);
                if !coder.bit(chance, || x + extra < run_end) {
                    break extra as u32;
                }
                surprise += 1 << 16;
                x += extra + 1;
                if x >= CHUNK_SIDE {
                    bias.learn(surprise >> KEEP_RATE_SHIFT);
                    return Some(());
                }
                matches = window.advance(matches, x, index);
                slot = border.keep + matches % 4096;
            };
            bias.learn(surprise >> KEEP_RATE_SHIFT);
            if extra > 0 {
                let kept = |cells| Shares { answer: cells as usize, first: cells, count: 1 };
                x += coder.share(extra + 1, || kept((run_end - x) as u32), kept)?;
            }
            x %= CHUNK_SIDE;

            (index, matches) = self.pick(coder, &line, x, index, matches)?;
            if C::READS {
                paint(x, index);
            } else {
                // The same index, but the next run needn't wait for the compares that found it.
                index = truth.cells[x];
            }
            run_ends &= run_ends.wrapping_sub(1);
            x += 1;
            if x >= CHUNK_SIDE {
                return Some(());
            }
            matches = window.advance(matches, x, index);
            slot = border.keep + matches % 4096;
        }
    }

    /// Codes the index at `x`, where a run has `ended`. Gives it with its matches, which may lack
    /// the west column.
    #[inline(always)]
    fn pick(
        &mut self,
        coder: &mut impl Coder,
        &Line { window, border, truth }: &Line<'_, impl Window>,
        x: usize,
        ended: u8,
        ended_matches: usize,
    ) -> Option<(u8, usize)> {
        let mut left = !ended_matches & border.neighbours;
        // Nine times in ten the first offer is taken, and it can do without its west column.
        if left & !WEST != 0 {
            let index = window.offer(x, left);
            let matches = window.matches_ahead(x, index);
            let last = left & !matches & !WEST == 0;
            let slot = border.pick + 2 * (matches | left & WEST) + usize::from(last);
            if self.ask(coder, slot, index, truth.cells[x]) {
                return Some((index, matches));
            }
            left &= !window.matches(x, index);
            self.refused[1] = index;
        }
        core::hint::cold_path();
        self.refused[0] = ended;
        let mut count = 1 + usize::from(!ended_matches & border.neighbours & !WEST != 0);
        while left != 0 {
            let index = window.offer(x, left);
            let matches = window.matches(x, index);
            left &= !matches;
            let slot = PICK_AGAIN + 2 * (matches >> 4) + usize::from(left == 0);
            if self.ask(coder, slot, index, truth.cells[x]) {
                return Some((index, matches));
            }
            self.refused[count % 16] = index;
            count += 1;
        }
        Some((self.popularity.code(coder, &self.refused[..count], || truth.cells[x])?, 0))
    }

    /// Codes whether the `offer` is right.
    #[inline(always)]
    fn ask(&mut self, coder: &mut impl Coder, slot: usize, offer: u8, truth: u8) -> bool {
        let bias = &mut self.pick[usize::from(offer) % BIASES];
        let chance = table::chance(bias.lean() + coder.weight(slot));
        let yes = coder.bit(chance, || offer == truth);
        bias.learn(((i32::from(yes) << 16) - i32::from(chance)) >> PICK_RATE_SHIFT);
        yes
    }
}

impl Bias {
    #[inline(always)]
    fn lean(self) -> i32 {
        (self.0 >> 8).into()
    }

    #[inline(always)]
    fn learn(&mut self, change: i32) {
        match (i32::from(self.0) + change).try_into() {
            Ok(bias) => self.0 = bias,
            Err(_) => core::hint::cold_path(),
        }
    }
}
