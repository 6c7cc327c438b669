//! UDP bytes for joining each real region, against the same blocks in Minecraft's wire format.

#[path = "../tests/daemon/harness.rs"]
#[allow(dead_code, reason = "the tests use the rest")]
mod harness;

use std::collections::BTreeMap;

use harness::Folder;
use serde_json::Value;
use voxhold_bench::corpus;
use voxhold_bench::timing::print_table;
use voxhold_client::{Client, Traffic};
use voxhold_voxel::{Material, Pos, VoxelBox};
use voxhold_world::Worlds;

const BUILT: &str = "anvil/built-minigameworld.r.0.0.mca";
/// The size of the table in a map that uses the game's blocks freely.
const MANY_MATERIALS: usize = 750;

fn main() {
    let mut rows: Vec<_> = corpus::regions().iter().map(|name| measure(name, 0)).collect();
    rows.push(measure(BUILT, MANY_MATERIALS));
    let header =
        ["Region", "Materials", "Minecraft", "Received", "Ratio", "Sent", "Ratio, both ways"];
    print_table(&header, &rows);
}

/// Joins a region, with its table filled up to `materials`.
fn measure(name: &str, materials: usize) -> Vec<String> {
    let (folder, expected) = (Folder::new(), &corpus::expected()[name]);
    folder.json(&["import", corpus::path(name).to_str().unwrap()]);
    let materials = fill_table(&folder, materials);
    let corner = |json: &Value| Pos::from([0, 1, 2].map(|axis| json[axis].as_i64().unwrap()));
    let area = VoxelBox::new(corner(&expected["box"][0]), corner(&expected["box"][1]));
    let server = folder.serve(&[]);
    let Traffic { received_bytes, sent_bytes } =
        join(server.endpoint["invite"].as_str().unwrap(), area);

    let peer = expected["peer_bytes"].as_u64().unwrap();
    let ratio = |ours: u64| format!("{:.2}×", peer as f64 / ours as f64);
    let trained = if corpus::CODEC_TRAINING.contains(&name) { " (trained on)" } else { "" };
    vec![
        format!("{}{trained}", name.trim_start_matches("anvil/").trim_end_matches(".mca")),
        materials.to_string(),
        peer.to_string(),
        received_bytes.to_string(),
        ratio(received_bytes),
        sent_bytes.to_string(),
        ratio(received_bytes + sent_bytes),
    ]
}

#[tokio::main(flavor = "current_thread")]
async fn join(invite: &str, area: VoxelBox) -> Traffic {
    let client = Client::connect(invite).await.unwrap();
    client.subscribe(area).unwrap();
    client.ready().await.unwrap();
    client.traffic()
}

/// Adds block states from the rest of the corpus, in random order, and returns the table's size.
fn fill_table(folder: &Folder, size: usize) -> u32 {
    let worlds = Worlds::open_folder(&folder.path, Default::default()).unwrap();
    let world = worlds.get("main").unwrap();
    if let missing @ 1.. = size.saturating_sub(world.material_count() as usize) {
        let files = corpus::expected().into_keys().filter(|name| !name.ends_with(".vox"));
        let found = files.flat_map(|name| corpus::load(&name).materials);
        let new = found
            .filter(|it| it.name.starts_with("minecraft:") && world.material_id(&it.name).is_err());
        let by_name: BTreeMap<_, _> =
            new.map(|material| (material.name.clone(), material)).collect();
        let mut materials: Vec<Material> = by_name.into_values().collect();
        fastrand::Rng::with_seed(1).shuffle(&mut materials);
        world.define(&materials[..missing]).unwrap();
    }
    world.material_count()
}
