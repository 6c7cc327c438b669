//! Unpacks a paletted tree into rows of palette indices, a strip of bricks at a time.

use super::brick::BRICK_LEVEL;
use super::walk::{Part, Visitor};
use super::{Kind, OctreeView, PALETTE_LIMIT};
use crate::{CHUNK_SHIFT, CHUNK_SIDE, Cell, Dense, Indices};

impl OctreeView<'_> {
    pub(super) fn unpacked(&self) -> Dense {
        if self.shape.kind != Kind::Paletted || self.depth() < CHUNK_SHIFT {
            return Dense::from_fn(|cell| self.get(cell.to_array()).unwrap_or(0));
        }
        let mut cells = Indices::zeroed();
        self.rows(Part { min: [0; 3], max: [CHUNK_SIDE; 3] }, |[x, y, z], row| {
            cells[Cell::new(x, y, z).index()..][..CHUNK_SIDE].copy_from_slice(row);
        });
        Dense::new(self.values().collect(), Indices::Narrow(cells)).expect("validated")
    }

    /// Calls `each` with stretches along x that tile `part`, and where each starts.
    pub(super) fn rows(&self, part: Part, mut each: impl FnMut([usize; 3], &[u8])) {
        let mut strip = Strip([[[0; 4]; CHUNK_SIDE / 4]; 16]);
        for part in part.cubes(CHUNK_SHIFT).map(|corner| part.within(corner, CHUNK_SIDE)) {
            let (x, end) = (part.min[0], part.max[0]);
            for corner in
                (Part { max: [x + 1, part.max[1], part.max[2]], ..part }).cubes(BRICK_LEVEL)
            {
                let Part { min, max: [_, top, back] } = part.within(corner, 4);
                self.visit(Part { min, max: [end, top, back] }, &mut strip);
                for z in min[2]..back {
                    for y in min[1]..top {
                        let row = strip.0[y % 4 + z % 4 * 4].as_flattened();
                        each([x, y, z], &row[x % CHUNK_SIDE..][..end - x]);
                    }
                }
            }
        }
    }
}

/// The sixteen rows of eight bricks that lie side by side.
struct Strip([[[u8; 4]; CHUNK_SIDE / 4]; 16]);

impl Visitor for Strip {
    fn cube(&mut self, tree: &OctreeView<'_>, link: usize, part: Part) {
        part.places(0, BRICK_LEVEL).for_each(|x| self.brick(tree, link, [4 * x, 0, 0], !0));
    }

    #[inline]
    fn brick(&mut self, tree: &OctreeView<'_>, link: usize, [x, ..]: [usize; 3], _: u64) {
        /// Each bit of a byte as a whole byte.
        const SPREAD: [u64; 256] = {
            let (mut table, mut at) = ([0; 256], 1);
            while at < 256 {
                table[at] = table[at / 2] << 8 | (at as u64 % 2 * 0xff);
                at += 1;
            }
            table
        };
        let everywhere = |index: usize| index as u64 * (u64::MAX / 255);
        let mut pairs = [everywhere(link % PALETTE_LIMIT); 8];
        if link >= PALETTE_LIMIT {
            pairs = [0; 8];
            tree.entries(link, |index, held| {
                for (pair, bits) in pairs.iter_mut().zip(held.to_le_bytes()) {
                    *pair |= SPREAD[usize::from(bits)] & everywhere(index);
                }
            });
        }
        for (at, row) in self.0.iter_mut().enumerate() {
            row[x % CHUNK_SIDE / 4] = ((pairs[at / 2] >> (at % 2 * 32)) as u32).to_le_bytes();
        }
    }
}
