//! One client: what it can take, and what each of its messages does.

use std::time::Duration;

use voxhold_proto::message::{self, ClientMessage, Hello, Welcome, client_message, server_message};
use voxhold_proto::payload::materials;
use voxhold_proto::payload::stamps::{self, Stamp};
use voxhold_proto::{Area, ErrorCode, Refusal, limits};
use voxhold_voxel::codec;
use voxhold_world::{Outcome, World};

use crate::holdings::Holdings;
use crate::hub::Shared;
use crate::job::Answer;
use crate::live::Live;
use crate::materials::{Definitions, Head};
use crate::requests::{Request, Requests, Ticket};
use crate::terrain::Terrain;
use crate::{ClientId, Wake};

/// The most that a reply says about the versions reached. A client drops its predictions on any
/// other chunks a little early.
const REACHED_BYTES: usize = 4 << 10;

pub struct Client {
    id: ClientId,
    pub holdings: Holdings,
    pub live: Live,
    pub terrain: Terrain,
    pub requests: Requests,
}

/// What a client said that it can take.
#[derive(Clone, Copy, Debug)]
pub struct Capabilities {
    /// The largest packed payload that fits one of its frames.
    pub payload_bytes: usize,
    pub compact: bool,
    pub zstd: bool,
    pub names: bool,
    pub forgetful: bool,
    pub max_bits: Option<u8>,
    /// The largest snapshot.
    pub chunk_bytes: Option<usize>,
}

impl Client {
    pub fn join(
        id: ClientId,
        hello: &Hello,
        author: u32,
        world: &World,
        head: &mut Head,
    ) -> Result<Self, Refusal> {
        let capabilities = Capabilities::of(hello)?;
        let (mut welcome, room) = welcome(world, capabilities)?;
        let takes_head = capabilities.zstd && !capabilities.forgetful;
        let head = takes_head.then(|| head.get(world, capabilities.names));
        let (known, head) = head.filter(|(_, head)| materials::size(head) <= room).unzip();
        welcome.materials = head;

        let definitions = || Definitions::new(known.unwrap_or(0), capabilities);
        let memory = (hello.memory_bytes != 0).then_some(hello.memory_bytes);
        let mut live = Live::new(capabilities, definitions());
        live.send(0, server_message::Kind::Welcome(welcome));
        let terrain = Terrain::new(id, capabilities, definitions(), memory);
        Ok(Self {
            id,
            holdings: Holdings::new(id),
            live,
            terrain,
            requests: Requests::new(id, author),
        })
    }

    pub fn handle(
        &mut self,
        ClientMessage { request, kind }: ClientMessage,
        shared: &mut Shared,
        now: Duration,
    ) -> Result<(), Refusal> {
        use client_message::Kind;
        self.live.check_backlog()?;
        let mut ask = |what| self.requests.push(request, what, shared, now);
        let refusal = match kind {
            Some(Kind::Hello(_)) => return Err(Refusal::malformed("session: a second hello")),
            Some(Kind::Have(have)) => return self.handle_have(&have.stamps, shared),
            Some(Kind::Ack(batch)) => return self.handle_ack(batch, shared, now),
            Some(Kind::Resync(chunks)) => {
                return stamps::read(&chunks)
                    .try_for_each(|stamp| stamp.map(|stamp| self.holdings.resync(stamp.chunks)));
            }
            Some(Kind::View(view)) => {
                let areas: Vec<Area> = view.areas.into_iter().map(Into::into).collect();
                let facing = view.facing.unwrap_or_default().into();
                Area::check_view(&areas).map(|()| self.terrain.set_view(view.serial, areas, facing))
            }
            Some(Kind::Edit(edit)) => ask(Request::Edit(edit)),
            Some(Kind::Query(packed)) => self.requests.query(request, &packed, shared, now),
            Some(Kind::Lookup(name)) => ask(Request::Lookup(name)),
            None => {
                Err(Refusal::new(ErrorCode::Unsupported, "the server doesn't know this message"))
            }
        };
        match refusal {
            Err(refusal) if request != 0 => self.live.refuse(request, &refusal),
            other => other?,
        }
        Ok(())
    }

    pub fn answer(&mut self, ticket: Ticket, answer: Result<Answer, Refusal>, world: &World) {
        self.requests.handle_answered(ticket);
        let kind = match answer {
            Ok(Answer::Edited(outcome)) => server_message::Kind::Edited(self.edited(outcome)),
            Ok(Answer::Found(id)) => {
                self.live.define([id.into()], world);
                server_message::Kind::Found(id)
            }
            Ok(Answer::Queried { version, packed, materials }) => {
                self.live.define(materials, world);
                return self.live.send_answer(ticket.request, version, &packed);
            }
            Err(refusal) => return self.live.refuse(ticket.request, &refusal),
        };
        self.live.send(ticket.request, kind);
    }

