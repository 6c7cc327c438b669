use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Mutex};

use voxhold_store::{Key, Store, Table};
use voxhold_voxel::{ChunkBox, ChunkPos, Class, Form, Material, Pos, VoxelBox};
use voxhold_world::{Background, Edit, Error, ErrorKind, Op, limits};

use crate::rig::{Rig, fill, set, with_id};

#[test]
fn voxels_at_chunk_borders_leave_their_neighbours_alone() {
    let rig = Rig::new("void");
    let borders = [-33, -32, -1, 0, 31, 32];
    for axis in 0..3 {
        let at = |step| std::array::from_fn(|index| if index == axis { step } else { 100 });
        rig.edit(
            borders.iter().zip(1..).map(|(&step, block)| set(at(step), block)).collect::<Vec<_>>(),
        )
        .unwrap();
        for step in -40..40 {
            let expected =
                borders.iter().position(|&border| border == step).map_or(0, |index| index + 1);
            assert_eq!(rig.block(at(step)) as usize, expected);
        }
    }
}

#[test]
fn nobody_sees_an_edit_or_an_answer_before_the_flush() {
    let rig = Rig::new("void");
    let seen = Arc::new(Mutex::new(Vec::new()));
    let log = seen.clone();
    let _following = rig.world.follow(move |commit| log.lock().unwrap().push(commit.version));
    let first = rig.submit(Edit::new(vec![set([0; 3], 1)]));
    let no_op = rig.submit(Edit::new(vec![set([0; 3], 1)]));
    let expect_air = Op::Set { channel: 0, at: Pos::splat(0), value: 2, expect: Some(0) };
    let conflict = rig.submit(Edit::new(vec![set([99; 3], 1), expect_air]));

    assert!([&first, &no_op, &conflict].iter().all(|answer| answer.try_recv().is_err()));
    assert_eq!((rig.block([0; 3]), rig.world.version(), seen.lock().unwrap().len()), (0, 0, 0));
    rig.world.flush();
    assert_eq!(first.recv().unwrap().unwrap().chunks, [(ChunkPos::splat(0), 1)]);
    let no_op = no_op.recv().unwrap().unwrap();
    assert_eq!((no_op.version, no_op.changed), (1, 0));
    assert!(matches!(conflict.recv().unwrap(), Err(Error::Conflict { found: 1, .. })));
    assert_eq!((rig.block([0; 3]), rig.block([99; 3])), (1, 0));
    assert_eq!(*seen.lock().unwrap(), [1]);
}

#[test]
fn retry_applies_once_for_its_author_until_its_time_is_up() {
    let mut rig = Rig::new("void");
    let edit = with_id("a", [set([0; 3], 1)]);
    let (first, unflushed) = (rig.submit(edit.clone()), rig.submit(edit.clone()));
    rig.edit([set([0; 3], 2)]).unwrap();
    assert_eq!(first.recv().unwrap().unwrap(), unflushed.recv().unwrap().unwrap());

    rig.pass(limits::RETRY_WINDOW.as_secs());
    rig.worlds.maintain().unwrap();
    rig.restart();
    let again = rig.world.edit(edit.clone()).unwrap();
    assert_eq!((again.version, again.changed, rig.block([0; 3])), (1, 1, 2));
    assert!(matches!(rig.world.edit(with_id("a", [set([0; 3], 3)])), Err(Error::RetryIdReused)));
    assert_eq!(rig.world.edit(Edit { author: 9, ..edit }).unwrap().version, 3);

    rig.pass(2 * limits::RETRY_WINDOW.as_secs());
    rig.worlds.maintain().unwrap();
    assert_eq!(rig.store.scan(&Key::table(1, Table::Retries), 9).unwrap(), []);
}

#[test]
fn edits_at_the_limits_apply_and_those_past_them_do_no_work() {
    let rig = Rig::new("flat");
    let line = |chunks: i64| (0..chunks).map(|x| set([x * 32, -1, 0], 0)).collect::<Vec<_>>();
    for ops in [
        vec![fill([0; 3], [10_000; 3], 1)],
        vec![fill([0; 3], [512; 3], 1), set([0; 3], 1)],
        vec![set([0; 3], 1); limits::EDIT_OPS + 1],
        line(limits::EDIT_CHUNKS as i64 + 1),
    ] {
        assert_eq!(rig.edit(ops).unwrap_err().kind(), ErrorKind::Limit);
    }
    assert_eq!((rig.world.stats().resident_chunks, rig.world.version()), (0, 0));

    assert_eq!(rig.edit([fill([0; 3], [512; 3], 1)]).unwrap().changed, limits::EDIT_VOXELS);
    assert_eq!(rig.edit(vec![set([0; 3], 2); limits::EDIT_OPS]).unwrap().changed, 1);
    let sky = (0..limits::EDIT_CHUNKS as i64).map(|x| set([x * 32, 999, 0], 1));
    assert_eq!(rig.edit(sky.collect::<Vec<_>>()).unwrap().chunks.len(), limits::EDIT_CHUNKS);
}

