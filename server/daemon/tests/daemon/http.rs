use serde_json::json;
use voxhold_voxel::{Pos, WORLD_LIMIT, codec};

use crate::harness::{Folder, Server};

fn void() -> (Folder, Server) {
    let folder = Folder::new();
    let server = folder.serve(&["--generator", "void"]);
    (folder, server)
}

#[test]
fn only_the_health_routes_answer_without_the_token() {
    let (_folder, server) = void();
    let api = &server.api;
    let spec = api.get("/openapi.json").ok();
    let mut guarded = 0;
    for (path, methods) in spec["paths"].as_object().unwrap() {
        let path = path.replace("{world}", "main").replace(['{', '}'], "");
        for method in methods.as_object().unwrap().keys() {
            for token in
                ["", "Bearer", "Bearer wrong", &api.token, &format!("Bearer {}x", api.token)]
            {
                let answer =
                    api.send(&method.to_uppercase(), &path, &[("authorization", token)], b"");
                if path.ends_with('z') && !path.starts_with("/v1") {
                    assert_eq!(answer.status, 200);
                } else {
                    answer.problem(401, "unauthorized");
                    guarded += 1;
                }
            }
        }
    }
    assert!(guarded >= 40);
    api.get("/nowhere").problem(404, "not_found");
    api.send("DELETE", "/v1/worlds", &[], b"").problem(405, "invalid");
}

#[test]
fn edits_are_counted_versioned_and_read_back() {
    let (_folder, server) = void();
    let edit = json!({"id": "k", "ops": [
        {"set": {"at": [-1, 7, 64], "block": "stone"}},
        {"fill": {"min": [0, 0, 0], "max": [4, 4, 4], "block": "dirt"}},
    ]});
    for _ in 0..2 {
        let outcome = server.api.post("/v1/worlds/main/edits", edit.clone()).ok();
        assert_eq!(outcome, json!({"version": 1, "changed": 65}));
    }
    let voxel = server.api.get("/v1/worlds/main/voxels/-1/7/64").ok();
    assert_eq!(voxel, json!({"block": "stone", "version": 1}));
    assert_eq!(server.api.block([3, 3, 3]), "dirt");
    assert_eq!(server.api.block([4, 3, 3]), "air");

    let other = json!({"id": "k", "ops": [{"set": {"at": [0, 0, 0], "block": "sand"}}]});
    server.api.post("/v1/worlds/main/edits", other).problem(409, "conflict");
    let swap = json!([{"set": {"at": [0, 0, 0], "block": " Sand", "expect": "dirt"}}]);
    assert_eq!(server.api.edit(swap.clone()).ok()["version"], 2);
    assert!(server.api.edit(swap).problem(409, "conflict").contains("0,0,0"));

    let metrics = server.api.get("/metrics").text();
    assert!(metrics.contains("voxhold_voxels_changed_total 66\n"), "{metrics}");
    assert!(metrics.contains("voxhold_world_version{world=\"main\"} 2\n"), "{metrics}");
}

#[test]
fn bad_edit_names_its_cause_and_changes_nothing() {
    let (_folder, server) = void();
    let good = json!({"set": {"at": [0, 0, 0], "block": "stone"}});
    let fill = |max: [i64; 3]| json!({"fill": {"min": [0, 0, 0], "max": max, "block": "stone"}});
    for (op, status, code, cause) in [
        (json!({"set": {"at": [1, 0, 0], "block": "stnoe"}}), 400, "unknown_material", "are stone"),
        (json!({"set": {"at": [1, 0, 0], "block": 9999}}), 400, "unknown_material", "9999"),
        (json!({"set": {"at": [1, 0], "block": "stone"}}), 400, "invalid", "ops[1].set.at"),
        (json!({"set": {"at": [1.5, 0, 0], "block": "stone"}}), 400, "invalid", "1.5"),
        (json!({"set": {"at": [1, 0, 0], "blok": "stone"}}), 400, "invalid", "blok"),
        (json!({"set": {"at": [1, 0, 0], "channel": "heat", "value": 1}}), 400, "invalid", "heat"),
        (
            json!({"set": {"at": [WORLD_LIMIT + 1, 0, 0], "block": "air"}}),
            400,
            "outside_world",
            "outside",
        ),
        (
            json!({"set": {"at": [i64::MAX, 0, i64::MIN], "block": "air"}}),
            400,
            "outside_world",
            "outside",
        ),
        (
            json!({"put_chunk": {"chunk": [0, 0, 0], "packet": "/////w=="}}),
            400,
            "invalid",
            "decode",
        ),
        (fill([4, 0, 4]), 400, "invalid", "empty"),
        (fill([10_000; 3]), 413, "limit", "134217728"),
        (fill([8192, 1, 8192]), 413, "limit", "16384"),
    ] {
        let detail = server.api.edit(json!([good, op])).problem(status, code);
        assert!(detail.contains(cause), "{detail}");
    }
    assert!(server.api.edit(json!(vec![good; 65_537])).problem(413, "limit").contains("65536"));
    let deep = "[".repeat(100_000);
    server.api.send("POST", "/v1/worlds/main/edits", &[], deep.as_bytes()).problem(400, "invalid");
    server.api.get("/v1/worlds/main/voxels/0/up/0").problem(400, "invalid");
    server.api.get("/v1/worlds/none/voxels/0/0/0").problem(404, "not_found");
    assert_eq!(server.api.get("/v1/worlds/main").ok()["version"], 0);
}

