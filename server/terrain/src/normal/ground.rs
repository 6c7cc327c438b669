//! Fills a chunk's columns with rock, soil, water and air, a whole row at a time.

use voxhold_voxel::CHUNK_SIDE;

use super::land::Site;
use super::relief::Lattice;
use super::{Frame, Voxels, trees};
use crate::block::Block;

/// For each z and x, the cell from which caves may not rise.
pub(super) type Roof = [[i8; CHUNK_SIDE]; CHUNK_SIDE];

/// Voxels of ground that stay over a cave, except at its mouth.
pub(super) const ROOF_THICKNESS: i64 = 7;

/// The columns at one z. Heights count cells from the chunk's floor.
#[derive(Default)]
struct Row {
    top_y: [i8; CHUNK_SIDE],
    soil_y: [i8; CHUNK_SIDE],
    top: [u8; CHUNK_SIDE],
    soil: [u8; CHUNK_SIDE],
    /// What floats on the sea: water or ice.
    film: [u8; CHUNK_SIDE],
}

pub(super) fn fill(voxels: &mut Voxels, sites: &Lattice<Site>, frame: Frame) -> Roof {
    let mut roof = Roof::default();
    let (level, floor) = (frame.level, frame.origin.y >> frame.level);
    let local = |y: i64| (y - floor).clamp(-1, CHUNK_SIDE as i64) as i8;
    let per_voxel = 1.0 / (1 << level) as f32;
    let mut row = Row::default();
    for (z, (slab, roof)) in voxels.iter_mut().zip(&mut roof).enumerate() {
        for (x, roof) in roof.iter_mut().enumerate() {
            let site = sites.inside(frame.centre(0, x as i64), frame.centre(2, z as i64));
            let mut cover = site.cover();
            let mut height = site.height;
            if level > trees::LAST_LEVEL
                && let Some((leaves, rise)) = trees::canopy(site)
            {
                (cover.top, cover.soil, cover.depth) = (leaves, leaves, rise);
                height += f32::from(rise);
            }
            // However large the cells, sea keeps one of water, and land reaches sea level.
            let above = round(height * per_voxel);
            let above = if height < -0.5 { above.min(-1) } else { above.max(0) };
            row.top_y[x] = local(above - 1);
            row.soil_y[x] = local(above - (i64::from(cover.depth) >> level));
            (row.top[x], row.soil[x]) = (cover.top as u8, cover.soil as u8);
            row.film[x] = if site.is_frozen() { Block::Ice } else { Block::Water } as u8;
            *roof = local(if site.may_open() { above } else { above - ROOF_THICKNESS });
        }
        for (y, cells) in slab.iter_mut().enumerate() {
            row.write(cells, y as i8, floor + y as i64, level);
        }
    }
    roof
}

/// The nearest whole number, rounding halves up.
#[inline(always)]
pub(super) fn round(height: f32) -> i64 {
    // A cast rounds towards zero, so it gets only positive numbers.
    i64::from((height + 1024.5) as i32) - 1024
}

impl Row {
    #[inline(always)]
    fn write(&self, cells: &mut [u8; CHUNK_SIDE], y: i8, world_y: i64, level: u8) {
        /// One bit for each y, set where desert rock is clay.
        const BANDS: u64 = 0x3c63_0f38_c1e6_1cc7;
        let clay = BANDS >> ((world_y << level) & 63) & 1 == 1;
        let band = if clay { Block::Clay } else { Block::Sandstone } as u8;
        let open = match world_y {
            0.. => &[Block::Air as u8; CHUNK_SIDE],
            -1 => &self.film,
            _ => &[Block::Water as u8; CHUNK_SIDE],
        };
        // Masks in place of branches, so that the row becomes a few vector instructions.
        let pick = |first: bool, a: u8, b: u8| b ^ ((a ^ b) & u8::from(first).wrapping_neg());
        *cells = std::array::from_fn(|x| {
            let block = pick(y >= self.soil_y[x], self.soil[x], Block::Stone as u8);
            let block = pick(y == self.top_y[x], self.top[x], block);
            let block = pick(block == Block::Sandstone as u8, band, block);
            pick(y > self.top_y[x], open[x], block)
        });
    }
}
