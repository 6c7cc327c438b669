//! `voxhold client`, with and without a running server.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};
use std::sync::mpsc;

use serde_json::{Value, json};
use voxhold_bench::corpus;
use voxhold_voxel::Pos;

use crate::game::{invite, serve_again};
use crate::harness::{Folder, PATIENCE, failure};

/// A `client watch` that is ready, killed when dropped.
struct Watch(Child, mpsc::Receiver<Value>);

impl Watch {
    fn start(folder: &Folder, area: &str) -> Self {
        let mut command = folder.command(&["client", "watch", "--box", area, "--json"]);
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let lines = BufReader::new(child.stdout.take().unwrap()).lines().map_while(Result::ok);
        let (sender, receiver) = mpsc::channel();
        std::thread::spawn(move || {
            lines.for_each(|line| _ = sender.send(serde_json::from_str(&line).unwrap()));
        });
        let watch = Self(child, receiver);
        assert_eq!(watch.next(), json!({"ready": true}));
        watch
    }

    fn next(&self) -> Value {
        self.1.recv_timeout(PATIENCE).unwrap()
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

#[test]
fn voxels_at_chunk_borders_agree_between_quic_and_http() {
    let folder = Folder::new();
    let server = folder.serve(&["--generator", "void"]);
    let places = [-33, -32, -1, 0, 31, 32].map(|at| [[at, 5, 5], [5, at, 5], [5, 5, at]]).concat();
    for (version, &at) in (1..).zip(&places) {
        let text = Pos::from(at).to_string();
        let edited = folder.json(&["client", "set", &text, "sand"]);
        assert_eq!(edited, json!({"version": version, "changed": 1}));
        assert_eq!(server.api.block(at), "sand");
        let voxel = folder.json(&["client", "get", &text]);
        assert_eq!(voxel, json!({"block": "sand", "version": version}));
    }
    let fetched = folder.json(&["client", "fetch", "--box", "-33,-33,-33:33,33,32"]);
    assert_eq!(fetched["chunks"], 4 * 4 * 3);
    assert_eq!(fetched["counts"], json!({"air": 66 * 66 * 65 - 17, "sand": 17}));
}

#[test]
fn watch_prints_what_changes_in_its_box_and_a_fill_as_one_line() {
    let folder = Folder::new();
    let server = folder.serve(&["--generator", "flat"]);
    let watch = Watch::start(&folder, "-40,-40,-40:40,40,40");
    folder.json(&["client", "set", "41,2,3", "stone"]);
    folder.json(&["client", "set", "-1,2,3", " Stone"]);
    assert_eq!(watch.next(), json!({"at": [-1, 2, 3], "block": "stone", "version": 2}));

    folder.json(&["client", "fill", "-50,-1,-5:33,34,1", "glass"]);
    let fill = json!({"min": [-40, -1, -5], "max": [33, 34, 1], "block": "glass", "version": 3});
    assert_eq!(watch.next(), fill);

    server.api.post("/v1/worlds/main/materials", json!({"materials": [{"name": "marble"}]})).ok();
    server.api.edit(json!([{"set": {"at": [0, 0, 0], "block": "marble"}}])).ok();
    assert_eq!(watch.next()["block"], "marble");
}

#[test]
fn watch_prints_what_it_missed_while_the_server_was_down() {
    let folder = Folder::new();
    let server = folder.serve(&["--generator", "flat"]);
    let watch = Watch::start(&folder, "0,-8,0:8,8,8");
    let invite = invite(&server);
    drop(server);
    folder.json(&["client", "set", "1,-2,3", "glass"]);
    let _server = serve_again(&folder, &invite);
    assert_eq!(watch.next(), json!({"at": [1, -2, 3], "block": "glass", "version": 1}));
}

#[test]
fn commands_work_without_a_server_and_can_watch_each_other() {
    let folder = Folder::new();
    assert!(folder.failure(&["client", "get", "0,0,0"]).contains("no world"));
    assert!(!folder.path.exists());
    assert!(folder.serve(&["--generator", "void"]).terminate().success());

    assert_eq!(folder.json(&["client", "fill", "0,0,0:2,2,2", "dirt"])["changed"], 8);
    assert!(!folder.path.join("endpoint.json").exists());
    let watch = Watch::start(&folder, "0,0,0:2,2,2");
    folder.json(&["client", "set", "1,1,1", "air"]);
    assert_eq!(watch.next()["block"], "air");
}

#[test]
fn invite_comes_from_the_flag_or_the_environment_and_is_never_shown() {
    let (folder, elsewhere) = (Folder::new(), Folder::new());
    let server = folder.serve(&["--generator", "flat"]);
    let (invite, token) = (server.endpoint["invite"].as_str().unwrap(), &server.api.token);
    assert_eq!(elsewhere.json(&["client", "get", "0,-1,0", "--invite", invite])["block"], "grass");
    let run = |invite: &str, args: &[&str]| {
        elsewhere.command(args).env("VOXHOLD_INVITE", invite).output().unwrap()
    };
    assert_eq!(run(&format!("{invite}\r\n"), &["client", "get", "0,-1,0"]).stdout, b"grass\n");

    let damaged = failure(run(&invite.replace("pin=", "pin=x"), &["client", "get", "0,0,0"]));
    let help = String::from_utf8(run(invite, &["client", "--help"]).stdout).unwrap();
    assert!(damaged.contains("pin") && help.contains("VOXHOLD_INVITE"));
    assert!(![damaged, help, server.log()].concat().contains(token));
}

#[test]
fn refusals_name_their_cause() {
    let folder = Folder::new();
    let _server = folder.serve(&["--generator", "void"]);
    for (args, cause) in [
        (&["set", "0,0,0", "ston"][..], "the nearest are stone"),
        (&["set", "0,9007199254740992,0", "stone"], "outside the world"),
        (&["get", "0,9007199254740992,0"], "outside the world"),
        (&["fill", "0,0,0:10000,10000,10000", "stone"], "134217728"),
        (&["fetch", "--box", "0,0,0:100000,100000,100000"], "8192"),
        (&["get", "0,0,0", "--world", "lobby"], "no world named"),
    ] {
        let message = folder.failure(&[&["client"], args].concat());
        assert!(message.contains(cause), "{args:?}: {message}");
    }
}

#[test]
#[ignore = "needs VOXHOLD_CORPUS"]
fn corpus_regions_arrive_over_quic_as_outside_readers_found_them() {
    let regions = corpus::expected().into_iter().filter(|(_, values)| values["box"].is_array());
    for (name, expected) in regions {
        let folder = Folder::new();
        folder.json(&["import", corpus::path(&name).to_str().unwrap()]);
        let _server = folder.serve(&[]);
        let pos = |json: &Value| Pos::from([0, 1, 2].map(|axis| json[axis].as_i64().unwrap()));
        let area = format!("{}:{}", pos(&expected["box"][0]), pos(&expected["box"][1]));
        let fetched = folder.json(&["client", "fetch", "--box", &area]);

        let mut counts = BTreeMap::<&str, u64>::new();
        for (state, count) in fetched["counts"].as_object().unwrap() {
            *counts.entry(state.split('[').next().unwrap()).or_default() += count.as_u64().unwrap();
        }
        counts.remove("air");
        assert_eq!(expected["non_air"], counts.values().sum::<u64>(), "{name}");
        for top in expected["top5"].as_array().unwrap() {
            assert_eq!(top[1], counts[top[0].as_str().unwrap()], "{name}: {top}");
        }
        for probe in expected["probes"].as_array().unwrap() {
            let found = folder.json(&["client", "get", &pos(&probe["pos"]).to_string()]);
            assert_eq!(found["block"], imported_name(probe["state"].as_str().unwrap()), "{name}");
        }
    }
}

/// What Voxhold calls a state, given the outside reader's spelling.
fn imported_name(state: &str) -> String {
    match state.split(':').collect::<Vec<_>>()[..] {
        ["minecraft", "air" | "cave_air" | "void_air"] | ["legacy", "0", _] => "air".into(),
        ["legacy", id, meta] => format!("legacy:{id}[meta={meta}]"),
        _ => state.into(),
    }
}
