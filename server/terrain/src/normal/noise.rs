//! Gradient noise that is the same on every platform and as smooth at the world's edge as at its
//! centre.
//!
//! A position becomes a lattice coordinate in wrapping 32.32 fixed point, so distance costs no
//! precision. Only the fraction becomes a float, and floats see only `+`, `-`, `*` and `/`.

use std::array::from_fn;

use crate::random::stir;

/// Octaves of noise in the plane, each about half the size of the last and turned its own way.
pub(super) struct Fractal<const N: usize> {
    octaves: [Octave; N],
    gain: f32,
}

/// One octave of noise in space.
pub(super) struct Volume {
    plane: Octave,
    rise: i64,
    phase: i64,
}

struct Octave {
    wavelength: f32,
    /// Lattice cells per voxel, along and across the turned axis.
    turn: [i64; 2],
    phase: [i64; 2],
}

/// One lattice cell in fixed point.
const CELL: f32 = (1u64 << 32) as f32;
/// Not quite a half, so that the octaves' lattices never line up.
const SHRINK: f32 = 0.48;
const PRIMES: [u32; 4] = [0x9e37_79b1, 0x85eb_ca77, 0xc2b2_ae3d, 0x27d4_eb2f];

impl<const N: usize> Fractal<N> {
    /// Octaves from `wavelength` voxels down, each `gain` times as strong as the last.
    pub(super) fn new(seed: u64, mut wavelength: f32, gain: f32) -> Self {
        let octaves = from_fn(|index| {
            let octave = Octave::new(stir(seed, index as u64), wavelength);
            wavelength *= SHRINK;
            octave
        });
        Self { octaves, gain }
    }

    /// Rolling noise from -1 to 1, without the octaves that samples `step` apart would miss.
    #[inline]
    pub(super) fn at(&self, x: i64, z: i64, step: f32) -> f32 {
        let (mut sum, mut strength) = (0.0, 1.0);
        for octave in self.visible(step) {
            sum += strength * octave.at(x, z);
            strength *= self.gain;
        }
        sum.clamp(-1.0, 1.0)
    }

    /// Sharp crests from 0 to 1. Detail gathers on the crests and leaves the valleys smooth.
    #[inline]
    pub(super) fn ridges(&self, x: i64, z: i64, step: f32) -> f32 {
        let (mut sum, mut strength) = (0.0, 1.0 - self.gain);
        for octave in self.visible(step) {
            let crest = 1.0 - octave.at(x, z).abs();
            sum += strength * crest * crest;
            strength *= self.gain * (0.5 + crest).min(1.0);
        }
        sum.min(1.0)
    }

    fn visible(&self, step: f32) -> impl Iterator<Item = &Octave> {
        let rest = self.octaves[1..].iter().take_while(move |octave| octave.wavelength >= step);
        self.octaves[..1].iter().chain(rest)
    }
}

impl Volume {
    /// Noise whose features are `width` voxels across and `height` tall.
    pub(super) fn new(seed: u64, width: f32, height: f32) -> Self {
        let (rise, phase) = ((CELL / height) as i64, stir(seed, 3) as i64);
        Self { plane: Octave::new(seed, width), rise, phase }
    }

    /// The noise, from about -1 to 1, at `N` heights `step` apart from `y` up.
    #[inline]
    pub(super) fn column<const N: usize>(&self, [x, y, z]: [i64; 3], step: i64) -> [f32; N] {
        let (corners, [u, v]) = self.plane.locate(x, z);
        let ease = [fade(u), fade(v)];
        // Within one level of the lattice, the noise is a line in the height: offset and slope.
        let level = |cell: u32| {
            let slopes = corners.map(|corner| gradient(corner ^ cell.wrapping_mul(PRIMES[2])));
            [blend(dots(slopes, u, v), ease), blend(slopes.map(|slope| slope[2]), ease)]
        };
        let place = |y: i64| split(y.wrapping_mul(self.rise).wrapping_add(self.phase));
        let mut held = place(y).0;
        let (mut below, mut above) = (level(held), level(held.wrapping_add(1)));
        from_fn(|index| {
            let (cell, w) = place(y + index as i64 * step);
            while held != cell {
                held = held.wrapping_add(1);
                (below, above) = (above, level(held.wrapping_add(1)));
            }
            lerp(below[0] + below[1] * w, above[0] + above[1] * (w - 1.0), fade(w))
        })
    }
}

