//! Matter is counted in planks, as voxels, belongings and dropped items. No rule here makes any.

use fastrand::Rng;
use voxhold_game::Role::Builder;
use voxhold_game::limits::{ACTION_BURST, ACTIONS_PER_TICK};
use voxhold_player::PlayEvent;
use voxhold_rules::message::{Action, ToServer};
use voxhold_rules::motion::Input;
use voxhold_rules::{GRID, Mode};
use voxhold_store::Fault;
use voxhold_voxel::{Answer, Filter, Query};
use voxhold_world::WorldSpec;

use crate::rig::{Rig, load};

const CONTENT: &str = r#"{"built_in": false,
  "blocks": [{"name": "log", "hardness": 0.1}, {"name": "planks", "hardness": 0}, {"name": "stone", "unbreakable": true}],
  "items": [{"name": "planks", "stack": 5}],
  "recipes": [{"makes": "planks", "count": 4, "ingredients": ["log"]}]}"#;
const NAMES: [&str; 3] = ["ann", "bob", "cat"];

fn join_all(rig: &mut Rig) {
    NAMES.into_iter().for_each(|name| _ = rig.join(name, 1, Builder));
}

fn matter(rig: &Rig) -> u64 {
    let weight = |name: &str| {
        [("log", 4), ("planks", 1)].iter().find(|known| known.0 == name).map_or(0, |known| known.1)
    };
    let (world, area) = (rig.game.world(), "-32,-32,-32:32,32,32".parse().unwrap());
    let (Answer::Histogram(counts), _) =
        world.query(0, &Query::Histogram { area, filter: Filter::Any }).unwrap()
    else {
        unreachable!()
    };
    let placed = counts
        .iter()
        .map(|(&id, &count)| weight(&world.material(id as u32).unwrap().name) * count as u64);
    let held = NAMES.iter().flat_map(|name| rig.game.inventory(name).unwrap().iter());
    let held = held.map(|(_, stack)| weight(&stack.item) * u64::from(stack.count));
    let dropped = rig.dropped().into_iter().map(|(item, count)| weight(&item) * u64::from(count));
    placed.chain(held).chain(dropped).sum()
}

/// Leaves twice on one connection, and joins again when only the first leave has been written.
fn rejoin_around_a_flush(rig: &mut Rig, who: usize, between: Action) {
    let (id, flushes) = (rig.clients[who].id, std::mem::replace(&mut rig.flushes, false));
    // Enough ticks to afford three joins.
    (0..ACTION_BURST / ACTIONS_PER_TICK).for_each(|_| _ = rig.game.tick());
    rig.rejoin(who);
    rig.game.world().flush();
    rig.game.handle(id, ToServer::Act(u64::MAX, between));
    rig.game.handle(id, ToServer::Join("other".into()));
    rig.exchange();
    rig.rejoin(who);
    (0..3).for_each(|_| rig.exchange());
    rig.flushes = flushes;
}

#[test]
fn rejoining_on_one_connection_never_reads_an_old_inventory() {
    let mut rig = Rig::new(Mode::Survival);
    let ann = rig.join("ann", 1, Builder);
    rig.admin("/give diamond ann");
    rejoin_around_a_flush(&mut rig, ann, Action::Drop { slot: 0, count: 1 });
    assert_eq!((rig.count(ann, "diamond"), rig.dropped()), (0, vec![("diamond".into(), 1)]));
}

/// One player's turn. They all work the same few voxels, so that they race.
fn play(rig: &mut Rig, rng: &mut Rng) {
    let who = rng.usize(..rig.clients.len());
    let (at, count) = ([rng.i64(-2..3), rng.i64(0..2), rng.i64(-2..3)], rng.u16(1..3));
    let filled: Vec<u8> =
        rig.clients[who].player.inventory().iter().map(|(slot, _)| slot).collect();
    let slot = rng.choice(filled).unwrap_or(0);
    let actions = match rng.u8(..13) {
        0..3 => vec![
            Action::StartMining { at, slot: 0 },
            Action::FinishMining { vein: rng.u8(..4) == 0 },
        ],
        3..7 => vec![Action::Place { at, slot }],
        7 => vec![
            Action::Move { from: slot, to: GRID.start, count },
            Action::Craft { table: None, times: 1 },
        ],
        8 => vec![Action::Move { from: slot, to: rng.u8(..9), count }],
        9 => vec![Action::Drop { slot, count }],
        10 => {
            rig.clients[who].input =
                Input { heading: [rng.i8(..), rng.i8(..)], ..Input::default() };
            vec![]
        }
        11 => {
            rejoin_around_a_flush(rig, who, Action::Drop { slot, count });
            vec![]
        }
        _ => {
            rig.leave(who);
            let gone = NAMES.into_iter().find(|name| rig.game.inventory(name).is_none());
            rig.join(gone.unwrap(), 1, Builder);
            vec![]
        }
    };
    actions.into_iter().for_each(|action| _ = rig.send(who, action));
}

#[test]
fn items_are_conserved_under_random_play_with_crashes() {
    let library = load(&[("all.json", CONTENT.as_bytes())]).unwrap();
    let (mut commits, mut unknown) = (0, 0);
    for seed in 0..6 {
        let mut rig = Rig::with(WorldSpec::new("main", "void"), Mode::Survival, library.clone());
        for fill in
            ["-5,-1,-5:6,20,6 stone", "-3,0,-3:4,19,4 air", "-2,0,-2:3,2,3 log", "0,0,0:1,2,1 air"]
        {
            rig.admin(&format!("/fill {fill}"));
        }
        join_all(&mut rig);
        let (mut rng, total) = (Rng::with_seed(seed), matter(&rig));
        assert_eq!(total, 48 * 4);
        for step in 0..800 {
            rig.flushes = rng.u8(..4) == 0;
            play(&mut rig, &mut rng);
            rig.ticks(rng.u32(..3));
            let events = rig.clients.iter_mut().flat_map(|client| client.events.drain(..));
            let is_unknown = |event: &PlayEvent| matches!(event, PlayEvent::Answered(_, Err(why)) if why.message.contains("may or may not"));
            unknown += events.filter(is_unknown).count();
            match rng.u8(..100) {
                0..3 => rig
                    .store
                    .fail([Fault::Write, Fault::Sync, Fault::Report][rng.usize(..3)], rng.u32(..2)),
                3..5 => rig.store.set_full(rng.u8(..4) == 0),
                5..7 => _ = rig.worlds.checkpoint(),
                7..11 => {
                    rig = rig.after_power_cut();
                    join_all(&mut rig);
                    assert_eq!(matter(&rig), total, "after a crash at step {step} of seed {seed}");
                }
                11..20
                    if rig.worlds.maintain().is_ok() && rig.worlds.store().writable().is_ok() =>
                {
                    assert_eq!(matter(&rig), total, "at step {step} of seed {seed}");
                }
                _ => {}
            }
        }
        commits += rig.game.world().version();
    }
    assert!(
        commits > 300 && unknown > 5,
        "the play was too tame: {commits} commits, {unknown} unknown"
    );
}
