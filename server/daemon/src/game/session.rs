//! One client's session over any transport: its hello, then bytes to and from its world's hub.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use bytes::Bytes;
use futures_util::stream::FuturesUnordered;
use futures_util::{FutureExt, StreamExt};
use prometheus_client::metrics::counter::Counter;
use tokio::sync::{Notify, SemaphorePermit};
use voxhold_proto::frame::{self, Deframer};
use voxhold_proto::message::client_message::Kind;
use voxhold_proto::{ErrorCode, PROTOCOL, Refusal, limits};
use voxhold_replication::refusal;
use voxhold_world::World;

use super::host::Member;
use super::play::Link;
use super::{Game, gate};
use crate::clients::{Client, Listed, Peer};

/// The most that is taken from a transport at once.
const READ_BYTES: usize = 64 << 10;

/// The bytes that a client sends.
pub(super) trait Inbound: Send {
    /// The next bytes: at least one, and at `most` that many.
    fn receive(&mut self, most: usize) -> impl Future<Output = Result<Bytes, End>> + Send;
}

/// One lane to a client. Two lanes may share a stream, if it takes each call's bytes whole.
pub(super) trait Outbound: Send {
    /// Resolves once the transport has taken all of `frames`.
    fn send(&mut self, frames: Bytes) -> impl Future<Output = Result<(), End>> + Send;
}

/// Why a session is over.
pub(super) enum End {
    /// The client left, or the transport broke.
    Lost,
    /// The transport should pass this on as it closes.
    Refused(Refusal),
}

/// A client that has joined a world.
pub(super) struct Session<'a, I> {
    messages: Messages<I>,
    member: Member,
    link: Link,
    world: Arc<World>,
    seat: Seat<'a>,
    listed: Listed<'a>,
}

struct Messages<I> {
    inbound: I,
    frames: Deframer,
    received_bytes: u64,
}

/// A client's place in the server's count.
struct Seat<'a> {
    game: &'a Game,
    _permit: SemaphorePermit<'a>,
}

impl<'a, I: Inbound> Session<'a, I> {
    /// Reads the hello and checks it. The caller bounds how long that may take.
    pub async fn open(game: &'a Game, inbound: I, peer: Peer) -> Result<Self, End> {
        let mut messages =
            Messages { inbound, frames: Deframer::new(limits::HELLO_BYTES), received_bytes: 0 };
        let Some(Kind::Hello(hello)) = frame::read_client(messages.next().await?)?.kind else {
            return Err(Refusal::malformed("session: it must start with a hello").into());
        };
        if hello.protocol != PROTOCOL {
            let message = format!("the server speaks protocol {PROTOCOL}, not {}", hello.protocol);
            return Err(Refusal::new(ErrorCode::Unsupported, message).into());
        }
        let caller = gate::admit(&game.state.access, &hello.token, &hello.world)?;
        let world = game.state.worlds.get(&hello.world).map_err(|error| refusal(&error))?;
        let seat = Seat::take(game)?;
        let member = game.host(world.clone()).join(&hello, caller.author)?;
        messages.frames.set_limit(limits::EDIT_FRAME_BYTES);
        let listed = game.state.clients.add(caller, hello.world.clone(), peer);
        let link = Link::new(game.state.clone(), world.clone(), listed.client.id, &hello);
        Ok(Self { link, messages, member, world, seat, listed })
    }

    /// Lets the game's movement go as datagrams, and not on the live lane.
    pub fn with_datagrams(mut self, connection: quinn::Connection) -> Self {
        self.link.datagrams = Some(connection);
        self
    }

    /// Carries bytes until the session ends.
    pub async fn run(self, live: impl Outbound, terrain: impl Outbound) -> Result<(), End> {
        let Self { link, mut messages, member, world, seat, listed } = self;
        let client = &*listed.client;
        let read = async {
            loop {
                let frame = messages.next().await?;
                client.received_bytes.store(messages.received_bytes, Relaxed);
                if let Some(play) = frame::read_play(&frame) {
                    link.handle(client, play).await?;
                    tokio::task::coop::consume_budget().await;
                    continue;
                }
                let message = frame::read_client(frame)?;
                match gate::pass(client, &message).await {
                    Ok(()) => member.handle(message)?,
                    Err(refusal) => member.refuse(message.request, refusal)?,
                }
                // A transport with bytes at hand never yields by itself.
                tokio::task::coop::consume_budget().await;
            }
        };
        let (wakers, game) = (member.wakers(), seat.game);
        let parts = [
            async { Err(gate::expulsion(client).await.into()) }.boxed(),
            carry(live, &wakers.live, &game.live_bytes, client, || {
                link.poll_live(member.poll_live())
            })
            .boxed(),
            carry(terrain, &wakers.terrain, &game.terrain_bytes, client, || member.poll_terrain())
                .boxed(),
            read.boxed(),
            async { Err(link.run(&wakers.live).await.into()) }.boxed(),
            async { Err(game.state.deletion(&world).await.into()) }.boxed(),
        ];
        // Unlike `select!`, this polls only the part that was woken: for a broadcast, one of six.
        FuturesUnordered::from_iter(parts).next().await.expect("there are parts")
    }
}

/// Sends what `poll` gives, each time that there is `news`.
async fn carry(
    mut lane: impl Outbound,
    news: &Notify,
    sent: &Counter,
    client: &Client,
    poll: impl Fn() -> Option<Vec<u8>>,
) -> Result<(), End> {
    loop {
        if let Some(frames) = poll() {
            sent.inc_by(frames.len() as u64);
            client.sent_bytes.fetch_add(frames.len() as u64, Relaxed);
            lane.send(frames.into()).await?;
        }
        news.notified().await;
    }
}

impl<I: Inbound> Messages<I> {
    async fn next(&mut self) -> Result<Bytes, End> {
        loop {
            if let Some(frame) = self.frames.pop()? {
                return Ok(frame);
            }
            let bytes = self.inbound.receive(READ_BYTES).await?;
            self.received_bytes += bytes.len() as u64;
            self.frames.push(&bytes);
        }
    }
}

impl<'a> Seat<'a> {
    fn take(game: &'a Game) -> Result<Self, Refusal> {
        let full = |_| Refusal::new(ErrorCode::Busy, "the server is full; try again later");
        let _permit = game.seats.try_acquire().map_err(full)?;
        game.clients.inc();
        Ok(Self { game, _permit })
    }
}

impl Drop for Seat<'_> {
    fn drop(&mut self) {
        self.game.clients.dec();
    }
}

impl From<Refusal> for End {
    fn from(refusal: Refusal) -> Self {
        Self::Refused(refusal)
    }
}
