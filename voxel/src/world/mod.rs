//! A world that needs no server: resident chunks, and an outer tree of what is known between them.
//!
//! The tree says `Resident` exactly where the table has a chunk. What it says outside the world's
//! bounds means nothing.

mod edit;
mod manifest;
mod table;

use alloc::vec::Vec;
use core::ops::ControlFlow;

use crate::codec::DecodeError;
use crate::memory::Memory;
use crate::outer::Node;
use crate::{ChunkBox, ChunkPos, OuterTree, Point, Pos, QueryError, Value, VoxelBox, Voxels, Walk};
pub use edit::{EditableChunk, LocalChunk};
pub use manifest::Manifest;
use table::{Slot, Table};

/// The largest chunk side, which is that of the deepest octree.
pub const MAX_CHUNK_SIDE: usize = 1 << crate::MAX_OCTREE_DEPTH;
/// The most chunks that one call may write, and the most tree nodes that it may touch. A slab of
/// 1,000 chunks by 1,000 with odd corners is within it.
pub const MAX_WORLD_CHANGE: usize = 1 << 20;

/// Chunks of any one kind and any power-of-two side, in a world with no server.
///
/// Space starts out unloaded, and a query that depends on such space says that it can't know.
/// A [`ChunkPos`] here counts this world's own chunks; see [`LocalWorld::locate`].
#[derive(Clone, Debug)]
pub struct LocalWorld<C, S = Vec<Slot<C>>, N = Vec<Node<Region>>> {
    shift: u32,
    bounds: ChunkBox,
    /// Unloaded space is unset.
    regions: OuterTree<Region, N>,
    chunks: Table<C, S>,
}

/// A [`LocalWorld`] in a caller's [`Workspace`], which allocates nothing.
pub type FixedWorld<'a, C> = LocalWorld<C, &'a mut [Slot<C>], &'a mut [Node<Region>]>;

/// Memory for a [`FixedWorld`] of up to `CHUNKS` resident chunks and `NODES` tree nodes.
///
/// A lone chunk takes at most two nodes, and neighbours share theirs.
#[derive(Debug)]
pub struct Workspace<C, const CHUNKS: usize, const NODES: usize> {
    slots: [Slot<C>; CHUNKS],
    nodes: [Node<Region>; NODES],
}

/// What a world knows about a chunk.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Region {
    /// Nothing.
    Unloaded = 0,
    /// It is zero throughout, and takes no memory.
    Empty = 1,
    /// Its voxels are held.
    Resident = 2,
}

/// Why a world refused a change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum WorldError {
    /// This isn't a side that chunks can have.
    #[error("a chunk's side is a power of two up to {MAX_CHUNK_SIDE}, not {0}")]
    Side(usize),
    /// The chunk, or the manifest's chunks, aren't cubes of this side.
    #[error("this world's chunks are {0} voxels on each side")]
    WrongSide(usize),
    /// The change reaches outside the world's bounds.
    #[error("the change reaches outside the world")]
    Outside,
    /// The write reaches into this chunk, which is unloaded.
    #[error("chunk {0} is unloaded; insert it, or call `set_empty`, before writing to it")]
    Unloaded(ChunkPos),
    /// The workspace has no room.
    #[error("the workspace is full; unload some chunks, or give it more room")]
    Full,
    /// The change is past [`MAX_WORLD_CHANGE`].
    #[error("one call may touch {MAX_WORLD_CHANGE} chunks or nodes. Split the box, or align it.")]
    TooLarge,
    /// This value doesn't fit the chunk's cells.
    #[error("the value {0} doesn't fit the chunk's cells")]
    TooWide(Value),
    /// A chunk's packet is damaged.
    #[error(transparent)]
    Decode(#[from] DecodeError),
}

impl<C, const CHUNKS: usize, const NODES: usize> Workspace<C, CHUNKS, NODES> {
    /// An unused workspace.
    pub const fn new() -> Self {
        Self { slots: [const { None }; CHUNKS], nodes: [const { Node::UNUSED }; NODES] }
    }
}

impl<C, const CHUNKS: usize, const NODES: usize> Default for Workspace<C, CHUNKS, NODES> {
    fn default() -> Self {
        Self::new()
    }
}

impl<C: LocalChunk> LocalWorld<C> {
    /// An unloaded world of chunks with this side, within `bounds` if there are any.
    pub fn new(side: usize, bounds: Option<ChunkBox>) -> Result<Self, WorldError> {
        Self::with_memory(side, bounds, Vec::new(), Vec::new())
    }

