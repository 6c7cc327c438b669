//! A client core and its connection to the hub. A lane is polled only when the hub has woken it.

use std::time::Duration;

use voxhold_client_core::{
    Capabilities, Config, Event, Lane, MemoryReplica, Refusal, Reply, RequestId, Session,
};
use voxhold_proto::frame::{self, Deframer};
use voxhold_proto::limits;
use voxhold_proto::message::client_message::Kind;
use voxhold_replication::{ClientId, Hub};

use crate::link::{Link, Pipe};

/// What a transport takes on one stream before it makes the sender wait.
pub const TRANSPORT_BYTES: usize = 64 << 10;

pub struct Player {
    pub session: Session<MemoryReplica>,
    pub capabilities: Capabilities,
    pub link: Link,
    pub connection: Option<Connection>,
    pub reading: bool,
    pub events: Vec<Event>,
    /// What the hub has sent on the live lane and on the terrain lane.
    pub bytes: [usize; 2],
}

#[derive(Default)]
pub struct Connection {
    pub id: Option<ClientId>,
    pub woken: [bool; 2],
    frames: Deframer,
    up: Pipe,
    down: Pipe,
}

impl Player {
    pub fn new(number: u8, capabilities: Capabilities, link: Link) -> Self {
        Self::with(number, capabilities, link, MemoryReplica::default())
    }

    pub fn with(
        number: u8,
        capabilities: Capabilities,
        link: Link,
        replica: MemoryReplica,
    ) -> Self {
        let config = Config { capabilities, ..Config::new("main", "token", [number; 12]) };
        let session = Session::new(config, replica);
        let events = Vec::new();
        Self { session, capabilities, link, connection: None, reading: true, events, bytes: [0; 2] }
    }

    pub fn connect(&mut self) {
        let frames = Deframer::new(limits::EDIT_FRAME_BYTES);
        self.connection = Some(Connection { frames, ..Connection::default() });
        self.session.handle_connected();
    }

    /// Loses whatever is on the way, in both directions.
    pub fn disconnect(&mut self, hub: &mut Hub) {
        self.connection.take().and_then(|connection| connection.id).inspect(|&id| hub.leave(id));
        self.session.handle_disconnected();
    }

    pub fn step(&mut self, hub: &mut Hub, now: Duration, rng: &mut fastrand::Rng) {
        let Some(Connection { id, woken, frames, up, down }) = &mut self.connection else { return };
        for (stream, lane) in [Lane::Live, Lane::Terrain].into_iter().enumerate() {
            while self.reading
                && let Some(bytes) = down.receive(stream, now)
            {
                self.session.handle_bytes(lane, &bytes).unwrap();
            }
        }
        self.events.extend(std::iter::from_fn(|| self.session.poll_event()));
        if let Some(bytes) = self.session.poll_transmit() {
            up.send(0, &bytes, self.link, now, rng);
        }

        while let Some(bytes) = up.receive(0, now) {
            frames.push(&bytes);
            while let Some(frame) = frames.pop().unwrap() {
                let message = frame::read_client(frame).unwrap();
                match (*id, &message.kind) {
                    (Some(id), _) => hub.handle_message(id, message, now).unwrap(),
                    (None, Some(Kind::Hello(hello))) => {
                        (*id, *woken) = (Some(hub.join(hello, 0).unwrap()), [true; 2]);
                    }
                    (None, kind) => panic!("{kind:?} came before the hello"),
                }
            }
        }
        let Some(id) = *id else { return };
        for (lane, woken) in woken.iter_mut().enumerate() {
            let stream = if self.link.one_stream { 0 } else { lane };
            if *woken && down.queued_bytes(stream) < TRANSPORT_BYTES {
                *woken = false;
                let bytes = if lane == 0 { hub.poll_live(id) } else { hub.poll_terrain(id, now) };
                let bytes = bytes.unwrap_or_default();
                self.bytes[lane] += bytes.len();
                down.send(stream, &bytes, self.link, now, rng);
            }
        }
    }

    pub fn is_idle(&self) -> bool {
        let idle =
            |it: &Connection| it.up.is_empty() && it.down.is_empty() && it.woken == [false; 2];
        !self.reading || self.connection.as_ref().is_none_or(idle)
    }

    pub fn answer(&self, request: RequestId) -> Option<Result<Reply, Refusal>> {
        self.events.iter().find_map(|event| match event {
            Event::Answered(id, answer) if *id == request => Some(answer.clone()),
            _ => None,
        })
    }
}
