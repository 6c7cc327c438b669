use voxhold_game::{Library, Role::Builder, Settings};
use voxhold_player::PlayEvent;
use voxhold_rules::Mode;
use voxhold_rules::motion::{Input, Look};
use voxhold_space::{Layout, Point, Run, SparseSet, Topology};
use voxhold_voxel::Pos;
use voxhold_world::{Pace, WorldSpec};

use crate::rig::{Rig, refused};

fn voxels(area: &str) -> SparseSet {
    Run::rows(area.parse().unwrap()).collect()
}

#[test]
fn blockers_and_attachments_are_durable_and_reach_players_in_view() {
    let mut rig = Rig::new(Mode::Creative);
    let (ann, near, far) = (rig.join("ann", 1, Builder), Pos::new(5, 0, 0), Pos::new(500, 0, 0));
    for (name, area) in [("wall", "3,0,-9:6,9,9"), ("post", "5,0,0:6,1,1")] {
        rig.game.set_blocker(name, area.parse().ok()).unwrap().wait().unwrap();
    }
    for at in [near, far] {
        rig.game.attach(1, at, "sign", Some(b"hello".into())).unwrap().wait().unwrap();
    }
    rig.clients[ann].input = Input::default().towards(1.0, 0.0);
    rig.ticks(40);
    assert_eq!(rig.clients[ann].player.body().at.voxel().x, 2);
    assert!(!rig.clients[ann].events.contains(&PlayEvent::Corrected));
    let in_view = |rig: &Rig| {
        Vec::from_iter(rig.clients[ann].player.surroundings().attachments.keys().map(|key| key.0))
    };
    assert_eq!(in_view(&rig), [near]);
    rig.admin("/tp 480,0,0 ann");
    assert_eq!(in_view(&rig), [far]);
    rig.game.attach(1, far, "sign", None).unwrap().wait().unwrap();
    rig.ticks(1);
    assert_eq!(in_view(&rig), []);

    let after = rig.after_power_cut().game;
    assert_eq!(
        after.attachments(near).chain(after.attachments(far)).collect::<Vec<_>>(),
        [("sign", &b"hello"[..])]
    );
    assert_eq!([near, Pos::new(3, 0, 0), far].map(|at| after.blocked(at).unwrap()), [2, 1, 0]);
}

#[test]
fn sparse_voxel_in_use_is_not_removed_and_a_missing_one_takes_nothing() {
    let layout = Layout { sparse: true, topology: Topology::HexPointy, placement: None };
    let spec = WorldSpec {
        layout,
        bounds: "-99,-99,-99:99,99,99".parse().ok(),
        ..WorldSpec::new("main", "void")
    };
    let mut rig = Rig::with(spec, Mode::Creative, Library::built_in());
    let (game, at, one) = (&mut rig.game, Pos::new(7, 0, 7), voxels("7,0,7:8,1,8"));
    let floor = Topology::HexPointy.floor(at);
    _ = game.set_blocker("lid", "0,0,0:9,9,9".parse().ok()).unwrap();
    refused(game.blocked(at), "no voxel");
    refused(game.occupants(at), "no voxel");
    refused(game.spawn("crate", floor, vec![]), "no voxel");
    refused(game.attach(0, at, "sign", Some(vec![])).map(drop), "no voxel");

    game.world().add_voxels(0, &one).unwrap();
    assert_eq!(game.blocked(at).unwrap(), 1);
    let id = game.spawn("crate", floor, vec![]).unwrap();
    _ = game.attach(0, at, "sign", Some(vec![])).unwrap();
    refused(game.remove_voxels(0, &one), "an occupant");
    game.despawn(id).unwrap();
    refused(game.remove_voxels(0, &one), "the blocker \"lid\"");
    _ = game.set_blocker("lid", None).unwrap();
    refused(game.remove_voxels(0, &one), "the attachment \"sign\"");
    _ = game.attach(0, at, "sign", None).unwrap();
    assert_eq!(game.remove_voxels(0, &one).unwrap(), 1);

    game.world().add_voxels(0, &voxels("20,4,-3:26,8,3")).unwrap();
    let ann = rig.join("ann", 1, Builder);
    rig.say(ann, "/tp 22,5,0").unwrap();
    rig.clients[ann].input = Input::default().towards(1.0, 0.0);
    rig.ticks(60);
    assert_eq!(Topology::HexPointy.voxel_of(rig.clients[ann].player.body().at), Pos::new(25, 4, 0));
}

#[test]
fn full_voxel_takes_no_more_and_an_application_moves_its_own_entities() {
    let mut rig = Rig::new(Mode::Creative);
    _ = rig
        .game
        .configure(Settings { capacity: 1.try_into().ok(), ..Settings::default() })
        .unwrap();
    let post = Point::floor_of(Pos::new(3, 0, 0));
    let id = rig.game.spawn("guard", post, vec![1]).unwrap();
    refused(rig.game.spawn("guard", post, vec![]), "is full");
    let (ann, bob) = (rig.join("ann", 1, Builder), rig.join("bob", 1, Builder));
    assert_ne!(rig.clients[ann].player.body().at, rig.clients[bob].player.body().at);
    rig.leave(bob);
    rig.clients[ann].input = Input::default().towards(1.0, 0.0);
    rig.ticks(40);
    assert_eq!(
        rig.game.occupants(Pos::new(2, 0, 0)).unwrap(),
        [rig.clients[ann].player.entity().unwrap()]
    );

    let goal = post + Point::new(0, 0, 5000);
    rig.game.on_tick(move |game| {
        game.move_entity(id, goal, Look::default()).map_or(Pace::Tick, |()| Pace::Sleep)
    });
    rig.ticks(2);
    assert_eq!(rig.clients[ann].player.surroundings().entities[&id].entity.at, goal);
    rig.leave(ann);
    assert_eq!(rig.ticks(2), Pace::Sleep);
}
