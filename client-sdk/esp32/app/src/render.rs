//! Draws the scene with a ray for each pixel: sun and shadow, soft corners, water, clouds and haze.

use alloc::format;

use embedded_graphics::framebuffer::{Framebuffer, buffer_size};
use embedded_graphics::mono_font::MonoTextStyle;
use embedded_graphics::mono_font::ascii::FONT_5X8;
use embedded_graphics::pixelcolor::Rgb565;
use embedded_graphics::pixelcolor::raw::{BigEndian, RawU16};
use embedded_graphics::prelude::*;
use embedded_graphics::primitives::{PrimitiveStyle, Rectangle};
use embedded_graphics::text::{Baseline, Text};
use voxhold_voxel::{Class, Pos};

use crate::player::Player;
use crate::scene::{Scene, Shade};
use crate::trace::{Hit, ONE, VOXEL, Vector, trace};

/// The frame's width in pixels.
pub const WIDTH: usize = 160;
/// The frame's height in pixels.
pub const HEIGHT: usize = 128;

/// A picture, laid out as SPI displays take it.
pub type Frame =
    Framebuffer<Rgb565, RawU16, BigEndian, WIDTH, HEIGHT, { buffer_size::<Rgb565>(WIDTH, HEIGHT) }>;

/// Red, green and blue, from 0 to 255.
type Color = [i32; 3];

/// In pixels. It gives a view 75 degrees wide.
const FOCAL_LENGTH: i32 = 104;
/// Where haze hides everything. The scene's edge is never nearer.
const SIGHT: i32 = 44 * VOXEL;
const SHADOW_REACH: i32 = 20 * VOXEL;
const SUN: Vector = [8200, 12_400, 6900];
const ZENITH: Color = [78, 138, 226];
const HAZE: Color = [196, 219, 240];
/// How much each channel is lit, in 256ths: by the sky, and by the sun at full strength.
const SKYLIGHT: Color = [150, 164, 192];
const SUNLIGHT: Color = [176, 154, 104];

struct Painter<'a> {
    scene: &'a Scene,
    /// The low bits of the scene's origin, which keep patterns still as it moves.
    origin: Vector,
}

/// Draws what the player sees, with a ray for each square of `grain` pixels a side.
pub fn world(frame: &mut Frame, scene: &Scene, player: &Player, grain: usize) {
    let (eye, [ahead, right, up]) = (player.eye(scene.origin()), player.axes());
    let painter =
        Painter { scene, origin: scene.origin().to_array().map(|axis| axis as i32 & 0xffff) };
    let pixels = frame.data_mut().as_chunks_mut::<2>().0;
    for y in (0..HEIGHT).step_by(grain) {
        for x in (0..WIDTH).step_by(grain) {
            let across = (2 * x + grain) as i32 - WIDTH as i32;
            let (above, depth) = (HEIGHT as i32 - (2 * y + grain) as i32, 2 * FOCAL_LENGTH);
            let length = (256 * (across * across + above * above + depth * depth)).isqrt();
            let direction =
                each(|it| (ahead[it] * depth + right[it] * across + up[it] * above) * 16 / length);
            let color = painter.ray(eye, direction);
            // Ordered dithering hides the sky's bands.
            let dither = [0, 4, 6, 2][y % 2 * 2 + x % 2];
            let level =
                |value: i32, bits: i32| (value + (dither >> (bits - 5))).min(255) >> (8 - bits);
            let pixel = level(color[0], 5) << 11 | level(color[1], 6) << 5 | level(color[2], 5);
            for row in y..y + grain {
                pixels[row * WIDTH + x..][..grain].fill((pixel as u16).to_be_bytes());
            }
        }
    }
}

/// Draws the crosshair, the player's position and a notice.
pub fn overlay(frame: &mut Frame, feet: Option<Pos>, notice: &str) {
    let white = PrimitiveStyle::with_fill(Rgb565::WHITE);
    if let Some(Pos { x, y, z }) = feet {
        let centre = frame.bounding_box().center();
        for size in [Size::new(5, 1), Size::new(1, 5)] {
            let Ok(()) = Rectangle::with_center(centre, size).into_styled(white).draw(frame);
        }
        write(frame, &format!("{x} {y} {z}"), HEIGHT - 10);
    } else {
        let Ok(()) = frame.clear(Rgb565::BLACK);
    }
    for (number, line) in notice.as_bytes().chunks(WIDTH / 5 - 1).take(8).enumerate() {
        write(frame, &alloc::string::String::from_utf8_lossy(line), 2 + 9 * number);
    }
}

fn write(frame: &mut Frame, text: &str, top: usize) {
    for (offset, color) in [(1, Rgb565::new(4, 8, 6)), (0, Rgb565::WHITE)] {
        let (at, style) =
            (Point::new(3 + offset, top as i32 + offset), MonoTextStyle::new(&FONT_5X8, color));
        let Ok(_) = Text::with_baseline(text, at, style, Baseline::Top).draw(frame);
    }
}

