//! The release binary as its users meet it: starting, editing and querying real terrain.
//!
//! Runs every measure, or those whose names hold the argument.

#[path = "../tests/daemon/harness.rs"]
#[allow(dead_code, reason = "the tests use the rest")]
mod harness;

use std::io::Write;
use std::time::{Duration, Instant};

use fastrand::Rng;
use harness::{Api, Folder, Server};
use serde_json::json;
use voxhold_bench::corpus;
use voxhold_bench::timing::print_table;
use voxhold_voxel::{Cell, ChunkPos};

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
    let mut bare = std::fs::File::create(folder.path.join("bare")).unwrap();
    let rounds = (0..1000).map(|round| {
        let body =
            json!({"ops": [{"set": {"at": [5, 5, 5], "block": BLOCKS[round % 2]}}]}).to_string();
        let edit = timed(|| server.api.send("POST", EDITS, &[], body.as_bytes()).ok()).1;
        let sync =
            timed(|| bare.write_all(body.as_bytes()).and_then(|()| bare.sync_data()).unwrap()).1;
        (edit, sync)
    });
    let (edits, syncs): (Vec<_>, Vec<_>) = rounds.unzip();
    let result = format!("{}, against {} for `fdatasync`", ms(median(edits)), ms(median(syncs)));
    vec![row("A lone edit over HTTP", result)]
}

fn scattered() -> Rows {
    const CLIENTS: u64 = 8;
    const RUN: Duration = Duration::from_secs(10);
    let (_folder, mut server) = real_terrain();
    let chunks = solid_chunks();
    let client = |api: Api, seed, start: Instant| {
        let (mut rng, mut body, mut changed) = (Rng::with_seed(seed), Vec::new(), 0);
        while start.elapsed() < RUN {
            body.clear();
            for index in 0..1000 {
                let at = chunks[rng.usize(..chunks.len())].voxel(Cell::from_index(rng.usize(..)));
                let (lead, block) =
                    (if index == 0 { "{\"ops\":[" } else { "," }, BLOCKS[rng.usize(..4)]);
                write!(body, "{lead}{{\"set\":{{\"at\":[{at}],\"block\":\"{block}\"}}}}").unwrap();
            }
            body.extend(b"]}");
            changed += api.send("POST", EDITS, &[], &body).ok()["changed"].as_u64().unwrap();
        }
        changed
    };
    let start = Instant::now();
    let changed: u64 = std::thread::scope(|scope| {
        let (client, api) = (&client, &server.api);
        let clients: Vec<_> = (0..CLIENTS)
            .map(|seed| scope.spawn(move || client(api.clone(), seed, start)))
            .collect();
        clients.into_iter().map(|client| client.join().unwrap()).sum()
    });
    // Stopping writes the last checkpoint, which counts too.
    assert!(server.terminate().success());
    let rate = changed as f64 / start.elapsed().as_secs_f64();
    let title = format!("Scattered edits over HTTP, on {} chunks", chunks.len());
    vec![row(&title, format!("{:.0},000 changed voxels a second", rate / 1e3))]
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
