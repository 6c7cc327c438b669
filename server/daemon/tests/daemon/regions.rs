//! Protected regions through each interface. The world's own tests cover each kind of operation.

use serde_json::json;

use crate::access::{issue, set};
use crate::harness::Folder;

#[test]
fn fill_that_touches_one_voxel_of_anothers_region_is_refused_whole() {
    let folder = Folder::new();
    let mut server = folder.serve(&["--generator", "void"]);
    let (alice, _) = issue(&server, json!({"name": "alice", "role": "builder"}));
    let (bob, invite) = issue(&server, json!({"name": "bob", "role": "builder"}));
    let home =
        folder.json(&["region", "set", "home", "--box", "-9,-9,-9:1,1,1", "--owner", "alice"]);
    assert_eq!(
        home,
        json!({"name": "home", "min": [-9, -9, -9], "max": [1, 1, 1], "owners": ["alice"]})
    );
    assert_eq!(bob.get("/v1/worlds/main/regions").ok(), json!({"regions": [home]}));

    let fill =
        |min: [i64; 3]| json!([{"fill": {"min": min, "max": [40, 40, 40], "block": "dirt"}}]);
    for api in [&bob, &server.api] {
        let detail = api.edit(fill([0, 0, 0])).problem(403, "protected");
        assert!(detail.contains("0,0,0") && detail.contains("home"), "{detail}");
    }
    let over_quic = ["client", "fill", "0,0,0:40,40,40", "dirt", "--invite", &invite.reveal()];
    assert!(folder.failure(&over_quic).contains("protected region"));
    assert_eq!(bob.get("/v1/worlds/main").ok()["version"], 0);
    bob.edit(fill([1, 0, 0])).ok();
    alice.edit(fill([0, 0, 0])).ok();

    // Whoever takes a revoked token's name doesn't get its land.
    folder.json(&["token", "revoke", "alice"]);
    let (namesake, _) = issue(&server, json!({"name": "alice", "role": "builder"}));
    namesake.edit(set([0; 3])).problem(403, "protected");
    server.terminate();
    assert_eq!(folder.json(&["region", "list"])["regions"][0]["owners"], json!([]));
    assert!(folder.failure(&["client", "set", "0,0,0", "glass"]).contains("protected region"));
    for (args, cause) in [
        (&["set", "x", "--box", "0,0,0:1,1,1", "--owner", "eve"][..], "eve"),
        (&["set", "../x", "--box", "0,0,0:1,1,1"], "letters"),
        (&["remove", "away"], "away"),
        (&["list", "--world", "mian"], "mian"),
    ] {
        assert!(folder.failure(&[&["region"], args].concat()).contains(cause), "{args:?}");
    }
    folder.json(&["region", "remove", "home"]);
    assert_eq!(folder.json(&["client", "set", "0,0,0", "glass"])["changed"], 1);
}

#[test]
fn import_may_go_up_to_a_region_but_not_into_it() {
    let (folder, scratch) = (Folder::new(), tempfile::tempdir().unwrap());
    let file = scratch.path().join("cube.schem");
    let stone = |_| Ok::<_, std::convert::Infallible>(voxhold_voxel::Dense::uniform(1));
    let material = |id| voxhold_terrain::materials().get(id as usize).cloned();
    let (format, out) = (voxhold_formats::Format::from_path(&file), std::fs::File::create(&file));
    let area = "0,0,0:4,4,4".parse().unwrap();
    voxhold_formats::export(format.unwrap(), area, stone, material, out.unwrap()).unwrap();
    let import = |at| ["import", file.to_str().unwrap(), "--at", at];

    assert_eq!(folder.json(&import("100,0,0"))["changed"], 64);
    folder.json(&["region", "set", "spawn", "--box", "4,0,0:8,8,8"]);
    assert!(folder.failure(&import("1,0,0")).contains("spawn"));
    let _server = folder.serve(&[]);
    assert!(folder.failure(&import("1,0,0")).contains("spawn"));
    assert_eq!(folder.json(&import("0,0,0"))["changed"], 64);
}

#[test]
fn rollback_needs_to_own_what_it_changes_and_a_backup_keeps_regions_and_tokens() {
    let (folder, restored, scratch) = (Folder::new(), Folder::new(), tempfile::tempdir().unwrap());
    let server = folder.serve(&["--generator", "void"]);
    let (alice, _) = issue(&server, json!({"name": "alice", "role": "builder"}));
    let protect = |folder: &Folder, owners| {
        folder.json(&["region", "set", "home", "--box", "0,0,0:1,1,1", "--owner", owners])
    };
    protect(&folder, "alice");
    alice.edit(set([0; 3])).ok();
    let file = scratch.path().join("backup");
    folder.json(&["backup", file.to_str().unwrap()]);
    restored.json(&["restore", file.to_str().unwrap()]);

    let server = restored.serve(&[]);
    server.api.with_token(&alice.token).edit(set([0; 3])).ok();
    assert!(restored.failure(&["rollback", "--author", "alice"]).contains("home"));
    protect(&restored, "alice, admin");
    assert_eq!(restored.json(&["rollback", "--author", "alice"])["changed"], 1);
}