impl Painter<'_> {
    fn ray(&self, eye: Vector, direction: Vector) -> Color {
        let Some(hit) = trace(self.scene, eye, direction, SIGHT, 0) else {
            return self.sky(direction);
        };
        let color = match self.scene.look(hit.shade).class {
            Class::Liquid => self.liquid(hit, direction),
            _ => self.surface(hit, direction, 0),
        };
        let far = hit.distance * 256 / SIGHT;
        match far * far / 256 * far / 256 * far / 256 {
            0 => color,
            haze => mix(color, gradient(direction), haze),
        }
    }

    fn sky(&self, direction: Vector) -> Color {
        let ([x, y, z], color) = (direction, gradient(direction));
        let cloudy = y > ONE / 16 && noise([(x * 48 / y + 5) >> 4, 7, (z * 48 / y + 9) >> 4]) < 60;
        if cloudy { mix(color, [255; 3], (y / 16 - ONE / 256).min(210)) } else { color }
    }

    /// What lies under the liquid, dimmed with depth, and the sky in its surface.
    fn liquid(&self, hit: Hit, direction: Vector) -> Color {
        const CLEAR_DEPTH: i32 = 7 * VOXEL;
        let own = self.scene.look(hit.shade).color.map(i32::from);
        let bed = trace(self.scene, hit.point, direction, CLEAR_DEPTH, hit.shade);
        let color = bed.map_or(own, |bed| {
            mix(self.surface(bed, direction, hit.shade), own, 96 + bed.distance * 160 / CLEAR_DEPTH)
        });
        let (grazing, [x, _, z]) = (256 - direction[1].abs() / 64, self.fixed(hit.point));
        let ripple = noise([x >> 7, 0, z >> 6]) / 12;
        let mirrored = self.sky([direction[0], direction[1].abs(), direction[2]]);
        mix(color, mirrored, grazing * grazing / 256 * grazing / 560 + ripple)
    }

    fn surface(
        &self,
        Hit { shade, point, axis, distance }: Hit,
        direction: Vector,
        medium: Shade,
    ) -> Color {
        let (look, outward) = (self.scene.look(shade), if direction[axis] < 0 { 1 } else { -1 });
        let mut front = point;
        front[axis] += outward;
        let facing = SUN[axis] * outward / 64;
        let is_lit = facing > 0 && trace(self.scene, front, SUN, SHADOW_REACH, medium).is_none();
        let (sun, sky) = (if is_lit { facing } else { 0 }, [216, 208 + 48 * outward, 236][axis]);

        // Each voxel has a tone of its own, and a grain that fades before it would shimmer.
        let point = self.fixed(point);
        let roughness = if look.class == Class::SeeThrough { 80 } else { 26 };
        let grain = (noise(each(|it| point[it] >> 6)) - 128) * roughness / (256 + distance / 24);
        let tone = 256 + (noise(each(|it| point[it] >> 8)) - 128) / 12 + grain;
        let tone = tone * self.openness(front, axis) / 256;
        each(|it| {
            let light = (SKYLIGHT[it] * sky + SUNLIGHT[it] * sun) / 256;
            (i32::from(look.color[it]) * light * tone / 65_536).min(255)
        })
    }

    /// How little the blocks beside a point on a face shade it, in 256ths.
    fn openness(&self, front: Vector, axis: usize) -> i32 {
        let toward = |axis: usize| {
            let (off_centre, mut step) = ((front[axis] & (VOXEL - 1)) * 2 - (VOXEL - 1), [0; 3]);
            step[axis] = off_centre.signum();
            (step, off_centre.abs())
        };
        let ((u, near_u), (v, near_v)) = (toward((axis + 1) % 3), toward((axis + 2) % 3));
        let shading = |step: Vector, nearness: i32| {
            let shade = self.scene.get(each(|it| (front[it] >> 8) + step[it])).map_or(0, |it| it.0);
            if matches!(self.scene.look(shade).class, Class::Air | Class::Liquid) {
                0
            } else {
                nearness
            }
        };
        let corner = shading(each(|it| u[it] + v[it]), near_u * near_v / 256);
        256 - (shading(u, near_u) + shading(v, near_v)).max(corner) * 80 / 256
    }

    /// A point of the scene, counted from somewhere that doesn't move with it.
    fn fixed(&self, point: Vector) -> Vector {
        each(|it| point[it] + self.origin[it] * VOXEL)
    }
}

/// The sky without its clouds.
fn gradient(direction: Vector) -> Color {
    mix(HAZE, ZENITH, (direction[1] / 30).clamp(0, 256))
}

/// From `from` at 0 to `to` at 256.
#[inline(always)]
fn mix(from: Color, to: Color, part: i32) -> Color {
    each(|it| from[it] + (((to[it] - from[it]) * part) >> 8))
}

/// From 0 to 255.
#[inline(always)]
fn noise([x, y, z]: Vector) -> i32 {
    let mixed =
        x.wrapping_mul(0x2c1b_3c6d) ^ y.wrapping_mul(0x297a_2d39) ^ z.wrapping_mul(0x1b87_3593);
    (mixed ^ mixed >> 15).wrapping_mul(0x2545_f491) >> 24 & 255
}

/// As `array::from_fn`, which a build for size doesn't inline.
#[inline(always)]
fn each(part: impl Fn(usize) -> i32) -> [i32; 3] {
    [part(0), part(1), part(2)]
}
