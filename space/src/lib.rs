//! What lies among the voxels, and the shapes that a world can take. Servers and clients share it.
//!
//! ```
//! use voxhold_space::{Point, SpatialHash, VOXEL};
//! use voxhold_voxel::Pos;
//!
//! let mut animals = SpatialHash::default();
//! let fox = animals.insert(Point::floor_of(Pos::new(0, 64, 0)), "fox");
//! animals.insert(Point::floor_of(Pos::new(90, 64, 0)), "owl");
//! animals.move_to(fox, Point::floor_of(Pos::new(80, 64, 0)));
//!
//! let mut near = Vec::new();
//! animals.scan_radius(Point::from(Pos::new(75, 64, 0)), 8 * VOXEL, |found, _| near.push(found));
//! assert_eq!(near, [fox]);
//! ```
//!
//! | For | Use |
//! | --- | --- |
//! | Things that move | [`SpatialHash`], at fixed-point [`Point`]s |
//! | Named obstructions | [`Blockers`] |
//! | Which voxels of a sparse world exist | [`SparseSet`], and [`Present`] for queries |
//! | Cubes or hex prisms | [`Topology`], and [`mesh_prisms`] to draw them |
//! | Several worlds in one space | [`Site`] and [`Atlas`] |

mod atlas;
mod blockers;
mod hash;
mod mesh;
mod point;
mod present;
mod prism;
mod site;
mod sparse;
mod topology;

pub use atlas::{Atlas, Located, OverBudget};
pub use blockers::Blockers;
pub use hash::{Handle, SpatialHash};
pub use mesh::{Polygon, mesh_prisms};
pub use point::{Point, PointBox, VOXEL};
pub use present::Present;
pub use site::{CELL_BUDGET, Cells, Layout, Listed, Placement, Site, Wanted};
pub use sparse::{Run, SparseSet};
pub use topology::{Contact, Topology};

/// The material of the voxels that a sparse world lacks.
pub const ABSENT: &str = "absent";
