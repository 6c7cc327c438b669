use std::collections::BTreeSet;

use fastrand::Rng;
use voxhold_space::Topology::{Cube, HexFlat, HexPointy};
use voxhold_space::{
    Atlas, CELL_BUDGET, Contact, OverBudget, Placement, Site, SparseSet, Topology, Wanted,
    mesh_prisms,
};
use voxhold_voxel::{Class, Pos, VoxelBox};

use crate::{area, pos};

const ALL: [Topology; 3] = [Cube, HexPointy, HexFlat];

fn position(rng: &mut Rng, reach: f64) -> [f64; 3] {
    [(); 3].map(|()| (2.0 * rng.f64() - 1.0) * reach)
}

fn distance(a: [f64; 3], b: [f64; 3]) -> f64 {
    (0..3).map(|axis| (a[axis] - b[axis]).powi(2)).sum::<f64>().sqrt()
}

fn site(topology: Topology, bounds: &str, origin: [f64; 3], size: f64) -> Site<'static> {
    let placement = Placement { origin, cell_size: size, cell_height: size };
    Site { topology, placement, bounds: bounds.parse().unwrap(), sparse: None }
}

#[test]
fn position_resolves_to_the_cell_with_the_nearest_centre_and_back() {
    let mut rng = Rng::with_seed(1);
    for topology in ALL.into_iter().cycle().take(3000) {
        let at = position(&mut rng, 1e6);
        let voxel = topology.voxel_at(at);
        let from = |voxel| distance(topology.centre(voxel), at);
        assert!(topology.neighbours(voxel, Contact::Any).all(|other| from(other) >= from(voxel)));
        assert_eq!(topology.voxel_at(topology.centre(voxel)), voxel);
        assert_eq!(topology.voxel_of(topology.floor(voxel)), voxel);
    }
    assert_eq!(HexPointy.centre(Pos::new(1, 0, 0)), [1.0, 0.5, 0.0]);
    assert_eq!(HexFlat.centre(Pos::new(0, 0, 1)), [0.0, 0.5, 1.0]);
}

#[test]
fn a_world_cut_in_two_has_the_same_neighbours_across_the_cut() {
    for (topology, counts) in [(Cube, [6, 26]), (HexPointy, [8, 20]), (HexFlat, [8, 20])] {
        let half = |bounds| site(topology, bounds, [0.3, 7.0, -2.0], 0.1);
        let (west, east) = (half("-5,-5,-5:0,5,5"), half("0,-5,-5:5,5,5"));
        let (atlas, at) = (Atlas(vec![("west", west), ("east", east)]), Pos::default());
        for (contact, count) in [Contact::Face, Contact::Any].into_iter().zip(counts) {
            let found: BTreeSet<_> = atlas
                .neighbours("east", at, contact, CELL_BUDGET)
                .unwrap()
                .iter()
                .map(|n| n.voxel)
                .collect();
            assert_eq!(found, topology.neighbours(at, contact).collect());
            assert_eq!(found.len(), count);
        }
    }
}

#[test]
fn worlds_of_other_sizes_and_shapes_resolve_and_touch() {
    let one: SparseSet = [Pos::new(9, 0, 0)].into_iter().collect();
    let atlas = Atlas(vec![
        ("coarse", site(Cube, "0,0,0:2,2,2", [0.0; 3], 2.0)),
        ("fine", site(Cube, "0,0,0:8,8,8", [4.0, 0.0, 0.0], 0.5)),
        ("roof", site(HexPointy, "0,0,0:1,1,1", [1.0, 4.0, 1.0], 1.0)),
        ("far", Site { sparse: Some(&one), ..site(Cube, "0,0,0:100,1,1", [20.0, 0.0, 0.0], 1.0) }),
    ]);
    let found = atlas.resolve([4.6, 0.1, 0.1]).unwrap();
    assert_eq!(
        (found.world, found.voxel, found.centre),
        ("fine", Pos::new(1, 0, 0), [4.75, 0.25, 0.25])
    );
    let count = |voxel: [i64; 3], world| {
        let found = atlas.neighbours("coarse", voxel.into(), Contact::Face, CELL_BUDGET).unwrap();
        found.iter().filter(|n| n.world == world).count()
    };
    assert_eq!(
        (count([1, 0, 0], "fine"), count([0, 1, 0], "roof"), count([1, 1, 0], "roof")),
        (16, 1, 0)
    );

    let between = [16.0, 0.5, 0.5];
    assert_eq!((atlas.resolve(between), atlas.resolve([f64::NAN; 3])), (None, None));
    assert_eq!(atlas.closest_world(between), Some(("far", 4.0)));
    assert_eq!(atlas.closest_voxel(between).map(|(at, far)| (at.world, far)), Some(("fine", 8.0)));
    assert_eq!(atlas.of(HexPointy).closest_voxel(between).unwrap().0.world, "roof");
}

