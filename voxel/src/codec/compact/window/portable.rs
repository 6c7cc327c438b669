//! The window in plain 32-bit arithmetic, written for a microcontroller: branches are cheap there,
//! and it may have no instruction that counts zeros. It reads a column only where a row has an edge.

use super::{Machine, Row, Window, any_edges, step_ends};
use crate::CHUNK_SIDE;

const WORDS: usize = CHUNK_SIDE / 4;

pub struct Portable;

impl Machine for Portable {
    /// The cells as little-endian words, with room for a whole row after any of them, and the edges.
    type Painter = ([u32; 2 * WORDS - 1], u32);

    #[inline(always)]
    fn window(rows: [&Row; 4], neighbours: usize) -> impl Window {
        let edges = any_edges(rows);
        InPlace { rows, neighbours, edges, step_ends: step_ends(edges) }
    }

    fn edges(cells: &[u8; CHUNK_SIDE]) -> u32 {
        (1..CHUNK_SIDE).fold(0, |edges, x| edges | u32::from(cells[x] != cells[x - 1]) << x)
    }

    #[inline(always)]
    fn painter(index: u8) -> Self::Painter {
        (core::array::from_fn(|word| if word < WORDS { four(index) } else { 0 }), 0)
    }

    #[inline(always)]
    fn paint((words, edges): &mut Self::Painter, x: usize, index: u8) {
        let words = &mut words[x / 4..][..WORDS];
        words[0] ^= (words[0] ^ four(index)) & u32::MAX << (x % 4 * 8);
        words[1..].fill(four(index));
        *edges |= 1 << x;
    }

    #[inline(always)]
    fn finish((words, edges): &Self::Painter) -> Row {
        let bytes: [[u8; 4]; WORDS] = core::array::from_fn(|word| words[word].to_le_bytes());
        Row { cells: bytes.as_flattened().try_into().expect("eight words"), edges: edges & !1 }
    }
}

#[inline(always)]
fn four(index: u8) -> u32 {
    u32::from(index) * 0x0101_0101
}

struct InPlace<'a> {
    rows: [&'a Row; 4],
    neighbours: usize,
    edges: u32,
    step_ends: u32,
}

impl InPlace<'_> {
    /// Bit i is set where row i holds `index` at `x`.
    #[inline(always)]
    fn column(&self, x: usize, index: u8) -> usize {
        let bit = |row: usize| usize::from(self.rows[row].cells[x % CHUNK_SIDE] == index) << row;
        bit(0) | bit(1) | bit(2) | bit(3)
    }
}

impl Window for InPlace<'_> {
    #[inline(always)]
    fn prefers_branches(&self) -> bool {
        true
    }

    #[inline(always)]
    fn first(&self) -> u8 {
        self.rows[0].cells[0]
    }

    #[inline(always)]
    fn offer(&self, x: usize, neighbours: usize) -> u8 {
        // A column outside the chunk matches as column x does, so it is never reached.
        let (x, rows) = match neighbours {
            _ if neighbours & 0xf0 != 0 => (x, neighbours >> 4),
            0x100.. => (x + 1, neighbours >> 8),
            _ => (x - 1, neighbours),
        };
        let cell = |row: usize| self.rows[row].cells[x % CHUNK_SIDE];
        (0..3).find(|row| rows >> row & 1 == 1).map_or_else(|| cell(3), cell)
    }

    #[inline(always)]
    fn matches(&self, x: usize, index: u8) -> usize {
        let ahead = self.matches_ahead(x, index);
        let west =
            if self.edges >> x & 1 == 0 { ahead >> 4 & 15 } else { self.column(x - 1, index) };
        ahead | west & self.neighbours
    }

    #[inline(always)]
    fn matches_ahead(&self, x: usize, index: u8) -> usize {
        let here = self.column(x, index);
        let east = if self.edges >> x & 2 == 0 { here } else { self.column(x + 1, index) };
        (here << 4 | east << 8) & self.neighbours
    }

    #[inline(always)]
    fn advance(&self, before: usize, x: usize, index: u8) -> usize {
        if self.edges >> x & 2 == 0 {
            return before >> 4 | before & 0xf00;
        }
        (before >> 4 | self.column(x + 1, index) << 8) & self.neighbours
    }

    #[inline(always)]
    fn stretch(&self, x: usize, matches: usize) -> usize {
        let ends = self.step_ends >> x;
        if ends & 1 == 1 {
            return 0;
        }
        core::hint::cold_path();
        if matches & 0x10 == 0 { 0 } else { ends.trailing_zeros() as usize % CHUNK_SIDE }
    }
}
