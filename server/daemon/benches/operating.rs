//! Backup, restore, check, compaction and history in the release binary, on stored real terrain.
//!
//! The argument is how many megabytes to store: 200 by default.

#[path = "../tests/daemon/harness.rs"]
#[allow(dead_code, reason = "the tests use the rest")]
mod harness;

use std::process::Stdio;
use std::sync::Arc;
use std::time::{Duration, Instant};

use harness::{Api, Folder};
use serde_json::json;
use voxhold_bench::corpus;
use voxhold_bench::timing::print_table;
use voxhold_store::{Batch, Key, SledStore, Store, records};
use voxhold_voxel::codec;
use voxhold_world::{Options, WorldSpec, Worlds};

const REGION: &str = "anvil/prismarine-1.19.4.r.0.0.mca";

type Rows = Vec<Vec<String>>;

fn main() {
    let megabytes = std::env::args().find_map(|argument| argument.parse().ok()).unwrap_or(200);
    let (folder, elsewhere, mut rows) = (Folder::new(), Folder::new(), Rows::new());
    store_terrain(&folder, megabytes * 1_000_000);
    let file = folder.path.with_file_name("worlds.backup");
    let (name, bytes) = (file.to_str().unwrap(), || file.metadata().unwrap().len() as f64);
    let mut speed = |title: &str, (took, peak_kb): (Duration, u64)| {
        let (rate, peak) = (bytes() / 1e6 / took.as_secs_f64(), peak_kb / 1000);
        rows.push(vec![title.into(), format!("{rate:.0} MB/s, in {peak} MB")]);
    };
    speed("`backup`, no server", run(&folder, &["backup", name], || {}));
    speed("`restore`", run(&elsewhere, &["restore", name], || {}));
    speed("`check`", run(&elsewhere, &["check"], || {}));
    speed("`compact`", run(&elsewhere, &["compact"], || {}));

    let server = folder.serve(&[]);
    let mut step = 0;
    let mut edit = || {
        step += 1;
        timed(|| {
            server.api.edit(json!([{"set": {"at": [5, -500, 5], "block": 1 + step % 2}}])).ok()
        })
    };
    let (quiet, mut during) = ((0..2000).map(|_| edit()).collect(), Vec::new());
    speed(
        "`backup` of a server under edits",
        run(&folder, &["backup", name], || during.push(edit())),
    );
    for (title, mut times) in [("An edit during it", during), ("An edit before it", quiet)] {
        times.sort();
        let (median, slowest) = (ms(times[times.len() / 2]), ms(times[times.len() - 1]));
        rows.push(vec![
            title.into(),
            format!("{median}; the slowest of {}, {slowest}", times.len()),
        ]);
    }
    rows.extend(history(&server.api));
    print_table(&["Measure", "Result"], &rows);
}

/// Writes the region's chunks over and over, in cubes of 8³, as checkpoints would have.
fn store_terrain(folder: &Folder, bytes: usize) {
    let packets: Vec<_> =
        corpus::load(REGION).chunks.iter().map(|(_, it)| codec::encode(it)).collect();
    let mut packets = packets.iter().filter(|packet| packet.len() > 16).cycle();
    let store = Arc::new(SledStore::open(&folder.path).unwrap());
    let worlds = Worlds::open(store.clone(), Options::default()).unwrap();
    worlds.create(WorldSpec::new("main", "void")).unwrap();
    let (mut stored, mut origin) = (0, [0; 3]);
    while stored < bytes {
        let mut batch = Batch::default();
        for index in 0..512 {
            let packets = packets.next().map(|packet| packet.clone().into()).into_iter().collect();
            let key = Key::chunk(1, [origin[0] + index / 64, index % 8, index / 8 % 8]);
            batch.put(key, &records::Chunk { version: 0, packets });
        }
        let nodes = vec![records::PageNode { min: [0; 3], max: [8; 3], uniform: None }];
        batch.put(Key::page(1, origin), &records::Page { origin, nodes });
        batch.put(Key::lod_marks(1, origin), &records::LodMarks { versions: Vec::new() });
        store.commit(&batch).unwrap();
        (stored, origin[0]) = (stored + batch.bytes(), origin[0] + 8);
    }
}

/// A million scattered edits, then searches of them and their rollback.
fn history(api: &Api) -> Rows {
    api.post("/v1/worlds", json!({"name": "busy", "generator": "normal", "seed": 7})).ok();
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..1000 {
        let mut at = || [random.i64(0..512), random.i64(-64..32), random.i64(0..512)];
        let ops: Vec<_> =
            (0..1000).map(|_| json!({"set": {"at": at(), "block": "glass"}})).collect();
        api.post("/v1/worlds/busy/edits", json!({ "ops": ops })).ok();
    }
    let bytes = api.get("/v1/residency").ok()["worlds"][0]["history_bytes"].as_f64().unwrap();
    let search = timed(|| api.get("/v1/worlds/busy/history?at=5,-5,5").ok());
    let rollback = timed(|| api.post("/v1/worlds/busy/rollback", json!({"author": "admin"})).ok());
    vec![
        vec!["History of a million scattered edits".into(), format!("{:.1} MB", bytes / 1e6)],
        vec!["Searching all of it for one voxel".into(), ms(search)],
        vec!["Rolling all of it back".into(), ms(rollback)],
    ]
}

/// A command's time and its peak memory in kilobytes. Calls `meanwhile` until it ends.
fn run(folder: &Folder, args: &[&str], mut meanwhile: impl FnMut()) -> (Duration, u64) {
    let (start, mut peak_kb) = (Instant::now(), 0);
    let mut child = folder.command(args).stdout(Stdio::null()).spawn().unwrap();
    while child.try_wait().unwrap().is_none() {
        let status = std::fs::read_to_string(format!("/proc/{}/status", child.id()));
        let words = status.iter().flat_map(|status| status.split_whitespace());
        let peak = words.skip_while(|&word| word != "VmHWM:").nth(1);
        peak_kb = peak.map_or(peak_kb, |peak| peak.parse().unwrap());
        meanwhile();
        std::thread::sleep(Duration::from_millis(1));
    }
    assert!(child.wait().unwrap().success());
    (start.elapsed(), peak_kb)
}

fn timed<T>(work: impl FnOnce() -> T) -> Duration {
    let start = Instant::now();
    work();
    start.elapsed()
}

fn ms(time: Duration) -> String {
    format!("{:.1} ms", time.as_secs_f64() * 1e3)
}
