//! Joining to the horizon, rejoining with a cache, and the server's memory for each client.

#[path = "../tests/daemon/harness.rs"]
#[allow(dead_code, reason = "the tests use the rest")]
mod harness;

use std::time::{Duration, Instant};

use harness::{Folder, Server};
use serde_json::Value;
use voxhold_bench::corpus;
use voxhold_bench::timing::print_table;
use voxhold_client::{Area, CacheOptions, Client, Horizon, Options, Pos, VoxelBox};

const HORIZON: Area = Area::Horizon(Horizon { centre: Pos::splat(0), detail: 128, radius: 4096 });
const REGION: &str = "anvil/prismarine-1.19.4.r.0.0.mca";
/// Clients that join before memory is first read, and after.
const CROWD: [usize; 2] = [20, 150];

struct Join {
    client: Client,
    first_ground: Duration,
    whole: Duration,
    bytes: u64,
}

#[tokio::main(flavor = "current_thread")]
async fn main() {
    let mut rows = Vec::new();
    for seed in ["1", "2", "3"] {
        let (folder, name) = (Folder::new(), format!("Horizon, seed {seed}"));
        rows.push(measure(name, &folder.serve(&["--seed", seed]), HORIZON, seed == "1").await);
    }
    let (folder, corners) = (Folder::new(), &corpus::expected()[REGION]["box"]);
    folder.json(&["import", corpus::path(REGION).to_str().unwrap()]);
    let corner = |json: &Value| Pos::from([0, 1, 2].map(|axis| json[axis].as_i64().unwrap()));
    let area = VoxelBox::new(corner(&corners[0]), corner(&corners[1]));
    rows.push(measure("An imported region".into(), &folder.serve(&[]), area.into(), true).await);
    let header = [
        "View",
        "Bytes",
        "First ground, ms",
        "Whole, ms",
        "Rejoin, bytes",
        "Rejoin, ms",
        "KB a client",
    ];
    print_table(&header, &rows);
}

async fn measure(name: String, server: &Server, area: Area, with_crowd: bool) -> Vec<String> {
    let folder = tempfile::tempdir().unwrap();
    let cache = Some(CacheOptions::new(folder.path()));
    let first = join(server, area, cache.clone()).await;
    first.client.close().await;
    let again = join(server, area, cache).await;
    let memory = if with_crowd {
        (client_bytes(server, area).await / 1000).to_string()
    } else {
        String::new()
    };
    vec![
        name,
        first.bytes.to_string(),
        first.first_ground.as_millis().to_string(),
        first.whole.as_millis().to_string(),
        format!("{} ({:.1}%)", again.bytes, again.bytes as f64 * 100.0 / first.bytes as f64),
        again.whole.as_millis().to_string(),
        memory,
    ]
}

/// Times count from before the handshake, and bytes are UDP payload in both directions.
async fn join(server: &Server, area: Area, cache: Option<CacheOptions>) -> Join {
    let (invite, start) = (server.endpoint["invite"].as_str().unwrap(), Instant::now());
    let options = Options { cache, ..Options::default() };
    let client = Client::connect_with(invite.parse().unwrap(), options).await.unwrap();
    let mut events = client.events();
    client.subscribe(area).unwrap();
    let ground =
        area.horizon().map_or(area.focus().origin(), |_| client.world().spawn - Pos::new(0, 1, 0));
    while client.block(ground).is_err() {
        events.next().await;
    }
    let first_ground = start.elapsed();
    client.ready().await.unwrap();
    let (whole, traffic) = (start.elapsed(), client.traffic());
    Join { client, first_ground, whole, bytes: traffic.received_bytes + traffic.sent_bytes }
}

/// How much the server's resident memory grows for each client that has joined and stays.
async fn client_bytes(server: &Server, area: Area) -> usize {
    let (mut clients, mut kibibytes) = (Vec::new(), Vec::new());
    for count in CROWD {
        for _ in 0..count {
            clients.push(join(server, area, None).await.client);
        }
        let status = std::fs::read_to_string(format!("/proc/{}/status", server.pid())).unwrap();
        let resident = status.split_whitespace().skip_while(|&word| word != "VmRSS:").nth(1);
        kibibytes.push(resident.unwrap().parse::<usize>().unwrap());
    }
    // Freeing their replicas takes this thread a while, which mustn't count towards the next join.
    drop(clients);
    tokio::time::sleep(Duration::from_secs(1)).await;
    kibibytes[1].saturating_sub(kibibytes[0]) * 1024 / CROWD[1]
}
