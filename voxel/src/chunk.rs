//! A chunk: its channels, each held on its own, and the version that they are at.

use alloc::boxed::Box;

use crate::codec::DecodeError;
use crate::{Channel, Effect, Form, Layout, QueryError, VoxelBox, Voxels, Walk};

/// The voxels of one 32³ chunk on every channel. A clone shares each channel's base.
#[derive(Clone, Debug)]
pub struct Chunk {
    /// The last commit that changed this chunk, or 0 if none has.
    pub version: u64,
    channels: Box<[Channel]>,
}

/// A buffer for one channel's voxels, of any width.
#[derive(Debug)]
pub enum Cells<'a> {
    /// One byte a voxel.
    U8(&'a mut [u8]),
    /// Two bytes a voxel.
    U16(&'a mut [u16]),
    /// Four bytes a voxel.
    U32(&'a mut [u32]),
    /// Eight bytes a voxel.
    U64(&'a mut [u64]),
    /// Sixteen bytes a voxel.
    U128(&'a mut [u128]),
}

/// Why an effect couldn't be applied. The chunk is unchanged.
#[derive(Clone, Copy, Debug, thiserror::Error)]
pub enum ApplyError {
    /// The chunk has no channel with this index.
    #[error("there is no channel {0}")]
    NoChannel(u8),
    /// The channel's packet is damaged.
    #[error(transparent)]
    Decode(#[from] DecodeError),
}

impl Chunk {
    /// A chunk of these channels.
    pub fn new(version: u64, channels: impl IntoIterator<Item = Channel>) -> Self {
        Self { version, channels: channels.into_iter().collect() }
    }

    /// The channels, in their world's order.
    #[inline]
    pub fn channels(&self) -> &[Channel] {
        &self.channels
    }

    /// The channels, for changing one while the others stay shared.
    #[inline]
    pub fn channels_mut(&mut self) -> &mut [Channel] {
        &mut self.channels
    }

    /// One channel.
    #[inline]
    pub fn channel(&self, index: u8) -> Result<&Channel, ApplyError> {
        self.channels.get(usize::from(index)).ok_or(ApplyError::NoChannel(index))
    }

    /// One channel, for changing or replacing it while the others stay shared.
    #[inline]
    pub fn channel_mut(&mut self, index: u8) -> Result<&mut Channel, ApplyError> {
        self.channels.get_mut(usize::from(index)).ok_or(ApplyError::NoChannel(index))
    }

    /// Copies a box of every channel, each to its own buffer, as [`Voxels::copy_to`] does for one.
    pub fn copy_channels(
        &self,
        area: VoxelBox,
        layout: Layout,
        buffers: &mut [Cells<'_>],
    ) -> Result<(), QueryError<DecodeError>> {
        if buffers.len() != self.channels.len() {
            return Err(QueryError::WrongBuffer);
        }
        self.channels.iter().zip(buffers).try_for_each(|(channel, buffer)| match buffer {
            Cells::U8(cells) => channel.copy_to(area, layout, cells),
            Cells::U16(cells) => channel.copy_to(area, layout, cells),
            Cells::U32(cells) => channel.copy_to(area, layout, cells),
            Cells::U64(cells) => channel.copy_to(area, layout, cells),
            Cells::U128(cells) => channel.copy_to(area, layout, cells),
        })
    }

    /// Whether every channel is known to hold one value.
    pub fn is_uniform(&self) -> bool {
        self.channels.iter().all(|channel| channel.as_uniform().is_some())
    }

    /// Whether every channel has `form` at hand.
    #[inline]
    pub fn has(&self, form: Form) -> bool {
        self.channels.iter().all(|channel| channel.has(form))
    }

    /// Applies one effect, leaving the version to the caller.
    #[inline]
    pub fn apply(&mut self, effect: Effect<'_>) -> Result<(), ApplyError> {
        let channel = self.channel_mut(effect.channel())?;
        match effect {
            Effect::Set { cell, value, .. } => channel.set(cell, value)?,
            Effect::Fill { area, value, .. } => channel.fill(area, value)?,
            Effect::Replace { packet, .. } => *channel = Channel::from_packet(packet),
        }
        Ok(())
    }

    /// The same chunk without derived forms. See [`Channel::shrunk`].
    pub fn shrunk(&self) -> Self {
        Self::new(self.version, self.channels.iter().map(Channel::shrunk))
    }

    /// The same chunk as packets alone. See [`Channel::folded`].
    pub fn folded(&self) -> Result<Self, DecodeError> {
        let channels = self.channels.iter().map(Channel::folded).collect::<Result<_, _>>()?;
        Ok(Self { version: self.version, channels })
    }

    /// Bytes held on the heap, shared bases included.
    pub fn heap_bytes(&self) -> usize {
        size_of_val(self.channels()) + self.channels.iter().map(Channel::heap_bytes).sum::<usize>()
    }
}

/// Queries see the first channel. For another, query one of [`Chunk::channels`].
impl Voxels for Chunk {
    type Error = DecodeError;

    fn walk(&self, walk: &mut Walk<'_>) -> Result<(), DecodeError> {
        self.channels.first().map_or(Ok(()), |channel| channel.walk(walk))
    }
}
