//! Real files, against what outside readers found in them.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde_json::Value as Json;
use voxhold_formats::{Format, KEEP, export};
use voxhold_voxel::{Pos, VoxelBox};

use crate::world::{World, cells, import};

/// Each file of one folder, imported at `at`, and its expected values.
fn files(folder: &str, at: Pos) -> impl Iterator<Item = (String, World, Json)> {
    let root = PathBuf::from(std::env::var_os("VOXHOLD_CORPUS").expect("set VOXHOLD_CORPUS"));
    let expected = std::fs::read(root.join("expected.json")).unwrap();
    let mut expected: BTreeMap<String, Json> = serde_json::from_slice(&expected).unwrap();
    expected.retain(|name, _| name.starts_with(folder));
    assert!(!expected.is_empty());
    expected.into_iter().map(move |(name, values)| {
        let world = World::import(&root.join(&name), at).unwrap();
        assert_eq!(world.report.damaged, [], "{name}");
        assert_eq!(world.non_air(), values["non_air"], "{name}");
        (name, world, values)
    })
}

fn position(json: &Json) -> Pos {
    [0, 1, 2].map(|axis| json[axis].as_i64().unwrap()).into()
}

fn spelling(state: &Json) -> String {
    let state = state.as_str().unwrap();
    match state.split(':').collect::<Vec<_>>()[..] {
        ["legacy", "0", _] | ["minecraft", "air" | "cave_air" | "void_air"] => "air".into(),
        ["legacy", id, meta] => format!("legacy:{id}[meta={meta}]"),
        _ => state.replace('#', "color:"),
    }
}

fn check_blocks(name: &str, world: &World, values: &Json, place: impl Fn(Pos) -> Pos) {
    for probe in values["probes"].as_array().unwrap() {
        let found = world.get(place(position(&probe["pos"]))).unwrap_or("air");
        assert_eq!(found, spelling(&probe["state"]), "{name} {probe}");
    }
    // Where models overlap, the outside reader's counts include what is covered.
    if values.get("voxels_visible_instances").is_none_or(|all| *all == values["non_air"]) {
        let counts = world.counts();
        for entry in values["top5"].as_array().unwrap() {
            let block = spelling(&entry[0]);
            let states = counts.iter().filter(|(state, _)| state.split('[').next() == Some(&block));
            assert_eq!(states.map(|(_, count)| count).sum::<u64>(), entry[1], "{name} {block}");
        }
    }
}

#[test]
#[ignore = "needs VOXHOLD_CORPUS"]
fn corpus_regions_match() {
    for (name, world, values) in files("anvil/", Pos::default()) {
        check_blocks(&name, &world, &values, |at| at);
        let (report, count) = (&world.report, |key| values[key].as_u64());
        assert_eq!(
            Some(report.columns - count("legacy_chunks").unwrap_or(0)),
            count("full_chunks")
        );
        let skipped = report.unfinished_columns + report.blockless_columns;
        assert!(count("skipped_chunks").is_none_or(|count| count == skipped), "{name}");
    }
}

#[test]
#[ignore = "needs VOXHOLD_CORPUS"]
fn corpus_schematics_match_off_the_grid() {
    let at = Pos::new(-5, 30, 17);
    for (name, world, values) in files("schem/", at) {
        check_blocks(&name, &world, &values, |inside| inside + at);
        let volume: i64 = position(&values["size_xyz"]).to_array().iter().product();
        assert_eq!(world.counts().values().sum::<u64>(), volume as u64, "{name}");
    }
}

#[test]
#[ignore = "needs VOXHOLD_CORPUS"]
fn corpus_scenes_match_off_the_grid() {
    let at = Pos::new(250, -3, 77);
    for (name, world, values) in files("vox/", at) {
        let place = |Pos { x, y, z }| Pos::new(x, z, -y - 1) + at;
        check_blocks(&name, &world, &values, place);
        assert_eq!(world.report.hidden_models, values["hidden_instances"], "{name}");
        assert_eq!(world.report.models + world.report.hidden_models, values["instances"], "{name}");
        let voxels = world.chunks.iter().flat_map(|(chunk, voxels)| {
            cells().filter(|&cell| voxels.get(cell) != KEEP).map(|cell| chunk.voxel(cell))
        });
        let [min, max] = ["min", "max"].map(|key| VoxelBox::at(place(position(&values[key]))));
        assert_eq!(voxels.map(VoxelBox::at).reduce(VoxelBox::hull), Some(min.hull(max)), "{name}");
    }
}

#[test]
#[ignore = "needs VOXHOLD_CORPUS"]
fn corpus_schematics_come_back_the_same_from_an_export() {
    let at = Pos::new(-5, 30, 17);
    for (name, world, values) in files("schem/", at) {
        let (area, mut file) = (VoxelBox::new(at, at + position(&values["size_xyz"])), Vec::new());
        let chunk = |chunk| world.chunks.get(&chunk).cloned().ok_or(chunk);
        let material = |id| world.materials.get(id as usize).cloned();
        export(Format::Schematic, area, chunk, material, &mut file).unwrap();
        let again = import("again.schem", &file, at).unwrap();
        assert_eq!(again.counts(), world.counts(), "{name}");
        check_blocks(&name, &again, &values, |inside| inside + at);
    }
}
