//! The window on machines with 128-bit vectors. The four rows are interleaved, so that a cell's
//! neighbours are adjacent bytes and one compare covers them all.

use super::{ALL, NORTH, Row, Window, lanes};
use crate::CHUNK_SIDE;

/// Columns −1 to 32, and one more that a load runs over.
pub struct Vector([[u8; 4]; CHUNK_SIDE + 3]);

impl Vector {
    #[inline(always)]
    fn around(&self, x: usize) -> &[u8; 16] {
        let columns = &self.0[x % CHUNK_SIDE..][..4];
        columns.as_flattened().try_into().expect("four columns of four")
    }
}

impl Window for Vector {
    /// The cells, with room for a run's full length after any of them, and the edges.
    type Painter = ([u8; 2 * CHUNK_SIDE], u32);

    #[inline(always)]
    fn new() -> Self {
        Self([[0; 4]; CHUNK_SIDE + 3])
    }

    #[inline(always)]
    fn load(&mut self, around: [&Row; 4], _: u32) {
        for half in 0..2 {
            let rows = around.map(|row| &row.cells.as_chunks().0[half]);
            self.0[1 + 16 * half..][..16].copy_from_slice(&lanes::interleave(rows));
        }
        self.0[0] = self.0[1];
        self.0[CHUNK_SIDE + 1] = self.0[CHUNK_SIDE];
    }

    #[inline(always)]
    fn get(&self, x: usize, neighbour: usize) -> u8 {
        self.around(x)[neighbour % 16]
    }

    #[inline(always)]
    fn matches(&self, x: usize, index: u8) -> usize {
        usize::from(lanes::equal(self.around(x), &[index; 16])) & ALL
    }

    #[inline(always)]
    fn advance(&self, _: usize, x: usize, index: u8) -> usize {
        self.matches(x, index)
    }

    #[inline(always)]
    fn stretch(ends: u32, matches: usize) -> usize {
        // One branch that is seldom taken, so that the next step needn't wait for this one's compare.
        if (ends as usize | matches >> NORTH) & 1 == 0 {
            core::hint::cold_path();
            return 0;
        }
        ends.trailing_zeros() as usize % CHUNK_SIDE
    }

    #[inline(always)]
    fn nearest(neighbours: usize) -> usize {
        ((neighbours as u16).rotate_right(4).trailing_zeros() as usize + 4) % 16
    }

    #[inline(always)]
    fn edges(cells: &[u8; CHUNK_SIDE]) -> u32 {
        let at = |x: usize| cells[x..][..16].try_into().expect("sixteen cells");
        let same = |x: usize| u32::from(lanes::equal(at(x - 1), at(x))) << x;
        !(1 | same(1) | same(16))
    }

    #[inline(always)]
    fn painter(index: u8) -> Self::Painter {
        ([index; 2 * CHUNK_SIDE], 0)
    }

    #[inline(always)]
    fn paint((cells, edges): &mut Self::Painter, x: usize, index: u8) {
        cells[x..][..CHUNK_SIDE].fill(index);
        *edges |= 1 << x;
    }

    #[inline(always)]
    fn finish((cells, edges): Self::Painter, row: &mut Row) {
        row.cells.copy_from_slice(&cells[..CHUNK_SIDE]);
        row.edges = edges & !1;
    }
}
