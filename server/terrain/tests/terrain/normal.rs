use std::collections::BTreeSet;

use voxhold_terrain::Generator;
use voxhold_voxel::{ChunkBox, ChunkPos, Pos, Value, VoxelBox, WORLD_LIMIT};

use crate::{generator, id, tops};

/// Reads voxels from a box of chunks.
fn load(terrain: &dyn Generator, area: ChunkBox) -> impl Fn(Pos) -> Value {
    let chunks: Vec<_> = area.iter().map(|at| terrain.generate(at).unwrap()).collect();
    let [width, height, _] = area.size().map(|side| side as i64);
    move |at| {
        let chunk = at.chunk() - area.min;
        chunks[(chunk.x + width * (chunk.y + height * chunk.z)) as usize].get(at.cell())
    }
}

#[test]
fn every_seed_starts_on_grass() {
    for seed in 0..60 {
        let terrain = generator("normal", seed);
        let ground = Pos::new(0, terrain.surface(0, 0) - 1, 0);
        assert_eq!(terrain.generate(ground.chunk()).unwrap().get(ground.cell()), id("grass"));
    }
}

#[test]
fn the_far_corners_of_the_world_have_every_landscape() {
    let terrain = generator("normal", 5);
    let edge = WORLD_LIMIT >> 10;
    for start in [-edge, 0, edge - 24] {
        let area =
            ChunkBox::new(ChunkPos::new(start, 0, start), ChunkPos::new(start + 24, 1, start + 24));
        let columns = area.iter().step_by(5).flat_map(|at| tops(&*terrain, 5, at.x, at.z));
        let seen: BTreeSet<_> = columns.map(|(_, top)| top).collect();
        for name in ["water", "sand", "grass", "snow", "stone", "leaves", "spruce_leaves"] {
            assert!(seen.contains(&id(name)), "no {name} near {start}");
        }
    }
}

#[test]
fn below_ground_are_caves_lava_and_every_ore() {
    let terrain = generator("normal", 5);
    let mut seen = BTreeSet::new();
    for at in ChunkBox::new(ChunkPos::new(-4, -4, -4), ChunkPos::new(4, -3, 4)).iter() {
        let mut voxels = terrain.generate(at).unwrap();
        voxels.normalise();
        seen.extend(voxels.palette().iter().copied());
    }
    let ores = ["coal_ore", "iron_ore", "copper_ore", "gold_ore", "diamond_ore"];
    assert_eq!(seen, ["air", "stone", "lava"].into_iter().chain(ores).map(id).collect());
    let depths = VoxelBox::new(VoxelBox::WORLD.min, Pos::new(WORLD_LIMIT, -128, WORLD_LIMIT));
    assert_eq!(terrain.uniform(depths.chunks()), Some(id("stone") as u32));
}

#[test]
fn trees_stand_on_the_ground_and_are_whole_across_chunk_borders() {
    let (air, logs) = (id("air"), ["log", "birch_log"].map(id));
    let mut on_borders = 0;
    for seed in 0..6 {
        let area = ChunkBox::new(ChunkPos::new(-2, -1, -2), ChunkPos::new(2, 3, 2));
        let terrain = generator("normal", seed);
        let voxel = load(&*terrain, area);
        let inner = VoxelBox::new(Pos::new(-63, 0, -63), Pos::new(63, 95, 63));
        for at in inner.iter().filter(|&at| logs.contains(&voxel(at))) {
            assert_ne!(voxel(at - Pos::new(0, 1, 0)), air, "a floating trunk at {at}");
            let above = at + Pos::new(0, 1, 0);
            if !logs.contains(&voxel(above)) {
                for side in [[0, 1, 0], [1, 0, 0], [-1, 0, 0], [0, 0, 1], [0, 0, -1]] {
                    let leaf = at + side.into();
                    assert_ne!(voxel(leaf), air, "a cut crown at {leaf}");
                    on_borders += usize::from(leaf.chunk() != at.chunk());
                }
            }
        }
    }
    assert!(on_borders > 20, "{on_borders}");
}

#[test]
fn water_never_hangs_over_or_beside_a_cave() {
    let terrain = generator("normal", 2);
    let (air, water) = (id("air"), id("water"));
    let shore =
        |&x: &i64| (terrain.surface(x * 32, 0) == 0) != (terrain.surface(x * 32 + 31, 0) == 0);
    for x in (0..).filter(shore).take(12) {
        let area = ChunkBox::new(ChunkPos::new(x, -2, -1), ChunkPos::new(x + 1, 0, 1));
        let voxel = load(&*terrain, area);
        for at in area.voxels().iter().filter(|&at| voxel(at) == water) {
            let sides = [[0, -1, 0], [1, 0, 0], [-1, 0, 0], [0, 0, 1], [0, 0, -1]];
            let mut sides = sides.map(|side| at + side.into()).into_iter();
            assert!(sides.all(|side| !area.voxels().contains(side) || voxel(side) != air), "{at}");
        }
    }
}

#[test]
fn each_level_looks_like_the_one_below() {
    let terrain = generator("normal", 9);
    for level in 1..=8 {
        let (mut close, mut same, mut all) = (0, 0, 0);
        for step in -12..12 {
            let (x, z) = (step * 9, step * step);
            let (fine, coarse) =
                (tops(&*terrain, level - 1, 2 * x, 2 * z), tops(&*terrain, level, x, z));
            for (x, z) in (0..16).flat_map(|z| (0..16).map(move |x| (x, z))) {
                let (height, top) = coarse[z * 32 + x];
                let under = [0, 1, 32, 33].map(|offset| fine[z * 64 + x * 2 + offset]);
                close += usize::from(under.iter().any(|(y, _)| (y / 2 - height).abs() <= 1));
                same += usize::from(under.iter().any(|&(_, value)| value == top));
                all += 1;
            }
        }
        assert!(
            close * 100 > all * 95 && same * 100 > all * 75,
            "{level}: {close}, {same} of {all}"
        );
    }
}
