//! Entities as an application sees them: scans, occupants, and kinds of its own.

use voxhold_rules::Stack;
use voxhold_rules::limits::DATA_BYTES;
use voxhold_rules::message::{Entity, EntityId, Kind};
use voxhold_rules::motion::{Body, Look, Terrain};
use voxhold_space::{Handle, Point, PointBox};
use voxhold_voxel::Pos;
use voxhold_world::{Error, ErrorKind, check_name};

use crate::commit::Change;
use crate::items::Thrown;
use crate::{Game, Receipt, conflict, limits};

impl Game {
    /// How many entities there are, of every kind.
    pub fn entity_count(&self) -> usize {
        self.entities.hash.len()
    }

    /// One entity.
    pub fn entity(&self, id: EntityId) -> Option<Entity> {
        self.entities.find(id).map(|handle| self.entities.describe(handle))
    }

    /// Visits the entities whose feet are in a box.
    pub fn scan_box(&self, area: PointBox, mut visit: impl FnMut(EntityId, Point, &Kind)) {
        let hash = &self.entities.hash;
        hash.scan_box(area, |handle, at| visit(hash[handle].id, at, &hash[handle].kind));
    }

    /// Visits the entities whose feet are at most `radius` from `centre`.
    pub fn scan_radius(
        &self,
        centre: Point,
        radius: i64,
        mut visit: impl FnMut(EntityId, Point, &Kind),
    ) {
        let hash = &self.entities.hash;
        hash.scan_radius(centre, radius, |handle, at| {
            visit(hash[handle].id, at, &hash[handle].kind)
        });
    }

    /// The entities whose feet are in a voxel, in order of id. One that the world lacks is an error.
    pub fn occupants(&self, voxel: Pos) -> Result<Vec<EntityId>, Error> {
        self.voxels.check_exists(voxel)?;
        let mut found = Vec::new();
        self.each_occupant(voxel, |id, _| found.push(id));
        found.sort_unstable();
        Ok(found)
    }

    /// Adds an entity of the application's own kind, which is named as a world is. It stays where it
    /// is put, and isn't stored.
    pub fn spawn(&mut self, kind: &str, at: Point, data: Vec<u8>) -> Result<EntityId, Error> {
        check_name("kind", kind)?;
        limits::check("the entity", data.len(), "bytes of data", DATA_BYTES)?;
        let count = self.entity_count() - self.items.len() - self.names.len() + 1;
        limits::check("the world", count, "entities of its own kinds", limits::CUSTOM_ENTITIES)?;
        self.check_room(at, None)?;
        let id = self.entities.next_id;
        self.entities.insert(id, at, Kind::Custom { name: kind.into(), data });
        Ok(id)
    }

    /// Moves one of the application's entities, unless that voxel is missing or full.
    pub fn move_entity(&mut self, id: EntityId, to: Point, look: Look) -> Result<(), Error> {
        let (handle, _) = self.custom(id)?;
        self.check_room(to, Some(handle))?;
        self.entities.move_to(handle, to, look);
        Ok(())
    }

    /// Replaces the data of one of the application's entities.
    pub fn set_data(&mut self, id: EntityId, data: Vec<u8>) -> Result<(), Error> {
        limits::check("the entity", data.len(), "bytes of data", DATA_BYTES)?;
        let (handle, name) = self.custom(id)?;
        self.entities.set_kind(handle, Kind::Custom { name: name.into(), data });
        Ok(())
    }

    /// Removes one of the application's entities.
    pub fn despawn(&mut self, id: EntityId) -> Result<(), Error> {
        self.entities.remove(self.custom(id)?.0);
        Ok(())
    }

    /// Makes a stack out of nothing, and lets it fall from a point.
    pub fn drop_item(&mut self, stack: Stack, at: Point) -> Result<Receipt, Error> {
        self.voxels.check_exists(self.voxels.topology().voxel_of(at))?;
        limits::check(
            "the item's name",
            stack.item.len(),
            "bytes",
            voxhold_world::limits::MATERIAL_NAME_BYTES,
        )?;
        let thrown =
            (stack.count > 0).then(|| Thrown { stack, body: Body::at(at), delay_ticks: 0 });
        self.commit_for_receipt(Change { thrown: Vec::from_iter(thrown), ..Change::default() })
    }

    /// Refuses a point whose voxel is missing, or is full without the entity `mover`.
    pub(crate) fn check_room(&self, at: Point, mover: Option<Handle>) -> Result<(), Error> {
        let voxel = self.voxels.topology().voxel_of(at);
        self.voxels.check_exists(voxel)?;
        let Some(capacity) = self.settings.capacity else { return Ok(()) };
        let (mover, mut count, mut is_there) =
            (mover.map(|own| self.entities.hash[own].id), 0, false);
        self.each_occupant(voxel, |id, kind| {
            count += u32::from(!matches!(kind, Kind::Item(_)));
            is_there |= Some(id) == mover;
        });
        if count >= capacity.get() && !is_there {
            return Err(conflict(format!("the voxel at {voxel} is full: it takes {capacity}")));
        }
        Ok(())
    }

    fn each_occupant(&self, voxel: Pos, mut visit: impl FnMut(EntityId, &Kind)) {
        let topology = self.voxels.topology();
        self.scan_box(topology.hull(voxel), |id, at, kind| {
            if topology.voxel_of(at) == voxel {
                visit(id, kind);
            }
        });
    }

    fn custom(&self, id: EntityId) -> Result<(Handle, &str), Error> {
        let unknown = || Error::Refused(ErrorKind::NotFound, format!("there is no entity {id}"));
        let handle = self.entities.find(id).ok_or_else(unknown)?;
        match &self.entities.hash[handle].kind {
            Kind::Custom { name, .. } => Ok((handle, name)),
            _ => Err(Error::Invalid(format!(
                "entity {id} is a player or an item, which the game moves"
            ))),
        }
    }
}
