//! A body two voxels tall that walks, climbs single steps, falls and floats.

use voxhold_client_core::{Arena, Session};
use voxhold_voxel::{Class, Filter, Pos, Ray, RayHit, VoxelBox, Voxels, Window};

use crate::Buttons;
use crate::trace::{ONE, VOXEL, Vector};

const HEADINGS: i32 = 32;
/// In 256ths of a voxel.
const STRIDE: i32 = 110;
const EYE_HEIGHT: i64 = 415;
/// The sine and cosine of how far the player looks down, which is 12 degrees.
const PITCH: (i32, i32) = (3406, 16026);
/// How far away the player can edit, in voxels.
const REACH: f64 = 10.0;
const WINDOW_SIDE: usize = 7;

pub struct Player {
    /// The middle of the feet, in 256ths of a voxel.
    at: Pos,
    heading: i32,
    /// The class of each voxel near by, so that a step decodes next to nothing.
    near: Window<Option<Class>, [Option<Class>; WINDOW_SIDE.pow(3)]>,
}

impl Player {
    pub fn new(feet: Pos) -> Self {
        let at = feet.map(|axis| axis.saturating_mul(VOXEL.into())) + Pos::new(128, 0, 128);
        let near = Window::over(WINDOW_SIDE, None, [None; WINDOW_SIDE.pow(3)]);
        Self { at, heading: 0, near: near.expect("the buffer is a cube of that side") }
    }

    pub fn feet(&self) -> Pos {
        voxel(self.at)
    }

    pub fn body(&self) -> VoxelBox {
        VoxelBox::new(self.feet(), self.feet() + Pos::new(1, 2, 1))
    }

    /// The eye, in 256ths of a voxel from the corner of `origin`.
    pub fn eye(&self, origin: Pos) -> Vector {
        let eye = self.at + Pos::new(0, EYE_HEIGHT, 0) - origin.map(|axis| axis << 8);
        eye.to_array().map(|axis| axis as i32)
    }

    /// The directions ahead, to the right and up.
    pub fn axes(&self) -> [Vector; 3] {
        let ([x, z], (sine, cosine)) = (self.facing(), PITCH);
        [
            [x * cosine / ONE, -sine, z * cosine / ONE],
            [-z, 0, x],
            [x * sine / ONE, cosine, z * sine / ONE],
        ]
    }

    pub fn invalidate(&mut self, area: VoxelBox) {
        self.near.invalidate(area);
    }

    /// Says whether the player moved or turned.
    pub fn step(&mut self, session: &Session<Arena>, buttons: Buttons) -> bool {
        let before = (self.at, self.heading);
        // What can't be read stays unknown, and the player waits for it.
        _ = self.near.follow(session, self.feet(), |id| Some(session.class(id as u32)));
        self.heading = (self.heading + i32::from(buttons.right) - i32::from(buttons.left))
            .rem_euclid(HEADINGS);
        let up = Pos::new(0, VOXEL.into(), 0);
        if self.class(self.at).is_some_and(is_firm) {
            self.at = self.at + up;
        } else if self.class(self.at - up) == Some(Class::Air) {
            self.at = self.at - up;
        } else if buttons.forward {
            // One axis at a time, so that the player slides along walls.
            let [x, z] = self.facing().map(|axis| i64::from(axis * STRIDE / ONE));
            for stride in [Pos::new(x, 0, 0), Pos::new(0, 0, z)] {
                let margin = stride.map(|axis| 64 * axis.signum());
                let is_free = |at: Pos| self.class(at).is_some_and(|class| !is_firm(class));
                let fits = |&at: &Pos| {
                    [at, at + up, at + margin, at + margin + up].into_iter().all(is_free)
                };
                let next =
                    [self.at + stride, self.at + stride + up + margin].into_iter().find(fits);
                self.at = next.unwrap_or(self.at);
            }
        }
        before != (self.at, self.heading)
    }

    /// The block in the crosshair.
    pub fn target(&self, session: &Session<Arena>) -> Option<RayHit> {
        let offset = self.eye(self.feet()).map(|axis| f64::from(axis) / f64::from(VOXEL));
        let ray = Ray::from_voxel(self.feet(), offset, self.axes()[0].map(f64::from), REACH);
        session.cast(ray.ok()?, Filter::NonZero).ok()?
    }

    fn class(&self, at: Pos) -> Option<Class> {
        self.near.get(voxel(at)).flatten()
    }

    /// East and south. Heading 0 is north.
    fn facing(&self) -> [i32; 2] {
        [sine(self.heading), -sine(self.heading + HEADINGS / 4)]
    }
}

fn voxel(at: Pos) -> Pos {
    at.map(|axis| axis >> 8)
}

fn is_firm(class: Class) -> bool {
    matches!(class, Class::Solid | Class::SeeThrough)
}

/// Bhaskara's approximation, which is within 0.002.
fn sine(heading: i32) -> i32 {
    let half = HEADINGS / 2;
    let arch = heading % half * (half - heading % half);
    let sine = 16 * arch * ONE / (5 * half * half - 4 * arch);
    if heading % HEADINGS < half { sine } else { -sine }
}
