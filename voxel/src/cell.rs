//! Places inside one chunk, in the order that every dense form uses: x fastest, then y, then z.

use core::ops::Range;

use crate::{ChunkPos, Pos, VoxelBox};

/// The base-two logarithm of [`CHUNK_SIDE`].
pub const CHUNK_SHIFT: u32 = 5;
/// Voxels along a chunk's edge.
pub const CHUNK_SIDE: usize = 1 << CHUNK_SHIFT;
/// Voxels in a chunk.
pub const CHUNK_CELLS: usize = CHUNK_SIDE * CHUNK_SIDE * CHUNK_SIDE;

/// A voxel's place in its chunk: `x + 32 y + 1024 z`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Cell(u16);

impl Cell {
    /// The cell at these coordinates, each taken modulo 32.
    #[inline]
    pub const fn new(x: usize, y: usize, z: usize) -> Self {
        let mask = CHUNK_SIDE - 1;
        Self(((x & mask) | (y & mask) << CHUNK_SHIFT | (z & mask) << (2 * CHUNK_SHIFT)) as u16)
    }

    /// The cell with this index, taken modulo [`CHUNK_CELLS`].
    #[inline]
    pub const fn from_index(index: usize) -> Self {
        Self((index % CHUNK_CELLS) as u16)
    }

    /// The index into a dense chunk.
    #[inline]
    pub const fn index(self) -> usize {
        // Always in range already; the remainder lets the compiler drop bounds checks.
        self.0 as usize % CHUNK_CELLS
    }

    /// The coordinates as `[x, y, z]`.
    #[inline]
    pub const fn to_array(self) -> [usize; 3] {
        let index = self.index();
        [index % CHUNK_SIDE, index / CHUNK_SIDE % CHUNK_SIDE, index / (CHUNK_SIDE * CHUNK_SIDE)]
    }
}

/// A box inside one chunk. Never empty.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CellBox {
    first: Cell,
    last: Cell,
}

impl CellBox {
    /// The whole chunk.
    pub const ALL: Self = Self { first: Cell(0), last: Cell(CHUNK_CELLS as u16 - 1) };

    /// The box with these corners, both included, unless they are out of order.
    #[inline]
    pub fn new(first: Cell, last: Cell) -> Option<Self> {
        let ordered = first.to_array().into_iter().zip(last.to_array()).all(|(a, b)| a <= b);
        ordered.then_some(Self { first, last })
    }

    /// The lowest cell inside.
    #[inline]
    pub const fn first(self) -> Cell {
        self.first
    }

    /// The highest cell inside.
    #[inline]
    pub const fn last(self) -> Cell {
        self.last
    }

    /// How many cells the box holds.
    #[inline]
    pub fn volume(self) -> usize {
        self.in_chunk(ChunkPos::default()).volume() as usize
    }

    /// Whether `cell` is inside.
    #[inline]
    pub fn contains(self, cell: Cell) -> bool {
        Self::new(self.first, cell).is_some() && Self::new(cell, self.last).is_some()
    }

    /// The voxels that this box covers in `chunk`.
    #[inline]
    pub fn in_chunk(self, chunk: ChunkPos) -> VoxelBox {
        VoxelBox::new(chunk.voxel(self.first), chunk.voxel(self.last) + Pos::splat(1))
    }

    /// Calls `visit` with the box's cell indices in rising order, as few ranges as possible.
    #[inline]
    pub fn for_each_span(self, mut visit: impl FnMut(Range<usize>)) {
        let ([x0, y0, z0], [x1, y1, z1]) = (self.first.to_array(), self.last.to_array());
        let mut span = |first: Cell, last: Cell| visit(first.index()..last.index() + 1);
        let whole = |from: usize, to: usize| to - from == CHUNK_SIDE - 1;
        if whole(x0, x1) && whole(y0, y1) {
            return span(self.first, self.last);
        }
        for z in z0..=z1 {
            if whole(x0, x1) {
                span(Cell::new(x0, y0, z), Cell::new(x1, y1, z));
            } else {
                (y0..y1 + 1).for_each(|y| span(Cell::new(x0, y, z), Cell::new(x1, y, z)));
            }
        }
    }
}
