//! Faults that other voxel servers had in streaming, each as a scenario.

use std::sync::Arc;
use std::time::Duration;

use voxhold_client_core::{Area, Capabilities, Coverage, ErrorCode, Event, Op, ReadError, Replica};
use voxhold_store::MemoryStore;
use voxhold_terrain::{GenerateError, Generator};
use voxhold_voxel::{ChunkBox, ChunkPos, Dense, MaterialId, Pos, VoxelBox};
use voxhold_world::{Edit, Options};

use crate::link::{LAN, Link};
use crate::player::TRANSPORT_BYTES;
use crate::sim::{Server, Sim, TICK, ball, options};

const GLASS: MaterialId = 5;
const AT: Pos = Pos::new(1, -2, 3);

/// A player on a good link who holds `area`.
pub fn viewer(sim: &mut Sim, area: Area) -> usize {
    let player = sim.join(Capabilities::default(), LAN);
    sim[player].session.subscribe(area).unwrap();
    sim.settle();
    player
}

pub fn set(sim: &Sim, at: Pos, block: MaterialId) {
    sim.server.world.edit(Edit::new(vec![voxhold_world::Op::set(at, block)])).unwrap();
}

#[test]
fn edits_made_while_a_snapshot_is_in_flight_follow_it_as_a_delta() {
    let mut sim = Sim::new("flat");
    let player = sim.join(Capabilities::default(), Link { delay: 100 * TICK, ..LAN });
    sim[player].session.subscribe(VoxelBox::at(AT).into()).unwrap();
    sim.run_until(|sim| sim[player].bytes[1] > 0);
    let snapshots = sim[player].bytes[1];
    for block in [4, GLASS] {
        set(&sim, AT, block);
        (0..20).for_each(|_| _ = sim.step());
    }
    assert!(sim.held(player).is_empty());
    sim.settle();
    assert_eq!(sim[player].session.get(0, AT), Ok(GLASS.into()));
    assert_eq!(sim[player].bytes[1], snapshots);
}

#[test]
fn refused_prediction_is_undone_and_a_later_one_stays() {
    let mut sim = Sim::new("flat");
    let player = viewer(&mut sim, ball([0; 3], 1));
    let (before, beside) = (sim[player].session.get(0, AT), AT + Pos::new(1, 0, 0));
    let refused = sim[player].session.edit(&[Op::set(AT, GLASS).expecting(GLASS)]).unwrap();
    sim[player].session.edit(&[Op::set(beside, GLASS)]).unwrap();
    assert_eq!(sim[player].session.get(0, AT), Ok(GLASS.into()));

    sim.run_until(|sim| sim[player].answer(refused).is_some());
    assert_eq!(sim[player].answer(refused).unwrap().unwrap_err().code, ErrorCode::Conflict);
    assert_eq!(sim[player].session.get(0, AT), before);
    assert_eq!(sim[player].session.get(0, beside), Ok(GLASS.into()));
}

#[test]
fn accepted_prediction_never_flickers() {
    let mut sim = Sim::new("flat");
    let player = viewer(&mut sim, ball([0; 3], 1));
    for block in 4..30u8 {
        sim[player].session.edit(&[Op::set(AT, block)]).unwrap();
        sim.run_until(|sim| {
            assert_eq!(sim[player].session.get(0, AT), Ok(block.into()));
            sim[player].session.predicted(AT.chunk()).next().is_none()
        });
    }
}

#[test]
fn client_that_stops_reading_costs_a_bounded_backlog_and_then_catches_up() {
    let (mut sim, near) = (Sim::new("flat"), ball([0; 3], 1));
    let (stalled, other) = (viewer(&mut sim, near), viewer(&mut sim, near));
    let largest = sim[stalled].session.subscribe(ball([0; 3], 1024)).unwrap();
    sim[stalled].reading = false;
    let before = sim[stalled].bytes;
    for round in 0..250 {
        let row = VoxelBox::new(Pos::new(-32, 0, -32), Pos::new(32, 1, 32)).iter();
        let ops: Vec<_> = row.map(|at| Op::set(at, 1u8 + round % 2)).collect();
        let edit = sim[other].session.edit(&ops).unwrap();
        assert!(sim.run_until(|sim| sim[other].answer(edit).is_some()) < 40 * TICK);
    }
    sim.settle();
    sim.assert_holds(other, &[near]);
    assert!(sim[other].bytes[0] > 1_000_000);
    assert!(sim[stalled].bytes[1] - before[1] < TRANSPORT_BYTES);

    sim[stalled].session.unsubscribe(largest);
    sim[stalled].reading = true;
    sim.settle();
    assert!(sim[stalled].bytes[0] - before[0] < 400_000);
    sim.assert_holds(stalled, &[near]);
}

#[test]
fn on_a_slow_link_replies_are_prompt_and_near_chunks_come_first() {
    let mut sim = Sim::new("normal");
    let link = Link { bytes_per_second: 32_000, one_stream: true, ..LAN };
    let player = sim.join(Capabilities::default(), link);
    sim[player].session.subscribe(ball([0; 3], 512)).unwrap();
    for block in 1..20u8 {
        let edit = sim[player].session.edit(&[Op::set(AT, block)]).unwrap();
        assert!(sim.run_until(|sim| sim[player].answer(edit).is_some()) < Duration::from_secs(1));
    }
    let rate = sim[player].bytes[1] as f32 / sim.now.as_secs_f32();
    assert!(rate > 28_000.0, "the link carried only {rate} bytes a second");

    let distance = |pos: ChunkPos| pos.to_array().map(|axis| axis * axis).iter().sum::<i64>();
    let mixed = sim[player].session.replica().chunks().filter(|(_, chunk)| !chunk.is_uniform());
    let furthest = mixed.map(|(pos, _)| distance(pos)).max().unwrap();
    let (held, cube) = (sim.held(player), ChunkBox::new(ChunkPos::splat(-8), ChunkPos::splat(9)));
    let nearest_missing =
        cube.iter().filter(|pos| !held.contains(pos)).map(distance).min().unwrap();
    assert!(nearest_missing > 1 && furthest <= 3 * (nearest_missing + 1));
}

