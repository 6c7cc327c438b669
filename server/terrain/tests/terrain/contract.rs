use voxhold_terrain::*;
use voxhold_voxel::{
    Cell, ChunkBox, ChunkPos, Class, Dense, Indices, MaterialId, Pos, WORLD_LIMIT,
};

use crate::{generator, id, tops};

/// Columns of chunks near the origin, far from it, and at the world's edge.
fn columns(level: u8) -> impl Iterator<Item = (i64, i64)> {
    let edge = WORLD_LIMIT >> 5 >> level;
    (-9..9).map(|step| (step * 25, step * step * -7)).chain([(edge, -edge), (-edge, edge)])
}

fn stack(level: u8, (x, z): (i64, i64)) -> impl Iterator<Item = ChunkPos> {
    ((-6 >> level) - 1..=16 >> level).map(move |y| ChunkPos::new(x, y, z))
}

fn digest(voxels: &Dense) -> u64 {
    let mut voxels = voxels.clone();
    voxels.normalise();
    let Indices::Narrow(cells) = voxels.indices() else { panic!("too many materials") };
    let words = cells.as_chunks().0.iter().map(|&word| u64::from_le_bytes(word));
    words.chain(voxels.palette().iter().map(|&value| value as u64)).fold(0, fold)
}

fn fold(hash: u64, word: u64) -> u64 {
    (hash.rotate_left(23) ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

/// Worlds store only their edits. If this fails, stored worlds have changed: add a version instead.
#[test]
fn version_1_never_changes() {
    let hashes = NAMES.map(|name| {
        let terrain = built_in(name, Some(1), 7).unwrap().0;
        [0, 2, 5].map(|level| {
            let chunks = columns(level).flat_map(|column| stack(level, column));
            chunks.map(|at| digest(&terrain.generate_coarse(level, at).unwrap())).fold(0, fold)
        })
    });
    assert_eq!(
        hashes,
        [
            [0xa4764310e9258e12, 0x8811415df00ee8d8, 0x194eceaa8813a98c],
            [0x2165390d88a618a3, 0x7cc26c20a3de086f, 0xe7e9f805833d50f4],
            [0x1f490e651dfb3d4d, 0x7cc26c20a3de086f, 0xe7e9f805833d50f4],
            [0, 0, 0]
        ]
    );
    assert_eq!(parse_seed("meadow"), 0x960bbd7ae3367a79);
}

#[test]
fn chunks_are_the_same_forwards_backwards_and_in_parallel() {
    let area = ChunkBox::new(ChunkPos::new(-2, -2, -2), ChunkPos::new(2, 2, 2));
    let chunks: Vec<_> = area.iter().collect();
    let (first, second) = (generator("normal", 3), generator("normal", 3));
    let forwards: Vec<_> = chunks.iter().map(|&at| first.generate(at)).collect();
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| {
                let mut backwards = chunks.iter().zip(&forwards).rev();
                assert!(backwards.all(|(&at, voxels)| second.generate(at) == *voxels));
            });
        }
    });
    assert_ne!(generator("normal", 4).generate(chunks[0]), forwards[0]);
}

#[test]
fn uniform_is_never_wrong_and_knows_most_uniform_chunks() {
    for (name, level) in NAMES.into_iter().flat_map(|name| [0, 1, 3, 8].map(|at| (name, at))) {
        let terrain = generator(name, level.into());
        let (mut told, mut uniform) = (0, 0);
        for at in columns(level).flat_map(|column| stack(level, column)) {
            let truth = terrain.generate_coarse(level, at).unwrap().as_uniform();
            let around = ChunkBox::new(at - ChunkPos::new(2, 0, 1), at + ChunkPos::splat(1));
            let claims = [ChunkBox::at(at), around].map(|area| terrain.uniform_coarse(level, area));
            for claim in claims.into_iter().flatten() {
                assert_eq!(Some(claim.into()), truth, "{name} at {at}, level {level}");
            }
            told += usize::from(claims[0].is_some());
            uniform += usize::from(truth.is_some());
        }
        assert!(told * 10 >= uniform * 6, "{name}, level {level}: {told} of {uniform}");
    }
}

