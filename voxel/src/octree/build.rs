//! Encodes an octree in one pass, without allocating.
//!
//! Writes past the buffer's end are dropped, so the same pass over no buffer gives the exact size.

use alloc::vec;

use super::brick::{self, BRICK_CELLS, BRICK_LEVEL};
use super::{
    HEADER_BYTES, Kind, MAX_OCTREE_DEPTH, MIN_TREE_DEPTH, Octree, OctreeError, OctreeView,
    PALETTE_LIMIT, Shape, VALUE_LINK, VERSION, corner_of, place, span,
};
use crate::{Array, CHUNK_SHIFT, Cell, Dense, Indices, Value, Width, lanes};

/// Holds nearly every chunk of real terrain, which is then built in one pass and not two.
const FIRST_GUESS_BYTES: usize = 16 << 10;

impl Octree {
    /// The tree with `value([x, y, z])` at each voxel. May ask for a voxel more than once.
    pub fn from_fn(
        depth: u32,
        width: Width,
        value: impl Fn([usize; 3]) -> Value,
    ) -> Result<Self, OctreeError> {
        Self::owned(depth, width, &value)
    }

    /// The tree of a chunk.
    pub fn from_dense(dense: &Dense, width: Width) -> Result<Self, OctreeError> {
        match dense.indices() {
            // Comparing indices stands in for comparing values only if no value repeats.
            Indices::Narrow(cells) if dense.palette().is_sorted_by(|a, b| a < b) => {
                Self::owned(CHUNK_SHIFT, width, &Indexed(dense.palette(), &cells[..]))
            }
            Indices::Narrow(_) => {
                let mut dense = dense.clone();
                dense.normalise();
                Self::from_dense(&dense, width)
            }
            Indices::Wide(_) => {
                Self::from_fn(CHUNK_SHIFT, width, |[x, y, z]| dense.get(Cell::new(x, y, z)))
            }
        }
    }

    /// The tree of a cube in any layout, as wide as its cells.
    pub fn from_array<T, B>(array: &Array<T, B>) -> Result<Self, OctreeError>
    where
        T: Copy + Into<Value>,
        B: AsRef<[T]>,
    {
        let side = array.size()[0];
        if array.size() != [side; 3] || !side.is_power_of_two() {
            return Err(OctreeError::NotACube);
        }
        let width = Width::from_bytes(size_of::<T>()).unwrap_or(Width::U128);
        Self::from_fn(side.ilog2(), width, |at| array.get(at).map_or(0, T::into))
    }

    /// The exact size of what [`Octree::build_in`] would write.
    pub fn encoded_len(
        depth: u32,
        width: Width,
        value: impl Fn([usize; 3]) -> Value,
    ) -> Result<usize, OctreeError> {
        Ok(encode(&mut [], depth, width, &value)?.1)
    }

    /// The size that no tree exceeds: that of its raw values, and five bytes.
    pub const fn max_len(depth: u32, width: Width) -> usize {
        let depth = if depth < MAX_OCTREE_DEPTH { depth } else { MAX_OCTREE_DEPTH };
        HEADER_BYTES + (width.bytes() << (3 * depth))
    }

    /// Like [`Octree::from_fn`], but at the start of `buffer` and with no allocation.
    pub fn build_in(
        buffer: &mut [u8],
        depth: u32,
        width: Width,
        value: impl Fn([usize; 3]) -> Value,
    ) -> Result<OctreeView<'_>, OctreeError> {
        let (shape, len) = encode(buffer, depth, width, &value)?;
        Ok(Octree::trusted(buffer.get(..len).ok_or(OctreeError::BufferTooShort(len))?, shape))
    }

    fn owned(depth: u32, width: Width, source: &impl Source) -> Result<Self, OctreeError> {
        let mut buffer = vec![0; FIRST_GUESS_BYTES];
        loop {
            let (shape, len) = encode(&mut buffer, depth, width, source)?;
            match buffer.get(..len) {
                Some(bytes) => return Ok(Self::trusted(bytes.into(), shape)),
                None => buffer = vec![0; len],
            }
        }
    }
}

/// Voxels to encode, as keys that are equal exactly when their values are.
trait Source {
    type Key: Copy + Eq;
    fn key(&self, at: [usize; 3]) -> Self::Key;
    fn value(&self, key: Self::Key) -> Value;

