use std::sync::{Arc, Barrier};

use voxhold_store::{Batch, Entry, Fault, Key, Store, Table};
use voxhold_terrain::{GenerateError, Generator};
use voxhold_voxel::{ChunkBox, ChunkPos, Dense, Filter, Form, MaterialId, Pos, VoxelBox};
use voxhold_world::{Background, Error, ErrorKind, Op, Options};

use crate::rig::{Rig, fill, set, with_id};

/// Air everywhere, with a hook before each chunk.
struct Hooked<F>(F);

impl<F: Fn(ChunkPos) -> Result<(), GenerateError> + Send + Sync> Generator for Hooked<F> {
    fn uniform(&self, _: ChunkBox) -> Option<MaterialId> {
        None
    }

    fn generate(&self, chunk: ChunkPos) -> Result<Dense, GenerateError> {
        (self.0)(chunk).map(|()| Dense::uniform(0))
    }

    fn surface(&self, _: i64, _: i64) -> i64 {
        0
    }
}

fn hooked(hook: impl Fn(ChunkPos) -> Result<(), GenerateError> + Send + Sync + 'static) -> Rig {
    let generator: Arc<dyn Generator> = Arc::new(Hooked(hook));
    let generators = Arc::new(move |_: &str, _, _| Ok((generator.clone(), 1)));
    Rig::with("hooked", Options { generators, ..Options::default() })
}

#[test]
fn full_disk_refuses_edits_and_keeps_reading() {
    let mut rig = Rig::new("void");
    (0..100).for_each(|x| _ = rig.edit([set([x, 0, 0], 1)]).unwrap());
    let landed = with_id("k", [set([0, 9, 0], 1)]);
    let first = rig.world.edit(landed.clone()).unwrap();
    rig.store.set_full(true);
    assert_eq!(rig.world.edit(landed).unwrap(), first);
    for x in 100..110 {
        assert_eq!(rig.edit([set([x, 0, 0], 1)]).unwrap_err().kind(), ErrorKind::Unavailable);
    }
    assert_eq!(rig.block([99, 0, 0]), 1);
    rig.store.set_full(false);
    rig.edit([set([110, 0, 0], 1)]).unwrap();
    rig.restart();
    assert!((0..111).all(|x| rig.block([x, 0, 0]) == u32::from(!(100..110).contains(&x))));
}

#[test]
fn failed_flush_is_unknown_then_writes_stop_until_recovery() {
    for fault in [Fault::Write, Fault::Sync, Fault::Report] {
        let mut rig = Rig::new("void");
        rig.store.fail(fault, 0);
        let edit = with_id("k", [set([0; 3], 1)]);
        assert_eq!(rig.world.edit(edit.clone()).unwrap_err().kind(), ErrorKind::OutcomeUnknown);
        assert_eq!(rig.edit([set([1; 3], 1)]).unwrap_err().kind(), ErrorKind::Unavailable);
        assert_eq!(rig.world.edit(edit.clone()).unwrap_err().kind(), ErrorKind::OutcomeUnknown);
        assert_eq!(rig.block([0; 3]), 0);

        rig.worlds.maintain().unwrap();
        let retried = rig.world.edit(edit).unwrap();
        assert_eq!((retried.version, retried.changed), (1, 1));
        rig.restart();
        assert_eq!((rig.block([0; 3]), rig.block([1; 3]), rig.world.version()), (1, 0, 1));
    }
}

#[test]
fn chunk_edited_around_a_failing_checkpoint_keeps_both_edits() {
    let mut rig = Rig::with("flat", Options { residency_bytes: 0, ..Options::default() });
    rig.edit([set([0, -9, 0], 3)]).unwrap();
    rig.store.fail(Fault::Sync, 0);
    assert!(rig.world.checkpoint().is_err());
    assert!(rig.world.load(ChunkPos::new(9, -1, 9), Form::Packet).is_ok());
    rig.store.recover().unwrap();
    rig.edit([set([1, -9, 0], 4)]).unwrap();
    rig.worlds.maintain().unwrap();
    assert_eq!(rig.world.stats().resident_chunks, 0);
    rig.restart();
    assert_eq!((rig.block([0, -9, 0]), rig.block([1, -9, 0])), (3, 4));
}

