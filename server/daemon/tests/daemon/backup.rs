//! `backup`, `restore`, `check`, `compact` and `migrate`.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Stdio;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use serde_json::{Value, json};
use voxhold_store::{Batch, Entry, Key, SledStore, Store};

use crate::harness::{Folder, failure, wait_for};

/// A path beside the data folder.
pub fn beside(folder: &Folder, name: &str) -> String {
    folder.path.with_file_name(name).to_str().unwrap().into()
}

/// A stopped server's folder, with glass in two chunks of stone.
fn with_glass() -> Folder {
    let folder = Folder::new();
    let mut server = folder.serve(&["--generator", "flat"]);
    server
        .api
        .edit(json!([{"fill": {"min": [31, -9, 0], "max": [33, -8, 1], "block": "glass"}}]))
        .ok();
    assert!(server.terminate().success());
    folder
}

#[test]
fn backup_during_edits_that_span_two_chunks_holds_one_moment() {
    let (folder, stop) = (Folder::new(), AtomicBool::new(false));
    let (server, file) = (folder.serve(&["--generator", "void"]), beside(&folder, "worlds.backup"));
    let (api, version) =
        (&server.api, || server.api.get("/v1/worlds/main").ok()["version"].as_u64());
    let summary = std::thread::scope(|scope| {
        scope.spawn(|| {
            for step in (1..).take_while(|_| !stop.load(SeqCst)) {
                let fill = json!({"min": [31, 0, 0], "max": [33, 1, 1], "block": 1 + step % 4});
                api.edit(json!([{ "fill": fill }])).ok();
            }
        });
        wait_for("some edits", || version().filter(|&version| version > 20));
        let output = folder.command(&["backup", &file, "--json"]).output();
        stop.store(true, SeqCst);
        serde_json::from_slice::<Value>(&output.unwrap().stdout).unwrap()
    });
    assert_eq!(fs::metadata(&file).unwrap().permissions().mode() & 0o777, 0o600);

    let (elsewhere, saved) = (Folder::new(), &summary["worlds"][0]["version"]);
    assert_eq!(elsewhere.json(&["restore", &file])["worlds"], summary["worlds"]);
    let restored = elsewhere.serve(&[]);
    let id = 1 + saved.as_u64().unwrap() as usize % 4;
    let block = api.get("/v1/worlds/main/materials").ok()["materials"][id]["name"].clone();
    assert_eq!([31, 32].map(|x| json!(restored.api.block([x, 0, 0]))), [block.clone(), block]);
    let [old, new] = [api, &restored.api].map(|api| api.get("/v1/worlds/main").ok());
    assert!(new["version"] == *saved && new["id"] == old["id"] && new["epoch"] != old["epoch"]);
}

#[test]
fn restore_overwrites_only_when_told_to_and_with_the_server_stopped() {
    let folder = with_glass();
    let file = beside(&folder, "worlds.backup");
    folder.json(&["backup", &file]);
    let server = folder.serve(&[]);
    server.api.edit(json!([{"set": {"at": [31, -9, 0], "block": "sand"}}])).ok();
    for command in [&["restore", &file, "--overwrite"][..], &["compact"], &["migrate"]] {
        assert!(folder.failure(command).contains("must be stopped"));
    }
    assert_eq!(folder.json(&["restore", &file, "--dry-run"])["worlds"][0]["version"], 1);
    drop(server);

    let block =
        |world| folder.json(&["client", "get", "31,-9,0", "--world", world])["block"].clone();
    assert!(folder.failure(&["restore", &file]).contains("--overwrite"));
    folder.json(&["restore", &file, "--world", "main", "--as", "then"]);
    assert_eq!([block("main"), block("then")], ["sand", "glass"]);
    folder.json(&["restore", &file, "--overwrite"]);
    assert_eq!(block("main"), "glass");
    assert_eq!(folder.json(&["migrate", "--dry-run"])["steps"], json!([]));
}

