//! How bodies move, a tick at a time. Among cubes it is all in whole numbers, so a client that knows
//! the same voxels predicts the server's result exactly.

use serde::{Deserialize, Serialize};
use voxhold_space::{Blockers, Point, PointBox, Topology, VOXEL};
use voxhold_voxel::Pos;

/// A player's box: 0.6 voxels wide and 1.8 high.
pub const PLAYER: Size = Size { half_width: 307, height: 1843 };
/// A dropped item's.
pub const ITEM: Size = Size { half_width: 128, height: 256 };
/// From a player's feet to its eyes.
pub const EYES: Point = Point::new(0, 1660, 0);
/// The fastest fall, in units a tick, as all speeds here are.
pub const TERMINAL_SPEED: i64 = 3 * VOXEL;

const WALK: i64 = 220;
const SPRINT: i64 = 290;
const SNEAK: i64 = 66;
const FLY: i64 = 560;
/// Clears 1.35 voxels.
const JUMP: i64 = 430;
const GRAVITY: i64 = 80;
const SWIM: i64 = 200;
const SINK: i64 = 100;
/// How fast a body that is inside something rises out of it.
const ESCAPE: i64 = VOXEL / 4;
/// The highest ledge that a walker steps onto, and the thinnest obstacle.
const STEP: i64 = VOXEL / 2;
/// The length of a heading at full speed.
const FULL: i64 = i8::MAX as i64;

/// What one voxel does to bodies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ground {
    /// Nothing.
    Open,
    /// Slows and buoys them.
    Liquid,
    /// Its lower half stops them.
    Slab,
    /// Stops them.
    Solid,
    /// It is absent or not loaded. It stops them, and one that is in it stays still.
    Missing,
}

/// The voxels that bodies move among.
pub trait Terrain {
    /// Their shape.
    fn topology(&self) -> Topology;

    /// What one of them does.
    fn ground(&mut self, at: Pos) -> Ground;
}

/// The extent of a body about the middle of its feet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Size {
    /// To each side.
    pub half_width: i64,
    /// Upwards.
    pub height: i64,
}

/// Something that moves.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Body {
    /// The middle of its feet.
    pub at: Point,
    /// In units a tick.
    pub velocity: Point,
    /// Whether it stands on something.
    pub on_ground: bool,
}

/// What a player does for one tick.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Input {
    /// East and south. A length of 127 is full speed, and more is no faster.
    pub heading: [i8; 2],
    /// Where it looks.
    pub look: Look,
    /// Jumps, or swims or flies upwards.
    pub jump: bool,
    /// Walks slowly and never off a ledge, or flies downwards.
    pub sneak: bool,
    /// Goes faster.
    pub sprint: bool,
    /// Flies, where that is allowed.
    pub fly: bool,
}

/// A direction of view, in 256ths of a turn.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Look {
    /// 0 is north and 64 is east.
    pub yaw: u8,
    /// 64 is straight up.
    pub pitch: i8,
}

/// A size of body in some terrain.
struct Mover<'a, T>(Size, &'a mut T);

impl Ground {
    /// What the voxel at `at` does, given the blockers.
    #[inline]
    pub fn under(self, blockers: &Blockers, at: Pos) -> Self {
        if self != Self::Missing && blockers.count(at) > 0 { Self::Solid } else { self }
    }
}

impl Input {
    /// The same, heading east and south at so much of full speed, from −1 to 1.
    pub fn towards(self, east: f32, south: f32) -> Self {
        Self { heading: [east, south].map(|share| (share * FULL as f32).round() as i8), ..self }
    }
}

impl Size {
    /// The space that a body takes with its feet at a point.
    #[inline]
    pub fn at(self, feet: Point) -> PointBox {
        let Self { half_width: half, height } = self;
        PointBox::new(feet - Point::new(half, 0, half), feet + Point::new(half, height, half))
    }
}

impl Body {
    /// A body at rest.
    pub fn at(at: Point) -> Self {
        Self { at, ..Self::default() }
    }

    /// Moves a player by one tick.
    pub fn step(&mut self, input: Input, may_fly: bool, terrain: &mut impl Terrain) {
        let mut mover = Mover(PLAYER, terrain);
        if self.escape(&mut mover) {
            return;
        }
        let (flies, swims) = (input.fly && may_fly, mover.is_in_liquid(self.at));
        let speed = match () {
            () if flies => FLY << u8::from(input.sprint),
            () if input.sneak => SNEAK,
            () if swims => WALK / 2,
            () if input.sprint => SPRINT,
            () => WALK,
        };
        let [east, south] = input.heading.map(i64::from);
        let squared = east * east + south * south;
        let length = (squared.isqrt() + i64::from(squared.isqrt().pow(2) < squared)).max(FULL);
        let kept_eighths = if self.on_ground || flies { 4 } else { 6 };
        let approach = |now: i64, wanted: i64| wanted + (now - wanted) * kept_eighths / 8;
        let Point { x, y, z } = self.velocity;
        let y = match () {
            () if flies => approach(y, speed * (i64::from(input.jump) - i64::from(input.sneak))),
            () if input.jump && self.on_ground => JUMP,
            () if input.jump && swims => SWIM,
            () => fallen(y, swims),
        };
        let (x, z) = (approach(x, east * speed / length), approach(z, south * speed / length));
        self.velocity = Point { x, y, z };
        self.travel(&mut mover, input.sneak && !flies);
    }

