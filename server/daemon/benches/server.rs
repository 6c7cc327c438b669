//! The release binary as its users meet it: starting, editing and querying real terrain.
//!
//! Runs every measure, or those whose names hold the argument.

#[path = "../tests/daemon/harness.rs"]
#[allow(dead_code, reason = "the tests use the rest")]
mod harness;

use std::io::Write;
use std::time::{Duration, Instant};

use fastrand::Rng;
use harness::{Folder, Server};
use serde_json::json;
use tokio::runtime::Runtime;
use voxhold_bench::corpus;
use voxhold_bench::timing::print_table;
use voxhold_client::{Client, Op};
use voxhold_voxel::{AIR, Cell, ChunkPos};

const REGION: &str = "anvil/prismarine-1.19.4.r.0.0.mca";
/// Where the region's 6 by 6 chunks go, to make about 700 that aren't empty.
const TILES: [[i64; 2]; 4] = [[0, 0], [6, 0], [0, 6], [6, 6]];
const BLOCKS: [&str; 4] = ["air", "stone", "dirt", "glass"];
const EDITS: &str = "/v1/worlds/main/edits";

type Rows = Vec<Vec<String>>;
type Measure = fn() -> Rows;

fn main() {
    let wanted =
        std::env::args().skip(1).find(|argument| !argument.starts_with('-')).unwrap_or_default();
    let measures: [(&str, Measure); 5] = [
        ("start", start),
        ("lone", lone),
        ("scattered", scattered),
        ("fill", fill),
        ("histogram", histogram),
    ];
    let chosen = measures.into_iter().filter(|(name, _)| name.contains(&wanted));
    print_table(&["Measure", "Result"], &chosen.flat_map(|(_, run)| run()).collect::<Rows>());
}

fn start() -> Rows {
    let mut memory_kb = 0;
    let time = median((0..9).map(|_| {
        let folder = Folder::new();
        let (server, took) = timed(|| folder.serve(&[]));
        memory_kb = memory_kb.max(peak_memory_kb(&server));
        took
    }));
    vec![row(
        "Start to ready, empty folder",
        format!("{}, {:.1} MB", ms(time), memory_kb as f64 / 1e3),
    )]
}

fn lone() -> Rows {
    let (folder, server) = real_terrain();
    let (runtime, client) = connect(&server);
    let mut bare = std::fs::File::create(folder.path.join("bare")).unwrap();
    let body = json!({"ops": [{"set": {"at": [5, 5, 5], "block": "glass"}}]}).to_string();
    let rounds = (0..1000).map(|_| {
        let http = timed(|| server.api.send("POST", EDITS, &[], body.as_bytes()).ok()).1;
        let quic = timed(|| runtime.block_on(client.set([5; 3].into(), AIR)).unwrap()).1;
        let sync =
            timed(|| bare.write_all(body.as_bytes()).and_then(|()| bare.sync_data()).unwrap()).1;
        [sync, quic, http]
    });
    let rounds: Vec<_> = rounds.collect();
    let titles =
        ["A bare append and `fdatasync`", "A lone edit over QUIC", "A lone edit over HTTP"];
    (0..3)
        .map(|index| row(titles[index], ms(median(rounds.iter().map(|round| round[index])))))
        .collect()
}

fn scattered() -> Rows {
    let chunks = solid_chunks();
    let batch = |rng: &mut Rng| {
        let edit = |_| {
            (
                chunks[rng.usize(..chunks.len())].voxel(Cell::from_index(rng.usize(..))),
                rng.usize(..4),
            )
        };
        (0..1000).map(edit).collect::<Vec<_>>()
    };
    let over_http = |server: &Server, seed| {
        let (mut rng, mut body) = (Rng::with_seed(seed), Vec::new());
        for_a_run(|| {
            body.clear();
            for (index, (at, block)) in batch(&mut rng).into_iter().enumerate() {
                let (lead, block) = (if index == 0 { "{\"ops\":[" } else { "," }, BLOCKS[block]);
                write!(body, "{lead}{{\"set\":{{\"at\":[{at}],\"block\":\"{block}\"}}}}").unwrap();
            }
            body.extend(b"]}");
            server.api.send("POST", EDITS, &[], &body).ok()["changed"].as_u64().unwrap()
        })
    };
    let over_quic = |server: &Server, seed| {
        let (runtime, client) = connect(server);
        let ids = BLOCKS.map(|name| runtime.block_on(client.material_id(name)).unwrap());
        let mut rng = Rng::with_seed(seed);
        for_a_run(|| {
            let ops: Vec<Op> =
                batch(&mut rng).into_iter().map(|(at, block)| Op::set(at, ids[block])).collect();
            runtime.block_on(client.edit(&ops)).unwrap().changed
        })
    };
    let title = |interface| format!("Scattered edits on {} chunks, over {interface}", chunks.len());
    vec![row(&title("QUIC"), edit_rate(over_quic)), row(&title("HTTP"), edit_rate(over_http))]
}