#[test]
fn worlds_are_separate_and_keep_their_channels_and_materials() {
    let (folder, server) = void();
    let lobby = json!({"name": "lobby", "generator": "flat", "seed": -5,
        "channels": [{"name": "light", "bytes": 1}, {"name": "owner", "bytes": 16}]});
    assert_eq!(server.api.post("/v1/worlds", lobby.clone()).status, 201);
    server.api.post("/v1/worlds", lobby).problem(409, "conflict");
    for name in ["", "..", "a/b", "a b", "é", &"x".repeat(65)] {
        server.api.post("/v1/worlds", json!({"name": name})).problem(400, "invalid");
    }
    let marble = json!({"materials": [{"name": "marble", "color": "#E8E4DC"}, {"name": "air"}]});
    let added = server.api.post("/v1/worlds/lobby/materials", marble).ok();
    assert_eq!(added["materials"][1]["id"], 0);

    let (at, owner) = ([WORLD_LIMIT, -WORLD_LIMIT, 0], u128::MAX.to_string());
    let edit = |ops| server.api.post("/v1/worlds/lobby/edits", json!({"ops": ops}));
    edit(json!([{"set": {"at": at, "channel": "light", "value": 256}}])).problem(400, "invalid");
    edit(json!([
        {"set": {"at": at, "block": "marble"}},
        {"set": {"at": at, "channel": "light", "value": 15}},
        {"set": {"at": at, "channel": "owner", "value": owner}},
    ]))
    .ok();
    server
        .api
        .edit(json!([{"set": {"at": at, "block": "marble"}}]))
        .problem(400, "unknown_material");

    drop(server);
    let server = folder.serve(&[]);
    let voxel = server.api.get(&format!("/v1/worlds/lobby/voxels/{}/{}/0", at[0], at[1])).ok();
    assert_eq!(
        voxel,
        json!({"block": "marble", "version": 1, "channels": {"light": 15, "owner": owner}})
    );
    let materials = server.api.get("/v1/worlds/lobby/materials").ok();
    assert_eq!(materials["materials"].as_array().unwrap().last(), Some(&added["materials"][0]));
    assert_eq!(added["materials"][0]["color"], "#e8e4dc");
    let worlds = server.api.get("/v1/worlds").ok();
    assert_eq!(
        (&worlds["worlds"][0]["name"], &worlds["worlds"][1]["generator"]),
        (&json!("lobby"), &json!("void"))
    );
}

