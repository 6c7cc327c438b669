//! The world's durable voxels and the blockers, as bodies meet them.
//!
//! Chunks are remembered for one call into the game, so none is stale or kept from eviction.

use std::sync::Arc;

use foldhash::HashMap;
use voxhold_rules::motion::{Ground, Terrain};
use voxhold_space::{Blockers, Topology};
use voxhold_voxel::{Chunk, ChunkPos, Form, Material, MaterialId, Pos, VoxelBox};
use voxhold_world::{Error, World};

use crate::Library;

pub struct Voxels {
    pub blockers: Blockers,
    world: Arc<World>,
    library: Arc<Library>,
    topology: Topology,
    /// By material id, as far as it has been asked.
    grounds: Vec<Option<Ground>>,
    chunks: Vec<Option<Arc<Chunk>>>,
    indices: HashMap<ChunkPos, usize>,
    /// The last chunk read at an even height and at an odd one, since ground often lies between two.
    recent: [Option<(ChunkPos, usize)>; 2],
}

impl Voxels {
    pub fn new(world: Arc<World>, library: Arc<Library>) -> Self {
        let (blockers, grounds, chunks, indices, recent) = Default::default();
        let topology = world.layout().topology;
        Self { blockers, world, library, topology, grounds, chunks, indices, recent }
    }

    pub fn set_library(&mut self, library: Arc<Library>) {
        (self.library, self.grounds) = (library, Vec::new());
    }

    pub fn forget(&mut self) {
        if !self.chunks.is_empty() {
            self.chunks.clear();
            self.indices.clear();
            self.recent = [None; 2];
        }
    }

    /// The block at `at`, unless it is outside the world or can't be read.
    #[inline]
    pub fn block(&mut self, at: Pos) -> Option<MaterialId> {
        let pos = at.chunk();
        let index = match self.recent[pos.y as usize & 1] {
            Some((recent, index)) if recent == pos => index,
            _ => self.find(pos),
        };
        let block = self.chunks[index].as_ref()?.channels()[0].get(at.cell()).ok();
        block.map(|block| block as MaterialId)
    }

    /// The material at `at`, or why there is none.
    pub fn material(&self, at: Pos) -> Result<(MaterialId, Material), Error> {
        let id = self.world.get(0, at)?.value as MaterialId;
        if self.world.absent() == Some(id) {
            return Err(Error::Absent(at));
        }
        Ok((id, self.world.material(id).ok_or(Error::UnknownMaterialId(id.into()))?))
    }

    /// Refuses a voxel that the world doesn't have.
    pub fn check_exists(&self, at: Pos) -> Result<(), Error> {
        match self.world.absent() {
            Some(_) => self.material(at).map(drop),
            None => self.world.check_inside(VoxelBox::at(at)),
        }
    }

    fn find(&mut self, pos: ChunkPos) -> usize {
        let index = *self.indices.entry(pos).or_insert_with(|| {
            let is_inside = VoxelBox::WORLD.encloses(pos.voxels());
            self.chunks.push(is_inside.then(|| self.world.load(pos, Form::Dense).ok()).flatten());
            self.chunks.len() - 1
        });
        self.recent[pos.y as usize & 1] = Some((pos, index));
        index
    }

    #[cold]
    fn learn(&mut self, id: MaterialId) -> Ground {
        let material = self.world.material(id).filter(|_| self.world.absent() != Some(id));
        let ground =
            material.map_or(Ground::Missing, |found| self.library.content().ground(&found));
        self.grounds.resize(self.grounds.len().max(id as usize + 1), None);
        *self.grounds[id as usize].insert(ground)
    }
}

impl Terrain for Voxels {
    #[inline]
    fn topology(&self) -> Topology {
        self.topology
    }

    #[inline]
    fn ground(&mut self, at: Pos) -> Ground {
        let Some(id) = self.block(at) else { return Ground::Missing };
        let ground = self.grounds.get(id as usize).copied().flatten();
        ground.unwrap_or_else(|| self.learn(id)).under(&self.blockers, at)
    }
}
