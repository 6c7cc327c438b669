use std::fs;

use voxhold_store::{Error, Key, SledStore, Store};

use crate::conformance::{chunk, put};

#[test]
fn second_opener_is_told_that_the_folder_is_in_use() {
    let folder = tempfile::tempdir().unwrap();
    let _first = SledStore::open(folder.path()).unwrap();
    assert!(matches!(SledStore::open(folder.path()), Err(Error::Locked(_))));
}

#[test]
fn half_written_snapshot_from_a_kill_while_opening_is_discarded() {
    let folder = tempfile::tempdir().unwrap();
    put(&SledStore::open(folder.path()).unwrap(), Key::chunk(1, [0; 3]), &chunk(9));
    fs::write(folder.path().join("store/snap.00000000FFFFFFFF.generating"), b"").unwrap();

    let store: &dyn Store = &SledStore::open(folder.path()).unwrap();
    assert_eq!(store.read(&Key::chunk(1, [0; 3])).unwrap(), Some(chunk(9)));
}

#[test]
fn torn_creation_starts_again() {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("store")).unwrap();
    fs::write(folder.path().join("store/conf"), b"segment_si").unwrap();
    fs::write(folder.path().join("creating"), b"").unwrap();
    SledStore::open(folder.path()).unwrap();
    assert!(!folder.path().join("creating").exists());
}

#[test]
fn store_that_lost_its_data_never_opens_as_an_empty_one() {
    let folder = tempfile::tempdir().unwrap();
    drop(SledStore::open(folder.path()).unwrap());
    fs::remove_file(folder.path().join("store/db")).unwrap();
    assert!(matches!(SledStore::open(folder.path()), Err(Error::Open { .. })));
    fs::write(folder.path().join("store/db"), b"").unwrap();
    assert!(matches!(SledStore::open(folder.path()), Err(Error::Open { .. })));
}

#[test]
fn large_records_stay_out_of_the_unsynced_blob_files() {
    let folder = tempfile::tempdir().unwrap();
    let store = SledStore::open(folder.path()).unwrap();
    for round in 0..40 {
        put(&store, Key::journal(1, round), &chunk(300_000));
        put(&store, Key::chunk(1, [round as i64, 0, 0]), &chunk(15_000));
    }
    assert_eq!(fs::read_dir(folder.path().join("store/blobs")).unwrap().count(), 0);
}

#[test]
fn damage_to_the_log_never_passes_for_a_shorter_history() {
    for percent in [20, 50, 80] {
        let folder = tempfile::tempdir().unwrap();
        let (file, store) =
            (folder.path().join("store/db"), SledStore::open(folder.path()).unwrap());
        (0..40).for_each(|version| put(&store, Key::journal(1, version), &chunk(500)));
        let mut bytes = fs::read(&file).unwrap();
        let written = bytes.iter().rposition(|&byte| byte != 0).unwrap();
        bytes[written * percent / 100] ^= 4;
        let copy = tempfile::tempdir().unwrap();
        fs::create_dir(copy.path().join("store")).unwrap();
        for entry in fs::read_dir(folder.path().join("store")).unwrap().map(Result::unwrap) {
            let _ = fs::copy(entry.path(), copy.path().join("store").join(entry.file_name()));
        }
        fs::write(copy.path().join("store/db"), bytes).unwrap();

        for _ in 0..2 {
            let message = SledStore::open(copy.path()).err().unwrap().to_string();
            assert!(
                message.contains("of its 40 writes") && message.contains("watermark"),
                "{message}"
            );
        }
        fs::remove_file(copy.path().join("store/watermark")).unwrap();
        assert!(SledStore::open(copy.path()).unwrap().may_have_lost_commits());
        assert!(!store.may_have_lost_commits());
    }
}
