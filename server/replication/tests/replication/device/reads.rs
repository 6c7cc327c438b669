//! Reads from the arena, around a corner where eight chunks meet, against a plain array.

use voxhold_client_core::{ArenaError, ArenaOptions, BlockMesher, Op, UNKNOWN};
use voxhold_voxel::mesh::{Mesher, Options};
use voxhold_voxel::{Array, Class, Filter, Layout, Pos, QueryError, Ray, VoxelBox, Voxels, Window};

use super::rig::Rig;
use super::{GLASS, device};

const SIDE: usize = 64;
const CORNER: Pos = Pos::splat(32);

/// Terrain with deltas and an unanswered edit on top, and the same voxels in an array.
fn scene() -> (Rig, Array<u32>) {
    let (area, mut rng) = (VoxelBox::of_size([SIDE; 3]), fastrand::Rng::with_seed(4));
    let mut rig = device("normal", area, ArenaOptions::default());
    let mut spot = || (CORNER + Pos::splat(0).map(|_| fastrand::i64(-6..6)), rng.u32(..8));
    fastrand::seed(4);
    rig.set((0..200).map(|_| spot()));
    rig.settle();
    rig.set((0..100).map(|_| spot()));
    rig.settle();
    let chunks: Vec<_> = area.chunks().iter().map(|pos| (pos, rig.truth(pos))).collect();
    let mut truth = Array::new([SIDE; 3], Layout::XFastest, vec![0; SIDE.pow(3)]).unwrap();
    for at in area.iter() {
        let (_, voxels) = chunks.iter().find(|(pos, _)| *pos == at.chunk()).unwrap();
        truth.fill(VoxelBox::at(at), voxels.get(at.cell()) as u32);
    }
    let predicted = VoxelBox::new(CORNER - Pos::splat(1), CORNER + Pos::new(1, 9, 2));
    rig.session.edit(&[Op::fill(predicted, GLASS)]).unwrap();
    truth.fill(predicted, GLASS);
    (rig, truth)
}

#[test]
fn every_read_crosses_borders_and_allocates_nothing() {
    let ((rig, truth), mut rng) = (scene(), fastrand::Rng::with_seed(5));
    let session = &rig.session;
    let get = |at: Pos| truth.get(at.to_indices().unwrap()).unwrap();
    let classes: Vec<_> = (0..37).map(|id| rig.world.material(id).unwrap().class).collect();
    let class = |id: u32| classes[id as usize];
    let mut window = Window::new(5, UNKNOWN).unwrap();
    let (mut mesher, mut quads, mut hits) = (BlockMesher::<10>::new(), Vec::with_capacity(4096), 0);
    let allocated = allocation_counter::measure(|| {
        for _ in 0..40 {
            let at = CORNER + Pos::new(rng.i64(-7..7), rng.i64(-7..7), rng.i64(-7..7));
            let around = VoxelBox::at(at).grown(1);
            assert_eq!(session.block(at), Ok(get(at)));
            let neighbours = session.neighbours(at).unwrap();
            assert!(neighbours.into_iter().flatten().flatten().eq(around.iter().map(get)));

            let body = VoxelBox::new(at, at + Pos::new(1, 2, 1));
            let blocked =
                body.iter().any(|at| matches!(class(get(at)), Class::Solid | Class::SeeThrough));
            assert_eq!(session.collides(body), Ok(blocked));

            window.follow(session, at, |id| id as u32).unwrap();
            assert!(window.bounds().iter().all(|at| window.get(at) == Some(get(at))));

            let ray =
                Ray::from_voxel(at, [0.5; 3], [(); 3].map(|()| rng.f64() - 0.5), 20.0).unwrap();
            let hit = session.cast(ray, Filter::NonZero).unwrap();
            assert_eq!(hit, truth.cast(ray, Filter::NonZero).unwrap());
            hits += usize::from(hit.is_some());
        }
        session
            .mesh(&mut mesher, CORNER - Pos::splat(4), Options::default(), |quad| quads.push(quad))
            .unwrap();
    });
    assert_eq!(allocated.count_total, 0);

    let (voxel, mut expected) =
        (|at: [i32; 3]| Some(get(Pos::splat(28) + at.map(i64::from).into())), Vec::new());
    Mesher::<10>::new()
        .cuboid([8; 3], voxel, class, Options::default(), |quad| expected.push(quad));
    assert!(hits > 10 && quads.len() > 100 && quads == expected);
}

#[test]
fn what_is_not_held_is_unknown_and_stops_a_body() {
    let rig = device("void", VoxelBox::at(Pos::splat(0)), ArenaOptions::default());
    let (session, outside) = (&rig.session, Pos::new(-1, 0, 0));
    assert_eq!((session.block(Pos::splat(0)), session.block(outside)), (Ok(0), Ok(UNKNOWN)));
    assert_eq!(session.collides(VoxelBox::at(outside)), Ok(true));
    let ray = Ray::new([3.5, 0.5, 0.5], [-1.0, 0.0, 0.0], 9.0).unwrap();
    assert_eq!(session.cast(ray, Filter::NonZero), Err(QueryError::Unknown(outside)));
    let nested = |_, _| assert_eq!(session.block(outside), Err(ArenaError::Nested));
    session.tally(VoxelBox::at(Pos::splat(0)), Filter::Any, nested).unwrap();
}