#[test]
fn surface_is_just_above_the_highest_voxel() {
    for terrain in ["normal", "flat", "grid"].map(|name| generator(name, 11)) {
        for (x, z) in columns(0) {
            let tops = tops(&*terrain, 0, x, z);
            for (dx, dz) in [(0, 0), (31, 4), (13, 31)] {
                let surface = terrain.surface(x * 32 + dx, z * 32 + dz);
                assert_eq!(surface, tops[(dz * 32 + dx) as usize].0 + 1);
            }
        }
    }
}

#[test]
fn any_coordinate_and_level_gets_an_answer() {
    let extremes = [i64::MIN, -WORLD_LIMIT, -1, 0, WORLD_LIMIT, i64::MAX];
    for terrain in NAMES.map(|name| generator(name, u64::MAX)) {
        for (across, y) in extremes.into_iter().flat_map(|a| extremes.map(|b| (a, b))) {
            let at = ChunkPos::new(across, y, !across);
            assert!(terrain.surface(across, y) >= 0);
            for level in [0, 2, MAX_LEVEL] {
                let voxels = terrain.generate_coarse(level, at).unwrap();
                let claim = terrain.uniform_coarse(level, ChunkBox::at(at));
                assert!(claim.is_none_or(|claim| voxels.as_uniform() == Some(claim.into())));
            }
            assert!(terrain.generate_coarse(MAX_LEVEL + 1, at).is_err());
        }
    }
}

#[test]
fn flat_has_grass_on_dirt_on_stone_and_grid_adds_posts() {
    let column = |name, x| {
        let terrain = generator(name, 0);
        let voxel = |at: Pos| terrain.generate(at.chunk()).unwrap().get(at.cell());
        [-5, -4, -2, -1, 0, 3, 4].map(|y| voxel(Pos::new(x, y, 64)))
    };
    let plain = ["stone", "dirt", "dirt", "grass", "air", "air", "air"].map(id);
    assert_eq!([column("flat", -32), column("grid", -31)], [plain; 2]);
    assert_eq!(column("grid", -32)[3..], ["grass", "brick", "brick", "air"].map(id));
    assert_eq!(tops(&*generator("flat", 0), 6, -1, 0), [(-1, id("grass")); 1024]);
}

#[test]
fn an_applications_generator_is_seen_from_afar_without_more_code() {
    struct Ramp;
    impl Generator for Ramp {
        fn uniform(&self, _: ChunkBox) -> Option<MaterialId> {
            None
        }
        fn generate(&self, chunk: ChunkPos) -> Result<Dense, GenerateError> {
            if chunk.z < 0 {
                return Err(GenerateError("no map there".into()));
            }
            Ok(Dense::from_fn(|cell| if chunk.voxel(cell).y < chunk.voxel(cell).x { 9 } else { 0 }))
        }
        fn surface(&self, x: i64, _: i64) -> i64 {
            x
        }
    }
    let stairs = Dense::from_fn(|cell: Cell| {
        let [x, y, _] = cell.to_array();
        if y < x { 9 } else { 0 }
    });
    assert_eq!(Ramp.generate_coarse(3, ChunkPos::new(-1, -1, 0)), Ok(stairs));
    assert!(Ramp.generate_coarse(3, ChunkPos::new(0, 0, -1)).is_err());
}

#[test]
fn seeds_are_numbers_or_text() {
    assert_eq!(["42", " 42\r\n", "+42", "042"].map(parse_seed), [42; 4]);
    assert_eq!(["-1", "18446744073709551615"].map(parse_seed), [u64::MAX; 2]);
    assert_ne!(parse_seed("meadow"), parse_seed("meadows"));
}

#[test]
fn an_unknown_name_or_version_says_what_exists() {
    let message = |name, version| built_in(name, version, 0).err().unwrap().to_string();
    assert!(message("hilly", None).ends_with("normal, flat, grid, void"));
    assert!(message("flat", Some(2)).contains("newest is 1"));
}

#[test]
fn materials_start_with_air_and_have_distinct_names() {
    let table = materials();
    assert_eq!((&*table[0].name, table[0].class), ("air", Class::Air));
    assert!(table.iter().zip(0..).all(|(material, index)| id(&material.name) == index));
}