#[test]
fn damaged_chunk_is_an_error_for_itself_alone_and_is_kept() {
    let mut rig = Rig::new("flat");
    rig.edit([set([0, -9, 0], 3), set([32, -9, 0], 3)]).unwrap();
    rig.world.checkpoint().unwrap();
    rig.edit([set([1, -9, 0], 4), set([33, -9, 0], 4)]).unwrap();
    let key = Key::chunk(1, [0, -1, 0]);
    let mut bytes = rig.store.get(&key).unwrap().unwrap();
    bytes[5] ^= 1;
    let mut batch = Batch::default();
    batch.put_entry(Entry { key: key.clone(), bytes: bytes.clone() });
    rig.store.commit(&batch).unwrap();

    rig.restart();
    let error = rig.world.get(0, Pos::new(0, -9, 0)).unwrap_err();
    assert!(error.to_string().starts_with("chunk 0,-1,0 is damaged"), "{error}");
    assert_eq!(
        rig.edit([fill([0, -32, 0], [64, 0, 32], 0)]).unwrap_err().kind(),
        ErrorKind::Damaged
    );
    assert_eq!((rig.block([32, -9, 0]), rig.block([33, -9, 0])), (3, 4));
    rig.world.checkpoint().unwrap();
    assert_eq!(rig.store.get(&key).unwrap(), Some(bytes));
    assert_eq!(rig.store.scan(&Key::table(1, Table::Orphans), 9).unwrap().len(), 1);
}

#[test]
fn failing_generator_spoils_one_chunk_and_not_the_shutdown() {
    let rig =
        hooked(|chunk| if chunk.x == 1 { Err(GenerateError("no luck".into())) } else { Ok(()) });
    let background = Background::start(&rig.worlds).unwrap();
    let load = |x| rig.world.load(ChunkPos::new(x, 0, 0), Form::Packet);
    assert!(matches!(load(1), Err(Error::Generation { .. })));
    assert!(load(0).is_ok() && load(2).is_ok());
    assert_eq!(rig.edit([fill([0; 3], [320, 1, 1], 1)]).unwrap_err().kind(), ErrorKind::Damaged);
    drop(background);
    rig.worlds.checkpoint().unwrap();
    assert_eq!(rig.world.version(), 0);
}

#[test]
fn small_edits_are_answered_while_a_large_one_loads_and_both_hold() {
    let gate = Arc::new(Barrier::new(2));
    let inside = gate.clone();
    let rig = hooked(move |chunk| {
        if chunk == ChunkPos::splat(7) {
            inside.wait();
            inside.wait();
        }
        Ok(())
    });
    std::thread::scope(|scope| {
        let large = scope.spawn(|| rig.edit([fill([1; 3], [257; 3], 1)]).unwrap());
        gate.wait();
        assert_eq!(rig.edit([set([0; 3], 2), set([2; 3], 1)]).unwrap().version, 1);
        gate.wait();
        assert_eq!(large.join().unwrap().changed, 256 * 256 * 256 - 1);
    });
    assert_eq!((rig.block([0; 3]), rig.block([1; 3]), rig.block([256; 3])), (2, 1, 1));
}

#[test]
fn copy_takes_its_source_as_of_its_own_commit() {
    let gate = Arc::new(Barrier::new(2));
    let inside = gate.clone();
    let rig = hooked(move |chunk| {
        if chunk.x == 11 {
            inside.wait();
            inside.wait();
        }
        Ok(())
    });
    let from = VoxelBox::new(Pos::splat(0), Pos::new(64, 1, 1));
    let copy = Op::Copy { channel: 0, from, to: Pos::new(320, 0, 0), filter: Filter::Any };
    std::thread::scope(|scope| {
        scope.spawn(|| rig.edit([copy.clone()]).unwrap());
        gate.wait();
        rig.edit([set([0; 3], 2), set([63, 0, 0], 2)]).unwrap();
        gate.wait();
    });
    assert_eq!((rig.block([320, 0, 0]), rig.block([383, 0, 0])), (2, 2));
    assert!(rig.edit([set([5, 0, 0], 1), copy]).unwrap_err().to_string().contains("two edits"));
}

#[test]
fn overlapping_bulk_edits_all_finish_and_none_undoes_another() {
    let rig = Rig::new("flat");
    std::thread::scope(|scope| {
        for writer in 0..4 {
            let rig = &rig;
            scope.spawn(move || {
                for round in 0..20 {
                    let (y, z) = (1 + writer, round);
                    rig.edit([fill([0, y, z], [400, y + 1, z + 1], 2), set([5, y + 10, z], 3)])
                        .unwrap();
                }
            });
        }
    });
    assert_eq!(rig.world.version(), 80);
    for (y, z) in (1..5).flat_map(|y| (0..20).map(move |z| (y, z))) {
        assert_eq!([[0, y, z], [399, y, z], [5, y + 10, z]].map(|at| rig.block(at)), [2, 2, 3]);
    }
}

#[test]
fn store_without_its_watermark_starts_a_new_epoch_once() {
    let folder = tempfile::tempdir().unwrap();
    let open = || voxhold_world::Worlds::open_folder(folder.path(), Options::default()).unwrap();
    let first = open().create(voxhold_world::WorldSpec::new("main", "void")).unwrap().info().epoch;
    let epoch = || open().get("main").unwrap().info().epoch;
    assert_eq!(epoch(), first);
    std::fs::remove_file(folder.path().join("store/watermark")).unwrap();
    let second = epoch();
    assert!(second != first && epoch() == second);
}
