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
#[cfg(target_has_atomic = "ptr")]
mod draft;
mod effect;
mod grid;
mod lanes;
pub mod lod;
mod material;
mod memory;
pub mod mesh;
mod octree;
mod outer;
mod pos;
mod query;
mod value;
pub mod varint;
mod window;
mod world;

pub use array::{Array, Layout};
pub use bounds::{Bounds, ChunkBox, VoxelBox};
pub use cell::{CHUNK_CELLS, CHUNK_SHIFT, CHUNK_SIDE, Cell, CellBox};
#[cfg(target_has_atomic = "ptr")]
pub use channel::{Channel, Form};
#[cfg(target_has_atomic = "ptr")]
pub use chunk::{ApplyError, Cells, Chunk};
pub use clip::Clip;
pub use dense::{Dense, Indices};
#[cfg(target_has_atomic = "ptr")]
pub use draft::{Conflict, Draft, Editing};
pub use effect::{Delta, Effect};
pub use grid::{Adjacency, Grid, GridError};
pub use material::{AIR, Class, Material, MaterialId};
pub use octree::{MAX_OCTREE_DEPTH, Octree, OctreeError, OctreeView};
pub use outer::OuterTree;
pub use pos::{ChunkPos, ParseError, Point, Pos, WORLD_LIMIT};
pub use query::{
    Answer, Filter, Hit, Hits, MAX_RAY_REACH, Query, QueryError, Ray, RayError, RayHit, Voxels,
    Walk,
};
pub use value::{Value, Width};
pub use window::Window;
pub use world::{
    EditableChunk, FixedWorld, LocalChunk, LocalWorld, MAX_CHUNK_SIDE, MAX_WORLD_CHANGE, Manifest,
    Region, Workspace, WorldError,
};
