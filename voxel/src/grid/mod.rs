//! A cuboid of palette indices at a few bits each: x fastest, then y, then z, low bits first.

pub(crate) mod bits;

use alloc::vec;
use alloc::vec::Vec;
use core::convert::Infallible;
use core::ops::Range;

use crate::query::Need;
use crate::{Filter, Layout, Pos, Value, VoxelBox, Voxels, Walk};
use bits::Fields;

/// Palette indices of 1, 2, 3, 4, 8 or 16 bits, with no padding, owned or in a caller's buffer.
///
/// Queries see the indices, or through [`Grid::with_palette`] the values that they stand for.
///
/// ```
/// use voxhold_voxel::{Grid, VoxelBox};
///
/// let mut buffer = [0; 12_288];
/// let mut grid = Grid::over([32; 3], 3, &mut buffer)?;
/// grid.fill(VoxelBox::of_size([32, 4, 32]), 5)?;
/// grid.set([0, 0, 0], 0)?;
/// assert_eq!(grid.count_nonzero(grid.bounds()), 4095);
/// # Ok::<(), voxhold_voxel::GridError>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Grid<B = Vec<u8>> {
    size: [usize; 3],
    fields: Fields,
    bytes: B,
}

/// Why a grid can't be made or written. A failed write changes nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum GridError {
    /// This isn't a width that a grid can have.
    #[error("a grid's indices have 1, 2, 3, 4, 8 or 16 bits, not {0}")]
    Bits(usize),
    /// The grid's bits can't be counted in a `usize`.
    #[error("the grid is too large for this machine's memory")]
    TooLarge,
    /// The buffer is shorter than this many bytes.
    #[error("the buffer is too short; the grid takes {0} bytes")]
    BufferTooShort(usize),
    /// The write reaches outside the grid.
    #[error("the position is outside the grid")]
    Outside,
    /// This index needs more bits than there are.
    #[error("the index {0} needs more bits than there are")]
    TooWide(u16),
}

/// Which voxels count as touching.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Adjacency {
    /// The 6 that share a face.
    Faces = 1,
    /// The 18 that share a face or an edge.
    Edges = 2,
    /// The 26 that share a face, an edge or a corner.
    Corners = 3,
}

impl Adjacency {
    /// The step to each neighbour: x fastest, then y, then z.
    pub fn offsets(self) -> impl Iterator<Item = Pos> + Clone {
        let axes = |offset: &Pos| offset.x.abs() + offset.y.abs() + offset.z.abs();
        let around = VoxelBox::at(Pos::default()).grown(1).iter();
        around.filter(move |offset| (1..=self as i64).contains(&axes(offset)))
    }
}

impl Grid {
    /// A grid of zeros.
    pub fn new(size: [usize; 3], bits: usize) -> Result<Self, GridError> {
        Self::over(size, bits, vec![0; Self::byte_len(size, bits)?])
    }

    /// The bytes that a grid takes.
    pub fn byte_len(size: [usize; 3], bits: usize) -> Result<usize, GridError> {
        Fields::new(bits).ok_or(GridError::Bits(bits))?;
        let total = size.into_iter().try_fold(bits, usize::checked_mul);
        Ok(total.ok_or(GridError::TooLarge)?.div_ceil(8))
    }

    /// The fewest bits that can index a palette of up to 65,536 entries.
    pub fn bits_for(entries: usize) -> usize {
        bits::bits_for(entries)
    }
}

impl<B: AsRef<[u8]>> Grid<B> {
    /// The grid that the start of `bytes` already holds.
    pub fn over(size: [usize; 3], bits: usize, bytes: B) -> Result<Self, GridError> {
        let len = Grid::byte_len(size, bits)?;
        if bytes.as_ref().len() < len {
            return Err(GridError::BufferTooShort(len));
        }
        Ok(Self { size, fields: Fields::new(bits).ok_or(GridError::Bits(bits))?, bytes })
    }

    /// The length along each axis.
    pub fn size(&self) -> [usize; 3] {
        self.size
    }

    /// Every voxel.
    pub fn bounds(&self) -> VoxelBox {
        VoxelBox::of_size(self.size)
    }

    /// Bits for each index.
    pub fn bits(&self) -> usize {
        self.fields.bits
    }

