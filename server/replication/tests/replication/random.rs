//! Seeded runs of everything at once. `VOXHOLD_SEEDS=FROM..TO` replays one seed or tries more.

use std::time::Duration;

use voxhold_client_core::{Area, Capabilities, Coverage, Op, RequestId, Subscription};
use voxhold_voxel::{Channel, Class, Dense, Filter, Material, Pos, VoxelBox};
use voxhold_world::{Edit, Options};

use crate::horizon::{assert_tiles, cached, horizon};
use crate::link::Link;
use crate::sim::{Sim, options};

const PLAYERS: usize = 4;
const STEPS: usize = 400;

/// What the test remembers of a player.
struct Script {
    areas: [(Subscription, Area); 2],
    /// Edits that each count one voxel up from the number before. All succeed only if all apply
    /// once and in order.
    counting: Vec<RequestId>,
}

#[test]
fn every_replica_ends_equal_to_the_server() {
    let seeds = std::env::var("VOXHOLD_SEEDS").unwrap_or("0..12".into());
    let (from, to) = seeds.split_once("..").expect("VOXHOLD_SEEDS is FROM..TO");
    for seed in from.parse().unwrap()..to.parse().unwrap() {
        println!("seed {seed}");
        run(seed);
    }
}

#[test]
fn run_replays_from_its_seed() {
    assert_eq!(run(100), run(100));
}

/// Returns the bytes that each player was sent.
fn run(seed: u64) -> Vec<[usize; 2]> {
    let residency_bytes = if seed.is_multiple_of(3) { 64 << 10 } else { 64 << 20 };
    let mut sim = Sim::with(seed, Options { residency_bytes, ..options() }, "normal");
    let mut scripts: Vec<Script> = (0..PLAYERS).map(|_| join(&mut sim)).collect();
    for _ in 0..STEPS {
        let player = sim.rng.usize(..PLAYERS);
        act(&mut sim, player, &mut scripts[player]);
        sim.step();
    }
    sim.players.iter_mut().for_each(|player| player.reading = true);
    sim.settle();

    for (player, Script { areas, counting }) in scripts.iter().enumerate() {
        match sim[player].session.ready() {
            Some(Coverage::Trimmed) => sim.assert_agrees(player),
            _ if areas[0].1.horizon().is_some() => {
                sim.assert_agrees(player);
                assert_tiles(&sim, player, areas[0].1);
            }
            _ => sim.assert_holds(player, &areas.map(|(_, area)| area)),
        }
        counting.iter().for_each(|&edit| _ = sim[player].answer(edit).unwrap().unwrap());
        assert_eq!(sim.server.world.get(1, counter(player)).unwrap().value, counting.len() as u128);
    }
    sim.players.iter().map(|player| player.bytes).collect()
}

fn join(sim: &mut Sim) -> Script {
    let rng = &mut sim.rng;
    let capabilities = Capabilities {
        memory_bytes: (rng.u8(..3) == 0).then(|| rng.u64(2_000..60_000)),
        max_frame_bytes: 1 << rng.u8(10..18),
        compact: rng.u8(..6) != 0,
        zstd: rng.bool(),
        material_names: rng.bool(),
        forgetful: rng.u8(..4) == 0,
        ..Capabilities::default()
    };
    let link = Link {
        delay: Duration::from_millis(rng.u64(1..60)),
        loss: rng.f32() / 10.0,
        bytes_per_second: 100_000 << rng.u8(..8),
        one_stream: rng.u8(..4) == 0,
    };
    let player =
        if rng.bool() { cached(sim, capabilities, link) } else { sim.join(capabilities, link) };
    let areas = [0, 1].map(|slot| {
        let area = area(&mut sim.rng, player, slot);
        (sim[player].session.subscribe(area).unwrap(), area)
    });
    Script { areas, counting: Vec::new() }
}

fn act(sim: &mut Sim, player: usize, script: &mut Script) {
    let world = sim.server.world.clone();
    let Sim { rng, players, .. } = sim;
    let (session, count) = (&mut players[player].session, world.material_count());
    let block = if rng.bool() { count - 1 } else { rng.u32(..count) };
    match rng.u16(..400) {
        0..100 => {
            let at = place(rng);
            let mut near = || at + [(); 3].map(|()| rng.i64(..).rem_euclid(20)).into();
            let ops: Vec<_> = (0..1 << (block % 10)).map(|_| Op::set(near(), block)).collect();
            session.edit(&ops).unwrap();
        }
        100..120 => _ = session.edit(&[Op::fill(cuboid(rng, 48), block)]).unwrap(),
        120..130 => _ = session.edit(&[Op::set(place(rng), block).expecting(1u8)]).unwrap(),
        130..160 => {
            let before = script.counting.len() as u64;
            let op = Op::set(counter(player), before + 1).on_channel(1).expecting(before);
            script.counting.push(session.edit(&[op]).unwrap());
        }
        160..176 => {
            let slot = rng.usize(..2);
            let (subscription, moved) = &mut script.areas[slot];
            *moved = area(rng, player, slot);
            session.resubscribe(*subscription, *moved).unwrap();
        }
        176..182 => session.resync(place(rng).chunk()),
        182..186 => {
            let voxels = Dense::from_fn(|_| rng.u32(..block % 3 + 1).into());
            let chunk = place(rng).chunk();
            let put = voxhold_world::Op::Put {
                channel: 0,
                chunk,
                voxels: Channel::from_dense(voxels),
                filter: Filter::Any,
            };
            world.submit(Edit::new(vec![put]), |outcome| _ = outcome.unwrap());
        }
        186..192 => {
            let name = format!("made{count}");
            world
                .define(&[Material { name, color: [count as u8; 3], class: Class::Solid }])
                .unwrap();
        }
        192..202 => players[player].reading = rng.u8(..3) != 0,
        202..208 => sim.reconnect(player),
        208..212 => sim.server.worlds.maintain().unwrap(),
        212 => sim.server.worlds.checkpoint().unwrap(),
        213 => sim.cut_power(),
        214..220 => session.face([(); 3].map(|()| rng.f32() - 0.5)),
        _ => {}
    }
}

fn counter(player: usize) -> Pos {
    Pos::new(player as i64, 0, 0)
}

/// Somewhere in the chunks around the origin, where eight regions meet.
fn place(rng: &mut fastrand::Rng) -> Pos {
    Pos::new(rng.i64(-64..48), rng.i64(-32..32), rng.i64(-64..48))
}

fn cuboid(rng: &mut fastrand::Rng, longest: i64) -> VoxelBox {
    let min = place(rng);
    VoxelBox::new(min, min + [(); 3].map(|()| rng.i64(1..longest)).into())
}

/// The first player watches from a distance, so that the edits fall on several of its levels.
fn area(rng: &mut fastrand::Rng, player: usize, slot: usize) -> Area {
    match rng.bool() {
        _ if (player, slot) == (0, 0) => horizon([rng.i64(-250..250), 100, 0], 32, rng.u32(..260)),
        true => Area::Box(cuboid(rng, 100)),
        false => Area::Around { centre: place(rng), radius: rng.u32(..40) },
    }
}