    /// Tells the driver which lanes have something new.
    pub fn wake(&mut self, shared: &mut Shared) {
        if self.live.take_news() {
            shared.wakes.push_back(Wake::Live(self.id));
        }
        if self.terrain.take_news() | self.holdings.take_news() {
            shared.wakes.push_back(Wake::Terrain(self.id));
        }
    }

    fn handle_have(&mut self, payload: &[u8], shared: &mut Shared) -> Result<(), Refusal> {
        let newest = shared.world.version();
        for stamp in stamps::read(payload) {
            let stamp = stamp?;
            // A version from the future is from another history, and proves nothing.
            let version = (stamp.version <= newest).then_some(stamp.version);
            let chunks = self.holdings.claim(stamp.chunks, version, &mut shared.watchers)?;
            self.terrain.handle_have(Stamp { chunks, ..stamp })?;
        }
        Ok(())
    }

    fn handle_ack(
        &mut self,
        batch: u64,
        shared: &mut Shared,
        now: Duration,
    ) -> Result<(), Refusal> {
        for chunks in self.terrain.handle_ack(batch, now)? {
            self.holdings.land(chunks, &mut shared.watchers, |index, missed| {
                self.live.catch_up(shared.version, chunks.region, index, missed);
            });
        }
        self.live.end_deltas();
        Ok(())
    }

    fn edited(&self, Outcome { version, changed, chunks }: Outcome) -> message::Edited {
        let stamps = chunks.into_iter().map(|(pos, version)| Stamp {
            chunks: pos.into(),
            version,
            bytes: 0,
        });
        let stamps = stamps.filter(|stamp| self.holdings.owns(stamp.chunks)).collect();
        let limit = REACHED_BYTES.min(self.live.capabilities.payload_bytes);
        let reached = stamps::write(stamps, limit).next().unwrap_or_default().into();
        message::Edited { version, changed, reached }
    }
}

impl Capabilities {
    fn of(hello: &Hello) -> Result<Self, Refusal> {
        let frame_bytes = match hello.max_frame_bytes as usize {
            0 => limits::SERVER_FRAME_BYTES,
            1..limits::MIN_SERVER_FRAME_BYTES => {
                let least = limits::MIN_SERVER_FRAME_BYTES;
                let message = format!("a client must take frames of at least {least} bytes");
                return Err(Refusal::new(ErrorCode::Invalid, message));
            }
            stated => stated.min(limits::SERVER_FRAME_BYTES),
        };
        let payload_bytes = frame_bytes - limits::ENVELOPE_BYTES;
        let memory = (hello.memory_bytes != 0)
            .then(|| hello.memory_bytes.saturating_sub(limits::CHUNK_OVERHEAD_BYTES as u64));
        let stated = (hello.max_chunk_bytes != 0).then_some(hello.max_chunk_bytes.into());
        let chunk_bytes = memory.into_iter().chain(stated).min();
        Ok(Self {
            payload_bytes,
            compact: hello.compact,
            zstd: hello.zstd,
            names: !hello.nameless,
            forgetful: hello.forgetful,
            max_bits: (1..16).contains(&hello.max_bits).then_some(hello.max_bits as u8),
            chunk_bytes: chunk_bytes.map(|bytes| bytes.min(u32::MAX.into()) as usize),
        })
    }

    pub fn decodes_everything(self) -> bool {
        self.compact && self.zstd
    }

    pub fn decodes(self, packet: &[u8]) -> bool {
        let stated = if codec::needs_zstd(packet) { self.zstd } else { self.compact };
        stated || codec::uniform(packet).is_some()
    }
}

/// A welcome without materials, and the room that its frame has left for them.
fn welcome(world: &World, capabilities: Capabilities) -> Result<(Welcome, usize), Refusal> {
    /// More than a channel takes besides its name.
    const CHANNEL_BYTES: usize = 8;
    let info = world.info();
    let channels = info.channels.iter().map(|channel| message::Channel {
        name: channel.name.clone(),
        width: channel.width.bytes() as u32,
    });
    let needed = info.channels.iter().map(|channel| channel.name.len() + CHANNEL_BYTES).sum();
    let room = capabilities.payload_bytes.checked_sub(needed).ok_or_else(|| {
        Refusal::new(ErrorCode::TooLarge, "this world's list of channels needs larger frames")
    })?;
    let welcome = Welcome {
        world_id: info.id,
        epoch: info.epoch,
        version: world.version(),
        channels: channels.collect(),
        spawn: Some(world.spawn().into()),
        materials: None,
        lod_revision: world.lod_revision(),
    };
    Ok((welcome, room))
}