#[test]
fn jumping_view_cancels_old_work_and_the_last_area_arrives_whole() {
    let mut sim = Sim::new("normal");
    let player = sim.join(Capabilities::default(), Link { bytes_per_second: 200_000, ..LAN });
    let subscription = sim[player].session.subscribe(ball([0; 3], 128)).unwrap();
    for jump in 1..=200 {
        sim[player].session.resubscribe(subscription, ball([jump * 1000, 0, 0], 128)).unwrap();
        (0..2).for_each(|_| _ = sim.step());
    }
    let (wasted, last) = (sim[player].bytes[1], ball([-1000, 0, 0], 64));
    sim[player].session.resubscribe(subscription, last).unwrap();
    sim.settle();
    sim.assert_holds(player, &[last]);
    let fresh = viewer(&mut sim, last);
    assert!(sim[player].bytes[1] - wasted < sim[fresh].bytes[1] + 32_000);
}

#[test]
fn small_client_gets_the_nearest_chunks_and_then_silence() {
    let mut sim = Sim::new("normal");
    let capabilities = Capabilities { memory_bytes: Some(8 << 10), ..Capabilities::default() };
    let player = sim.join(capabilities, LAN);
    let subscription = sim[player].session.subscribe(ball([0, -40, 0], 256)).unwrap();
    for centre in [[0, -40, 0], [32, -40, 0], [500, -40, 0]] {
        sim[player].session.resubscribe(subscription, ball(centre, 256)).unwrap();
        sim.settle();
        assert_eq!(sim[player].session.ready(), Some(Coverage::Trimmed));
        sim.assert_agrees(player);
        let (held, home) = (sim.held(player), Pos::from(centre).chunk());
        let distance =
            |pos: ChunkPos| (pos - home).to_array().map(|it| it * it).iter().sum::<i64>();
        let furthest = held.iter().copied().map(distance).max().unwrap();
        let around = ChunkBox::new(home - ChunkPos::splat(8), home + ChunkPos::splat(9)).iter();
        assert!(
            furthest > 0
                && around.filter(|&pos| distance(pos) < furthest).all(|pos| held.contains(&pos))
        );

        let bytes = sim[player].bytes;
        (0..1000).for_each(|_| _ = sim.step());
        assert_eq!(sim[player].bytes, bytes);
    }
}

#[test]
fn rejoining_sends_only_what_changed() {
    let (mut sim, area) = (Sim::new("normal"), ball([0; 3], 96));
    let player = viewer(&mut sim, area);
    let first = sim[player].bytes[1];
    sim.cut_power();
    set(&sim, AT, GLASS);
    sim[player].events.clear();
    sim.settle();
    sim.assert_holds(player, &[area]);
    let loaded = sim[player].events.iter().filter(|event| matches!(event, Event::Loaded(_)));
    assert!(loaded.eq([&Event::Loaded(AT.chunk().into())]));
    assert!(sim[player].bytes[1] - first < first * 3 / 100);
}

#[test]
fn another_world_or_an_older_copy_never_hits_the_replica() {
    let (mut sim, area) = (Sim::new("flat"), ball([0; 3], 1));
    let player = viewer(&mut sim, area);
    let copy = Server::open(sim.server.store.after_power_cut(), options(), "");
    let another = Options { random: Arc::new(|| 8), ..options() };
    set(&sim, AT, GLASS);
    for server in [copy, Server::open(MemoryStore::default(), another, "grid")] {
        sim.settle();
        let unanswered = sim[player].session.edit(&[Op::set(AT, 4u8)]).unwrap();
        sim.step();
        sim.replace_server(server);
        sim[player].events.clear();
        sim.settle();
        sim.assert_holds(player, &[area]);
        assert!(sim[player].events.contains(&Event::Connected { resumed: false }));
        let refusal = sim[player].answer(unanswered).unwrap().unwrap_err();
        assert_eq!((refusal.code, sim.server.world.version()), (ErrorCode::OutcomeUnknown, 0));
    }
}

/// Stone with a hole in every chunk, but the chunk at the origin can't be made.
struct Flawed;

impl Generator for Flawed {
    fn uniform(&self, _: ChunkBox) -> Option<MaterialId> {
        None
    }

    fn generate(&self, chunk: ChunkPos) -> Result<Dense, GenerateError> {
        let voxels = Dense::from_fn(|cell| (cell.index() != 0).into());
        (chunk != ChunkPos::default()).then_some(voxels).ok_or(GenerateError("flawed".into()))
    }

    fn surface(&self, _: i64, _: i64) -> i64 {
        0
    }
}

#[test]
fn chunk_that_fails_is_reported_and_the_others_arrive() {
    let flawed = Options { generators: Arc::new(|_, _, _| Ok((Arc::new(Flawed), 1))), ..options() };
    let mut sim = Sim::with(0, flawed, "flawed");
    let player = viewer(&mut sim, ball([0; 3], 1));
    sim.assert_agrees(player);
    let (session, origin) = (&sim[player].session, ChunkPos::default());
    assert_eq!(session.replica().held().count(), 26);
    assert_eq!(session.get(0, Pos::default()), Err(ReadError::Damaged(origin)));
    assert!(sim[player].events.contains(&Event::Failed(origin.into(), ErrorCode::Corrupt)));
}
