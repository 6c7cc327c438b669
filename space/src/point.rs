//! Fixed-point positions, which are as exact at the world's edge as at its origin.

use std::fmt;

use serde::{Deserialize, Serialize};
use voxhold_voxel::{Bounds, Pos, WORLD_LIMIT};

pub(crate) const FRACTION_BITS: u32 = 10;

/// The side of a voxel, in the units of a [`Point`].
pub const VOXEL: i64 = 1 << FRACTION_BITS;

/// A position or an offset, in 1,024ths of a voxel.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Point {
    /// East.
    pub x: i64,
    /// Up.
    pub y: i64,
    /// South.
    pub z: i64,
}

/// A box of points, which excludes its maximum.
pub type PointBox = Bounds<Point>;

impl Point {
    /// The point with these coordinates.
    #[inline]
    pub const fn new(x: i64, y: i64, z: i64) -> Self {
        Self { x, y, z }
    }

    /// The middle of a cubic voxel's floor.
    pub fn floor_of(voxel: Pos) -> Self {
        Self::from(voxel) + Self::new(VOXEL / 2, 0, VOXEL / 2)
    }

    /// The point nearest to a position in voxels, unless that is outside the world or not a number.
    pub fn from_voxels(position: [f64; 3]) -> Option<Self> {
        let inside = position.iter().all(|axis| axis.abs() <= WORLD_LIMIT as f64);
        inside.then(|| position.map(|axis| (axis * VOXEL as f64).round() as i64).into())
    }

    /// The position in voxels.
    #[inline]
    pub fn to_voxels(self) -> [f64; 3] {
        self.to_array().map(|axis| axis as f64 / VOXEL as f64)
    }

    /// The cubic voxel that holds this point.
    #[inline]
    pub fn voxel(self) -> Pos {
        self.to_array().map(|axis| axis >> FRACTION_BITS).into()
    }

    /// The coordinates as `[x, y, z]`.
    #[inline]
    pub const fn to_array(self) -> [i64; 3] {
        [self.x, self.y, self.z]
    }

    /// Whether `other` is at most `distance` away in a straight line.
    #[inline]
    pub fn is_within(self, distance: i64, other: Self) -> bool {
        let square = |a: i64, b: i64| u128::from(a.abs_diff(b)).pow(2);
        let squared = square(self.x, other.x).saturating_add(square(self.y, other.y));
        distance >= 0 && squared.saturating_add(square(self.z, other.z)) <= square(distance, 0)
    }
}

impl voxhold_voxel::Point for Point {}

/// A cubic voxel's lowest corner.
impl From<Pos> for Point {
    #[inline]
    fn from(voxel: Pos) -> Self {
        voxel.to_array().map(|axis| axis.saturating_mul(VOXEL)).into()
    }
}

impl From<[i64; 3]> for Point {
    #[inline]
    fn from([x, y, z]: [i64; 3]) -> Self {
        Self { x, y, z }
    }
}

impl From<Point> for [i64; 3] {
    #[inline]
    fn from(point: Point) -> Self {
        point.to_array()
    }
}

/// Saturates, so that a sum which overflows still lies outside every world.
impl std::ops::Add for Point {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        voxhold_voxel::Point::zip(self, other, i64::saturating_add)
    }
}

/// Saturates, as addition does.
impl std::ops::Sub for Point {
    type Output = Self;

    #[inline]
    fn sub(self, other: Self) -> Self {
        voxhold_voxel::Point::zip(self, other, i64::saturating_sub)
    }
}

/// In voxels.
impl fmt::Display for Point {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [x, y, z] = self.to_voxels();
        write!(f, "{x},{y},{z}")
    }
}
