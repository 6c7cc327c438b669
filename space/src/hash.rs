//! Things at points, in a hash of cubic scan cells.
//!
//! A cell lists its members with their offsets, 12 bytes each, so a scan reads nothing else.

use foldhash::HashMap;

use crate::point::FRACTION_BITS;
use crate::{Point, PointBox};

/// Offsets in a cell take 16 bits.
const LARGEST_SHIFT: u32 = u16::BITS;
/// Up to this radius, squared distances to the members of the cells in reach fit an `i64`.
const NARROW_RADIUS: i64 = 1 << 29;
/// Members that are tested together before any is visited.
const BATCH: usize = 64;

/// Values at points, with scans by box and by radius.
///
/// The order of a scan depends only on the calls made before it.
#[derive(Clone, Debug)]
pub struct SpatialHash<T> {
    /// A cell's side is `1 << shift` units.
    shift: u32,
    cells: HashMap<Key, Vec<Member>>,
    places: Vec<Place>,
    values: Vec<Option<T>>,
    free: Vec<Handle>,
}

/// Names a value until it is removed. A later value may get the same handle.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Handle(u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Key(i64, i64, i64);

#[derive(Clone, Copy, Debug)]
struct Member {
    offset: [u16; 3],
    handle: Handle,
}

#[derive(Clone, Copy, Debug, Default)]
struct Place {
    at: Point,
    /// Its index in its cell.
    index: u32,
}

impl<T> SpatialHash<T> {
    /// A hash whose cells have a side of `voxels`, rounded up to a power of two and at most 64.
    /// Scans are quickest with a side of once or twice their radius.
    pub fn with_cell_side(voxels: u8) -> Self {
        let shift = FRACTION_BITS + u32::from(voxels).next_power_of_two().ilog2();
        let (cells, places, values, free) = Default::default();
        Self { shift: shift.min(LARGEST_SHIFT), cells, places, values, free }
    }

