//! Lights a surface from the north-west.
//!
//! A pixel depends only on cells to its north and west, at most a chunk away, so tiles join without
//! seams when each is given that border.

use voxhold_voxel::CHUNK_SIDE;

use super::TILE_PIXELS;
use super::surface::Surface;

/// The distances in cells over which slopes are taken, and the weight of each. The short one shows
/// single steps, and the long ones the lie of the land.
const SLOPES: [(usize, f32); 3] = [(1, 0.07), (2, 0.10), (4, 0.16)];
/// The sun's rise for each cell of a diagonal.
const SUN: f32 = 1.1;
/// The longest shadow, in cells.
const SHADOW_CELLS: usize = 12;
/// How much of the light a full shadow takes.
const SHADOW: f32 = 0.22;

/// The pixels of the tile in the south-east corner of `surface`: red, green, blue and alpha.
pub(super) fn shade(surface: &Surface) -> Vec<[u8; 4]> {
    let Surface { width, spots } = surface;
    let pixel = |index: usize| {
        let spot = spots[index];
        let Some(height) = spot.height else { return [0; 4] };
        // The void casts no shadow, and makes no cliff.
        let above = |back: usize| spots[index - back].height.map_or(0, |it| it - height) as f32;

        let slope = |&(cells, weight): &(usize, f32)| {
            let rise = -(above(cells) + above(cells * width)) / cells as f32;
            weight * 2.0 * rise / (1.0 + rise.abs())
        };
        let overhang = |cells: usize| above(cells * (width + 1)) / cells as f32 - SUN;
        let shadow = (1..=SHADOW_CELLS).map(overhang).fold(0.0, f32::max).min(1.0);
        let relief: f32 = SLOPES.iter().map(slope).sum();
        // Lit slopes gain less than the others lose, so that snow and sand keep their shape.
        let light =
            (0.95 + relief * if relief > 0.0 { 0.4 } else { 0.7 }) * (1.0 - SHADOW * shadow);

        let opacity = 1.0 - spot.clarity;
        let [red, green, blue] = spot.color.map(|part| (part / opacity * light) as u8);
        [red, green, blue, (opacity * 255.0) as u8]
    };
    let span = || CHUNK_SIDE..CHUNK_SIDE + TILE_PIXELS;
    span().flat_map(|z| span().map(move |x| z * width + x)).map(pixel).collect()
}
