use voxhold_voxel::{ChunkPos, Form};
use voxhold_world::Options;

use crate::rig::{Rig, fill, set};

#[test]
fn touring_and_editing_stay_near_the_budget_and_lose_nothing() {
    let budget = 200_000;
    let rig = Rig::with("grid", Options { residency_bytes: budget, ..Options::default() });
    for x in 0..1500 {
        rig.edit([set([x * 32, -3, 0], 5)]).unwrap();
        rig.world.load(ChunkPos::new(x, -1, 1), Form::Dense).unwrap();
        assert!(rig.worlds.resident_bytes() < budget * 3 / 2, "{}", rig.worlds.resident_bytes());
    }
    assert!((0..1500).all(|x| rig.block([x * 32, -3, 0]) == 5));
}

#[test]
fn with_room_for_one_chunk_the_version_never_falls() {
    let rig = Rig::with("flat", Options { residency_bytes: 1, ..Options::default() });
    for round in 1..50 {
        rig.edit([set([0, -1, 0], 10 + round % 2)]).unwrap();
        rig.block([64, -1, 0]);
        let voxel = rig.world.get(0, [0, -1, 0].into()).unwrap();
        assert_eq!((voxel.value, voxel.version), ((10 + round % 2).into(), round.into()));
    }
}

#[test]
fn edits_are_pending_then_dense_then_encoded_again_once_cool() {
    let rig = Rig::new("flat");
    let pos = ChunkPos::new(0, -1, 0);
    let block = || rig.world.peek(pos).unwrap().channels()[0].clone();
    let untouched = rig.world.load(pos, Form::Packet).unwrap();
    rig.edit([set([0, -1, 0], 0)]).unwrap();
    assert!(block().shares_base(&untouched.channels()[0]) && block().pending().len() == 1);

    rig.edit([fill([0, -9, 0], [20, 0, 20], 0)]).unwrap();
    assert!(!block().has(Form::Packet) && rig.worlds.resident_bytes() > 32_768);

    rig.edit([set([31, -1, 0], 0)]).unwrap();
    rig.pass(61);
    rig.worlds.maintain().unwrap();
    assert!(!block().has(Form::Dense) && block().pending().len() == 0);
    assert_eq!(rig.world.stats().journal_bytes, 0);

    rig.block([0, -1, 0]);
    for _ in 0..2 {
        rig.pass(16);
        rig.worlds.maintain().unwrap();
    }
    assert!(!block().has(Form::Dense) && rig.worlds.resident_bytes() < 4096);
}
