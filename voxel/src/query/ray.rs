//! Casts a ray, a chunk at a time.
//!
//! A ray is three clocks, one for each axis, that tick whenever it crosses into the next voxel.
//! Times are whole numbers counted from the ray's own voxel, so leaping over a box gives exactly
//! what stepping through it would, anywhere in the world, and a step needs no floating point.

use super::walk::Goal;
use super::{Filter, QueryError, Voxels, Walk};
use crate::{Pos, Value, VoxelBox, WORLD_LIMIT};

/// The longest ray, in voxels.
pub const MAX_RAY_REACH: u32 = 1 << 24;

/// Time per voxel of distance. A time's low two bits name the axis that ticks, which breaks ties.
const UNIT: f64 = (1u64 << 38) as f64;
const AXIS_BITS: u64 = 3;

/// A half-line of limited length. The voxel at `x` spans from `x` to `x + 1`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ray {
    start: [i64; 3],
    /// 1 or -1.
    sign: [i64; 3],
    first_tick: [u64; 3],
    period: [u64; 3],
    end: u64,
}

/// Where a ray stopped.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RayHit {
    /// The voxel.
    pub at: Pos,
    /// What it holds.
    pub value: Value,
    /// The outward normal of the face that the ray entered by, so `at + normal` is the voxel before.
    /// Zero if the ray started inside.
    pub normal: Pos,
    /// How far the ray went, in voxels.
    pub distance: f64,
}

/// Numbers that don't make a ray.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum RayError {
    /// The origin isn't a finite point inside the world.
    #[error("a ray's origin must be finite and within ±{WORLD_LIMIT} on each axis")]
    Origin,
    /// The direction is zero, infinite or not a number.
    #[error("a ray's direction must be finite and not zero")]
    Direction,
    /// The reach is negative, too long or not a number.
    #[error("a ray's reach must be from 0 to {MAX_RAY_REACH} voxels")]
    Reach,
}

impl Ray {
    /// The ray from `origin` that goes `reach` voxels along `direction`, whose length is ignored.
    pub fn new(origin: [f64; 3], direction: [f64; 3], reach: f64) -> Result<Self, RayError> {
        Self::from_voxel(Pos::default(), origin, direction, reach)
    }

    /// The ray from `offset` past the low corner of `voxel`. Stays exact far from the world's
    /// centre, where an `f64` has no room for fractions.
    #[inline]
    pub fn from_voxel(
        voxel: Pos,
        offset: [f64; 3],
        direction: [f64; 3],
        reach: f64,
    ) -> Result<Self, RayError> {
        let floor =
            offset.map(|axis| (axis as i64).saturating_sub((axis < axis as i64 as f64).into()));
        let start = voxel + floor.into();
        if !offset.iter().all(|axis| axis.is_finite()) || !VoxelBox::WORLD.contains(start) {
            return Err(RayError::Origin);
        }
        if !(0.0..=MAX_RAY_REACH.into()).contains(&reach) {
            return Err(RayError::Reach);
        }
        let direction = normalised(direction).ok_or(RayError::Direction)?;
        // The cast saturates, so an axis that the ray never crosses never ticks.
        let time = |axis: usize, gap: f64| match direction[axis].abs() {
            0.0 => !AXIS_BITS,
            speed => (gap * UNIT / speed) as u64 & !AXIS_BITS,
        };
        let first_tick = core::array::from_fn(|axis| {
            let fraction = offset[axis] - floor[axis] as f64;
            let gap = if direction[axis] < 0.0 { fraction } else { 1.0 - fraction };
            time(axis, gap) | (axis as u64 + 1)
        });
        Ok(Self {
            start: start.into(),
            sign: direction.map(|axis| if axis < 0.0 { -1 } else { 1 }),
            first_tick,
            period: core::array::from_fn(|axis| time(axis, 1.0)),
            end: (reach * UNIT) as u64 | AXIS_BITS,
        })
    }

    /// When the ray has made `steps` steps along `axis`.
    #[cfg_attr(target_os = "none", inline(never))]
    #[cfg_attr(not(target_os = "none"), inline)]
    fn time(&self, axis: usize, steps: i64) -> u64 {
        match steps {
            ..=0 => 0,
            _ => self.period[axis]
                .saturating_mul(steps as u64 - 1)
                .saturating_add(self.first_tick[axis]),
        }
    }

    /// How many steps along each axis the ray has made at `time`.
    #[inline]
    fn steps(&self, time: u64) -> [i64; 3] {
        core::array::from_fn(|axis| {
            let since = time.checked_sub(self.first_tick[axis]);
            since.map_or(0, |since| (since / self.period[axis]) as i64 + 1)
        })
    }

