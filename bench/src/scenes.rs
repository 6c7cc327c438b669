//! Made-up changes to real chunks, from a seed.

use voxhold_voxel::{CHUNK_CELLS, Cell, Dense, Value};

/// A linear congruential generator, of which only the high bits are used.
pub struct Random(pub u64);

impl Random {
    /// A number from zero up to, but not including, `limit`.
    pub fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (self.0 >> 33) as usize % limit
    }
}

/// `voxels` after `edits` writes of eight materials, air among them, at scattered cells.
pub fn edited(voxels: &Dense, edits: usize, random: &mut Random) -> Dense {
    let mut voxels = voxels.clone();
    for _ in 0..edits {
        voxels.set(Cell::from_index(random.below(CHUNK_CELLS)), 40 * random.below(8) as Value);
    }
    voxels
}
