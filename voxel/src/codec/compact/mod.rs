//! The `compact` encoding: palette indices through a context model and a range coder.
//!
//! [`model`] says which questions are asked about a chunk and how likely each answer is. The
//! encoder, the decoder and the trainer all run that one piece of code, each as a [`Coder`].

mod model;
mod popularity;
mod range;
mod table;
pub mod training;
mod window;

use alloc::boxed::Box;
use alloc::vec;
use alloc::vec::Vec;

pub use model::Model;
pub use range::Decoder;

use super::{Encoding, palette};
use crate::{CHUNK_SIDE, Cell, Dense, Indices, Value};
use window::{Machine, Native};

/// The longest palette that this encoding takes.
pub const MAX_ENTRIES: usize = 256;

/// The indices along x at one y and z.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(C)]
pub struct Row {
    pub cells: [u8; CHUNK_SIDE],
    /// Bit x is set where cell x differs from cell x − 1.
    pub edges: u32,
}

impl Row {
    const fn splat(index: u8) -> Self {
        Self { cells: [index; CHUNK_SIDE], edges: 0 }
    }
}

/// Writes, reads or learns from the model's answers. One that reads never calls `truth`.
trait Coder {
    /// Whether the rows are yet to be found out.
    const READS: bool = false;

    /// The trained weight at `slot`.
    #[inline(always)]
    fn weight(&mut self, slot: usize) -> i32 {
        table::weight(slot)
    }

    /// Codes a yes that has `chance` in 65,536, or a no.
    fn bit(&mut self, chance: u16, truth: impl FnOnce() -> bool) -> bool;

    /// Codes an answer that holds some of `total` equal shares. `owner` finds it from one of them.
    fn share<T>(
        &mut self,
        total: u32,
        truth: impl FnOnce() -> Shares<T>,
        owner: impl FnOnce(u32) -> Shares<T>,
    ) -> Option<T>;
}

/// The shares that stand for an answer.
struct Shares<T> {
    answer: T,
    first: u32,
    count: u32,
}

/// A chunk laid out for the model: layers from the bottom up, with each row's edges found.
pub struct Chunk<'a> {
    palette: &'a [Value],
    rows: Box<[Row]>,
}

impl<'a> Chunk<'a> {
    /// Lays out normalised voxels, unless their palette is too long.
    pub fn new(voxels: &'a Dense) -> Option<Self> {
        Self::with::<Native>(voxels)
    }

    #[cfg(feature = "zstd")]
    pub fn rows(&self) -> impl Iterator<Item = &Row> {
        self.rows.iter()
    }

    /// The whole packet, unless it would be longer than any `packed` one.
    pub fn encode(&self) -> Option<Vec<u8>> {
        self.encode_with::<Native>()
    }

    fn with<W: Machine>(voxels: &'a Dense) -> Option<Self> {
        let Indices::Narrow(cells) = voxels.indices() else { return None };
        let rows = (0..CHUNK_SIDE * CHUNK_SIDE).map(|row| {
            let first = Cell::new(0, row / CHUNK_SIDE, row % CHUNK_SIDE);
            let cells = &cells.as_chunks().0[first.index() / CHUNK_SIDE];
            Row { cells: *cells, edges: W::edges(cells) }
        });
        Some(Self { palette: voxels.palette(), rows: rows.collect() })
    }

    fn encode_with<W: Machine>(&self) -> Option<Vec<u8>> {
        let mut packet = vec![Encoding::Compact as u8];
        palette::write_gaps(&mut packet, self.palette);
        range::Encoder::write(&mut packet, |encoder| self.replay::<W>(encoder))?;
        Some(packet)
    }

    #[inline(always)]
    fn replay<W: Machine>(&self, coder: &mut impl Coder) {
        let mut model = Model::new();
        model.reset(self.palette.len());
        for (y, layer) in self.rows.chunks_exact(CHUNK_SIDE).enumerate() {
            model.layer::<W, _>(coder, y, layer).expect("only a decoder fails");
        }
    }
}

/// The indices in a packet's body.
pub fn decode(body: &[u8], entries: usize) -> Option<Indices> {
    decode_with::<Native>(body, entries)
}

fn decode_with<W: Machine>(body: &[u8], entries: usize) -> Option<Indices> {
    (entries <= MAX_ENTRIES).then_some(())?;
    let (mut decoder, mut model) = (Decoder::new(body), Model::new());
    model.reset(entries);
    let mut cells = Indices::zeroed();
    for y in 0..CHUNK_SIDE {
        decoder.layer_with::<W>(&mut model, y)?;
        for (z, row) in model.rows.iter().enumerate() {
            cells[Cell::new(0, y, z).index()..][..CHUNK_SIDE].copy_from_slice(&row.cells);
        }
    }
    Some(Indices::Narrow(cells))
}

impl Decoder<'_> {
    /// Turns the model's rows into layer `y`, unless the bytes prove to be damaged.
    #[inline(never)]
    pub fn layer(&mut self, model: &mut Model, y: usize) -> Option<()> {
        self.layer_with::<Native>(model, y)
    }

    fn layer_with<W: Machine>(&mut self, model: &mut Model, y: usize) -> Option<()> {
        // A local copy can live in registers.
        let mut decoder = self.clone();
        model.layer::<W, _>(&mut decoder, y, &[])?;
        *self = decoder;
        (!self.has_overrun() && (y < CHUNK_SIDE - 1 || self.is_at_end())).then_some(())
    }
}

#[cfg(test)]
mod tests {
    use super::window::portable::Portable;
    use super::*;
    use crate::codec::Header;

    #[test]
    fn portable_and_vector_paths_give_the_same_bytes() {
        let mut state = 1u32;
        let mut random = move || {
            state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
            state as usize >> 16
        };
        for (entries, noise) in [(2, 900), (5, 3), (40, 20), (130, 200), (256, 2), (100, 1)] {
            let voxels = Dense::from_fn(|cell| {
                let [x, y, z] = cell.to_array();
                let shell = (x * x + 2 * y * y + z * z) / 150;
                (if random() % noise == 0 { random() } else { shell } % entries) as Value
            });
            let packet = Chunk::new(&voxels).unwrap().encode().unwrap();
            let portable = Chunk::with::<Portable>(&voxels).unwrap().encode_with::<Portable>();
            assert_eq!(portable.as_ref(), Some(&packet));
            let (body, entries) = (Header::parse(&packet).unwrap().body, voxels.palette().len());
            assert!(decode(body, entries).as_ref() == Some(voxels.indices()));
            assert!(decode_with::<Portable>(body, entries).as_ref() == Some(voxels.indices()));
        }
    }
}
