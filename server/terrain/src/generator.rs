//! What a world asks of a generator, built in or an application's own.

pub use voxhold_voxel::lod::MAX_LEVEL;
use voxhold_voxel::{AIR, CHUNK_SIDE, Cell, CellBox, ChunkBox, ChunkPos, Dense, MaterialId, Pos};

/// Makes the terrain that nobody has edited. Every answer depends on the arguments alone.
///
/// At level `L`, a chunk's cells are cubes of `1 << L` voxels a side, and chunk `c` starts at voxel
/// `c * (32 << L)`. Level 0 is full detail.
pub trait Generator: Send + Sync {
    /// The material of every voxel in `chunks`, where that is quick to tell. `None` is always safe.
    fn uniform(&self, chunks: ChunkBox) -> Option<MaterialId>;

    /// The chunk's materials. The palette may hold unused entries.
    fn generate(&self, chunk: ChunkPos) -> Result<Dense, GenerateError>;

    /// The first free y above the ground, water and trees at `x`, `z`: a place to spawn.
    fn surface(&self, x: i64, z: i64) -> i64;

    /// [`Self::uniform`] for the chunks that [`Self::generate_coarse`] makes at `level`.
    fn uniform_coarse(&self, level: u8, chunks: ChunkBox) -> Option<MaterialId> {
        let fine = |corner: ChunkPos| corner.map(|axis| magnify(axis, level));
        self.uniform(ChunkBox::new(fine(chunks.min), fine(chunks.max)))
    }

    /// A chunk as it looks from afar, at a level up to [`MAX_LEVEL`].
    ///
    /// The default draws the ground that [`Self::surface`] reports, in the top material that a few
    /// generated chunks show. Terrain with overhangs or floating islands should supply its own.
    fn generate_coarse(&self, level: u8, chunk: ChunkPos) -> Result<Dense, GenerateError> {
        check_level(level)?;
        if level == 0 {
            return self.generate(chunk);
        }
        if let Some(material) = self.uniform_coarse(level, ChunkBox::at(chunk)) {
            return Ok(Dense::uniform(material.into()));
        }
        sketch(self, level, chunk)
    }
}

/// Why a chunk couldn't be made.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct GenerateError(pub String);

pub(crate) fn check_level(level: u8) -> Result<(), GenerateError> {
    match level {
        ..=MAX_LEVEL => Ok(()),
        _ => Err(GenerateError(format!("level {level} is past the coarsest, {MAX_LEVEL}"))),
    }
}

/// A coordinate at `level` as one at level 0. Saturates far outside every world.
pub(crate) fn magnify(axis: i64, level: u8) -> i64 {
    axis.saturating_mul(1 << level.min(MAX_LEVEL))
}

/// Columns along the side of a patch that shares one sampled material.
const PATCH: usize = 8;

/// A coarse chunk from one `surface` a column and at most one generated chunk a patch.
fn sketch<G: Generator + ?Sized>(
    generator: &G,
    level: u8,
    chunk: ChunkPos,
) -> Result<Dense, GenerateError> {
    let origin = chunk.origin();
    let mut coarse = Dense::uniform(AIR.into());
    let mut sampled: Option<(ChunkPos, Dense)> = None;
    let patches = (0..CHUNK_SIDE).step_by(PATCH);
    for (x0, z0) in patches.clone().flat_map(|z| patches.clone().map(move |x| (x, z))) {
        let mut material = None;
        for (x, z) in (z0..z0 + PATCH).flat_map(|z| (x0..x0 + PATCH).map(move |x| (x, z))) {
            let at = (origin + Pos::new(x as i64, 0, z as i64)).map(|axis| magnify(axis, level));
            let ground = Pos { y: generator.surface(at.x, at.z).saturating_sub(1), ..at };
            let top = (ground.y >> level).saturating_sub(origin.y);
            if top < 0 {
                continue;
            }
            if material.is_none() {
                if sampled.as_ref().is_none_or(|(held, _)| *held != ground.chunk()) {
                    sampled = Some((ground.chunk(), generator.generate(ground.chunk())?));
                }
                material = sampled.as_ref().map(|(_, voxels)| voxels.get(ground.cell()));
            }
            let last = Cell::new(x, top.min(CHUNK_SIDE as i64 - 1) as usize, z);
            if let Some((column, material)) = CellBox::new(Cell::new(x, 0, z), last).zip(material) {
                coarse.fill(column, material);
            }
        }
    }
    Ok(coarse)
}
