//! Short swarms against the debug server, which `cargo test` or `cargo build` must have built.

use std::path::Path;
use std::process::{Command, Output};

use serde_json::{Value, json};

#[test]
fn bots_of_every_role_run_and_stop_by_themselves() {
    let report = report(swarm("--bots 10 --seconds 3 --radius 64 --check 100", &[]));
    assert_eq!((&report["errors"], &report["replicas_matched"]), (&json!({}), &json!(10)));
    for latency in ["join", "teleport", "edit_to_answer", "edit_to_viewer"] {
        assert!(report[latency]["count"].as_u64() > Some(0), "{report:#}");
    }
    assert!(report["server_cores"].as_f64() > Some(0.0));
    assert_eq!(report["server_resident_bytes"].as_array().unwrap().len(), 11);
}

#[test]
fn every_replica_converges_at_5_percent_loss_and_a_100_ms_round_trip() {
    let flags = "--bots 12 --seconds 5 --radius 64 --edit-rate 20 --check 100";
    let report = report(swarm(&format!("{flags} --loss 5 --round-trip 100"), &[]));
    assert_eq!((&report["errors"], &report["replicas_matched"]), (&json!({}), &json!(12)));
    assert!(report["edit_to_viewer"]["count"].as_u64() > Some(0), "{report:#}");
    // Shows that the traffic took the relay.
    assert!(report["edit_to_answer"]["p50_ms"].as_f64() >= Some(100.0), "{report:#}");
}

#[test]
fn bots_past_the_servers_limit_are_refused_and_the_others_carry_on() {
    let flags = "--bots 6 --seconds 2 --radius 64 --roles build --edit-rate 10 --check 0";
    let output = swarm(flags, &[("VOXHOLD__GAME__MAX_CLIENTS", "4")]);
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    let errors: Vec<_> = report["errors"].as_object().unwrap().iter().collect();
    assert!(!output.status.success());
    assert!(matches!(errors[..], [(why, bots)] if why.contains("full") && bots == 2), "{errors:?}");
    assert!(report["edit_to_viewer"]["count"].as_u64() > Some(0), "{report:#}");
}

fn swarm(flags: &str, settings: &[(&str, &str)]) -> Output {
    let binary = Path::new(env!("CARGO_BIN_EXE_voxhold-loadtest"));
    let mut command = Command::new(binary);
    command.args(["swarm", "--json", "--server"]).arg(binary.with_file_name("voxhold"));
    command.args(flags.split(' ')).envs(settings.iter().copied()).output().unwrap()
}

fn report(output: Output) -> Value {
    assert!(output.status.success(), "{output:?}");
    serde_json::from_slice(&output.stdout).unwrap()
}
