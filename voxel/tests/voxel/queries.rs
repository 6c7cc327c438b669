use std::cell::RefCell;
use std::convert::Infallible;

use voxhold_voxel::{
    Channel, ChunkBox, ChunkPos, Dense, Filter, Form, Layout, OuterTree, Pos, QueryError, Ray,
    RayError, Value, VoxelBox, Voxels, WORLD_LIMIT, Walk, Width, codec,
};

use crate::oracle::{self, Truth};
use crate::random::cases;

/// Solid below y = 0, with a record of the chunks asked for.
#[derive(Default)]
struct Ground(RefCell<Vec<ChunkPos>>);

impl Voxels for Ground {
    type Error = &'static str;

    fn walk(&self, walk: &mut Walk<'_>) -> Result<(), Self::Error> {
        walk.chunks(|walk, chunk| {
            self.0.borrow_mut().push(chunk);
            walk.uniform(chunk.voxels(), (chunk.y < 0).into());
            if chunk.y < -9 { Err("too deep") } else { Ok(()) }
        })
    }
}

struct Regions(OuterTree<Value>);

impl Voxels for Regions {
    type Error = Infallible;

    fn walk(&self, walk: &mut Walk<'_>) -> Result<(), Infallible> {
        walk.tree(&self.0, |walk, chunks, value| {
            walk.uniform(chunks.voxels(), value.copied().unwrap_or(0));
            Ok(())
        })
    }
}

#[test]
fn channel_in_any_form_agrees_with_an_array() {
    cases(50, |random| {
        let most = random.pick(&[1, 5, 400]);
        let values = random.values(most, Width::U64);
        let base = random.pick(&[1, values.len(), values.len()]);
        let mut scene = random.scene([32; 3], &values[..base]);
        let dense = Dense::from_fn(|cell| scene.get(cell.to_array()).unwrap());
        let (space, packet) = (scene.bounds(), codec::encode(&dense));
        if random.below(3) == 0 {
            oracle::check(random, &dense, space, &values, &|at| scene.voxel(at).unwrap().into());
        }
        let mut channel = random.pick(&[Channel::from_dense(dense), Channel::from_packet(packet)]);
        let edited = random.area(space);
        for _ in 0..random.pick(&[0, 2, 100]) {
            let (at, value) = (random.point(edited), random.pick(&values));
            channel.set(at.cell(), value).unwrap();
            scene.fill(VoxelBox::at(at), value);
        }
        let truth = |at| Truth::from(scene.voxel(at).unwrap());
        oracle::check(random, &channel, edited, &values, &truth);
        oracle::check(random, &channel, space, &values, &truth);
    });
}

#[test]
fn query_derives_only_the_form_that_it_needs() {
    let dense = Dense::from_fn(|cell| (cell.to_array()[1] / 9) as Value);
    let channel = Channel::from_packet(codec::encode(&dense));
    let packed = channel.heap_bytes();
    assert_eq!(channel.any(VoxelBox::WORLD, Filter::Equal(9)), Ok(false));
    assert_eq!(channel.heap_bytes(), packed);
    assert_eq!(channel.count(VoxelBox::WORLD, Filter::Equal(3)), Ok(5 * 1024));
    assert!(channel.has(Form::Octree) && !channel.has(Form::Dense));
    assert!(channel.heap_bytes() > packed + channel.octree().unwrap().as_bytes().len());
    assert_eq!(channel.shrunk().heap_bytes(), packed);
    assert!(matches!(
        Channel::from_packet([0xff]).voxel(Pos::splat(0)),
        Err(QueryError::Source(_))
    ));
}

#[test]
fn searches_ask_only_for_near_chunks() {
    let (ground, eye) = (Ground::default(), Pos::new(16, 40, 16));
    assert_eq!(ground.nearest(eye, u64::MAX, Filter::NonZero).unwrap().unwrap().at.y, -1);
    assert!(
        ground.0.take().iter().all(|chunk| VoxelBox::at(eye).grown(96).encloses(chunk.voxels()))
    );

    let ray = Ray::from_voxel(eye, [0.5; 3], [0.0, -3.0, 0.0], 1e6).unwrap();
    assert_eq!(ground.cast(ray, Filter::NonZero).unwrap().unwrap().distance, 40.5);
    assert_eq!(ground.0.take(), [1, 0, -1].map(|y| ChunkPos::new(0, y, 0)));

    assert_eq!(ground.any(VoxelBox::at(eye).grown(200), Filter::NonZero), Ok(true));
    assert_eq!(ground.0.take().len(), 1);
    assert_eq!(ground.cast(ray, Filter::Equal(2)), Err(QueryError::Source("too deep")));
}

