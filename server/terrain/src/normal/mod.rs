//! The `normal` generator: continents, mountains, rivers, biomes, trees, caves and ores.
//!
//! Every constant under this folder is part of the generator's version.

mod biome;
mod caves;
mod ground;
mod land;
mod noise;
mod relief;
mod trees;

use voxhold_voxel::{
    AIR, CHUNK_SHIFT, CHUNK_SIDE, Cell, ChunkBox, ChunkPos, Dense, Indices, MaterialId, Pos,
    WORLD_LIMIT,
};

use self::caves::Caves;
use self::land::Land;
use self::relief::Lattice;
use crate::block::Block;
use crate::generator::check_level;
use crate::random::stir;
use crate::{GenerateError, Generator};

pub(crate) struct Normal {
    land: Land,
    caves: Caves,
    tree_seed: u64,
}

/// A chunk's material ids, by z, y and x.
type Voxels = [[[u8; CHUNK_SIDE]; CHUNK_SIDE]];

/// Where a chunk lies, and how large its cells are.
#[derive(Clone, Copy)]
struct Frame {
    /// The lowest voxel.
    origin: Pos,
    level: u8,
}

/// The widest box, in voxels, for which `uniform` looks at the land and not just at its limits.
const WIDEST_SURVEY: i64 = 256;

impl Normal {
    /// The first of the seed's worlds that has a good place to start at its origin.
    pub(crate) fn new(seed: u64) -> Self {
        let worlds = (0..).map(|attempt| stir(seed, attempt)).map(|seed| Self {
            land: Land::new(stir(seed, 0)),
            caves: Caves::new(stir(seed, 1)),
            tree_seed: stir(seed, 2),
        });
        { worlds }.find(Self::starts_well).expect("the attempts never run out")
    }

    /// Whether the origin is open grass in dry lowland, with mountains in sight.
    fn starts_well(&self) -> bool {
        let region = |x, z| self.land.region(x, z, 1.0);
        let around = |far: i64| [(far, 0), (-far, 0), (0, far), (0, -far)].into_iter();
        let dry = |chunk| self.sites(Frame::new(0, chunk)).heights()[0] >= 0;
        let lawn = |(x, z)| {
            let (y, block) = self.top(x, z);
            block == Block::Grass.value() && y < 40
        };
        let home = region(0, 0);
        home.peaks < 20.0
            && home.is_meadow()
            && around(192).all(|(x, z)| region(x, z).base > 3.0)
            && around(800).any(|(x, z)| region(x, z).peaks > 240.0)
            && ChunkBox::new(ChunkPos::new(-2, 0, -2), ChunkPos::new(2, 1, 2)).iter().all(dry)
            && around(3).chain([(0, 0)]).all(lawn)
    }

    /// The y and material of a column's highest voxel that isn't air.
    fn top(&self, x: i64, z: i64) -> (i64, voxhold_voxel::Value) {
        let column = Pos::new(x, 0, z);
        let [_, high] = self.sites(Frame::new(0, column.chunk())).heights();
        let mut layers = (i64::MIN..=ceiling(high, 0) >> CHUNK_SHIFT).rev();
        let found = layers.find_map(|layer| {
            let voxels = self.chunk(Frame::new(0, ChunkPos { y: layer, ..column.chunk() }));
            let voxel = |y| (y, voxels.get(Cell::new(x as usize, y as usize, z as usize)));
            let ys = layer << CHUNK_SHIFT..(layer + 1) << CHUNK_SHIFT;
            ys.rev().map(voxel).find(|&(_, block)| block != AIR.into())
        });
        found.expect("there is stone below the caves")
    }

    fn sites(&self, frame: Frame) -> Lattice<land::Site> {
        let regions = Lattice::regions(&self.land, frame.corner(), frame.width(), frame.level);
        Lattice::sites(&self.land, &regions, frame)
    }

