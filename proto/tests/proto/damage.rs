//! Bad bytes give an error, without a panic or a large allocation.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use voxhold_proto::frame::{self, Deframer};
use voxhold_proto::message::{ClientMessage, Edit, Materials, View, client_message::Kind};
use voxhold_proto::payload::ops::{self, Op};
use voxhold_proto::payload::terrain::{self, Entry, Snapshot};
use voxhold_proto::payload::{Effects, bulk, deltas, materials, query, stamps};
use voxhold_proto::{ErrorCode, Refusal, Region, limits};
use voxhold_voxel::{Pos, VoxelBox, WORLD_LIMIT};

fn ends_at_its_first_error<T>(mut items: impl Iterator<Item = Result<T, Refusal>>) -> bool {
    items.find(Result::is_err).is_none() || items.next().is_none()
}

fn through_a_frame(kind: Kind) -> Result<ClientMessage, Refusal> {
    let (mut wire, mut frames) = (Vec::new(), Deframer::new(limits::EDIT_FRAME_BYTES));
    frame::write(&mut wire, &ClientMessage { request: 3, kind: Some(kind) });
    frames.push(&wire);
    frame::read_client(frames.pop()?.unwrap())
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn readers_survive_any_bytes(
        bytes in prop::collection::vec(prop_oneof![any::<u8>(), 0..8u8, Just(0xff)], 0..48),
    ) {
        prop_assert!(ends_at_its_first_error(terrain::read(&bytes, 2)));
        prop_assert!(ends_at_its_first_error(deltas::read(&bytes)));
        prop_assert!(ends_at_its_first_error(stamps::read(&bytes)));
        prop_assert!(ends_at_its_first_error(ops::read(&bytes)));
        prop_assert!(ends_at_its_first_error(bulk::read(&bytes)));
        _ = (query::read(&bytes), query::read_answer(&bytes));
        let (ids, looks) = (vec![2, 2].into(), vec![0; 8].into());
        let message = Materials { zstd: false, ids, looks, names: bytes.clone().into() };
        _ = materials::read(&message, |_, _| {});
        _ = frame::read_server(bytes.clone().into());
        _ = frame::read_client(bytes.into());
    }

    #[test]
    fn operations_round_trip_anywhere(corners: Vec<([i64; 3], [i64; 3], u8, u128, Option<u128>)>) {
        let op = |(min, max, channel, value, expect): ([i64; 3], [i64; 3], _, _, _)| {
            Op { area: VoxelBox::new(min.into(), max.into()), channel, value, expect }
        };
        let edit: Vec<_> = corners.into_iter().take(4).map(op).collect();
        let payload = ops::write(&edit).unwrap();
        prop_assert_eq!(ops::read(&payload).collect::<Result<Vec<_>, _>>(), Ok(edit));
    }
}

#[test]
fn long_frame_is_refused_from_its_length_alone() {
    for (length, code) in
        [(&[0x81, 8][..], ErrorCode::TooLarge), (&[0xff; 5], ErrorCode::Malformed)]
    {
        let mut frames = Deframer::new(1024);
        frames.push(length);
        assert_eq!(frames.pop().unwrap_err().code, code);
    }
}

#[test]
fn only_an_edit_may_fill_a_large_frame() {
    let view = View { serial: 1, areas: vec![Default::default(); 20_000], facing: None };
    assert_eq!(through_a_frame(Kind::View(view)).unwrap_err().code, ErrorCode::TooLarge);

    let far = |sign: i64| VoxelBox::new(Pos::splat(sign * WORLD_LIMIT), Pos::splat(1));
    let op = |at: i64| Op::fill(far(at % 2 * 2 - 1), u128::MAX).on_channel(1).expecting(u128::MAX);
    let longest: Vec<_> = (0..limits::EDIT_OPS as i64).map(op).collect();
    let edit = Kind::Edit(Edit {
        id: vec![1; 64].into(),
        ops: ops::write(&longest).unwrap().into(),
        bulk: false,
    });
    assert!(through_a_frame(edit.clone()) == Ok(ClientMessage { request: 3, kind: Some(edit) }));
}

#[test]
fn one_operation_too_many_is_refused() {
    let payload = vec![0; 5 * (limits::EDIT_OPS + 1000)];
    assert_eq!(ops::read(&payload).last().unwrap().unwrap_err().code, ErrorCode::TooLarge);
    assert_eq!(ops::read(&payload).count(), limits::EDIT_OPS + 1);
}

#[test]
fn only_a_uniform_snapshot_stands_for_many_chunks() {
    let mut writer = terrain::Writer::default();
    let mixed = Snapshot::new(0, &[2, 1, 1], Effects::default());
    writer.push(Region::default().set(3), Entry::Snapshot(mixed));
    assert!(terrain::read(&writer.bytes, 1).next().unwrap().is_err());
}

#[test]
#[cfg(feature = "zstd")]
fn compressed_column_cannot_grow_past_its_limit() {
    let count = limits::MATERIALS_PER_MESSAGE + 1;
    let (ids, looks) = (vec![2; count].into(), vec![0; 4 * count].into());
    let message = materials::compress(Materials { ids, looks, ..Materials::default() }, 1);
    assert!(message.zstd);
    assert!(materials::read(&message, |_, _| panic!("nothing is defined")).is_err());
}
