//! Messages that break a limit or the protocol get a typed refusal and change nothing.

use std::time::Duration;

use voxhold_client_core::{Area, Capabilities, ErrorCode, Op};
use voxhold_proto::frame::{self, Deframer};
use voxhold_proto::message::client_message::Kind;
use voxhold_proto::message::{ClientMessage, Edit, Have, Hello, View, server_message};
use voxhold_proto::payload::stamps::{self, Stamp};
use voxhold_proto::{Region, limits};
use voxhold_replication::{ClientId, Hub};
use voxhold_voxel::{Pos, VoxelBox};

use crate::link::LAN;
use crate::sim::{Sim, ball};
use crate::streaming::viewer;

/// A client whose messages the test writes itself.
struct Raw(Hub, ClientId);

impl Raw {
    fn new(memory_bytes: u64) -> Self {
        let mut hub = Sim::new("flat").server.hub;
        let id = hub.join(&Hello { memory_bytes, ..Hello::default() }, 0).unwrap();
        Self(hub, id)
    }

    /// The code that ends the session, if one does.
    fn send(&mut self, request: u64, kind: impl Into<Option<Kind>>) -> Option<ErrorCode> {
        let message = ClientMessage { request, kind: kind.into() };
        self.0.handle_message(self.1, message, Duration::ZERO).err().map(|refusal| refusal.code)
    }

    fn refusals(&mut self) -> Vec<(u64, ErrorCode)> {
        let mut frames = Deframer::new(limits::SERVER_FRAME_BYTES);
        frames.push(&self.0.poll_live(self.1).unwrap());
        let messages = std::iter::from_fn(|| frames.pop().unwrap()).flat_map(frame::read_server);
        let refusals = messages.filter_map(|message| match message.kind? {
            server_message::Kind::Refused(refused) => Some((message.request, refused.code())),
            _ => None,
        });
        refusals.collect()
    }
}

fn view(area: Area) -> Kind {
    Kind::View(View { serial: 1, areas: vec![area.into()], facing: None })
}

#[test]
fn bad_edits_are_refused_and_leave_no_trace() {
    let (mut sim, area) = (Sim::new("flat"), ball([0; 3], 1));
    let player = viewer(&mut sim, area);
    let good = Op::set(Pos::default(), 5u8);
    for (bad, code) in [
        (Op::fill(VoxelBox::new(Pos::default(), Pos::splat(10_000)), 1u8), ErrorCode::TooLarge),
        (
            Op::fill(VoxelBox::new(Pos::splat(i64::MIN), Pos::splat(i64::MAX)), 1u8),
            ErrorCode::Invalid,
        ),
        (Op::fill(VoxelBox::default(), 1u8), ErrorCode::Invalid),
        (Op::set(Pos::splat(i64::MAX), 1u8), ErrorCode::Invalid),
        (Op::set(Pos::default(), 1_000_000u32), ErrorCode::Invalid),
        (good.on_channel(9), ErrorCode::Invalid),
    ] {
        let edit = sim[player].session.edit(&[good, bad]).unwrap();
        sim.settle();
        assert_eq!(sim[player].answer(edit).unwrap().unwrap_err().code, code, "{bad:?}");
    }
    sim.server.store.set_full(true);
    let edit = sim[player].session.edit(&[good]).unwrap();
    sim.settle();
    assert_eq!(sim[player].answer(edit).unwrap().unwrap_err().code, ErrorCode::Unavailable);
    assert_eq!(sim.server.world.version(), 0);
    sim.assert_holds(player, &[area]);
}

#[test]
fn core_holds_back_requests_that_the_server_would_refuse_as_too_many() {
    let mut sim = Sim::new("void");
    let player = sim.join(Capabilities::default(), LAN);
    let count = 3 * limits::REQUESTS_IN_FLIGHT as u64;
    for before in 0..count {
        let op = Op::set(Pos::default(), before + 1).on_channel(1).expecting(before);
        sim[player].session.edit(&[op]).unwrap();
    }
    sim.settle();
    assert_eq!(sim.server.world.version(), count);
}

#[test]
fn requests_past_a_limit_are_refused_and_the_session_goes_on() {
    let (mut raw, most) = (Raw::new(0), limits::REQUESTS_IN_FLIGHT as u64);
    let long_id = Edit { id: vec![0; limits::EDIT_ID_BYTES + 1].into(), ..Edit::default() };
    assert_eq!(raw.send(1, Kind::Edit(long_id)), None);
    assert_eq!(raw.send(2, view(VoxelBox::WORLD.into())), None);
    assert_eq!(raw.send(3, None), None);
    (0..=most).for_each(|more| assert_eq!(raw.send(4 + more, Kind::Edit(Edit::default())), None));
    use ErrorCode::{Busy, TooLarge, Unsupported};
    assert_eq!(raw.refusals(), [(1, TooLarge), (2, TooLarge), (3, Unsupported), (4 + most, Busy)]);
}

#[test]
fn breaking_the_protocol_ends_the_session() {
    let have = || Kind::Have(Have { stamps: vec![0x40, 0].into() });
    for (before, kind) in [
        (have(), Kind::Hello(Hello::default())),
        (have(), Kind::Ack(1)),
        (have(), Kind::Edit(Edit::default())),
        (have(), Kind::Resync(vec![0xff].into())),
        (view(ball([0; 3], 1)), Kind::Have(Have { stamps: vec![0xff].into() })),
    ] {
        let mut raw = Raw::new(0);
        assert_eq!((raw.send(0, before), raw.send(0, kind)), (None, Some(ErrorCode::Malformed)));
    }
}

#[test]
fn client_that_never_reads_its_replies_is_dropped() {
    let mut raw = Raw::new(0);
    assert_eq!((1..100_000).find_map(|request| raw.send(request, None)), Some(ErrorCode::Busy));
}

#[test]
fn claims_to_hold_too_much_are_refused() {
    for (memory_bytes, regions) in [(0, 20_000), (u64::MAX, 2_000)] {
        let mut raw = Raw::new(memory_bytes);
        let chunks = (0..regions).map(|x| Region::new([x, 0, 0]).unwrap().set(u64::MAX));
        let stamps = chunks.map(|chunks| Stamp { chunks, version: 0, bytes: 0 }).collect();
        let mut haves = stamps::write(stamps, 1024).map(|stamps| Have { stamps: stamps.into() });
        assert_eq!(haves.find_map(|have| raw.send(0, Kind::Have(have))), Some(ErrorCode::TooLarge));
    }
}

#[test]
fn frames_below_the_smallest_size_are_refused() {
    let hello = Hello { max_frame_bytes: 1023, ..Hello::default() };
    assert_eq!(Sim::new("void").server.hub.join(&hello, 0).unwrap_err().code, ErrorCode::Invalid);
}
