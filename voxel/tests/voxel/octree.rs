use voxhold_voxel::{
    Array, Dense, Filter, Layout, Octree, OctreeError, OctreeView, Pos, Value, Voxels, Width,
};

use crate::oracle;
use crate::random::{Random, cases};

fn sample(random: &mut Random, depth: u32) -> (Array<Value>, Vec<Value>, Octree) {
    let (width, most) = (random.pick(&Width::ALL), random.pick(&[1, 3, 12, 255, 700]));
    let values = random.values(most, width);
    let scene = random.scene([1 << depth; 3], &values);
    let tree = Octree::from_fn(depth, width, |at| scene.get(at).unwrap()).unwrap();
    (scene, values, tree)
}

#[test]
fn lookups_and_queries_agree_with_an_array() {
    cases(70, |random| {
        let depth = random.pick(&[0, 1, 2, 3, 4, 5, 5, 5, 6]);
        let (scene, values, tree) = sample(random, depth);
        let view = OctreeView::new(tree.as_bytes()).unwrap();
        assert_eq!(view, tree.view());
        assert!(tree.as_bytes().len() <= Octree::max_len(depth, tree.width()));
        let truth = |at: Pos| scene.get(at.to_indices()?);
        assert!(scene.bounds().grown(1).iter().all(|at| view.voxel(at) == Ok(truth(at))));
        assert_eq!(tree.to_dense(), Dense::from_fn(|cell| scene.get(cell.to_array()).unwrap_or(0)));
        oracle::check(random, &view, scene.bounds(), &values, &|at| truth(at).into());
    });
}

#[test]
fn every_way_to_build_gives_the_same_bytes() {
    cases(30, |random| {
        let (scene, values, tree) = sample(random, 5);
        let (width, len) = (tree.width(), tree.as_bytes().len());
        let value = |at| scene.get(at).unwrap();
        let mut dense = Dense::uniform(random.pick(&values));
        scene.bounds().iter().for_each(|at| dense.set(at.cell(), value(at.cell().to_array())));
        assert_eq!(Octree::from_dense(&dense, width).unwrap(), tree);

        assert_eq!(Octree::encoded_len(5, width, value), Ok(len));
        let mut buffer = vec![0xaa; len];
        assert_eq!(Octree::build_in(&mut buffer, 5, width, value), Ok(tree.view()));
        let short = Octree::build_in(&mut buffer[1..], 5, width, value);
        assert_eq!(short, Err(OctreeError::BufferTooShort(len)));
    });
}

#[test]
fn each_layout_builds_and_decodes() {
    let tree =
        Octree::from_fn(3, Width::U16, |[x, y, z]| (x + y / 2 * 300 + z / 4) as Value).unwrap();
    for layout in [Layout::XFastest, Layout::ZFastest, Layout::Morton] {
        let mut cells = [0u16; 512];
        tree.copy_to(tree.bounds(), layout, &mut cells).unwrap();
        assert_eq!(
            Octree::from_array(&Array::new([8; 3], layout, cells).unwrap()),
            Ok(tree.clone())
        );
    }
}

#[test]
fn deepest_tree_stays_small() {
    let speck = [511, 300, 2];
    let tree = Octree::from_fn(9, Width::U8, |at| (at == speck).into()).unwrap();
    assert!(OctreeView::new(tree.as_bytes()).unwrap().as_bytes().len() < 1000);
    assert_eq!(tree.count(tree.bounds().grown(-1), Filter::Equal(0)), Ok(510 * 510 * 510));
    let hit = tree.nearest(Pos::splat(0), 1000, Filter::NonZero).unwrap().unwrap();
    assert_eq!(hit.at, Pos::from_indices(speck));
}

