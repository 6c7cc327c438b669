//! History, rollback and the stream of commits.

use std::io::{BufRead, BufReader, Read};

use serde_json::{Value, json};

use crate::harness::{Api, Folder, PATIENCE, Server, wait_for};

struct Events(std::io::Lines<BufReader<Box<dyn Read>>>);

impl Events {
    fn open(api: &Api, last_id: Option<&str>) -> Self {
        let config = ureq::Agent::config_builder().proxy(None).timeout_global(Some(PATIENCE));
        let request =
            ureq::Agent::from(config.build()).get(format!("{}/v1/worlds/main/commits", api.base));
        let request = request.header("authorization", format!("Bearer {}", api.token));
        let request =
            last_id.into_iter().fold(request, |request, id| request.header("last-event-id", id));
        let body: Box<dyn Read> = Box::new(request.call().unwrap().into_body().into_reader());
        Self(BufReader::new(body).lines())
    }

    /// The next event's name, id and data.
    fn next(&mut self) -> Option<(String, String, Value)> {
        let mut fields = self.0.by_ref().map(Result::unwrap).filter(|line| line.contains(": "));
        let mut field = || Some(fields.next()?.split_once(": ")?.1.to_owned());
        Some((field()?, field()?, field()?.parse().unwrap()))
    }
}

fn set(api: &Api, at: [i64; 3], block: &str) {
    api.edit(json!([{"set": {"at": at, "block": block}}])).ok();
}

fn capped(folder: &Folder) -> Server {
    let mut command = folder.serve_command(&["--generator", "void"]);
    command.env("VOXHOLD__HISTORY__SIZE", "64 KB").env("VOXHOLD__HISTORY__AGE", "2 days");
    folder.start(command)
}

#[test]
fn history_is_listed_and_rolled_back_with_or_without_a_server() {
    let folder = Folder::new();
    let server = folder.serve(&["--generator", "flat"]);
    server
        .api
        .edit(json!([{"fill": {"min": [-2, -1, 0], "max": [2, 0, 1], "block": "glass"}}]))
        .ok();
    set(&server.api, [-1, -1, 0], "sand");

    let page =
        server.api.get("/v1/worlds/main/history?at=-1,-1,0&author=admin&since=1h&limit=1").ok();
    let change = json!([{"at": [-1, -1, 0], "from": "glass", "to": "sand"}]);
    assert_eq!((&page["commits"][0]["voxels"], &page["next"]), (&change, &json!(1)));
    let older =
        &folder.json(&["history", "--box", "-9,-9,0:0,9,9", "--to-version", "1"])["commits"][0];
    assert_eq!(
        (&older["changed"], &older["author"], &older["max"]),
        (&json!(2), &json!("admin"), &json!([0, 0, 1]))
    );
    assert_eq!(
        folder.json(&["history", "--until", "2001-01-01T00:00:00+02:00"])["commits"],
        json!([])
    );
    assert!(folder.failure(&["history", "--since", "yesterday"]).contains("2h30m"));
    assert!(folder.failure(&["rollback", "--author", "nobody"]).contains("nobody"));
    assert!(folder.failure(&["rollback"]).contains("say what"));

    let dry = folder.json(&["rollback", "--to-version", "1", "--dry-run"]);
    assert_eq!([&dry["changed"], &dry["kept"], &dry["version"]], [3, 1, 2]);
    drop(server);
    assert_eq!(folder.json(&["rollback", "--to-version", "1"])["version"], 3);
    assert_eq!(folder.json(&["history"])["commits"][0]["rollback"], true);
    let server = folder.serve(&[]);
    assert_eq!([-2, -1].map(|x| server.api.block([x, -1, 0])), ["grass", "sand"]);
}

#[test]
fn rollback_of_one_token_leaves_the_later_work_of_another_alone() {
    let folder = Folder::new();
    let server = folder.serve(&["--generator", "void"]);
    let [griefer, builder] = ["mallory", "alice"].map(|name| {
        let mut api = server.api.clone();
        let made = folder.json(&["token", "create", name, "--role", "builder"]);
        api.token = made["token"].as_str().unwrap().into();
        api
    });
    (0..2).for_each(|x| set(&griefer, [x, 0, 0], "sand"));
    set(&builder, [1, 0, 0], "glass");
    assert_eq!(griefer.post("/v1/worlds/main/rollback", json!({"author": "alice"})).status, 403);
    assert_eq!(folder.json(&["history", "--at", "1,0,0"])["commits"][0]["author"], "alice");
    assert_eq!(folder.json(&["rollback", "--author", "mallory"])["kept"], 1);
    assert_eq!([0, 1].map(|x| server.api.block([x, 0, 0])), ["air", "glass"]);
}

#[test]
fn past_the_cap_a_rollback_says_so_and_a_follower_starts_again() {
    let folder = Folder::new();
    let server = capped(&folder);
    let (api, (_, start, _)) = (&server.api, Events::open(&server.api, None).next().unwrap());
    let toggles = (0..1000).map(|n| json!({"set": {"at": [0, 0, 0], "block": 1 + n % 2}}));
    let toggles: Value = toggles.collect();
    (0..40).for_each(|_| _ = api.edit(toggles.clone()).ok());
    let bytes = || api.get("/v1/residency").ok()["worlds"][0]["history_bytes"].as_u64().unwrap();
    wait_for("history to be trimmed", || (bytes() <= 64_000).then_some(()));
    assert!(api.get("/metrics").text().contains("voxhold_history_bytes{world=\"main\"}"));

    let refused = api.post("/v1/worlds/main/rollback", json!({"author": "admin"}));
    assert!(refused.problem(409, "history_trimmed").contains("Nothing was changed"));
    assert!(folder.json(&["history", "--voxels", "0"])["forgotten"]["version"].is_u64());
    let (name, _, data) = Events::open(api, Some(&start)).next().unwrap();
    assert_eq!((&*name, &data["version"]), ("restart", &json!(40)));
    assert_eq!(folder.json(&["rollback", "--author", "admin", "--partial"])["complete"], false);
}

#[test]
fn stream_of_commits_resumes_across_a_restart_and_ends_with_its_world() {
    let folder = Folder::new();
    let mut server = capped(&folder);
    let mut events = Events::open(&server.api, None);
    assert_eq!(events.next().unwrap().0, "ready");
    set(&server.api, [-1, 2, 3], "stone");
    let (_, id, commit) = events.next().unwrap();
    assert_eq!(commit["changes"], json!([{"at": [-1, 2, 3], "block": "stone"}]));
    assert!(server.terminate().success() && events.next().is_none());

    folder.json(&["client", "fill", "0,0,0:2,2,2", "dirt"]);
    let server = capped(&folder);
    let mut events = Events::open(&server.api, Some(&id));
    assert_eq!(events.next().unwrap().0, "ready");
    let missed = json!([{"min": [0, 0, 0], "max": [2, 2, 2], "block": "dirt"}]);
    assert_eq!(events.next().unwrap().2["changes"], missed);
    assert_eq!(Events::open(&server.api, Some("abc-1")).next().unwrap().0, "restart");
    server.api.get("/v1/worlds/main/commits?after=soon").problem(400, "invalid");
    server.api.send("DELETE", "/v1/worlds/main", &[], &[]);
    assert!(events.next().is_none());
}
