//! The terrain and the edits that both servers get.

use std::collections::{HashMap, HashSet};
use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use fastrand::Rng;
use voxhold_bench::corpus::{self, Region};
use voxhold_voxel::{CHUNK_CELLS, Cell, CellBox, ChunkBox, ChunkPos, Dense, Pos, Value, VoxelBox};

/// What edits place. Both servers know these names.
pub const BLOCKS: [&str; 4] = ["air", "stone", "dirt", "glass"];
/// A region is repeated until it is at least this many chunks wide and long.
const SIDE: u64 = 12;

/// A region of the corpus, repeated side by side.
pub struct Terrain {
    pub file: PathBuf,
    /// How far each copy is moved.
    pub tiles: Vec<ChunkPos>,
    /// Around all of it, the sky included.
    pub bounds: VoxelBox,
    /// The chunks that aren't all air, each with its index in the region.
    pub solid: Vec<(ChunkPos, usize)>,
    region: Region,
}

/// A voxel, and an index into [`BLOCKS`].
pub type Edit = (Pos, usize);

impl Terrain {
    pub fn load(name: &str) -> anyhow::Result<Self> {
        ensure!(std::env::var_os("VOXHOLD_CORPUS").is_some(), "set VOXHOLD_CORPUS to the corpus");
        let file = corpus::path(name);
        ensure!(file.is_file(), "there is no file {}", file.display());
        let region = corpus::load(name);
        let hull = region.chunks.iter().map(|(pos, _)| ChunkBox::at(*pos)).reduce(ChunkBox::hull);
        let hull = hull.with_context(|| format!("{name} has no terrain"))?;
        let [width, _, length] = hull.size();
        let steps = |size: u64| (0..SIDE as i64).step_by(size as usize);
        let tiles = steps(width).flat_map(|x| steps(length).map(move |z| ChunkPos::new(x, 0, z)));
        let tiles: Vec<_> = tiles.collect();
        let bounds = tiles.iter().fold(hull, |all, &tile| all.hull(hull.shifted(tile))).voxels();
        let chunks = region.chunks.iter().enumerate();
        let solid = chunks.filter(|(_, (_, voxels))| voxels.as_uniform() != Some(0));
        let solid = solid.flat_map(|(at, (pos, _))| tiles.iter().map(move |&by| (*pos + by, at)));
        Ok(Self { file, solid: solid.collect(), tiles, bounds, region })
    }

    /// Writes the files that the Valence server reads. [`BLOCKS`] are its first materials.
    pub fn export(&self, folder: &Path) -> anyhow::Result<()> {
        let names = self.region.materials.iter().map(|material| material.name.as_str());
        let names: Vec<_> = BLOCKS.into_iter().chain(names).collect();
        fs::write(folder.join("materials"), names.join("\n"))?;
        let mut out = BufWriter::new(File::create(folder.join("chunks"))?);
        for &(pos, index) in &self.solid {
            for axis in pos.origin().to_array() {
                out.write_all(&i32::try_from(axis)?.to_le_bytes())?;
            }
            for cell in (0..CHUNK_CELLS).map(|at| Cell::new(at % 32, at / 1024, at / 32 % 32)) {
                let line = BLOCKS.len() as Value + self.voxels(index).get(cell);
                out.write_all(&u16::try_from(line)?.to_le_bytes())?;
            }
        }
        Ok(out.flush()?)
    }

    fn voxels(&self, index: usize) -> &Dense {
        &self.region.chunks[index].1
    }
}

/// Makes edits that each change their voxel on both servers, so that both deliver all of them.
pub struct Script<'a> {
    terrain: &'a Terrain,
    random: Rng,
    /// The block that each edited voxel now has, and the tick that gave it that.
    placed: HashMap<Pos, (usize, usize)>,
    tick: usize,
    /// Minecraft's 16×16 columns that have a block. Valence has no others to edit.
    columns: HashSet<[i64; 2]>,
}

impl<'a> Script<'a> {
    pub fn new(terrain: &'a Terrain) -> Self {
        let mut columns = HashSet::new();
        for &(chunk, index) in &terrain.solid {
            for [x, z] in [[0, 0], [16, 0], [0, 16], [16, 16]] {
                let cells = CellBox::new(Cell::new(x, 0, z), Cell::new(x + 15, 31, z + 15));
                let cells = cells.expect("the corners are in order");
                if terrain.voxels(index).count_equal(cells, 0) < cells.volume() {
                    columns.insert(column(chunk.voxel(cells.first())));
                }
            }
        }
        Self { terrain, random: Rng::with_seed(1), placed: HashMap::new(), tick: 0, columns }
    }

    /// One tick's edits, of as many voxels: anywhere, or else within one of Minecraft's 16³ sections.
    pub fn tick(&mut self, count: usize, scattered: bool) -> Vec<Edit> {
        let (mut edits, solid) = (Vec::new(), &self.terrain.solid);
        let exists = |(chunk, _): &(ChunkPos, _)| self.columns.contains(&column(chunk.origin()));
        let one = solid.iter().position(exists).expect("some chunk has its first column");
        let (chunks, side) = if scattered { (0..solid.len(), 32) } else { (one..one + 1, 16) };
        self.tick += 1;
        while edits.len() < count {
            let (chunk, index) = solid[self.random.usize(chunks.clone())];
            let [x, y, z] = [(); 3].map(|()| self.random.usize(..side));
            let (cell, block) = (Cell::new(x, y, z), self.random.usize(..BLOCKS.len()));
            let first = self.terrain.voxels(index).get(cell);
            let first = &self.terrain.region.materials[first as usize].name;
            let changes = match self.placed.get(&chunk.voxel(cell)) {
                Some(&(placed, tick)) => placed != block && tick != self.tick,
                None => first.trim_start_matches("minecraft:") != BLOCKS[block],
            };
            if changes && self.columns.contains(&column(chunk.voxel(cell))) {
                self.placed.insert(chunk.voxel(cell), (block, self.tick));
                edits.push((chunk.voxel(cell), block));
            }
        }
        edits
    }
}

fn column(at: Pos) -> [i64; 2] {
    [at.x >> 4, at.z >> 4]
}