/// Runs eight clients, each of which says how many voxels it changed.
fn edit_rate(client: impl Fn(&Server, u64) -> u64 + Sync) -> String {
    let (_folder, mut server) = real_terrain();
    let start = Instant::now();
    let changed: u64 = std::thread::scope(|scope| {
        let (client, server) = (&client, &server);
        let clients: Vec<_> =
            (0..8).map(|seed| scope.spawn(move || client(server, seed))).collect();
        clients.into_iter().map(|client| client.join().unwrap()).sum()
    });
    // Stopping writes the last checkpoint, which counts too.
    assert!(server.terminate().success());
    format!(
        "{:.2} million changed voxels a second",
        changed as f64 / start.elapsed().as_secs_f64() / 1e6
    )
}

/// The sum of what `step` gives in ten seconds.
fn for_a_run(mut step: impl FnMut() -> u64) -> u64 {
    let start = Instant::now();
    std::iter::from_fn(|| (start.elapsed() < Duration::from_secs(10)).then(&mut step)).sum()
}

fn connect(server: &Server) -> (Runtime, Client) {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let client = runtime.block_on(Client::connect(server.endpoint["invite"].as_str().unwrap()));
    (runtime, client.unwrap())
}

fn fill() -> Rows {
    let fill = |server: &Server, [x, y, z]: [i64; 3]| {
        let op = json!([{"fill": {"min": [x, y, z], "max": [x + 256, y + 64, z + 256], "block": "glass"}}]);
        timed(|| server.api.edit(op).ok()).1
    };
    let stored = median((0..5).map(|round| fill(&real_terrain().1, [5 + round, -13, 7])));
    let folder = Folder::new();
    let server = folder.serve(&["--seed", "1"]);
    let generated = median((0..9).map(|round| fill(&server, [5 + round * 512, -45, 7])));
    vec![
        row("A 256×64×256 fill in imported terrain, from disk", ms(stored)),
        row("The same in terrain that it must generate", ms(generated)),
    ]
}

fn histogram() -> Rows {
    let (_folder, server) = real_terrain();
    let query = json!({"histogram": {"min": [3, -61, 5], "max": [371, 130, 379]}});
    let ask = || timed(|| server.api.post("/v1/worlds/main/query", query.clone()).ok());
    let (answer, cold) = ask();
    let counts = answer["counts"].as_object().unwrap().iter().filter(|(name, _)| *name != "air");
    let voxels: u64 = counts.map(|(_, count)| count.as_u64().unwrap()).sum();
    let each = |time: Duration| {
        format!("{:.2} ns a non-air voxel", time.as_nanos() as f64 / voxels as f64)
    };
    vec![
        row("A histogram over HTTP, resident", each(median((0..21).map(|_| ask().1)))),
        row("The same from disk", each(cold)),
    ]
}

fn real_terrain() -> (Folder, Server) {
    let folder = Folder::new();
    for [x, z] in TILES {
        let at = ChunkPos::new(x, 0, z).origin().to_string();
        folder.json(&["import", corpus::path(REGION).to_str().unwrap(), "--at", &at]);
    }
    let server = folder.serve(&[]);
    (folder, server)
}

/// The chunks of [`real_terrain`] that aren't all air.
fn solid_chunks() -> Vec<ChunkPos> {
    let chunks = corpus::load(REGION)
        .chunks
        .into_iter()
        .filter(|(_, voxels)| voxels.as_uniform() != Some(0));
    chunks.flat_map(|(pos, _)| TILES.map(|[x, z]| pos + ChunkPos::new(x, 0, z))).collect()
}

fn peak_memory_kb(server: &Server) -> u64 {
    let status = std::fs::read_to_string(format!("/proc/{}/status", server.pid())).unwrap();
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
    line.trim().trim_end_matches(" kB").parse().unwrap()
}

fn timed<T>(job: impl FnOnce() -> T) -> (T, Duration) {
    let start = Instant::now();
    (job(), start.elapsed())
}

fn median(times: impl IntoIterator<Item = Duration>) -> Duration {
    let mut times: Vec<_> = times.into_iter().collect();
    times.sort();
    times[times.len() / 2]
}

fn ms(time: Duration) -> String {
    format!("{:.2} ms", time.as_secs_f64() * 1e3)
}

fn row(measure: &str, result: String) -> Vec<String> {
    vec![measure.into(), result]
}
