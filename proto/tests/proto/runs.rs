use voxhold_proto::payload::{Effects, deltas};
use voxhold_voxel::{Cell, Delta, Effect};

fn set(index: usize, value: u128) -> Effect<'static> {
    Effect::Set { channel: 0, cell: Cell::from_index(index), value }
}

/// The effects that a viewer reads, and the bytes that they took.
fn sent(effects: &[Effect<'_>], check: impl FnOnce(Vec<Effect<'_>>, &[u8])) {
    let (mut delta, mut piece) = (Delta::default(), Vec::new());
    effects.iter().for_each(|&effect| delta.push(effect));
    deltas::write_piece(&mut piece, 0, (&delta).into());
    let (_, read) = deltas::read(&piece).next().unwrap().unwrap();
    check(read.iter().collect(), read.as_bytes());
}

#[test]
fn many_sets_travel_as_runs_of_one_value() {
    let mut sets: Vec<_> = (0..15).rev().map(|index| set(2 * index, 7)).collect();
    sets.push(set(32767, 300));
    sent(&sets, |read, bytes| {
        let first = [0, 0x83, 7, 15, 0, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1];
        assert_eq!(bytes, [&first[..], &[0, 0x83, 0xac, 2, 3, 0xff, 0xff, 1]].concat());
        assert!(read.len() == sets.len() && sets.iter().all(|set| read.contains(set)));
    });
}

#[test]
fn sets_keep_their_order_if_a_cell_repeats() {
    let mut sets: Vec<_> = (0..40).map(|index| set(index, 9)).collect();
    sets.push(set(3, 1));
    sent(&sets, |read, _| assert_eq!(read, sets));
}

#[test]
fn run_that_is_empty_cut_short_or_leaves_the_chunk_is_malformed() {
    assert!(Effects::new(&[0, 0x83, 7, 3, 0xff, 0xff, 1]).is_some());
    for bytes in [&[0, 0x83, 7, 0][..], &[0, 0x83, 7, 1, 0x80], &[0, 0x83, 7, 4, 0xff, 0xff, 1, 0]]
    {
        assert_eq!(Effects::new(bytes), None);
    }
}
