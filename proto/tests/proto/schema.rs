//! The generated code is checked in, so that building needs no protobuf compiler.

use std::fs;
use std::path::Path;

#[test]
fn generated_code_matches_the_schema() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let out = tempfile::tempdir().unwrap();
    let files = protox::compile(["voxhold.proto"], [root.join("schema")]).unwrap();
    let mut config = prost_build::Config::new();
    config.out_dir(out.path()).bytes(["."]).skip_debug([".voxhold.v1.Hello"]);
    config.compile_fds(files).unwrap();
    let fresh = fs::read_to_string(out.path().join("voxhold.v1.rs")).unwrap();
    let path = root.join("src/generated.rs");
    if std::env::var_os("VOXHOLD_BLESS").is_some() {
        fs::write(&path, &fresh).unwrap();
    }
    let stored = fs::read_to_string(path).unwrap().replace("\r\n", "\n");
    assert!(stored == fresh, "the schema changed; run this test with VOXHOLD_BLESS=1");
}
