use voxhold_voxel::{Answer, Filter, Pos, Query, VoxelBox, Voxels, WORLD_LIMIT};
use voxhold_world::{ErrorKind, limits};

use crate::rig::{Rig, fill, set};

fn cube(half: i64) -> VoxelBox {
    VoxelBox::new(Pos::splat(-half), Pos::splat(half))
}

#[test]
fn empty_space_of_any_size_costs_next_to_nothing() {
    let rig = Rig::new("void");
    let far = Pos::new(WORLD_LIMIT, -WORLD_LIMIT, 12_345_678_901);
    rig.edit([set(far.into(), 2), fill([-40; 3], [40; 3], 1)]).unwrap();
    let ask = |query| rig.world.query(0, &query).unwrap().0;
    for _ in 0..2 {
        assert_eq!(
            ask(Query::Count { area: cube(1 << 40), filter: Filter::NonZero }),
            Answer::Count(80 * 80 * 80)
        );
        let Answer::Hits(hits) =
            ask(Query::Hits { area: VoxelBox::WORLD, filter: Filter::Equal(2), limit: 5 })
        else {
            panic!()
        };
        assert_eq!((hits.found.len(), hits.found[0].at, hits.more), (1, far, false));
        let nearest = ask(Query::Nearest {
            centre: Pos::new(1 << 30, 0, 0),
            radius: u64::MAX,
            filter: Filter::NonZero,
        });
        assert!(matches!(nearest, Answer::Nearest(Some(hit)) if hit.at == Pos::new(39, 0, 0)));
        rig.world.checkpoint().unwrap();
    }
}

#[test]
fn too_much_work_is_refused_before_any_chunk_is_read() {
    let rig = Rig::new("normal");
    let (filter, limit) = (Filter::Any, limits::QUERY_HITS + 1);
    for query in [
        Query::Histogram { area: cube(5000), filter },
        Query::Count { area: cube(1 << 40), filter },
        Query::Copy { area: cube(500) },
        Query::Hits { area: cube(1), filter, limit },
    ] {
        assert_eq!(rig.world.query(0, &query).unwrap_err().kind(), ErrorKind::Limit, "{query:?}");
    }
    assert_eq!(rig.world.stats().resident_chunks, 0);
    let untouched =
        rig.world.query(1, &Query::Any { area: cube(1 << 40), filter: Filter::NonZero });
    assert_eq!(untouched.unwrap().0, Answer::Any(false));
}

#[test]
fn ray_finds_the_ground_and_a_view_stays_at_its_version() {
    let rig = Rig::new("normal");
    let spawn = rig.world.spawn();
    let (voxel, direction) = (spawn + Pos::new(0, 2000, 0), [0.0, -1.0, 0.0]);
    let ray =
        Query::Ray { voxel, offset: [0.5; 3], direction, reach: 5000.0, filter: Filter::NonZero };
    let (Answer::Ray(Some(hit)), 0) = rig.world.query(0, &ray).unwrap() else { panic!() };
    assert_eq!(hit.at + hit.normal, spawn);

    let reader = rig.world.reader(VoxelBox::at(spawn).chunks());
    rig.edit([set(spawn.into(), 1)]).unwrap();
    assert_eq!(reader.channel(0).unwrap().voxel(spawn).unwrap(), Some(0));
}
