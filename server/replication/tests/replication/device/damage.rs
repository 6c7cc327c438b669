//! A server that sends truncated, corrupt or oversized bytes.

use voxhold_client_core::{ArenaOptions, ErrorCode, Event, Lane, Replica};
use voxhold_proto::message::{ServerMessage, Terrain, server_message::Kind};
use voxhold_proto::payload::terrain::{self, Entry, Snapshot};
use voxhold_proto::{Region, frame};
use voxhold_voxel::{Pos, VoxelBox};

use super::rig::{Rig, session};
use super::{GLASS, HOME, device};

/// More than the session's own state and two frames take.
const HEAP_BYTES: u64 = 12 << 10;

fn terrain(batch: u64, entries: Vec<u8>) -> Vec<u8> {
    let (terrain, mut bytes) =
        (Terrain { batch, entries: entries.into(), ..Default::default() }, Vec::new());
    frame::write(&mut bytes, &ServerMessage { request: 0, kind: Some(Kind::Terrain(terrain)) });
    bytes
}

#[test]
fn mutated_stream_never_panics_or_takes_much_heap() {
    let area = VoxelBox::new(Pos::new(0, -64, 0), Pos::new(64, 64, 32));
    let mut rig = device("normal", area, ArenaOptions::default());
    for y in -20..20 {
        rig.set([(Pos::new(5, 3 * y, 5), GLASS)]);
        rig.settle();
    }
    let (mut rng, mut errors) = (fastrand::Rng::with_seed(7), 0);
    let mut session = session(30_000, ArenaOptions::default());
    for _ in 0..1500 {
        let mut bytes = rig.received.clone();
        for _ in 0..rng.u8(1..4) {
            let at = rng.usize(..bytes.len());
            match rng.u8(..5) {
                0 => bytes.truncate(at + 1),
                1 => bytes.insert(at, rng.u8(..)),
                2 => bytes[at..].iter_mut().take(9).for_each(|byte| *byte = 0xff),
                _ => bytes[at] ^= 1 << rng.u8(..8),
            }
        }
        let heap = allocation_counter::measure(|| {
            session.handle_connected();
            let taken = bytes.chunks(1024).try_for_each(|bytes| {
                while session.poll_event().is_some() || session.poll_transmit().is_some() {}
                session.handle_bytes(Lane::Live, bytes)
            });
            errors += usize::from(taken.is_err());
        });
        assert!(heap.bytes_max < HEAP_BYTES, "{heap:?}");
        for (pos, ..) in session.replica().held().skip(rng.usize(..8)).take(1) {
            session.block(pos.origin() + Pos::splat(31)).unwrap();
        }
    }
    assert!(errors > 300, "{errors}");
}

#[test]
fn corrupt_snapshot_is_reported_and_fetched_again() {
    let mut rig = device("flat", HOME.voxels(), ArenaOptions::default());
    let (mut packets, mut entries) = (Vec::new(), terrain::Writer::default());
    terrain::push_packet(&mut packets, &[3, 0xff, 0xff]);
    entries.push(HOME.into(), Entry::Snapshot(Snapshot::new(0, &packets, Default::default())));
    rig.session.handle_bytes(Lane::Live, &terrain(1, entries.bytes)).unwrap();
    assert_eq!(rig.session.poll_event(), Some(Event::Failed(HOME.into(), ErrorCode::Corrupt)));
    rig.settle();
    assert_eq!((rig.held(), rig.session.failure(HOME)), (vec![HOME], None));
}

#[test]
fn oversized_input_is_an_error_and_the_next_connection_is_sound() {
    let endless = terrain(0, vec![0; 900]).repeat(6);
    for bytes in [terrain(1, vec![0; 1100]), endless] {
        let mut rig = device("flat", HOME.voxels(), ArenaOptions::default());
        assert!(rig.session.handle_bytes(Lane::Live, &bytes).is_err());
        rig.reconnect();
        rig.set([(Pos::splat(1), GLASS)]);
        rig.settle();
        assert_eq!(rig.session.block(Pos::splat(1)), Ok(GLASS));
    }
}

#[test]
fn flood_of_news_is_cut_short() {
    let mut rig = Rig::new("flat", session(30_000, ArenaOptions::default()));
    rig.settle();
    let mut entries = terrain::Writer::default();
    for x in 0..100 {
        entries
            .push(Region::new([x, 0, 0]).unwrap().set(u64::MAX), Entry::Failed(ErrorCode::Corrupt));
    }
    let bytes = terrain(1, entries.bytes);
    let heap =
        allocation_counter::measure(|| rig.session.handle_bytes(Lane::Live, &bytes).unwrap());
    assert!(heap.bytes_max < HEAP_BYTES, "{heap:?}");
    assert_eq!(std::iter::from_fn(|| rig.session.poll_event()).last(), Some(Event::Lagged));
}
