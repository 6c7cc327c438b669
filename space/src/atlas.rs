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

/// A search for neighbours that would examine more than this many cells.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "more than {0} cells of other worlds lie around this voxel, which is too many to search for \
     neighbours. Ask from the world with the smaller cells"
)]
pub struct OverBudget(pub usize);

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
    ///
    /// # Errors
    /// If that means examining more than `budget` cells of other worlds, whether or not they touch.
    pub fn neighbours(
        &self,
        world: &str,
        voxel: Pos,
        contact: Contact,
        budget: usize,
    ) -> Result<Vec<Located<'a>>, OverBudget> {
        let home = self.0.iter().find(|(name, site)| *name == world && site.contains(voxel));
        let Some(home) = home else { return Ok(Vec::new()) };
        let own = home.1.neighbours(voxel, contact).map(|voxel| locate(home, voxel));
        let (mut found, mut left) = (Vec::from_iter(own), budget);
        for other in self.0.iter().filter(|(name, _)| *name != world) {
            let touching = other.1.touching(home.1.prism(voxel), contact, &mut left);
            let touching = touching.ok_or(OverBudget(budget))?;
            found.extend(touching.into_iter().map(|voxel| locate(other, voxel)));
        }
        Ok(found)
    }
}

fn locate<'a>((world, site): &(&'a str, Site<'a>), voxel: Pos) -> Located<'a> {
    Located { world, voxel, centre: site.centre(voxel) }
}
