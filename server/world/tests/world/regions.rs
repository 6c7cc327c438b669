//! Protected regions, against each kind of operation and against a plain search.

use std::sync::Arc;

use voxhold_voxel::{Channel, ChunkPos, Clip, Dense, Filter, Pos, VoxelBox, WORLD_LIMIT};
use voxhold_world::history::{Rollback, Selection};
use voxhold_world::{Edit, Error, Op, Outcome, Region, Shape};

use crate::rig::{Rig, fill, set, with_id};

const OWNER: u32 = 7;

fn area(text: &str) -> VoxelBox {
    text.parse().unwrap()
}

fn protect(rig: &Rig, name: &str, area: VoxelBox, owners: &[u32]) {
    rig.world.protect(Region { name: name.into(), area, owners: owners.into() }).unwrap();
}

fn edit(rig: &Rig, author: u32, ops: impl Into<Vec<Op>>) -> Result<Outcome, Error> {
    rig.world.edit(Edit { author, ..Edit::new(ops.into()) })
}

fn is_protected<T>(result: Result<T, Error>) -> bool {
    match result {
        Ok(_) => false,
        Err(Error::Protected { .. }) => true,
        Err(other) => panic!("{other}"),
    }
}

#[test]
fn each_kind_of_operation_may_go_up_to_a_region_but_not_one_voxel_into_it() {
    let mut rig = Rig::new("void");
    protect(&rig, "home", area("10,10,10:20,20,20"), &[OWNER]);
    rig.restart();
    // Each reaches the region's lowest corner with a `step` of 1, and stops short with 0.
    let kinds = |step: i64| {
        let (corner, channel, filter, value) = (Pos::new(9 + step, 10, 10), 0, Filter::Any, 1);
        let below = VoxelBox::new(Pos::splat(-5), corner + Pos::splat(1));
        let sphere = Shape::Sphere { centre: Pos::new(7, 6, 10), radius: 4 + step as u32 };
        let clip = Arc::new(Clip::new([2, 1, 1], vec![1, 0], vec![0, 1]).unwrap());
        let voxels = Channel::from_dense(Dense::from_fn(|cell| (cell == corner.cell()).into()));
        [
            Op::set(corner, 1),
            Op::Set { channel: 1, at: corner, value, expect: None },
            Op::fill(below, 1),
            Op::Paint { channel, shape: Shape::Box(below), filter, value },
            Op::Paint { channel, shape: sphere, filter, value },
            Op::Paste { channel, at: corner, clip, filter: Filter::NonZero },
            Op::Copy { channel, from: area("15,15,15:16,16,16"), to: corner, filter },
            Op::Put { channel, chunk: ChunkPos::splat(0), voxels, filter: Filter::NonZero },
        ]
    };
    for (short, into) in kinds(0).into_iter().zip(kinds(1)) {
        let version = rig.world.version();
        let refused = edit(&rig, 0, [set([-99, 0, 0], 2), into.clone()]).unwrap_err();
        assert!(matches!(refused, Error::Protected { at, .. } if at == Pos::splat(10)), "{into:?}");
        assert_eq!((rig.world.version(), rig.block([-99, 0, 0])), (version, 0));
        edit(&rig, 0, [short]).unwrap();
        edit(&rig, OWNER, [into]).unwrap();
    }
    rig.world.unprotect("home").unwrap();
    rig.restart();
    edit(&rig, 0, [set([10, 10, 10], 2)]).unwrap();
}

#[test]
fn rollback_is_bound_only_where_it_would_write() {
    let rig = Rig::new("void");
    edit(&rig, 1, [set([0, 0, 0], 1), set([9, 9, 9], 1)]).unwrap();
    let rollback = |author, dry_run| {
        let selection = Selection::default();
        rig.world.rollback(&Rollback { selection, author, dry_run, partial: false })
    };
    protect(&rig, "between", area("1,1,1:9,9,9"), &[]);
    protect(&rig, "corner", area("9,9,9:10,10,10"), &[OWNER]);
    assert!(is_protected(rollback(0, true)) && is_protected(rollback(0, false)));
    assert_eq!(rollback(OWNER, false).unwrap().changed, 2);
}

#[test]
fn retry_of_an_edit_from_before_the_region_gets_its_first_outcome() {
    let rig = Rig::new("void");
    let first = rig.world.edit(with_id("a", [set([0, 0, 0], 1)])).unwrap();
    protect(&rig, "all", VoxelBox::WORLD, &[]);
    assert_eq!(rig.world.edit(with_id("a", [set([0, 0, 0], 1)])).unwrap(), first);
    assert!(is_protected(rig.world.edit(with_id("a", [set([0, 0, 0], 2)]))));
    assert!(is_protected(rig.world.edit(with_id("b", [set([WORLD_LIMIT; 3], 1)]))));
}

#[test]
fn many_overlapping_regions_agree_with_a_plain_search() {
    for origin in [0, WORLD_LIMIT - 200, -WORLD_LIMIT] {
        let (rig, mut random) = (Rig::new("void"), fastrand::Rng::with_seed(origin as u64));
        let some_box = |random: &mut fastrand::Rng| {
            let min = Pos::from([(); 3].map(|()| origin + random.i64(0..60)));
            VoxelBox::new(min, min + [(); 3].map(|()| random.i64(1..8)).into())
        };
        let mut refusals = 0;
        for _ in 0..600 {
            let name = random.u32(..300).to_string();
            if random.u8(..8) > 0 || rig.world.unprotect(&name).is_err() {
                protect(&rig, &name, some_box(&mut random), &[random.u32(..3), random.u32(..3)]);
            }
            let (author, boxes) = (random.u32(..3), [(); 2].map(|()| some_box(&mut random)));
            let expected = rig.world.regions().iter().any(|region| {
                let overlaps = boxes.iter().any(|area| area.intersection(region.area).is_some());
                overlaps && !region.owners.contains(&author)
            });
            let ops = boxes.map(|area| fill(area.min.into(), area.max.into(), 0));
            assert_eq!(is_protected(edit(&rig, author, ops)), expected);
            refusals += u32::from(expected);
        }
        assert!((50..550).contains(&refusals), "{refusals}");
    }
}
