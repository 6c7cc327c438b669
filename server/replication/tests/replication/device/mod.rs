//! A microcontroller's session against the real hub: its memory, its reads and its flash.

mod damage;
mod paging;
mod reads;
mod rig;

use voxhold_client_core::{Area, ArenaOptions, Capabilities, Coverage, ErrorCode, Event, Op};
use voxhold_voxel::{ChunkPos, Grid, Pos, VoxelBox, codec};

use crate::link::LAN;
use crate::sim::{Sim, ball};
use rig::{Rig, session};

const HOME: ChunkPos = ChunkPos::new(0, 0, 0);
const GLASS: u32 = 5;

/// A device that holds `area`.
fn device(generator: &str, area: impl Into<Area>, options: ArenaOptions) -> Rig {
    let mut rig = Rig::new(generator, session(60_000, options));
    rig.session.subscribe(area.into()).unwrap();
    rig.settle();
    rig
}

#[test]
fn small_device_stays_right_as_it_walks_among_edits_and_reconnects() {
    let mut rng = fastrand::Rng::with_seed(1);
    let flash = rig::Flash::new(16);
    let pager = voxhold_client_core::FlashPager::new(flash, 0..16 * 4096).unwrap();
    let options =
        ArenaOptions { overlay_bytes: 300, pager: Some(Box::new(pager)), ..Default::default() };
    let mut rig = Rig::new("normal", session(22_000, options));
    let mut at = rig.world.spawn();
    let view = rig.session.subscribe(ball(at.into(), 40)).unwrap();
    for round in 0..300 {
        let mut near = || at + Pos::new(rng.i64(-24..24), rng.i64(-24..24), rng.i64(-24..24));
        let (spot, spots) = (near(), [(); 30].map(|()| near()));
        match rng.u8(..12) {
            0 => rig.reconnect(),
            1 | 2 => at = Pos::new(spot.x.clamp(-60, 60), at.y, spot.z.clamp(-60, 60)),
            3 => _ = rig.session.edit(&[Op::fill(VoxelBox::at(spot).grown(3), rng.u32(..30))]),
            4..8 => rig.set(spots.map(|spot| (spot, rng.u32(..30)))),
            _ => {}
        }
        rig.session.resubscribe(view, ball(at.into(), 40)).unwrap();
        rig.step().unwrap();
        if round % 50 == 49 {
            rig.settle();
            rig.assert_agrees();
            assert!(rig.held().contains(&at.chunk()));
        }
    }
    assert!(rig.events.contains(&Event::Ready(Coverage::Trimmed)));
    assert!(!rig.events.iter().any(|event| matches!(event, Event::Failed(..))));
}

#[test]
fn overlay_that_fills_brings_a_fresh_snapshot_and_no_hole() {
    let mut rig =
        device("flat", HOME.voxels(), ArenaOptions { overlay_bytes: 200, ..Default::default() });
    rig.events.clear();
    for x in 0..100 {
        rig.set([(Pos::new(x % 32, x / 32, 0), GLASS)]);
        rig.settle();
    }
    rig.assert_agrees();
    let count = |kind: fn(&Event) -> bool| rig.events.iter().filter(|event| kind(event)).count();
    assert_eq!(count(|event| matches!(event, Event::Loaded(_))), 2);
    assert_eq!(count(|event| matches!(event, Event::Unloaded(_))), 0);

    // One delta that is larger than the whole overlay.
    rig.set((0..100).map(|x| (Pos::new(x % 32, x / 32, 9), GLASS)));
    rig.settle();
    assert_eq!(rig.held(), [HOME]);
    rig.assert_agrees();
}

#[test]
fn snapshot_of_many_frames_arrives_whole() {
    let mut rig = device("void", HOME.voxels(), ArenaOptions::default());
    let mut rng = fastrand::Rng::with_seed(2);
    rig.paint(HOME, || if rng.u8(..12) == 0 { rng.u32(1..4) } else { 0 });
    assert!(rig.settle() > 2 * 1024);
    assert!(rig.held() == [HOME] && !rig.session.replica().is_reduced(HOME));
    rig.assert_agrees();
}

#[test]
fn capped_chunk_is_reduced_and_follows_edits_by_snapshots() {
    let mut rig = device("void", HOME.voxels(), ArenaOptions { max_bits: 3, ..Default::default() });
    rig.set((0..30).map(|x| (Pos::new(x, 0, 0), x as u32)));
    rig.settle();
    let (mut grid, mut palette) = (Grid::new([32; 3], 3).unwrap(), [0; 8]);
    assert!(
        rig.session.read_grid(HOME, &mut grid, &mut palette).is_err(),
        "the delta added too many"
    );
    rig.session.resync(HOME);
    for block in [6, 17, 0] {
        rig.settle();
        assert!(rig.session.replica().is_reduced(HOME));
        assert_eq!(rig.session.read_grid(HOME, &mut grid, &mut palette), Ok(8));
        rig.assert_agrees();
        rig.events.clear();
        rig.set([(Pos::new(9, 9, 9), block)]);
        rig.settle();
        assert_eq!(rig.events, [Event::Loaded(HOME.into())]);
    }
}

#[test]
fn chunk_too_large_for_the_device_is_reduced_or_else_refused() {
    let mut rig = device("void", HOME.voxels(), ArenaOptions::default());
    let (mut rng, ids) = (fastrand::Rng::with_seed(3), rig.add_materials(300));
    rig.paint(HOME, || ids[rng.usize(..ids.len())]);
    rig.settle();
    assert!(rig.session.replica().is_reduced(HOME));
    rig.assert_agrees();

    // Noise of all four classes can't take under 8 KB.
    rig.paint(HOME, || [0, 1, GLASS, 6][rng.usize(..4)]);
    rig.settle();
    assert_eq!(rig.session.failure(HOME), Some(ErrorCode::TooLarge));
    rig.paint(HOME, || 1);
    rig.settle();
    assert_eq!(rig.session.block(Pos::splat(3)), Ok(1));
}

#[test]
fn looks_last_through_far_more_materials_than_the_table_holds() {
    let mut rig =
        Rig::new("void", session(60_000, ArenaOptions { materials: 100, ..Default::default() }));
    let ids = rig.add_materials(600);
    rig.set(
        ids.iter()
            .zip(0..)
            .map(|(&id, number)| (Pos::new(number / 20 * 32 + number % 20, 0, 0), id)),
    );
    let view = rig.session.subscribe(HOME.voxels().into()).unwrap();
    for x in (0..30).chain((0..30).rev()) {
        let area = HOME.voxels().hull(ChunkPos::new(x, 0, 0).voxels());
        let area = VoxelBox::new(Pos { x: 32 * (x - 1), ..area.min }, area.max);
        rig.session.resubscribe(view, area.into()).unwrap();
        rig.settle();
        rig.assert_agrees();
    }
}

#[test]
fn client_without_the_compact_codec_gets_packed_chunks_within_its_cap() {
    let mut sim = Sim::new("normal");
    let capabilities =
        Capabilities { compact: false, zstd: false, max_bits: Some(2), ..Default::default() };
    let player = sim.join(capabilities, LAN);
    sim[player].session.subscribe(ball([0, -100, 0], 1)).unwrap();
    sim.settle();
    let chunks = sim[player].session.replica().chunks();
    let packets: Vec<_> = chunks.map(|(_, chunk)| chunk.channels()[0].packet()).collect();
    assert!(packets.iter().any(|packet| codec::is_reduced(packet)));
    for packet in packets.iter().filter(|packet| codec::uniform(packet).is_none()) {
        assert!(packet[0] & 0x7f == 1 && packet[1] <= 2);
    }
}
