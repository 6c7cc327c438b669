use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use voxhold_space::{Blockers, Point, PointBox, Present, Run, SparseSet, SpatialHash, VOXEL};
use voxhold_voxel::{Cell, Channel, Filter, Pos, Ray, VoxelBox, Voxels, WORLD_LIMIT};

use crate::{area, pos};

#[test]
fn scans_find_what_a_search_of_everything_finds() {
    for (seed, middle) in [(1, 0), (2, WORLD_LIMIT), (3, -WORLD_LIMIT)] {
        let mut rng = Rng::with_seed(seed);
        let point = |rng: &mut Rng| {
            Point::from(Pos::splat(middle)) + pos(rng, 40 * VOXEL).to_array().into()
        };
        let (mut hash, mut all) = (SpatialHash::with_cell_side(4 << seed), BTreeMap::new());
        for step in 0..1500 {
            let (at, some) = (point(&mut rng), rng.choice(all.keys().copied()));
            match (rng.u8(..5), some) {
                (0, Some(handle)) => {
                    assert_eq!(hash.remove(handle), all.remove(&handle).map(|(_, n)| n).unwrap())
                }
                (1 | 2, Some(handle)) => {
                    let near = hash.position(handle) + Point::new(90, -70, 50);
                    let to = if rng.bool() { at } else { near };
                    hash.move_to(handle, to);
                    all.get_mut(&handle).unwrap().0 = to;
                }
                _ => _ = all.insert(hash.insert(at, step), (at, step)),
            }
            let expected = |inside: &dyn Fn(Point) -> bool| {
                let all = all.iter().map(|(handle, (at, _))| (*handle, *at));
                all.filter(|(_, at)| inside(*at)).collect::<BTreeMap<_, _>>()
            };
            let radius =
                rng.choice([0, 5 * VOXEL, 30 * VOXEL, 1 << 29, 1 << 40, i64::MAX]).unwrap();
            let mut found = BTreeMap::new();
            hash.scan_radius(at, radius, |handle, at| assert!(found.insert(handle, at).is_none()));
            assert_eq!(found, expected(&|other| at.is_within(radius, other)));
            let (area, mut found) = (PointBox::new(at, point(&mut rng)), BTreeMap::new());
            hash.scan_box(area, |handle, at| assert!(found.insert(handle, at).is_none()));
            assert_eq!(found, expected(&|other| area.contains(other)));
            assert_eq!(hash.len(), all.len());
        }
    }
}

#[test]
fn blockers_are_counted_where_they_overlap() {
    let (mut rng, mut blockers, mut all) =
        (Rng::with_seed(4), Blockers::default(), BTreeMap::new());
    for _ in 0..3000 {
        let (name, reach) = (rng.u8(..30).to_string(), rng.choice([3, 12, 90, 1 << 50]).unwrap());
        let area = (rng.u8(..4) > 0).then(|| area(&mut rng, reach));
        assert_eq!(blockers.set(&name, area), all.insert(name, area).flatten());
        let at = pos(&mut rng, 6);
        assert_eq!(
            blockers.count(at),
            all.values().flatten().filter(|area| area.contains(at)).count()
        );
    }
}

#[test]
fn sparse_set_agrees_with_a_set_of_positions() {
    let (mut rng, mut set, mut all) = (Rng::with_seed(5), SparseSet::default(), BTreeSet::new());
    for _ in 0..1500 {
        let first = pos(&mut rng, 4);
        let (run, before) = (Run { first, end: first.z + rng.i64(0..5) }, set.clone());
        if rng.bool() {
            set.insert(run);
            let new: Vec<_> = run.voxels().filter(|&at| all.insert(at)).collect();
            assert_eq!(set.without(&before).iter().collect::<Vec<_>>(), new);
        } else {
            set.remove(run);
            run.voxels().for_each(|at| _ = all.remove(&at));
        }
        let area = area(&mut rng, 5);
        let inside = all.iter().copied().filter(|&at| area.contains(at));
        assert!(set.runs_in(area).flat_map(Run::voxels).eq(inside));
        assert_eq!(
            (set.len(), set.contains(area.min)),
            (all.len() as u64, all.contains(&area.min))
        );
    }
    assert_eq!(set, all.iter().chain(&all).copied().collect(), "runs are merged");
}

#[test]
fn mask_runs_x_fastest() {
    let set = SparseSet::from_mask(VoxelBox::of_size([2, 1, 2]), [false, true, true, false]);
    assert_eq!(set.iter().collect::<Vec<_>>(), [Pos::new(0, 0, 1), Pos::new(1, 0, 0)]);
}

#[test]
fn absent_voxels_match_no_filter_and_stop_no_ray() {
    let (mut blocks, tags) = (Channel::uniform(9), Channel::uniform(7));
    blocks.set(Cell::new(3, 0, 0), 0).unwrap();
    blocks.set(Cell::new(6, 0, 0), 1).unwrap();
    let present = Present { blocks: &blocks, values: &blocks, absent: 9 };
    assert_eq!(present.count(VoxelBox::WORLD, Filter::Any).unwrap(), 2);
    assert_eq!(present.voxel(Pos::new(1, 0, 0)).unwrap(), None);
    let ray = Ray::new([0.5; 3], [1.0, 0.0, 0.0], 30.0).unwrap();
    assert_eq!(present.cast(ray, Filter::NonZero).unwrap().unwrap().at, Pos::new(6, 0, 0));
    let tags = Present { values: &tags, ..present };
    assert_eq!(tags.count(VoxelBox::WORLD, Filter::Equal(7)).unwrap(), 2);
}
