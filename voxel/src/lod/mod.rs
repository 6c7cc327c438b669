//! Levels of detail: where a coarse chunk lies, and what a finer one adds to it.
//!
//! A chunk at level `L` has the same 32³ cells as any other, each `1 << L` voxels a side. Its eight
//! children at level `L - 1` each give it one [`Octant`].
//!
//! ```
//! use voxhold_voxel::lod::{LodPos, Octant};
//! use voxhold_voxel::{Cell, ChunkPos, Class, Dense};
//!
//! let child = LodPos::from(ChunkPos::new(-1, 0, 0));
//! let ground = Dense::from_fn(|cell| u128::from(cell.to_array()[1] < 8));
//! let octant = Octant::downsample(&ground, |id| if id == 0 { Class::Air } else { Class::Solid });
//!
//! let mut parent = Dense::uniform(0);
//! octant.write(&mut parent, child.octant());
//! assert_eq!(child.parent(), LodPos::new(1, ChunkPos::new(-1, 0, 0)));
//! assert_eq!([3, 4].map(|y| parent.get(Cell::new(16, y, 0))), [1, 0]);
//! ```

mod downsample;
mod octant;

use core::fmt;

pub use octant::{OCTANT_SIDE, Octant};

use crate::{ChunkBox, ChunkPos, Pos, VoxelBox};

/// The coarsest level. One of its chunks is two million voxels a side.
pub const MAX_LEVEL: u8 = 16;

/// A chunk at some level of detail. Ordered by level, the finest first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LodPos {
    /// From 0, which is full detail, to [`MAX_LEVEL`].
    pub level: u8,
    /// Counted in chunks of that level.
    pub chunk: ChunkPos,
}

impl LodPos {
    /// The chunk at these coordinates of `level`.
    #[inline]
    pub const fn new(level: u8, chunk: ChunkPos) -> Self {
        Self { level, chunk }
    }

    /// The chunk of `level` that holds `voxel`.
    #[inline]
    pub fn containing(level: u8, voxel: Pos) -> Self {
        Self::from(voxel.chunk()).ancestor(level)
    }

    /// The chunk that holds this one at `level`, which is no finer than its own.
    #[inline]
    pub fn ancestor(self, level: u8) -> Self {
        Self::new(level, self.chunk.map(|axis| axis >> (level - self.level)))
    }

    /// The chunk that holds this one, one level up.
    #[inline]
    pub fn parent(self) -> Self {
        self.ancestor(self.level + 1)
    }

    /// Which of its parent's children this is: 1 for the upper half of x, plus 2 for y and 4 for z.
    #[inline]
    pub fn octant(self) -> usize {
        (self.chunk.x & 1 | (self.chunk.y & 1) << 1 | (self.chunk.z & 1) << 2) as usize
    }

    /// The eight chunks one level down, in order of [`LodPos::octant`]. Not for level 0.
    pub fn children(self) -> [Self; 8] {
        let first = self.chunk + self.chunk;
        let offset = |octant: usize| [0, 1, 2].map(|axis| (octant >> axis & 1) as i64).into();
        core::array::from_fn(|octant| Self::new(self.level - 1, first + offset(octant)))
    }

    /// The voxels that this chunk stands for.
    pub fn voxels(self) -> VoxelBox {
        magnified(self.level, ChunkBox::at(self.chunk)).voxels()
    }

    /// Whether the level exists, and the chunk holds a voxel of a world.
    pub fn is_valid(self) -> bool {
        self.level <= MAX_LEVEL && covering(self.level, VoxelBox::WORLD).contains(self.chunk)
    }
}

/// The full-detail chunks under `chunks` of `level`.
pub fn magnified(level: u8, chunks: ChunkBox) -> ChunkBox {
    let fine = |corner: ChunkPos| corner.map(|axis| axis.saturating_mul(1 << level));
    ChunkBox::new(fine(chunks.min), fine(chunks.max))
}

/// The chunks of `level` that touch `voxels`.
pub fn covering(level: u8, voxels: VoxelBox) -> ChunkBox {
    let coarse = |corner: Pos| corner.map(|axis| axis >> level);
    let last = coarse(voxels.max - Pos::splat(1));
    let cells = VoxelBox::new(coarse(voxels.min), last + Pos::splat(1));
    if voxels.is_empty() { ChunkBox::default() } else { cells.chunks() }
}

impl From<ChunkPos> for LodPos {
    #[inline]
    fn from(chunk: ChunkPos) -> Self {
        Self::new(0, chunk)
    }
}

impl fmt::Display for LodPos {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.level {
            0 => self.chunk.fmt(f),
            level => write!(f, "{} of level {level}", self.chunk),
        }
    }
}
