//! What a player has been told of the space around it.

use std::collections::BTreeMap;

use voxhold_rules::Content;
use voxhold_rules::message::{Entity, EntityId, Move, chunk_of, view_around};
use voxhold_rules::motion::{Ground, Terrain};
use voxhold_space::{Blockers, Topology};
use voxhold_voxel::{ChunkBox, ChunkPos, MaterialId, Pos};

use crate::Scene;

/// The entities and attachments in view, and every blocker.
#[derive(Debug, Default)]
pub struct Surroundings {
    /// The shape of the world's voxels.
    pub topology: Topology,
    /// The material of the voxels that the world lacks, if it is sparse.
    pub absent: Option<MaterialId>,
    /// Every entity in view, the player's own included.
    pub entities: BTreeMap<EntityId, Seen>,
    /// By voxel and name.
    pub attachments: BTreeMap<(Pos, String), Vec<u8>>,
    /// Those of the whole world.
    pub blockers: Blockers,
    view: ChunkBox,
}

/// An entity in view.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Seen {
    /// As it last was.
    pub entity: Entity,
    /// The server's tick at which that was so, for interpolating.
    pub tick: u64,
    /// Its chunk as reliably told, which is what the server decides its visibility by.
    home: ChunkPos,
}

pub(crate) struct Footing<'a, S> {
    pub scene: &'a S,
    pub content: &'a Content,
    pub around: &'a Surroundings,
}

impl Surroundings {
    pub(crate) fn new(topology: Topology, absent: Option<MaterialId>) -> Self {
        Self { topology, absent, ..Self::default() }
    }

    pub(crate) fn set_view(&mut self, centre: ChunkPos) {
        self.view = view_around(centre);
        self.entities.retain(|_, seen| self.view.contains(seen.home));
        self.attachments
            .retain(|(at, _), _| self.view.contains(chunk_of(self.topology.floor(*at))));
    }

    pub(crate) fn show(&mut self, tick: u64, entity: Entity) {
        let mut seen = Seen { home: chunk_of(entity.at), entity, tick };
        // A datagram may have overtaken this.
        if let Some(newer) = self.entities.remove(&seen.entity.id).filter(|held| held.tick > tick) {
            (seen.entity.at, seen.entity.look, seen.tick) =
                (newer.entity.at, newer.entity.look, newer.tick);
        }
        if self.view.contains(seen.home) {
            self.entities.insert(seen.entity.id, seen);
        }
    }

    pub(crate) fn shift(&mut self, tick: u64, chunk: ChunkPos, step: Move) {
        if let Some(seen) = self.entities.get_mut(&step.id).filter(|seen| seen.tick <= tick) {
            (seen.entity.at, seen.entity.look, seen.tick) = (step.at(chunk), step.look, tick);
        }
    }
}

impl<S: Scene> Terrain for Footing<'_, S> {
    fn topology(&self) -> Topology {
        self.around.topology
    }

    fn ground(&mut self, at: Pos) -> Ground {
        let block = self.scene.block(at).filter(|(id, _)| self.around.absent != Some(*id));
        let ground = block.map_or(Ground::Missing, |(_, material)| self.content.ground(material));
        ground.under(&self.around.blockers, at)
    }
}
