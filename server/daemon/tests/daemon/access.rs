//! Tokens, roles, worlds, rates and the list of clients, over HTTP, the game port and the CLI.

use std::io::{BufRead, BufReader};

use serde_json::{Value, json};
use voxhold_client::{Area, Client, Error, ErrorCode, Invite, Pos};

use crate::admin::{ended, job_path};
use crate::game::{connect, invite, soon};
use crate::harness::{Api, Folder, PATIENCE, Server, wait_for};

const NEAR: Area = Area::Around { centre: Pos::new(3, 4, -5), radius: 16 };
const ROLES: [&str; 3] = ["viewer", "builder", "admin"];

/// Makes a token, and returns its two ways in.
pub fn issue(server: &Server, new: Value) -> (Api, Invite) {
    let issued = server.api.post("/v1/tokens", new).ok();
    let text = |key: &str| issued[key].as_str().unwrap();
    (server.api.with_token(text("token")), text("invite").parse().unwrap())
}

pub fn set(at: [i64; 3]) -> Value {
    json!([{"set": {"at": at, "block": "glass"}}])
}

fn with_lobby(settings: &[(&str, &str)]) -> (Folder, Server) {
    let folder = Folder::new();
    let mut command = folder.serve_command(&["--generator", "void"]);
    command.envs(settings.iter().copied());
    let server = folder.start(command);
    server.api.post("/v1/worlds", json!({"name": "lobby", "generator": "void"})).ok();
    (folder, server)
}

/// The head of the answer, with the body unread, since that may never end.
fn open(api: &Api, method: &str, path: &str) -> ureq::http::Response<ureq::Body> {
    let config = ureq::Agent::config_builder().proxy(None).http_status_as_error(false);
    let agent: ureq::Agent = config.timeout_global(Some(PATIENCE)).build().into();
    let request = ureq::http::Request::builder().method(method).uri(format!("{}{path}", api.base));
    let request = request.header("authorization", format!("Bearer {}", api.token));
    agent.run(request.body(()).unwrap()).unwrap()
}

async fn watcher(invite: Invite) -> Client {
    let client = connect(invite).await.unwrap();
    client.subscribe(NEAR).unwrap();
    soon(client.ready()).await.unwrap();
    client
}

fn code<T: std::fmt::Debug>(result: Result<T, Error>) -> Option<ErrorCode> {
    result.unwrap_err().code()
}

#[test]
fn every_route_holds_every_role_and_world_to_its_rule() {
    let (_folder, server) = with_lobby(&[]);
    let callers_of = |world: Option<&'static str>| {
        [0, 1, 2].map(|rank| {
            let (role, scope) = (ROLES[rank], world.unwrap_or("all"));
            let new = json!({"name": format!("{role}-{scope}"), "role": role, "world": world});
            (issue(&server, new).0, rank, world)
        })
    };
    let mut callers = [callers_of(None), callers_of(Some("lobby"))];
    let spec = server.api.get("/openapi.json").ok();
    let mut walked = 0;
    for (route, methods) in spec["paths"].as_object().unwrap() {
        for (method, operation) in methods.as_object().unwrap() {
            let Some(role) = operation["x-role"].as_str() else {
                assert!(!route.starts_with("/v1") && method == "get", "{route} is open");
                continue;
            };
            let needed = ROLES.iter().position(|known| *known == role).unwrap();
            // The console holds each command to a role of its own.
            let is_safe = route.ends_with("/query") || route.ends_with("/console");
            assert!(needed > 0 || method == "get" || is_safe, "{route}");
            assert!(!route.starts_with("/v1/tokens") || operation["x-reach"] == "server");
            let method = method.to_uppercase();
            for (world, caller) in ["lobby", "main", "absent"]
                .into_iter()
                .flat_map(|world| (0..6).map(move |caller| (world, caller)))
            {
                let (api, rank, own) = &callers.as_flattened()[caller];
                let in_reach = match operation["x-reach"].as_str().unwrap() {
                    "server" => own.is_none(),
                    "world" => own.is_none_or(|own| own == world),
                    _ => !route.contains("{world}"),
                };
                let path = route.replace("{world}", world).replace(['{', '}'], "");
                let status = open(api, &method, &path).status().as_u16();
                let is_allowed = in_reach && *rank >= needed;
                assert_eq!(status != 403, is_allowed, "{method} {path}: {rank} of {own:?}");
                assert_ne!(status, 401);
                walked += 1;
                // Deleting the lobby revokes its tokens.
                if (&*path, status) == ("/v1/worlds/lobby", 204) {
                    server
                        .api
                        .post("/v1/worlds", json!({"name": "lobby", "generator": "void"}))
                        .ok();
                    callers[1] = callers_of(Some("lobby"));
                }
            }
        }
    }
    assert!(walked >= 18 * 18);
}