    /// Moves a dropped item by one tick. Returns whether it is now at rest.
    pub fn fall(&mut self, terrain: &mut impl Terrain) -> bool {
        let (mut mover, before) = (Mover(ITEM, terrain), self.at);
        if !self.escape(&mut mover) {
            let slowed = |speed: i64| speed * if self.on_ground { 4 } else { 7 } / 8;
            let Point { x, y, z } = self.velocity;
            self.velocity =
                Point::new(slowed(x), fallen(y, mover.is_in_liquid(self.at)), slowed(z));
            self.travel(&mut mover, false);
        }
        self.at == before && (self.on_ground || mover.touches_missing(self.at))
    }

    /// Lifts a body that is inside something. Returns whether it was.
    fn escape(&mut self, mover: &mut Mover<'_, impl Terrain>) -> bool {
        let is_stuck = mover.hits(self.at);
        if is_stuck {
            let lift = if mover.touches_missing(self.at) { 0 } else { ESCAPE };
            *self = Self::at(self.at + Point::new(0, lift, 0));
        }
        is_stuck
    }

    fn travel(&mut self, mover: &mut Mover<'_, impl Terrain>, keeps_footing: bool) {
        let mut velocity = self.velocity.to_array();
        let reached = mover.slide(self.at, 1, velocity[1]);
        let is_stopped = reached.y - self.at.y != velocity[1];
        (self.at, self.on_ground) = (reached, is_stopped && velocity[1] < 0);
        if is_stopped {
            velocity[1] = 0;
        }
        for axis in [0, 2] {
            let (from, speed) = (self.at, velocity[axis]);
            let gone = |to: Point| (to - from).to_array()[axis];
            let mut to = mover.slide(from, axis, speed);
            if gone(to) != speed && self.on_ground && mover.0 == PLAYER {
                let raised = mover.slide(from, 1, STEP);
                let over = mover.slide(raised, axis, speed);
                if gone(over).abs() > gone(to).abs() {
                    to = mover.slide(over, 1, from.y - over.y);
                }
            }
            if keeps_footing && self.on_ground && !mover.hits(to - Point::new(0, STEP + 1, 0)) {
                to = from;
            }
            self.at = to;
            if gone(to) != speed {
                velocity[axis] = 0;
            }
        }
        self.velocity = velocity.into();
    }
}

impl<T: Terrain> Mover<'_, T> {
    /// How far a body gets along one axis.
    #[inline]
    fn slide(&mut self, mut at: Point, axis: usize, mut distance: i64) -> Point {
        let moved = |at: Point, by: i64| {
            let mut offset = [0; 3];
            offset[axis] = by;
            at + offset.into()
        };
        while distance != 0 {
            let step = distance.clamp(-STEP, STEP);
            if self.hits(moved(at, step)) {
                // Halving finds the contact with any shape. Most bodies are in contact already.
                let (mut free, mut blocked, mut trial) = (0, step, step.signum());
                while (blocked - free).abs() > 1 {
                    *if self.hits(moved(at, trial)) { &mut blocked } else { &mut free } = trial;
                    trial = (free + blocked) / 2;
                }
                return moved(at, free);
            }
            (at, distance) = (moved(at, step), distance - step);
        }
        at
    }

    #[inline]
    fn hits(&mut self, feet: Point) -> bool {
        self.1.topology().any_overlapped(self.0.at(feet), |at| match self.1.ground(at) {
            Ground::Open | Ground::Liquid => false,
            Ground::Slab => feet.y < Point::from(at).y + STEP,
            Ground::Solid | Ground::Missing => true,
        })
    }

    /// Whether a missing voxel is in a body's space, or would be if it were lifted.
    fn touches_missing(&mut self, feet: Point) -> bool {
        let area = self.0.at(feet);
        let area = PointBox { max: area.max + Point::new(0, ESCAPE, 0), ..area };
        self.1.topology().any_overlapped(area, |at| self.1.ground(at) == Ground::Missing)
    }

    #[inline]
    fn is_in_liquid(&mut self, feet: Point) -> bool {
        self.1.ground(self.1.topology().voxel_of(feet)) == Ground::Liquid
    }
}

/// Whether a player with its feet at a point can reach a voxel.
pub fn reaches(feet: Point, voxel: Pos, topology: Topology) -> bool {
    let middle = topology.floor(voxel) + Point::new(0, VOXEL / 2, 0);
    (feet + EYES).is_within(crate::limits::REACH, middle)
}

fn fallen(speed: i64, swims: bool) -> i64 {
    (speed - GRAVITY).max(if swims { -SINK } else { -TERMINAL_SPEED })
}
