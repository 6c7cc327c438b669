use fastrand::Rng;
use voxhold_rules::motion::{Body, Ground, Input, PLAYER, Terrain};
use voxhold_space::{Point, Topology, VOXEL};
use voxhold_voxel::Pos;

struct Land<F>(Topology, F);

impl<F: Fn(Pos) -> Ground> Terrain for Land<F> {
    fn topology(&self) -> Topology {
        self.0
    }

    fn ground(&mut self, at: Pos) -> Ground {
        self.1(at)
    }
}

/// Where three seconds of heading east lead, on a floor that from x = 2 on is `beyond`.
fn east(input: Input, may_fly: bool, beyond: impl Fn(i64) -> Ground) -> Point {
    let ground = |at: Pos| if at.x < 2 { floor(0)(at.y) } else { beyond(at.y) };
    let mut body = Body::at(Point::floor_of(Pos::default()));
    (0..60).for_each(|_| body.step(input, may_fly, &mut Land(Topology::Cube, ground)));
    body.at
}

fn floor(height: i64) -> impl Fn(i64) -> Ground {
    move |y| if y < height { Ground::Solid } else { Ground::Open }
}

#[test]
fn gaits_have_their_speeds_and_a_diagonal_is_no_faster() {
    let walk = Input::default().towards(1.0, 0.0);
    let voxels = |input, may_fly| east(input, may_fly, floor(0)).voxel();
    assert_eq!(voxels(walk, false).x, 13);
    assert_eq!(voxels(Input { sprint: true, ..walk }, false).x, 17);
    assert_eq!(voxels(Input { sneak: true, ..walk }, false).x, 4);
    assert_eq!(voxels(walk.towards(9.0, 9.0), false), Pos::new(9, 0, 9));
    let soar = Input { fly: true, jump: true, ..walk };
    assert!(voxels(soar, true).y > 30 && voxels(soar, false).y < 2);
}

#[test]
fn walker_climbs_a_slab_jumps_one_block_and_not_two() {
    let (walk, wall) = (Input::default().towards(1.0, 0.0), 2 * VOXEL - PLAYER.half_width);
    let jump = Input { jump: true, ..walk };
    assert_eq!(east(walk, false, |y| if y == 0 { Ground::Slab } else { floor(0)(y) }).y, VOXEL / 2);
    assert_eq!((east(walk, false, floor(1)).x, east(jump, false, floor(2)).x), (wall, wall));
    assert!(east(jump, false, floor(1)).x > 5 * VOXEL);
    assert_eq!(east(jump, false, |_| Ground::Missing).x, wall);
}

#[test]
fn sneaker_stops_at_a_ledge_and_a_swimmer_stays_up() {
    let walk = Input::default().towards(1.0, 0.0);
    let stopped = east(Input { sneak: true, ..walk }, false, floor(-1));
    assert!(stopped.y == 0 && stopped.x > 2 * VOXEL);
    assert_eq!(east(walk, false, floor(-9)).y, -9 * VOXEL);
    let sea = |y| if y < 0 { Ground::Liquid } else { Ground::Open };
    assert!(east(Input { jump: true, ..walk }, false, sea).y > -VOXEL / 2);
}

#[test]
fn no_input_takes_a_body_into_a_block_of_any_shape() {
    for topology in [Topology::Cube, Topology::HexPointy, Topology::HexFlat] {
        let is_solid = |at: Pos| {
            let seed = (at.x * 7919 + at.y * 104_729 + at.z * 1_299_709) as u64;
            at.y < -3 || (at.y < 6 && Rng::with_seed(seed).u8(..12) == 0)
        };
        let mut land = Land(topology, |at| if is_solid(at) { Ground::Solid } else { Ground::Open });
        let (mut rng, mut body) = (Rng::with_seed(1), Body::at(Point::new(0, 60 * VOXEL, 0)));
        for _ in 0..150 {
            let [jump, sneak, sprint, fly] = [(); 4].map(|()| rng.u8(..4) == 0);
            let input = Input {
                heading: [rng.i8(..), rng.i8(..)],
                jump,
                sneak,
                sprint,
                fly,
                ..Input::default()
            };
            for _ in 0..8 {
                body.step(input, true, &mut land);
                assert!(!topology.any_overlapped(PLAYER.at(body.at), is_solid));
            }
        }
        assert!(body.at.y < 20 * VOXEL, "it came down among the blocks");
    }
}

#[test]
fn buried_item_rises_and_comes_to_rest() {
    let mut body = Body::at(Point::new(500, -3 * VOXEL, 500));
    assert!((0..40).any(|_| body.fall(&mut Land(Topology::Cube, |at: Pos| floor(0)(at.y)))));
    assert_eq!(body.at.y, 0);
}