    #[inline]
    fn voxel(&self, steps: [i64; 3]) -> Pos {
        core::array::from_fn(|axis| self.start[axis] + self.sign[axis] * steps[axis]).into()
    }
}

/// The earliest voxel so far. An unknown one competes too, since it might match.
pub struct Cast {
    ray: Ray,
    /// The time of the best voxel, or just past the ray's end.
    limit: u64,
    best: Option<Option<Value>>,
}

pub fn cast<V: Voxels + ?Sized>(
    source: &V,
    ray: Ray,
    filter: Filter,
) -> Result<Option<RayHit>, QueryError<V::Error>> {
    let mut cast = Cast { ray, limit: ray.end + 1, best: None };
    let mut now = 0;
    while now < cast.limit {
        let first = ray.voxel(ray.steps(now));
        (_, now) = cast.passage(first.chunk().voxels()).expect("the ray is in this chunk now");
        let area = VoxelBox::at(first).hull(VoxelBox::at(ray.voxel(ray.steps(now - 1))));
        Walk::new(area, filter, Goal::Ray(&mut cast)).over(source).map_err(QueryError::Source)?;
    }
    let Some(value) = cast.best else { return Ok(None) };
    let (at, time) = (ray.voxel(ray.steps(cast.limit)), cast.limit);
    let faces = |axis: usize| if time & AXIS_BITS == axis as u64 + 1 { -ray.sign[axis] } else { 0 };
    Ok(Some(RayHit {
        at,
        value: value.ok_or(QueryError::Unknown(at))?,
        normal: core::array::from_fn(faces).into(),
        distance: (time & !AXIS_BITS) as f64 / UNIT,
    }))
}

impl Cast {
    /// When the ray enters `area` and when it leaves or stops, if it gets there before the best.
    #[inline]
    pub fn passage(&self, area: VoxelBox) -> Option<(u64, u64)> {
        let (ray, min, max) = (&self.ray, area.min.to_array(), area.max.to_array());
        let (enter, leave) = (0..3).fold((0, self.limit), |(enter, leave), axis| {
            let (low, high) = (min[axis] - ray.start[axis], max[axis] - ray.start[axis]);
            let (near, far) = if ray.sign[axis] > 0 { (low, high) } else { (1 - high, 1 - low) };
            (ray.time(axis, near).max(enter), ray.time(axis, far).min(leave))
        });
        (enter < leave).then_some((enter, leave))
    }

    #[inline]
    pub fn offer(&mut self, area: VoxelBox, value: Option<Value>) {
        if let Some((enter, _)) = self.passage(area) {
            (self.limit, self.best) = (enter, Some(value));
        }
    }

    /// Steps through `area`, reading only the voxels on the way, which `get` counts from `origin`.
    pub fn march(
        &mut self,
        area: VoxelBox,
        origin: Pos,
        filter: Filter,
        get: impl Fn(Pos) -> Option<Value>,
    ) {
        let Some((mut now, leave)) = self.passage(area) else { return };
        let (ray, steps) = (&self.ray, self.ray.steps(now));
        let mut at = (ray.voxel(steps) - origin).to_array();
        let mut ticks: [u64; 3] = core::array::from_fn(|axis| ray.time(axis, steps[axis] + 1));
        while now < leave {
            let value = get(at.into());
            if value.is_none_or(|value| filter.matches(value)) {
                (self.limit, self.best) = (now, Some(value));
                return;
            }
            now = ticks[0].min(ticks[1]).min(ticks[2]);
            for axis in 0..3 {
                let ticked = ticks[axis] == now;
                at[axis] += ray.sign[axis] * i64::from(ticked);
                ticks[axis] = ticks[axis].saturating_add(ray.period[axis] * u64::from(ticked));
            }
        }
    }
}

#[inline]
fn normalised(direction: [f64; 3]) -> Option<[f64; 3]> {
    let longest = direction.iter().fold(0.0, |longest, axis| axis.abs().max(longest));
    if longest == 0.0 || !direction.iter().all(|axis| axis.is_finite()) {
        return None;
    }
    let scaled = direction.map(|axis| axis / longest);
    let square: f64 = scaled.iter().map(|axis| axis * axis).sum();
    // `core` has no square root. Between 1 and 3, five of Newton's steps reach full precision.
    let length = (0..5).fold(1.25, |root, _| (root + square / root) / 2.0);
    Some(scaled.map(|axis| axis / length))
}
