//! Edits to a chunk that nobody sees until they are committed.

use alloc::vec::Vec;

use crate::{ApplyError, Cell, CellBox, Channel, Chunk, Dense, Value};

/// How a [`Draft`] holds its writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Editing {
    /// For many writes: the first write to a channel unpacks it, and each later one is a store.
    Hot,
    /// For a few writes: they are kept beside the shared base, which stays packed while they are few.
    Deferred,
}

/// A private copy of a chunk, made by [`Chunk::edit`] for [`Chunk::commit`].
///
/// ```
/// use voxhold_voxel::{Cell, Channel, Chunk, Editing};
///
/// let mut chunk = Chunk::new(0, [Channel::uniform(0)]);
/// let (mut ours, theirs) = (chunk.edit(Editing::Hot), chunk.edit(Editing::Deferred));
/// ours.set(0, Cell::new(1, 2, 3), 9)?;
/// assert_eq!(chunk.commit(ours).unwrap(), 1);
/// assert!(chunk.commit(theirs).is_err());
/// # Ok::<(), voxhold_voxel::ApplyError>(())
/// ```
#[derive(Clone, Debug)]
pub struct Draft {
    chunk: Chunk,
    /// For hot editing, each channel's voxels once it has been written. Otherwise empty.
    unpacked: Vec<Option<Dense>>,
}

/// A commit that was refused, because the chunk has changed since the draft was made.
#[derive(Debug, thiserror::Error)]
#[error("the chunk is at version {current}, but the edits were made to version {}", draft.version())]
pub struct Conflict {
    /// The chunk's version.
    pub current: u64,
    /// The refused draft, whole.
    pub draft: Draft,
}

impl Chunk {
    /// Starts editing this version.
    pub fn edit(&self, editing: Editing) -> Draft {
        let hot = if editing == Editing::Hot { self.channels().len() } else { 0 };
        Draft { chunk: self.clone(), unpacked: alloc::vec![None; hot] }
    }

    /// Takes a draft's edits and gives the new version, unless the version has moved on.
    /// Channels that weren't written stay shared with the old version.
    pub fn commit(&mut self, draft: Draft) -> Result<u64, Conflict> {
        if draft.version() != self.version {
            return Err(Conflict { current: self.version, draft });
        }
        *self = draft.chunk;
        for (channel, dense) in self.channels_mut().iter_mut().zip(draft.unpacked) {
            if let Some(dense) = dense {
                *channel = Channel::from_dense(dense);
            }
        }
        self.version += 1;
        Ok(self.version)
    }
}

impl Draft {
    /// The version that is being edited.
    pub fn version(&self) -> u64 {
        self.chunk.version
    }

    /// The value at `cell`, with the draft's writes.
    #[inline]
    pub fn get(&self, channel: u8, cell: Cell) -> Result<Value, ApplyError> {
        match self.unpacked.get(usize::from(channel)) {
            Some(Some(dense)) => Ok(dense.get(cell)),
            _ => Ok(self.chunk.channel(channel)?.get(cell)?),
        }
    }

    /// Writes one cell.
    #[inline]
    pub fn set(&mut self, channel: u8, cell: Cell, value: Value) -> Result<(), ApplyError> {
        match self.hot(channel)? {
            Some(dense) => dense.set(cell, value),
            None => self.chunk.channel_mut(channel)?.set(cell, value)?,
        }
        Ok(())
    }

    /// Writes a box of cells.
    pub fn fill(&mut self, channel: u8, area: CellBox, value: Value) -> Result<(), ApplyError> {
        match self.hot(channel)? {
            Some(dense) => dense.fill(area, value),
            None => self.chunk.channel_mut(channel)?.fill(area, value)?,
        }
        Ok(())
    }

    /// Replaces a whole channel.
    pub fn replace(&mut self, channel: u8, voxels: Channel) -> Result<(), ApplyError> {
        *self.chunk.channel_mut(channel)? = voxels;
        self.unpacked.get_mut(usize::from(channel)).map(Option::take);
        Ok(())
    }

    #[inline]
    fn hot(&mut self, channel: u8) -> Result<Option<&mut Dense>, ApplyError> {
        let Some(dense) = self.unpacked.get_mut(usize::from(channel)) else { return Ok(None) };
        if dense.is_none() {
            *dense = Some(self.chunk.channel(channel)?.to_dense()?);
        }
        Ok(dense.as_mut())
    }
}
