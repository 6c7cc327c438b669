//! Map tiles over HTTP from the release binary, new and cached, on generated and imported terrain.

#[path = "../tests/daemon/harness.rs"]
#[allow(dead_code, reason = "the tests use the rest")]
mod harness;

use std::ops::Range;
use std::time::Instant;

use harness::{Folder, Server};
use voxhold_bench::corpus;
use voxhold_bench::timing::print_table;

const REGION: &str = "anvil/prismarine-1.19.4.r.0.0.mca";
/// How much of the region has terrain. Four copies a side make six tiles.
const REGION_SIDE: i64 = 192;

fn main() {
    let mut rows = Vec::new();
    let folder = Folder::new();
    let server = folder.serve(&["--seed", "2027"]);
    for level in [0, 1, 2, 4, 8] {
        // Spread out, so that they take in seas, forests and mountains.
        let tiles: Vec<_> = square(-5..5).into_iter().map(|[x, z]| [x * 5, z * 5]).collect();
        rows.push(measure(&server, "Generated", level, &tiles));
    }
    drop(server);

    let folder = Folder::new();
    for [x, z] in square(0..4) {
        let at = format!("{},0,{}", x * REGION_SIDE, z * REGION_SIDE);
        folder.json(&["import", corpus::path(REGION).to_str().unwrap(), "--at", &at]);
    }
    let mut server = folder.serve(&[]);
    rows.push(measure(&server, "Imported", 0, &square(0..6)));
    rows.push(measure(&server, "Imported, coarse levels not yet built", 1, &square(0..3)));
    server.terminate();
    rows.push(measure(&folder.serve(&[]), "Imported, after a restart", 1, &square(0..3)));

    let header = ["Terrain", "Level", "New, median", "New, slowest", "Cached, median", "Size"];
    print_table(&header, &rows);
}

fn measure(server: &Server, name: &str, level: u8, tiles: &[[i64; 2]]) -> Vec<String> {
    server.api.get("/healthz");
    let mut bytes = 0;
    let [new, cached] = [(); 2].map(|()| {
        let fetch = |[x, z]: &[i64; 2]| {
            let start = Instant::now();
            let tile = server.api.get(&format!("/v1/worlds/main/map/tiles/{level}/{x}/{z}"));
            assert_eq!(tile.status, 200);
            bytes += tile.bytes.len();
            start.elapsed().as_secs_f64() * 1e3
        };
        let mut times: Vec<f64> = tiles.iter().map(fetch).collect();
        times.sort_by(f64::total_cmp);
        times
    });
    vec![
        name.into(),
        level.to_string(),
        format!("{:.1} ms", new[new.len() / 2]),
        format!("{:.1} ms", new[new.len() - 1]),
        format!("{:.2} ms", cached[cached.len() / 2]),
        format!("{} KB", bytes / 2 / tiles.len() / 1000),
    ]
}

fn square(side: Range<i64>) -> Vec<[i64; 2]> {
    side.clone().flat_map(|z| side.clone().map(move |x| [x, z])).collect()
}
