//! The land under one chunk: noise sampled on sparse lattices, and interpolated between them.
//!
//! The lattices are fixed in the world, so neighbouring chunks agree about every column they share.

use super::Frame;
use super::land::{Land, Region, Site};

/// Regions are at least `1 << REGION_SHIFT` voxels apart.
const REGION_SHIFT: u32 = 5;

/// Samples of a square of the world, `1 << shift` voxels apart.
pub(super) struct Lattice<T> {
    /// The first sample's x and z, in voxels.
    origin: [i64; 2],
    shift: u32,
    side: usize,
    nodes: Vec<T>,
}

impl Lattice<Region> {
    /// The regions under a square `width` voxels wide and one site beyond it.
    pub(super) fn regions(land: &Land, corner: [i64; 2], width: i64, level: u8) -> Self {
        let shift = site_shift(level).max(REGION_SHIFT);
        Self::around(corner, width, shift, |x, z, step| land.region(x, z, step))
    }

    /// Bounds on the y of the ground's upper face.
    pub(super) fn heights(&self) -> [i64; 2] {
        span(self.nodes.iter().map(|region| region.heights()))
    }
}

impl Lattice<Site> {
    /// The sites under a chunk and a little beyond it. Those beyond have no steepness.
    pub(super) fn sites(land: &Land, regions: &Lattice<Region>, frame: Frame) -> Self {
        let (corner, shift) = (frame.corner(), site_shift(frame.level));
        let mut sites = Self::around(corner, frame.width(), shift, |x, z, step| {
            let (corners, at) = regions.square(x, z);
            land.site(Region::blend(corners, at), x, z, step)
        });
        let (side, run) = (sites.side, (2u32 << shift) as f32);
        for index in (1..side - 1).flat_map(|z| z * side + 1..(z + 1) * side - 1) {
            let rise = |by: usize| sites.nodes[index + by].height - sites.nodes[index - by].height;
            sites.nodes[index].steepness = steepness(rise(1), rise(side), run);
        }
        sites
    }

    /// Bounds on the y of the ground's upper face.
    pub(super) fn heights(&self) -> [i64; 2] {
        span(self.nodes.iter().map(|site| [site.height; 2]))
    }

    /// The site of a column inside the chunk.
    #[inline(always)]
    pub(super) fn inside(&self, x: i64, z: i64) -> Site {
        let (corners, at) = self.square(x, z);
        Site::blend(corners, at)
    }

    /// The site of a column up to four voxels outside the chunk, with a rougher steepness that
    /// every chunk agrees on.
    #[inline]
    pub(super) fn near(&self, x: i64, z: i64) -> Site {
        let (corners, at) = self.square(x, z);
        let [a, b, c, d] = corners.map(|site| site.height);
        let steepness = steepness(b - a + d - c, c - a + d - b, (2u32 << self.shift) as f32);
        Site { steepness, ..Site::blend(corners, at) }
    }
}

impl<T> Lattice<T> {
    /// Samples a square and one ring around it. Its corner and width are multiples of the spacing.
    fn around(
        corner: [i64; 2],
        width: i64,
        shift: u32,
        sample: impl Fn(i64, i64, f32) -> T,
    ) -> Self {
        let (step, side) = (1 << shift, (width >> shift) + 3);
        let origin = corner.map(|axis| axis - step);
        let mut nodes = Vec::with_capacity((side * side) as usize);
        for z in (0..side).map(|row| origin[1] + row * step) {
            nodes.extend((0..side).map(|column| sample(origin[0] + column * step, z, step as f32)));
        }
        Self { origin, shift, side: side as usize, nodes }
    }

    /// The four samples around a column, and its place between them.
    #[inline(always)]
    fn square(&self, x: i64, z: i64) -> ([&T; 4], [f32; 2]) {
        let share = 1.0 / (1 << self.shift) as f32;
        let place = |offset: i64| {
            let node = (offset as usize >> self.shift).min(self.side - 2);
            (node, (offset as i32 - ((node as i32) << self.shift)) as f32 * share)
        };
        let ((column, u), (row, v)) = (place(x - self.origin[0]), place(z - self.origin[1]));
        let nodes = &self.nodes[row * self.side + column..][..self.side + 2];
        ([&nodes[0], &nodes[1], &nodes[self.side], &nodes[self.side + 1]], [u, v])
    }
}

/// Sites are four voxels apart at full detail, and two cells apart from afar.
fn site_shift(level: u8) -> u32 {
    u32::from(level.max(1)) + 1
}

fn steepness(east: f32, south: f32, run: f32) -> f32 {
    (east * east + south * south) / (run * run)
}

/// The whole numbers around all of these ranges, with room for rounding.
fn span(ranges: impl Iterator<Item = [f32; 2]>) -> [i64; 2] {
    let [low, high] = ranges
        .fold([f32::MAX, f32::MIN], |all, range| [all[0].min(range[0]), all[1].max(range[1])]);
    [low as i64 - 2, high as i64 + 2]
}
