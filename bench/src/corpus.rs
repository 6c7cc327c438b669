//! Real worlds and models from the folder that `VOXHOLD_CORPUS` names, loaded as a world would
//! hold them. Everything here panics if the corpus is missing.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::{env, fs};

use serde_json::Value as Json;
use voxhold_formats::{KEEP, Report, Source};
use voxhold_voxel::{AIR, ChunkPos, Dense, Material, Pos, Value};

/// The files that the codec's table is trained on. Its targets are measured on the others.
pub const CODEC_TRAINING: [&str; 8] = [
    "anvil/fastnbt-1.19.4.mca",
    "anvil/nether.r.0.1.mca",
    "anvil/prismarine-1.12.2.r.0.-1.mca",
    "anvil/prismarine-1.14.4.r.0.-1.mca",
    "anvil/querz.r.0.0.mca",
    "schem/hollowcube-2x2_chunk_vert.schem",
    "vox/mmmm-scene_park.vox",
    "vox/ogt-test_meta_chunk.vox",
];

/// One imported file.
pub struct Region {
    /// Its path in the corpus, such as `anvil/querz.r.0.0.mca`.
    pub name: String,
    /// By id: `air`, then the others as they were met.
    pub materials: Vec<Material>,
    /// Every chunk that the file touches, all-air ones too, normalised and in order of position.
    pub chunks: Vec<(ChunkPos, Dense)>,
    /// What was left out.
    pub report: Report,
    /// The size of the same blocks in Minecraft's wire format, known for the larger regions.
    pub peer_bytes: Option<u64>,
}

/// Where a file of the corpus is.
pub fn path(name: &str) -> PathBuf {
    let folder = env::var_os("VOXHOLD_CORPUS").expect("set VOXHOLD_CORPUS to the corpus folder");
    PathBuf::from(folder).join(name)
}

/// What outside readers found in each file, by name.
pub fn expected() -> BTreeMap<String, Json> {
    let text = fs::read(path("expected.json")).expect("the corpus has expected.json");
    serde_json::from_slice(&text).expect("expected.json is JSON")
}

/// The names of the region files that have `peer_bytes`: those large enough to measure.
pub fn regions() -> Vec<String> {
    let large = expected().into_iter().filter(|(_, values)| values["peer_bytes"].is_u64());
    large.map(|(name, _)| name).collect()
}

/// Imports a file of the corpus into empty space.
pub fn load(name: &str) -> Region {
    let source =
        Source::open(&path(name), Pos::default()).unwrap_or_else(|error| panic!("{error}"));
    let (mut materials, mut chunks, mut report) = (Vec::new(), Vec::new(), Report::default());
    let mut ids = HashMap::new();
    for batch in (0..source.batches()).map(|index| source.read(index)) {
        let id_of = |material: Material| {
            *ids.entry(material.name.clone()).or_insert_with(|| {
                materials.push(material);
                materials.len() as Value - 1
            })
        };
        let ids: Vec<Value> = batch.materials.into_iter().map(id_of).collect();
        for piece in batch.pieces {
            let (chunk, mut voxels) = (piece.chunk(), piece.into_dense());
            for value in voxels.palette_mut() {
                *value = if *value == KEEP { AIR.into() } else { ids[*value as usize] };
            }
            voxels.normalise();
            chunks.push((chunk, voxels));
        }
        report.merge(batch.report);
    }
    chunks.sort_by_key(|(chunk, _)| *chunk);
    assert!(chunks.is_sorted_by(|a, b| a.0 < b.0), "on the grid, no two batches share a chunk");
    let peer_bytes = expected().get(name).and_then(|values| values["peer_bytes"].as_u64());
    Region { name: name.into(), materials, chunks, report, peer_bytes }
}
