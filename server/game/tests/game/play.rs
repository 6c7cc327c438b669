use voxhold_game::{Role::*, limits};
use voxhold_player::PlayEvent;
use voxhold_rules::message::Action;
use voxhold_rules::motion::Input;
use voxhold_rules::{GRID, Mode, Stack};
use voxhold_space::Point;
use voxhold_voxel::Pos;
use voxhold_world::Pace;

use crate::rig::{Rig, refused};

#[test]
fn player_mines_crafts_a_pickaxe_wears_it_and_keeps_it_all_through_a_crash() {
    let mut rig = Rig::new(Mode::Survival);
    let ann = rig.join("ann", 1, Builder);
    rig.admin("/fill 1,0,0:2,3,1 wood");
    rig.mine(ann, [1, 1, 0], 0, true).unwrap();
    rig.ticks(40);
    assert_eq!((rig.count(ann, "log"), rig.dropped()), (3, vec![]));

    let craft = |rig: &mut Rig, layout: &[(&str, u8)], table, times| {
        for &(item, place) in layout {
            let held =
                rig.clients[ann].player.inventory().iter().find(|(_, stack)| stack.item == item);
            let from = held.unwrap().0;
            rig.act(ann, Action::Move { from, to: GRID.start + place, count: times }).unwrap();
        }
        rig.act(ann, Action::Craft { table, times })
    };
    craft(&mut rig, &[("log", 4)], None, 3).unwrap();
    craft(&mut rig, &[0, 1, 3, 4].map(|place| ("planks", place)), None, 1).unwrap();
    craft(&mut rig, &[("planks", 0), ("planks", 3)], None, 1).unwrap();
    rig.act(ann, Action::Place { at: [2, 0, 0], slot: 1 }).unwrap();
    assert_eq!(rig.block([2, 0, 0]), "crafting_table");
    let pickaxe = [("planks", 0), ("planks", 1), ("planks", 2), ("stick", 4), ("stick", 7)];
    refused(craft(&mut rig, &pickaxe, None, 1), "needs a crafting table");
    let player = &rig.clients[ann].player;
    assert_eq!(player.inventory().preview(player.content(), true).unwrap().item, "wooden_pickaxe");
    craft(&mut rig, &[], Some([2, 0, 0]), 1).unwrap();

    rig.admin("/fill -4,0,-1:-1,3,2 stone");
    let ticks =
        |slot| rig.clients[ann].player.mining_ticks(Pos::new(-3, 1, 0), slot, &rig.mirror());
    assert_eq!((ticks(1), ticks(8)), (Some(25), Some(150)));
    rig.mine(ann, [-2, 0, -1], 8, false).unwrap();
    assert_eq!(rig.dropped(), [], "stone needs a pickaxe");
    rig.mine(ann, [-3, 1, 0], 1, true).unwrap();
    assert_eq!(rig.dropped().len(), 12);
    assert_eq!(rig.clients[ann].player.inventory().get(1).unwrap().wear, 12);

    let mut after = rig.after_power_cut();
    assert_eq!((after.dropped(), after.game.settings().mode), (rig.dropped(), Mode::Survival));
    after.join("Ann", 1, Builder);
    assert_eq!(after.clients[0].player.inventory(), rig.clients[ann].player.inventory());
    after.leave(0);
    after.join("ann", 2, Builder);
    assert_eq!(after.count(0, "wooden_pickaxe"), 0, "a name under another token is another player");
}

#[test]
fn tool_breaks_at_its_durability() {
    let mut rig = Rig::new(Mode::Survival);
    let ann = rig.join("ann", 1, Builder);
    rig.admin("/give wooden_shovel ann");
    for _ in 0..5 {
        assert_eq!(rig.count(ann, "wooden_shovel"), 1);
        rig.admin("/fill 2,0,-1:5,3,2 snow");
        rig.mine(ann, [3, 1, 0], 0, true).unwrap();
    }
    assert_eq!(rig.count(ann, "wooden_shovel"), 0);
}

