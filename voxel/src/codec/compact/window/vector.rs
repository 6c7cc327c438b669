//! The window on machines with 128-bit vectors. The four rows are interleaved, so that a cell's
//! neighbours are adjacent bytes and one compare covers them all.

use super::{Machine, Row, WEST, Window, any_edges, step_ends};
use crate::{CHUNK_SIDE, lanes};

pub struct Vector;

impl Machine for Vector {
    /// The two halves of the cells, and the edges.
    type Painter = ([[u8; 16]; 2], u32);

    #[inline(always)]
    fn window(around: [&Row; 4], neighbours: usize) -> impl Window {
        let mut columns = [[0; 4]; CHUNK_SIDE + 3];
        for x in [0, 16] {
            let rows = around.map(|row| *sixteen(&row.cells, x));
            columns[1 + x..][..16].copy_from_slice(&lanes::interleave(rows));
        }
        columns[0] = columns[1];
        columns[CHUNK_SIDE + 1] = columns[CHUNK_SIDE];
        Interleaved { columns, neighbours, step_ends: step_ends(any_edges(around)) }
    }

    #[inline(always)]
    fn edges(cells: &[u8; CHUNK_SIDE]) -> u32 {
        let same = |x| u32::from(lanes::equal(sixteen(cells, x - 1), sixteen(cells, x))) << x;
        !(1 | same(1) | same(16))
    }

    #[inline(always)]
    fn painter(index: u8) -> Self::Painter {
        ([[index; 16]; 2], 0)
    }

    #[inline(always)]
    fn paint((halves, edges): &mut Self::Painter, x: usize, index: u8) {
        const STEP: &[[u8; CHUNK_SIDE]; 2] = &[[0; CHUNK_SIDE], [0xff; CHUNK_SIDE]];
        let from_x = &STEP.as_flattened()[CHUNK_SIDE - x..];
        for (half, cells) in halves.iter_mut().enumerate() {
            *cells = lanes::blend(cells, &[index; 16], sixteen(from_x, 16 * half));
        }
        *edges |= 1 << x;
    }

    #[inline(always)]
    fn finish((halves, edges): &Self::Painter) -> Row {
        Row { cells: halves.as_flattened().try_into().expect("two halves"), edges: edges & !1 }
    }
}

struct Interleaved {
    /// Columns −1 to 32, and one more that a load runs over.
    columns: [[u8; 4]; CHUNK_SIDE + 3],
    neighbours: usize,
    step_ends: u32,
}

impl Interleaved {
    #[inline(always)]
    fn around(&self, x: usize) -> &[u8; 16] {
        sixteen(self.columns.as_flattened(), 4 * x)
    }
}

impl Window for Interleaved {
    #[inline(always)]
    fn prefers_branches(&self) -> bool {
        false
    }

    #[inline(always)]
    fn first(&self) -> u8 {
        self.columns[1][0]
    }

    #[inline(always)]
    fn offer(&self, x: usize, neighbours: usize) -> u8 {
        let ahead = neighbours & !WEST;
        let neighbour = if ahead != 0 { ahead } else { neighbours }.trailing_zeros();
        self.columns.as_flattened()[4 * x + neighbour as usize % 16]
    }

    #[inline(always)]
    fn matches(&self, x: usize, index: u8) -> usize {
        usize::from(lanes::equal(self.around(x), &[index; 16])) & self.neighbours
    }

    #[inline(always)]
    fn matches_ahead(&self, x: usize, index: u8) -> usize {
        self.matches(x, index) & !WEST
    }

    #[inline(always)]
    fn advance(&self, _: usize, x: usize, index: u8) -> usize {
        self.matches(x, index)
    }

    #[inline(always)]
    fn stretch(&self, x: usize, matches: usize) -> usize {
        let ends = self.step_ends >> x;
        // One branch that is seldom taken, so that the next step needn't wait for this one's compare.
        if (ends as usize | matches >> 4) & 1 == 0 {
            core::hint::cold_path();
            return 0;
        }
        ends.trailing_zeros() as usize % CHUNK_SIDE
    }
}

#[inline(always)]
fn sixteen(bytes: &[u8], from: usize) -> &[u8; 16] {
    bytes[from..].first_chunk().expect("sixteen bytes are left")
}