#[test]
fn vast_boxes_are_answered_or_refused_at_once() {
    let mut tree = OuterTree::new();
    let far = ChunkBox::new(ChunkPos::splat(1 << 40), ChunkPos::splat((1 << 40) + (1 << 30)));
    tree.fill(far, Some(5));
    let (world, everything) =
        (Regions(tree), VoxelBox::new(Pos::splat(i64::MIN), Pos::splat(i64::MAX)));
    assert_eq!(world.count(everything, Filter::NonZero), Ok(1 << 105));
    assert_eq!(world.count(VoxelBox::WORLD, Filter::Any), Err(QueryError::TooLarge));
    assert_eq!(world.histogram(VoxelBox::WORLD, Filter::Any), Err(QueryError::TooLarge));
    assert!(world.hits(VoxelBox::WORLD, Filter::Any, 3).unwrap().more);
    let hit = world.nearest(Pos::splat(-WORLD_LIMIT), u64::MAX, Filter::NonZero).unwrap();
    assert_eq!(hit.unwrap().at, far.min.origin());
    for edge in [i64::MIN, i64::MAX] {
        assert_eq!(world.nearest(Pos::splat(edge), u64::MAX, Filter::NonZero), Ok(None));
    }
    let copied = world.copy_to(everything, Layout::XFastest, &mut [0u8]);
    assert_eq!(copied, Err(QueryError::WrongBuffer));
}

#[test]
fn nearest_breaks_ties_by_x_then_y_then_z() {
    let centre = Pos::splat(9);
    let mut dense = Dense::uniform(0);
    for offset in [[3, 0, 0], [0, 3, 0], [0, 0, 3], [0, 0, -3], [0, -3, 0], [-3, 0, 0]] {
        let at = centre + offset.into();
        dense.set(at.cell(), 1);
        assert_eq!(dense.nearest(centre, 3, Filter::NonZero).unwrap().unwrap().at, at);
        assert_eq!(dense.nearest(centre, 2, Filter::NonZero), Ok(None));
    }
}

#[test]
fn ray_through_an_exact_corner_cannot_slip_between_voxels() {
    let wall = Dense::from_fn(|cell| (cell.to_array().iter().sum::<usize>() == 10).into());
    let hit = wall.cast(Ray::new([0.5; 3], [1.0; 3], 99.0).unwrap(), Filter::NonZero).unwrap();
    assert_eq!(hit.map(|hit| (hit.at, hit.normal)), Some(([4, 3, 3].into(), [-1, 0, 0].into())));
}

#[test]
fn ray_of_any_scale_or_from_a_border_hits() {
    for scale in [f64::MIN_POSITIVE / 8.0, 1.0, f64::MAX] {
        let ray = Ray::new([-7.0, 0.0, -0.0], [1e-30 * scale, -scale, -0.0], 0.0).unwrap();
        let hit = Ground::default().cast(ray, Filter::NonZero).unwrap().unwrap();
        assert_eq!((hit.at, hit.distance), (Pos::new(-7, -1, 0), 0.0));
    }
}

#[test]
fn numbers_that_make_no_ray_are_refused() {
    for bad in [f64::NAN, f64::INFINITY, f64::NEG_INFINITY] {
        assert_eq!(Ray::new([bad, 0.0, 0.0], [1.0; 3], 1.0), Err(RayError::Origin));
        assert_eq!(Ray::new([0.0; 3], [1.0, bad, 1.0], 1.0), Err(RayError::Direction));
        assert_eq!(Ray::new([0.0; 3], [1.0; 3], bad), Err(RayError::Reach));
    }
    assert_eq!(Ray::new([-1e300; 3], [1.0; 3], 1.0), Err(RayError::Origin));
    assert_eq!(Ray::new([0.0; 3], [0.0; 3], 1.0), Err(RayError::Direction));
    assert_eq!(Ray::new([0.0; 3], [1.0; 3], -1.0), Err(RayError::Reach));
}
