//! Game sessions over QUIC, and the limits on what a connection may cost.

use std::io;
use std::net::{SocketAddr, TcpListener, UdpSocket};
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use quinn::crypto::rustls::QuicServerConfig;
use quinn::{Connection, Endpoint, Incoming, RecvStream, SendStream, ServerConfig, VarInt};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::{Instant, timeout, timeout_at};
use voxhold_client::quic;
use voxhold_proto::{ErrorCode, Refusal};

use super::session::{End, Inbound, Outbound, Session};
use super::{Game, Identity, tcp};
use crate::clients::Peer;
use crate::server::State;
use crate::{Error, config};

/// Connections that haven't shown a token yet. Further ones are refused.
pub(super) const STRANGERS: usize = 1024;
/// Past this many, a stranger must first prove its address, at the cost of a round trip.
const UNPROVEN_STRANGERS: usize = 32;
/// How long a stranger may take over its handshake and its hello.
pub(super) const HELLO_TIMEOUT: Duration = Duration::from_secs(10);
/// What a stranger may send ahead of the server's reading.
const STRANGER_WINDOW_BYTES: u32 = 4 << 10;
/// What a client may.
const RECEIVE_WINDOW_BYTES: u32 = 1 << 20;
/// What the server keeps unacknowledged for a client. More than the terrain lane ever takes, so
/// that the live lane always has room.
const SEND_WINDOW_BYTES: u64 = 1 << 20;
/// How long clients get to hear that the server is stopping.
pub(super) const GOODBYE: Duration = Duration::from_millis(250);

pub(crate) struct Listener {
    endpoint: Endpoint,
    tcp: tcp::Listener,
    address: SocketAddr,
    max_clients: usize,
}

impl Listener {
    pub fn bind(config: &config::Game, identity: &Identity) -> Result<Self, Error> {
        let failed = |cause| Error::Listen { address: config.listen, flag: "--listen", cause };
        let (socket, tcp) = bind_both(config.listen).map_err(failed)?;
        let tcp = tcp::Listener::new(tcp, identity).map_err(failed)?;
        let address = socket.local_addr().map_err(failed)?;
        let (server, runtime) = (Some(server_config(identity)), Arc::new(quinn::TokioRuntime));
        let endpoint =
            Endpoint::new(Default::default(), server, socket, runtime).map_err(failed)?;
        Ok(Self { endpoint, tcp, address, max_clients: config.max_clients })
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Serves until the server is stopping.
    pub async fn run(self, state: Arc<State>) {
        let game = Arc::new(Game::new(state, self.max_clients));
        let strangers = Arc::new(Semaphore::new(STRANGERS));
        let tcp = tokio::spawn(self.tcp.run(game.clone()));
        let accept = async {
            while let Some(incoming) = self.endpoint.accept().await {
                let crowded = STRANGERS - strangers.available_permits() >= UNPROVEN_STRANGERS;
                if crowded && !incoming.remote_address_validated() {
                    _ = incoming.retry();
                } else if let Ok(place) = strangers.clone().try_acquire_owned() {
                    tokio::spawn(serve(game.clone(), incoming, place));
                } else {
                    incoming.refuse();
                }
            }
        };
        game.state.stopping.run_until_cancelled(accept).await;
        self.endpoint.close(close_code(ErrorCode::Unavailable), b"the server is stopping");
        _ = timeout(GOODBYE, self.endpoint.wait_idle()).await;
        _ = tcp.await;
    }
}

/// One port, for both UDP and TCP. Port 0 takes a few tries if UDP's choice is in use for TCP.
fn bind_both(address: SocketAddr) -> io::Result<(UdpSocket, TcpListener)> {
    let bind = || {
        let udp = quic::bind(address)?;
        let tcp = TcpListener::bind(udp.local_addr()?)?;
        Ok((udp, tcp))
    };
    let retries = if address.port() == 0 { 16 } else { 0 };
    (0..retries).fold(bind(), |bound, _| bound.or_else(|_| bind()))
}

fn server_config(identity: &Identity) -> ServerConfig {
    let mut transport = quic::transport();
    transport
        .max_concurrent_bidi_streams(1u8.into())
        .receive_window(STRANGER_WINDOW_BYTES.into())
        .stream_receive_window(RECEIVE_WINDOW_BYTES.into())
        .send_window(SEND_WINDOW_BYTES)
        .crypto_buffer_size(8 << 10);
    quic::ask_for_fewer_acks(&mut transport);
    let tls = QuicServerConfig::try_from(identity.tls());
    let mut config =
        ServerConfig::with_crypto(Arc::new(tls.expect("the provider has QUIC's first cipher")));
    config
        .transport_config(Arc::new(transport))
        .max_incoming(STRANGERS)
        .incoming_buffer_size(16 << 10)
        .incoming_buffer_size_total(4 << 20);
    config
}

async fn serve(game: Arc<Game>, incoming: Incoming, place: OwnedSemaphorePermit) {
    let (peer, deadline) = (incoming.remote_address(), Instant::now() + HELLO_TIMEOUT);
    let Ok(Ok(connection)) = timeout_at(deadline, incoming).await else { return };
    match converse(&game, &connection, place, deadline).await {
        Err(End::Refused(refusal)) => {
            game.refusals.inc();
            tracing::debug!(%peer, %refusal, "refused a game client");
            connection.close(close_code(refusal.code), refusal.to_message().message.as_bytes());
        }
        _ => tracing::debug!(%peer, "a game client left"),
    }
}

async fn converse(
    game: &Game,
    connection: &Connection,
    place: OwnedSemaphorePermit,
    deadline: Instant,
) -> Result<(), End> {
    let open = async {
        let (live, inbound) = connection.accept_bi().await.map_err(|_| End::Lost)?;
        Ok::<_, End>((Session::open(game, inbound, peer(connection)).await?, live))
    };
    let late = |_| Refusal::new(ErrorCode::Unavailable, "the hello took too long");
    let (session, live) = timeout_at(deadline, open).await.map_err(late)??;
    let terrain = timeout_at(deadline, connection.open_uni()).await.map_err(late)?;
    let terrain = terrain.map_err(|_| End::Lost)?;
    drop(place);
    connection.set_receive_window(RECEIVE_WINDOW_BYTES.into());
    terrain.set_priority(-1).map_err(|_| End::Lost)?;
    session.with_datagrams(connection.clone()).run(live, terrain).await
}

fn peer(connection: &Connection) -> Peer {
    let (address, connection) = (connection.remote_address(), connection.clone());
    Peer { transport: "quic", address, round_trip: Box::new(move || Some(connection.rtt())) }
}

fn close_code(code: ErrorCode) -> VarInt {
    (code as u32).into()
}

impl Inbound for RecvStream {
    async fn receive(&mut self, most: usize) -> Result<Bytes, End> {
        let chunk = self.read_chunk(most, true).await.ok().flatten();
        chunk.map(|chunk| chunk.bytes).ok_or(End::Lost)
    }
}

impl Outbound for SendStream {
    async fn send(&mut self, frames: Bytes) -> Result<(), End> {
        self.write_chunk(frames).await.map_err(|_| End::Lost)
    }
}
