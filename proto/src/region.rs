//! Regions of 4×4×4 chunks. A set of chunks in one region is one 64-bit mask.

use voxhold_voxel::lod::{LodPos, MAX_LEVEL};
use voxhold_voxel::{CHUNK_SHIFT, ChunkBox, ChunkPos, WORLD_LIMIT};

const SHIFT: u32 = 2;
const SIDE: i64 = 1 << SHIFT;

/// A cube of 4×4×4 chunks of one level of detail. The chunk at `(x, y, z)` inside it has the index
/// `x + 4 z + 16 y`. Ordered by level first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Region {
    level: u8,
    at: [i64; 3],
}

impl Region {
    /// The full-detail region with these coordinates, unless it lies outside every world.
    pub fn new(at: [i64; 3]) -> Option<Self> {
        Self::on_level(0, at)
    }

    /// [`Region::new`] for any level of detail that there is.
    pub fn on_level(level: u8, at: [i64; 3]) -> Option<Self> {
        let limit = (level <= MAX_LEVEL).then(|| WORLD_LIMIT >> (CHUNK_SHIFT + SHIFT) >> level)?;
        at.iter().all(|axis| (-limit..=limit).contains(axis)).then_some(Self { level, at })
    }

    /// The level of detail of its chunks.
    #[inline]
    pub fn level(self) -> u8 {
        self.level
    }

    /// The full-detail region that holds `chunk`, and the chunk's index in it.
    #[inline]
    pub fn locate(chunk: ChunkPos) -> (Self, u8) {
        let [x, y, z] = chunk.to_array().map(|axis| (axis & (SIDE - 1)) as u8);
        (Self { level: 0, at: chunk.to_array().map(|axis| axis >> SHIFT) }, x | z << 2 | y << 4)
    }

    /// The coordinates, counted in regions.
    #[inline]
    pub fn to_array(self) -> [i64; 3] {
        self.at
    }

    /// The coordinates on its level of the chunk with this index, taken modulo 64.
    #[inline]
    pub fn chunk(self, index: u8) -> ChunkPos {
        let [x, y, z] = self.at.map(|axis| axis << SHIFT);
        let index = i64::from(index);
        ChunkPos::new(x | index & 3, y | index >> 4 & 3, z | index >> 2 & 3)
    }

    /// [`Region::chunk`], with its level.
    #[inline]
    pub fn lod(self, index: u8) -> LodPos {
        LodPos::new(self.level, self.chunk(index))
    }

    /// The chunks of this region that `mask` picks.
    #[inline]
    pub fn set(self, mask: u64) -> ChunkSet {
        ChunkSet { region: self, mask }
    }

    /// The mask of this region's chunks that lie in `chunks`.
    pub fn mask_of(self, chunks: ChunkBox) -> u64 {
        let origin = self.chunk(0);
        let below = |corner: ChunkPos| (corner - origin).map(|at| (1 << at.clamp(0, SIDE)) - 1);
        let (min, max) = (below(chunks.min), below(chunks.max));
        product([max.x & !min.x, max.y & !min.y, max.z & !min.z].map(|axis| axis as u8))
    }

    /// The coordinates of the regions that `chunks` touches.
    pub(crate) fn span(chunks: ChunkBox) -> ChunkBox {
        let max = chunks.max + ChunkPos::splat(SIDE - 1);
        ChunkBox::new(chunks.min.map(|axis| axis >> SHIFT), max.map(|axis| axis >> SHIFT))
    }
}

/// Some of one region's chunks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ChunkSet {
    /// The region.
    pub region: Region,
    /// Bit `i` stands for the chunk with index `i`.
    pub mask: u64,
}

impl ChunkSet {
    /// The eight children of a chunk above level 0.
    pub fn children(parent: LodPos) -> Self {
        let first = Self::from(LodPos::new(parent.level - 1, parent.chunk + parent.chunk));
        first.region.set(first.mask * 0x0033_0033)
    }

    /// The chunks' indices, in rising order.
    #[inline]
    pub fn indices(self) -> impl Iterator<Item = u8> + Clone {
        let mut rest = self.mask;
        core::iter::from_fn(move || {
            let index = rest.trailing_zeros() as u8;
            rest &= rest.checked_sub(1)?;
            Some(index)
        })
    }

    /// The chunks, in order of index.
    #[inline]
    pub fn iter(self) -> impl Iterator<Item = ChunkPos> + Clone {
        self.indices().map(move |index| self.region.chunk(index))
    }

    /// The chunks with their level, in order of index.
    #[inline]
    pub fn lods(self) -> impl Iterator<Item = LodPos> + Clone {
        self.indices().map(move |index| self.region.lod(index))
    }

    /// The smallest box around the chunks, if there are any.
    pub fn hull(self) -> Option<ChunkBox> {
        let (axes, origin) = (self.axes(), self.region.chunk(0));
        let min = axes.map(|axis| i64::from(axis.trailing_zeros()));
        let max = axes.map(|axis| i64::from(u8::BITS - axis.leading_zeros()));
        (self.mask != 0).then(|| ChunkBox::new(origin + min.into(), origin + max.into()))
    }

    /// For x, y and z, four bits that say which slices across that axis hold a chunk.
    pub(crate) fn axes(self) -> [u8; 3] {
        core::array::from_fn(|axis| {
            let (slice, step) = SLICES[axis];
            (0..4).fold(0, |bits, at| bits | u8::from(self.mask & slice << (at * step) != 0) << at)
        })
    }
}

impl From<ChunkPos> for ChunkSet {
    #[inline]
    fn from(chunk: ChunkPos) -> Self {
        let (region, index) = Region::locate(chunk);
        region.set(1 << index)
    }
}

impl From<LodPos> for ChunkSet {
    #[inline]
    fn from(LodPos { level, chunk }: LodPos) -> Self {
        let Self { region, mask } = chunk.into();
        Region { level, ..region }.set(mask)
    }
}

/// For x, y and z: the mask of the first slice across that axis, and the shift to the next slice.
const SLICES: [(u64, u32); 3] =
    [(0x1111_1111_1111_1111, 1), (0xffff, 16), (0x000f_000f_000f_000f, 4)];

/// The mask of the chunks that lie in a chosen slice on every axis.
pub(crate) fn product(axes: [u8; 3]) -> u64 {
    let slices = axes.into_iter().zip(SLICES).map(|(bits, (slice, step))| {
        (0..4).filter(|at| bits >> at & 1 != 0).fold(0, |mask, at| mask | slice << (at * step))
    });
    slices.fold(u64::MAX, |mask, slices| mask & slices)
}
