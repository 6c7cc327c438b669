//! The SDK's cache on disk, against real servers that move, change and are restored.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::json;
use voxhold_client::{CacheOptions, Client, Error, Horizon, Invite, LodPos, Options, Pos};
use voxhold_store::SledStore;
use voxhold_world::{Progress, backup};

use crate::game::{invite, serve_again, soon};
use crate::harness::{Folder, PATIENCE, Server};

const VIEW: Horizon = Horizon { centre: Pos::splat(0), detail: 128, radius: 512 };
const AT: [i64; 3] = [3, -9, 3];

/// What a join showed, and the bytes that it took in both directions.
struct Visit {
    chunks: Vec<(LodPos, Vec<u8>)>,
    bytes: u64,
}

async fn open(invite: Invite, cache: Option<CacheOptions>) -> Result<Client, Error> {
    Client::connect_with(invite, Options { cache, connect_timeout: PATIENCE, ..Options::default() })
        .await
}

async fn visit(server: &Server, cache: Option<CacheOptions>) -> Visit {
    let client = open(invite(server), cache).await.unwrap();
    client.subscribe(VIEW).unwrap();
    soon(client.ready()).await.unwrap();
    let packet =
        |pos| client.lod(pos).unwrap().channels()[0].folded().unwrap().packet().into_owned();
    let chunks = client.drawn().into_iter().map(|pos| (pos, packet(pos))).collect();
    let traffic = client.traffic();
    client.close().await;
    Visit { chunks, bytes: traffic.received_bytes + traffic.sent_bytes }
}

/// Joins with the cache, checks that it shows what a join without one does, and gives the share of
/// that one's bytes.
async fn share(server: &Server, cache: &Path) -> f64 {
    let (cached, plain) =
        (visit(server, Some(CacheOptions::new(cache))).await, visit(server, None).await);
    assert!(cached.chunks == plain.chunks, "the cache gave something stale");
    println!("{} bytes with the cache, {} without", cached.bytes, plain.bytes);
    cached.bytes as f64 / plain.bytes as f64
}

fn files(folder: &Path) -> Vec<PathBuf> {
    let mut files: Vec<_> =
        fs::read_dir(folder).unwrap().map(|file| file.unwrap().path()).collect();
    files.sort();
    files
}

fn set(server: &Server, block: &str) {
    server.api.edit(json!([{"set": {"at": AT, "block": block}}])).ok();
}

#[tokio::test(flavor = "multi_thread")]
async fn moved_world_keeps_its_cache_and_a_new_or_restored_one_never_hits_it() {
    let (folder, cache) = (Folder::new(), tempfile::tempdir().unwrap());
    let (cache, mut saved, progress) = (cache.path(), Vec::new(), &Progress::default());
    let store = |folder: &Folder| SledStore::open(&folder.path).unwrap();
    folder.serve(&["--seed", "1"]).terminate();
    backup::write(&store(&folder), Duration::ZERO, &mut saved, progress).unwrap();
    let mut server = folder.serve(&[]);
    set(&server, "glass");
    assert!(share(&server, cache).await > 0.8);
    let address = invite(&server);
    server.terminate();

    let other = Folder::new();
    let newcomer = serve_again(&other, &address);
    set(&newcomer, "sand");
    assert!(share(&newcomer, cache).await > 0.8);
    assert!(share(&folder.serve(&[]), cache).await < 0.1);

    let restored = Folder::new();
    let (contents, all) =
        (backup::verify(&saved[..], progress).unwrap(), backup::Choice::default());
    contents.restore(&saved[..], &store(&restored), &all, &Default::default(), progress).unwrap();
    let server = restored.serve(&[]);
    set(&server, "brick");
    assert!(share(&server, cache).await > 0.8);
}

#[tokio::test(flavor = "multi_thread")]
async fn folder_put_back_from_a_copy_drops_the_cache() {
    let (folder, copy, cache) = (Folder::new(), Folder::new(), tempfile::tempdir().unwrap());
    folder.serve(&["--generator", "flat"]).terminate();
    let copied =
        std::process::Command::new("cp").arg("-R").args([&folder.path, &copy.path]).status();
    assert!(copied.unwrap().success());
    let server = folder.serve(&[]);
    set(&server, "glass");
    share(&server, cache.path()).await;

    let server = copy.serve(&[]);
    share(&server, cache.path()).await;
    set(&server, "sand");
    share(&server, cache.path()).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn clients_share_a_cache_and_damaged_files_are_only_misses() {
    let (folder, cache) = (Folder::new(), tempfile::tempdir().unwrap());
    let (server, cache) = (folder.serve(&["--seed", "1"]), cache.path());
    let together = || visit(&server, Some(CacheOptions::new(cache)));
    let (one, other) = tokio::join!(together(), together());
    assert!(one.chunks == other.chunks && share(&server, cache).await < 0.1);

    let mut regions = files(cache);
    regions.retain(|path| !path.to_string_lossy().contains("newest"));
    for (number, path) in regions.iter().enumerate() {
        let mut bytes = fs::read(path).unwrap();
        let middle = bytes.len() / 2;
        match number % 4 {
            0 => bytes[middle] ^= 1,
            1 => bytes.truncate(middle),
            2 => bytes.clear(),
            _ => bytes = fs::read(&regions[(number + 1) % regions.len()]).unwrap(),
        }
        fs::write(path, bytes).unwrap();
    }
    assert!(share(&server, cache).await > 0.8);
    assert!(share(&server, cache).await < 0.1);
}

#[tokio::test(flavor = "multi_thread")]
async fn cache_keeps_to_its_cap_and_to_its_own_files() {
    let (folder, cache) = (Folder::new(), tempfile::tempdir().unwrap());
    let (server, notes) = (folder.serve(&["--seed", "1"]), cache.path().join("notes.txt"));
    fs::write(&notes, "mine").unwrap();
    let max_bytes = 64 << 10;
    let visit =
        visit(&server, Some(CacheOptions { max_bytes, ..CacheOptions::new(cache.path()) })).await;
    let size: u64 = files(cache.path()).iter().map(|path| path.metadata().unwrap().len()).sum();
    assert!(visit.bytes > 2 * max_bytes && notes.exists());
    assert!((1000..=max_bytes).contains(&size), "{size}");

    let error = open(invite(&server), Some(CacheOptions::new(&notes))).await.unwrap_err();
    assert!(error.to_string().contains("notes.txt"), "{error}");
}
