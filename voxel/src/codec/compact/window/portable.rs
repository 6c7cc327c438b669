//! The window in plain 32-bit arithmetic, written for a microcontroller: branches are cheap there,
//! and it may have no instruction that counts zeros. It reads a column only where a row has an edge.

use super::{NORTH, Row, Window};
use crate::CHUNK_SIDE;

pub struct Portable {
    rows: [Row; 4],
    edges: u32,
}

impl Portable {
    /// Bit i is set where row i holds `index` at `x`.
    #[inline(always)]
    fn column(&self, x: usize, index: u8) -> usize {
        let bit = |row: usize| usize::from(self.rows[row].cells[x % CHUNK_SIDE] == index) << row;
        bit(0) | bit(1) | bit(2) | bit(3)
    }
}

impl Window for Portable {
    type Painter = Row;

    #[inline(always)]
    fn new() -> Self {
        Self { rows: [Row::splat(0); 4], edges: 0 }
    }

    #[inline(always)]
    fn load(&mut self, around: [&Row; 4], edges: u32) {
        self.rows.iter_mut().zip(around).for_each(|(row, from)| *row = *from);
        self.edges = edges;
    }

    #[inline(always)]
    fn get(&self, x: usize, neighbour: usize) -> u8 {
        let x = (x + neighbour / 4).clamp(1, CHUNK_SIDE) - 1;
        self.rows[neighbour % 4].cells[x]
    }

    #[inline(always)]
    fn matches(&self, x: usize, index: u8) -> usize {
        let here = self.column(x, index);
        let west = if self.edges >> x & 1 == 0 { here } else { self.column(x - 1, index) };
        let east = if self.edges >> x & 2 == 0 { here } else { self.column(x + 1, index) };
        west | here << 4 | east << 8
    }

    #[inline(always)]
    fn advance(&self, before: usize, x: usize, index: u8) -> usize {
        let east = if self.edges >> x & 2 == 0 { before >> 8 } else { self.column(x + 1, index) };
        (before >> 4 | east << 8) & super::ALL
    }

    #[inline(always)]
    fn stretch(ends: u32, matches: usize) -> usize {
        if ends & 1 == 1 || matches >> NORTH & 1 == 0 {
            return 0;
        }
        ends.trailing_zeros() as usize % CHUNK_SIDE
    }

    #[inline(always)]
    fn nearest(neighbours: usize) -> usize {
        ((neighbours as u16).rotate_right(4).trailing_zeros() as usize + 4) % 16
    }

    fn edges(cells: &[u8; CHUNK_SIDE]) -> u32 {
        (1..CHUNK_SIDE).fold(0, |edges, x| edges | u32::from(cells[x] != cells[x - 1]) << x)
    }

    #[inline(always)]
    fn painter(index: u8) -> Row {
        Row::splat(index)
    }

    #[inline(always)]
    fn paint(row: &mut Row, x: usize, index: u8) {
        row.cells[x..].fill(index);
        row.edges |= 1 << x;
    }

    #[inline(always)]
    fn finish(painted: Row, row: &mut Row) {
        *row = Row { edges: painted.edges & !1, ..painted };
    }
}
