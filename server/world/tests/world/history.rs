use std::collections::BTreeMap;
use std::time::Duration;

use voxhold_store::{Fault, Key, Store, Table};
use voxhold_voxel::{Filter, Pos, Value, VoxelBox};
use voxhold_world::history::{Retention, Rollback, RolledBack, Selection};
use voxhold_world::{Edit, Error, Op, Options, Shape};

use crate::rig::{Rig, fill, set};

const GRIEFER: u32 = 7;
const BUILDER: u32 = 71;

fn edit_as(rig: &Rig, author: u32, ops: impl Into<Vec<Op>>) -> u64 {
    rig.world.edit(Edit { author, ..Edit::new(ops.into()) }).unwrap().version
}

fn by(author: u32) -> Selection {
    Selection { authors: Some(vec![author]), ..Selection::default() }
}

fn roll_back(rig: &Rig, selection: Selection) -> RolledBack {
    rig.world.rollback(&Rollback { selection, ..Rollback::default() }).unwrap()
}

fn versions(rig: &Rig, selection: Selection) -> Vec<u64> {
    let page = rig.world.history(&selection, 1000, 0).unwrap();
    page.commits.iter().map(|commit| commit.version).collect()
}

fn capped(bytes: u64) -> Rig {
    let history = Retention { bytes, age: Duration::from_secs(1600) };
    Rig::with("void", Options { history, ..Options::default() })
}

fn stored_bytes(rig: &Rig) -> u64 {
    let tables = [Table::History, Table::Segments].map(|table| Key::table(1, table));
    let entries = tables.iter().flat_map(|keys| rig.store.scan(keys, usize::MAX).unwrap());
    entries.map(|entry| (entry.key.as_bytes().len() + entry.bytes.len()) as u64).sum()
}

/// Random edits of every kind by three authors, against a list of each voxel's changes.
#[test]
fn history_and_rollback_agree_with_a_list_of_every_change() {
    for seed in 0..3 {
        let (mut rig, mut random) = (Rig::new("normal"), fastrand::Rng::with_seed(seed));
        let corner = Pos::new(-6, rig.world.spawn().y - 12, 10);
        let area = VoxelBox::new(corner, corner + Pos::new(28, 20, 26));
        let voxels: Vec<(u8, Pos)> = area.iter().flat_map(|at| [(0, at), (1, at)]).collect();
        let read = |rig: &Rig| -> Vec<Value> {
            voxels.iter().map(|&(channel, at)| rig.world.get(channel, at).unwrap().value).collect()
        };
        let mut changes = BTreeMap::<usize, Vec<(u64, u32, Value, Value)>>::new();
        let mut now = read(&rig);
        for round in 0..14 {
            let (author, channel, value) =
                (random.u32(1..4), random.u8(0..4) / 3, random.u128(0..9));
            let at = voxels[random.usize(..voxels.len())].1;
            let around = |reach| VoxelBox::at(at).grown(reach).intersection(area).unwrap();
            let op = match (round + seed) % 4 {
                0 => Op::Fill { channel, area: around(30), value, expect: None },
                1 => Op::Set { channel, at, value, expect: None },
                2 => Op::Fill { channel, area: around(random.i64(1..9)), value, expect: None },
                _ => {
                    let shape = Shape::Box(around(random.i64(1..14)));
                    Op::Paint { channel, shape, filter: Filter::NonZero, value }
                }
            };
            let version = edit_as(&rig, author, [op]);
            let before = std::mem::replace(&mut now, read(&rig));
            for index in (0..now.len()).filter(|&index| before[index] != now[index]) {
                changes.entry(index).or_default().push((
                    version,
                    author,
                    before[index],
                    now[index],
                ));
            }
            if round % 5 == 4 {
                rig.world.checkpoint().unwrap();
            }
        }
        rig.restart();

        for (&index, expected) in changes.iter().step_by(997) {
            let (channel, at) = voxels[index];
            let selection = Selection { area: VoxelBox::at(at), ..Selection::default() };
            let mut found = Vec::new();
            for commit in rig.world.history(&selection, 99, 9).unwrap().commits.iter().rev() {
                let voxels = commit.voxels.iter().filter(|voxel| voxel.channel == channel);
                found.extend(
                    voxels.map(|v| (commit.version, commit.stamp.author, v.before, v.after)),
                );
            }
            assert_eq!(found, *expected, "seed {seed} at {at}");
        }

        let part = VoxelBox::new(corner, area.max - Pos::splat(3));
        let author = changes.values().flatten().max().unwrap().1;
        let mut expected = now.clone();
        for (&index, list) in changes.iter().filter(|(index, _)| part.contains(voxels[**index].1)) {
            let undone = list.iter().rev().take_while(|change| change.1 == author).last();
            expected[index] = undone.map_or(now[index], |change| change.2);
        }
        let differing = now.iter().zip(&expected).filter(|(now, expected)| now != expected).count();
        let selection = Selection { area: part, ..by(author) };
        let dry = Rollback { selection: selection.clone(), dry_run: true, ..Rollback::default() };
        assert_eq!(rig.world.rollback(&dry).unwrap().changed, differing as u64);
        assert!(read(&rig) == now);
        assert_eq!(roll_back(&rig, selection).changed, differing as u64);
        assert!(read(&rig) == expected, "seed {seed}");

        roll_back(&rig, Selection::default());
        assert!(read(&rig) == read(&Rig::new("normal")), "seed {seed}");
    }
}

