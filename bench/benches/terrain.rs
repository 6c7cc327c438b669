//! How fast `normal` terrain is made at each level of detail, and what a far view of it weighs.

use std::hint::black_box;

use voxhold_bench::timing::{best_of, print_table, time};
use voxhold_terrain::{Generator, built_in, parse_seed};
use voxhold_voxel::{CHUNK_CELLS, CHUNK_SIDE, ChunkBox, ChunkPos, codec};

const SEEDS: [&str; 3] = ["1", "meadow", "-77"];
/// The view keeps each level out to this many of its chunks: 128 voxels at full detail.
const RING: i64 = 4;
/// The level whose ring ends 4,096 voxels away.
const HORIZON: u8 = 5;

fn main() {
    let worlds = SEEDS.map(|seed| built_in("normal", None, parse_seed(seed)).unwrap().0);
    let rows = [0, 1, 2, 3, 5, 8].map(|level| speed(&*worlds[0], level));
    print_table(&["Level", "µs a chunk", "Million cells a second", "ns for `uniform`"], &rows);

    let rows = SEEDS.iter().zip(&worlds).map(|(seed, terrain)| view(seed, &**terrain));
    let header = ["Seed", "Mixed chunks", "KB at full detail", "KB in all", "ms to generate"];
    print_table(&header, &rows.collect::<Vec<_>>());

    let mut starts = Vec::from_iter((0..500).map(|seed| time(|| built_in("normal", None, seed))));
    starts.sort();
    println!("Choosing a start: median {:.1?}, worst of 500 {:.1?}", starts[250], starts[499]);
}

/// The chunks of a column that can hold anything but sky and plain rock.
fn column(level: u8, x: i64, z: i64) -> impl Iterator<Item = ChunkPos> {
    (-5 >> level..=15 >> level).map(move |y| ChunkPos::new(x, y, z))
}

fn speed(terrain: &dyn Generator, level: u8) -> Vec<String> {
    let scatter = |index: u32, salt| parse_seed(&format!("{salt}{index}")) as i64 >> 48;
    let columns =
        (0..300).flat_map(|index| column(level, scatter(index, 'x'), scatter(index, 'z')));
    let mut all: Vec<_> = columns.collect();
    all.sort_by_cached_key(|chunk| parse_seed(&chunk.to_string()));
    let generate = |chunk| terrain.generate_coarse(level, chunk).unwrap();
    let mixed: Vec<_> = all.iter().filter(|&&at| generate(at).as_uniform().is_none()).collect();
    let mut making = || mixed.iter().for_each(|&&at| drop(black_box(generate(at))));
    let mut asking = || {
        for &at in &all {
            black_box(terrain.uniform_coarse(level, ChunkBox::at(at)));
        }
    };
    let [making, asking] = best_of(5, [&mut making, &mut asking]).map(|time| time.as_secs_f64());
    let each = making / mixed.len() as f64;
    vec![
        level.to_string(),
        format!("{:.1}", each * 1e6),
        format!("{:.0}", CHUNK_CELLS as f64 / each / 1e6),
        format!("{:.0}", asking / all.len() as f64 * 1e9),
    ]
}

/// Every level's whole square around the origin, the parts that finer levels cover included.
fn view(seed: &str, terrain: &dyn Generator) -> Vec<String> {
    assert_eq!((RING * CHUNK_SIDE as i64) << HORIZON, 4096);
    let square = ChunkBox::new(ChunkPos::new(-RING, 0, -RING), ChunkPos::new(RING, 1, RING));
    let (mut mixed, mut bytes, mut seconds) = (0, [0; HORIZON as usize + 1], 0.0);
    for level in 0..=HORIZON {
        let chunks = square.iter().flat_map(|at| column(level, at.x, at.z));
        let unknown =
            chunks.filter(|&at| terrain.uniform_coarse(level, ChunkBox::at(at)).is_none());
        let mut made = Vec::new();
        let generate = |at| terrain.generate_coarse(level, at).unwrap();
        seconds += time(|| made.extend(unknown.map(generate))).as_secs_f64();
        mixed += made.iter().filter(|voxels| voxels.as_uniform().is_none()).count();
        bytes[usize::from(level)] = made.iter().map(|voxels| codec::encode(voxels).len()).sum();
    }
    let counts = [mixed, bytes[0] / 1000, bytes.iter().sum::<usize>() / 1000, (seconds * 1e3) as _];
    [seed.into()].into_iter().chain(counts.map(|count| count.to_string())).collect()
}
