//! Schematics and scenes in and out, through the command line and as jobs.

use std::fs;
use std::io::Write;
use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};
use voxhold_bench::corpus;
use voxhold_voxel::{Pos, VoxelBox};

use crate::admin::{ended, job_path};
use crate::backup::beside;
use crate::harness::{Api, Folder, failure, wait_for};

fn query(api: &Api, world: &str, kind: &str, area: VoxelBox) -> Value {
    let query = json!({ kind: {"min": area.min.to_array(), "max": area.max.to_array()} });
    api.post(&format!("/v1/worlds/{world}/query"), query).ok()
}

fn names(api: &Api, world: &str, area: VoxelBox) -> Vec<Value> {
    let copy = query(api, world, "copy", area);
    let cells = copy["cells"].as_array().unwrap().iter();
    cells.map(|cell| copy["palette"][cell.as_u64().unwrap() as usize].clone()).collect()
}

#[test]
fn export_imports_back_the_same_with_or_without_a_server() {
    let (folder, area) = (Folder::new(), "-20,-30,-7:25,40,33");
    let [schem, vox, glb] = ["a.schem", "a.VOX", "a.glb"].map(|name| beside(&folder, name));
    drop(folder.serve(&["--seed", "7"]));
    let voxels = folder.json(&["export", &schem, "--box", area])["voxels"].clone();
    folder.json(&["import", &schem, "--world", "offline", "--at", "-20,-30,-7"]);

    let server = folder.serve(&[]);
    let (api, cube) = (&server.api, area.parse().unwrap());
    assert_eq!(folder.json(&["export", &vox, "--box", area])["voxels"], voxels);
    assert_eq!(
        folder.json(&["import", &vox, "--world", "vox", "--at", "-20,-30,-7"])["changed"],
        voxels
    );
    folder.json(&["export", &glb, "--box", area]);
    assert!(fs::read(&glb).unwrap().starts_with(b"glTF"));
    api.post("/v1/worlds", json!({"name": "upload", "generator": "void"})).ok();
    let upload =
        api.send("POST", "/v1/worlds/upload/import?at=-20,-30,-7", &[], &fs::read(&schem).unwrap());
    assert_eq!(ended(api, &job_path(&upload))["result"]["changed"], voxels);

    let original = names(api, "main", cube);
    assert!(names(api, "offline", cube) == original && names(api, "upload", cube) == original);
    assert!(
        names(api, "vox", cube).iter().zip(&original).all(|(a, b)| (a == "air") == (b == "air"))
    );
    let job = ended(api, "/v1/jobs/2");
    assert_eq!(
        [&job["kind"], &job["state"], &job["done"]],
        [&json!("import"), &json!("done"), &job["total"]]
    );
}

#[test]
fn sparse_hex_world_exports_no_absent_and_no_cubes() {
    let (folder, area) = (Folder::new(), "0,0,0:2,2,2");
    let server = folder.serve(&["--generator", "flat"]);
    let (layout, bounds) = (
        json!({"topology": "hex-flat", "sparse": true}),
        json!({"min": [0, 0, 0], "max": [9, 9, 9]}),
    );
    let new = json!({"name": "hex", "generator": "void", "bounds": bounds, "layout": layout});
    server.api.post("/v1/worlds", new).ok();
    let [schem, glb] = ["a.schem", "a.glb"].map(|name| beside(&folder, name));
    assert!(
        folder.failure(&["export", &glb, "--world", "hex", "--box", area]).contains("hex prisms")
    );
    folder.json(&["export", &schem, "--world", "hex", "--box", area]);
    folder.json(&["import", &schem, "--at", "0,-9,0"]);
    assert_eq!(server.api.block([0, -9, 0]), "air");
}

#[test]
fn long_export_and_import_stop_on_ctrl_c_or_a_cancellation_over_http() {
    let folder = Folder::new();
    let (server, file) = (folder.serve(&["--generator", "grid"]), beside(&folder, "big.schem"));
    let (api, small) = (&server.api, beside(&folder, "wide.schem"));
    folder.json(&["export", &small, "--box", "0,-33,0:2048,1,2048"]);
    let commands = [
        &["export", &file, "--box", "0,-128,0:1024,128,1024"][..],
        &["import", &small, "--at", "0,95,0"],
    ];
    for (command, by_signal) in commands.into_iter().flat_map(|it| [(it, true), (it, false)]) {
        let child = folder.command(command).stderr(Stdio::piped()).spawn().unwrap();
        let path = wait_for("the job to get going", || {
            let jobs = api.get("/v1/jobs").ok();
            let job = jobs["jobs"].as_array()?.last().filter(|job| job["state"] == "running")?;
            (job["done"] != 0).then(|| format!("/v1/jobs/{}", job["id"]))
        });
        if by_signal {
            kill_process(Pid::from_child(&child), Signal::INT).unwrap();
        } else {
            api.send("DELETE", &path, &[], &[]).ok();
        }
        assert!(failure(child.wait_with_output().unwrap()).contains("cancelled"), "{command:?}");
        assert_eq!(ended(api, &path)["state"], "cancelled");
    }
    assert_eq!(fs::read_dir(folder.path.parent().unwrap()).unwrap().count(), 2);
}

