//! Decodes held chunks from the bottom layer up, with deltas and predictions laid over them.
//!
//! It allocates nothing, and stops at the highest layer that was asked for.

use alloc::boxed::Box;
use core::ops::{ControlFlow, Range};

use voxhold_voxel::codec::{self, Layers};
use voxhold_voxel::{CHUNK_SIDE, CellBox, ChunkPos, Effect, MaterialId, Pos, VoxelBox};

use super::{Arena, UNKNOWN};
use crate::Session;

/// Rows that are turned into ids at a time.
const STRIP_ROWS: usize = 8;
const PALETTE_ENTRIES: usize = 256;
/// The palette and a strip, with room to align them.
pub const SCRATCH_BYTES: usize =
    (PALETTE_ENTRIES + STRIP_ROWS * CHUNK_SIDE + 1) * size_of::<MaterialId>();

/// Why an arena can't be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ArenaError {
    /// Its memory was overwritten.
    #[error("a chunk in the arena is damaged")]
    Damaged,
    /// A read was started from inside another's callback. They share one decoder.
    #[error("the arena can't be read from inside another read")]
    Nested,
    /// The buffer or the grid doesn't suit the voxels.
    #[error("the voxels don't fit the buffer")]
    NoRoom,
}

/// What [`Session::scan`] finds in a box inside one chunk.
#[derive(Clone, Copy)]
pub enum Part<'a> {
    /// One material, or [`UNKNOWN`] if the chunk isn't held.
    Uniform(MaterialId),
    /// Up to eight rows of one layer.
    Strip(Strip<'a>),
}

/// A few decoded rows.
#[derive(Clone, Copy)]
pub struct Strip<'a>(&'a [[MaterialId; CHUNK_SIDE]]);

pub struct Decoder {
    layers: Box<Layers>,
    scratch: &'static mut [MaterialId],
}

type Visitor<'a> = dyn FnMut(VoxelBox, Part<'_>) -> ControlFlow<()> + 'a;

impl<'a> Strip<'a> {
    /// A row by its z in the world or in the chunk. Only the cells inside the part's box are set.
    #[inline]
    pub fn row(self, z: i64) -> &'a [MaterialId; CHUNK_SIDE] {
        &self.0[z as usize % STRIP_ROWS]
    }
}

impl Part<'_> {
    /// The material at a position inside the part's box.
    #[inline]
    pub fn get(self, at: Pos) -> MaterialId {
        match self {
            Self::Uniform(id) => id,
            Self::Strip(strip) => strip.row(at.z)[at.x as usize % CHUNK_SIDE],
        }
    }
}

impl Session<Arena> {
    /// Calls `visit` with disjoint boxes that make up `area`, until it breaks. They come a chunk at
    /// a time, and within one by rising y and then z. Predictions are included.
    pub fn scan(&self, area: VoxelBox, visit: &mut Visitor<'_>) -> Result<(), ArenaError> {
        let mut decoder = self.replica.decoder.try_borrow_mut().map_err(|_| ArenaError::Nested)?;
        for pos in area.chunks().iter() {
            let Some(area) = area.intersection(pos.voxels()) else { continue };
            if self
                .scan_chunk(&mut decoder, pos, area, visit)
                .ok_or(ArenaError::Damaged)?
                .is_break()
            {
                break;
            }
        }
        Ok(())
    }

    fn scan_chunk(
        &self,
        Decoder { layers, scratch }: &mut Decoder,
        pos: ChunkPos,
        area: VoxelBox,
        visit: &mut Visitor<'_>,
    ) -> Option<ControlFlow<()>> {
        let Some(snapshot) = self.replica.snapshot(pos) else {
            return Some(visit(area, Part::Uniform(UNKNOWN)));
        };
        let effects = || snapshot.effects.iter().chain(self.predicted(pos));
        let (blocks, edited) = (snapshot.packets().next()?, effects().next().is_some());
        if let Some(id) = codec::uniform(blocks).filter(|_| !edited) {
            return Some(visit(area, Part::Uniform(id as MaterialId)));
        }
        let (palette, cells) = scratch.split_first_chunk_mut::<PALETTE_ENTRIES>()?;
        let cells: &mut [_; STRIP_ROWS] =
            cells.as_chunks_mut::<CHUNK_SIDE>().0.first_chunk_mut()?;
        let mut reader = layers.start(blocks).ok()?;
        palette.iter_mut().zip(reader.palette()).for_each(|(slot, id)| *slot = id as MaterialId);

        let ([xs, ys, zs], origin) = (spans(area.cells_in(pos)?), pos.origin());
        for y in 0..ys.end {
            let layer = reader.next_layer().ok()??;
            let mut first = if y < ys.start { zs.end } else { zs.start };
            while first < zs.end {
                let rows = first..zs.end.min((first + 1).next_multiple_of(STRIP_ROWS));
                for z in rows.clone() {
                    let (ids, indices) = (&mut cells[z % STRIP_ROWS], layer.row(z)?);
                    for (id, &index) in
                        ids.get_mut(xs.clone())?.iter_mut().zip(indices.get(xs.clone())?)
                    {
                        *id = palette[usize::from(index)];
                    }
                }
                for effect in effects() {
                    paint(cells, y, rows.clone(), effect);
                }
                let mut part = area;
                (part.min.y, part.max.y) = (origin.y + y as i64, origin.y + y as i64 + 1);
                (part.min.z, part.max.z) = (origin.z + first as i64, origin.z + rows.end as i64);
                if visit(part, Part::Strip(Strip(cells))).is_break() {
                    return Some(ControlFlow::Break(()));
                }
                first = rows.end;
            }
        }
        Some(ControlFlow::Continue(()))
    }
}

impl Decoder {
    pub fn new(bytes: &'static mut [u8]) -> Self {
        Self { layers: Layers::boxed(), scratch: bytemuck::pod_align_to_mut(bytes).1 }
    }

    /// Whether a packet is whole, and holds no more than 256 ids.
    pub fn check(&mut self, blocks: &[u8]) -> Option<()> {
        let mut reader = self.layers.start(blocks).ok()?;
        let mut palette = reader.palette();
        (palette.len() <= PALETTE_ENTRIES && palette.all(|id| id < UNKNOWN.into())).then_some(())?;
        while reader.next_layer().ok()?.is_some() {}
        Some(())
    }
}

/// Applies what `effect` does to these rows of layer `y`.
fn paint(
    cells: &mut [[MaterialId; CHUNK_SIDE]; STRIP_ROWS],
    y: usize,
    rows: Range<usize>,
    effect: Effect<'_>,
) {
    let (area, value) = match effect {
        Effect::Set { channel: 0, cell, value } => (CellBox::new(cell, cell), value),
        Effect::Fill { channel: 0, area, value } => (Some(area), value),
        _ => return,
    };
    if let Some([xs, ys, zs]) = area.map(spans)
        && ys.contains(&y)
    {
        for z in zs.start.max(rows.start)..zs.end.min(rows.end) {
            cells[z % STRIP_ROWS][xs.clone()].fill(value as MaterialId);
        }
    }
}

fn spans(area: CellBox) -> [Range<usize>; 3] {
    let ([x0, y0, z0], [x1, y1, z1]) = (area.first().to_array(), area.last().to_array());
    [x0..x1 + 1, y0..y1 + 1, z0..z1 + 1]
}
