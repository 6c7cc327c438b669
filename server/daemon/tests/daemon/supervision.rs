//! What supervisors and monitors learn from a server.

use std::os::unix::net::UnixDatagram;

use serde_json::json;

use crate::harness::{Folder, PATIENCE};

#[test]
fn systemd_hears_when_the_server_is_ready_and_when_it_stops() {
    let (folder, sockets) = (Folder::new(), tempfile::tempdir().unwrap());
    let path = sockets.path().join("notify");
    let systemd = UnixDatagram::bind(&path).unwrap();
    systemd.set_read_timeout(Some(PATIENCE)).unwrap();
    let hear = || {
        let mut message = [0; 64];
        let length = systemd.recv(&mut message).unwrap();
        String::from_utf8_lossy(&message[..length]).into_owned()
    };
    let mut command = folder.serve_command(&[]);
    command.env("NOTIFY_SOCKET", &path);
    let mut server = folder.start(command);
    assert_eq!(hear(), "READY=1\n");
    assert!(server.terminate().success());
    assert_eq!(hear(), "STOPPING=1\n");

    let log = server.log();
    assert!(log.contains(&format!("Dashboard: {}/\n", server.api.base)), "{log}");
    assert!(!log.contains(&server.api.token));
}

#[test]
fn health_passes_only_while_a_server_runs_and_makes_no_folder() {
    let folder = Folder::new();
    assert!(folder.failure(&["health"]).contains("no server is running"));
    assert!(!folder.path.exists());
    let server = folder.serve(&[]);
    assert_eq!(folder.json(&["health"]), json!({"ready": true}));
    drop(server);
    assert!(folder.failure(&["health"]).contains("doesn't answer"));
}

#[test]
fn metrics_give_the_memory_and_processor_time_of_the_process() {
    let folder = Folder::new();
    let text = folder.serve(&[]).api.get("/metrics").text();
    let value = |name: &str| -> f64 {
        text.lines().find_map(|line| line.strip_prefix(name)).unwrap().trim().parse().unwrap()
    };
    assert!((1e6..1e10).contains(&value("voxhold_process_memory_bytes")));
    assert!(value("voxhold_process_cpu_seconds_total") > 0.0);
}