    /// How many values there are.
    pub fn len(&self) -> usize {
        self.values.len() - self.free.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Adds a value at a point.
    pub fn insert(&mut self, at: Point, value: T) -> Handle {
        let handle = self.free.pop().unwrap_or_else(|| {
            self.places.push(Place::default());
            self.values.push(None);
            Handle((self.values.len() - 1).try_into().expect("fewer than 2³² values"))
        });
        self.values[handle.index()] = Some(value);
        self.enter(handle, at);
        handle
    }

    /// Takes a value out. Like every call that takes a handle, it panics if that names no value.
    pub fn remove(&mut self, handle: Handle) -> T {
        let value = self.values[handle.index()].take().expect("the handle names a value");
        self.leave(handle);
        self.free.push(handle);
        value
    }

    /// Where a value is.
    #[inline]
    pub fn position(&self, handle: Handle) -> Point {
        self.places[handle.index()].at
    }

    /// Moves a value.
    #[inline]
    pub fn move_to(&mut self, handle: Handle, to: Point) {
        let (place, key) = (self.places[handle.index()], self.key(to));
        assert!(place.index != u32::MAX, "the handle names a value");
        if self.key(place.at) == key {
            let offset = self.offset(to);
            self.members(key)[place.index as usize].offset = offset;
            self.places[handle.index()].at = to;
        } else {
            self.leave(handle);
            self.enter(handle, to);
        }
    }

    /// Every value, in order of handle.
    pub fn iter(&self) -> impl Iterator<Item = (Handle, &T)> {
        (0..).map(Handle).zip(&self.values).filter_map(|(at, value)| Some((at, value.as_ref()?)))
    }

    /// Visits everything in a box.
    #[inline]
    pub fn scan_box(&self, area: PointBox, mut visit: impl FnMut(Handle, Point)) {
        if area.is_empty() {
            return;
        }
        let last = area.max - Point::new(1, 1, 1);
        let wanted = |_| true;
        self.scan_cells(area.min, last, wanted, |origin, members| {
            let inside = members.iter().filter(|member| area.contains(member.at(origin)));
            inside.for_each(|member| visit(member.handle, member.at(origin)));
        });
    }

    /// Visits everything at most `radius` from `centre`.
    #[inline]
    pub fn scan_radius(&self, centre: Point, radius: i64, mut visit: impl FnMut(Handle, Point)) {
        if !(0..=NARROW_RADIUS).contains(&radius) {
            return self.scan_box(PointBox::at(centre).grown(radius), |handle, at| {
                if centre.is_within(radius, at) {
                    visit(handle, at);
                }
            });
        }
        let (reach, limit) = (Point::new(radius, radius, radius), radius * radius);
        let last = (1 << self.shift) - 1;
        let wanted = |origin: Point| {
            let gaps = (centre - origin).to_array().map(|axis| axis - axis.clamp(0, last));
            gaps.into_iter().map(|gap| gap * gap).sum::<i64>() <= limit
        };
        let mut hits = [0u8; BATCH];
        self.scan_cells(centre - reach, centre + reach, wanted, |origin, members| {
            let centre = (centre - origin).to_array();
            for batch in members.chunks(BATCH) {
                // Whether a member is in reach is a coin toss, so the test takes no branch.
                let mut count = 0;
                for (index, Member { offset, .. }) in batch.iter().enumerate() {
                    let square = |axis: usize| (i64::from(offset[axis]) - centre[axis]).pow(2);
                    hits[count % BATCH] = index as u8;
                    count += usize::from(square(0) + square(1) + square(2) <= limit);
                }
                for member in hits[..count].iter().map(|&index| batch[usize::from(index)]) {
                    visit(member.handle, member.at(origin));
                }
            }
        });
    }

    /// Visits the `wanted` cells that hold the points from `first` to `last`, each by its origin.
    #[inline]
    fn scan_cells(
        &self,
        first: Point,
        last: Point,
        wanted: impl Fn(Point) -> bool,
        mut visit: impl FnMut(Point, &[Member]),
    ) {
        let (low, high) = (self.key(first), self.key(last));
        let (xs, ys, zs) = (low.0..high.0 + 1, low.1..high.1 + 1, low.2..high.2 + 1);
        let spanned = [&xs, &ys, &zs].map(|axis| axis.end.abs_diff(axis.start));
        let mut try_cell = |key: Key| {
            let origin = Point::new(key.0 << self.shift, key.1 << self.shift, key.2 << self.shift);
            if wanted(origin)
                && let Some(members) = self.cells.get(&key)
            {
                visit(origin, members);
            }
        };
        if spanned.into_iter().fold(1, u64::saturating_mul) > 64 + 4 * self.cells.len() as u64 {
            let inside =
                |key: &Key| xs.contains(&key.0) && ys.contains(&key.1) && zs.contains(&key.2);
            let mut keys: Vec<Key> = self.cells.keys().copied().filter(inside).collect();
            keys.sort_unstable();
            return keys.into_iter().for_each(try_cell);
        }
        for x in xs {
            for y in ys.clone() {
                zs.clone().for_each(|z| try_cell(Key(x, y, z)));
            }
        }
    }

    fn enter(&mut self, handle: Handle, at: Point) {
        let member = Member { offset: self.offset(at), handle };
        let members = self.cells.entry(self.key(at)).or_default();
        self.places[handle.index()] = Place { at, index: members.len() as u32 };
        members.push(member);
    }

    fn leave(&mut self, handle: Handle) {
        let Place { at, index } = self.places[handle.index()];
        self.places[handle.index()].index = u32::MAX;
        let members = self.members(self.key(at));
        members.swap_remove(index as usize);
        if members.len() < members.capacity() / 8 {
            // A crowd that passes through shouldn't leave its room behind in every cell.
            members.shrink_to(2 * members.len());
        }
        if let Some(moved) = members.get(index as usize).copied() {
            self.places[moved.handle.index()].index = index;
        } else if members.is_empty() {
            self.cells.remove(&self.key(at));
        }
    }

    #[inline]
    fn members(&mut self, key: Key) -> &mut Vec<Member> {
        self.cells.get_mut(&key).expect("a value's cell exists")
    }

    #[inline]
    fn key(&self, at: Point) -> Key {
        Key(at.x >> self.shift, at.y >> self.shift, at.z >> self.shift)
    }

    #[inline]
    fn offset(&self, at: Point) -> [u16; 3] {
        at.to_array().map(|axis| (axis & ((1 << self.shift) - 1)) as u16)
    }
}

/// With cells of 32 voxels.
impl<T> Default for SpatialHash<T> {
    fn default() -> Self {
        Self::with_cell_side(32)
    }
}

impl<T> std::ops::Index<Handle> for SpatialHash<T> {
    type Output = T;

    #[inline]
    fn index(&self, handle: Handle) -> &T {
        self.values[handle.index()].as_ref().expect("the handle names a value")
    }
}

impl<T> std::ops::IndexMut<Handle> for SpatialHash<T> {
    #[inline]
    fn index_mut(&mut self, handle: Handle) -> &mut T {
        self.values[handle.index()].as_mut().expect("the handle names a value")
    }
}

impl Handle {
    #[inline]
    fn index(self) -> usize {
        self.0 as usize
    }
}

impl Member {
    #[inline]
    fn at(&self, origin: Point) -> Point {
        let [x, y, z] = self.offset.map(i64::from);
        Point::new(origin.x + x, origin.y + y, origin.z + z)
    }
}
