//! Effects by chunk. A chunk's *piece* doesn't depend on what surrounds it, so it is written once
//! and copied to every viewer.

use alloc::vec::Vec;

use voxhold_voxel::{ChunkPos, Delta, Effect, varint};

use super::cursor::{Cursor, tag};
use super::runs::{self, Run};
use crate::{Refusal, Region};

/// The class of a piece that gives its length. Classes 1 and 2 have that many effects.
const LONG: u8 = 3;

/// Effects on one chunk, oldest first, borrowed from a frame. Always well formed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Effects<'a>(&'a [u8]);

impl<'a> Effects<'a> {
    /// Checks what [`Effects::as_bytes`] gave.
    pub fn new(bytes: &'a [u8]) -> Option<Self> {
        let (mut rest, mut run) = (bytes, Run::default());
        while !(rest.is_empty() && run.is_over()) {
            run.read(&mut rest)?;
        }
        Some(Self(bytes))
    }

    /// The effects' bytes, one after another.
    pub fn as_bytes(self) -> &'a [u8] {
        self.0
    }

    /// The effects, oldest first.
    #[inline]
    pub fn iter(mut self) -> impl Iterator<Item = Effect<'a>> + Clone {
        let mut run = Run::default();
        core::iter::from_fn(move || run.read(&mut self.0))
    }
}

impl<'a> From<&'a Delta> for Effects<'a> {
    fn from(delta: &'a Delta) -> Self {
        Self(delta.as_bytes())
    }
}

/// Appends the piece for the chunk with this index in its region.
pub fn write_piece(out: &mut Vec<u8>, index: u8, effects: Effects<'_>) {
    match effects.iter().take(LONG.into()).count() as u8 {
        count @ 1..LONG => {
            out.push(tag(count, index));
            out.extend_from_slice(effects.0);
        }
        _ => {
            out.push(tag(LONG, index));
            let runs = runs::write(effects.iter()).filter(|runs| runs.len() < effects.0.len());
            varint::write_bytes(out, runs.as_deref().unwrap_or(effects.0));
        }
    }
}

/// Joins pieces into a payload.
#[derive(Debug, Default)]
pub struct Writer {
    cursor: Cursor,
    /// The payload so far.
    pub bytes: Vec<u8>,
}

impl Writer {
    /// Adds one or more pieces of chunks in `region`.
    #[inline]
    pub fn push(&mut self, region: Region, pieces: &[u8]) {
        self.cursor.enter(&mut self.bytes, region);
        self.bytes.extend_from_slice(pieces);
    }
}

/// Each chunk of a payload, with its effects.
pub fn read(payload: &[u8]) -> impl Iterator<Item = Result<(ChunkPos, Effects<'_>), Refusal>> {
    let mut cursor = Cursor::default();
    super::items(payload, "deltas", move |input| {
        let (class, index) = cursor.read_tag(input)?;
        let effects = if class == LONG {
            Effects::new(varint::read_bytes(input)?)?
        } else {
            let start = *input;
            (0..class).try_for_each(|_| Effect::read(input).map(drop))?;
            Effects(&start[..start.len() - input.len()])
        };
        (cursor.0.level() == 0).then_some((cursor.0.chunk(index), effects))
    })
}
