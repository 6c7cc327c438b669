//! Follows a ray through the scene in 32-bit integers, as the chip has no floating point.

use crate::scene::{Scene, Shade};

/// A voxel's side, in the unit of points and distances.
pub const VOXEL: i32 = 256;
/// The length of a direction.
pub const ONE: i32 = 1 << 14;
/// No part of a direction is smaller than this, so that times can't overflow.
const LEAST: i32 = 64;

/// A voxel, a point or a direction.
pub type Vector = [i32; 3];

/// Where a ray met something.
#[derive(Clone, Copy)]
pub struct Hit {
    pub shade: Shade,
    /// Inside the voxel that was met, on its face.
    pub point: Vector,
    /// The axis that the face is across.
    pub axis: usize,
    pub distance: i32,
}

/// The first voxel within `reach` that is neither air nor of the shade `medium`.
pub fn trace(
    scene: &Scene,
    from: Vector,
    direction: Vector,
    reach: i32,
    medium: Shade,
) -> Option<Hit> {
    let axis = |axis: usize| Axis::new(from[axis], direction[axis]);
    let (mut x, mut y, mut z) = (axis(0), axis(1), axis(2));
    let (mut distance, mut crossed) = (0, 1);
    while distance < reach {
        let point = [x.point(), y.point(), z.point()];
        let (shade, side) = scene.get([point[0] >> 8, point[1] >> 8, point[2] >> 8])?;
        if shade != 0 && shade != medium {
            return Some(Hit { shade, point, axis: crossed, distance });
        }
        let last = side * VOXEL - 1;
        let times = [x.exit(last), y.exit(last), z.exit(last)];
        let time = times[0].min(times[1]).min(times[2]);
        crossed = if time == times[0] { 0 } else { 2 - usize::from(time == times[1]) };
        distance = (time >> 12) as i32;
        x.advance(last, distance, crossed == 0);
        y.advance(last, distance, crossed == 1);
        z.advance(last, distance, crossed == 2);
    }
    None
}

/// A ray along one axis, mirrored if need be so that it only ever rises.
struct Axis {
    /// All ones if mirrored.
    mirror: i32,
    start: i32,
    at: i32,
    speed: i32,
    /// The distance along the ray for each unit along the axis, in 4,096ths.
    slowness: u32,
}

impl Axis {
    #[inline(always)]
    fn new(from: i32, direction: i32) -> Self {
        let (mirror, speed) = (direction >> 31, direction.abs().max(LEAST));
        Self {
            mirror,
            start: from ^ mirror,
            at: from ^ mirror,
            speed,
            slowness: (1 << 26) / speed as u32,
        }
    }

    #[inline(always)]
    fn point(&self) -> i32 {
        self.at ^ self.mirror
    }

    /// When the ray leaves its cube, whose last unit is `last` from its first.
    #[inline(always)]
    fn exit(&self, last: i32) -> u32 {
        ((self.at | last) + 1 - self.start) as u32 * self.slowness
    }

    #[inline(always)]
    fn advance(&mut self, last: i32, distance: i32, leaves: bool) {
        let end = self.at | last;
        self.at = if leaves {
            end + 1
        } else {
            (self.start + ((distance * self.speed) >> 14)).max(self.at).min(end)
        };
    }
}