#[test]
fn bad_backup_or_path_gets_one_message_and_changes_nothing() {
    let (source, folder) = (with_glass(), Folder::new());
    let (file, bad) = (beside(&source, "worlds.backup"), beside(&source, "bad"));
    source.json(&["backup", &file]);
    let good = fs::read(&file).unwrap();
    let mut flipped = good.clone();
    flipped[good.len() / 2] ^= 1;
    let bomb = [&good[..8], &[0xff; 12]].concat();
    for (bytes, cause) in [
        (&good[..good.len() - 12], "cut short"),
        (&flipped, "damaged"),
        (&bomb, "damaged"),
        (b"a shopping list", "isn't a Voxhold backup"),
        (b"", "isn't a Voxhold backup"),
    ] {
        fs::write(&bad, bytes).unwrap();
        let message = folder.failure(&["restore", &bad]);
        assert!(message.contains(cause) && message.lines().count() == 1, "{message}");
    }
    assert!(folder.failure(&["restore", &file, "--world", "other"]).contains("only main"));
    for command in [&["backup", &bad][..], &["check"], &["compact"], &["migrate"], &["history"]] {
        assert!(folder.failure(command).contains("there is no world in"));
    }
    assert!(!folder.path.exists());
    assert!(source.failure(&["backup", &beside(&source, "missing/file")]).contains("can't write"));
}

#[test]
fn check_names_a_chunk_with_a_flipped_byte_and_quarantines_it() {
    for is_live in [false, true] {
        let folder = with_glass();
        assert_eq!(folder.json(&["check"])["damaged"], 0);
        let (store, key) = (SledStore::open(&folder.path).unwrap(), Key::chunk(1, [0, -1, 0]));
        let (mut bytes, mut batch) = (store.get(&key).unwrap().unwrap(), Batch::default());
        bytes[5] ^= 1;
        batch.put_entry(Entry { key, bytes });
        store.commit(&batch).unwrap();
        drop(store);

        let server = is_live.then(|| folder.serve(&[]));
        let output = folder.command(&["check", "--json"]).output().unwrap();
        let damage = &serde_json::from_slice::<Value>(&output.stdout).unwrap()["damage"][0];
        assert_eq!((&damage["world"], &damage["chunk"]), (&json!("main"), &json!([0, -1, 0])));
        assert!(failure(output).contains("chunk 0,-1,0"));
        assert!(folder.failure(&["backup", &beside(&folder, "b")]).contains("already damaged"));
        assert_eq!(folder.json(&["check", "--quarantine"])["damage"][0]["remedy"], "regenerated");
        assert_eq!(folder.json(&["check"])["quarantined"], 1);
        let server = server.unwrap_or_else(|| folder.serve(&[]));
        assert_eq!([31, 32].map(|x| server.api.block([x, -9, 0])), ["stone", "glass"]);
    }
}

#[test]
fn compact_that_is_killed_loses_nothing() {
    let folder = with_glass();
    let records = folder.json(&["check"])["records"].clone();
    for stage in ["compacting", "compacting/store/db", "compacting/old"] {
        let mut child = folder.command(&["compact"]).stdout(Stdio::null()).spawn().unwrap();
        while !folder.path.join(stage).exists() && child.try_wait().unwrap().is_none() {
            std::thread::yield_now();
        }
        let _ = child.kill();
        child.wait().unwrap();
        assert_eq!(folder.json(&["check"])["records"], records, "{stage}");
    }
    assert_eq!(folder.json(&["compact"])["records"], records);
    assert_eq!(folder.serve(&[]).api.block([32, -9, 0]), "glass");
}

#[test]
fn restore_adds_tokens_to_the_folders_own_and_backup_spares_other_files() {
    let (old, new) = (Folder::new(), Folder::new());
    drop(old.serve(&["--generator", "void"]));
    let create =
        |folder: &Folder, name| folder.json(&["token", "create", name, "--role", "viewer"]);
    let tokens = [create(&old, "player"), create(&old, "monitor"), create(&new, "monitor")];
    let file = beside(&old, "worlds.backup");
    old.json(&["backup", &file]);
    new.json(&["restore", &file]);
    let server = new.serve(&[]);
    let status =
        |token: Value| server.api.with_token(token["token"].as_str().unwrap()).get("/v1/me").status;
    assert_eq!(tokens.map(status), [200, 401, 200]);

    let secret = old.path.join("admin.token");
    assert!(old.failure(&["backup", secret.to_str().unwrap()]).contains("isn't a backup"));
}