#[test]
fn dug_out_chunk_has_no_record_and_never_regenerates() {
    let mut rig = Rig::new("flat");
    rig.edit([set([5, -5, 5], 3)]).unwrap();
    rig.world.checkpoint().unwrap();
    rig.edit([fill([0, -32, 0], [16, 0, 32], 0), fill([16, -32, 0], [64, 0, 32], 0)]).unwrap();
    rig.world.checkpoint().unwrap();
    assert_eq!(rig.store.scan(&Key::table(1, Table::Chunks), 9).unwrap(), []);
    assert_eq!(rig.world.stats().resident_chunks, 0);

    rig.restart();
    let hole = rig.world.uniform(ChunkBox::new([0, -1, 0].into(), [2, 0, 1].into())).unwrap();
    assert_eq!((hole.version, hole.channels()[0].as_uniform()), (2, Some(0)));
    assert_eq!((rig.block([5, -5, 5]), rig.world.version()), (0, 2));
    assert_eq!(rig.world.stats().resident_chunks, 0);
}

#[test]
fn materials_keep_their_ids_and_typos_get_suggestions() {
    let mut rig = Rig::new("void");
    let material =
        |name: &str| Material { name: name.into(), color: [1, 2, 3], class: Class::Solid };
    let first = rig.world.material_count();
    let ids =
        rig.world.define(&["minecraft:oak_log[axis=y]", "stone", "b", "b"].map(material)).unwrap();
    assert_eq!(ids, [first, rig.world.material_id("stone").unwrap(), first + 1, first + 1]);
    for name in ["", " x", "a\nb", &"x".repeat(513)] {
        assert_eq!(
            rig.world.define(&[material("ok"), material(name)]).unwrap_err().kind(),
            ErrorKind::Invalid
        );
    }
    rig.restart();
    assert_eq!(
        (rig.world.material(first + 1), rig.world.material_count()),
        (Some(material("b")), first + 2)
    );
    let message = rig.world.material_id("minecraft:oak_log").unwrap_err().to_string();
    assert!(message.contains("minecraft:oak_log[axis=y]"), "{message}");
}

#[test]
fn readers_on_other_threads_never_see_half_an_edit() {
    let rig = Rig::new("flat");
    let _background = Background::start(&rig.worlds).unwrap();
    let corners = [Pos::new(-1, 3, 0), Pos::new(0, 3, 0), Pos::new(40, 3, 0)];
    let area = VoxelBox::new(corners[0], corners[2] + Pos::splat(1));
    let is_done = AtomicBool::new(false);
    std::thread::scope(|scope| {
        let writers = [1, 2].map(|block| {
            let rig = &rig;
            scope.spawn(move || {
                for round in 0..300 {
                    let ops = match round % 2 {
                        0 => vec![Op::fill(area, block)],
                        _ => corners.map(|at| Op::set(at, block + 2)).into(),
                    };
                    rig.submit(Edit::new(ops)).recv().unwrap().unwrap();
                    if round % 50 == 0 {
                        rig.world.checkpoint().unwrap();
                    }
                }
            })
        });
        scope.spawn(|| {
            while !is_done.load(SeqCst) {
                let reader = rig.world.reader(area.chunks());
                let values = corners.map(|at| {
                    std::thread::yield_now();
                    reader.load(at.chunk(), Form::Dense).unwrap().channels()[0]
                        .get(at.cell())
                        .unwrap()
                });
                assert_eq!(values, [values[0]; 3]);
            }
        });
        let results = writers.map(|writer| writer.join());
        is_done.store(true, SeqCst);
        assert!(results.iter().all(Result::is_ok));
    });
}

#[test]
fn many_bulk_operations_on_one_chunk_store_one_packet() {
    let rig = Rig::new("flat");
    let sphere = |round: u32| Op::Paint {
        channel: 0,
        shape: voxhold_voxel::Shape::Sphere { centre: Pos::new(16, -16, 16), radius: 6 },
        filter: voxhold_voxel::Filter::Any,
        value: (10 + round % 2).into(),
    };
    let one = rig.edit([sphere(0)]).unwrap().changed;
    let journal_of_one = rig.world.stats().journal_bytes;
    assert_eq!(rig.edit((1..102).map(sphere).collect::<Vec<_>>()).unwrap().changed, 101 * one);
    assert!(rig.world.stats().journal_bytes < 4 * journal_of_one);
    assert_eq!(rig.block([16, -16, 16]), 11);
}