#[test]
fn neighbours_budget_the_cells_examined_and_not_those_found() {
    let big = ("big", site(HexPointy, "0,0,0:1,1,1", [1000.0, 0.0, 0.0], 100.0));
    let count = |others: &[Site], budget| {
        let all = [big].into_iter().chain(others.iter().map(|&other| ("other", other)));
        let found = Atlas(all.collect()).neighbours("big", Pos::default(), Contact::Any, budget);
        found.map(|found| found.len())
    };
    // In a corner of the box around the hexagon, where next to nothing touches it.
    for topology in ALL {
        let fine = site(topology, "0,0,0:200,1000,100", [950.0, 0.0, -57.7], 0.1);
        assert_eq!(count(&[fine], CELL_BUDGET), Err(OverBudget(CELL_BUDGET)));
    }
    let corner = site(Cube, "0,0,0:4,4,4", [951.0, 1.0, -57.0], 1.0);
    assert_eq!((count(&[corner], 64), count(&[corner; 2], 64)), (Ok(0), Err(OverBudget(64))));

    let far = ("far", site(Cube, "0,0,0:1,1,1", [1e15, 0.0, 0.0], 1e6));
    let atlas = Atlas(vec![far, ("tiny", site(HexFlat, "0,0,0:9,9,9", [0.0; 3], 1e-6))]);
    assert_eq!(atlas.neighbours("far", Pos::default(), Contact::Any, 0), Ok(Vec::new()));
}

#[test]
fn closest_voxel_is_the_closest_of_all() {
    let mut rng = Rng::with_seed(2);
    for (round, topology) in ALL.into_iter().cycle().take(600).enumerate() {
        let bounds = area(&mut rng, 7);
        let set: SparseSet = bounds.iter().filter(|_| rng.u8(..3) == 0).collect();
        let placement = Placement { origin: [1.0, 2.0, 3.0], cell_size: 0.7, cell_height: 2.0 };
        let site = Site { topology, placement, bounds, sparse: (round % 2 == 0).then_some(&set) };
        let at = position(&mut rng, 15.0);
        let alone = |voxel| Site { bounds: VoxelBox::at(voxel), sparse: None, ..site }.closest(at);
        let each = bounds.iter().filter(|&voxel| site.contains(voxel)).filter_map(alone);
        let (best, found) = (each.map(|(_, far)| far).reduce(f64::min), site.closest(at));
        assert_eq!(found.is_some(), best.is_some());
        assert!(
            found.is_none_or(|(voxel, far)| site.contains(voxel) && far <= best.unwrap() + 1e-9)
        );
    }
}