#[test]
fn truncated_wrong_type_and_bomb_files_get_one_message_and_change_nothing() {
    let folder = Folder::new();
    let server = folder.serve(&["--generator", "flat"]);
    let halves = ["a.schem", "a.vox"].map(|name| {
        folder.json(&["export", &beside(&folder, name), "--box", "0,-9,0:20,9,20"]);
        let bytes = fs::read(beside(&folder, name)).unwrap();
        bytes[..bytes.len() / 2].to_vec()
    });
    let mut bomb = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    bomb.write_all(b"\x0a\0\x09Schematic\x07\0\x09BlockData\x7f\xff\xff\xff").unwrap();
    (0..520).for_each(|_| bomb.write_all(&vec![0; 1 << 20]).unwrap());
    let [schem, vox] = halves;
    for (bytes, cause) in [
        (schem, "cut short"),
        (vox, "cut short"),
        (b"\x89PNG\r\n".to_vec(), "isn't a Minecraft region file"),
        (bomb.finish().unwrap(), "limit"),
    ] {
        let file = beside(&folder, "bad.schem");
        fs::write(&file, &bytes).unwrap();
        let message = folder.failure(&["import", &file, "--world", "new"]);
        assert!(message.contains(cause) && message.lines().count() == 1, "{message}");
        let job = ended(
            &server.api,
            &job_path(&server.api.send("POST", "/v1/worlds/main/import", &[], &bytes)),
        );
        assert!(job["error"]["detail"].as_str().unwrap().contains(cause), "{job}");
    }
    for (name, area, cause) in
        [("a.png", "0,0,0:1,1,1", ".schem"), ("b.vox", "0,0,0:9999,9999,9999", "Split")]
    {
        assert!(folder.failure(&["export", &beside(&folder, name), "--box", area]).contains(cause));
    }
    let worlds = server.api.get("/v1/worlds").ok()["worlds"].clone();
    assert_eq!((worlds.as_array().unwrap().len(), &worlds[0]["version"]), (1, &json!(0)));
    assert_eq!(fs::read_dir(folder.path.join("uploads")).unwrap().count(), 0);
}

#[test]
#[ignore = "needs VOXHOLD_CORPUS"]
fn corpus_schematics_and_scenes_match_and_survive_an_export() {
    let folder = Folder::new();
    let (server, exported) = (folder.serve(&["--generator", "void"]), beside(&folder, "out.schem"));
    let (api, at) = (&server.api, Pos::new(-5, 30, 17));
    let point = |json: &Value| Pos::from([0, 1, 2].map(|axis| json[axis].as_i64().unwrap()));
    let spelling = |state: &Value| match state.as_str().unwrap() {
        "minecraft:air" | "minecraft:cave_air" | "minecraft:void_air" => "air".into(),
        state => state.replace('#', "color:"),
    };
    let files = corpus::expected().into_iter();
    let files: Vec<_> =
        files.filter(|(name, _)| name.starts_with("schem/") || name.starts_with("vox/")).collect();
    assert!(!files.is_empty());
    for (index, (name, values)) in files.into_iter().enumerate() {
        let is_scene = name.starts_with("vox/");
        let place = |p: Pos| at + if is_scene { Pos::new(p.x, p.z, -p.y - 1) } else { p };
        let area = match is_scene {
            true => VoxelBox::at(place(point(&values["min"])))
                .hull(VoxelBox::at(place(point(&values["max"])))),
            false => VoxelBox::new(at, at + point(&values["size_xyz"])),
        };
        let (first, second) = (format!("first-{index}"), format!("second-{index}"));
        let path = corpus::path(&name);
        let summary = folder.json(&[
            "import",
            path.to_str().unwrap(),
            "--world",
            &first,
            "--at",
            &at.to_string(),
        ]);
        assert_eq!(summary["changed"], values["non_air"], "{name}");
        folder.json(&["export", &exported, "--world", &first, "--box", &area.to_string()]);
        folder.json(&["import", &exported, "--world", &second, "--at", &area.min.to_string()]);

        let counts = query(api, &first, "histogram", area)["counts"].clone();
        assert_eq!(query(api, &second, "histogram", area)["counts"], counts, "{name}");
        assert_eq!(query(api, &second, "count", area)["count"], values["non_air"], "{name}");
        for probe in values["probes"].as_array().unwrap() {
            for world in [&first, &second] {
                let found = names(api, world, VoxelBox::at(place(point(&probe["pos"]))));
                assert_eq!(found, [spelling(&probe["state"])], "{name} {probe}");
            }
        }
        // Where models overlap, the outside reader's counts include what is covered.
        let is_exact =
            values.get("voxels_visible_instances").is_none_or(|all| *all == values["non_air"]);
        for entry in values["top5"].as_array().unwrap().iter().filter(|_| is_exact) {
            let (block, states) = (spelling(&entry[0]), counts.as_object().unwrap().iter());
            let states = states.filter(|(state, _)| state.split('[').next() == Some(&block));
            assert_eq!(
                states.map(|(_, count)| count.as_u64().unwrap()).sum::<u64>(),
                entry[1],
                "{name}"
            );
        }
    }
}
