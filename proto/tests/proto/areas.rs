//! Which chunks an area covers, and which views are refused.

use std::collections::BTreeSet;

use voxhold_proto::{Area, ChunkSet, ErrorCode};
use voxhold_voxel::{ChunkPos, Pos, VoxelBox, WORLD_LIMIT};

fn chunks(area: Area) -> BTreeSet<ChunkPos> {
    area.sets().flat_map(ChunkSet::iter).collect()
}

#[test]
fn box_covers_the_chunks_that_it_touches() {
    let voxels: VoxelBox = "-161,-1,31:130,64,33".parse().unwrap();
    assert_eq!(chunks(voxels.into()), voxels.chunks().iter().collect());
    for set in Area::Box(voxels).sets() {
        assert_eq!(set.region.mask_of(set.hull().unwrap()), set.mask);
    }
}

#[test]
fn ball_covers_its_radius_from_anywhere_in_its_chunk() {
    let home = ChunkPos::new(-3, 0, 5);
    let covered = chunks(Area::Around { centre: home.origin(), radius: 100 });
    for corner in [home.origin(), home.origin() + Pos::splat(31)] {
        for step in [[100, 0, 0], [0, -100, 0], [-57, 57, -57], [57, 57, 57], [0, 70, -70]] {
            assert!(covered.contains(&(corner + step.into()).chunk()), "{step:?}");
        }
    }
    assert!(!covered.contains(&(home + ChunkPos::splat(3))));
    assert_eq!(chunks(Area::Around { centre: home.origin(), radius: 0 }), [home].into());
}

#[test]
fn ball_stops_at_the_edge_of_the_world() {
    let area = Area::Around { centre: Pos::splat(WORLD_LIMIT), radius: 1 };
    assert_eq!(Area::check_view(&[area]), Ok(()));
    assert_eq!(chunks(area).len(), 8);
}

#[test]
fn views_past_a_limit_are_refused() {
    let code = |areas: &[Area]| Area::check_view(areas).err().map(|refusal| refusal.code);
    let ball = |at, radius| Area::Around { centre: Pos::splat(at), radius };
    assert_eq!(code(&[ball(0, 1024)]), None);
    assert_eq!(code(&[ball(0, u32::MAX)]), Some(ErrorCode::TooLarge));
    assert_eq!(code(&[ball(0, 1); 17]), Some(ErrorCode::TooLarge));
    assert_eq!(code(&[VoxelBox::WORLD.into()]), Some(ErrorCode::TooLarge));
    assert_eq!(code(&[ball(i64::MAX, 1)]), Some(ErrorCode::Invalid));
    assert_eq!(code(&[ball(i64::MIN, 1)]), Some(ErrorCode::Invalid));
    assert_eq!(code(&[VoxelBox::default().into()]), Some(ErrorCode::Invalid));
}
