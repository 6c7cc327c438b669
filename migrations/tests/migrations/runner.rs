use voxhold_migrations::{Error, MIGRATIONS, Migrations, Records, Step};
use voxhold_store::{
    Batch, Entry, FORMAT_VERSION, Fault, Key, MemoryStore, SledStore, Store, Table,
};

const RECORDS: u64 = 2500;

/// Taking either step twice would show.
const STEPS: [Step; 2] = [
    Step {
        to: 2,
        summary: "adds a byte",
        upgrade: |key, old| Ok(vec![(key.clone(), [old, &[2]].concat())]),
    },
    Step { to: 3, summary: "splits records", upgrade: split },
];
const TO_THREE: Migrations = Migrations { target: 3, steps: &STEPS };

fn split(key: &Key, old: &[u8]) -> Result<Records, String> {
    let version = key.version_in(Table::Journal).ok_or("it isn't a journal's")?;
    Ok(vec![(Key::history(1, version), old.into()), (Key::segment(1, version), vec![3])])
}

fn fill(store: &dyn Store, format: u8) {
    let mut batch = Batch::default();
    batch.put_entry(Entry::wrap(Key::format(), format, &[]));
    (0..RECORDS).for_each(|n| batch.put_entry(Entry::wrap(Key::journal(1, n), format, &[n as u8])));
    store.commit(&batch).unwrap();
}

fn old_store() -> MemoryStore {
    let store = MemoryStore::default();
    fill(&store, 1);
    store
}

fn everything(store: &dyn Store) -> Vec<Entry> {
    store.entries(Key::all()).map(Result::unwrap).collect()
}

fn upgraded() -> Vec<Entry> {
    let moved = (0..RECORDS).map(|n| Entry::wrap(Key::history(1, n), 3, &[n as u8, 2]));
    let added = (0..RECORDS).map(|n| Entry::wrap(Key::segment(1, n), 3, &[3]));
    [Entry::wrap(Key::format(), 3, &[])].into_iter().chain(moved).chain(added).collect()
}

#[test]
fn run_that_is_stopped_at_any_commit_carries_on_to_the_same_end() {
    for (fault, commits) in (0..6).flat_map(|n| [(Fault::Sync, n), (Fault::Report, n)]) {
        let store = old_store();
        store.fail(fault, commits);
        assert!(TO_THREE.run(&store).is_err());
        let store = store.after_power_cut();
        let older_release = Migrations { target: 1, steps: &[] }.pending(&store);
        assert_eq!(older_release.is_ok(), everything(&store) == everything(&old_store()));
        TO_THREE.run(&store).unwrap();
        assert!(everything(&store) == upgraded(), "{fault:?} after {commits}");
        assert!(TO_THREE.pending(&store).unwrap().is_empty());
    }
}

#[test]
fn dry_run_counts_and_finds_a_bad_record_without_writing() {
    let store = old_store();
    let reports = TO_THREE.dry_run(&store).unwrap();
    let counts: Vec<_> = reports.iter().map(|report| (report.step.to, report.records)).collect();
    assert_eq!(counts, [(2, RECORDS), (3, RECORDS)]);
    assert!(everything(&store) == everything(&old_store()));

    let mut batch = Batch::default();
    batch.put_entry(Entry::wrap(Key::chunk(1, [4, 5, 6]), 1, &[]));
    store.commit(&batch).unwrap();
    let message = TO_THREE.dry_run(&store).unwrap_err().to_string();
    assert!(message.contains("chunk 4,5,6") && message.contains("format 3"), "{message}");
}

#[test]
fn damaged_record_is_left_as_it_is() {
    let (store, damaged) = (old_store(), Entry { key: Key::progress(1), bytes: vec![1; 12] });
    let mut batch = Batch::default();
    batch.put_entry(damaged.clone());
    store.commit(&batch).unwrap();
    TO_THREE.run(&store).unwrap();
    assert_eq!(store.get(&damaged.key).unwrap(), Some(damaged.bytes));
}

#[test]
fn entry_of_an_old_backup_takes_the_same_steps() {
    let entries = TO_THREE.upgrade(1, Entry::wrap(Key::journal(1, 9), 1, &[9])).unwrap();
    assert!(entries.len() == 2 && entries.iter().all(|entry| upgraded().contains(entry)));
}

#[test]
fn folder_of_an_older_format_opens_for_its_steps_alone() {
    let (folder, old) = (tempfile::tempdir().unwrap(), FORMAT_VERSION - 1);
    fill(&SledStore::open(folder.path()).unwrap(), old);
    let store: &dyn Store = &SledStore::open(folder.path()).unwrap();
    let stepless = Migrations { steps: &[], ..MIGRATIONS };
    assert!(matches!(stepless.run(store), Err(Error::NoStep(format)) if format == old));
    let steps = [Step { to: FORMAT_VERSION, ..STEPS[0] }];
    Migrations { steps: &steps, ..MIGRATIONS }.run(store).unwrap();
    assert_eq!(store.read(&Key::journal(1, 7)).unwrap(), Some((7u8, 2u8)));
}