#[test]
fn leaves_decay_only_once_their_last_log_is_gone() {
    let mut rig = Rig::new(Mode::Creative);
    let ann = rig.join("ann", 1, Builder);
    rig.admin("/fill 1,3,-1:4,5,2 leaves");
    rig.admin("/fill 2,2,0:3,4,1 log");
    for (y, left) in [(2, "leaves"), (3, "air")] {
        rig.mine(ann, [2, y, 0], 0, false).unwrap();
        rig.ticks(170);
        assert_eq!([rig.block([1, 3, -1]), rig.block([3, 4, 1])], [left; 2]);
    }
}

#[test]
fn items_fall_merge_follow_the_ground_and_despawn_and_then_the_game_sleeps() {
    let mut rig = Rig::new(Mode::Survival);
    assert_eq!(rig.ticks(1), Pace::Sleep);
    for (item, count) in [("dirt", 30), ("dirt", 30), ("dirt", 30), ("sand", 1)] {
        _ = rig
            .game
            .drop_item(Stack::new(item, count), Point::floor_of(Pos::new(0, 5, 0)))
            .unwrap();
    }
    assert_eq!(rig.ticks(30), Pace::Tick);
    assert_eq!(rig.dropped(), [("dirt".into(), 30), ("dirt".into(), 60), ("sand".into(), 1)]);
    rig.admin("/fill 0,-3,0:1,0,1 air");
    rig.ticks(30);
    assert_eq!(rig.after_power_cut().game.occupants(Pos::new(0, -3, 0)).unwrap().len(), 3);
    (0..limits::ITEM_LIFE_TICKS).for_each(|_| _ = rig.game.tick());
    assert_eq!((rig.ticks(1), rig.after_power_cut().dropped()), (Pace::Sleep, vec![]));
}

#[test]
fn oldest_items_make_way_at_the_cap() {
    let mut rig = Rig::new(Mode::Survival);
    for item in ["apple"].into_iter().chain(std::iter::repeat_n("dirt", limits::DROPPED_ITEMS)) {
        _ = rig.game.drop_item(Stack::new(item, 1), Point::default()).unwrap();
    }
    assert_eq!(rig.dropped(), vec![("dirt".into(), 1); limits::DROPPED_ITEMS]);
}

#[test]
fn prediction_is_exact_over_hills() {
    let spec = voxhold_world::WorldSpec {
        seed: Some(3),
        ..voxhold_world::WorldSpec::new("main", "normal")
    };
    let mut rig = Rig::with(spec, Mode::Survival, voxhold_game::Library::built_in());
    let (ann, mut rng) = (rig.join("ann", 1, Builder), fastrand::Rng::with_seed(1));
    rig.loss = 2;
    for _ in 0..40 {
        let input = Input {
            jump: rng.bool(),
            sprint: rng.bool(),
            sneak: rng.u8(..5) == 0,
            ..Input::default()
        };
        rig.clients[ann].input = input.towards(rng.f32(), rng.f32() - 0.3);
        rig.ticks(10);
    }
    assert!(rig.clients[ann].player.body().at.voxel().x > 5);
    assert!(!rig.clients[ann].events.contains(&PlayEvent::Corrected));
}

