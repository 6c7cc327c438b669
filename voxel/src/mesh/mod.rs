//! Turns voxels into as few rectangles as a quick greedy pass finds, without allocating.
//!
//! A face is drawn unless its voxel is of class [`Class::Air`], or the voxel in front of it is
//! [`Class::Solid`] or of the same material. So water has no faces inside it, and water against
//! glass has one each way.
//!
//! ```
//! use voxhold_voxel::mesh::{ChunkMesher, Neighbour, Options, Quad};
//! use voxhold_voxel::{Cell, Class, Dense};
//!
//! let mut voxels = Dense::uniform(0);
//! voxels.set(Cell::new(4, 5, 6), 1);
//! voxels.set(Cell::new(5, 5, 6), 1);
//! let class = |id| if id == 0 { Class::Air } else { Class::Solid };
//!
//! let (mut vertices, mut indices) = (Vec::new(), Vec::new());
//! ChunkMesher::new().chunk(&voxels, |_| Neighbour::Missing, class, Options::default(), |quad| {
//!     indices.extend(Quad::indices(vertices.len() as u32));
//!     vertices.extend(quad.vertices());
//! });
//! assert_eq!((vertices.len(), indices.len()), (6 * 4, 6 * 6));
//! ```

mod bits;
mod chunk;
mod faces;
mod load;
mod merge;
mod occlusion;
mod quad;

pub use chunk::Neighbour;
pub use quad::{Face, Quad, Vertex};

use crate::CHUNK_SIDE;
#[cfg(doc)]
use crate::Class;

/// A [`Mesher`] for whole chunks. It takes 28 KB.
pub type ChunkMesher = Mesher<{ CHUNK_SIDE + 2 }>;

/// The workspace for meshing boxes of up to `PADDED - 2` voxels a side, which must be 2, 4, 8, 16
/// or 32. It takes `24 * PADDED * PADDED` bytes, and keeps nothing from one call to the next.
#[derive(Clone)]
pub struct Mesher<const PADDED: usize> {
    /// By z and y, one bit for each x, with the box's first voxel at 1, 1, 1.
    solid: [[u64; PADDED]; PADDED],
    /// The voxels that aren't air. Here and below, the box's first voxel is at 0, 0, 0.
    visible: [Plane<PADDED>; PADDED],
    /// For each axis, the voxels of the same material as the one before them in the box.
    same: [[Plane<PADDED>; PADDED]; 3],
}

/// How to mesh. The default is every face, with occlusion, closed where neighbours are missing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Options {
    /// Which faces to make.
    pub detail: Detail,
    /// Whether to work out ambient occlusion, which also keeps differently shaded faces apart.
    pub occlusion: bool,
    /// Whether to draw faces that look into a missing neighbour. True closes the mesh, as an export
    /// needs; false leaves no walls at the edge of a streamed view. Missing voxels cast no shade.
    pub close_edges: bool,
}

/// Which faces a mesh has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Detail {
    /// All of them.
    Full,
    /// Those of the land as if each solid voxel reached down to the bottom of the box, through
    /// whatever isn't solid. Caves and overhangs go, and no holes appear.
    Surface,
    /// The upward faces of [`Self::Surface`], for maps and the furthest terrain.
    Tops,
}

/// One bit for each u, in a word for each v.
type Plane<const PADDED: usize> = [u32; PADDED];

impl Default for Options {
    fn default() -> Self {
        Self { detail: Detail::Full, occlusion: true, close_edges: true }
    }
}

impl<const PADDED: usize> Mesher<PADDED> {
    /// The longest side of a box.
    pub const SIDE: usize = PADDED - 2;

    /// An empty workspace.
    pub const fn new() -> Self {
        const { assert!(matches!(Self::SIDE, 2 | 4 | 8 | 16 | 32)) };
        let empty = [[0; PADDED]; PADDED];
        Self { solid: [[0; PADDED]; PADDED], visible: empty, same: [empty; 3] }
    }
}

impl<const PADDED: usize> Default for Mesher<PADDED> {
    fn default() -> Self {
        Self::new()
    }
}