    #[inline]
    fn brick(&self, corner: [usize; 3]) -> [Self::Key; BRICK_CELLS] {
        core::array::from_fn(|cell| self.key(corner_of(cell, corner, 0, BRICK_LEVEL)))
    }

    /// The cells of a brick that hold `key`.
    #[inline]
    fn equal(cells: &[Self::Key; BRICK_CELLS], key: Self::Key) -> u64 {
        cells.iter().rfold(0, |mask, &cell| mask << 1 | u64::from(cell == key))
    }
}

impl<F: Fn([usize; 3]) -> Value> Source for F {
    type Key = Value;

    fn key(&self, at: [usize; 3]) -> Value {
        self(at)
    }

    fn value(&self, key: Value) -> Value {
        key
    }
}

/// A chunk's palette and indices.
struct Indexed<'a>(&'a [Value], &'a [u8]);

impl Source for Indexed<'_> {
    type Key = u8;

    fn key(&self, [x, y, z]: [usize; 3]) -> u8 {
        self.1[Cell::new(x, y, z).index()]
    }

    fn value(&self, key: u8) -> Value {
        self.0[usize::from(key)]
    }

    #[inline]
    fn brick(&self, [x, y, z]: [usize; 3]) -> [u8; BRICK_CELLS] {
        let from = &self.1[Cell::new(x, y, z).index()..][..Cell::new(3, 3, 3).index() + 1];
        let mut cells = [0; BRICK_CELLS];
        for (row, to) in cells.as_chunks_mut::<4>().0.iter_mut().enumerate() {
            to.copy_from_slice(&from[Cell::new(0, row % 4, row / 4).index()..][..4]);
        }
        cells
    }

    #[inline]
    fn equal(cells: &[u8; BRICK_CELLS], key: u8) -> u64 {
        let layers = cells.as_chunks().0.iter();
        layers.rfold(0, |mask, layer| mask << 16 | u64::from(lanes::equal(layer, &[key; 16])))
    }
}

/// Writes the first kind of tree that can hold the voxels in fewer bytes than raw values take.
fn encode(
    buffer: &mut [u8],
    depth: u32,
    width: Width,
    source: &impl Source,
) -> Result<(Shape, usize), OctreeError> {
    if depth > MAX_OCTREE_DEPTH {
        return Err(OctreeError::TooDeep);
    }
    let mut kind = if depth < MIN_TREE_DEPTH { Kind::Raw } else { Kind::Paletted };
    loop {
        let mut writer = Writer {
            buffer,
            len: HEADER_BYTES,
            shape: Shape { depth: depth as u8, width, kind, entries: 0 },
            palette: [0; PALETTE_LIMIT],
            totals: [[0; 8]; PALETTE_LIMIT],
            hints: [0; 256],
        };
        kind = match writer.tree(source) {
            Ok(()) => return Ok((writer.shape, writer.len)),
            Err(Abandon::PaletteFull) => Kind::Direct,
            Err(Abandon::LargerThanRaw) => Kind::Raw,
            Err(Abandon::TooWide(value)) => return Err(OctreeError::TooWide(value)),
        };
    }
}

enum Abandon {
    PaletteFull,
    LargerThanRaw,
    TooWide(Value),
}

struct Writer<'a> {
    buffer: &'a mut [u8],
    len: usize,
    shape: Shape,
    palette: [Value; PALETTE_LIMIT],
    totals: [[u32; 8]; PALETTE_LIMIT],
    /// The palette index last found for each low byte of a value.
    hints: [u8; 256],
}

