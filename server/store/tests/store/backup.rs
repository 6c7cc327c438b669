use std::collections::BTreeMap;
use std::fs;

use voxhold_store::backup::{ReadError, Reader, Writer};
use voxhold_store::{Batch, Entry, Key, SledStore, Store};

use crate::conformance::{chunk, on_every_store, put};

fn written(entries: &[Entry]) -> Vec<u8> {
    let mut writer = Writer::new(Vec::new(), 1, 258).unwrap();
    entries.iter().for_each(|entry| writer.add(entry).unwrap());
    writer.finish().unwrap()
}

fn read(file: &[u8]) -> Result<Vec<Entry>, ReadError> {
    Reader::new(file)?.collect()
}

fn everything(store: &dyn Store) -> Vec<Entry> {
    store.entries(Key::all()).map(Result::unwrap).collect()
}

fn rewrite(store: &dyn Store, round: usize) {
    let mut batch = Batch::default();
    (0..100).for_each(|x| batch.put(Key::chunk(1, [x, 0, 0]), &chunk(4000 + round % 7)));
    store.commit(&batch).unwrap();
}

#[test]
fn snapshot_holds_one_moment_whatever_changes_behind_or_ahead_of_it() {
    on_every_store(|store| {
        let key = |x: i64| Key::chunk(1, [x, 0, 0]);
        let mut batch = Batch::default();
        (0..1000).for_each(|x| batch.put(key(2 * x), &x));
        store.commit(&batch).unwrap();
        let expected = everything(store);

        let mut found = BTreeMap::new();
        for (index, entry) in (0..).zip(store.snapshot().unwrap()) {
            let entry = entry.unwrap();
            assert!(found.insert(entry.key.clone(), entry).is_none());
            if index % 50 == 0 {
                let mut batch = Batch::default();
                (0..40).for_each(|step| batch.put(key((index * 7 + step * 51) % 2100), &-1));
                (0..9).for_each(|step| batch.delete(key((index * 3 + step * 222) % 2100)));
                store.commit(&batch).unwrap();
            }
        }
        assert!(found.into_values().eq(expected));
    });
}

#[test]
fn backup_bytes_are_the_documented_ones() {
    let file = written(&[Entry { key: Key::progress(1), bytes: vec![9, 8] }]);
    let contents = [1, 1, 2, 1, 0, 0, 0, 0, 0, 0, 5, 0, 0, 0, 0, 0, 0, 1, 2, 2, 0, 0, 0, 9, 8];
    let first = xxhash_rust::xxh3::xxh3_64(&contents);
    let last = xxhash_rust::xxh3::xxh3_64_with_seed(&[], first);
    let [first, last] = [first, last].map(u64::to_le_bytes);
    assert_eq!(file, [&b"VXHBKP\r\n\x19\0\0\0"[..], &first, &contents, &[0; 4], &last].concat());
}

#[test]
fn backup_with_any_byte_changed_missing_or_added_is_refused() {
    let file = written(&[Entry { key: Key::progress(1), bytes: vec![7; 30] }]);
    for index in 0..file.len() {
        let mut flipped = file.clone();
        flipped[index] ^= 0x40;
        assert!(read(&flipped).is_err() && read(&file[..index]).is_err(), "byte {index}");
    }
    assert!(read(&[&file[..], &[0]].concat()).is_err());
}

#[test]
fn entries_of_any_size_cross_blocks() {
    for bytes in [(256 << 10) - 24, (256 << 10) - 23, (256 << 10) - 22, 1 << 20] {
        let entry = Entry { key: Key::progress(1), bytes: vec![7; bytes] };
        for entries in [vec![entry.clone()], vec![entry; 2]] {
            assert!(read(&written(&entries)).unwrap() == entries);
        }
    }
}

#[test]
fn disk_use_levels_off_under_rewrites_and_compaction_gives_it_back() {
    let folder = tempfile::tempdir().unwrap();
    let store = SledStore::open(folder.path()).unwrap();
    let [early, late] = [200, 400].map(|rounds| {
        (0..rounds).for_each(|round| rewrite(&store, round));
        store.disk_bytes()
    });
    assert!(late < 2 * early, "{early}, then {late} after three times the writes");
    let expected = everything(&store);
    let compacted = store.compact().unwrap();
    assert!(compacted.bytes_after < late / 2, "{compacted:?}");
    assert!(everything(&SledStore::open(folder.path()).unwrap()) == expected);
}

#[test]
fn compaction_stopped_at_any_stage_leaves_a_whole_store() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name| folder.path().join(name);
    put(&SledStore::open(folder.path()).unwrap(), Key::chunk(1, [0; 3]), &chunk(9));
    for stage in ["copying", "between the renames", "removing the old"] {
        fs::create_dir_all(path("compacting/store")).unwrap();
        fs::write(path("compacting/store/db"), b"torn").unwrap();
        match stage {
            "between the renames" => fs::rename(path("store"), path("compacting/old")).unwrap(),
            "removing the old" => {
                fs::rename(path("compacting/store"), path("compacting/old")).unwrap()
            }
            _ => {}
        }
        assert!(SledStore::exists(folder.path()));
        let store: &dyn Store = &SledStore::open(folder.path()).unwrap();
        assert_eq!(store.read(&Key::chunk(1, [0; 3])).unwrap(), Some(chunk(9)), "{stage}");
        assert!(!path("compacting").exists());
    }
}