    /// Bytes held on the heap, not counting what the chunks point to.
    pub fn heap_bytes(&self) -> usize {
        self.regions.heap_bytes() + size_of_val(self.chunks.slots())
    }
}

impl<'a, C: LocalChunk> FixedWorld<'a, C> {
    /// Like [`LocalWorld::new`], but in `workspace`, whose earlier contents are dropped.
    pub fn in_workspace<const CHUNKS: usize, const NODES: usize>(
        side: usize,
        bounds: Option<ChunkBox>,
        workspace: &'a mut Workspace<C, CHUNKS, NODES>,
    ) -> Result<Self, WorldError> {
        Self::with_memory(side, bounds, &mut workspace.slots, &mut workspace.nodes)
    }
}

impl<C: LocalChunk, S: Memory<Slot<C>>, N: Memory<Node<Region>>> LocalWorld<C, S, N> {
    /// Voxels along a chunk's edge.
    pub fn side(&self) -> usize {
        1 << self.shift
    }

    /// Every chunk that the world can hold.
    pub fn bounds(&self) -> ChunkBox {
        self.bounds
    }

    /// The chunk that holds a voxel, and the voxel's place in it.
    #[inline]
    pub fn locate(&self, at: Pos) -> (ChunkPos, Pos) {
        let chunk = at.to_array().map(|axis| axis >> self.shift);
        (chunk.into(), at.map(|axis| axis & ((1 << self.shift) - 1)))
    }

    /// What is known about a chunk, unless it is outside the world.
    pub fn region(&self, pos: ChunkPos) -> Option<Region> {
        let known = || self.regions.get(pos).copied().unwrap_or(Region::Unloaded);
        self.bounds.contains(pos).then(known)
    }

    /// A resident chunk.
    #[inline]
    pub fn chunk(&self, pos: ChunkPos) -> Option<&C> {
        self.chunks.get(pos)
    }

    /// A resident chunk, to change in place.
    #[inline]
    pub fn chunk_mut(&mut self, pos: ChunkPos) -> Option<&mut C> {
        self.chunks.get_mut(pos)
    }

    /// How many chunks are resident.
    pub fn resident(&self) -> usize {
        self.chunks.len()
    }

    /// Every resident chunk, in no useful order.
    pub fn chunks(&self) -> impl Iterator<Item = (ChunkPos, &C)> {
        self.chunks.slots().iter().flatten().map(|(pos, chunk)| (*pos, chunk))
    }

    /// Makes a chunk resident, and gives back the one that it replaces.
    pub fn insert(&mut self, pos: ChunkPos, chunk: C) -> Result<Option<C>, WorldError> {
        if chunk.size() != [self.side(); 3] {
            return Err(WorldError::WrongSide(self.side()));
        }
        if let Some(old) = self.chunks.get_mut(pos) {
            return Ok(Some(core::mem::replace(old, chunk)));
        }
        self.bounds.contains(pos).then_some(()).ok_or(WorldError::Outside)?;
        if self.chunks.is_full() {
            return Err(WorldError::Full);
        }
        self.check_room(ChunkBox::at(pos))?;
        self.regions.set(pos, Some(Region::Resident));
        self.chunks.insert(pos, chunk);
        Ok(None)
    }

    /// Unloads one resident chunk and gives it back.
    pub fn remove(&mut self, pos: ChunkPos) -> Result<Option<C>, WorldError> {
        if self.chunks.get(pos).is_some() {
            self.check_room(ChunkBox::at(pos))?;
            self.regions.set(pos, None);
        }
        Ok(self.chunks.remove(pos))
    }

    /// Records that the world's chunks in `area` are all zero, and drops any that were resident.
    pub fn set_empty(&mut self, area: ChunkBox) -> Result<(), WorldError> {
        self.clear(area, Some(Region::Empty))
    }

    /// Forgets all about the chunks in `area`.
    pub fn unload(&mut self, area: ChunkBox) -> Result<(), WorldError> {
        self.clear(area, None)
    }

    fn with_memory(
        side: usize,
        bounds: Option<ChunkBox>,
        slots: S,
        nodes: N,
    ) -> Result<Self, WorldError> {
        if !side.is_power_of_two() || side > MAX_CHUNK_SIDE {
            return Err(WorldError::Side(side));
        }
        let (regions, chunks) = (OuterTree::in_memory(nodes), Table::new(slots));
        let mut world = Self { shift: side.ilog2(), bounds: ChunkBox::default(), regions, chunks };
        let all = world.chunks_of(VoxelBox::WORLD);
        world.bounds = bounds.unwrap_or(all).intersection(all).ok_or(WorldError::Outside)?;
        Ok(world)
    }

