//! Proves that lookups, queries and caller-buffer builds allocate nothing.

use std::hint::black_box;

use voxhold_voxel::{
    Cell, Channel, ChunkPos, Dense, Filter, Form, Grid, Layout, LocalWorld, Octree, OctreeView,
    Pos, Ray, Value, VoxelBox, Voxels, Width, Window, Workspace,
};

fn hills([x, y, z]: [usize; 3]) -> Value {
    if y < 8 + (x + z) / 4 { (1 + (x * y + z) % 5) as Value } else { 0 }
}

fn allocations(job: impl FnOnce()) -> u64 {
    allocation_counter::measure(job).count_total
}

fn ask_everything(source: &impl Voxels<Error: std::fmt::Debug>) {
    let (area, solid) = (VoxelBox::new(Pos::splat(3), Pos::splat(19)), Filter::NonZero);
    assert_eq!(source.voxel(Pos::splat(0)).unwrap(), Some(1));
    assert!(source.any(area, solid).unwrap());
    let mut total = 0;
    source.tally(area, solid, |_, voxels| total += voxels).unwrap();
    assert_eq!(source.count(area, solid).unwrap(), total);
    assert!(source.each_hit(area, solid, 9, |_| {}).unwrap());
    source.copy_to(area, Layout::Morton, &mut [0u8; 4096]).unwrap();
    assert!(source.nearest(Pos::new(12, 20, 12), 11, solid).unwrap().is_some());
    let ray = Ray::new([3.5, 30.5, 3.5], [0.2, -1.0, 0.3], 40.0).unwrap();
    assert!(source.cast(ray, solid).unwrap().is_some());
}

#[test]
fn counter_sees_allocations() {
    assert_eq!(allocations(|| drop(black_box(Box::new(1)))), 1);
}

#[test]
fn callers_memory_is_enough_for_everything() {
    let job = || {
        let (mut bytes, mut packed) = ([0; Octree::max_len(5, Width::U8)], [0; 12_288]);
        let len = Octree::encoded_len(5, Width::U8, hills).unwrap();
        Octree::build_in(&mut bytes, 5, Width::U8, hills).unwrap();
        let tree = OctreeView::new(&bytes[..len]).unwrap();
        ask_everything(&tree);

        let mut workspace = Workspace::<_, 4, 8>::new();
        let mut world = LocalWorld::in_workspace(32, None, &mut workspace).unwrap();
        world.insert(ChunkPos::default(), tree).unwrap();
        ask_everything(&world);

        let mut window = Window::over(32, u8::MAX, [0; 32 * 32 * 32]).unwrap();
        window.follow(&world, Pos::splat(16), |value| value as u8).unwrap();
        ask_everything(&window);

        let mut grid = Grid::over([32; 3], 3, &mut packed).unwrap();
        for at in tree.bounds().iter().filter_map(Pos::to_indices) {
            grid.set(at, hills(at) as u16).unwrap();
        }
        ask_everything(&grid);
    };
    assert_eq!(allocations(job), 0);
}

#[test]
fn prepared_channel_with_pending_edits_allocates_nothing() {
    let dense = Dense::from_fn(|cell| hills(cell.to_array()));
    let mut channel = Channel::from_dense(dense.clone());
    channel.set(Cell::new(5, 5, 5), 9).unwrap();
    channel.prepare(Form::Octree).unwrap();
    assert_eq!(allocations(|| ask_everything(&dense)), 0);
    assert_eq!(allocations(|| ask_everything(&channel)), 0);
}
