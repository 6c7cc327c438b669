use std::collections::HashMap;

use voxhold_voxel::{
    Array, Channel, ChunkBox, ChunkPos, EditableChunk, Filter, LocalWorld, Manifest, Octree, Pos,
    QueryError, Region, Value, VoxelBox, Voxels, WORLD_LIMIT, Width, Workspace, WorldError,
};

use crate::oracle::{self, Truth};
use crate::random::{Random, cases};

fn cube(min: i64, max: i64) -> ChunkBox {
    ChunkBox::new(ChunkPos::splat(min), ChunkPos::splat(max))
}

/// Changes a world and a plain array alike, then compares every query.
fn agrees<C: EditableChunk<Error: std::fmt::Debug + PartialEq>>(random: &mut Random, side: i64) {
    const UNKNOWN: Value = 99;
    let centre = random.pick(&[0, -WORLD_LIMIT + 64, WORLD_LIMIT - 64]) / side;
    let reach = (12 / side).max(1);
    let chunks = cube(centre - reach, centre + reach);
    let voxels = |chunks: ChunkBox| {
        let [min, max] = [chunks.min, chunks.max].map(|pos| pos.to_array().map(|axis| axis * side));
        VoxelBox::new(min.into(), max.into())
    };
    let (space, bounded, values) = (voxels(chunks), random.below(2) == 0, [0, 1, 2, 7]);
    let mut world = LocalWorld::<C>::new(side as usize, bounded.then_some(chunks)).unwrap();
    let mut array = Array::filled([(2 * reach * side) as usize; 3], Default::default(), 0).unwrap();
    world.set_empty(chunks).unwrap();
    for _ in 0..random.below(25) {
        let (part, value) = (random.area(chunks), random.pick(&values));
        let area = [random.area(space), VoxelBox::at(random.point(space))][random.below(2)];
        let blocked = array.any(area.relative_to(space.min), Filter::Equal(UNKNOWN)).unwrap();
        let (area, value) = match random.below(20) {
            0 => world.unload(part).map(|()| (voxels(part), UNKNOWN)).unwrap(),
            1 | 2 => world.set_empty(part).map(|()| (voxels(part), 0)).unwrap(),
            _ if blocked => {
                assert!(matches!(world.fill(area, value), Err(WorldError::Unloaded(_))));
                continue;
            }
            _ if area.volume() == 1 => world.set(area.min, value).map(|()| (area, value)).unwrap(),
            _ => world.fill(area, value).map(|()| (area, value)).unwrap(),
        };
        array.fill(area.relative_to(space.min), value);
    }
    let truth = |at: Pos| match array.voxel(at - space.min).unwrap() {
        None if bounded || world.region(world.locate(at).0).is_none() => Truth::LeftOut,
        None | Some(UNKNOWN) => Truth::Unknown,
        Some(value) => Truth::Holds(value),
    };
    oracle::check(random, &world, space, &values, &truth);
}

#[test]
fn world_of_any_chunk_side_agrees_with_an_array() {
    cases(40, |random| {
        let side = random.pick(&[1, 2, 4, 8, 16]);
        agrees::<Array<u8>>(random, side);
    });
}

#[test]
fn world_of_channels_agrees_with_an_array() {
    cases(12, |random| agrees::<Channel>(random, 32));
}

#[test]
fn endless_world_is_empty_at_no_cost_and_refuses_endless_work() {
    let mut world = LocalWorld::<Channel>::new(32, None).unwrap();
    let corner = Pos::splat(WORLD_LIMIT);
    assert_eq!(world.voxel(corner), Err(QueryError::Unknown(corner)));
    world.set_empty(world.bounds()).unwrap();
    world.set(corner, 3).unwrap();
    assert!(world.heap_bytes() < 10_000);
    assert_eq!(world.count(VoxelBox::WORLD, Filter::NonZero), Ok(1));
    assert_eq!(world.fill(VoxelBox::WORLD, 1), Err(WorldError::TooLarge));
    assert_eq!(world.unload(cube(1, 1 << 40)), Err(WorldError::TooLarge));
    assert_eq!(world.set(Pos::splat(i64::MAX), 1), Err(WorldError::Outside));

    let mut copy = LocalWorld::<Channel>::new(32, None).unwrap();
    copy.import(&world.export(world.bounds()), ChunkPos::default()).unwrap();
    assert_eq!(copy.region(corner.chunk()), Some(Region::Unloaded));
    assert_eq!(copy.region(ChunkPos::splat(-9)), Some(Region::Empty));
    world.fill(VoxelBox::WORLD, 0).unwrap();
    assert_eq!(world.any(VoxelBox::WORLD, Filter::NonZero), Ok(false));
}

