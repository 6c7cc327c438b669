//! The kinds of chunk that a [`LocalWorld`] can hold, and writes to those that can change.

use alloc::vec::Vec;
use core::ops::ControlFlow;

use super::{LocalWorld, MAX_WORLD_CHANGE, Region, WorldError};
use crate::{
    Array, CHUNK_SIDE, ChunkBox, Dense, Grid, Layout, Octree, Pos, Value, VoxelBox, Voxels,
};
#[cfg(target_has_atomic = "ptr")]
use crate::{Channel, Chunk};

/// Voxels that fill a cuboid from the origin, and so can be a chunk of a [`LocalWorld`].
pub trait LocalChunk: Voxels {
    /// The length along each axis.
    fn size(&self) -> [usize; 3];
}

/// A chunk that [`LocalWorld::set`] and [`LocalWorld::fill`] can make and change.
pub trait EditableChunk: LocalChunk + Sized {
    /// A cube of zeros with this side, or the nearest side that the type has.
    fn blank(side: usize) -> Self;

    /// Writes a box that lies inside.
    fn write(&mut self, area: VoxelBox, value: Value) -> Result<(), WorldError>;
}

impl<C: EditableChunk> LocalWorld<C> {
    /// Writes one voxel of a chunk that is resident or known to be empty.
    #[inline]
    pub fn set(&mut self, at: Pos, value: Value) -> Result<(), WorldError> {
        let (pos, place) = self.locate(at);
        match self.chunks.get_mut(pos) {
            Some(chunk) => chunk.write(VoxelBox::at(place), value),
            None if self.bounds.contains(pos) => self.fill(VoxelBox::at(at), value),
            None => Err(WorldError::Outside),
        }
    }

    /// Writes a box. If any of it is unloaded or outside the world, nothing changes.
    ///
    /// A damaged chunk stops the write partway.
    pub fn fill(&mut self, area: VoxelBox, value: Value) -> Result<(), WorldError> {
        if !self.voxels_of(self.bounds).encloses(area) {
            return Err(WorldError::Outside);
        }
        for pos in self.written(area, value)?.into_iter().flat_map(ChunkBox::iter) {
            let voxels = self.voxels_of(ChunkBox::at(pos));
            let part = area.intersection(voxels).unwrap_or_default().relative_to(voxels.min);
            if let Some(chunk) = self.chunks.get_mut(pos) {
                chunk.write(part, value)?;
            } else {
                let mut chunk = C::blank(self.side());
                chunk.write(part, value)?;
                self.insert(pos, chunk)?;
            }
        }
        Ok(())
    }

    /// The chunks that a fill changes.
    fn written(&self, area: VoxelBox, value: Value) -> Result<Vec<ChunkBox>, WorldError> {
        let (mut written, mut count) = (Vec::new(), 0u128);
        let chunks = if area.is_empty() { ChunkBox::default() } else { self.chunks_of(area) };
        let flow = self.regions.visit(chunks, |part, region| {
            match region {
                None => return ControlFlow::Break(WorldError::Unloaded(part.min)),
                Some(Region::Empty) if value == 0 => return ControlFlow::Continue(()),
                Some(_) => written.push(part),
            }
            count = count.saturating_add(part.volume());
            if count > MAX_WORLD_CHANGE as u128 {
                return ControlFlow::Break(WorldError::TooLarge);
            }
            ControlFlow::Continue(())
        });
        flow.break_value().map_or(Ok(written), Err)
    }
}

impl<B: AsRef<[u8]>> LocalChunk for Octree<B> {
    fn size(&self) -> [usize; 3] {
        [1 << self.depth(); 3]
    }
}

impl<B: AsRef<[u8]>> LocalChunk for Grid<B> {
    fn size(&self) -> [usize; 3] {
        Grid::size(self)
    }
}

impl<T: Copy + Into<Value>, B: AsRef<[T]>> LocalChunk for Array<T, B> {
    fn size(&self) -> [usize; 3] {
        Array::size(self)
    }
}

impl<T: Copy + Default + Into<Value> + TryFrom<Value>> EditableChunk for Array<T> {
    fn blank(side: usize) -> Self {
        Self::filled([side; 3], Layout::XFastest, T::default()).expect("a chunk's side is small")
    }

    #[inline]
    fn write(&mut self, area: VoxelBox, value: Value) -> Result<(), WorldError> {
        self.fill(area, value.try_into().map_err(|_| WorldError::TooWide(value))?);
        Ok(())
    }
}

impl LocalChunk for Dense {
    fn size(&self) -> [usize; 3] {
        [CHUNK_SIDE; 3]
    }
}

#[cfg(target_has_atomic = "ptr")]
impl LocalChunk for Chunk {
    fn size(&self) -> [usize; 3] {
        [CHUNK_SIDE; 3]
    }
}

#[cfg(target_has_atomic = "ptr")]
impl LocalChunk for Channel {
    fn size(&self) -> [usize; 3] {
        [CHUNK_SIDE; 3]
    }
}

#[cfg(target_has_atomic = "ptr")]
impl EditableChunk for Channel {
    fn blank(_: usize) -> Self {
        Self::uniform(0)
    }

    #[inline]
    fn write(&mut self, area: VoxelBox, value: Value) -> Result<(), WorldError> {
        match area.cells_in(Default::default()) {
            Some(cells) if cells.first() == cells.last() => self.set(cells.first(), value)?,
            Some(cells) => self.fill(cells, value)?,
            None => {}
        }
        Ok(())
    }
}
