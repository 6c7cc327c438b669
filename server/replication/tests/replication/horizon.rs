//! Views with several levels of detail: their order, their changes, and the server under strain.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex};

use voxhold_client_core::{
    Area, Cache, Capabilities, ChunkSet, Coverage, Event, Horizon, MemoryReplica, WorldInfo,
};
use voxhold_proto::Region;
use voxhold_replication::Hub;
use voxhold_voxel::lod::LodPos;
use voxhold_voxel::{Chunk, Pos, VoxelBox};
use voxhold_world::{Edit, Op};

use crate::link::{LAN, Link};
use crate::player::Player;
use crate::sim::Sim;
use crate::streaming::viewer;

const SLOW: Link = Link { bytes_per_second: 300_000, ..LAN };

pub fn horizon(centre: [i64; 3], detail: u32, radius: u32) -> Area {
    Horizon { centre: centre.into(), detail, radius }.into()
}

/// Keeps everything, for a simulation that has only one world.
#[derive(Debug, Default)]
struct Hoard(Mutex<BTreeMap<Region, BTreeMap<u8, Chunk>>>);

impl Cache for Hoard {
    fn enter(&self, _: &WorldInfo) {}

    fn put(&self, pos: LodPos, chunk: &Chunk) {
        let ChunkSet { region, mask } = pos.into();
        let mut regions = self.0.lock().unwrap();
        regions.entry(region).or_default().insert(mask.ilog2() as u8, chunk.folded().unwrap());
    }

    fn read(&self, region: Region) -> Vec<(u8, Chunk)> {
        self.0.lock().unwrap().get(&region).cloned().unwrap_or_default().into_iter().collect()
    }
}

/// Connects a new player that has a cache.
pub fn cached(sim: &mut Sim, capabilities: Capabilities, link: Link) -> usize {
    let (index, replica) =
        (sim.players.len(), MemoryReplica::with_cache(Arc::new(Hoard::default())));
    sim.players.push(Player::with(index as u8, capabilities, link, replica));
    sim[index].connect();
    index
}

/// Checks that the player holds each part of `area` at the level that it calls for, or a finer one.
#[track_caller]
pub fn assert_tiles(sim: &Sim, player: usize, area: Area) {
    fn is_filled(replica: &MemoryReplica, pos: LodPos) -> bool {
        replica.lod(pos).is_some()
            || pos.level > 0 && pos.children().into_iter().all(|child| is_filled(replica, child))
    }
    for pos in area.sets().flat_map(ChunkSet::lods) {
        assert!(is_filled(sim[player].session.replica(), pos), "a hole at {pos}");
    }
}

fn held(sim: &Sim, player: usize) -> BTreeSet<LodPos> {
    sim[player].session.replica().lods().map(|(pos, _)| pos).collect()
}

fn fill(sim: &Sim, area: VoxelBox, block: u32) {
    sim.server.world.edit(Edit::new(vec![Op::fill(area, block)])).unwrap();
}

#[test]
fn horizon_arrives_with_nothing_coarser_where_finer_is_held() {
    let (mut sim, area) = (Sim::new("flat"), horizon([0; 3], 64, 2048));
    let player = viewer(&mut sim, area);
    sim.assert_agrees(player);
    assert_eq!(held(&sim, player), area.sets().flat_map(ChunkSet::lods).collect());

    let far = LodPos::containing(2, Pos::new(300, -1, 0));
    assert!(held(&sim, player).contains(&far));
    sim[player].session.subscribe(far.voxels().into()).unwrap();
    sim.settle();
    assert!(!held(&sim, player).contains(&far));
    assert_tiles(&sim, player, area);
}

#[test]
fn ground_is_drawn_exactly_once_at_every_moment_of_a_journey() {
    let mut sim = Sim::new("flat");
    let player = sim.join(Capabilities::default(), Link { bytes_per_second: 20_000, ..LAN });
    let view = sim[player].session.subscribe(horizon([0; 3], 32, 1024)).unwrap();
    sim.settle();
    let probes: Vec<_> = (-8..8).map(|step| Pos::new(step * 37, -1, step % 3 * 50)).collect();
    let mut seen = 0;
    for (x, steps) in [(40, 30), (90, 5), (-300, 25), (300, 40), (0, 3), (500, 200)] {
        sim[player].session.resubscribe(view, horizon([x, 0, 0], 32, 1024)).unwrap();
        for step in 0..steps {
            if step == 12 {
                sim.reconnect(player);
            }
            sim.step();
            if std::mem::replace(&mut seen, sim[player].events.len()) < seen {
                let drawn = sim[player].session.drawn();
                for &probe in &probes {
                    let over = drawn.iter().filter(|pos| pos.voxels().contains(probe));
                    assert_eq!(over.count(), 1, "at {probe}, on the way to {x}");
                }
            }
        }
    }
    sim.settle();
    let held = held(&sim, player);
    assert!(held.iter().all(|pos| (pos.level + 1..9).all(|up| !held.contains(&pos.ancestor(up)))));
    assert_tiles(&sim, player, horizon([500, 0, 0], 32, 1024));
}

