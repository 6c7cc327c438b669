//! Trees. The world is cut into plots, each with at most one, and a chunk draws its part of every
//! tree that reaches it, in an order that all chunks share.

use voxhold_voxel::CHUNK_SIDE;

use super::ground::round;
use super::land::Site;
use super::relief::Lattice;
use super::{Frame, Voxels};
use crate::block::Block;
use crate::random::stir;

/// The coarsest level with single trees. Beyond it, a forest is a [`canopy`].
pub(super) const LAST_LEVEL: u8 = 2;
/// No tree is taller than this.
pub(super) const TALLEST: i64 = 20;
/// No leaf is further than this from its trunk.
const REACH: i64 = 4;
const PLOT: i64 = 6;

pub(super) struct Species {
    trunk: Block,
    leaves: Block,
    /// What lies on each tier of the crown.
    cap: Block,
    /// The least height, and how many heights there are from it up.
    heights: (u8, u8),
    /// The squared radius of each layer of leaves, from the top down.
    crown: &'static [u8],
}

const fn species(trunk: Block, leaves: Block, heights: (u8, u8), crown: &'static [u8]) -> Species {
    Species { trunk, leaves, cap: leaves, heights, crown }
}

pub(super) const OAK: Species = species(Block::Log, Block::Leaves, (7, 4), &[2, 7, 11, 11, 6]);
pub(super) const BIRCH: Species =
    species(Block::BirchLog, Block::BirchLeaves, (9, 4), &[1, 2, 5, 6, 6, 3]);
pub(super) const SPRUCE: Species =
    species(Block::Log, Block::SpruceLeaves, (11, 5), &[0, 0, 1, 1, 4, 2, 6, 3, 10]);
pub(super) const SNOWY_SPRUCE: Species = Species { cap: Block::Snow, ..SPRUCE };
pub(super) const ACACIA: Species = species(Block::Log, Block::AcaciaLeaves, (6, 3), &[8, 18, 2]);
pub(super) const JUNGLE: Species =
    species(Block::Log, Block::JungleLeaves, (9, 11), &[5, 13, 18, 10]);
pub(super) const CACTUS: Species = species(Block::Cactus, Block::Cactus, (2, 3), &[]);

/// What a forest looks like from afar: its leaves, and how far they rise over the ground.
#[inline]
pub(super) fn canopy(site: Site) -> Option<(Block, u8)> {
    let (species, density) = site.woods(0.5 + 0.5 * site.patch);
    (density > 0.3).then_some((species.leaves, species.heights.0))
}

pub(super) fn plant(voxels: &mut Voxels, sites: &Lattice<Site>, frame: Frame, seed: u64) {
    let [xs, zs] = frame.corner().map(|axis| axis - REACH..axis + frame.width() + REACH);
    let plots = |span: &std::ops::Range<i64>| {
        span.start.div_euclid(PLOT)..(span.end - 1).div_euclid(PLOT) + 1
    };
    for plot_z in plots(&zs) {
        let seed = stir(seed, plot_z as u64);
        for plot_x in plots(&xs) {
            let luck = stir(seed, plot_x as u64);
            let [east, south, chance, choice, size, ..] = luck.to_le_bytes();
            // The last row of a plot stays free, so that trunks never touch.
            let within = |byte: u8| i64::from(byte) % (PLOT - 1);
            let (x, z) = (plot_x * PLOT + within(east), plot_z * PLOT + within(south));
            if !xs.contains(&x) || !zs.contains(&z) {
                continue;
            }
            let site = sites.near(x, z);
            let (species, density) = site.woods(f32::from(choice) / 256.0);
            if f32::from(chance) / 256.0 < density {
                let root =
                    [x - frame.origin.x, round(site.height) - frame.origin.y, z - frame.origin.z];
                let height = i64::from(species.heights.0 + size % species.heights.1);
                Tree { species, root, height, luck }.draw(voxels, frame.level);
            }
        }
    }
}

struct Tree {
    species: &'static Species,
    /// The trunk's lowest voxel, from the chunk's origin.
    root: [i64; 3],
    height: i64,
    luck: u64,
}

impl Tree {
    fn draw(&self, voxels: &mut Voxels, level: u8) {
        let ([x, y, z], Species { trunk, leaves, cap, crown, .. }) = (self.root, self.species);
        let top = y + self.height - 1;
        // A cell shows the voxel at its centre. These are the cells that show `first..=last`.
        let half = 1 << level >> 1;
        let cells = |first: i64, last: i64| {
            let cell = |voxel: i64| (((voxel - half) >> level) + 1).clamp(0, CHUNK_SIDE as i64);
            cell(first - 1) as usize..cell(last) as usize
        };
        let voxel = |cell: usize| ((cell as i64) << level) + half;
        for cell_y in cells(top + 1 - crown.len() as i64, top) {
            let layer = (top - voxel(cell_y)) as usize;
            let ledge = layer == 0 || (layer % 4 == 2 && crown[layer] > crown[layer - 1]);
            let block = if ledge { *cap } else { *leaves } as u8;
            let (radius, rags) = (i64::from(crown[layer]), stir(self.luck, layer as u64));
            let reach = root(radius);
            for cell_z in cells(z - reach, z + reach) {
                let south = voxel(cell_z) - z;
                // Each end of a row has a slightly different radius, which makes the crown ragged.
                let [west, east] = [0, 2].map(|shift| {
                    let bits = (rags.rotate_right(((south + REACH) * 4 + shift) as u32) & 3) as i64;
                    root((radius - bits * radius / 8 - south * south).max(0))
                });
                for cell in &mut voxels[cell_z][cell_y][cells(x - west, x + east)] {
                    *cell = if *cell == Block::Air as u8 { block } else { *cell };
                }
            }
        }
        let inside = |axis: i64| usize::try_from(axis >> level).ok().filter(|&at| at < CHUNK_SIDE);
        if let (Some(cell_x), Some(cell_z), 0..=1) = (inside(x), inside(z), level) {
            for cell_y in cells(y, top - (crown.len() as i64 + 1) / 2) {
                voxels[cell_z][cell_y][cell_x] = *trunk as u8;
            }
        }
    }
}

/// The whole square root of a squared radius.
#[inline]
fn root(square: i64) -> i64 {
    (square as u8).isqrt().into()
}
