//! The shape and climate of the land, as functions of x and z. Sea level is y = 0.
//!
//! Broad features make a [`Region`], which is sampled sparsely and interpolated. Finer noise turns a
//! region into a [`Site`], whose height stays within the region's [`Region::heights`].

use super::noise::{Fractal, blend, lerp, ramp};
use crate::random::stir;

/// No ground is higher than this.
pub(super) const HIGHEST: i64 = (44.0 + TALLEST_HILLS + TALLEST_PEAKS) as i64 + 1;
/// No ground is lower than this.
pub(super) const LOWEST: i64 = -96;

const TALLEST_HILLS: f32 = 68.0;
const TALLEST_PEAKS: f32 = 330.0;
const RIVER_BED: f32 = -5.0;
/// How far hills dip below their base, as a share of their height.
const HOLLOWS: f32 = 0.5;
/// The base height at each value of the continent noise.
const SHELF: [(f32, f32); 8] = [
    (-1.0, -72.0),
    (-0.5, -50.0),
    (-0.26, -14.0),
    (-0.13, -1.0),
    (-0.09, 3.5),
    (0.1, 10.0),
    (0.5, 22.0),
    (1.0, 44.0),
];

/// The noises of one world.
pub(super) struct Land {
    continents: Fractal<6>,
    roughness: Fractal<2>,
    ranges: Fractal<3>,
    warmth: Fractal<3>,
    rain: Fractal<5>,
    rivers: Fractal<3>,
    meanders: Fractal<2>,
    hills: Fractal<5>,
    crags: Fractal<7>,
    patches: Fractal<2>,
}

/// What changes only over hundreds of voxels.
#[derive(Clone, Copy, Default)]
pub(super) struct Region {
    pub(super) base: f32,
    pub(super) hills: f32,
    pub(super) peaks: f32,
    warmth: f32,
    rain: f32,
    /// Zero along a river.
    river: f32,
}

/// One column of the world.
#[derive(Clone, Copy, Default)]
pub(super) struct Site {
    /// The y of the ground's upper face.
    pub(super) height: f32,
    /// From about -1 to 1, and lower at altitude.
    pub(super) warmth: f32,
    /// From about -1 to 1.
    pub(super) rain: f32,
    /// Small-scale noise, which makes glades and frays borders.
    pub(super) patch: f32,
    /// Rise over run, squared.
    pub(super) steepness: f32,
}

impl Land {
    pub(super) fn new(seed: u64) -> Self {
        Self {
            continents: Fractal::new(stir(seed, 0), 5600.0, 0.52),
            roughness: Fractal::new(stir(seed, 1), 1100.0, 0.5),
            ranges: Fractal::new(stir(seed, 2), 2500.0, 0.45),
            warmth: Fractal::new(stir(seed, 3), 5200.0, 0.35),
            rain: Fractal::new(stir(seed, 4), 2200.0, 0.62),
            rivers: Fractal::new(stir(seed, 5), 2100.0, 0.42),
            meanders: Fractal::new(stir(seed, 6), 150.0, 0.35),
            hills: Fractal::new(stir(seed, 7), 230.0, 0.45),
            crags: Fractal::new(stir(seed, 8), 560.0, 0.5),
            patches: Fractal::new(stir(seed, 9), 44.0, 0.55),
        }
    }

    /// The region at a point, for samples `step` voxels apart.
    pub(super) fn region(&self, x: i64, z: i64, step: f32) -> Region {
        let continent = self.continents.at(x, z, step);
        let upper = SHELF[1..7].partition_point(|&(edge, _)| edge < continent) + 1;
        let ((from, low), (to, high)) = (SHELF[upper - 1], SHELF[upper]);
        let rough = ramp(self.roughness.at(x, z, step), -0.4, 0.5);
        let range = ramp(self.ranges.at(x, z, step), -0.08, 0.65) * ramp(continent, -0.22, 0.2);
        let inland = lerp(0.3, 1.0, ramp(continent, -0.12, 0.12));
        Region {
            base: lerp(low, high, (continent - from) / (to - from)),
            hills: lerp(16.0, TALLEST_HILLS, rough) * inland,
            peaks: TALLEST_PEAKS * range,
            warmth: self.warmth.at(x, z, step),
            rain: self.rain.at(x, z, step),
            river: self.rivers.at(x, z, step),
        }
    }

    /// The site at a point of `region`, but for its steepness.
    pub(super) fn site(&self, region: Region, x: i64, z: i64, step: f32) -> Site {
        let mut swell = lerp(-HOLLOWS, 1.0, self.hills.at(x, z, step) * 0.5 + 0.5);
        let arid = ramp(region.warmth, 0.28, 0.38) * ramp(region.rain, -0.05, -0.2);
        if arid > 0.0 {
            let mesas = 0.4 * ramp(swell, 0.24, 0.31) + 0.35 * ramp(swell, 0.5, 0.55);
            swell = lerp(swell, mesas + 0.25 * swell, arid * ramp(region.hills, 22.0, 36.0));
        }
        let mut height = region.base + region.hills * swell;
        if region.peaks > 0.0 {
            height += region.peaks * self.crags.ridges(x, z, step);
        }
        let mut rain = region.rain;
        if region.river.abs() < 0.25 && height > RIVER_BED {
            // Rivers run at sea level, so they narrow and end where the land rises into mountains.
            let source = ramp(region.peaks, 30.0, 220.0);
            let away = (region.river + 0.03 * self.meanders.at(x, z, step)).abs();
            let valley = lerp(ramp(away, 0.0, 0.2), 1.0, source);
            height = lerp(height.min(3.5), height, valley);
            height = lerp(RIVER_BED, height, ramp(away + 0.15 * source, 0.0, 0.022));
            rain += 0.12 * (1.0 - valley);
        }
        let patch = self.patches.at(x, z, step);
        Site {
            height,
            warmth: region.warmth + 0.03 * (patch + swell) - 0.0019 * (height - 30.0).max(0.0),
            rain: rain - 0.07 * patch,
            patch,
            steepness: 0.0,
        }
    }
}

impl Region {
    /// Whether this is mild grassland at the edge of woods.
    pub(super) fn is_meadow(self) -> bool {
        self.warmth.abs() < 0.18 && self.rain.abs() < 0.06
    }

    /// The lowest and highest ground that a site of this region can have. They hold for a blend of
    /// regions too, if they are taken over all of them.
    pub(super) fn heights(self) -> [f32; 2] {
        let low = (self.base - HOLLOWS * self.hills).min(RIVER_BED);
        [low, self.base + self.hills + self.peaks]
    }

    #[inline]
    pub(super) fn blend(corners: [&Self; 4], at: [f32; 2]) -> Self {
        let field = |field: fn(&Self) -> f32| blend(corners.map(field), at);
        Self {
            base: field(|region| region.base),
            hills: field(|region| region.hills),
            peaks: field(|region| region.peaks),
            warmth: field(|region| region.warmth),
            rain: field(|region| region.rain),
            river: field(|region| region.river),
        }
    }
}

impl Site {
    #[inline(always)]
    pub(super) fn blend(corners: [&Self; 4], at: [f32; 2]) -> Self {
        let field = |field: fn(&Self) -> f32| blend(corners.map(field), at);
        Self {
            height: field(|site| site.height),
            warmth: field(|site| site.warmth),
            rain: field(|site| site.rain),
            patch: field(|site| site.patch),
            steepness: field(|site| site.steepness),
        }
    }
}
