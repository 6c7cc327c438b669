//! Reads a packet one horizontal layer at a time, with no allocation, for small devices.

use alloc::boxed::Box;

use super::compact::{self, Row};
use super::{DecodeError, Encoding, Header, Palette};
use crate::grid::bits::{bits_for, unpack};
use crate::{CHUNK_SIDE, Cell};

/// Decodes a `compact`, `packed` or `uniform` packet from the bottom layer up.
///
/// All of its state, under 2 KiB, is in this value, so the caller decides where that lives. Keep
/// one and [`start`](Self::start) it on each packet.
///
/// ```
/// use voxhold_voxel::{Cell, Dense, codec};
///
/// let mut voxels = Dense::uniform(0);
/// voxels.set(Cell::new(3, 1, 4), 9);
/// let packet = codec::encode_streamable(&voxels);
///
/// let mut layers = codec::Layers::new();
/// let mut reader = layers.start(&packet)?;
/// let mut palette = reader.palette();
/// while let Some(layer) = reader.next_layer()? {
///     if layer.y() == 1 {
///         assert_eq!(palette.nth(layer.index(3, 4)), Some(9));
///     }
/// }
/// # Ok::<(), codec::DecodeError>(())
/// ```
pub struct Layers(compact::Model);

/// One packet on its way through [`Layers`].
pub struct LayerReader<'a> {
    model: &'a mut compact::Model,
    palette: Palette<'a>,
    source: Source<'a>,
    y: usize,
}

/// The palette indices of one horizontal layer. Each is inside the palette.
#[derive(Clone, Copy)]
pub struct Layer<'a> {
    y: usize,
    cells: Cells<'a>,
}

enum Source<'a> {
    Uniform,
    Packed(&'a [u8]),
    Compact(compact::Decoder<'a>),
    Failed,
}

#[derive(Clone, Copy)]
enum Cells<'a> {
    Narrow(&'a [Row; CHUNK_SIDE]),
    /// The whole chunk's, still in the packet.
    Wide(&'a [[u8; 2]]),
}

impl Layers {
    /// All zeros, so a `static` one costs no flash.
    pub const fn new() -> Self {
        Self(compact::Model::new())
    }

    /// One on the heap, made without passing through the stack.
    #[inline(never)]
    pub fn boxed() -> Box<Self> {
        Box::write(Box::new_uninit(), const { Self::new() })
    }

    /// Checks the packet's header and gets ready to read its bottom layer.
    #[inline]
    pub fn start<'a>(&'a mut self, packet: &'a [u8]) -> Result<LayerReader<'a>, DecodeError> {
        let Header { encoding, palette, body } = Header::parse(packet)?;
        let source = match encoding {
            Encoding::Uniform => Source::Uniform,
            Encoding::Packed => Source::Packed(body),
            Encoding::Compact if palette.len() > compact::MAX_ENTRIES => Source::Failed,
            Encoding::Compact => Source::Compact(compact::Decoder::new(body)),
            Encoding::Zstd => return Err(DecodeError::NeedsZstd),
        };
        self.0.reset(palette.len());
        Ok(LayerReader { model: &mut self.0, palette, source, y: 0 })
    }
}

impl Default for Layers {
    fn default() -> Self {
        Self::new()
    }
}

impl<'a> LayerReader<'a> {
    /// The values that the indices stand for.
    pub fn palette(&self) -> Palette<'a> {
        self.palette.clone()
    }

    /// The next layer up, or `None` after the top one.
    ///
    /// Damage may show only at the top layer, with wrong voxels before it. So read a packet through
    /// once when it arrives, and from then on stop at whichever layer you need.
    // Inlined so that a device builds this for size, and only the `compact` decoder for speed.
    #[inline]
    pub fn next_layer(&mut self) -> Result<Option<Layer<'_>>, DecodeError> {
        let y = self.y;
        if y == CHUNK_SIDE {
            return Ok(None);
        }
        let entries = self.palette.len();
        let bits = bits_for(entries);
        let mut wide = None;
        let sound = match &mut self.source {
            Source::Uniform => true,
            Source::Compact(decoder) => decoder.layer(self.model, y).is_some(),
            Source::Packed(body) if bits == 16 => {
                let cells = body.as_chunks().0;
                wide = Some(Cells::Wide(cells));
                y > 0 || cells.iter().all(|&cell| usize::from(u16::from_le_bytes(cell)) < entries)
            }
            Source::Packed(body) => self.model.rows.iter_mut().enumerate().all(|(z, row)| {
                let row_bytes = CHUNK_SIDE / 8 * bits;
                let bytes = &body[(z * CHUNK_SIDE + y) * row_bytes..][..row_bytes];
                unpack(bytes, bits, &mut row.cells);
                row.cells.iter().all(|&index| usize::from(index) < entries)
            }),
            Source::Failed => false,
        };
        if !sound {
            self.source = Source::Failed;
            return Err(DecodeError::Damaged);
        }
        self.y += 1;
        Ok(Some(Layer { y, cells: wide.unwrap_or(Cells::Narrow(&self.model.rows)) }))
    }
}

impl<'a> Layer<'a> {
    /// The layer's height in its chunk.
    pub fn y(self) -> usize {
        self.y
    }

    /// The index at these coordinates, each taken modulo 32.
    #[inline]
    pub fn index(self, x: usize, z: usize) -> usize {
        match self.cells {
            Cells::Narrow(rows) => rows[z % CHUNK_SIDE].cells[x % CHUNK_SIDE].into(),
            Cells::Wide(cells) => u16::from_le_bytes(cells[Cell::new(x, self.y, z).index()]).into(),
        }
    }

    /// The indices along x at `z`, taken modulo 32, unless the palette has over 256 entries.
    #[inline]
    pub fn row(self, z: usize) -> Option<&'a [u8; CHUNK_SIDE]> {
        match self.cells {
            Cells::Narrow(rows) => Some(&rows[z % CHUNK_SIDE].cells),
            Cells::Wide(_) => None,
        }
    }
}
