//! Bounds, deletion, residency and jobs.

use serde_json::{Value, json};
use voxhold_client::{Area, ErrorCode, Pos};

use crate::game::{connect, invite, soon};
use crate::harness::{Answer, Api, Folder, wait_for};

pub fn job_path(started: &Answer) -> String {
    assert_eq!(started.status, 202, "{}", started.text());
    format!("/v1/jobs/{}", started.ok()["id"])
}

pub fn ended(api: &Api, path: &str) -> Value {
    let is_over = |job: &Value| job["state"] != "running" && job["state"] != "cancelling";
    wait_for("a job to end", || Some(api.get(path).ok()).filter(is_over))
}

fn endless_job(api: &Api, world: &str) -> String {
    let area = json!({"min": [0, -64, 0], "max": [32768, 64, 32768]});
    job_path(&api.post(&format!("/v1/worlds/{world}/pregenerate"), area))
}

#[test]
fn bounds_hold_on_every_interface() {
    let folder = Folder::new();
    let (server, bounds) = (folder.serve(&[]), json!({"min": [0, 0, 0], "max": [9, 9, 9]}));
    let new = json!({"name": "box", "generator": "void", "bounds": bounds});
    assert_eq!(server.api.post("/v1/worlds", new).ok()["bounds"], bounds);
    let set = |x| json!({"ops": [{"set": {"at": [x, 0, 0], "block": "stone"}}]});
    server.api.post("/v1/worlds/box/edits", set(8)).ok();
    let detail = server.api.post("/v1/worlds/box/edits", set(9)).problem(400, "outside_world");
    assert!(detail.contains("bounds, 0,0,0:9,9,9"), "{detail}");
    assert!(
        folder.failure(&["client", "set", "-1,0,0", "stone", "--world", "box"]).contains("bounds")
    );
    let empty = json!({"name": "flat", "bounds": {"min": [0, 0, 0], "max": [9, 0, 9]}});
    server.api.post("/v1/worlds", empty).problem(400, "invalid");
}

#[tokio::test(flavor = "multi_thread")]
async fn deleting_a_world_ends_its_clients_and_jobs_and_frees_its_name() {
    let folder = Folder::new();
    let server = folder.serve(&[]);
    server.api.edit(json!([{"set": {"at": [0, 900, 0], "block": "glass"}}])).ok();
    let client = connect(invite(&server)).await.unwrap();
    client.subscribe(Area::Around { centre: Pos::new(0, 900, 0), radius: 16 }).unwrap();
    soon(client.ready()).await.unwrap();
    let job = endless_job(&server.api, "main");

    assert_eq!(server.api.send("DELETE", "/v1/worlds/main", &[], &[]).status, 204);
    assert_eq!(soon(client.stopped()).await.code(), Some(ErrorCode::NotFound));
    assert_ne!(ended(&server.api, &job)["state"], "done");
    server.api.get("/v1/worlds/main").problem(404, "not_found");
    let resident = || server.api.get("/v1/residency").ok()["resident_bytes"].clone();
    wait_for("its memory to be freed", || (resident() == 0).then_some(()));

    server.api.post("/v1/worlds", json!({"name": "main", "generator": "void"})).ok();
    assert_eq!(folder.json(&["client", "get", "0,900,0"])["block"], "air");
    drop(server);
    assert_eq!(folder.serve(&[]).api.block([0, 900, 0]), "air");
}

#[test]
fn residency_is_steered_live_and_loses_nothing() {
    let folder = Folder::new();
    let server = folder.serve(&["--generator", "flat"]);
    let (api, all) = (&server.api, |figures: Value| figures["worlds"][0].clone());
    let edit = |block| {
        api.edit(json!([{"fill": {"min": [0, -9, 0], "max": [320, -8, 1], "block": block}}]))
    };
    edit("glass").ok();
    assert_eq!(all(api.get("/v1/residency").ok())["resident_chunks"], 10);
    let half = json!({"min": [0, -32, 0], "max": [160, 0, 32]});
    let unloaded = all(api.post("/v1/worlds/main/unload", half).ok())["resident_chunks"].clone();
    assert!((5..10).contains(&unloaded.as_u64().unwrap()), "{unloaded}");
    assert_eq!(
        all(api.send("POST", "/v1/residency/checkpoint", &[], &[]).ok())["journal_bytes"],
        0
    );
    edit("sand").ok();
    let trim = || api.send("POST", "/v1/residency/trim", &[], &[]).ok()["resident_bytes"].clone();
    wait_for("everything to be trimmed", || (trim() == 0).then_some(()));
    let changed = api.send("PATCH", "/v1/residency", &[], br#"{"budget_bytes": 4096}"#).ok();
    assert_eq!((&changed["budget_bytes"], api.block([319, -9, 0])), (&json!(4096), "sand".into()));
    assert!(api.get("/metrics").text().contains("voxhold_residency_budget_bytes 4096"));
}

#[test]
fn pregeneration_is_a_job_that_ends_or_is_cancelled_or_stops_with_the_server() {
    let folder = Folder::new();
    let mut server = folder.serve(&["--generator", "flat"]);
    let api = server.api.clone();
    let area = json!({"min": [0, -64, 0], "max": [128, 64, 128]});
    let job = ended(&api, &job_path(&api.post("/v1/worlds/main/pregenerate", area)));
    assert_eq!((&job["done"], &job["result"]), (&json!(64), &json!({"stored_chunks": 16})));
    let huge = json!({"min": [0, 0, 0], "max": [1 << 20, 1 << 20, 1 << 20]});
    api.post("/v1/worlds/main/pregenerate", huge).problem(413, "limit");

    let path = endless_job(&api, "main");
    wait_for("progress", || (api.get(&path).ok()["done"] != 0).then_some(()));
    api.send("DELETE", &path, &[], &[]).ok();
    assert_eq!(ended(&api, &path)["state"], "cancelled");
    assert_eq!(api.get("/v1/jobs").ok()["jobs"].as_array().unwrap().len(), 2);
    api.send("DELETE", &path, &[], &[]).ok();
    api.get(&path).problem(404, "not_found");

    endless_job(&api, "main");
    assert!(server.terminate().success());
}

#[test]
#[cfg(target_os = "linux")]
fn idle_server_wakes_neither_to_flush_nor_for_levels_of_detail() {
    let folder = Folder::new();
    let server = folder.serve(&["--generator", "flat"]);
    server.api.edit(json!([{"set": {"at": [0, 9, 0], "block": "glass"}}])).ok();
    let sleeps = |name: &str| -> u64 {
        wait_for("the thread to start", || {
            let threads = std::fs::read_dir(format!("/proc/{}/task", server.pid())).unwrap();
            let status = threads
                .filter_map(|it| std::fs::read_to_string(it.ok()?.path().join("status")).ok())
                .find(|status| status.starts_with(&format!("Name:\t{name}\n")))?;
            status
                .lines()
                .find_map(|it| it.strip_prefix("voluntary_ctxt_switches:\t")?.parse().ok())
        })
    };
    wait_for("two rounds of upkeep with no other wake-up", || {
        let (before, upkeep) = (["flush", "lod"].map(sleeps), sleeps("upkeep"));
        wait_for("upkeep", || (sleeps("upkeep") >= upkeep + 2).then_some(()));
        (["flush", "lod"].map(sleeps) == before).then_some(())
    });
}