    fn clear(&mut self, area: ChunkBox, region: Option<Region>) -> Result<(), WorldError> {
        let Some(area) = self.stretched(area) else { return Ok(()) };
        self.check_room(area)?;
        self.drop_chunks(area);
        self.regions.fill(area, region);
        Ok(())
    }

    fn drop_chunks(&mut self, area: ChunkBox) {
        let _ = self.regions.visit::<()>(area, |part, region| {
            if region == Some(&Region::Resident) {
                part.iter().for_each(|pos| drop(self.chunks.remove(pos)));
            }
            ControlFlow::Continue(())
        });
    }

    /// The part of `area` inside the world, with each face on the world's edge moved out to a round
    /// number if that is cheaper. The tree then needs no nodes to trace that edge.
    fn stretched(&self, area: ChunkBox) -> Option<ChunkBox> {
        let area = area.intersection(self.bounds)?;
        let rounded = |side: u64| {
            let mask = side.next_power_of_two() as i64 - 1;
            let down = |face, edge| if face == edge { face & !mask } else { face };
            let up = |face, edge| if face == edge { (face + mask) & !mask } else { face };
            ChunkBox::new(area.min.zip(self.bounds.min, down), area.max.zip(self.bounds.max, up))
        };
        let choices = [area].into_iter().chain(area.size().map(rounded));
        choices.min_by_key(|&area| self.regions.fill_cost(area))
    }

    fn check_room(&self, area: ChunkBox) -> Result<(), WorldError> {
        match self.regions.fill_cost(area) {
            cost if cost > MAX_WORLD_CHANGE => Err(WorldError::TooLarge),
            cost if cost > self.regions.room() => Err(WorldError::Full),
            _ => Ok(()),
        }
    }

    /// The chunks that a box touches.
    fn chunks_of(&self, area: VoxelBox) -> ChunkBox {
        let last = self.locate(area.max - Pos::splat(1)).0;
        ChunkBox::new(self.locate(area.min).0, last + ChunkPos::splat(1))
    }

    /// The voxels of chunks inside the world.
    #[inline]
    fn voxels_of(&self, chunks: ChunkBox) -> VoxelBox {
        let corner = |chunk: ChunkPos| chunk.to_array().map(|axis| axis << self.shift).into();
        VoxelBox::new(corner(chunks.min), corner(chunks.max))
    }

    fn walk_region(
        &self,
        walk: &mut Walk<'_>,
        chunks: ChunkBox,
        region: Option<&Region>,
    ) -> Result<(), C::Error> {
        match region {
            Some(Region::Resident) => {
                for pos in chunks.iter() {
                    let voxels = self.voxels_of(ChunkBox::at(pos));
                    let chunk = self.chunks.get(pos).expect("the tree says that it is resident");
                    walk.within(voxels, |walk| walk.part(voxels.min, chunk))?;
                    if walk.is_done() {
                        break;
                    }
                }
            }
            Some(Region::Empty) => walk.uniform(self.voxels_of(chunks), 0),
            Some(Region::Unloaded) | None => walk.unknown(self.voxels_of(chunks)),
        }
        Ok(())
    }

    #[cold]
    fn voxel_between_chunks(&self, at: Pos) -> Result<Option<Value>, QueryError<C::Error>> {
        match self.region(self.locate(at).0) {
            Some(Region::Unloaded) => Err(QueryError::Unknown(at)),
            region => Ok(region.map(|_| 0)),
        }
    }
}

impl<C: LocalChunk, S: Memory<Slot<C>>, N: Memory<Node<Region>>> Voxels for LocalWorld<C, S, N> {
    type Error = C::Error;

    fn walk(&self, walk: &mut Walk<'_>) -> Result<(), C::Error> {
        let Some(area) = self.chunks_of(walk.area()).intersection(self.bounds) else {
            return Ok(());
        };
        if area == ChunkBox::at(area.min) && self.chunks.get(area.min).is_some() {
            return self.walk_region(walk, area, Some(&Region::Resident));
        }
        let flow = self.regions.visit(area, |chunks, region| {
            let walked =
                walk.within(self.voxels_of(chunks), |walk| self.walk_region(walk, chunks, region));
            walk.flow(walked)
        });
        flow.break_value().unwrap_or(Ok(()))
    }

    #[inline(always)]
    fn voxel(&self, at: Pos) -> Result<Option<Value>, QueryError<C::Error>> {
        let (pos, place) = self.locate(at);
        match self.chunks.get(pos) {
            Some(chunk) => chunk.voxel(place),
            None => self.voxel_between_chunks(at),
        }
    }
}
