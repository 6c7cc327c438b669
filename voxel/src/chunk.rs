//! A chunk: its channels, each held on its own, and the version that they are at.

use alloc::boxed::Box;

use crate::codec::DecodeError;
use crate::{Channel, Effect, Form, Voxels, Walk};

/// The voxels of one 32³ chunk on every channel. A clone shares each channel's base.
#[derive(Clone, Debug)]
pub struct Chunk {
    /// The last commit that changed this chunk, or 0 if none has.
    pub version: u64,
    channels: Box<[Channel]>,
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
        let index = effect.channel();
        let channel = self.channels.get_mut(usize::from(index));
        let channel = channel.ok_or(ApplyError::NoChannel(index))?;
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
