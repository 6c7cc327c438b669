use std::sync::{Arc, Mutex, mpsc};

use voxhold_store::{Batch, Entry, Fault, Key, Store, Table};
use voxhold_voxel::{Channel, ChunkPos, Dense, Effect, Filter, Form, Pos, VoxelBox};
use voxhold_world::check::{Remedy, check};
use voxhold_world::{Edit, Error, Op, Progress, Shape, WorldSpec};

use crate::rig::{Rig, fill, set};

fn flip(rig: &Rig, key: &Key) -> Vec<u8> {
    let mut bytes = rig.store.get(key).unwrap().unwrap();
    bytes[5] ^= 1;
    let mut batch = Batch::default();
    batch.put_entry(Entry { key: key.clone(), bytes: bytes.clone() });
    rig.store.commit(&batch).unwrap();
    bytes
}

fn damage(rig: &Rig) -> Vec<String> {
    let findings = check(&*rig.store, &Progress::default()).unwrap();
    findings.damage.iter().map(|damage| damage.key.to_string()).collect()
}

#[test]
fn check_names_a_bad_chunk_and_quarantine_brings_it_back_into_use() {
    let mut rig = Rig::new("flat");
    rig.edit([set([0, -9, 0], 3), set([32, -9, 0], 3), set([64, -9, 0], 3)]).unwrap();
    rig.world.checkpoint().unwrap();
    rig.edit([set([1, -9, 0], 4)]).unwrap();
    assert_eq!(damage(&rig), [""; 0]);
    let [flipped, lost] = [0, 1].map(|x| Key::chunk(1, [x, -1, 0]));
    let bytes = flip(&rig, &flipped);
    let mut batch = Batch::default();
    batch.delete(lost.clone());
    rig.store.commit(&batch).unwrap();
    rig.restart();
    assert_eq!(damage(&rig), ["chunk 0,-1,0", "chunk 1,-1,0"]);

    let replaced = Arc::new(Mutex::new(Vec::new()));
    let told = replaced.clone();
    let _following = rig.world.follow(move |commit| {
        let is_whole =
            matches!(commit.changes[0].delta.iter().next(), Some(Effect::Replace { .. }));
        told.lock().unwrap().push((commit.version, is_whole));
    });
    for key in [&flipped, &lost] {
        assert_eq!(rig.worlds.quarantine(key).unwrap(), Some(Remedy::Regenerated));
    }
    assert_eq!(*replaced.lock().unwrap(), [(3, true), (4, true)]);
    rig.edit([set([2, -9, 0], 5)]).unwrap();
    rig.restart();
    assert_eq!([0, 1, 2, 32, 64].map(|x| rig.block([x, -9, 0])), [1, 4, 5, 1, 3]);
    assert_eq!(damage(&rig), [""; 0]);
    let kept = rig.store.scan(&Key::table(1, Table::Quarantine), 9).unwrap();
    assert!(kept[0].bytes.windows(bytes.len()).any(|window| window == bytes));
}

#[test]
fn damaged_chunk_that_memory_still_has_loses_nothing() {
    let mut rig = Rig::new("flat");
    rig.edit([set([0, -9, 0], 3)]).unwrap();
    rig.world.checkpoint().unwrap();
    let key = Key::chunk(1, [0, -1, 0]);
    flip(&rig, &key);
    assert_eq!(rig.worlds.quarantine(&key).unwrap(), Some(Remedy::Rewritten));
    rig.restart();
    assert_eq!((rig.block([0, -9, 0]), rig.world.version()), (3, 1));
}

#[test]
fn damaged_history_is_cut_off_and_a_damaged_journal_is_never_dropped() {
    let mut rig = Rig::new("void");
    (1..4).for_each(|block| _ = rig.edit([set([0; 3], block)]).unwrap());
    flip(&rig, &Key::history(1, 2));
    rig.restart();
    flip(&rig, &Key::journal(1, 3));
    assert_eq!(damage(&rig), ["commit 3", "the history of commit 2"]);
    assert_eq!(rig.worlds.quarantine(&Key::journal(1, 3)).unwrap(), None);
    assert_eq!(rig.worlds.quarantine(&Key::history(1, 2)).unwrap(), Some(Remedy::SetAside));
    assert_eq!((damage(&rig).len(), rig.world.history_horizon().version), (1, 2));
}

