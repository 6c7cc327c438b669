//! Voxel data structures that need no operating system.
//!
//! ```
//! use voxhold_voxel::{Dense, Pos};
//!
//! let at = Pos::new(-1, 7, 64);
//! let mut voxels = Dense::uniform(0);
//! voxels.set(at.cell(), 5);
//! assert_eq!(voxels.get(at.cell()), 5);
//! ```
#![no_std]

extern crate alloc;
#[cfg(any(feature = "std", test))]
extern crate std;

mod array;
mod bounds;
mod cell;
#[cfg(target_has_atomic = "ptr")]
mod channel;
#[cfg(target_has_atomic = "ptr")]
mod chunk;
mod clip;
pub mod codec;
mod dense;
mod effect;
mod lanes;
mod material;
pub mod mesh;
mod octree;
mod outer;
mod pos;
mod query;
mod value;
pub mod varint;

pub use array::{Array, Layout};
pub use bounds::{Bounds, ChunkBox, VoxelBox};
pub use cell::{CHUNK_CELLS, CHUNK_SHIFT, CHUNK_SIDE, Cell, CellBox};
#[cfg(target_has_atomic = "ptr")]
pub use channel::{Channel, Form};
#[cfg(target_has_atomic = "ptr")]
pub use chunk::{ApplyError, Chunk};
pub use clip::Clip;
pub use dense::{Dense, Indices};
pub use effect::{Delta, Effect};
pub use material::{AIR, Class, Material, MaterialId};
pub use octree::{MAX_OCTREE_DEPTH, Octree, OctreeError, OctreeView};
pub use outer::{OuterNode, OuterNodes, OuterTree};
pub use pos::{ChunkPos, ParseError, Point, Pos, WORLD_LIMIT};
pub use query::{
    Answer, Filter, Hit, Hits, MAX_RAY_REACH, Query, QueryError, Ray, RayError, RayHit, Voxels,
    Walk,
};
pub use value::{Value, Width};
