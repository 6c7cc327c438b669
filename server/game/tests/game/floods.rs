use voxhold_game::{Output, Rights, Role, limits};
use voxhold_rules::Mode;
use voxhold_rules::limits::CONTENT_PART_BYTES;
use voxhold_rules::message::{self, ToClient, ToServer};

use crate::rig::Rig;

const VIEWER: Rights = Rights { author: 1, role: Role::Viewer };

fn drained(rig: &mut Rig) -> Output {
    let mut last = Output::default();
    rig.game.drain(|_, output| last = output);
    last
}

fn count(rig: &mut Rig, wanted: impl Fn(&ToClient) -> bool) -> u32 {
    let output = drained(rig);
    let mut rest = &output.reliable[..];
    std::iter::from_fn(|| message::read(&mut rest).flatten()).filter(wanted).count() as u32
}

#[test]
fn joins_are_charged_to_the_connection() {
    let mut rig = Rig::new(Mode::Creative);
    let (client, joined) =
        (rig.game.connect(VIEWER), |to: &ToClient| matches!(to, ToClient::Joined { .. }));
    (0..100).for_each(|_| rig.game.handle(client, ToServer::Join("vic".into())));
    assert_eq!(count(&mut rig, joined), limits::ACTION_BURST / limits::JOIN_COST);
    (0..limits::JOIN_COST / limits::ACTIONS_PER_TICK).for_each(|_| _ = rig.game.tick());
    (0..100).for_each(|_| rig.game.handle(client, ToServer::Join("vic".into())));
    assert_eq!(count(&mut rig, joined), 1);
}

#[test]
fn content_past_the_allowance_waits_for_a_tick() {
    let mut rig = Rig::new(Mode::Creative);
    let (client, part) =
        (rig.game.connect(VIEWER), |to: &ToClient| matches!(to, ToClient::Content { .. }));
    (0..1000).for_each(|_| rig.game.handle(client, ToServer::Content(0)));
    assert_eq!(count(&mut rig, part), limits::ACTION_BURST - limits::ACTION_RESERVE);
    (0..2).for_each(|_| _ = rig.game.tick());
    assert_eq!(count(&mut rig, part), 1);
}

#[test]
fn client_is_dropped_when_too_much_waits_for_it() {
    let mut rig = Rig::new(Mode::Creative);
    let client = rig.game.connect(VIEWER);
    rig.game.handle(client, ToServer::Join("vic".into()));
    let part_bytes = rig.game.library().content().to_bytes().len().min(CONTENT_PART_BYTES);
    for _ in 0..=limits::BACKLOG_BYTES / part_bytes {
        rig.game.handle(client, ToServer::Content(0));
        rig.game.tick();
    }
    let output = drained(&mut rig);
    assert!(output.is_flooded && output.reliable.is_empty() && rig.game.players().is_empty());
}
