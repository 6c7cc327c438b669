//! Positions of voxels and of chunks. Y is up.

use core::fmt;
use core::str::FromStr;

use crate::{CHUNK_SHIFT, CHUNK_SIDE, Cell, VoxelBox};

/// A world holds the coordinates from `-WORLD_LIMIT` to `WORLD_LIMIT`, which JSON keeps exact.
pub const WORLD_LIMIT: i64 = 1 << 52;

/// A point of a three-dimensional lattice: a [`Pos`] or a [`ChunkPos`].
pub trait Point: Copy + Eq + From<[i64; 3]> + Into<[i64; 3]> {
    /// Combines two points axis by axis.
    #[inline]
    fn zip(self, other: Self, f: impl Fn(i64, i64) -> i64) -> Self {
        let (mut a, b): ([i64; 3], [i64; 3]) = (self.into(), other.into());
        // A build for speed unrolls this, and one for size doesn't.
        let mut axis = 0;
        while axis < 3 {
            a[axis] = f(a[axis], b[axis]);
            axis += 1;
        }
        Self::from(a)
    }
}

/// Text that doesn't spell a position or a box.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ParseError {
    /// Not three whole numbers.
    #[error("a position is three whole numbers, X,Y,Z")]
    Position,
    /// Not two positions.
    #[error("a box is two positions, X0,Y0,Z0:X1,Y1,Z1, with the second excluded")]
    Box,
    /// The corners are in the wrong order, or touch.
    #[error("the box is empty: its second corner is excluded, so it must be greater on every axis")]
    EmptyBox,
}

macro_rules! point {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name {
            /// East.
            pub x: i64,
            /// Up.
            pub y: i64,
            /// South.
            pub z: i64,
        }

        impl $name {
            /// The point with these coordinates.
            #[inline]
            pub const fn new(x: i64, y: i64, z: i64) -> Self {
                Self { x, y, z }
            }

            /// The point with this coordinate on every axis.
            #[inline]
            pub const fn splat(all: i64) -> Self {
                Self::new(all, all, all)
            }

            /// Applies `f` to each coordinate.
            #[inline]
            pub fn map(self, f: impl Fn(i64) -> i64) -> Self {
                self.zip(self, |axis, _| f(axis))
            }

            /// The coordinates as `[x, y, z]`.
            #[inline]
            pub const fn to_array(self) -> [i64; 3] {
                [self.x, self.y, self.z]
            }
        }

        impl Point for $name {}

        impl From<[i64; 3]> for $name {
            #[inline]
            fn from([x, y, z]: [i64; 3]) -> Self {
                Self { x, y, z }
            }
        }

        impl From<$name> for [i64; 3] {
            #[inline]
            fn from(point: $name) -> Self {
                point.to_array()
            }
        }

        /// Saturates, so that a sum which overflows still lies outside every world.
        impl core::ops::Add for $name {
            type Output = Self;
            #[inline]
            fn add(self, other: Self) -> Self {
                self.zip(other, i64::saturating_add)
            }
        }

        /// Saturates, as addition does.
        impl core::ops::Sub for $name {
            type Output = Self;
            #[inline]
            fn sub(self, other: Self) -> Self {
                self.zip(other, i64::saturating_sub)
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, "{},{},{}", self.x, self.y, self.z)
            }
        }

        impl FromStr for $name {
            type Err = ParseError;
            fn from_str(text: &str) -> Result<Self, ParseError> {
                let mut parts = text.split(',').map(|part| part.trim().parse().ok());
                match [parts.next(), parts.next(), parts.next(), parts.next()] {
                    [Some(Some(x)), Some(Some(y)), Some(Some(z)), None] => Ok(Self { x, y, z }),
                    _ => Err(ParseError::Position),
                }
            }
        }
    };
}

point! {
    /// The position of a voxel. Ordered by x, then y, then z.
    Pos
}

point! {
    /// The position of a chunk, counted in chunks. Ordered by x, then y, then z.
    ChunkPos
}

impl Pos {
    /// The chunk that holds this voxel.
    #[inline]
    pub const fn chunk(self) -> ChunkPos {
        // Shifting rounds towards minus infinity, where dividing would put -1 in chunk 0.
        ChunkPos::new(self.x >> CHUNK_SHIFT, self.y >> CHUNK_SHIFT, self.z >> CHUNK_SHIFT)
    }

    /// This voxel's place in its chunk.
    #[inline]
    pub const fn cell(self) -> Cell {
        Cell::new(self.x as usize, self.y as usize, self.z as usize)
    }

    /// The position of an array's cell, if the array starts at the origin.
    #[inline]
    pub fn from_indices(at: [usize; 3]) -> Self {
        at.map(|axis| axis as i64).into()
    }

    /// The coordinates as array indices, unless one is negative or too large.
    #[inline]
    pub fn to_indices(self) -> Option<[usize; 3]> {
        Some([self.x.try_into().ok()?, self.y.try_into().ok()?, self.z.try_into().ok()?])
    }
}

impl ChunkPos {
    /// The chunk's lowest voxel. Saturates for a chunk far outside every world.
    #[inline]
    pub fn origin(self) -> Pos {
        Pos::from(self.to_array()).map(|axis| axis.saturating_mul(CHUNK_SIDE as i64))
    }

    /// The position of one of this chunk's voxels.
    #[inline]
    pub fn voxel(self, cell: Cell) -> Pos {
        self.origin() + Pos::from_indices(cell.to_array())
    }

    /// All of this chunk's voxels.
    #[inline]
    pub fn voxels(self) -> VoxelBox {
        VoxelBox::new(self.origin(), self.origin() + Pos::splat(CHUNK_SIDE as i64))
    }
}