#[test]
fn pacing_over_a_chunk_border_costs_next_to_nothing() {
    let mut sim = Sim::new("flat");
    let player = sim.join(Capabilities::default(), LAN);
    let view = sim[player].session.subscribe(horizon([0; 3], 64, 512)).unwrap();
    sim.settle();
    let costs = [-1, 0, -1, 0].map(|x| {
        let before = sim[player].bytes[1];
        sim[player].session.resubscribe(view, horizon([x, 0, 0], 64, 512)).unwrap();
        sim.settle();
        sim[player].bytes[1] - before
    });
    assert!(costs[0] > 100 && costs[1..].iter().all(|&bytes| bytes < 16), "{costs:?}");
}

#[test]
fn near_comes_before_far_and_ahead_before_behind() {
    let mut sim = Sim::new("normal");
    let player = sim.join(Capabilities::default(), SLOW);
    sim[player].session.subscribe(horizon([0; 3], 64, 512)).unwrap();
    sim[player].session.face([-1.0, 0.0, 0.0]);
    sim[player].session.face([1.0, 0.0, 0.1]);
    sim.settle();
    let arrival = |level, x| {
        let ground = ChunkSet::from(LodPos::containing(level, Pos::new(x, -1, 0)));
        let brings = |it: &ChunkSet| it.region == ground.region && it.mask & ground.mask != 0;
        let mut events = sim[player].events.iter();
        events
            .position(|event| matches!(event, Event::Loaded(it) | Event::Coarse(it) if brings(it)))
            .unwrap()
    };
    assert!([arrival(0, 0), arrival(0, -60), arrival(2, 300), arrival(2, -250)].is_sorted());
}

#[test]
fn tower_cleared_under_a_far_watcher_or_an_absent_one_is_gone_at_every_level() {
    let mut sim = Sim::new("flat");
    let tower = VoxelBox::new(Pos::new(0, 0, 0), Pos::new(2, 500, 2));
    let players = [300, 1500, 6000].map(|x| viewer(&mut sim, horizon([x, 0, 0], 32, 8192)));
    let sees_it = |sim: &Sim, player: usize| {
        let (session, at) = (&sim[player].session, Pos::new(0, 200, 0));
        session.drawn().into_iter().filter(|pos| pos.voxels().contains(at)).any(|pos| {
            session.lod(pos).unwrap().channels()[0].get(at.map(|it| it >> pos.level).cell())
                == Ok(30)
        })
    };
    fill(&sim, tower, 30);
    sim.settle();
    assert!(players.iter().all(|&player| sees_it(&sim, player)));

    sim.players[players[1]].disconnect(&mut sim.server.hub);
    fill(&sim, tower, 0);
    sim.settle();
    assert_eq!(players.map(|player| sees_it(&sim, player)), [false, true, false]);
    sim.cut_power();
    sim.settle();
    assert!(!sees_it(&sim, players[1]));
    players.into_iter().for_each(|player| sim.assert_agrees(player));
}

#[test]
fn returning_with_a_cache_sends_only_what_changed() {
    let (mut sim, home) = (Sim::new("normal"), horizon([0; 3], 32, 256));
    let player = cached(&mut sim, Capabilities::default(), LAN);
    let view = sim[player].session.subscribe(home).unwrap();
    sim.settle();
    let first = sim[player].bytes[1];
    sim[player].session.resubscribe(view, horizon([0, 9999, 0], 32, 256)).unwrap();
    sim.settle();
    fill(&sim, VoxelBox::new(Pos::new(200, 0, 0), Pos::new(240, 90, 9)), 30);
    let before = sim[player].bytes[1];
    sim[player].session.resubscribe(view, home).unwrap();
    sim.settle();
    sim.assert_agrees(player);
    assert_tiles(&sim, player, home);
    assert!(sim[player].bytes[1] - before < first / 10);
}

#[test]
fn horizons_draw_in_under_strain_and_recover_while_clients_share_the_server() {
    let mut sim = Sim::new("flat");
    let options = voxhold_replication::Options { busy_clients: 3, ..Default::default() };
    sim.server.hub = Hub::new(sim.server.world.clone(), options);
    sim.server.ticks_per_job = 8;
    let areas = [0, 1, 2, 3].map(|place| horizon([place * 100_000, 0, 0], 64, 4096));
    let players = areas.map(|area| {
        let player = sim.join(Capabilities::default(), LAN);
        sim[player].session.subscribe(area).unwrap();
        player
    });
    let is = |sim: &Sim, player: usize, coverage| sim[player].session.ready() == Some(coverage);
    sim.run_until(|sim| players.iter().any(|&player| is(sim, player, Coverage::Trimmed)));
    let counts = players.map(|player| sim[player].session.drawn().len());
    assert!(counts.iter().min().unwrap() * 3 > counts.iter().max().unwrap() * 2, "{counts:?}");

    sim.server.ticks_per_job = 0;
    sim.settle();
    for (player, area) in players.into_iter().zip(areas) {
        assert!(is(&sim, player, Coverage::Whole));
        assert_tiles(&sim, player, area);
    }
}
