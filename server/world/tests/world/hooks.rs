use std::sync::mpsc;
use std::time::Duration;

use voxhold_store::Fault;
use voxhold_voxel::Pos;
use voxhold_world::{Edit, Error, ErrorKind, Op, Origin, Pace, Records, Ticker};

use crate::rig::{Rig, set};

fn stage(rig: &Rig, ops: Vec<Op>, value: &str) -> Result<(), Error> {
    let mut records = Records::default();
    records.put("notes", "last", value);
    rig.world.stage(Edit::new(ops), records, |_| ())
}

#[test]
fn record_and_edit_are_lost_together_or_kept_together() {
    for (fault, is_kept) in [(Fault::Write, false), (Fault::Sync, false), (Fault::Report, true)] {
        let mut rig = Rig::new("void");
        stage(&rig, vec![], "none").unwrap();
        rig.world.flush();
        stage(&rig, vec![set([0; 3], 1)], "stone").unwrap();
        rig.store.fail(fault, 0);
        rig.world.flush();
        rig.restart();
        let note = rig.world.record("notes", b"last").unwrap().unwrap();
        assert_eq!((note == b"stone", rig.block([0; 3]) == 1), (is_kept, is_kept));
    }
}

#[test]
fn refused_edit_writes_no_record_and_shelves_stay_apart() {
    let rig = Rig::new("void");
    let stale = Op::Set { channel: 0, at: Pos::splat(0), value: 2, expect: Some(1) };
    assert!(matches!(stage(&rig, vec![stale], "dirt"), Err(Error::Conflict { .. })));
    let mut records = Records::default();
    for (shelf, key) in [("note", "s"), ("note", "gone"), ("notes2", ""), ("not", "e")] {
        records.put(shelf, key, shelf);
    }
    records.delete("note", "gone");
    rig.world.stage(Edit::default(), records, |_| ()).unwrap();
    rig.world.flush();
    let shelf = |name| rig.world.shelf(name).map(Result::unwrap).collect::<Vec<_>>();
    assert_eq!((shelf("notes"), shelf("note")), (vec![], vec![(b"s".into(), b"note".into())]));
}

#[test]
fn rule_refuses_whole_edits_until_it_is_dropped() {
    let rig = Rig::new("void");
    let rule = rig.world.add_rule(|edit, origin| match (edit.ops.len(), origin) {
        (2, Origin::Request) => Err(Error::Refused(ErrorKind::Forbidden, "one at a time".into())),
        _ => Ok(()),
    });
    let two = |block| vec![set([0; 3], block), set([1; 3], block)];
    assert_eq!(rig.edit(two(1)).unwrap_err().to_string(), "one at a time");
    assert_eq!(rig.block([0; 3]), 0);
    stage(&rig, two(2), "").unwrap();
    drop(rule);
    assert_eq!(rig.edit(two(1)).unwrap().version, 2);
}

#[test]
fn ticker_ticks_when_due_and_steps_when_woken() {
    let (sender, steps) = mpsc::channel();
    let step = move |is_due| sender.send(is_due).map_or(Pace::Sleep, |()| Pace::Tick);
    let slow = Ticker::start("slow", Duration::from_secs(3600), step.clone()).unwrap();
    assert_eq!(steps.recv(), Ok(true));
    slow.waker().wake();
    assert_eq!(steps.recv(), Ok(false));
    drop(slow);
    let _quick = Ticker::start("quick", Duration::from_millis(1), step).unwrap();
    assert_eq!(steps.iter().filter(|&is_due| is_due).take(5).count(), 5);
}
