//! Voxel storage, queries, codecs and meshing that need no operating system.
//!
//! ```
//! use voxhold_voxel::{Channel, Filter, LocalWorld, Pos, Ray, VoxelBox, Voxels};
//!
//! const STONE: u128 = 1;
//! let mut world = LocalWorld::<Channel>::new(32, None)?;
//! world.set_empty(world.bounds())?;
//! world.fill("-50,-8,-50:50,0,50".parse()?, STONE)?;
//!
//! let gaze = Ray::new([0.5, 1.6, 0.5], [1.0, -1.0, 0.0], 8.0)?;
//! let hit = world.cast(gaze, Filter::NonZero)?.expect("the ground is in reach");
//! world.set(hit.at + hit.normal, STONE)?;
//! assert_eq!(world.voxel(Pos::new(2, 0, 0))?, Some(STONE));
//! assert_eq!(world.count(VoxelBox::WORLD, Filter::Equal(STONE))?, 80_001);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Y is up, and a box includes its minimum and excludes its maximum. Everything below that holds
//! voxels answers the same queries, through [`Voxels`].
//!
//! | To hold | Use |
//! | --- | --- |
//! | A world, with no server | [`LocalWorld`], or [`FixedWorld`] in your own memory |
//! | A 32³ chunk that changes and is shared | [`Channel`], or [`Chunk`] for several channels |
//! | A cube that doesn't change, in few bytes | [`Octree`], or [`OctreeView`] over your own bytes |
//! | Any cuboid at a few bits a voxel | [`Grid`] |
//! | Any cuboid of plain numbers | [`Array`] |
//! | A chunk on its way to or from the [`codec`] | [`Dense`] |
//! | The voxels around something that moves | [`Window`] |
//!
//! [`mesh`] turns voxels into quads.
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
mod shape;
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
pub use shape::Shape;
pub use value::{Value, Width};
pub use window::Window;
pub use world::{
    EditableChunk, FixedWorld, LocalChunk, LocalWorld, MAX_CHUNK_SIDE, MAX_WORLD_CHANGE, Manifest,
    Region, Workspace, WorldError,
};
