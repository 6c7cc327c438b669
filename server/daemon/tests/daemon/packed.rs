//! Chunks by plain HTTP GET, as a small client takes them: capped, compressed and cached.

use serde_json::json;
use voxhold_voxel::{Cell, codec};

use crate::harness::Folder;

const CHUNK: &str = "/v1/worlds/main/chunks/0/0/0";

#[test]
fn bit_cap_merges_materials_within_their_class_and_says_so() {
    let folder = Folder::new();
    let server = folder.serve(&["--generator", "void"]);
    let names = ["water", "glass", "stone", "dirt", "sand", "red", "blue", "snow", "lava", "clay"];
    let set = |(x, block)| json!({"set": {"at": [x, 0, 0], "block": block}});
    server.api.edit(names.iter().enumerate().map(set).collect()).ok();
    let get = |query: &str| server.api.get(&format!("{CHUNK}?{query}"));

    let (whole, capped) = (get("encoding=packed&bits=4"), get("encoding=packed&bits=3"));
    assert_eq!(whole.bytes, get("encoding=packed").bytes);
    assert!(!whole.headers.contains_key("voxhold-reduced"));
    assert_eq!(
        (&capped.bytes[..5], capped.header("voxhold-reduced")),
        (&[0x81, 3, 1, 8, 0][..], "true")
    );
    assert_ne!(whole.header("etag"), capped.header("etag"));
    assert_eq!(codec::decode(&get("bits=3").bytes), codec::decode(&capped.bytes));
    let materials = voxhold_terrain::materials();
    let classes = |bytes: &[u8]| {
        let voxels = codec::decode(bytes).unwrap();
        (0..32)
            .map(|x| materials[voxels.get(Cell::new(x, 0, 0)) as usize].class)
            .collect::<Vec<_>>()
    };
    assert_eq!(classes(&capped.bytes), classes(&whole.bytes));

    for query in ["bits=0", "bits=5", "bits=300", "bits=3&encoding=octree"] {
        assert!((400..500).contains(&get(query).status), "{query}");
    }
}

#[test]
fn every_content_coding_is_honoured_and_shares_one_tag() {
    let folder = Folder::new();
    let server = folder.serve(&[]);
    let path = "/v1/worlds/main/chunks/0/-3/0?encoding=packed";
    let plain = server.api.get(path);
    assert!(!plain.headers.contains_key("content-encoding"));
    for coding in ["gzip", "deflate", "br", "zstd"] {
        let accept = ("accept-encoding", coding);
        let answer = server.api.send("GET", path, &[accept], b"");
        assert_eq!(answer.header("content-encoding"), coding);
        assert_eq!(answer.header("vary"), "accept-encoding");
        assert!(answer.bytes.len() < plain.bytes.len() / 3, "{coding}");
        if coding == "zstd" {
            assert_eq!(zstd::decode_all(&answer.bytes[..]).unwrap(), plain.bytes);
        }
        let again =
            server.api.send("GET", path, &[accept, ("if-none-match", plain.header("etag"))], b"");
        assert_eq!((again.status, again.bytes.len()), (304, 0));
    }
}
