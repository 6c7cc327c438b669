//! Horizons tile space, and covers tell which chunks overlap.

use voxhold_proto::payload::stamps::{self, Stamp};
use voxhold_proto::{Area, ChunkSet, Cover, ErrorCode, Horizon, Refinement};
use voxhold_voxel::lod::LodPos;
use voxhold_voxel::{ChunkPos, Pos, WORLD_LIMIT};

fn refined(horizon: Horizon, before: &Cover) -> Refinement {
    let mut out = Refinement::default();
    horizon.refine(before, &mut out);
    out
}

fn has(cover: &Cover, pos: LodPos) -> bool {
    let chunks = ChunkSet::from(pos);
    cover.mask(chunks.region) & chunks.mask != 0
}

#[test]
fn every_voxel_in_reach_is_in_exactly_one_chunk_of_a_fitting_level() {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut before = Cover::default();
    for _ in 0..20 {
        let centre = Pos::from([(); 3].map(|()| rng.i64(-100..100)));
        let horizon = Horizon { centre, detail: rng.u32(32..140), radius: rng.u32(140..5000) };
        let Refinement { leaves, nodes } = refined(horizon, &before);
        for _ in 0..500 {
            let reach = i64::from(horizon.radius) >> rng.u8(..6);
            let step = Pos::from([(); 3].map(|()| rng.i64(-reach..=reach)));
            let distance = step.to_array().iter().map(|axis| axis * axis).sum::<i64>().isqrt() + 1;
            let levels =
                (0..=16).filter(|&level| has(&leaves, LodPos::containing(level, centre + step)));
            match levels.collect::<Vec<_>>()[..] {
                [] => assert!(distance > horizon.radius.into()),
                [0] => {}
                [level] => assert!(distance > i64::from(horizon.detail) << (level - 1)),
                _ => panic!("{step} is in several chunks"),
            }
        }
        before = nodes;
    }
}

#[test]
fn pacing_over_a_border_changes_nothing_after_the_first_step() {
    let at = |x| Horizon { centre: Pos::new(x, 0, 0), detail: 128, radius: 4096 };
    let there = refined(at(0), &refined(at(-1), &Cover::default()).nodes);
    assert_eq!(refined(at(-1), &there.nodes).leaves, there.leaves);
    assert_ne!(refined(at(-1), &Cover::default()).leaves, there.leaves);
}

#[test]
fn parent_stands_in_until_all_below_it_is_there() {
    let parent = LodPos::new(2, ChunkPos::new(-1, 0, 3));
    let [first, others @ ..] = parent.children();
    let mut pieces: Vec<_> = others.into_iter().chain(first.children()).collect();
    let cover = |pieces: &[LodPos]| pieces.iter().map(|&pos| pos.into()).collect::<Cover>();
    assert_eq!(cover(&[&pieces[..], &[parent]].concat()).finest(), cover(&pieces));
    let missing = pieces.pop().unwrap();
    assert_eq!(cover(&[&pieces[..], &[parent]].concat()).finest(), cover(&[parent]));

    let overlap = cover(&[first]).overlap(2);
    let overlaps = [parent, first, missing, others[0]].map(|pos| overlap.of(pos.into()) != 0);
    assert_eq!(overlaps, [true, true, true, false]);
}

#[test]
fn horizons_stop_at_the_edge_of_the_world_and_at_their_limits() {
    let edge = Horizon { centre: Pos::splat(WORLD_LIMIT), detail: 0, radius: 32 << 16 };
    Area::check_view(&[edge.into()]).unwrap();
    let stamps: Vec<_> =
        Area::from(edge).sets().map(|chunks| Stamp { chunks, version: 1, bytes: 0 }).collect();
    assert!(stamps.iter().flat_map(|stamp| stamp.chunks.lods()).all(LodPos::is_valid));
    let payload = stamps::write(stamps.clone(), usize::MAX).next().unwrap();
    assert_eq!(stamps::read(&payload).collect::<Result<Vec<_>, _>>(), Ok(stamps));

    for (detail, radius) in [(0, u32::MAX), (u32::MAX, u32::MAX), (1000, 4000)] {
        let area = Horizon { centre: Pos::default(), detail, radius }.into();
        assert_eq!(Area::check_view(&[area]).unwrap_err().code, ErrorCode::TooLarge);
    }
}
