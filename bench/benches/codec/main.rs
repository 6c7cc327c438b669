//! The chunk codec against Minecraft's format, in bytes and in time, on real regions; then on
//! chunks with scattered edits, and on other kinds of chunk.

mod minecraft;

use std::hint::black_box;
use std::time::Duration;

use voxhold_bench::scenes::{self, Random};
use voxhold_bench::{corpus, timing};
use voxhold_voxel::{ChunkPos, Dense, Value, codec};

const ROUNDS: usize = 4;
const COLUMNS: [&str; 11] = [
    "Chunks",
    "Count",
    "Bytes",
    "Minecraft bytes",
    "Smaller",
    "Encode µs",
    "Decode µs",
    "miniz µs",
    "Faster",
    "zlib-rs µs",
    "Faster",
];

fn main() {
    let mut rows = Vec::new();
    for name in corpus::regions() {
        let region = corpus::load(&name);
        let trained = if corpus::CODEC_TRAINING.contains(&&*name) { " (trained on)" } else { "" };
        let short = name.trim_start_matches("anvil/").trim_end_matches(".mca").split(".r.").next();
        rows.push(measure(short.unwrap_or_default().to_owned() + trained, region.chunks));
    }
    rows.sort_by_key(|row| row[0].ends_with(')'));
    timing::print_table(&COLUMNS, &rows);

    let mut random = Random(2);
    let mut terrain = corpus::load("anvil/prismarine-1.19.4.r.0.0.mca").chunks;
    terrain.retain(|(at, voxels)| at.x < 3 && at.z < 3 && voxels.palette() != [0]);
    let mut changed = |name: &str, change: &dyn Fn(&Dense, &mut Random) -> Dense| {
        let chunks = terrain.iter().map(|(at, voxels)| (*at, change(voxels, &mut random)));
        measure(name.into(), chunks.collect())
    };
    let schematic = |name: &str, file| measure(name.into(), corpus::load(file).chunks);
    let rows = [
        schematic("Redstone computer", "schem/nucleation-large_schematic.schem"),
        schematic("Cottage", "schem/s4j-green-cottage.schem"),
        schematic("MagicaVoxel scene", "vox/vengi-test-transform.vox"),
        changed("Terrain, 300 edits", &|voxels, random| scenes::edited(voxels, 300, random)),
        changed("Terrain, 1,000 edits", &|voxels, random| scenes::edited(voxels, 1000, random)),
        changed("Terrain, 3,000 edits", &|voxels, random| scenes::edited(voxels, 3000, random)),
        changed("Noise of 200 values", &|_, random| Dense::from_fn(|_| random.below(200) as Value)),
    ];
    timing::print_table(&COLUMNS, &rows);
}

/// A table row, with means over the chunks that aren't all air.
fn measure(name: String, mut chunks: Vec<(ChunkPos, Dense)>) -> Vec<String> {
    chunks.retain(|(_, voxels)| voxels.palette() != [0]);
    let packets: Vec<Vec<u8>> = chunks.iter().map(|(_, voxels)| codec::encode(voxels)).collect();
    for ((_, voxels), packet) in chunks.iter().zip(&packets) {
        assert_eq!(codec::decode(packet).as_ref(), Ok(voxels));
    }
    let mut theirs = 0;
    let [encode, decode, miniz, zlib_rs] = timing::best_of(
        ROUNDS,
        [
            &mut || chunks.iter().for_each(|(_, voxels)| drop(black_box(codec::encode(voxels)))),
            &mut || packets.iter().for_each(|packet| drop(black_box(codec::decode(packet)))),
            &mut || theirs = minecraft::with_miniz(&chunks),
            &mut || _ = black_box(minecraft::with_zlib_rs(&chunks)),
        ],
    );
    let ours: usize = packets.iter().map(Vec::len).sum();
    let mean = |total: f64| format!("{:.0}", total / chunks.len() as f64);
    let micros = |time: Duration| mean(time.as_secs_f64() * 1e6);
    vec![
        name,
        chunks.len().to_string(),
        mean(ours as f64),
        mean(theirs as f64),
        format!("{:.2}×", theirs as f64 / ours as f64),
        micros(encode),
        micros(decode),
        micros(miniz),
        format!("{:.1}×", miniz.div_duration_f64(encode)),
        micros(zlib_rs),
        format!("{:.1}×", zlib_rs.div_duration_f64(encode)),
    ]
}