impl Writer<'_> {
    fn tree(&mut self, source: &impl Source) -> Result<(), Abandon> {
        let (depth, width) = (u32::from(self.shape.depth), self.shape.width.bytes());
        if self.shape.kind == Kind::Raw {
            for place in 0..1 << (3 * depth) {
                let value = source.value(source.key(corner_of(place, [0; 3], 0, depth)));
                self.push(self.checked(value)?, width);
            }
        } else {
            self.cube(source, [0; 3], depth)?;
        }
        let entries = usize::from(self.shape.entries);
        for at in 0..entries {
            self.totals[at]
                .into_iter()
                .for_each(|total| self.push(total.into(), self.shape.link_bytes()));
        }
        (0..entries).for_each(|at| self.push(self.palette[at], width));
        let kind = self.shape.kind as u8;
        let header = [VERSION, depth as u8, width as u8, kind, entries.saturating_sub(1) as u8];
        header.into_iter().enumerate().for_each(|(at, byte)| self.put(at, byte.into(), 1));
        if self.len > self.shape.raw_len() { Err(Abandon::LargerThanRaw) } else { Ok(()) }
    }

    /// Writes a cube's records, or writes nothing and gives its entry if it is uniform.
    fn cube<S: Source>(
        &mut self,
        source: &S,
        corner: [usize; 3],
        level: u32,
    ) -> Result<Option<Value>, Abandon> {
        if level == BRICK_LEVEL {
            return self.brick(source, corner);
        }
        let (node, bits, size) = (self.len, span(level), self.shape.link_bytes());
        self.len += size << (3 * bits);
        let mut shared = None;
        for place in 0..1 << (3 * bits) {
            let (offset, level) = (self.len, level - bits);
            let uniform = self.cube(source, corner_of(place, corner, level, bits), level)?;
            let link = match uniform {
                None => offset + PALETTE_LIMIT,
                Some(index) if self.shape.kind == Kind::Paletted => index as usize,
                Some(value) => {
                    self.push(value, self.shape.width.bytes());
                    offset | VALUE_LINK
                }
            };
            self.put(node + place * size, link as Value, size);
            shared = uniform.filter(|_| place == 0 || shared == uniform);
        }
        if shared.is_some() {
            self.len = node;
        } else if self.len > self.shape.raw_len().min(VALUE_LINK - PALETTE_LIMIT) {
            return Err(Abandon::LargerThanRaw);
        }
        Ok(shared)
    }

    #[inline]
    fn brick<S: Source>(
        &mut self,
        source: &S,
        corner: [usize; 3],
    ) -> Result<Option<Value>, Abandon> {
        let cells = source.brick(corner);
        let (mut keys, mut planes, mut count, mut left) = (cells, [0; 6], 0, u64::MAX);
        let mut sizes = [0; BRICK_CELLS];
        while left != 0 {
            let key = cells[left.trailing_zeros() as usize];
            let same = S::equal(&cells, key);
            for (bit, plane) in planes.iter_mut().enumerate() {
                *plane |= same * (count as u64 >> bit & 1);
            }
            (keys[count], sizes[count]) = (key, same.count_ones() as u8);
            (count, left) = (count + 1, left & !same);
        }
        let octant = place(corner, u32::from(self.shape.depth) - 1, 1);
        if count == 1 {
            return self.entry(source.value(keys[0]), octant, sizes[0]).map(Some);
        }
        self.push(count as Value, 1);
        planes[..brick::plane_count(count)].iter().for_each(|&plane| self.push(plane.into(), 8));
        for at in 0..count {
            let entry = self.entry(source.value(keys[at]), octant, sizes[at])?;
            self.push(entry, self.shape.entry_bytes());
        }
        Ok(None)
    }

    /// What stands for `value` in a brick, of which it takes `cells`.
    #[inline]
    fn entry(&mut self, value: Value, octant: usize, cells: u8) -> Result<Value, Abandon> {
        if self.shape.kind != Kind::Paletted {
            return self.checked(value);
        }
        let known = &self.palette[..self.shape.entries.into()];
        let mut index = usize::from(self.hints[usize::from(value as u8)]);
        if known.get(index) != Some(&value) {
            index = known.iter().position(|&known| known == value).unwrap_or(known.len());
            *self.palette.get_mut(index).ok_or(Abandon::PaletteFull)? = self.checked(value)?;
            self.shape.entries = self.shape.entries.max(index as u16 + 1);
            self.hints[usize::from(value as u8)] = index as u8;
        }
        self.totals[index][octant] += u32::from(cells);
        Ok(index as Value)
    }

    fn checked(&self, value: Value) -> Result<Value, Abandon> {
        if value > self.shape.width.max_value() { Err(Abandon::TooWide(value)) } else { Ok(value) }
    }

    #[inline(always)]
    fn push(&mut self, number: Value, size: usize) {
        self.put(self.len, number, size);
        self.len += size;
    }

    #[inline(always)]
    fn put(&mut self, offset: usize, number: Value, size: usize) {
        // The usual sizes get a store of their own, in place of a call to copy.
        match self.buffer.get_mut(offset..offset + size) {
            None => {}
            Some([byte]) => *byte = number as u8,
            Some([low, high]) => [*low, *high] = (number as u16).to_le_bytes(),
            Some(bytes) => bytes.copy_from_slice(&number.to_le_bytes()[..size]),
        }
    }
}