#[tokio::test(flavor = "multi_thread")]
async fn token_for_one_world_learns_nothing_of_the_others() {
    let (_folder, server) = with_lobby(&[]);
    let (api, own) = issue(&server, json!({"name": "host", "role": "admin", "world": "lobby"}));
    let (_elsewhere, _here) = (watcher(invite(&server)).await, watcher(own.clone()).await);
    assert_eq!(api.get("/v1/me").ok(), json!({"name": "host", "role": "admin", "world": "lobby"}));
    let export = json!({"min": [0, 0, 0], "max": [1, 1, 1], "format": "schem"});
    let others = [("/v1/check", json!({})), ("/v1/worlds/main/export", export.clone())];
    for job in others.map(|(path, body)| server.api.post(path, body).ok()) {
        for (method, tail) in [("GET", ""), ("GET", "/file"), ("DELETE", "")] {
            let path = format!("/v1/jobs/{}{tail}", job["id"]);
            api.send(method, &path, &[], b"").problem(404, "not_found");
        }
    }
    api.post("/v1/worlds/lobby/export", export).ok();
    for (list, key) in [("worlds", "name"), ("clients", "world"), ("jobs", "world")] {
        let listed = &api.get(&format!("/v1/{list}")).ok()[list];
        assert_eq!((listed.as_array().unwrap().len(), &listed[0][key]), (1, &json!("lobby")));
    }
    api.send("DELETE", "/v1/clients/1", &[], b"").problem(404, "not_found");
    api.get("/metrics").problem(403, "forbidden");
    api.post("/v1/tokens", json!({"name": "wider", "role": "admin"})).problem(403, "forbidden");
    assert_eq!(api.get("/v1/worlds/main").text(), api.get("/v1/worlds/absent").text());

    let join = |world: &str| connect(Invite { world: world.into(), ..own.clone() });
    let refused = join("main").await.unwrap_err();
    assert_eq!(refused.code(), Some(ErrorCode::Forbidden));
    assert_eq!(refused, join("absent").await.unwrap_err());
}

#[tokio::test(flavor = "multi_thread")]
async fn viewer_reads_but_cannot_edit_and_stays_connected() {
    let (_folder, server) = with_lobby(&[]);
    let (api, viewer) = issue(&server, json!({"name": "vi", "role": "viewer"}));
    let (builder_api, builder) = issue(&server, json!({"name": "bo", "role": "builder"}));
    let (viewer, builder, at) = (watcher(viewer).await, watcher(builder).await, Pos::splat(1));
    assert!(api.edit(set([1; 3])).problem(403, "forbidden").contains("builder"));
    assert_eq!(code(soon(viewer.set(at, 1)).await), Some(ErrorCode::Forbidden));
    assert_eq!((viewer.block(at), api.block([1; 3])), (Ok(0), "air".into()));
    let stone = soon(viewer.material_id("stone")).await.unwrap();
    soon(builder.set(at, stone)).await.unwrap();
    wait_for("the edit", || (viewer.block(at) == Ok(stone)).then_some(()));
    builder_api.edit(set([2; 3])).ok();
    builder_api.get("/v1/clients").problem(403, "forbidden");
}

#[tokio::test(flavor = "multi_thread")]
async fn clients_are_listed_and_a_kick_or_a_revocation_ends_only_theirs() {
    let (folder, server) = with_lobby(&[]);
    let (api, alice) = issue(&server, json!({"name": "alice", "role": "builder"}));
    let (kicked, revoked) = (watcher(alice.clone()).await, watcher(alice.clone()).await);
    let other = watcher(invite(&server)).await;
    let first = &server.api.get("/v1/clients").ok()["clients"][0];
    let seen = ["token", "role", "world", "view", "transport"].map(|key| &first[key]);
    assert_eq!(json!(seen), json!(["alice", "builder", "main", [3, 4, -5], "quic"]));
    assert!(first["address"].as_str().unwrap().starts_with("127.0.0.1:"));
    for key in ["sent_bytes", "received_bytes", "round_trip_ms"] {
        assert!(first[key].as_f64().unwrap() > 0.0, "{first}");
    }

    server.api.send("DELETE", &format!("/v1/clients/{}", first["id"]), &[], b"").ok();
    assert_eq!(soon(kicked.stopped()).await.code(), Some(ErrorCode::Forbidden));
    soon(revoked.set(Pos::splat(0), 1)).await.unwrap();
    folder.json(&["token", "revoke", "alice"]);
    let reason = soon(revoked.stopped()).await;
    assert!(
        reason.code() == Some(ErrorCode::Unauthorized) && reason.to_string().contains("revoked")
    );
    assert_eq!(code(connect(alice).await), Some(ErrorCode::Unauthorized));
    api.get("/v1/worlds").problem(401, "unauthorized");
    soon(other.set(Pos::splat(0), 2)).await.unwrap();
    assert_eq!(server.api.get("/v1/clients").ok()["clients"].as_array().unwrap().len(), 1);
}

