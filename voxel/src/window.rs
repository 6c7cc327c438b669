//! A small dense copy of the voxels around something that moves.
//!
//! Each axis is a ring, so a move keeps every cell that is still inside where it is.

use alloc::vec::Vec;
use core::convert::Infallible;
use core::ops::ControlFlow;

use crate::{Array, Filter, Layout, Pos, Value, VoxelBox, Voxels, Walk};

/// How many stale boxes are kept apart. Any more are joined, and refreshed with what lies between.
const STALE_BOXES: usize = 8;

/// A cube of voxels that follows an entity across chunk borders, in owned or borrowed memory.
///
/// One value of `T`, chosen by the caller, marks a cell as unknown: not yet read, invalidated, or
/// not known to the source. Queries take all that is outside the cube as unknown too.
///
/// ```
/// use voxhold_voxel::{Dense, Pos, Window};
///
/// let world = Dense::uniform(3);
/// let mut window = Window::new(9, u8::MAX).unwrap();
/// assert_eq!(window.follow(&world, Pos::new(16, 16, 16), |value| value as u8), Ok(9 * 9 * 9));
/// assert_eq!(window.follow(&world, Pos::new(17, 16, 16), |value| value as u8), Ok(9 * 9));
/// assert_eq!(window.get(Pos::new(21, 16, 16)), Some(3));
/// ```
#[derive(Clone, Debug)]
pub struct Window<T, B = Vec<T>> {
    cells: Array<T, B>,
    unknown: T,
    bounds: VoxelBox,
    /// Where the lowest voxel is in `cells`.
    start: Pos,
    /// The boxes to read again. The unused ones are empty.
    stale: [VoxelBox; STALE_BOXES],
}

impl<T: Copy + Eq> Window<T> {
    /// A window of this side that holds nothing yet, unless the side is zero or absurd.
    pub fn new(side: usize, unknown: T) -> Option<Self> {
        Self::over(side, unknown, alloc::vec![unknown; Layout::XFastest.cells([side; 3])?])
    }
}

impl<T: Copy + Eq, B: AsRef<[T]> + AsMut<[T]>> Window<T, B> {
    /// A window that holds nothing yet, in a buffer of exactly `side` cubed cells.
    pub fn over(side: usize, unknown: T, buffer: B) -> Option<Self> {
        let cells = Array::new([side; 3], Layout::XFastest, buffer).filter(|_| side != 0)?;
        let (bounds, start, stale) = Default::default();
        Some(Self { cells, unknown, bounds, start, stale })
    }

    /// The voxels inside. With an even side, there is one more below the centre than above.
    pub fn bounds(&self) -> VoxelBox {
        self.bounds
    }

    /// The cell at `at`, unless it is outside or unknown.
    #[inline]
    pub fn get(&self, at: Pos) -> Option<T> {
        let side = self.side();
        let unwrapped = self.bounds.contains(at).then(|| at - self.bounds.min + self.start)?;
        let place = unwrapped.map(|axis| if axis < side { axis } else { axis - side });
        self.cells.get(place.to_indices()?).filter(|&cell| cell != self.unknown)
    }

    /// Centres the window on `centre`, and reads what is new or was invalidated, through `convert`.
    /// Gives the number of voxels that it asked the source for.
    ///
    /// If the source fails, the cells not read are unknown, and the next call tries them again.
    pub fn follow<V: Voxels + ?Sized>(
        &mut self,
        source: &V,
        centre: Pos,
        convert: impl Fn(Value) -> T,
    ) -> Result<usize, V::Error> {
        let (side, old) = (self.side(), self.bounds);
        let min = centre - Pos::splat(side / 2);
        if old.is_empty() || min != old.min {
            self.bounds = VoxelBox::new(min, min + Pos::splat(side));
            self.start = min.map(|axis| axis.rem_euclid(side));
            self.bounds.around(old).for_each(|slab| self.invalidate(slab));
        }
        let mut asked = 0;
        for slot in 0..STALE_BOXES {
            if let Some(area) = self.stale[slot].intersection(self.bounds) {
                asked += area.volume() as usize;
                source.regions::<Infallible>(area, Filter::Any, |region, value| {
                    self.write(region, value.map_or(self.unknown, &convert));
                    ControlFlow::Continue(())
                })?;
            }
            self.stale[slot] = VoxelBox::default();
        }
        Ok(asked)
    }

    /// Forgets the cells in `area` until the next [`follow`](Self::follow). Call it for each edit,
    /// and for each chunk that arrives or leaves.
    pub fn invalidate(&mut self, area: VoxelBox) {
        let Some(area) = area.intersection(self.bounds) else { return };
        self.write(area, self.unknown);
        if self.stale.iter().any(|stale| stale.encloses(area)) {
            return;
        }
        match self.stale.iter_mut().find(|stale| stale.is_empty()) {
            Some(unused) => *unused = area,
            None => self.stale[0] = self.stale[0].hull(area),
        }
    }

    fn side(&self) -> i64 {
        self.cells.size()[0] as i64
    }

    /// Writes a box inside the window, which wraps into as many as eight.
    fn write(&mut self, area: VoxelBox, cell: T) {
        let unwrapped = area.relative_to(self.bounds.min).shifted(self.start);
        let side = self.side();
        let lap = |corner: Pos| corner.map(|axis| (axis >= side).into());
        let laps = VoxelBox::at(lap(unwrapped.min)).hull(VoxelBox::at(lap(unwrapped.max)));
        for lap in laps.iter() {
            self.cells.fill(unwrapped.relative_to(lap.map(|axis| axis * side)), cell);
        }
    }
}

impl<T: Copy + Eq + Into<Value>, B: AsRef<[T]> + AsMut<[T]>> Voxels for Window<T, B> {
    type Error = Infallible;

    fn walk(&self, walk: &mut Walk<'_>) -> Result<(), Infallible> {
        walk.cells(self.bounds, |at| self.get(at).map(T::into));
        walk.area().around(self.bounds).for_each(|outside| walk.unknown(outside));
        Ok(())
    }
}