#[test]
fn coverage_is_the_cells_that_points_of_the_box_fall_in() {
    let mut rng = Rng::with_seed(3);
    for topology in ALL.into_iter().cycle().take(60) {
        let (min, size) = (position(&mut rng, 9.0), position(&mut rng, 3.0).map(f64::abs));
        let max = std::array::from_fn(|axis| min[axis] + size[axis]);
        let sample = |margin: f64| -> BTreeSet<Pos> {
            let points = VoxelBox::of_size([61, 5, 61]).iter().map(|step| {
                let share = [step.x as f64 / 60.0, step.y as f64 / 4.0, step.z as f64 / 60.0];
                std::array::from_fn(|a| min[a] - margin + share[a] * (size[a] + 2.0 * margin))
            });
            points.map(|at| topology.voxel_at(at)).collect()
        };
        let covered: BTreeSet<_> = topology.coverage(min, max).collect();
        assert!(sample(0.0).is_subset(&covered) && covered.is_subset(&sample(0.1)));
        let set: SparseSet = covered.iter().copied().step_by(2).chain([Pos::splat(50)]).collect();
        let dense = site(topology, "-99,-99,-99:99,99,99", [0.0; 3], 1.0);
        assert!(dense.coverage(min, max).eq(covered.iter().copied()));
        assert!(
            Site { sparse: Some(&set), ..dense }
                .coverage(min, max)
                .eq(covered.into_iter().step_by(2))
        );
    }
}

#[test]
fn listings_keep_to_their_budget_and_carry_on() {
    let mut rng = Rng::with_seed(4);
    let set: SparseSet = (0..150).map(|_| pos(&mut rng, 4)).collect();
    let site = Site { sparse: Some(&set), ..site(Cube, "-4,-4,-4:4,4,4", [0.0; 3], 1.0) };
    for wanted in [Wanted::Existing, Wanted::Missing, Wanted::Both].into_iter().cycle().take(60) {
        let (area, mut from, mut found) = (area(&mut rng, 6), None, Vec::new());
        loop {
            let page = site.cells(area, wanted, from, 7);
            assert!(page.cells.len() == 7 || page.next.is_none());
            found.extend(page.cells.iter().map(|cell| (cell.at, cell.exists)));
            let Some(next) = page.next else { break };
            from = Some(next);
        }
        let all =
            area.iter().filter(|&at| site.bounds.contains(at)).map(|at| (at, set.contains(at)));
        let all =
            all.filter(|cell| wanted == Wanted::Both || cell.1 == (wanted == Wanted::Existing));
        assert_eq!(found, Vec::from_iter(BTreeSet::from_iter(all)));
    }
}

#[test]
fn mesh_encloses_the_volume_of_its_cells_and_faces_outwards() {
    let mut rng = Rng::with_seed(5);
    for (topology, cell_volume) in ALL.into_iter().zip([1.0, 0.75f32.sqrt(), 0.75f32.sqrt()]) {
        let area: VoxelBox = "-3,10,5:2,16,9".parse().unwrap();
        let solid: BTreeSet<Pos> = area.iter().filter(|_| rng.bool()).collect();
        let class = |id| if id == 0 { Class::Air } else { Class::Solid };
        let mut volume = 0.0;
        mesh_prisms(
            topology,
            area,
            |at| Some(solid.contains(&at).into()),
            class,
            |face| {
                for triangle in face.indices(0).collect::<Vec<_>>().chunks(3) {
                    let [a, b, c] =
                        [0, 1, 2].map(|corner| face.corners()[triangle[corner] as usize]);
                    for (axis, (u, v)) in [(1, 2), (2, 0), (0, 1)].into_iter().enumerate() {
                        let cross = (b[u] - a[u]) * (c[v] - a[v]) - (b[v] - a[v]) * (c[u] - a[u]);
                        assert!(cross * face.normal[axis] > -1e-4, "{face:?} is wound inwards");
                        volume += a[axis] * cross / 6.0;
                    }
                }
            },
        );
        assert!((volume - solid.len() as f32 * cell_volume).abs() < 0.01, "{topology:?}");
    }
    let (pillar, mut faces) = (VoxelBox::of_size([1, 9, 1]), 0);
    let class = |id| if id == 0 { Class::Air } else { Class::Solid };
    mesh_prisms(HexFlat, pillar, |at| Some(pillar.contains(at).into()), class, |_| faces += 1);
    assert_eq!(faces, 8);
}