#[test]
fn bounds_hold_every_kind_of_operation() {
    let mut rig = Rig::new("void");
    let bounds = VoxelBox::new(Pos::splat(0), Pos::splat(10));
    rig.worlds.create(WorldSpec { bounds: Some(bounds), ..WorldSpec::new("box", "flat") }).unwrap();
    rig.restart();
    let world = rig.worlds.get("box").unwrap();
    let (channel, filter) = (0, Filter::NonZero);
    let put = |at: Pos| {
        let voxels = Channel::from_dense(Dense::from_fn(|cell| (cell == at.cell()).into()));
        Op::Put { channel, chunk: ChunkPos::splat(0), voxels, filter }
    };
    for reach in [9, 10] {
        let shape = Shape::Sphere { centre: Pos::splat(reach - 2), radius: 2 };
        let from = VoxelBox::at(Pos::splat(-5));
        for op in [
            set([0, reach, 0], 1),
            fill([0; 3], [1, 1, reach + 1], 1),
            Op::Paint { channel, shape, filter, value: 1 },
            Op::Copy { channel, from, to: Pos::splat(reach), filter },
            put(Pos::new(reach, 3, 3)),
        ] {
            let result = world.edit(Edit::new(vec![op]));
            assert_eq!(matches!(result, Err(Error::OutsideBounds { .. })), reach == 10);
            assert_eq!(result.is_ok(), reach == 9);
        }
    }
}

#[test]
fn deleted_world_refuses_edits_and_leaves_nothing_to_its_successor() {
    let rig = Rig::new("void");
    rig.edit([set([0; 3], 1)]).unwrap();
    rig.world.checkpoint().unwrap();
    let (sender, told) = mpsc::channel();
    rig.world.when_deleted(move || sender.send(()).unwrap());
    let waiting = rig.submit(Edit::new(vec![set([1; 3], 1)]));

    rig.worlds.delete("main").unwrap();
    assert!(told.try_recv().is_ok() && waiting.try_recv().is_ok());
    assert!(matches!(rig.edit([set([2; 3], 1)]), Err(Error::UnknownWorld(_))));
    rig.worlds.maintain().unwrap();
    rig.world.checkpoint().unwrap();
    let successor = rig.worlds.create(WorldSpec::new("main", "void")).unwrap();
    assert_eq!((successor.version(), successor.get(0, Pos::splat(0)).unwrap().value), (0, 0));
    let Rig { worlds, store, world, .. } = rig;
    drop(world);
    worlds.maintain().unwrap();
    assert!(store.scan(&Key::within(1), 1).unwrap().is_empty());
}

#[test]
fn deletion_that_is_stopped_is_finished_after_a_restart() {
    let mut rig = Rig::new("void");
    let doomed = rig.worlds.create(WorldSpec::new("doomed", "void")).unwrap();
    doomed.edit(Edit::new(vec![fill([0; 3], [1200 * 32, 1, 1], 1)])).unwrap();
    rig.worlds.checkpoint().unwrap();
    rig.worlds.delete("doomed").unwrap();
    rig.store.fail(Fault::Sync, 1);
    assert!(rig.worlds.maintain().is_err());
    rig.restart();
    assert!(rig.worlds.get("doomed").is_err());
    assert!(!rig.store.scan(&Key::within(2), 1).unwrap().is_empty());
    let next = rig.worlds.create(WorldSpec::new("doomed", "void")).unwrap();
    rig.worlds.maintain().unwrap();
    assert!(rig.store.scan(&Key::within(2), 1).unwrap().is_empty());
    assert_eq!(next.get(0, Pos::new(1100 * 32, 0, 0)).unwrap().value, 0);
}

#[test]
fn pregenerated_terrain_is_read_back_and_not_generated_again() {
    let mut rig = Rig::new("normal");
    rig.edit([set([0, -9, 0], 5)]).unwrap();
    let area = VoxelBox::new(Pos::new(0, -64, 0), Pos::new(96, 640, 96));
    let cancelled = Progress::default();
    cancelled.cancel();
    assert!(matches!(rig.world.pregenerate(area, &cancelled), Err(Error::Cancelled)));
    let progress = Progress::default();
    assert!(rig.world.pregenerate(area, &progress).unwrap() >= 9);
    assert_eq!(progress.get(), (198, Some(198)));
    assert_eq!(rig.world.pregenerate(area, &progress).unwrap(), 0);

    rig.restart();
    let pos = ChunkPos::new(2, -1, 2);
    let voxels = |rig: &Rig| rig.world.load(pos, Form::Dense).unwrap().channels()[0].to_dense();
    assert_eq!(voxels(&rig), voxels(&Rig::new("normal")));
    assert_eq!(rig.worlds.counters().chunks_generated.load(std::sync::atomic::Ordering::SeqCst), 0);
    assert_eq!((rig.block([0, -9, 0]), rig.world.version()), (5, 1));
}
