//! Plain arrays of voxels, and the orders that their cells can be in.

use alloc::vec;
use alloc::vec::Vec;
use core::convert::Infallible;
use core::marker::PhantomData;

use crate::{Pos, QueryError, Value, VoxelBox, Voxels, Walk};

/// The order of an array's cells.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Layout {
    /// X fastest, then y, then z: `cells[z][y][x]`. Chunks and palette grids use it.
    #[default]
    XFastest,
    /// Z fastest, then y, then x: `cells[x][y][z]`.
    ZFastest,
    /// The bits of x, y and z interleaved, x lowest, so that each aligned block is one range. Only
    /// for a cube whose side is a power of two.
    Morton,
}

impl Layout {
    /// How many cells an array of this size has, unless the layout or a `usize` can't hold it.
    pub fn cells(self, size: [usize; 3]) -> Option<usize> {
        let cube = size == [size[0]; 3] && size[0].is_power_of_two();
        size.into_iter().try_fold(1, usize::checked_mul).filter(|_| cube || self != Self::Morton)
    }

    /// Where the voxel at `[x, y, z]`, which must be inside, is in an array of this size.
    #[inline]
    pub fn index(self, size: [usize; 3], [x, y, z]: [usize; 3]) -> usize {
        match self {
            Self::XFastest => x + size[0] * (y + size[1] * z),
            Self::ZFastest => z + size[2] * (y + size[1] * x),
            Self::Morton => spread(x) | spread(y) << 1 | spread(z) << 2,
        }
    }

    /// Writes a box that lies inside an array.
    #[inline]
    pub(crate) fn fill<T: Copy>(self, size: [usize; 3], cells: &mut [T], area: VoxelBox, cell: T) {
        let [[x0, y0, z0], [x1, y1, z1]] =
            [area.min, area.max].map(|corner| corner.to_array().map(|axis| axis as usize));
        for y in y0..y1 {
            let mut run = |at, len| cells[self.index(size, at)..][..len].fill(cell);
            match self {
                Self::XFastest => (z0..z1).for_each(|z| run([x0, y, z], x1 - x0)),
                Self::ZFastest => (x0..x1).for_each(|x| run([x, y, z0], z1 - z0)),
                Self::Morton => (z0..z1).for_each(|z| (x0..x1).for_each(|x| run([x, y, z], 1))),
            }
        }
    }
}

/// Puts two zeros after each of the low 21 bits.
#[inline]
fn spread(bits: usize) -> usize {
    const STEPS: [(u32, u64); 5] = [
        (32, 0x001f_0000_0000_ffff),
        (16, 0x001f_0000_ff00_00ff),
        (8, 0x100f_00f0_0f00_f00f),
        (4, 0x10c3_0c30_c30c_30c3),
        (2, 0x1249_2492_4924_9249),
    ];
    STEPS.iter().fold(bits as u64, |bits, (shift, mask)| (bits | bits << shift) & mask) as usize
}

/// A cuboid with one `T` for each voxel and its lowest corner at the origin, owned or borrowed.
///
/// ```
/// use voxhold_voxel::{Array, Layout, Voxels};
///
/// let array = Array::new([2, 1, 2], Layout::XFastest, [1u8, 2, 3, 4]).unwrap();
/// let mut turned = [0u32; 4];
/// array.copy_to(array.bounds(), Layout::ZFastest, &mut turned)?;
/// assert_eq!(turned, [1, 3, 2, 4]);
/// # Ok::<(), voxhold_voxel::QueryError>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Array<T, B = Vec<T>> {
    size: [usize; 3],
    layout: Layout,
    cells: B,
    cell: PhantomData<T>,
}

impl<T: Copy> Array<T> {
    /// An array with `cell` everywhere, unless the layout can't hold that size.
    pub fn filled(size: [usize; 3], layout: Layout, cell: T) -> Option<Self> {
        Self::new(size, layout, vec![cell; layout.cells(size)?])
    }
}

impl<T: Copy, B: AsRef<[T]>> Array<T, B> {
    /// An array over `cells`, unless their number isn't what [`Layout::cells`] says.
    pub fn new(size: [usize; 3], layout: Layout, cells: B) -> Option<Self> {
        let fits = layout.cells(size) == Some(cells.as_ref().len());
        fits.then_some(Self { size, layout, cells, cell: PhantomData })
    }

    /// The length along each axis.
    #[inline]
    pub fn size(&self) -> [usize; 3] {
        self.size
    }

    /// Every voxel.
    #[inline]
    pub fn bounds(&self) -> VoxelBox {
        VoxelBox::of_size(self.size)
    }

    /// The order of the cells.
    #[inline]
    pub fn layout(&self) -> Layout {
        self.layout
    }

    /// The cells.
    #[inline]
    pub fn cells(&self) -> &[T] {
        self.cells.as_ref()
    }

    /// The cell at `[x, y, z]`, unless that is outside.
    #[inline]
    pub fn get(&self, at: [usize; 3]) -> Option<T> {
        let inside = (0..3).all(|axis| at[axis] < self.size[axis]);
        inside.then(|| self.cells()[self.layout.index(self.size, at)])
    }

    /// Writes the part of `area` that is inside.
    pub fn fill(&mut self, area: VoxelBox, cell: T)
    where
        B: AsMut<[T]>,
    {
        if let Some(area) = area.intersection(self.bounds()) {
            self.layout.fill(self.size, self.cells.as_mut(), area, cell);
        }
    }
}

impl<T: Copy + Into<Value>, B: AsRef<[T]>> Voxels for Array<T, B> {
    type Error = Infallible;

    fn walk(&self, walk: &mut Walk<'_>) -> Result<(), Infallible> {
        walk.cells(self.bounds(), |at| self.get(at.to_indices()?).map(T::into));
        Ok(())
    }

    #[inline]
    fn voxel(&self, at: Pos) -> Result<Option<Value>, QueryError> {
        Ok(at.to_indices().and_then(|at| self.get(at)).map(T::into))
    }
}