#[test]
fn revoking_ends_the_tokens_streams_and_history_still_names_it() {
    let (folder, server) = with_lobby(&[]);
    let (alice, _) = issue(&server, json!({"name": "alice", "role": "builder"}));
    let (bob, _) = issue(&server, json!({"name": "bob", "role": "viewer"}));
    let [mut ended, going] =
        [&alice, &bob].map(|api| open(api, "GET", "/v1/worlds/main/commits").into_body());
    alice.edit(set([0; 3])).ok();
    folder.json(&["token", "revoke", "alice"]);
    server.api.edit(set([1; 3])).ok();
    assert!(!matches!(ended.read_to_vec().unwrap_err(), ureq::Error::Timeout(_)));
    let mut lines = BufReader::new(going.into_reader()).lines();
    assert!(lines.any(|line| line.unwrap().contains(r#""author":"admin""#)));
    let history = bob.get("/v1/worlds/main/history?author=alice").ok();
    assert_eq!(history["commits"][0]["author"], "alice");
}

#[test]
fn tokens_are_made_with_or_without_a_server_and_kept_only_as_hashes() {
    let folder = Folder::new();
    assert!(folder.failure(&["token", "list"]).contains("no world"));
    assert!(folder.failure(&["token", "create", "a\nb", "--role", "viewer"]).contains("letters"));
    assert!(!folder.path.exists());
    let early = folder.json(&["token", "create", "alice", "--role", "Builder", "--world", "main"]);
    let gone = folder.json(&["token", "create", "bob", "--role", "viewer"]);
    folder.json(&["token", "revoke", "bob"]);

    let mut server = folder.serve(&["--generator", "void"]);
    let early_invite: Invite = early["invite"].as_str().unwrap().parse().unwrap();
    assert_eq!(
        (early_invite.address(), early_invite.pin),
        ("127.0.0.1:7433".into(), invite(&server).pin)
    );
    let late = folder.json(&["token", "create", "bob", "--role", "admin"]);
    assert_ne!(late["number"], gone["number"]);
    for (args, cause) in [
        (&["create", "bob", "--role", "viewer"][..], "exists"),
        (&["create", "Admin", "--role", "viewer"], "server's own"),
        (&["create", "eve", "--role", "viewer", "--world", "mian"], "mian"),
        (&["revoke", "eve"], "no token"),
    ] {
        assert!(folder.failure(&[&["token"], args].concat()).contains(cause), "{args:?}");
    }
    let invite = late["invite"].as_str().unwrap();
    assert_eq!(folder.json(&["client", "set", "0,0,0", "glass", "--invite", invite])["changed"], 1);
    let secrets = [&early, &gone, &late].map(|issued| issued["token"].as_str().unwrap());
    server.terminate();

    let stored = std::fs::read(folder.path.join("store/db")).unwrap();
    let listed = folder.json(&["token", "list", "--all"]);
    let seen = format!("{}{listed}{}", String::from_utf8_lossy(&stored), server.log());
    assert!(seen.contains("alice") && secrets.iter().all(|secret| !seen.contains(secret)));
    assert_eq!(listed["tokens"].as_array().unwrap().len(), 3);
    let server = folder.serve(&[]);
    let statuses = secrets.map(|secret| server.api.with_token(secret).get("/v1/me").status);
    assert_eq!(statuses, [200, 401, 200]);
    server.api.with_token(secrets[2]).send("DELETE", "/v1/tokens/bob", &[], b"").ok();
    assert_eq!(folder.json(&["token", "list"])["tokens"].as_array().unwrap().len(), 1);
}

#[tokio::test(flavor = "multi_thread")]
async fn anonymous_access_is_off_until_it_is_set() {
    let anonymous = |server: &Server, world: &str| {
        connect(Invite { token: "anonymous".into(), world: world.into(), ..invite(server) })
    };
    let (_folder, server) = with_lobby(&[]);
    assert_eq!(code(anonymous(&server, "main").await), Some(ErrorCode::Unauthorized));

    let (_folder, server) = with_lobby(&[
        ("VOXHOLD__ACCESS__ANONYMOUS", "Viewer"),
        ("VOXHOLD__ACCESS__ANONYMOUS_WORLD", "main"),
    ]);
    let bare = ureq::Agent::from(ureq::Agent::config_builder().proxy(None).build());
    assert!(bare.get(format!("{}/v1/worlds/main", server.api.base)).call().is_ok());
    let api = server.api.with_token("anonymous");
    api.edit(set([0; 3])).problem(401, "unauthorized");
    api.get("/v1/worlds/lobby").problem(401, "unauthorized");
    server.api.with_token("wrong").get("/v1/worlds/main").problem(401, "unauthorized");
    let client = anonymous(&server, "main").await.unwrap();
    assert_eq!(code(soon(client.set(Pos::splat(0), 1)).await), Some(ErrorCode::Unauthorized));
    assert_eq!(code(anonymous(&server, "lobby").await), Some(ErrorCode::Unauthorized));
}

#[tokio::test(flavor = "multi_thread")]
async fn token_past_its_rate_is_told_to_wait_and_others_go_on() {
    let (_folder, server) = with_lobby(&[("VOXHOLD__ACCESS__REQUESTS_PER_SECOND", "1")]);
    let (hasty, hasty_invite) = issue(&server, json!({"name": "hasty", "role": "builder"}));
    let (calm, _) = issue(&server, json!({"name": "calm", "role": "builder"}));
    let (free, _) = issue(&server, json!({"name": "free", "role": "builder", "rate": 0}));
    let client = connect(hasty_invite).await.unwrap();

    let mut answers = (0..500).map(|_| hasty.get("/v1/me"));
    let refused = answers.find(|answer| answer.status != 200).unwrap();
    refused.problem(429, "rate_limited");
    assert_eq!(refused.header("retry-after"), "1");
    let edits: Vec<_> = (0..100).map(|x| client.set(Pos::new(x, 0, 0), 1)).collect();
    let mut applied = 0;
    for edit in edits {
        match soon(edit).await {
            Ok(_) => applied += 1,
            refused => assert_eq!(code(refused), Some(ErrorCode::Busy)),
        }
    }
    assert!(applied < 100);
    assert_eq!(calm.get("/v1/worlds/main").ok()["version"], applied);
    assert!(
        (0..50).all(|_| [&server.api, &free].iter().all(|api| api.get("/v1/me").status == 200))
    );
    // A view has no reply to refuse it with, so it waits its turn.
    client.subscribe(NEAR).unwrap();
    soon(client.ready()).await.unwrap();
}

#[test]
fn deleted_worlds_tokens_have_no_place_in_its_successor() {
    let (_folder, server) = with_lobby(&[]);
    let (host, _) = issue(&server, json!({"name": "host", "role": "admin", "world": "lobby"}));
    assert_eq!(server.api.send("DELETE", "/v1/worlds/lobby", &[], b"").status, 204);
    server.api.post("/v1/worlds", json!({"name": "lobby", "generator": "void"})).ok();
    assert_eq!(host.get("/v1/worlds/lobby").status, 401);
}

#[test]
fn deleted_worlds_running_job_is_hidden_from_its_successor() {
    let (_folder, server) = with_lobby(&[]);
    let announce = || job_path(&server.api.post("/v1/jobs", json!({"world": "lobby", "total": 9})));
    let old = announce();
    assert_eq!(server.api.send("DELETE", "/v1/worlds/lobby", &[], b"").status, 204);
    server.api.post("/v1/worlds", json!({"name": "lobby", "generator": "void"})).ok();
    let (heir, _) = issue(&server, json!({"name": "heir", "role": "admin", "world": "lobby"}));
    heir.get(&old).problem(404, "not_found");
    heir.get(&format!("{old}/file")).problem(404, "not_found");
    assert_eq!(heir.get("/v1/jobs").ok()["jobs"], json!([]));
    assert_eq!(heir.get(&announce()).ok()["state"], "running");
    assert_eq!(ended(&server.api, &old)["state"], "cancelled");
}
