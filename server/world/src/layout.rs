//! A world's topology and placement, and the geometry that follows from them.

use std::sync::Arc;

use voxhold_space::{ABSENT, Layout, Site, SparseSet};
use voxhold_store::{Batch, Key, WorldNumber};
use voxhold_voxel::{Class, VoxelBox};

use crate::{Error, World, WorldSpec, materials};

/// Which voxels a world had at one moment, and where they lie.
#[derive(Clone, Debug)]
pub struct Geometry {
    layout: Layout,
    bounds: VoxelBox,
    sparse: Option<Arc<SparseSet>>,
}

impl World {
    /// Its topology, whether it is sparse, and its placement.
    pub fn layout(&self) -> Layout {
        self.layout
    }

    /// Its voxels as they are now. While this lives, a sparse world's next change copies their set.
    pub fn geometry(&self) -> Geometry {
        let sparse = self.sparse.as_ref().map(|sparse| sparse.durable());
        Geometry {
            layout: self.layout,
            bounds: self.info.bounds.unwrap_or(VoxelBox::WORLD),
            sparse,
        }
    }
}

impl Geometry {
    /// Counts, lookups, neighbours, coverage and listings.
    pub fn site(&self) -> Site<'_> {
        let Self { layout, bounds, .. } = *self;
        let placement = layout.placement.unwrap_or_default();
        Site { topology: layout.topology, placement, bounds, sparse: self.sparse.as_deref() }
    }
}

impl WorldSpec {
    pub(crate) fn check_layout(&self) -> Result<(), Error> {
        let Layout { sparse, placement, .. } = self.layout;
        let fault = if self.bounds.is_none() && (sparse || placement.is_some()) {
            "a world that is sparse or placed needs bounds"
        } else if sparse && self.generator != "void" {
            "a sparse world starts with no voxels, so its generator must be `void`"
        } else if placement.is_some_and(|placement| !placement.is_valid()) {
            "a cell's size and height run from 0.000001 to 1,000,000, and the origin lies within \
             1,000,000,000 cells of 0,0,0"
        } else {
            return Ok(());
        };
        Err(Error::Invalid(fault.into()))
    }
}

/// Adds what a new world needs beside its `built_in` materials. The default layout needs nothing.
pub(crate) fn put(batch: &mut Batch, world: WorldNumber, layout: Layout, built_in: usize) {
    if layout != Layout::default() {
        batch.put(Key::layout(world), &layout);
    }
    if layout.sparse {
        materials::put(batch, world, built_in as u32, [(ABSENT, [0; 3], Class::Air)].into_iter());
    }
}