impl Octave {
    fn new(seed: u64, wavelength: f32) -> Self {
        // A point of the unit circle from the tangent of half its angle, as sines differ by platform.
        let tangent = f32::from(stir(seed, 0) as i16) / 32768.0;
        let scale = CELL / wavelength / (1.0 + tangent * tangent);
        let turn = [1.0 - tangent * tangent, 2.0 * tangent].map(|part| (part * scale) as i64);
        Self { wavelength, turn, phase: [1, 2].map(|salt| stir(seed, salt) as i64) }
    }

    #[inline(always)]
    fn at(&self, x: i64, z: i64) -> f32 {
        let (corners, [u, v]) = self.locate(x, z);
        blend(dots(corners.map(gradient), u, v), [fade(u), fade(v)])
    }

    /// The keys of the four lattice points around a position, and its place between them.
    #[inline(always)]
    fn locate(&self, x: i64, z: i64) -> ([u32; 4], [f32; 2]) {
        let [cos, sin] = self.turn;
        let along = |a: i64, b: i64, phase: i64| {
            split(x.wrapping_mul(a).wrapping_add(z.wrapping_mul(b)).wrapping_add(phase))
        };
        let ((i, u), (j, v)) = (along(cos, sin, self.phase[0]), along(-sin, cos, self.phase[1]));
        let (i0, j0) = (i.wrapping_mul(PRIMES[0]), j.wrapping_mul(PRIMES[1]));
        let (i1, j1) = (i0.wrapping_add(PRIMES[0]), j0.wrapping_add(PRIMES[1]));
        ([i0 ^ j0, i1 ^ j0, i0 ^ j1, i1 ^ j1], [u, v])
    }
}

#[inline(always)]
pub(super) fn lerp(from: f32, to: f32, share: f32) -> f32 {
    from + (to - from) * share
}

/// Interpolates between four corners, listed with the first axis fastest.
#[inline(always)]
pub(super) fn blend([a, b, c, d]: [f32; 4], [u, v]: [f32; 2]) -> f32 {
    lerp(lerp(a, c, v), lerp(b, d, v), u)
}

/// Eases from 0 where `value` is `from` to 1 where it is `to`.
#[inline(always)]
pub(super) fn ramp(value: f32, from: f32, to: f32) -> f32 {
    fade(((value - from) * (1.0 / (to - from))).clamp(0.0, 1.0))
}

#[inline(always)]
fn fade(t: f32) -> f32 {
    t * t * (3.0 - 2.0 * t)
}

/// A fixed-point coordinate's cell and fraction.
#[inline(always)]
fn split(fixed: i64) -> (u32, f32) {
    ((fixed >> 32) as u32, (fixed as u32 >> 8) as f32 / (1 << 24) as f32)
}

/// The height that each corner's slope gives to the point `u`, `v`.
#[inline(always)]
fn dots(slopes: [[f32; 4]; 4], u: f32, v: f32) -> [f32; 4] {
    let (us, vs) = ([u, u - 1.0, u, u - 1.0], [v, v, v - 1.0, v - 1.0]);
    from_fn(|corner| slopes[corner][0] * us[corner] + slopes[corner][1] * vs[corner])
}

/// One of sixteen slopes: two parts in the plane, one upward, and padding.
#[inline(always)]
fn gradient(key: u32) -> [f32; 4] {
    const SLOPES: [[f32; 4]; 16] = {
        const COSINES: [f32; 8] = [1.37, 1.16, 0.78, 0.27, -0.27, -0.78, -1.16, -1.37];
        let mut slopes = [[0.0; 4]; 16];
        let mut index = 0;
        while index < 16 {
            let sine = COSINES[(index + 4) % 8].abs() * if index < 8 { 1.0 } else { -1.0 };
            slopes[index] =
                [COSINES[index % 8], sine, COSINES[(index * 3 + index / 8 * 5) % 8], 0.0];
            index += 1;
        }
        slopes
    };
    SLOPES[((key ^ key >> 15).wrapping_mul(PRIMES[3]) >> 28) as usize]
}
