use voxhold_store::records::{ByteBuf, Chunk, Progress};
use voxhold_store::{Batch, Entry, Error, Fault, Key, MemoryStore, SledStore, Store, Table};

pub fn on_every_store(test: impl Fn(&dyn Store)) {
    test(&MemoryStore::default());
    let folder = tempfile::tempdir().unwrap();
    test(&SledStore::open(folder.path()).unwrap());
}

pub fn put(store: &dyn Store, key: Key, record: &impl serde::Serialize) {
    let mut batch = Batch::default();
    batch.put(key, record);
    store.commit(&batch).unwrap();
}

pub fn chunk(bytes: usize) -> Chunk {
    let packet: Vec<u8> = (0..bytes).map(|index| (index % 251) as u8).collect();
    Chunk { version: bytes as u64, packets: vec![ByteBuf::from(packet)] }
}

#[test]
fn records_of_any_size_replace_each_other_whole() {
    on_every_store(|store| {
        let key = Key::chunk(1, [0, 0, 0]);
        for bytes in [0, 100, 1 << 20, 15_340, 15_346, 15_347, 40_000, 3] {
            put(store, key.clone(), &chunk(bytes));
            assert_eq!(store.read(&key).unwrap(), Some(chunk(bytes)));
            assert_eq!(store.entries(Key::table(1, Table::Chunks)).count(), 1);
        }
        let mut batch = Batch::default();
        batch.delete(key.clone());
        store.commit(&batch).unwrap();
        assert_eq!(store.get(&key).unwrap(), None);
    });
}

#[test]
fn a_table_is_walked_in_order_and_alone() {
    on_every_store(|store| {
        let mut batch = Batch::default();
        for x in -100..100 {
            (1..4).for_each(|world| batch.put(Key::chunk(world, [x, 0, 0]), &(world, x)));
            batch.put(Key::page(2, [x, 0, 0]), &(0, 0));
        }
        store.commit(&batch).unwrap();
        let found: Result<Vec<(u32, i64)>, _> =
            store.records(Key::table(2, Table::Chunks)).collect();
        assert_eq!(found.unwrap(), (-100..100).map(|x| (2, x)).collect::<Vec<_>>());
    });
}

#[test]
fn any_flipped_byte_or_wrong_place_is_caught() {
    on_every_store(|store| {
        let key = Key::chunk(1, [-1, 2, 3]);
        put(store, key.clone(), &chunk(20));
        let bytes = store.get(&key).unwrap().unwrap();
        for index in 0..bytes.len() {
            let mut entry = Entry { key: key.clone(), bytes: bytes.clone() };
            entry.bytes[index] ^= 0x10;
            let message = entry.parse::<Chunk>().unwrap_err().to_string();
            assert_eq!(message, "the stored record of chunk -1,2,3 is damaged");
        }
        let moved = Entry { key: Key::chunk(1, [0, 2, 3]), bytes };
        assert!(matches!(moved.parse::<Chunk>(), Err(Error::Corrupt(_))));
    });
}

#[test]
fn stored_bytes_are_the_documented_ones() {
    let key = Key::chunk(1, [-1, 2, 3]);
    let mut expected = vec![0, 0, 0, 1, 5];
    expected.extend([0x7f, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff]);
    expected.extend([0x80, 0, 0, 0, 0, 0, 0, 3, 0x80, 0, 0, 0, 0, 0, 0, 2]);
    assert_eq!(key.as_bytes(), expected);

    let store = MemoryStore::default();
    put(&store, key.clone(), &chunk(2));
    assert_eq!(
        store.get(&key).unwrap().unwrap(),
        [1, 2, 1, 2, 0, 1, 19, 242, 241, 27, 121, 222, 179, 130]
    );
}

#[test]
fn memory_store_tells_written_from_synced() {
    for (fault, visible, survives) in
        [(Fault::Write, false, false), (Fault::Sync, true, false), (Fault::Report, true, true)]
    {
        let store = MemoryStore::default();
        store.fail(fault, 1);
        put(&store, Key::progress(1), &Progress { version: 1 });
        let mut batch = Batch::default();
        batch.put(Key::progress(2), &Progress { version: 2 });
        assert!(store.commit(&batch).is_err() && store.writable().is_err());

        assert_eq!(store.get(&Key::progress(2)).unwrap().is_some(), visible);
        let survivor = store.after_power_cut();
        assert!(survivor.get(&Key::progress(1)).unwrap().is_some());
        assert_eq!(survivor.get(&Key::progress(2)).unwrap().is_some(), survives);
        store.recover().unwrap();
        store.commit(&batch).unwrap();
    }
}