#[test]
fn several_writes_to_a_voxel_in_one_edit_are_undone_together() {
    let rig = Rig::new("flat");
    let ops = [set([1, -9, 1], 4), fill([0, -32, 0], [32, 0, 32], 5), set([1, -9, 1], 6)];
    edit_as(&rig, GRIEFER, [&ops[..], &[fill([0, -9, 0], [3, -8, 3], 0)]].concat());
    let selection = Selection { area: VoxelBox::at(Pos::new(1, -9, 1)), ..by(GRIEFER) };
    let voxels = &rig.world.history(&selection, 1, 9).unwrap().commits[0].voxels;
    let steps: Vec<_> = voxels.iter().map(|voxel| (voxel.before, voxel.after)).collect();
    assert_eq!(steps, [(1, 4), (4, 5), (5, 6), (6, 0)]);
    roll_back(&rig, by(GRIEFER));
    assert_eq!((rig.block([1, -9, 1]), rig.block([2, -9, 2])), (1, 1));
}

#[test]
fn later_work_stays_even_where_it_put_the_same_block_back() {
    let rig = Rig::new("void");
    edit_as(&rig, GRIEFER, [fill([0; 3], [3, 1, 1], 1)]);
    edit_as(&rig, BUILDER, [set([0; 3], 2), set([1, 0, 0], 2)]);
    edit_as(&rig, BUILDER, [set([1, 0, 0], 1)]);
    let result = roll_back(&rig, by(GRIEFER));
    assert_eq!((result.version, result.changed, result.kept), (4, 1, 2));
    assert_eq!([0, 1, 2].map(|x| rig.block([x, 0, 0])), [2, 1, 0]);
    assert_eq!(roll_back(&rig, by(GRIEFER)).changed, 0);
}

#[test]
fn edit_that_lands_while_a_rollback_is_planned_is_left_alone() {
    let rig = Rig::new("void");
    edit_as(&rig, GRIEFER, [fill([0; 3], [2, 1, 1], 1)]);
    let _unflushed = rig.submit(Edit { author: BUILDER, ..Edit::new(vec![set([0; 3], 2)]) });
    assert_eq!(roll_back(&rig, by(GRIEFER)).changed, 1);
    assert_eq!([0, 1].map(|x| rig.block([x, 0, 0])), [2, 0]);
}

#[test]
fn rollbacks_add_up_and_can_be_taken_back() {
    let rig = Rig::new("void");
    edit_as(&rig, GRIEFER, [set([0; 3], 1)]);
    edit_as(&rig, GRIEFER + 1, [set([0; 3], 2)]);
    roll_back(&rig, by(GRIEFER + 1));
    let last = roll_back(&rig, by(GRIEFER)).version;
    assert_eq!(rig.block([0; 3]), 0);
    roll_back(&rig, Selection { versions: last..=last, ..Selection::default() });
    assert_eq!(rig.block([0; 3]), 1);
}

#[test]
fn commits_are_found_by_author_box_and_time_across_segments_and_restarts() {
    let mut rig = capped(1 << 20);
    for index in 0..12 {
        edit_as(&rig, [GRIEFER, BUILDER][index % 2], [set([index as i64 * 40, 0, 0], 1)]);
        rig.pass(60);
    }
    for _ in 0..2 {
        assert_eq!(versions(&rig, by(BUILDER)), [12, 10, 8, 6, 4, 2]);
        let area = VoxelBox::new(Pos::new(41, 0, 0), Pos::new(161, 1, 1));
        assert_eq!(versions(&rig, Selection { area, ..by(GRIEFER) }), [5, 3]);
        let times_ms = 1_000_060_000..=1_000_180_000;
        assert_eq!(versions(&rig, Selection { times_ms, ..Selection::default() }), [4, 3, 2]);
        assert_eq!(rig.world.commits_after(9).unwrap().len(), 3);
        let bytes = rig.world.stats().history_bytes;
        rig.restart();
        assert_eq!(rig.world.stats().history_bytes, bytes);
    }
}