    /// The packed indices.
    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes.as_ref()[..(self.cells() * self.bits()).div_ceil(8)]
    }

    /// The index at `[x, y, z]`, unless that is outside.
    #[inline]
    pub fn get(&self, at: [usize; 3]) -> Option<u16> {
        Some(self.fields.get(self.bytes.as_ref(), self.cell(at)?))
    }

    /// Reads indices of up to eight bits along x, starting at `at`.
    pub fn get_row(&self, at: [usize; 3], indices: &mut [u8]) -> Result<(), GridError> {
        let (first, whole) = self.row(at, indices.len())?;
        let bytes = self.as_bytes();
        bits::unpack(&bytes[first / 8 * self.bits()..], self.bits(), &mut indices[..whole]);
        for (cell, slot) in (first..).zip(indices).skip(whole) {
            let index = self.fields.get(bytes, cell);
            *slot = index.try_into().map_err(|_| GridError::TooWide(index))?;
        }
        Ok(())
    }

    /// How many voxels of `area` are inside and hold an index other than zero.
    pub fn count_nonzero(&self, area: VoxelBox) -> usize {
        spans(self.size, area).map(|span| self.fields.count_nonzero(self.as_bytes(), span)).sum()
    }

    /// Each stretch of equal indices in storage order: its cells, and the index.
    pub fn runs(&self) -> impl Iterator<Item = (Range<usize>, u16)> {
        let (bytes, cells, mut next) = (self.as_bytes(), self.cells(), 0);
        core::iter::from_fn(move || {
            let (start, index) = (next, (next < cells).then(|| self.fields.get(bytes, next))?);
            next = self.fields.find_other(bytes, start..cells, index).unwrap_or(cells);
            Some((start..next, index))
        })
    }

    /// The position and index of each neighbour of `at` that is inside.
    pub fn neighbours(
        &self,
        at: [usize; 3],
        adjacency: Adjacency,
    ) -> impl Iterator<Item = ([usize; 3], u16)> {
        adjacency.offsets().filter_map(move |offset| {
            let next = (Pos::from_indices(at) + offset).to_indices()?;
            Some((next, self.get(next)?))
        })
    }

    /// The grid as the values that its indices stand for. An index past the palette is unknown.
    pub fn with_palette<'a, T: Copy + Into<Value>>(
        &'a self,
        palette: &'a [T],
    ) -> impl Voxels<Error = Infallible> {
        Paletted { grid: self, palette }
    }

    fn cells(&self) -> usize {
        self.size.iter().product()
    }

    #[inline]
    fn cell(&self, at: [usize; 3]) -> Option<usize> {
        (0..3).all(|axis| at[axis] < self.size[axis]).then(|| Layout::XFastest.index(self.size, at))
    }

    /// A row's first cell, and how many of its cells can be converted eight at a time.
    fn row(&self, at: [usize; 3], len: usize) -> Result<(usize, usize), GridError> {
        let first =
            self.cell(at).filter(|_| len <= self.size[0] - at[0]).ok_or(GridError::Outside)?;
        Ok((first, if first % 8 == 0 && self.bits() <= 8 { len / 8 * 8 } else { 0 }))
    }

    #[inline]
    fn check(&self, index: u16) -> Result<(), GridError> {
        if u32::from(index) >> self.bits() == 0 { Ok(()) } else { Err(GridError::TooWide(index)) }
    }
}

impl<B: AsRef<[u8]> + AsMut<[u8]>> Grid<B> {
    /// Writes one voxel.
    #[inline]
    pub fn set(&mut self, at: [usize; 3], index: u16) -> Result<(), GridError> {
        self.check(index)?;
        let cell = self.cell(at).ok_or(GridError::Outside)?;
        self.fields.fill(self.bytes.as_mut(), cell..cell + 1, index);
        Ok(())
    }

    /// Writes a box.
    pub fn fill(&mut self, area: VoxelBox, index: u16) -> Result<(), GridError> {
        self.check(index)?;
        if !self.bounds().encloses(area) {
            return Err(GridError::Outside);
        }
        spans(self.size, area).for_each(|span| self.fields.fill(self.bytes.as_mut(), span, index));
        Ok(())
    }

    /// Writes indices along x, starting at `at`, as a decoder of layers gives them.
    pub fn set_row(&mut self, at: [usize; 3], indices: &[u8]) -> Result<(), GridError> {
        self.check(indices.iter().fold(0, |highest, &index| index.max(highest)).into())?;
        let ((first, whole), bits) = (self.row(at, indices.len())?, self.bits());
        bits::pack(&indices[..whole], bits, &mut self.bytes.as_mut()[first / 8 * bits..]);
        for (cell, &index) in (first..).zip(indices).skip(whole) {
            self.fields.fill(self.bytes.as_mut(), cell..cell + 1, index.into());
        }
        Ok(())
    }
}

impl<B: AsRef<[u8]>> Voxels for Grid<B> {
    type Error = Infallible;

    fn walk(&self, walk: &mut Walk<'_>) -> Result<(), Infallible> {
        match (walk.need(), walk.filter()) {
            (Need::Count, Filter::NonZero) => walk.add(0, self.count_nonzero(walk.area()) as u128),
            _ => walk.cells(self.bounds(), |at| self.get(at.to_indices()?).map(Value::from)),
        }
        Ok(())
    }
}

struct Paletted<'a, B, T> {
    grid: &'a Grid<B>,
    palette: &'a [T],
}

impl<B: AsRef<[u8]>, T: Copy + Into<Value>> Voxels for Paletted<'_, B, T> {
    type Error = Infallible;

    fn walk(&self, walk: &mut Walk<'_>) -> Result<(), Infallible> {
        walk.cells(self.grid.bounds(), |at| {
            let index = self.grid.get(at.to_indices()?)?;
            self.palette.get(usize::from(index)).copied().map(T::into)
        });
        Ok(())
    }
}

/// The cells of the part of `area` that is inside a grid, as few ranges as possible.
fn spans(size: [usize; 3], area: VoxelBox) -> impl Iterator<Item = Range<usize>> {
    let mut starts = area.intersection(VoxelBox::of_size(size)).unwrap_or_default();
    let [mut len, height, depth] = starts.size().map(|side| side as usize);
    if len == size[0] {
        (len, starts.max.y) = (len * height, starts.min.y + 1);
        if height == size[1] {
            (len, starts.max.z) = (len * depth, starts.min.z + 1);
        }
    }
    starts.max.x = starts.max.x.min(starts.min.x + 1);
    let first = move |at: Pos| Some(Layout::XFastest.index(size, at.to_indices()?));
    starts.iter().filter_map(first).map(move |first| first..first + len)
}
