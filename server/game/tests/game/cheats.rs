use voxhold_game::Role::{Builder, Viewer};
use voxhold_player::PlayEvent;
use voxhold_rules::Mode;
use voxhold_rules::message::{Action, ToServer};
use voxhold_rules::motion::Input;
use voxhold_voxel::Pos;
use voxhold_world::{Edit, Op};

use crate::rig::{Rig, refused};

#[test]
fn client_that_steps_too_fast_goes_no_further_and_is_put_back() {
    let mut rig = Rig::new(Mode::Survival);
    let (honest, hasty) = (rig.join("honest", 1, Builder), rig.join("hasty", 2, Builder));
    let run = Input { heading: [127, 0], fly: true, ..Input::default() };
    rig.clients.iter_mut().for_each(|client| client.input = run);
    for _ in 0..60 {
        let mirror = rig.mirror();
        (0..4).for_each(|_| _ = rig.clients[hasty].player.step(run, &mirror));
        rig.ticks(1);
    }
    let at = |rig: &Rig, who: usize| {
        rig.game.entity(rig.clients[who].player.entity().unwrap()).unwrap().at
    };
    assert_eq!((at(&rig, hasty), at(&rig, honest).voxel()), (at(&rig, honest), Pos::new(13, 0, 0)));
    assert!(rig.clients[hasty].events.contains(&PlayEvent::Corrected));
    assert!(rig.clients[hasty].player.body().at.voxel().x <= 14);
    rig.game.handle(
        rig.clients[hasty].id,
        ToServer::Inputs { first: u64::MAX, inputs: vec![run; 999] },
    );
    rig.ticks(1);
    assert_eq!(at(&rig, hasty), at(&rig, honest));
}

#[test]
fn silence_doesnt_hold_a_player_in_the_air() {
    let mut rig = Rig::new(Mode::Survival);
    rig.join("ann", 1, Builder);
    rig.admin("/tp 0,20,0 ann");
    (0..60).for_each(|_| _ = rig.game.tick());
    rig.exchange();
    assert_eq!(rig.game.occupants(Pos::default()).unwrap().len(), 1);
}

#[test]
fn refused_actions_change_nothing() {
    let mut rig = Rig::new(Mode::Survival);
    let (ann, vic) = (rig.join("ann", 1, Builder), rig.join("vic", 2, Viewer));
    rig.admin("/give dirt 2 ann");
    let (version, inventory) = (rig.game.world().version(), rig.game.inventory("ann").cloned());
    rig.act(ann, Action::StartMining { at: [1, -1, 0], slot: 0 }).unwrap();
    for (who, action, cause) in [
        (ann, Action::FinishMining { vein: false }, "0.80 seconds more"),
        (ann, Action::FinishMining { vein: false }, "nothing is being mined"),
        (ann, Action::StartMining { at: [6, -1, 0], slot: 0 }, "out of reach"),
        (ann, Action::StartMining { at: [i64::MIN; 3], slot: 0 }, "out of reach"),
        (ann, Action::Place { at: [0, 0, 6], slot: 0 }, "out of reach"),
        (ann, Action::Place { at: [0, 1, 0], slot: 0 }, "in the way"),
        (ann, Action::Place { at: [1, -1, 0], slot: 0 }, "there is grass"),
        (ann, Action::Place { at: [2, 2, 0], slot: 0 }, "against"),
        (ann, Action::Place { at: [2, 0, 0], slot: 1 }, "empty"),
        (ann, Action::Craft { table: None, times: 1 }, "no recipe"),
        (ann, Action::Craft { table: Some([1, -1, 0]), times: 1 }, "no crafting table"),
        (ann, Action::Drop { slot: 0, count: 3 }, "so many"),
        (ann, Action::Move { from: 0, to: 200, count: 2 }, "slot"),
        (ann, Action::Say("/give diamond".into()), "role admin"),
        (vic, Action::StartMining { at: [1, -1, 0], slot: 0 }, "role builder"),
    ] {
        refused(rig.act(who, action), cause);
    }
    let edit = |author| {
        rig.game.world().edit(Edit { author, ..Edit::new(vec![Op::set(Pos::splat(9), 0)]) })
    };
    refused(edit(1), "only admins");
    edit(0).unwrap();
    assert_eq!(
        (rig.game.world().version(), rig.game.inventory("ann").cloned()),
        (version, inventory)
    );
}

#[test]
fn finishing_a_little_early_gains_nothing() {
    let mut rig = Rig::new(Mode::Survival);
    let ann = rig.join("ann", 1, Builder);
    rig.act(ann, Action::StartMining { at: [1, -1, 0], slot: 0 }).unwrap();
    rig.ticks(12);
    rig.send(ann, Action::FinishMining { vein: false });
    rig.act(ann, Action::StartMining { at: [2, -1, 0], slot: 0 }).unwrap();
    rig.ticks(3);
    assert_eq!(rig.block([1, -1, 0]), "grass");
    rig.ticks(9);
    assert_eq!(rig.block([1, -1, 0]), "air");
    refused(rig.act(ann, Action::FinishMining { vein: false }), "seconds more");
}
