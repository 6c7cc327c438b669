//! A cube of voxels as one contiguous run of bytes, validated once and then read in place.
//!
//! Leaves are bricks of 4³ voxels, each with a small palette of its own, and a node spans two
//! levels, so a lookup in a chunk follows two links. `docs/octree.md` gives every byte.

mod brick;
mod build;
mod count;
mod rows;
mod validate;
mod walk;

use alloc::boxed::Box;
use core::hint::select_unpredictable;

use crate::{Dense, Value, VoxelBox, Width};
use brick::{BRICK_LEVEL, Brick, SmallBrick};

/// The deepest tree, whose side is 512.
pub const MAX_OCTREE_DEPTH: u32 = 9;

const VERSION: u8 = 1;
/// A smaller cube is always raw.
const MIN_TREE_DEPTH: u32 = 3;
const HEADER_BYTES: usize = 5;
/// The most values in a tree's palette. A link below this is an index into it, and any other is
/// this much more than a record's offset.
const PALETTE_LIMIT: usize = 256;
/// In a tree without a palette, marks a link to one bare value.
const VALUE_LINK: usize = 1 << 31;

/// An immutable cube of voxels, `2^depth` on a side, with its lowest corner at the origin.
///
/// ```
/// use voxhold_voxel::{Octree, OctreeView, Width};
///
/// let tree = Octree::from_fn(6, Width::U16, |[_, y, _]| if y < 16 { 700 } else { 0 })?;
/// assert_eq!(tree.as_bytes().len(), 329);
/// let view = OctreeView::new(tree.as_bytes())?;
/// assert_eq!(view.get([63, 15, 0]), Some(700));
/// # Ok::<(), voxhold_voxel::OctreeError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Octree<B = Box<[u8]>> {
    bytes: B,
    shape: Shape,
    /// A copy of the root's links in a paletted tree of a chunk's size, to spare a cache miss.
    upper: Option<[u16; 8]>,
}

/// An [`Octree`] over borrowed bytes.
pub type OctreeView<'a> = Octree<&'a [u8]>;

/// Why an octree can't be built or read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum OctreeError {
    /// The depth is over [`MAX_OCTREE_DEPTH`].
    #[error("an octree's depth is at most {MAX_OCTREE_DEPTH}")]
    TooDeep,
    /// The array isn't a cube whose side is a power of two.
    #[error("an octree is a cube whose side is a power of two")]
    NotACube,
    /// This value doesn't fit the tree's width.
    #[error("the value {0} doesn't fit the octree's width")]
    TooWide(Value),
    /// The caller's buffer is shorter than this many bytes.
    #[error("the buffer is too short; the octree takes {0} bytes")]
    BufferTooShort(usize),
    /// The first byte is a format version that this release doesn't know.
    #[error("the octree has format version {0}; it is damaged, or from a newer release")]
    UnknownVersion(u8),
    /// The bytes are cut short or contradict each other.
    #[error("the octree's bytes are truncated or damaged")]
    Damaged,
}

impl<B: AsRef<[u8]>> Octree<B> {
    /// Checks every byte of an encoded tree, without copying or allocating.
    pub fn new(bytes: B) -> Result<Self, OctreeError> {
        let shape = validate::check(bytes.as_ref())?;
        Ok(Self::trusted(bytes, shape))
    }

    /// The encoding.
    #[inline]
    pub fn as_bytes(&self) -> &[u8] {
        self.bytes.as_ref()
    }

