//! The chunks that the codec's table is trained on, in a fixed shuffled order.

use voxhold_bench::corpus;
use voxhold_bench::scenes::{self, Random};
use voxhold_terrain::built_in;
use voxhold_voxel::{ChunkBox, ChunkPos, Dense};

/// Real worlds teach the most. The rest keep the table from knowing nothing else.
pub fn all() -> Vec<Dense> {
    let mut random = Random(1);
    let mut samples = Vec::new();
    for name in corpus::CODEC_TRAINING {
        let chunks = corpus::load(name).chunks.into_iter().map(|(_, voxels)| voxels);
        samples.extend(some_of(chunks, if name.starts_with("anvil") { 300 } else { 25 }));
    }
    let edited = samples.iter().step_by(40).map(|voxels| scenes::edited(voxels, 300, &mut random));
    samples.extend(edited.collect::<Vec<_>>());
    samples.extend(generated("normal", 150));
    samples.extend(generated("flat", 20));
    samples.extend(generated("grid", 20));
    for last in (1..samples.len()).rev() {
        samples.swap(last, random.below(last + 1));
    }
    samples
}

fn generated(name: &str, count: usize) -> Vec<Dense> {
    let (terrain, _) = built_in(name, Some(1), 1).expect("a built-in generator");
    let grid = ChunkBox::new(ChunkPos::new(-5, -4, -5), ChunkPos::new(5, 5, 5));
    // Columns far apart, to meet many biomes.
    let spread = grid.iter().map(|at| ChunkPos::new(at.x * 17, at.y, at.z * 17));
    some_of(spread.map(|at| terrain.generate(at).expect("inside the world")), count)
}

/// At most `count` of the chunks that aren't uniform, evenly spaced.
fn some_of(chunks: impl Iterator<Item = Dense>, count: usize) -> Vec<Dense> {
    let mixed: Vec<Dense> = chunks.filter(|voxels| voxels.as_uniform().is_none()).collect();
    let step = mixed.len().div_ceil(count).max(1);
    mixed.into_iter().step_by(step).collect()
}
