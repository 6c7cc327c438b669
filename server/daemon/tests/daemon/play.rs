//! The game through the SDK, HTTP and the command line, against the real server.

use std::time::Duration;

use serde_json::{Value, json};
use voxhold_client::rules::message::{Action, Kind};
use voxhold_client::rules::motion::Input;
use voxhold_client::{Area, Avatar, Client, ErrorCode, PlayEvent, Pos};
use voxhold_store::{Batch, Entry, Key, SledStore, Store};

use crate::game::{connect, soon};
use crate::harness::{Folder, Server};

async fn join(server: &Server, name: &str) -> (Client, Avatar) {
    let token = server.api.post("/v1/tokens", json!({"name": name, "role": "builder"})).ok();
    rejoin(token["invite"].as_str().unwrap(), name).await
}

async fn rejoin(invite: &str, name: &str) -> (Client, Avatar) {
    let client = connect(invite.parse().unwrap()).await.unwrap();
    client.subscribe(Area::Around { centre: Pos::splat(0), radius: 64 }).unwrap();
    soon(client.ready()).await.unwrap();
    let avatar = soon(client.play(name)).await.unwrap();
    (client, avatar)
}

async fn until(mut holds: impl FnMut() -> bool) {
    soon(async {
        while !holds() {
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
    })
    .await;
}

#[tokio::test(flavor = "multi_thread")]
async fn cheats_are_corrected_and_what_was_earned_survives_a_kill() {
    let folder = Folder::new();
    let server = folder.serve(&["--generator", "flat"]);
    assert_eq!(folder.json(&["game", "set", "--mode", "Survival"])["mode"], "survival");
    let ((client, ann), (_, bob)) = (join(&server, "ann").await, join(&server, "bob").await);
    server.api.post("/v1/worlds/main/console", json!({"line": "/tp -20,0,0 bob"})).ok();

    // Too far, too early, with nothing to craft from, and around the rules altogether.
    let (near, far) = (Pos::new(1, -1, 0), Pos::new(9, -1, 0));
    let grass = client.block(near).unwrap();
    for at in [far, near] {
        let started = ann.act(Action::StartMining { at: at.into(), slot: 0 });
        assert!(soon(ann.act(Action::FinishMining { vein: true })).await.is_err());
        assert_eq!((started.await.is_ok(), client.block(at)), (at == near, Ok(grass)));
    }
    let crafted = soon(ann.act(Action::Craft { table: None, times: 1 })).await;
    assert_eq!(crafted.unwrap_err().code(), Some(ErrorCode::Conflict));
    assert_eq!(soon(client.set(near, 0)).await.unwrap_err().code(), Some(ErrorCode::Forbidden));
    assert_eq!(server.api.get("/v1/worlds/main").ok()["version"], 0);

    // Honest mining. The server's clock decides, so try for longer until it agrees.
    for seconds in 1.. {
        soon(ann.act(Action::StartMining { at: near.into(), slot: 0 })).await.unwrap();
        tokio::time::sleep(Duration::from_secs(seconds)).await;
        if soon(ann.act(Action::FinishMining { vein: false })).await.is_ok() {
            break;
        }
        assert!(seconds < 10);
    }
    assert_eq!(client.block(near), Ok(0));
    assert_eq!(
        folder.json(&["console", "/give", "dirt", "2", "bob"])["text"],
        "Gave 2 dirt to bob."
    );
    until(|| bob.read(|player, _| player.inventory().count("dirt")) == 2).await;

    // Too fast: ten seconds of steps at once. Both players end up seeing it near where it was.
    let mut events = ann.events();
    let west = Input::default().towards(-1.0, 0.0);
    (0..200).for_each(|_| _ = ann.step(west));
    let seen = || {
        bob.read(|player, _| {
            let mut entities = player.surroundings().entities.values().map(|seen| &seen.entity);
            entities.find(|entity| entity.kind == Kind::Player("ann".into())).unwrap().at
        })
    };
    until(|| ann.step(Input::default()).at == seen() && seen().x < 0).await;
    assert!(
        std::iter::from_fn(|| events.try_recv().ok()).any(|event| event == PlayEvent::Corrected)
    );
    assert!(seen().voxel().x > -30, "{}", seen());

    let builder = server.api.post("/v1/tokens", json!({"name": "cat", "role": "builder"})).ok();
    let (_, cat) = rejoin(builder["invite"].as_str().unwrap(), "cat").await;
    folder.json(&["console", "/give", "apple", "cat"]);
    let invite = crate::game::invite(&server);
    drop((server, cat));
    let server = crate::game::serve_again(&folder, &invite);
    let edit = json!([{"set": {"at": [0, 9, 0], "block": "stone"}}]);
    server.api.with_token(builder["token"].as_str().unwrap()).edit(edit).problem(403, "forbidden");
    let (_, cat) = rejoin(builder["invite"].as_str().unwrap(), "cat").await;
    assert_eq!(cat.read(|player, _| player.inventory().count("apple")), 1);
}

#[tokio::test(flavor = "multi_thread")]
async fn reload_reaches_players_and_a_bad_file_changes_nothing() {
    let folder = Folder::new();
    let server = folder.serve(&["--generator", "flat"]);
    let (_, ann) = join(&server, "ann").await;
    let (mut events, file) = (ann.events(), folder.path.join("content/marble.json"));
    std::fs::create_dir(file.parent().unwrap()).unwrap();
    std::fs::write(&file, r#"{"blocks": [{"name": "marble"}]}"#).unwrap();
    folder.json(&["game", "reload"]);
    while soon(events.recv()).await.unwrap() != PlayEvent::Ready {}
    assert!(ann.read(|player, _| player.content().block("marble").is_some()));

    std::fs::write(&file, r#"{"blocks": [{"name": "marble", "light": 99}]}"#).unwrap();
    assert!(folder.failure(&["game", "reload"]).contains("marble.json: blocks[0].light"));
    soon(ann.say("/fill -3,0,-3:-2,1,-2 marble")).await.unwrap();
    assert_eq!(server.api.block([-3, 0, -3]), "marble");
    folder.json(&["console", "good", "night"]);
    let said = PlayEvent::Chat { from: "[admin]".into(), text: "good night".into() };
    while soon(events.recv()).await.unwrap() != said {}
    let near = server.api.get("/v1/worlds/main/entities?at=0,0,0&radius=2").ok();
    assert_eq!(near["entities"][0]["name"], "ann");
}

#[test]
fn sparse_placed_worlds_over_http() {
    let folder = Folder::new();
    let server = folder.serve(&["--generator", "void"]);
    let api = &server.api;
    let put = |path: &str, body: Value| api.send("PUT", path, &[], body.to_string().as_bytes());
    let bounds = json!({"min": [0, 0, 0], "max": [4, 1, 1]});
    for (name, layout) in
        [("a", json!({"origin": [-4, 0, 0]})), ("b", json!({"sparse": true, "cell_size": 1}))]
    {
        api.post(
            "/v1/worlds",
            json!({"name": name, "generator": "void", "bounds": bounds, "layout": layout}),
        )
        .ok();
    }
    let mask = json!({"min": [0, 0, 0], "max": [2, 1, 1], "bits": "10"});
    let added = api.post(
        "/v1/worlds/b/cells",
        json!({"add": {"voxels": [[3, 0, 0], [3, 0, 0]], "mask": mask}}),
    );
    assert_eq!(added.ok(), json!({"changed": 2, "count": 2}));
    api.post("/v1/worlds/b/cells", json!({"add": {"voxels": [[4, 0, 0]]}}))
        .problem(400, "outside_world");
    let listed = api.get("/v1/worlds/b/cells?which=missing&budget=1").ok();
    assert_eq!((&listed["missing"], &listed["next"]), (&json!([[1, 0, 0]]), &json!([2, 0, 0])));
    assert_eq!(api.get("/v1/worlds/b/voxels/1/0/0").ok()["block"], "absent");
    let found = api.get("/v1/locate?at=2.5,0.5,0.5").ok();
    assert_eq!((&found["inside"], &found["closest"]["voxel"]), (&Value::Null, &json!([3, 0, 0])));

    put("/v1/worlds/b/blockers/lid", bounds).ok();
    put("/v1/worlds/b/cells/0/0/0/attachments/sign", json!({"data": "aGk="})).ok();
    let neighbours = json!([{"world": "a", "voxel": [3, 0, 0], "centre": [-0.5, 0.5, 0.5]}]);
    let cell = json!({"blocked": 1, "occupants": [], "attachments": {"sign": "aGk="}, "neighbours": neighbours});
    assert_eq!(api.get("/v1/worlds/b/cells/0/0/0").ok(), cell);
    let remove = || api.post("/v1/worlds/b/cells", json!({"remove": {"voxels": [[3, 0, 0]]}}));
    remove().problem(409, "conflict");
    api.send("DELETE", "/v1/worlds/b/blockers/lid", &[], b"").ok();
    assert_eq!(remove().ok()["count"], 1);
}

#[test]
fn damaged_game_record_stops_only_its_world_and_settings_are_never_set_aside() {
    for (shelf, is_spare) in [("game.attachments", true), ("game.settings", false)] {
        let folder = Folder::new();
        let server = folder.serve(&["--generator", "flat"]);
        server.api.post("/v1/worlds/main/game", json!({"mode": "survival"})).ok();
        server.api.post("/v1/worlds", json!({"name": "other", "generator": "flat"})).ok();
        let sign = "/v1/worlds/main/cells/0/0/0/attachments/sign";
        server.api.send("PUT", sign, &[], br#"{"data": "aGk="}"#).ok();
        let token = server.api.post("/v1/tokens", json!({"name": "b", "role": "builder"})).ok();
        drop(server);
        let (store, mut batch) = (SledStore::open(&folder.path).unwrap(), Batch::default());
        let Entry { key, mut bytes } = store.scan(&Key::shelf(1, shelf), 1).unwrap().remove(0);
        *bytes.last_mut().unwrap() ^= 1;
        batch.put_entry(Entry { key, bytes });
        store.commit(&batch).unwrap();
        drop(store);

        let server = folder.serve(&[]);
        let builder = server.api.with_token(token["token"].as_str().unwrap());
        let ops = json!([{"set": {"at": [0, 9, 0], "block": "stone"}}]);
        let is_barred = || builder.edit(ops.clone()).text().contains("until its game can start");
        assert!(is_barred());
        builder.post("/v1/worlds/other/edits", json!({"ops": ops})).ok();
        folder.failure(&["game", "show"]);
        if is_spare {
            assert_eq!(folder.json(&["check", "--quarantine"])["damage"][0]["remedy"], "set_aside");
            builder.edit(ops.clone()).problem(403, "forbidden");
            assert_eq!(folder.json(&["game", "show"])["mode"], "survival");
        } else {
            assert!(folder.failure(&["check", "--quarantine"]).contains("Restore a backup"));
            assert!(is_barred());
        }
    }
}

#[test]
fn content_blocks_keep_their_looks_and_need_no_player() {
    let folder = Folder::new();
    std::fs::create_dir_all(folder.path.join("content")).unwrap();
    let blocks = json!({"blocks": [{"name": "marble", "color": "#010203"}, {"name": "jade"}, {"name": "onyx"}]});
    std::fs::write(folder.path.join("content/a.json"), blocks.to_string()).unwrap();
    let server = folder.serve(&["--generator", "flat"]);
    let wrong = json!({"materials": [{"name": "marble", "color": "#ffffff", "class": "air"}]});
    let marble = &server.api.post("/v1/worlds/main/materials", wrong).ok()["materials"][0];
    assert_eq!((&marble["color"], &marble["class"]), (&json!("#010203"), &json!("solid")));
    server.api.edit(json!([{"set": {"at": [0, 9, 0], "block": "Jade"}}])).ok();
    folder.json(&["client", "set", "1,9,0", "onyx"]);
    assert_eq!([0, 1].map(|x| server.api.block([x, 9, 0])), ["jade", "onyx"]);
}

#[test]
fn bad_content_stops_only_what_needs_it_and_is_named_once() {
    let folder = Folder::new();
    folder
        .serve(&["--generator", "flat"])
        .api
        .post("/v1/worlds/main/game", json!({"mode": "survival"}))
        .ok();
    std::fs::create_dir(folder.path.join("content")).unwrap();
    std::fs::write(folder.path.join("content/typo.json"), "{,}").unwrap();
    folder.json(&["token", "list"]);
    folder.json(&["client", "set", "0,9,0", "stone"]);
    let serve = crate::harness::failure(folder.serve_command(&[]).output().unwrap());
    for message in [serve, folder.failure(&["game", "show"])] {
        assert_eq!(message.matches("typo.json").count(), 1, "{message}");
    }
}