    /// The same tree, borrowed.
    #[inline]
    pub fn view(&self) -> OctreeView<'_> {
        Octree { bytes: self.as_bytes(), shape: self.shape, upper: self.upper }
    }

    /// The base-two logarithm of the side.
    #[inline]
    pub fn depth(&self) -> u32 {
        self.shape.depth.into()
    }

    /// The size of a value.
    #[inline]
    pub fn width(&self) -> Width {
        self.shape.width
    }

    /// Every voxel of the cube.
    #[inline]
    pub fn bounds(&self) -> VoxelBox {
        VoxelBox::of_size([1 << self.depth(); 3])
    }

    /// The value at `[x, y, z]`, unless that is outside the cube.
    #[inline(always)]
    pub fn get(&self, at: [usize; 3]) -> Option<Value> {
        if (at[0] | at[1] | at[2]) >> self.depth() != 0 {
            return None;
        }
        Some(match self.chunk_entry(at) {
            Some(entry) => self.view().palette(entry),
            None => self.descend(at),
        })
    }

    /// The voxels of the chunk at the origin. Those outside a smaller tree are zero.
    pub fn to_dense(&self) -> Dense {
        self.view().unpacked()
    }

    fn trusted(bytes: B, shape: Shape) -> Self {
        let upper = (shape.depth == 5 && shape.entries > 1).then(|| {
            core::array::from_fn(|at| number(bytes.as_ref(), HEADER_BYTES + 2 * at, 2) as u16)
        });
        Self { bytes, shape, upper }
    }

    /// The palette index at `at`, in the usual case: a chunk-sized tree and a brick of few values.
    ///
    /// Whether a cube is uniform is a coin toss, and a mispredicted branch would keep the CPU from
    /// overlapping one lookup's cache misses with the next one's. So this reads on regardless,
    /// from the header if need be, and selects afterwards.
    #[inline(always)]
    fn chunk_entry(&self, at: [usize; 3]) -> Option<usize> {
        let bytes = self.as_bytes();
        let upper = usize::from(self.upper.as_ref()?[place(at, 4, 1)]);
        let link = upper.saturating_sub(PALETTE_LIMIT) + 2 * place(at, 2, 2);
        let lower = u16::from_le_bytes(*bytes.get(link..link + 2)?.first_chunk()?).into();
        let lower = select_unpredictable(upper < PALETTE_LIMIT, upper, lower);
        let entry = SmallBrick::at(bytes, lower)?.entry(place(at, 0, 2))?;
        Some(select_unpredictable(lower < PALETTE_LIMIT, lower, entry.into()))
    }

    #[inline(never)]
    fn descend(&self, at: [usize; 3]) -> Value {
        self.view().lookup(at)
    }
}

/// What the header says.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Shape {
    depth: u8,
    width: Width,
    kind: Kind,
    /// The palette's length, or zero.
    entries: u16,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Kind {
    /// No tree: every value, x fastest.
    Raw = 0,
    /// Bricks hold indices into the tree's palette.
    Paletted = 1,
    /// Bricks hold values, as there are too many for a palette.
    Direct = 2,
}

/// What a link leads to.
#[derive(Clone, Copy)]
enum Child {
    Uniform(Value),
    /// The offset of a node or a brick.
    Record(usize),
}

impl Shape {
    /// The size of a link, and of each of a palette entry's counts.
    #[inline]
    fn link_bytes(self) -> usize {
        if self.kind == Kind::Paletted && self.depth <= 5 { 2 } else { 4 }
    }

    #[inline]
    fn entry_bytes(self) -> usize {
        if self.kind == Kind::Paletted { 1 } else { self.width.bytes() }
    }

    #[inline]
    fn palette_bytes(self) -> usize {
        usize::from(self.entries) * (8 * self.link_bytes() + self.width.bytes())
    }

    fn raw_len(self) -> usize {
        HEADER_BYTES + (self.width.bytes() << (3 * self.depth))
    }

    #[inline]
    fn root(self) -> usize {
        if self.entries == 1 { 0 } else { HEADER_BYTES + PALETTE_LIMIT }
    }
}

/// How many levels a node of side `2^level` spans. Only a root can be at an odd level.
#[inline]
fn span(level: u32) -> u32 {
    2 - level % 2
}

/// The place of `at` among the `2^bits` cubed cubes of side `2^level` around it, x fastest.
#[inline]
fn place(at: [usize; 3], level: u32, bits: u32) -> usize {
    let [x, y, z] = at.map(|axis| axis >> level & ((1 << bits) - 1));
    x | y << bits | z << (2 * bits)
}

/// The inverse of [`place`]: the corner of a child of the cube at `corner`.
#[inline]
fn corner_of(place: usize, corner: [usize; 3], level: u32, bits: u32) -> [usize; 3] {
    let offset = |axis: usize| (place >> (axis as u32 * bits) & ((1 << bits) - 1)) << level;
    core::array::from_fn(|axis| corner[axis] + offset(axis))
}

