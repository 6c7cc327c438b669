//! Protected regions: boxes that only their owners may write in.
//!
//! Every edit passes [`World::check_regions`], so no interface can get around them. The check reads
//! none of the world's voxels, and asks an R-tree, so its cost hardly grows with their number.

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::sync::Arc;

use parking_lot::{RwLock, RwLockUpgradableReadGuard};
use rstar::primitives::{GeomWithData, Rectangle};
use rstar::{AABB, RTree};
use voxhold_store::{Batch, Key, Store, Table, WorldNumber, records};
use voxhold_voxel::{Pos, VoxelBox};

use crate::error::Limit;
use crate::{Error, Op, World, check_name, limits};

const REGIONS: Limit = Limit {
    subject: "the world",
    unit: "protected regions",
    limit: limits::REGIONS as u64,
    advice: "Join or remove some",
};
const OWNERS: Limit = Limit {
    subject: "the region",
    unit: "owners",
    limit: limits::REGION_OWNERS as u64,
    advice: "Name fewer",
};

/// A box that only its owners may write in, on any channel.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Region {
    /// Spelt as a world's name is.
    pub name: String,
    /// Where regions overlap, an author must own them all.
    pub area: VoxelBox,
    /// The [`Edit::author`](crate::Edit::author)s that may write in it.
    pub owners: Vec<u32>,
}

pub(crate) struct Regions(RwLock<Index>);

struct Index {
    by_name: BTreeMap<String, Arc<Region>>,
    /// An `f64` holds every coordinate of a world exactly, and the volume of any box without overflow.
    by_place: RTree<Placed>,
}

type Placed = GeomWithData<Rectangle<[f64; 3]>, Arc<Region>>;

impl World {
    /// The protected regions, in order of name.
    pub fn regions(&self) -> Vec<Arc<Region>> {
        self.regions.0.read().by_name.values().cloned().collect()
    }

    /// Durably protects a region, in place of any of the same name. It binds every edit that
    /// begins after this returns.
    pub fn protect(&self, mut region: Region) -> Result<Arc<Region>, Error> {
        check_name("region", &region.name)?;
        self.check_inside(region.area)?;
        region.owners.sort_unstable();
        region.owners.dedup();
        OWNERS.check(region.owners.len())?;
        let Region { name, area, owners } = region.clone();

        // Edits go on while this lock is held, and other changes of regions wait.
        let index = self.regions.0.upgradable_read();
        REGIONS.check(index.by_name.len() + usize::from(!index.by_name.contains_key(&name)))?;
        let (mut batch, key) = (Batch::default(), Key::region(self.info.number, &name));
        batch.put(
            key,
            &records::Region { name, min: area.min.into(), max: area.max.into(), owners },
        );
        self.commit_regions(&batch)?;

        let (mut index, region) = (RwLockUpgradableReadGuard::upgrade(index), Arc::new(region));
        index.remove(&region.name);
        index.by_name.insert(region.name.clone(), region.clone());
        index.by_place.insert(placed(&region));
        Ok(region)
    }

    /// Durably removes the region with this name, and returns it.
    pub fn unprotect(&self, name: &str) -> Result<Arc<Region>, Error> {
        let index = self.regions.0.upgradable_read();
        let region = index.by_name.get(name).cloned();
        let region = region.ok_or_else(|| Error::UnknownRegion(name.into()))?;
        let mut batch = Batch::default();
        batch.delete(Key::region(self.info.number, name));
        self.commit_regions(&batch)?;
        RwLockUpgradableReadGuard::upgrade(index).remove(name);
        Ok(region)
    }

    /// Refuses `ops`, which lie inside the world, if any may write in a region that isn't `author`'s.
    pub fn check_regions(&self, author: u32, ops: &[Op]) -> Result<(), Error> {
        let index = self.regions.0.read();
        if index.by_name.is_empty() {
            return Ok(());
        }
        index.check(author, ops)
    }

    fn commit_regions(&self, batch: &Batch) -> Result<(), Error> {
        self.check_alive()?;
        self.shared.store.writable()?;
        Ok(self.shared.store.commit(batch)?)
    }
}

impl Regions {
    pub fn load(store: &dyn Store, world: WorldNumber) -> Result<Self, Error> {
        let mut by_name = BTreeMap::new();
        for record in store.records(Key::table(world, Table::Regions)) {
            let records::Region { name, min, max, owners } = record?;
            let area = VoxelBox::new(min.into(), max.into());
            by_name.insert(name.clone(), Arc::new(Region { name, area, owners }));
        }
        let by_place = RTree::bulk_load(by_name.values().map(placed).collect());
        Ok(Self(Index { by_name, by_place }.into()))
    }
}

impl Index {
    /// Operations mostly lie together, so one look at the box around them settles most edits.
    fn check(&self, author: u32, ops: &[Op]) -> Result<(), Error> {
        /// Regions that such a look may go through before it is cheaper to ask about each operation.
        const GLANCE: usize = 16;
        let Some(hull) = ops.iter().map(Op::area).reduce(VoxelBox::hull) else { return Ok(()) };
        let mut seen = 0;
        let doubt = self.find(hull, |region| {
            seen += 1;
            (seen > GLANCE || !region.is_owned_by(author)).then_some(())
        });
        let refusal = |op: &Op| {
            self.find(op.area(), |region| match region.is_owned_by(author) {
                true => None,
                false => {
                    let written = op.written_in(region.area).transpose()?;
                    Some(written.map_or_else(|error| error, |at| region.refusal(at)))
                }
            })
        };
        doubt.and_then(|()| ops.iter().find_map(refusal)).map_or(Ok(()), Err)
    }

    /// The first answer that `ask` gives for a region which overlaps `area`.
    fn find<T>(&self, area: VoxelBox, mut ask: impl FnMut(&Region) -> Option<T>) -> Option<T> {
        let visit = |placed: &Placed| {
            ask(&placed.data).map_or(ControlFlow::Continue(()), ControlFlow::Break)
        };
        self.by_place.locate_in_envelope_intersecting_int(envelope(area), visit).break_value()
    }

    fn remove(&mut self, name: &str) {
        if let Some(region) = self.by_name.remove(name) {
            self.by_place.remove(&placed(&region));
        }
    }
}

impl Region {
    fn is_owned_by(&self, author: u32) -> bool {
        self.owners.binary_search(&author).is_ok()
    }

    fn refusal(&self, at: Pos) -> Error {
        Error::Protected { region: self.name.clone(), at }
    }
}

fn placed(region: &Arc<Region>) -> Placed {
    Placed::new(Rectangle::from_aabb(envelope(region.area)), region.clone())
}

/// The tree's boxes include their upper corner.
fn envelope(area: VoxelBox) -> AABB<[f64; 3]> {
    let corner = |at: Pos| at.to_array().map(|axis| axis as f64);
    AABB::from_corners(corner(area.min), corner(area.max - Pos::splat(1)))
}
