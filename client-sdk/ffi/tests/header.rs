//! The header is checked in, so that C programs need no generator.

use std::path::Path;

#[test]
fn header_matches_the_functions() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let config = cbindgen::Config::from_file(root.join("cbindgen.toml")).unwrap();
    let sources = cbindgen::Builder::new()
        .with_src(root.join("device/src/lib.rs"))
        .with_src(root.join("src/lib.rs"));
    let (path, mut fresh) = (root.join("include/voxhold.h"), Vec::new());
    sources.with_config(config).generate().unwrap().write(&mut fresh);
    if std::env::var_os("VOXHOLD_BLESS").is_some() {
        std::fs::write(&path, &fresh).unwrap();
    }
    let stored = std::fs::read_to_string(path).unwrap().replace("\r\n", "\n");
    assert!(
        stored.as_bytes() == fresh,
        "the interface changed; run this test with VOXHOLD_BLESS=1"
    );
}
