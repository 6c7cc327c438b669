//! What lies inside the rock: tunnels, caverns, lava and ores.

use std::array::from_fn;

use voxhold_voxel::{CHUNK_SIDE, Pos};

use super::Voxels;
use super::ground::Roof;
use super::noise::{Volume, blend, lerp, ramp};
use crate::block::Block;
use crate::random::stir;

/// Everything below this y is stone.
pub(super) const FLOOR: i64 = -128;
const LAVA_LEVEL: i64 = -112;

/// Voxels between samples of the noise.
const STEP: usize = 8;
const NODES: usize = CHUNK_SIDE / STEP + 1;
/// A tunnel runs where two noises are both about this close to zero.
const BORE: f32 = 0.085;
/// A cavern opens where a third noise passes this.
const CAVERN: f32 = 0.58;

/// Each ore, the y that it lies below, its veins in a chunk, and the voxels in a vein.
const ORES: [(Block, i64, u64, u32); 5] = [
    (Block::CoalOre, 192, 9, 14),
    (Block::CopperOre, 32, 4, 10),
    (Block::IronOre, 64, 6, 8),
    (Block::GoldOre, -32, 3, 6),
    (Block::DiamondOre, -96, 2, 4),
];

pub(super) struct Caves {
    noises: [Volume; 3],
    seed: u64,
}

impl Caves {
    pub(super) fn new(seed: u64) -> Self {
        let noise = |salt, width, height| Volume::new(stir(seed, salt), width, height);
        Self { noises: [noise(0, 84.0, 46.0), noise(1, 70.0, 56.0), noise(2, 76.0, 36.0)], seed }
    }

    /// Hollows out the chunk at `origin`, below `roof`.
    pub(super) fn carve(&self, voxels: &mut Voxels, origin: Pos, roof: &Roof) {
        let highest = roof.as_flattened().iter().fold(0, |highest, &y| y.max(highest)) as usize;
        if highest == 0 {
            return;
        }
        let nodes: [[_; NODES]; NODES] = from_fn(|z| {
            from_fn(|x| self.sample(origin + Pos::new((x * STEP) as i64, 0, (z * STEP) as i64)))
        });
        for (x, z) in (0..NODES - 1).flat_map(|z| (0..NODES - 1).map(move |x| (x, z))) {
            let columns = [&nodes[z][x], &nodes[z][x + 1], &nodes[z + 1][x], &nodes[z + 1][x + 1]];
            for y in 0..highest.div_ceil(STEP) {
                let cube = from_fn(|noise| [y, y + 1].map(|y| columns.map(|at| at[noise][y])));
                if may_be_hollow(&cube) {
                    hollow(voxels, &cube, [x, y, z].map(|axis| axis * STEP), origin.y, roof);
                }
            }
        }
    }

    /// Turns some of the chunk's stone to ore. A vein wanders, and stays in its chunk.
    pub(super) fn add_ores(&self, voxels: &mut Voxels, origin: Pos) {
        let seed = origin.to_array().into_iter().fold(self.seed, |seed, at| stir(seed, at as u64));
        for (ore, _, veins, size) in ORES.into_iter().filter(|&(_, below, ..)| origin.y < below) {
            for vein in 0..veins {
                let mut luck = stir(seed, ore as u64 * 64 + vein);
                let mut at = [0, 5, 10].map(|shift| (luck >> shift) as usize % CHUNK_SIDE);
                luck >>= 15;
                for _ in 0..size {
                    let cell = &mut voxels[at[2]][at[1]][at[0]];
                    *cell = if *cell == Block::Stone as u8 { ore as u8 } else { *cell };
                    let axis = &mut at[(luck & 3) as usize % 3];
                    *axis = (*axis + (luck >> 1 & 2) as usize).clamp(1, CHUNK_SIDE) - 1;
                    luck >>= 3;
                }
            }
        }
    }

    /// Each noise up one column of the lattice.
    fn sample(&self, foot: Pos) -> [[f32; NODES]; 3] {
        let [mut first, second, mut cavern] =
            self.noises.each_ref().map(|noise| noise.column(foot.to_array(), STEP as i64));
        let seed = stir(stir(self.seed, foot.x as u64), foot.z as u64);
        for node in 0..NODES {
            let y = foot.y + (node * STEP) as i64;
            let [bend, bulge, ..] = stir(seed, y as u64).to_le_bytes().map(|bits| bits as i8);
            // Caves close towards the floor, and caverns towards the surface too.
            let closing = ramp(y as f32, FLOOR as f32 + 12.0, FLOOR as f32);
            first[node] = lerp(first[node] + f32::from(bend) * 0.0004, 0.5, closing);
            cavern[node] += f32::from(bulge) * 0.0006 - closing - 0.4 * ramp(y as f32, -70.0, 0.0);
        }
        [first, second, cavern]
    }
}

/// Each noise at the four lower and the four upper corners of a cube of the lattice.
type Cube = [[[f32; 4]; 2]; 3];

fn may_be_hollow(cube: &Cube) -> bool {
    let any = |noise: usize, test: fn(f32) -> bool| {
        cube[noise].as_flattened().iter().fold(false, |found, &value| found | test(value))
    };
    let crosses = |noise| any(noise, |value| value < BORE) && any(noise, |value| value > -BORE);
    (crosses(0) && crosses(1)) || any(2, |value| value > CAVERN)
}

fn hollow(voxels: &mut Voxels, cube: &Cube, [x0, y0, z0]: [usize; 3], floor: i64, roof: &Roof) {
    let share = |step: usize| step as f32 / STEP as f32;
    for z in z0..z0 + STEP {
        let rows: [[[f32; STEP]; 2]; 3] = from_fn(|noise| {
            from_fn(|end| from_fn(|x| blend(cube[noise][end], [share(x), share(z - z0)])))
        });
        let roof = &roof[z][x0..x0 + STEP];
        for (y, row) in (y0..y0 + STEP).zip(&mut voxels[z][y0..]) {
            let filling = if floor + (y as i64) < LAVA_LEVEL { Block::Lava } else { Block::Air };
            let cells = &mut row[x0..x0 + STEP];
            let carved: [u8; STEP] = from_fn(|x| {
                let noise =
                    |noise: usize| lerp(rows[noise][0][x], rows[noise][1][x], share(y - y0));
                let tunnel = noise(0) * noise(0) + noise(1) * noise(1) < BORE * BORE;
                let open = (tunnel | (noise(2) > CAVERN)) & ((y as i8) < roof[x]);
                cells[x] ^ ((cells[x] ^ filling as u8) & u8::from(open).wrapping_neg())
            });
            cells.copy_from_slice(&carved);
        }
    }
}