    fn chunk(&self, frame: Frame) -> Dense {
        let (level, ys) = (frame.level, [frame.origin.y, frame.origin.y + frame.width()]);
        if let Some(block) = filling(ys, [land::LOWEST, land::HIGHEST], level) {
            return Dense::uniform(block.value());
        }
        let regions = Lattice::regions(&self.land, frame.corner(), frame.width(), level);
        let mut heights = regions.heights();
        let sites = (ys[0] < ceiling(heights[1], level) && ys[1] > bedrock(heights[0], level))
            .then(|| Lattice::sites(&self.land, &regions, frame));
        heights = sites.as_ref().map_or(heights, |sites| sites.heights());
        if let Some(block) = filling(ys, heights, level) {
            return Dense::uniform(block.value());
        }

        let mut cells = Indices::zeroed();
        let voxels: &mut Voxels = cells.as_chunks_mut().0.as_chunks_mut().0;
        let mut roof = [[CHUNK_SIDE as i8; CHUNK_SIDE]; CHUNK_SIDE];
        match sites.filter(|_| ys[1] > bedrock(heights[0], level)) {
            Some(sites) => {
                roof = ground::fill(voxels, &sites, frame);
                if level <= trees::LAST_LEVEL && ys[1] > 0 {
                    trees::plant(voxels, &sites, frame, self.tree_seed);
                }
            }
            None => voxels.as_flattened_mut().as_flattened_mut().fill(Block::Stone as u8),
        }
        if level == 0 {
            self.caves.carve(voxels, frame.origin, &roof);
            self.caves.add_ores(voxels, frame.origin);
        }
        let palette = (0..=Block::Cactus.value()).collect();
        Dense::new(palette, Indices::Narrow(cells)).expect("terrain uses no later material")
    }
}

impl Generator for Normal {
    fn uniform(&self, chunks: ChunkBox) -> Option<MaterialId> {
        self.uniform_coarse(0, chunks)
    }

    fn generate(&self, chunk: ChunkPos) -> Result<Dense, GenerateError> {
        self.generate_coarse(0, chunk)
    }

    fn surface(&self, x: i64, z: i64) -> i64 {
        self.top(x, z).0 + 1
    }

    fn uniform_coarse(&self, level: u8, chunks: ChunkBox) -> Option<MaterialId> {
        check_level(level).ok()?;
        let first = Frame::new(level, chunks.min);
        let last = Frame::new(level, chunks.max - ChunkPos::splat(1));
        let ys = [first.origin.y, last.origin.y + last.width()];
        let block = filling(ys, [land::LOWEST, land::HIGHEST], level).or_else(|| {
            let span = last.origin - first.origin;
            let width = span.x.max(span.z).max(0) + first.width();
            // A box that reaches sea level can't be sky, and only from afar can it be plain rock.
            let hopeful = width <= WIDEST_SURVEY && (ys[0] >= 0 || level > 0);
            let regions =
                hopeful.then(|| Lattice::regions(&self.land, first.corner(), width, level));
            filling(ys, regions?.heights(), level)
        });
        block.map(Block::id)
    }

    fn generate_coarse(&self, level: u8, chunk: ChunkPos) -> Result<Dense, GenerateError> {
        check_level(level)?;
        Ok(self.chunk(Frame::new(level, chunk)))
    }
}

impl Frame {
    fn new(level: u8, chunk: ChunkPos) -> Self {
        let shift = CHUNK_SHIFT + u32::from(level);
        // Far outside every world the terrain repeats, which keeps all later sums from overflowing.
        let limit = (2 * WORLD_LIMIT) >> shift;
        let origin = chunk.map(|axis| axis.clamp(-limit, limit) << shift).to_array().into();
        Self { origin, level }
    }

    /// The lowest x and z.
    fn corner(self) -> [i64; 2] {
        [self.origin.x, self.origin.z]
    }

    /// Voxels along an edge.
    fn width(self) -> i64 {
        (CHUNK_SIDE as i64) << self.level
    }

    /// The coordinate of the voxel in the middle of a cell.
    #[inline(always)]
    fn centre(self, axis: usize, cell: i64) -> i64 {
        self.origin.to_array()[axis] + (cell << self.level) + (1 << self.level >> 1)
    }
}

/// What fills the voxels from `bottom` up to `top`, if ground between `low` and `high` decides it.
fn filling([bottom, top]: [i64; 2], [low, high]: [i64; 2], level: u8) -> Option<Block> {
    let plain_rock = if level == 0 { caves::FLOOR } else { bedrock(low, level) };
    if bottom >= ceiling(high, level) {
        Some(Block::Air)
    } else {
        (top <= plain_rock).then_some(Block::Stone)
    }
}

/// The y from which there is only air, over ground no higher than `high`.
fn ceiling(high: i64, level: u8) -> i64 {
    if high < 0 { 0 } else { high + trees::TALLEST + (1 << level >> 1) }
}

/// The y below which there is no soil, under ground no lower than `low`.
fn bedrock(low: i64, level: u8) -> i64 {
    // Only land has deep soil; a sea bed is thinner than a cave's roof.
    (low - ground::ROOF_THICKNESS).min(low.max(0) - biome::DEEPEST_SOIL) - (2 << level)
}
