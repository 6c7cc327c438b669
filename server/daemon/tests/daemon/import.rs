//! `voxhold import`, with and without a running server.

use std::path::Path;

use serde_json::{Value, json};
use voxhold_formats::testing::{Column, RegionFile};

use crate::harness::{Folder, failure};

/// Two finished columns and an unfinished one.
fn region() -> RegionFile {
    let mut region = RegionFile::default();
    region.add(Column::new(0, 0).set([1, -5, 2], "minecraft:oak_log[axis=y]"));
    region.add(Column::new(3, 1).set([0, 70, 0], "minecraft:stone"));
    let mut unfinished = Column::new(1, 0);
    unfinished.set([0, -5, 0], "minecraft:stone").status = "minecraft:features";
    region.add(&unfinished);
    region
}

fn written(region: &RegionFile, folder: &Path) -> String {
    let path = folder.join("r.0.0.mca");
    region.write(&path).unwrap();
    path.to_str().unwrap().into()
}

#[test]
fn import_makes_a_void_world_that_serve_then_uses() {
    let (folder, scratch) = (Folder::new(), tempfile::tempdir().unwrap());
    let summary =
        folder.json(&["import", &written(&region(), scratch.path()), "--at", "-100,-1,7"]);
    assert_eq!(
        (&summary["changed"], &summary["left_out"]["unfinished_columns"]),
        (&json!(2), &json!(1))
    );

    let server = folder.serve(&[]);
    assert_eq!(server.api.get("/v1/worlds/main").ok()["generator"], "void");
    let blocks = [[-99, -6, 9], [-52, 69, 23], [-84, -6, 7]].map(|at| server.api.block(at));
    assert_eq!(blocks, ["minecraft:oak_log[axis=y]", "minecraft:stone", "air"]);
}

#[test]
fn import_through_a_running_server_replaces_only_finished_columns() {
    let (folder, scratch) = (Folder::new(), tempfile::tempdir().unwrap());
    let (server, file) =
        (folder.serve(&["--generator", "flat"]), written(&region(), scratch.path()));
    folder.json(&["import", &file]);
    let blocks = [[1, -5, 2], [2, -5, 2], [16, -5, 0], [0, -5, 16]].map(|at| server.api.block(at));
    assert_eq!(blocks, ["minecraft:oak_log[axis=y]", "air", "stone", "stone"]);
    assert_eq!(folder.json(&["import", &file])["changed"], 0);

    assert_eq!(folder.json(&["import", &file, "--world", "other"])["changed"], 2);
    assert!(folder.failure(&["import", &file, "--world", "../x"]).contains("name"));
}

#[test]
fn damaged_column_is_named_the_rest_imports_and_the_status_says_so() {
    let (folder, scratch) = (Folder::new(), tempfile::tempdir().unwrap());
    let file = written(region().add_packed([5, 6], 2, b"not zlib at all"), scratch.path());
    let output = folder.command(&["import", &file, "--json"]).output().unwrap();
    let summary: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(
        (&summary["changed"], &summary["damaged"][0]["column"]),
        (&json!(2), &json!([5, 6]))
    );
    assert!(failure(output).contains("column 5,6"));
    assert_eq!(folder.serve(&[]).api.block([48, 70, 16]), "minecraft:stone");
}

#[test]
fn missing_or_wrong_file_creates_nothing() {
    let (folder, scratch) = (Folder::new(), tempfile::tempdir().unwrap());
    let notes = scratch.path().join("notes.txt");
    std::fs::write(&notes, "shopping list").unwrap();
    assert!(folder.failure(&["import", notes.to_str().unwrap()]).contains("notes.txt"));
    assert!(folder.failure(&["import", "nowhere.mca"]).contains("nowhere.mca"));
    assert!(!folder.path.exists());
}