#[test]
fn viewers_end_up_with_the_entities_in_view_whatever_is_lost() {
    let (mut rig, mut rng) = (Rig::new(Mode::Creative), fastrand::Rng::with_seed(2));
    (0..4).for_each(|who| _ = rig.join(&format!("p{who}"), 1, Builder));
    rig.loss = 5;
    let mut seen_in_all = 0;
    for _ in 0..25 {
        for who in 0..4 {
            let [x, y, z] = [rng.i64(-70..70), rng.i64(0..90), rng.i64(-70..70)];
            _ = rig.game.drop_item(Stack::new("dirt", 1), Pos::new(z, y / 8, x).into()).unwrap();
            if rng.bool() {
                rig.say(who, &format!("/tp {x} {y} {z}")).unwrap();
            }
            rig.clients[who].input =
                Input { fly: true, sprint: true, ..Input::default() }.towards(rng.f32() - 0.5, 1.0);
        }
        rig.ticks(8);
        rig.clients.iter_mut().for_each(|client| client.input.heading = [0; 2]);
        rig.ticks(30);
        for client in &rig.clients {
            let own = rig.game.entity(client.player.entity().unwrap()).unwrap();
            let view = voxhold_rules::message::view_around(own.at.voxel().chunk()).voxels();
            let mut expected = Vec::new();
            rig.game.scan_box(
                voxhold_space::PointBox::new(view.min.into(), view.max.into()),
                |id, _, _| expected.push(id),
            );
            expected.sort_unstable();
            let seen: Vec<_> = client
                .player
                .surroundings()
                .entities
                .values()
                .map(|seen| seen.entity.clone())
                .collect();
            assert_eq!(
                seen,
                expected.into_iter().filter_map(|id| rig.game.entity(id)).collect::<Vec<_>>()
            );
            seen_in_all += seen.len();
        }
    }
    assert!(seen_in_all > 500);
}

#[test]
fn second_join_takes_over_even_before_the_first_is_saved() {
    let mut rig = Rig::new(Mode::Survival);
    rig.join("ann", 1, Builder);
    rig.admin("/give rock 5 ann");
    rig.admin("/tp 100, 0, -7 ann");
    rig.flushes = false;
    rig.send(0, Action::Drop { slot: 0, count: 2 });
    let (again, stranger) = (rig.join("ann", 1, Builder), rig.join("ANN", 2, Builder));
    assert_eq!(
        (rig.count(again, "stone"), rig.clients[again].player.body().at.voxel()),
        (3, Pos::new(100, 0, -7))
    );
    assert!(
        [0, stranger]
            .iter()
            .all(|&who| matches!(rig.clients[who].events.last(), Some(PlayEvent::Left(_))))
    );
}

#[test]
fn console_checks_roles_and_says_what_is_wrong() {
    let mut rig = Rig::new(Mode::Creative);
    let (ann, vic) = (rig.join("ann", 1, Builder), rig.join("vic", 2, Viewer));
    assert_eq!(rig.say(ann, " /GIVE 106  3").unwrap(), "Gave 3 apple to ann.");
    assert_eq!(rig.say(vic, "/items cobb").unwrap(), "cobblestone (29, cobble)");
    assert!(
        rig.say(ann, "/help").unwrap().contains("/fill")
            && !rig.say(vic, "/help").unwrap().contains("/fill")
    );
    rig.say(vic, "hello <b>").unwrap();
    assert!(
        rig.clients[ann]
            .events
            .contains(&PlayEvent::Chat { from: "vic".into(), text: "hello <b>".into() })
    );
    for (who, line, cause) in [
        (vic, "/give dirt", "role builder"),
        (ann, "/tp 0,9,0 vic", "role admin"),
        (ann, "/give unobtainium", "no item"),
        (ann, "/give dirt -1", "usage"),
        (ann, "/give dirt 60000", "room for only"),
        (ann, "/tp 1,2", "usage"),
        (ann, "/tp 9223372036854775807,0,0", "outside the world"),
        (ann, "/fill 0,0,0:999,999,999 stone", "limit"),
        (ann, "/fill 0,0,0:1,1,1 ston", "nearest are stone"),
        (ann, "/warp", "/help"),
        (ann, "a\u{1b}[2J", "control"),
    ] {
        refused(rig.say(who, line), cause);
    }
    assert!(
        (0..30).any(|_| rig.say(vic, "spam").is_err_and(|refusal| refusal.contains("slow down")))
    );
}
