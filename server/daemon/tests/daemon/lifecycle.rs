//! Starting, settings, secrets and stopping.

use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use crate::harness::{Folder, failure};

#[test]
fn secrets_are_private_stable_and_never_logged() {
    let folder = Folder::new();
    let mut command = folder.serve_command(&[]);
    command.env("VOXHOLD__LOG__LEVEL", "trace").env("VOXHOLD__LOG__FORMAT", "JSON").arg("--json");
    let mut server = folder.start(command);
    assert_eq!(server.api.get("/v1/worlds/main").ok()["generator"], "normal");
    for entry in std::fs::read_dir(&folder.path).unwrap().map(Result::unwrap) {
        if !["store", "lock", "ballast"].map(Into::into).contains(&entry.file_name()) {
            assert_eq!(entry.metadata().unwrap().permissions().mode() & 0o777, 0o600, "{entry:?}");
        }
    }
    assert!(server.terminate().success());
    assert!(!folder.path.join("endpoint.json").exists());
    assert!(server.log().contains("ready") && !server.log().contains(&server.api.token));
    assert!(
        server.log().lines().all(|line| serde_json::from_str::<Value>(line).is_ok()),
        "{}",
        server.log()
    );
    assert_eq!(folder.serve(&[]).endpoint["token"], server.endpoint["token"]);
}

#[test]
fn clean_stop_leaves_nothing_to_replay_and_the_terrain_is_pinned() {
    let folder = Folder::new();
    let mut server = folder.serve(&["--generator", "flat", "--seed", "-7"]);
    server.api.edit(json!([{"set": {"at": [1, 2, 3], "block": "glass"}}])).ok();
    assert!(server.terminate().success());

    let server = folder.serve(&["--generator", "void"]);
    assert!(server.log().contains("keeps its own terrain"));
    assert!(
        server.api.get("/metrics").text().contains("voxhold_journal_bytes{world=\"main\"} 0\n")
    );
    assert_eq!([[1, 2, 3], [1, -1, 3]].map(|at| server.api.block(at)), ["glass", "grass"]);
}

#[test]
fn flags_beat_the_environment_which_beats_the_file() {
    let scratch = tempfile::tempdir().unwrap();
    let file = scratch.path().join("voxhold.toml");
    std::fs::write(&file, "\u{feff}[world]\r\ngenerator = \"Grid\"\r\nseed = 1\r\n[store]\r\nresidency = \"1.5 MiB\"\r\n").unwrap();
    for (environment, flags, seed) in
        [(None, &[][..], "1"), (Some("2"), &[], "2"), (Some("2"), &["--seed", "3"], "3")]
    {
        let folder = Folder::new();
        let mut command = folder.serve_command(flags);
        command
            .arg("--config")
            .arg(&file)
            .envs(environment.map(|seed| ("VOXHOLD__WORLD__SEED", seed)));
        let server = folder.start(command);
        let world = server.api.get("/v1/worlds/main").ok();
        assert_eq!((&world["generator"], &world["seed"]), (&json!("grid"), &json!(seed)));
        assert!(server.api.get("/metrics").text().contains("residency_budget_bytes 1572864\n"));
    }
}

#[test]
fn bad_settings_are_named_and_create_nothing() {
    let (folder, scratch) = (Folder::new(), tempfile::tempdir().unwrap());
    let file = scratch.path().join("voxhold.toml");
    for (text, cause) in [
        ("[game]\nlsten = \"127.0.0.1:0\"", "lsten"),
        ("[Games]\nlisten = 1", "ames"),
        ("[store]\nresidency = \"lots\"", "residency"),
        ("[world]\ngenerator = \"moon\"", "moon"),
        ("[store]\nresidency = 512", "unit"),
        ("[game]\nmax_clients = 1.6", "max_clients"),
        ("[log", "line 1"),
    ] {
        std::fs::write(&file, text).unwrap();
        let message =
            failure(folder.serve_command(&[]).arg("--config").arg(&file).output().unwrap());
        assert!(message.contains(cause), "{message}");
    }
    let message =
        failure(folder.serve_command(&[]).env("VOXHOLD__HTTP__PORT", "1").output().unwrap());
    assert!(message.contains("port"), "{message}");
    assert!(folder.failure(&["serve", "--http", "0.0.0.0:0"]).contains("allow_plain_remote"));
    assert!(folder.failure(&["serve", "--config", "missing.toml"]).contains("missing.toml"));
    assert!(!folder.path.exists());
}

#[test]
fn taken_folder_or_port_is_one_clear_message() {
    let folder = Folder::new();
    let server = folder.serve(&["--generator", "void"]);
    assert!(
        failure(folder.serve_command(&[]).output().unwrap()).contains("in use by another process")
    );
    assert!(folder.path.join("endpoint.json").exists());

    let taken = server.api.base.trim_start_matches("http://");
    let message = Folder::new().failure(&["serve", "--listen", "127.0.0.1:0", "--http", taken]);
    assert!(message.contains(taken) && message.lines().count() == 1, "{message}");
}

#[test]
fn serve_waits_for_a_command_that_has_the_folder() {
    let folder = Folder::new();
    let store = voxhold_store::SledStore::open(&folder.path).unwrap();
    let command = std::thread::spawn(move || {
        std::thread::sleep(std::time::Duration::from_millis(300));
        drop(store);
    });
    assert_eq!(folder.serve(&["--generator", "void"]).api.block([0; 3]), "air");
    command.join().unwrap();
}
