//! Worlds that are placed in one space.

use voxhold_voxel::Pos;

use crate::{Contact, Site, Topology};

/// Named worlds in one space. Where they overlap or tie, the earlier one wins.
#[derive(Clone, Debug, Default)]
pub struct Atlas<'a>(pub Vec<(&'a str, Site<'a>)>);

/// A voxel of one of an [`Atlas`]'s worlds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Located<'a> {
    /// The world's name.
    pub world: &'a str,
    /// The voxel.
    pub voxel: Pos,
    /// The voxel's middle, in the shared space.
    pub centre: [f64; 3],
}

impl<'a> Atlas<'a> {
    /// Leaves out the worlds of other topologies.
    pub fn of(mut self, topology: Topology) -> Self {
        self.0.retain(|(_, site)| site.topology == topology);
        self
    }

    /// The world and voxel that hold a position.
    pub fn resolve(&self, position: [f64; 3]) -> Option<Located<'a>> {
        self.0.iter().find_map(|entry| Some(locate(entry, entry.1.voxel_at(position)?)))
    }

    /// The closest voxel that exists, and its distance.
    pub fn closest_voxel(&self, position: [f64; 3]) -> Option<(Located<'a>, f64)> {
        let each = self.0.iter().filter_map(|entry| {
            entry.1.closest(position).map(|(voxel, distance)| (locate(entry, voxel), distance))
        });
        let inside = self.resolve(position).map(|found| (found, 0.0));
        inside.or_else(|| each.min_by(|a, b| a.1.total_cmp(&b.1)))
    }

    /// The world whose bounds are closest, whichever of its voxels exist, and its distance.
    pub fn closest_world(&self, position: [f64; 3]) -> Option<(&'a str, f64)> {
        let each = self.0.iter();
        let each =
            each.filter_map(|(name, site)| Some((*name, site.distance_to_bounds(position)?)));
        let inside = self.resolve(position).map(|found| (found.world, 0.0));
        inside.or_else(|| each.min_by(|a, b| a.1.total_cmp(&b.1)))
    }

    /// The voxels around one: those of its own world, and those of others that touch or overlap it.
    /// There are none around a voxel that doesn't exist.
    pub fn neighbours(
        &self,
        world: &str,
        voxel: Pos,
        contact: Contact,
    ) -> impl Iterator<Item = Located<'a>> {
        let home = self.0.iter().find(|(name, site)| *name == world && site.contains(voxel));
        home.into_iter().flat_map(move |home| {
            let own = home.1.neighbours(voxel, contact).map(move |voxel| locate(home, voxel));
            let others = self.0.iter().filter(move |(name, _)| *name != home.0);
            own.chain(others.flat_map(move |other| {
                other.1.touching(home.1.prism(voxel), contact).map(|voxel| locate(other, voxel))
            }))
        })
    }
}

fn locate<'a>((world, site): &(&'a str, Site<'a>), voxel: Pos) -> Located<'a> {
    Located { world, voxel, centre: site.centre(voxel) }
}