#[test]
fn chunks_that_do_not_fit_are_refused() {
    assert_eq!(LocalWorld::<Octree>::new(24, None).err(), Some(WorldError::Side(24)));
    let mut world = LocalWorld::new(8, Some(cube(0, 2))).unwrap();
    let tree = |depth| Octree::from_fn(depth, Width::U8, |_| 1).unwrap();
    assert_eq!(world.insert(ChunkPos::splat(0), tree(4)), Err(WorldError::WrongSide(8)));
    assert_eq!(world.insert(ChunkPos::splat(2), tree(3)), Err(WorldError::Outside));

    let mut world = LocalWorld::<Array<u8>>::new(8, None).unwrap();
    world.set_empty(world.bounds()).unwrap();
    assert_eq!(world.set(Pos::splat(0), 256), Err(WorldError::TooWide(256)));
    assert_eq!(world.resident(), 0);
}

#[test]
fn full_workspace_refuses_and_stays_whole() {
    cases(200, |random| {
        let mut workspace = Workspace::<_, 7, 20>::new();
        let mut world = LocalWorld::in_workspace(1, None, &mut workspace).unwrap();
        let (space, mut model) = (cube(-3, 3), HashMap::new());
        for step in 0..60u8 {
            let (pos, area) = (random.point(space), random.area(space));
            let chunk = Array::new([1; 3], Default::default(), [step]).unwrap();
            let held = world.chunks().next().map_or(pos, |(pos, _)| pos);
            let (done, area, now) = match random.below(8) {
                0 => (world.set_empty(area), area, Some(0)),
                1 => (world.unload(area), area, None),
                2 if world.resident() > 0 => {
                    (world.remove(held).map(drop), ChunkBox::at(held), None)
                }
                _ => (world.insert(pos, chunk).map(drop), ChunkBox::at(pos), Some(step.into())),
            };
            match done {
                Ok(()) => model.extend(area.iter().map(|pos| (pos, now))),
                Err(error) => assert_eq!(error, WorldError::Full),
            }
            for pos in space.iter() {
                let held = world.voxel(pos.to_array().into()).ok().flatten();
                assert_eq!(held, model.get(&pos).copied().flatten());
            }
        }
    });
}

#[test]
fn manifest_carries_regions_to_another_place() {
    cases(100, |random| {
        let (space, blank) = (cube(-6, 6), || Array::<u8>::blank(2));
        let mut world = LocalWorld::new(2, None).unwrap();
        for _ in 0..random.below(10) {
            world.set_empty(random.area(space)).unwrap();
            world.unload(ChunkBox::at(random.point(space))).unwrap();
            for pos in random.area(cube(-2, 2)).iter() {
                world.insert(pos, blank()).unwrap();
            }
        }
        let (area, offset) = (random.area(space), random.point(cube(-1 << 40, 1 << 40)));
        let bytes = world.export(area).to_bytes();
        let manifest = Manifest::from_bytes(&bytes).unwrap();
        assert_eq!(Manifest::from_bytes(&bytes[..random.below(bytes.len())]), None);

        let mut other = LocalWorld::new(2, None).unwrap();
        other.set_empty(other.bounds()).unwrap();
        other.insert(area.min + offset, blank()).unwrap();
        other.import(&manifest, offset).unwrap();
        assert_eq!(other.resident(), 0);
        manifest
            .resident()
            .for_each(|pos| assert_eq!(other.insert(pos + offset, blank()), Ok(None)));
        for pos in space.iter() {
            let expected = if area.contains(pos) { world.region(pos) } else { Some(Region::Empty) };
            assert_eq!(other.region(pos + offset), expected);
        }

        let mut workspace = Workspace::<Array<u8>, 0, 12>::new();
        let mut small = LocalWorld::in_workspace(2, None, &mut workspace).unwrap();
        let fits = small.import(&manifest, offset).is_ok();
        let empty = |region| region == Some(Region::Empty);
        assert!(
            area.iter()
                .all(|pos| empty(small.region(pos + offset)) == (fits && empty(world.region(pos))))
        );

        let mut damaged = bytes.clone();
        damaged[random.below(bytes.len())] = random.next() as u8;
        if let Some(manifest) = Manifest::from_bytes(&damaged) {
            let far = ChunkPos::splat(i64::MAX);
            assert!(manifest.area().is_empty() || other.import(&manifest, far).is_err());
        }
    });
}

#[test]
fn manifest_bytes_are_as_documented() {
    let mut world = LocalWorld::new(16, None).unwrap();
    world.set_empty(cube(-2, 0)).unwrap();
    world.insert(ChunkPos::new(0, -1, -1), Array::<u8>::blank(16)).unwrap();
    let parts: [&[u8]; 3] =
        [&[1, 4, 3, 3, 3, 3, 2, 2, 2], &[1, 0, 0, 0, 2, 2, 2], &[2, 4, 2, 2, 1, 1, 1]];
    let area = ChunkBox::new(ChunkPos::splat(-2), ChunkPos::new(1, 0, 0));
    assert_eq!(world.export(area).to_bytes(), parts.concat());
}
