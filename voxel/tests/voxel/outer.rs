use std::collections::HashMap;
use std::ops::ControlFlow;
use std::rc::Rc;

use voxhold_voxel::{ChunkBox, ChunkPos, OuterTree, VoxelBox};

use crate::random::cases;

fn parts<T: Clone + Eq>(tree: &OuterTree<T>, area: ChunkBox) -> Vec<(ChunkBox, Option<T>)> {
    let mut parts = Vec::new();
    let _ = tree.visit(area, |part, value| {
        parts.push((part, value.cloned()));
        ControlFlow::<()>::Continue(())
    });
    parts
}

#[test]
fn tree_agrees_with_a_map_and_collapses_once_cleared() {
    cases(150, |random| {
        let centre = ChunkPos::splat(random.pick(&[0, 5, -(1 << 47), 1 << 47]));
        let space = ChunkBox::new(ChunkPos::splat(-5), ChunkPos::splat(5)).shifted(centre);
        let (mut tree, mut map) = (OuterTree::new(), HashMap::new());
        for _ in 0..random.below(30) {
            let value = random.pick(&[None, Some(1), Some(2)]);
            let area = [random.area(space), ChunkBox::at(random.point(space))][random.below(2)];
            tree.fill(area, value);
            map.extend(area.iter().map(|chunk| (chunk, value)));
        }
        let expected = |chunk| map.get(&chunk).copied().flatten();
        assert!(space.iter().all(|chunk| tree.get(chunk).copied() == expected(chunk)));

        let area = random.area(space);
        let mut seen = HashMap::new();
        for (part, value) in parts(&tree, area) {
            assert!(part.iter().all(|chunk| seen.insert(chunk, value).is_none()));
        }
        assert_eq!(seen, area.iter().map(|chunk| (chunk, expected(chunk))).collect());

        space.iter().for_each(|chunk| tree.set(chunk, None));
        assert_eq!(tree.nodes(), 0);
    });
}

#[test]
fn scattered_chunks_cost_two_nodes_each() {
    cases(1, |random| {
        let (mut tree, world) = (OuterTree::new(), VoxelBox::WORLD.chunks());
        let chunks: Vec<ChunkPos> = (0..1000).map(|_| random.point(world)).collect();
        chunks.iter().for_each(|&chunk| tree.set(chunk, Some(chunk)));
        assert!(chunks.iter().all(|chunk| tree.get(*chunk) == Some(chunk)));
        assert!(tree.nodes() <= 2000);
        assert_eq!(parts(&tree, world).iter().filter(|(_, value)| value.is_some()).count(), 1000);
    });
}

#[test]
fn hole_in_a_vast_region_is_cheap_and_heals() {
    let (mut tree, vast) =
        (OuterTree::new(), ChunkBox::new(ChunkPos::splat(0), [1 << 40; 3].into()));
    tree.fill(vast, Some(1));
    tree.set(ChunkPos::new(5, 6, 7), None);
    assert_eq!(tree.nodes(), 2);
    tree.set(ChunkPos::new(5, 6, 7), Some(1));
    assert_eq!(parts(&tree, vast), [(vast, Some(1))]);
}

#[test]
fn overwritten_values_are_dropped() {
    cases(100, |random| {
        let space = ChunkBox::new(ChunkPos::splat(0), ChunkPos::splat(8));
        let (mut tree, old) = (OuterTree::new(), Rc::new(0));
        tree.fill(space, Some(old.clone()));
        tree.set(random.point(space), None);
        space.iter().for_each(|chunk| tree.set(chunk, Some(Rc::new(1 + random.below(2)))));
        assert_eq!(Rc::strong_count(&old), 1);
    });
}