/// The little-endian number of `size` bytes at `offset`.
#[inline(always)]
fn number(bytes: &[u8], offset: usize, size: usize) -> Value {
    #[inline(always)]
    fn sized<const N: usize>(bytes: &[u8], offset: usize) -> Value {
        let mut padded = [0; 16];
        padded[..N].copy_from_slice(&bytes[offset..offset + N]);
        Value::from_le_bytes(padded)
    }
    match size {
        1 => sized::<1>(bytes, offset),
        2 => sized::<2>(bytes, offset),
        4 => sized::<4>(bytes, offset),
        8 => sized::<8>(bytes, offset),
        _ => sized::<16>(bytes, offset),
    }
}

impl<'a> OctreeView<'a> {
    fn lookup(&self, at: [usize; 3]) -> Value {
        let (mut level, mut link) = (self.depth(), self.shape.root());
        if self.shape.kind == Kind::Raw {
            let width = self.shape.width.bytes();
            return number(self.bytes, HEADER_BYTES + place(at, 0, level) * width, width);
        }
        loop {
            match self.child(link) {
                Child::Uniform(value) => return value,
                Child::Record(offset) if level == BRICK_LEVEL => {
                    let brick = self.brick(offset);
                    return self.value(brick.entry(brick.index(place(at, 0, BRICK_LEVEL))));
                }
                Child::Record(offset) => {
                    let bits = span(level);
                    level -= bits;
                    link = self.link(offset, place(at, level, bits));
                }
            }
        }
    }

    #[inline]
    fn link(&self, node: usize, place: usize) -> usize {
        let size = self.shape.link_bytes();
        number(self.bytes, node + place * size, size) as usize
    }

    #[inline]
    fn child(&self, link: usize) -> Child {
        match link {
            ..PALETTE_LIMIT => Child::Uniform(self.palette(link)),
            VALUE_LINK.. => {
                Child::Uniform(number(self.bytes, link - VALUE_LINK, self.shape.width.bytes()))
            }
            _ => Child::Record(link - PALETTE_LIMIT),
        }
    }

    #[inline]
    fn brick(&self, offset: usize) -> Brick<'a> {
        Brick::parse(&self.bytes[offset..], self.shape.entry_bytes()).expect("validated")
    }

    /// The value that a brick's entry stands for.
    #[inline]
    fn value(&self, entry: Value) -> Value {
        if self.shape.kind == Kind::Paletted { self.palette(entry as usize) } else { entry }
    }

    #[inline(always)]
    fn values_start(&self) -> usize {
        self.bytes.len() - usize::from(self.shape.entries) * self.shape.width.bytes()
    }

    #[inline(always)]
    fn palette(&self, index: usize) -> Value {
        let width = self.shape.width.bytes();
        number(self.bytes, self.values_start() + index * width, width)
    }

    /// Where the palette has `value`.
    #[inline]
    fn position(&self, value: Value) -> Option<usize> {
        fn sized<const N: usize>(values: &[u8], value: Value) -> Option<usize> {
            let wanted = *value.to_le_bytes().first_chunk::<N>()?;
            values.as_chunks().0.iter().position(|known| *known == wanted)
        }
        let values = &self.bytes[self.values_start()..];
        match self.shape.width {
            width if value > width.max_value() => None,
            Width::U8 => sized::<1>(values, value),
            Width::U16 => sized::<2>(values, value),
            Width::U32 => sized::<4>(values, value),
            Width::U64 => sized::<8>(values, value),
            Width::U128 => sized::<16>(values, value),
        }
    }

    /// How many voxels in each octant of the tree hold a palette entry.
    #[inline(always)]
    fn totals(&self, index: usize) -> [u32; 8] {
        let (start, size) =
            (self.bytes.len() - self.shape.palette_bytes(), self.shape.link_bytes());
        let row = &self.bytes[start + 8 * size * index..];
        match row.first_chunk::<16>() {
            Some(row) if size == 2 => core::array::from_fn(|at| number(row, 2 * at, 2) as u32),
            _ => core::array::from_fn(|at| number(row, 4 * at, 4) as u32),
        }
    }
}
