//! The generators with no seed: `void`, `flat` and `grid`.

use voxhold_voxel::{AIR, CHUNK_SIDE, Cell, ChunkBox, ChunkPos, Dense, MaterialId, Pos, VoxelBox};

use crate::block::Block;
use crate::generator::check_level;
use crate::{GenerateError, Generator};

/// Air everywhere.
pub(crate) struct Void;

/// Level ground whose first free voxel is at y = 0.
pub(crate) struct Flat {
    /// Whether a post stands at each chunk's corner.
    pub(crate) markers: bool,
}

/// Each layer with the y that it lies below, from the top down.
const LAYERS: [(Block, i64); 3] = [(Block::Grass, 0), (Block::Dirt, -1), (Block::Stone, -4)];
const MARKER_HEIGHT: usize = 4;

impl Generator for Void {
    fn uniform(&self, _: ChunkBox) -> Option<MaterialId> {
        Some(AIR)
    }

    fn generate(&self, _: ChunkPos) -> Result<Dense, GenerateError> {
        Ok(Dense::uniform(AIR.into()))
    }

    fn surface(&self, _: i64, _: i64) -> i64 {
        0
    }
}

impl Generator for Flat {
    fn uniform(&self, chunks: ChunkBox) -> Option<MaterialId> {
        self.uniform_coarse(0, chunks)
    }

    fn generate(&self, chunk: ChunkPos) -> Result<Dense, GenerateError> {
        self.generate_coarse(0, chunk)
    }

    fn surface(&self, x: i64, z: i64) -> i64 {
        let marked = self.markers && Pos::new(x, 0, z).cell() == Cell::default();
        if marked { MARKER_HEIGHT as i64 } else { 0 }
    }

    fn uniform_coarse(&self, level: u8, chunks: ChunkBox) -> Option<MaterialId> {
        if chunks.min.y >= i64::from(self.markers && level == 0) {
            Some(AIR)
        } else {
            (chunks.max.y < 0).then_some(Block::Stone.id())
        }
    }

    fn generate_coarse(&self, level: u8, chunk: ChunkPos) -> Result<Dense, GenerateError> {
        check_level(level)?;
        let mut voxels = Dense::uniform(AIR.into());
        // Only the height matters, and at the origin no coordinate can overflow.
        let here = ChunkPos::new(0, chunk.y.clamp(-2, 1), 0);
        for (block, below) in LAYERS {
            // A coarse cell shows its highest voxel.
            let top = Pos::new(CHUNK_SIDE as i64, below >> level, CHUNK_SIDE as i64);
            if let Some(cells) = VoxelBox::new(here.origin(), top).cells_in(here) {
                voxels.fill(cells, block.value());
            }
        }
        if self.markers && level == 0 && chunk.y == 0 {
            (0..MARKER_HEIGHT).for_each(|y| voxels.set(Cell::new(0, y, 0), Block::Brick.value()));
        }
        Ok(voxels)
    }
}
