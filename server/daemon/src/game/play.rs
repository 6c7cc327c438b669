//! A session's way to its world's game. It costs the game nothing until the client first plays.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use bytes::Bytes;
use parking_lot::Mutex;
use quinn::Connection;
use tokio::sync::{Notify, OnceCell, Semaphore};
use voxhold_game::{Output, limits::BACKLOG_BYTES};
use voxhold_proto::message::{Hello, Play};
use voxhold_proto::{ErrorCode, Refusal, frame, limits};
use voxhold_replication::refusal;
use voxhold_rules::message::{self, ToServer};
use voxhold_world::World;

use crate::access::Denial;
use crate::clients::Client;
use crate::games::{GameHandle, Input};
use crate::server::{State, blocking};

/// Messages of one client that may wait for the game. Its stream then stalls.
const QUEUED: usize = 64;
/// What the live lane takes at once, so that deltas and replies get their turn.
const SLICE_BYTES: usize = 32 << 10;

pub(super) struct Link {
    /// Where the transport has datagrams.
    pub datagrams: Option<Connection>,
    state: Arc<State>,
    world: Arc<World>,
    session: u64,
    payload_bytes: usize,
    joined: OnceCell<GameHandle>,
    places: Arc<Semaphore>,
    mailbox: Arc<Mailbox>,
}

#[derive(Default)]
struct Mailbox {
    bytes: Mutex<bytes::BytesMut>,
    /// Some bytes were left out, so none may follow them.
    is_flooded: AtomicBool,
    news: Notify,
}

impl Link {
    pub fn new(state: Arc<State>, world: Arc<World>, session: u64, hello: &Hello) -> Self {
        let stated = Some(hello.max_frame_bytes as usize).filter(|&bytes| bytes > 0);
        let payload_bytes =
            stated.unwrap_or(SLICE_BYTES).saturating_sub(limits::ENVELOPE_BYTES).max(1);
        let (datagrams, joined, mailbox) = Default::default();
        let places = Arc::new(Semaphore::new(QUEUED));
        Self { datagrams, state, world, session, payload_bytes, joined, places, mailbox }
    }

    /// Takes the messages of one frame.
    pub async fn handle(&self, client: &Client, messages: Bytes) -> Result<(), Refusal> {
        if messages.len() > limits::CLIENT_FRAME_BYTES {
            return Err(Refusal::new(ErrorCode::TooLarge, "a frame of game messages is too large"));
        }
        let (game, mut rest) =
            (self.joined.get_or_try_init(|| self.connect(client)).await?, &messages[..]);
        while !rest.is_empty() {
            let message = message::read(&mut rest).flatten();
            let message = message.ok_or_else(|| Refusal::malformed("game message"))?;
            while !matches!(message, ToServer::Inputs { .. })
                && let Err(Denial::Rate { wait, .. }) = client.caller.spend()
            {
                tokio::time::sleep(wait).await;
            }
            let place = self.places.clone().acquire_owned().await.expect("it is never closed");
            game.send(self.session, Input::Message(message, place));
        }
        Ok(())
    }

    /// Takes datagrams, and tells the live lane when there is something for it. Ends with a refusal.
    pub async fn run(&self, live: &Notify) -> Refusal {
        let datagram = async || self.datagrams.as_ref()?.read_datagram().await.ok();
        loop {
            tokio::select! {
                Some(bytes) = datagram() => self.handle_datagram(&bytes),
                () = self.mailbox.news.notified() => {
                    if self.mailbox.is_flooded.load(Relaxed) {
                        return Refusal::new(ErrorCode::Busy, "the client is too far behind what the game sends");
                    }
                    live.notify_one();
                }
            }
            tokio::task::coop::consume_budget().await;
        }
    }

    /// The hub's frames for the live lane, and the game's after them.
    pub fn poll_live(&self, mut frames: Option<Vec<u8>>) -> Option<Vec<u8>> {
        let mut waiting = self.mailbox.bytes.lock();
        let length = waiting.len().min(SLICE_BYTES);
        for part in waiting.split_to(length).chunks(self.payload_bytes) {
            frame::write(frames.get_or_insert_default(), &Play { messages: part.to_vec().into() });
        }
        if waiting.is_empty() {
            *waiting = Default::default();
        } else {
            self.mailbox.news.notify_one();
        }
        frames
    }

    fn handle_datagram(&self, mut bytes: &[u8]) {
        if let Some(game) = self.joined.get()
            && let Ok(place) = self.places.clone().try_acquire_owned()
            && let Some(Some(inputs @ ToServer::Inputs { .. })) = message::read(&mut bytes)
        {
            game.send(self.session, Input::Message(inputs, place));
        }
    }

    async fn connect(&self, client: &Client) -> Result<GameHandle, Refusal> {
        let (state, world) = (self.state.clone(), self.world.clone());
        let game = blocking(move || state.game(&world)).await.map_err(|error| refusal(&error))?;
        let connection = self.datagrams.clone().filter(|quic| quic.max_datagram_size().is_some());
        let mailbox = self.mailbox.clone();
        let outlet = move |output| mailbox.deliver(output, connection.as_ref());
        game.send(self.session, Input::Connect((&client.caller).into(), Box::new(outlet)));
        Ok(game)
    }
}

impl Mailbox {
    fn deliver(&self, output: Output, connection: Option<&Connection>) {
        let (Output { reliable, datagrams, is_flooded }, mut waiting) = (output, self.bytes.lock());
        if is_flooded
            || self.is_flooded.load(Relaxed)
            || waiting.len() + reliable.len() > BACKLOG_BYTES
        {
            self.is_flooded.store(true, Relaxed);
            return self.news.notify_one();
        }
        waiting.extend_from_slice(&reliable);
        for datagram in datagrams {
            match connection {
                Some(connection) => _ = connection.send_datagram(datagram.into()),
                // A stream that is behind loses them, as a slow path would.
                None if waiting.len() < SLICE_BYTES => waiting.extend_from_slice(&datagram),
                None => {}
            }
        }
        if !waiting.is_empty() {
            self.news.notify_one();
        }
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        self.joined.get().into_iter().for_each(|game| game.send(self.session, Input::Disconnect));
    }
}