#[test]
fn impossible_trees_are_refused() {
    assert_eq!(Octree::from_fn(10, Width::U8, |_| 0), Err(OctreeError::TooDeep));
    for depth in [0, 4] {
        assert_eq!(Octree::from_fn(depth, Width::U8, |_| 256), Err(OctreeError::TooWide(256)));
    }
    let slab = Array::filled([4, 4, 2], Layout::XFastest, 0u8).unwrap();
    assert_eq!(Octree::from_array(&slab), Err(OctreeError::NotACube));
    assert_eq!(OctreeView::new(&[2, 0, 1, 0, 0, 9]), Err(OctreeError::UnknownVersion(2)));
}

#[test]
fn damaged_bytes_are_refused_or_read_consistently() {
    cases(60, |random| {
        let depth = random.pick(&[1, 2, 3, 4, 5]);
        let bytes = sample(random, depth).2.as_bytes().to_vec();
        assert!(OctreeView::new(&[&bytes[..], &[0]].concat()).is_err());
        for _ in 0..40 {
            assert!(OctreeView::new(&bytes[..random.below(bytes.len())]).is_err());
            let mut bytes = bytes.clone();
            let reach = random.pick(&[5, 200, usize::MAX]).min(bytes.len());
            bytes[random.below(reach)] ^= 1 << random.below(8);
            let Ok(tree) = OctreeView::new(&bytes) else { continue };
            let area = random.area(tree.bounds());
            let solid = area.iter().filter(|&at| tree.voxel(at) != Ok(Some(0))).count();
            assert_eq!(tree.count(area, Filter::NonZero), Ok(solid as u128));
        }
    });
}

#[test]
fn bytes_are_as_documented() {
    let raw = Octree::from_fn(1, Width::U8, |[x, y, z]| (x + 2 * y + 4 * z) as Value).unwrap();
    assert_eq!(raw.as_bytes(), [1, 1, 1, 0, 0, 0, 1, 2, 3, 4, 5, 6, 7]);

    let uniform = Octree::from_fn(5, Width::U32, |_| 7).unwrap();
    assert_eq!(
        uniform.as_bytes(),
        [&[1, 5, 4, 1, 0][..], &[0, 0x10].repeat(8), &[7, 0, 0, 0]].concat()
    );

    let value = |at: [usize; 3]| if at == [5, 0, 0] { 700 } else { 9 * Value::from(at[1] < 4) };
    let parts: [&[u8]; 7] = [
        &[1, 3, 2, 1, 2],
        &[0, 0, 0x15, 1, 2, 0, 2, 0, 0, 0, 0, 0, 2, 0, 2, 0],
        &[2, 2, 0, 0, 0, 0, 0, 0, 0, 0, 1],
        &[64, 0, 63, 0, 0, 0, 0, 0, 64, 0, 64, 0, 0, 0, 0, 0],
        &[0, 0, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0],
        &[0, 0, 0, 0, 64, 0, 64, 0, 0, 0, 0, 0, 64, 0, 64, 0],
        &[9, 0, 0xbc, 2, 0, 0],
    ];
    assert_eq!(Octree::from_fn(3, Width::U16, value).unwrap().as_bytes(), parts.concat());
}

#[test]
fn tree_of_many_values_links_to_bare_ones() {
    let value = |[x, y, z]: [usize; 3]| if z < 4 { (x + 16 * y + z % 2) as Value } else { 0x1234 };
    let tree = Octree::from_fn(4, Width::U16, value).unwrap();
    let bytes = tree.as_bytes();
    // Sixteen bricks of 20 values and five planes each, then 48 bare values.
    let (first_brick, first_value) = (5 + 256, 5 + 256 + 16 * (1 + 40 + 40));
    assert_eq!(bytes.len(), first_value + 48 * 2);
    assert_eq!(bytes[..9], [1, 4, 2, 2, 0, 5, 2, 0, 0]);
    assert_eq!(bytes[5 + 16 * 4..][..4], (first_value as u32 | 1 << 31).to_le_bytes());
    assert_eq!(bytes[first_brick], 20);
    assert_eq!(bytes[first_value..][..2], [0x34, 0x12]);
}
