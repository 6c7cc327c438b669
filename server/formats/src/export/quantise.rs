//! Fits colours into a small palette. Each entry is one of the colours given, so common ones, and
//! all of them if there is room, come through exactly.

use std::collections::BTreeMap;

type Color = [u8; 3];

/// At most `room` colours, up to 256, and the index among them of the nearest to each colour given.
pub fn quantise(weights: &BTreeMap<Color, u64>, room: usize) -> (Vec<Color>, BTreeMap<Color, u8>) {
    let mut palette = Vec::new();
    // Each colour's nearest entry so far, and how far off that is.
    let mut nearest = vec![(0, u64::from(u32::MAX)); weights.len()];
    while palette.len() < room.min(weights.len()) {
        // The square root lets a few bright voxels count against a mountain of near greys.
        let errors = weights
            .iter()
            .zip(&nearest)
            .map(|((&color, weight), (_, distance))| (distance * (weight.isqrt() + 1), color));
        let Some((_, worst)) = errors.max() else { break };
        for (&color, nearest) in weights.keys().zip(&mut nearest) {
            let distance = distance(color, worst);
            if distance < nearest.1 {
                *nearest = (palette.len() as u8, distance);
            }
        }
        palette.push(worst);
    }
    (palette, weights.keys().zip(nearest).map(|(&color, (index, _))| (color, index)).collect())
}

fn distance(a: Color, b: Color) -> u64 {
    a.into_iter().zip(b).map(|(a, b)| u64::from(a.abs_diff(b)).pow(2)).sum()
}
