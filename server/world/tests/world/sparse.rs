use std::collections::BTreeMap;

use fastrand::Rng;
use voxhold_space::{Layout, Placement, Run, SparseSet, Topology};
use voxhold_voxel::{Answer, Filter, Pos, Query, VoxelBox, Width};
use voxhold_world::history::Rollback;
use voxhold_world::{ChannelSpec, Error, Op, Shape, WorldSpec};

use crate::rig::{Rig, fill, set};

const BOUNDS: VoxelBox = VoxelBox::new(Pos::splat(-5000), Pos::splat(5000));

fn spec() -> WorldSpec {
    let layout = Layout { sparse: true, topology: Topology::HexFlat, placement: None };
    let channels = vec![ChannelSpec { name: "tag".into(), width: Width::U8 }];
    WorldSpec { layout, channels, bounds: Some(BOUNDS), ..WorldSpec::new("main", "void") }
}

fn sparse() -> Rig {
    let mut rig = Rig::new("void");
    rig.worlds.delete("main").unwrap();
    rig.world = rig.worlds.create(spec()).unwrap();
    rig
}

fn voxels(area: &str) -> SparseSet {
    Run::rows(area.parse().unwrap()).collect()
}

#[test]
fn voxels_come_and_go_as_in_a_map_across_restarts() {
    let (mut rig, mut rng, mut all) = (sparse(), Rng::with_seed(1), BTreeMap::new());
    for round in 0..150 {
        let min = Pos::from([(); 3].map(|()| rng.i64(-6..2)));
        let area = VoxelBox::new(min, min + [(); 3].map(|()| rng.i64(1..7)).into());
        let (listed, had) = (Run::rows(area).collect(), all.len());
        match rng.u8(..5) {
            0 | 1 => {
                area.iter().for_each(|at| _ = all.entry(at).or_insert(0));
                assert_eq!(rig.world.add_voxels(0, &listed).unwrap(), (all.len() - had) as u64);
            }
            2 => {
                all.retain(|&at, _| !area.contains(at));
                assert_eq!(rig.world.remove_voxels(0, &listed).unwrap(), (had - all.len()) as u64);
            }
            _ => {
                let (block, is_whole) =
                    (rng.u32(1..4), area.iter().all(|at| all.contains_key(&at)));
                assert_eq!(rig.edit([Op::fill(area, block)]).is_ok(), is_whole);
                all.extend(area.iter().filter(|_| is_whole).map(|at| (at, block)));
            }
        }
        if round % 20 == 0 {
            rig.worlds.checkpoint().unwrap();
        } else if round % 11 == 0 {
            rig.restart();
        }
        let absent = rig.world.absent().unwrap();
        assert!(area.iter().all(|at| rig.block(at) == all.get(&at).copied().unwrap_or(absent)));
        assert!(rig.world.geometry().site().sparse.unwrap().iter().eq(all.keys().copied()));
        let count = rig.world.query(1, &Query::Count { area: BOUNDS, filter: Filter::Any });
        assert_eq!(count.unwrap().0, Answer::Count(all.len() as u128));
    }
    assert_eq!(rig.world.layout(), spec().layout);
}

#[test]
fn missing_voxels_take_no_edit_and_stop_no_ray() {
    let rig = sparse();
    let absent = rig.world.absent().unwrap();
    rig.world.add_voxels(0, &voxels("40,0,0:50,10,10")).unwrap();
    let tag = |at: [i64; 3]| Op::Set { channel: 1, at: at.into(), value: 7, expect: None };
    let shape = Shape::Sphere { centre: Pos::new(45, 5, 5), radius: 9 };
    let paint = |filter| Op::Paint { channel: 0, shape, filter, value: 1 };
    for op in [set([0; 3], 0), tag([0; 3]), fill([39, 0, 0], [50, 9, 9], 1), paint(Filter::Any)] {
        assert!(matches!(rig.edit([op]), Err(Error::Absent(_))));
    }
    assert!(matches!(rig.edit([set([40, 0, 0], absent)]), Err(Error::Invalid(_))));
    let existing = paint(Filter::NotEqual(absent.into()));
    assert_eq!(rig.edit([existing, tag([40, 0, 0])]).unwrap().changed, 1001);

    let (voxel, offset, direction) = (Pos::default(), [0.5; 3], [1.0, 0.0, 0.0]);
    let ray = Query::Ray { voxel, offset, direction, reach: 99.0, filter: Filter::NonZero };
    let (hit, _) = rig.world.query(0, &ray).unwrap();
    assert!(matches!(hit, Answer::Ray(Some(hit)) if hit.at == Pos::new(40, 0, 0)));

    rig.world.remove_voxels(0, &voxels("40,0,0:41,1,1")).unwrap();
    rig.world.add_voxels(0, &voxels("40,0,0:41,1,1")).unwrap();
    assert_eq!(rig.world.get(1, Pos::new(40, 0, 0)).unwrap().value, 0);
}

#[test]
fn rollback_stops_where_a_voxel_was_added_or_removed() {
    let rig = sparse();
    let tag = |x, value| Op::Set { channel: 1, at: Pos::new(x, 0, 0), value, expect: None };
    rig.world.add_voxels(0, &voxels("0,0,0:4,1,1")).unwrap();
    rig.edit([fill([0; 3], [4, 1, 1], 1), tag(0, 7), tag(1, 7), tag(2, 7)]).unwrap();
    let mut rollback = Rollback::default();
    rollback.selection.versions = rig.world.version() + 1..=u64::MAX;
    rig.world.remove_voxels(0, &voxels("1,0,0:3,1,1")).unwrap();
    rig.world.add_voxels(0, &voxels("2,0,0:3,1,1")).unwrap();
    rig.edit([set([2, 0, 0], 2), tag(2, 9), set([3, 0, 0], 2)]).unwrap();

    let absent = rig.world.absent().unwrap().into();
    let row =
        |channel| [0, 1, 2, 3].map(|x| rig.world.get(channel, Pos::new(x, 0, 0)).unwrap().value);
    assert_eq!(rig.world.rollback(&rollback).unwrap().changed, 3);
    assert_eq!((row(0), row(1)), ([1, absent, 0, 1], [7, 0, 0, 0]));
    assert_eq!(rig.world.rollback(&Rollback::default()).unwrap().changed, 3);
    assert_eq!((row(0), row(1)), ([0, absent, 0, 0], [0; 4]));
    assert_eq!(rig.world.geometry().site().count(), 3);
}

#[test]
fn one_outsider_refuses_the_list() {
    let rig = sparse();
    let listed = [Pos::splat(0), Pos::splat(5000)].into_iter().collect();
    assert!(matches!(rig.world.add_voxels(0, &listed), Err(Error::OutsideBounds { .. })));
    assert_eq!(rig.world.geometry().site().count(), 0);
}

#[test]
fn layouts_that_mean_nothing_are_refused() {
    let rig = Rig::new("void");
    let placement = Some(Placement { cell_size: 0.0, ..Placement::default() });
    for (spec, cause) in [
        (WorldSpec { bounds: None, ..spec() }, "needs bounds"),
        (WorldSpec { generator: "flat".into(), ..spec() }, "`void`"),
        (WorldSpec { layout: Layout { placement, ..Layout::default() }, ..spec() }, "size"),
    ] {
        assert!(rig.worlds.create(spec).is_err_and(|error| error.to_string().contains(cause)));
    }
    assert!(rig.world.add_voxels(0, &voxels("0,0,0:1,1,1")).is_err());
}