#[test]
fn cap_holds_under_a_million_toggles_and_a_rollback_past_it_says_so() {
    const CAP: u64 = 10_000_000;
    let rig = capped(CAP);
    let mut most = 0;
    // On the wide channel, so that few commits are enough to fill the cap.
    let toggle =
        |n: u128| Op::Set { channel: 1, at: Pos::splat(0), value: (1 << 48) + n % 2, expect: None };
    let toggles: Vec<Op> = (0..1000).map(toggle).collect();
    for round in 0..1000 {
        edit_as(&rig, GRIEFER, &toggles[..]);
        most = most.max(rig.world.stats().history_bytes);
        if round % 20 == 0 {
            assert!(stored_bytes(&rig) <= rig.world.stats().history_bytes);
            rig.worlds.maintain().unwrap();
        }
    }
    assert!((CAP * 3 / 4..=CAP).contains(&most), "{most}");

    let mut rollback = Rollback { selection: by(GRIEFER), ..Rollback::default() };
    assert!(matches!(rig.world.rollback(&rollback), Err(Error::Forgotten(_))));
    assert!(matches!(rig.world.commits_after(5), Err(Error::Forgotten(_))));
    assert_eq!(rig.world.version(), 1000);
    rollback.partial = true;
    assert!(!rig.world.rollback(&rollback).unwrap().is_complete);
}

#[test]
fn old_commits_are_forgotten_and_newer_ones_still_roll_back() {
    let mut rig = capped(1 << 20);
    edit_as(&rig, GRIEFER, [set([0; 3], 1)]);
    rig.pass(1000);
    edit_as(&rig, GRIEFER, [set([0; 3], 2)]);
    rig.pass(1000);
    rig.worlds.maintain().unwrap();
    rig.restart();
    let page = rig.world.history(&by(GRIEFER), 9, 0).unwrap();
    assert_eq!((page.commits.len(), page.cut_off.unwrap().version), (1, 1));
    assert!(
        roll_back(&rig, Selection { times_ms: 1_000_500_000..=u64::MAX, ..by(GRIEFER) })
            .is_complete
    );
    assert_eq!(rig.block([0; 3]), 1);
    rig.pass(2000);
    rig.worlds.maintain().unwrap();
    assert_eq!((stored_bytes(&rig), rig.world.stats().history_bytes), (0, 0));
}

#[test]
fn history_that_is_turned_off_stores_nothing_and_says_so() {
    let mut rig = capped(0);
    edit_as(&rig, GRIEFER, [set([0; 3], 1)]);
    assert_eq!((stored_bytes(&rig), rig.world.history_horizon().version), (0, 1));
    rig.restart();
    assert!(matches!(rig.world.rollback(&Rollback::default()), Err(Error::Forgotten(_))));
}

#[test]
fn history_shares_the_edits_flush_and_fate() {
    let mut rig = Rig::new("void");
    rig.store.fail(Fault::Sync, 1);
    edit_as(&rig, BUILDER, [set([0; 3], 1)]);
    assert!(rig.edit([set([0; 3], 2)]).is_err());
    assert_eq!(versions(&rig, Selection::default()), [1]);
    rig.restart();
    assert_eq!(
        (versions(&rig, Selection::default()), rig.world.history_horizon().version),
        (vec![1], 0)
    );
}

#[test]
fn rolling_an_author_back_leaves_their_rollbacks_unless_one_is_named() {
    let (rig, admin) = (Rig::new("void"), Rollback::default().author);
    edit_as(&rig, BUILDER, [set([0; 3], 1)]);
    edit_as(&rig, GRIEFER, [set([0; 3], 0)]);
    let repair = roll_back(&rig, by(GRIEFER)).version;
    edit_as(&rig, admin, [set([1; 3], 2)]);

    assert_eq!(roll_back(&rig, by(admin)).changed, 1);
    assert_eq!((rig.block([0; 3]), rig.block([1; 3])), (1, 0));
    roll_back(&rig, Selection { versions: repair..=repair, ..Selection::default() });
    assert_eq!(rig.block([0; 3]), 0);
}
