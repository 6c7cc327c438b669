use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::Duration;

use voxhold_store::{Batch, Entry, FORMAT_VERSION, Fault, Key, MemoryStore, Store};
use voxhold_voxel::Pos;
use voxhold_world::backup::{self, BackupError, Choice};
use voxhold_world::history::Selection;
use voxhold_world::{Edit, Error, Options, Progress, WorldSpec, Worlds};

use crate::rig::{Rig, fill, set};

fn back_up(store: &dyn Store) -> Vec<u8> {
    let mut file = Vec::new();
    backup::write(store, Duration::from_secs(9), &mut file, &Progress::default()).unwrap();
    file
}

fn restore(file: &[u8], store: &dyn Store, choice: &Choice) -> Result<(), BackupError> {
    let (options, progress) = (Options::default(), Progress::default());
    backup::verify(file, &progress)?.restore(file, store, choice, &options, &progress).map(drop)
}

fn open(store: &Arc<MemoryStore>) -> Arc<Worlds> {
    Worlds::open(store.clone(), Options::default()).unwrap()
}

fn block(worlds: &Worlds, name: &str, x: i64) -> u128 {
    worlds.get(name).unwrap().get(0, Pos::new(x, 0, 0)).unwrap().value
}

fn overwrite() -> Choice {
    Choice { overwrite: true, ..Choice::default() }
}

fn put(store: &dyn Store, key: &[u8], record: &[u8]) {
    let mut batch = Batch::default();
    batch.put_entry(Entry::wrap(Key::from_bytes(key.into()), FORMAT_VERSION, record));
    store.commit(&batch).unwrap();
}

fn get(store: &dyn Store, key: &[u8]) -> Option<Vec<u8>> {
    let key = Key::from_bytes(key.into());
    let entry = Entry { bytes: store.get(&key).unwrap()?, key };
    Some(entry.contents().unwrap().1.into())
}

#[test]
fn backup_during_edits_and_checkpoints_holds_one_moment_of_all_worlds() {
    let folder = tempfile::tempdir().unwrap();
    let worlds = Worlds::open_folder(folder.path(), Options::default()).unwrap();
    let both = ["a", "b"].map(|name| worlds.create(WorldSpec::new(name, "void")).unwrap());
    let write = |step: u64| {
        for world in &both {
            let ops = (0..600).map(|chunk| set([chunk * 32, 0, 0], 1 + step as u32 % 8));
            world.edit(Edit::new(ops.collect())).unwrap();
        }
    };
    write(1);
    worlds.checkpoint().unwrap();
    let stop = AtomicBool::new(false);
    let files = std::thread::scope(|scope| {
        scope.spawn(|| {
            for step in (2..).take_while(|_| !stop.load(SeqCst)) {
                write(step);
                both[step as usize % 2].checkpoint().unwrap();
            }
        });
        let mut files = Vec::new();
        while both[1].version() < 6 {
            files.push(back_up(&**worlds.store()));
        }
        stop.store(true, SeqCst);
        files
    });
    for file in files.iter().step_by(files.len().div_ceil(6)) {
        let store = Arc::new(MemoryStore::default());
        restore(file, &*store, &Choice::default()).unwrap();
        let restored = open(&store);
        let [a, b] = ["a", "b"].map(|name| {
            let version = restored.get(name).unwrap().version();
            assert!(
                (0..600).all(|x| block(&restored, name, x * 32) == u128::from(1 + version % 8))
            );
            version
        });
        assert!(a == b || a == b + 1, "{a} and {b}");
    }
}

#[test]
fn restore_needs_leave_to_overwrite_and_changes_the_epoch() {
    let rig = Rig::new("void");
    rig.edit([set([0; 3], 1)]).unwrap();
    let file = back_up(&*rig.store);
    rig.edit([set([0; 3], 2), set([99, 0, 0], 2)]).unwrap();
    rig.worlds.checkpoint().unwrap();

    let before = back_up(&*rig.store);
    let refusal = restore(&file, &*rig.store, &Choice::default());
    assert!(matches!(refusal, Err(BackupError::World(Error::WorldExists(_)))));
    assert!(back_up(&*rig.store) == before);

    let copy = Choice { world: Some("main".into()), rename: Some("copy".into()), overwrite: false };
    restore(&before, &*rig.store, &copy).unwrap();
    restore(&file, &*rig.store, &overwrite()).unwrap();
    let worlds = open(&rig.store);
    assert_eq!(
        [0, 99].map(|x| [block(&worlds, "main", x), block(&worlds, "copy", x)]),
        [[1, 2], [0, 2]]
    );
    let (old, new) = (rig.world.info(), worlds.get("main").unwrap());
    assert!(new.info().id == old.id && new.info().epoch != old.epoch);
    assert_eq!(new.history(&Selection::default(), 9, 0).unwrap().commits.len(), 1);
    assert!(rig.store.scan(&Key::within(1), 1).unwrap().is_empty());
}

#[test]
fn restore_stopped_at_any_commit_leaves_the_old_world_or_the_new_one() {
    let source = Rig::new("void");
    source.edit([fill([0; 3], [5000 * 32, 1, 1], 1)]).unwrap();
    source.worlds.checkpoint().unwrap();
    let file = back_up(&*source.store);
    let mut seen = Vec::new();
    for commits in 0..4 {
        let mut rig = Rig::new("void");
        rig.edit([set([0; 3], 2)]).unwrap();
        rig.store.fail(Fault::Sync, commits);
        let is_done = restore(&file, &*rig.store, &overwrite()).is_ok();
        rig.restart();
        assert_eq!(
            [rig.block([0; 3]), rig.block([150_000, 0, 0])],
            if is_done { [1, 1] } else { [2, 0] }
        );
        rig.worlds.maintain().unwrap();
        assert!(rig.store.scan(&Key::within(if is_done { 1 } else { 2 }), 1).unwrap().is_empty());
        seen.push(is_done);
    }
    assert_eq!(seen, [false, false, false, true]);
}

#[test]
fn tables_that_a_backup_never_heard_of_are_carried() {
    let source = Rig::new("void");
    put(&*source.store, &[0, 0, 0, 1, 200, 5], b"of the world");
    put(&*source.store, &[0, 0, 0, 0, 201, 5], b"of the server");
    put(&*source.store, &[0, 0, 0, 0, 202, 5], b"revoked since");
    let target = Rig::new("void");
    put(&*target.store, &[0, 0, 0, 0, 202, 6], b"the folder's own");

    restore(&back_up(&*source.store), &*target.store, &overwrite()).unwrap();
    assert_eq!(get(&*target.store, &[0, 0, 0, 2, 200, 5]).unwrap(), b"of the world");
    assert_eq!(get(&*target.store, &[0, 0, 0, 0, 201, 5]).unwrap(), b"of the server");
    assert_eq!(get(&*target.store, &[0, 0, 0, 0, 202, 5]), None);
}

#[test]
fn backup_of_a_world_that_cannot_open_is_not_restored() {
    let source = Rig::new("void");
    source.edit([set([0; 3], 1)]).unwrap();
    let mut batch = Batch::default();
    batch.put_entry(Entry { key: Key::journal(1, 1), bytes: vec![1; 20] });
    source.store.commit(&batch).unwrap();
    let refusal = restore(&back_up(&*source.store), &MemoryStore::default(), &overwrite());
    assert!(refusal.unwrap_err().to_string().contains("commit 1"));
}