#[test]
fn chunk_bytes_decode_and_their_etag_follows_edits() {
    let (_folder, server) = void();
    let at = Pos::new(-33, -1, 32);
    let path = "/v1/worlds/main/chunks/-2/-1/1";
    let before = server.api.get(path);
    let unchanged = [("if-none-match", before.header("etag"))];
    assert_eq!(server.api.send("GET", path, &unchanged, b"").status, 304);

    server.api.edit(json!([{"set": {"at": at.to_array(), "block": 3}}])).ok();
    let mut tags = vec![before.header("etag").to_owned()];
    for encoding in ["compact", "packed"] {
        let after =
            server.api.send("GET", &format!("{path}?encoding={encoding}&lod=0"), &unchanged, b"");
        let voxels = codec::decode(&after.bytes).unwrap();
        assert_eq!((voxels.get(at.cell()), voxels.get(Pos::splat(5).cell())), (3, 0));
        assert!(!tags.iter().any(|tag| tag == after.header("etag")));
        tags.push(after.header("etag").into());
    }
    server.api.get(&format!("{path}?encoding=png")).problem(400, "invalid");
    server
        .api
        .get(&format!("/v1/worlds/main/chunks/{}/0/0", i64::MAX))
        .problem(400, "outside_world");
}

#[test]
fn coarse_chunks_show_an_edit_at_once() {
    let (_folder, server) = void();
    let path = "/v1/worlds/main/chunks/-1/0/0?lod=8";
    let before = server.api.get(path);
    server.api.edit(json!([{"fill": {"min": [-1, 0, 0], "max": [0, 900, 1], "block": 3}}])).ok();
    let after = server.api.send("GET", path, &[("if-none-match", before.header("etag"))], b"");
    assert_eq!(after.header("voxhold-version"), "1");
    assert_eq!(codec::decode(&after.bytes).unwrap().get(Pos::new(-1, 2, 0).cell()), 3);
    server.api.get("/v1/worlds/main/chunks/0/0/0?lod=17").problem(400, "invalid");
}

#[test]
fn bulk_edits_and_every_query_agree() {
    let (_folder, server) = void();
    let ask = |query| server.api.post("/v1/worlds/main/query", query).ok();
    let changed = |op| server.api.edit(json!([op])).ok()["changed"].clone();
    assert_eq!(
        changed(json!({"sphere": {"centre": [0, 0, 0], "radius": 2, "block": "stone"}})),
        33
    );
    let upper = json!({"min": [-9, 1, -9], "max": [9, 9, 9], "filter": {"equal": "stone"}, "block": "sand"});
    assert_eq!(changed(json!({"replace": upper})), 10);
    let ball = json!({"min": [-2, -2, -2], "max": [3, 3, 3]});
    assert_eq!(
        ask(json!({"histogram": ball})),
        json!({"counts": {"air": 92, "stone": 23, "sand": 10}})
    );
    assert_eq!(ask(json!({"count": ball})), json!({"count": 33}));
    assert_eq!(ask(json!({"any": {"min": [3, 0, 0], "max": [999, 9, 9]}})), json!({"any": false}));

    assert_eq!(
        changed(json!({"copy": {"min": [-2, -2, -2], "max": [3, 3, 3], "to": [62, -2, -2]}})),
        33
    );
    let mut clip = ask(json!({"copy": ball}));
    clip["at"] = json!([-102, -2, -2]);
    assert_eq!(changed(json!({"paste": clip})), 33);
    assert_eq!(
        [[64, 2, 0], [-100, 2, 0], [-100, -2, 0]].map(|at| server.api.block(at)),
        ["sand", "sand", "stone"]
    );
    clip["size"] = json!([5, 5, 6]);
    server.api.edit(json!([{"paste": clip}])).problem(400, "invalid");

    let hits = ask(json!({"hits": {"min": [-200, 2, 0], "max": [200, 3, 1], "limit": 3}}));
    assert_eq!(
        (&hits["hits"][0], &hits["more"]),
        (&json!({"at": [-100, 2, 0], "block": "sand"}), &json!(false))
    );
    let nearest = ask(json!({"nearest": {"centre": [40, 0, 0], "radius": 30}}));
    assert_eq!(nearest, json!({"hit": {"at": [62, 0, 0], "block": "stone"}}));
    let ray = |direction| json!({"ray": {"origin": [0.5, 10.0, 0.5], "direction": direction}});
    let hit = json!({"at": [0, 2, 0], "block": "sand", "normal": [0, 1, 0], "distance": 7.0});
    assert_eq!(
        (ask(ray([0, -1, 0])), ask(ray([0, 1, 0]))),
        (json!({"hit": hit}), json!({"hit": null}))
    );
    server.api.post("/v1/worlds/main/query", ray([0, 0, 0])).problem(400, "invalid");
}
