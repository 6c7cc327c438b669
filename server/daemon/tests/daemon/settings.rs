//! The example settings and the documented ones are true, and a start that fails leaves nothing.

use std::net::{TcpListener, UdpSocket};

use serde_json::json;
use voxhold::Config;

use crate::harness::{Folder, failure};

fn doc(name: &str) -> String {
    std::fs::read_to_string(format!("{}/../../docs/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn load(text: &str) -> Result<Config, voxhold::Error> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, text).unwrap();
    Config::load(Some(file.path()))
}

/// The keys that the server takes after `heading`, as it lists them when it meets another.
fn keys(heading: &str) -> Vec<String> {
    let message = load(&format!("{heading}\nunheard_of = 1")).unwrap_err().to_string();
    let (_, expected) = message.split_once("expected").unwrap();
    let listed = expected.split(" for key").next().unwrap();
    listed.split('`').skip(1).step_by(2).map(Into::into).collect()
}

#[test]
fn example_has_every_key_at_its_default_and_each_is_documented() {
    let (example, manual) = (doc("voxhold.toml"), doc("configuration.md"));
    assert_eq!(format!("{:#?}", load(&example).unwrap()), format!("{:#?}", Config::default()));
    // A key with no default is commented out, with no space after the `#`.
    let lines = example.lines().filter(|line| !line.starts_with("# "));
    let full = lines.map(|line| line.trim_start_matches('#')).collect::<Vec<_>>().join("\n");
    load(&full).unwrap();

    let sections = keys("");
    assert!(sections.contains(&"access".into()) && keys("[log]") == ["format", "level"]);
    for section in sections {
        let heading = format!("[{section}]");
        let (_, rest) = full.split_once(&heading).unwrap_or_else(|| panic!("it lacks {heading}"));
        let body = rest.split("\n[").next().unwrap();
        for key in keys(&heading) {
            assert!(
                body.contains(&format!("\n{key} = ")),
                "docs/voxhold.toml lacks {section}.{key}"
            );
            let row = format!("| `{section}.{key}` |");
            assert!(manual.contains(&row), "docs/configuration.md lacks {row}");
        }
    }
}

#[test]
fn taken_port_or_unwritable_folder_is_one_line_and_creates_nothing() {
    let folder = Folder::new();
    let (tcp, udp) =
        (TcpListener::bind("127.0.0.1:0").unwrap(), UdpSocket::bind("127.0.0.1:0").unwrap());
    let [tcp_at, udp_at] = [tcp.local_addr(), udp.local_addr()].map(|at| at.unwrap().to_string());
    for (game, http, flag) in
        [("127.0.0.1:0", &*tcp_at, "--http"), (&udp_at, "127.0.0.1:0", "--listen")]
    {
        let message = folder.failure(&["serve", "--listen", game, "--http", http]);
        assert!(message.contains(flag) && message.lines().count() == 1, "{message}");
    }
    assert!(!folder.path.exists());

    // Under a file, since permissions don't bind root.
    std::fs::write(&folder.path, "notes").unwrap();
    let message = failure(Folder::at(&folder.path.join("in")).serve_command(&[]).output().unwrap());
    assert!(message.contains("data/in") && message.lines().count() == 1, "{message}");
}

#[test]
fn fraction_is_never_rounded_and_a_whole_float_is_whole() {
    let message = load("[game]\nmax_clients = 1.6").unwrap_err().to_string();
    assert!(message.contains("game.max_clients"), "{message}");

    let folder = Folder::new();
    let server = folder.serve(&["--generator", "void"]);
    let set = |at| server.api.edit(json!([{"set": {"at": at, "block": "glass"}}]));
    set([-1.0, 7.0, 64.0]).ok();
    assert_eq!(server.api.block([-1, 7, 64]), "glass");
    assert!(set([0.0, 7.5, 0.0]).problem(400, "invalid").contains("at[1]"));
}

#[test]
fn completions_name_the_commands() {
    for shell in ["bash", "zsh", "fish"] {
        let script = Folder::new().command(&["completions", shell]).output().unwrap().stdout;
        let script = String::from_utf8(script).unwrap();
        assert!(script.contains("revoke") && script.contains("public-address"), "{shell}");
    }
}
