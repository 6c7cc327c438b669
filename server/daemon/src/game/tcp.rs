//! Game sessions over TLS 1.3 on TCP, for clients that have no QUIC. Both lanes share the stream.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use bytes::{Bytes, BytesMut};
use socket2::{SockRef, TcpKeepalive};
use tokio::io::{AsyncReadExt, AsyncWriteExt, ReadHalf, WriteHalf};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{Mutex, OwnedSemaphorePermit, Semaphore};
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep, timeout, timeout_at};
use tokio_rustls::TlsAcceptor;
use tokio_rustls::server::TlsStream;
use voxhold_proto::message::{ServerMessage, server_message::Kind};
use voxhold_proto::{ErrorCode, Refusal, frame};

use super::listener::{GOODBYE, HELLO_TIMEOUT, STRANGERS};
use super::session::{End, Inbound, Outbound, Session};
use super::{Game, Identity};
use crate::clients::Peer;

/// The largest TLS record before encryption adds 17 bytes, so that a device can do with a small buffer. It costs 2% more bytes.
const RECORD_BYTES: usize = 1024;
/// A peer that has gone without a word is found out within about half a minute.
const KEEP_ALIVE: TcpKeepalive =
    TcpKeepalive::new().with_time(Duration::from_secs(15)).with_interval(Duration::from_secs(2));
/// Keep-alives pause while sent data is unacknowledged, so that needs a limit of its own.
#[cfg(target_os = "linux")]
const UNANSWERED: Duration = Duration::from_secs(30);
/// An idle session keeps a buffer of this size.
const READ_BYTES: usize = 4 << 10;
/// How long to wait after a failed accept, which mostly means that no file descriptor is free.
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);

pub(super) struct Listener {
    socket: std::net::TcpListener,
    tls: TlsAcceptor,
}

type Stream = TlsStream<TcpStream>;

/// The sending half, and the rest of any frames whose sending was cancelled.
struct Sender {
    stream: WriteHalf<Stream>,
    unsent: Bytes,
}

impl Listener {
    pub fn new(socket: std::net::TcpListener, identity: &Identity) -> io::Result<Self> {
        socket.set_nonblocking(true)?;
        let mut tls = identity.tls();
        tls.max_fragment_size = Some(RECORD_BYTES);
        Ok(Self { socket, tls: Arc::new(tls).into() })
    }

    /// Serves until the server is stopping.
    pub async fn run(self, game: Arc<Game>) {
        let socket = TcpListener::from_std(self.socket).expect("the runtime has I/O");
        let (strangers, mut sessions) = (Arc::new(Semaphore::new(STRANGERS)), JoinSet::new());
        let accept = async {
            loop {
                let Ok((stream, _)) = socket.accept().await else {
                    sleep(ACCEPT_PAUSE).await;
                    continue;
                };
                while sessions.try_join_next().is_some() {}
                if let Ok(place) = strangers.clone().try_acquire_owned() {
                    sessions.spawn(serve(game.clone(), self.tls.clone(), stream, place));
                }
            }
        };
        game.state.stopping.run_until_cancelled(accept).await;
        drop(socket);
        _ = timeout(GOODBYE, async { while sessions.join_next().await.is_some() {} }).await;
    }
}

async fn serve(game: Arc<Game>, tls: TlsAcceptor, stream: TcpStream, place: OwnedSemaphorePermit) {
    let deadline = Instant::now() + HELLO_TIMEOUT;
    let options =
        stream.set_nodelay(true).and(SockRef::from(&stream).set_tcp_keepalive(&KEEP_ALIVE));
    #[cfg(target_os = "linux")]
    let options = options.and(SockRef::from(&stream).set_tcp_user_timeout(Some(UNANSWERED)));
    let Ok(peer) = options.and(stream.peer_addr()) else { return };
    let Ok(Ok(stream)) = timeout_at(deadline, tls.accept(stream)).await else { return };
    let (mut receiver, stream) = tokio::io::split(stream);
    let sender = Mutex::new(Sender { stream, unsent: Bytes::new() });
    let converse = async {
        let late = |_| Refusal::new(ErrorCode::Unavailable, "the hello took too long");
        let peer = Peer { transport: "tcp", address: peer, round_trip: Box::new(|| None) };
        let open = timeout_at(deadline, Session::open(&game, &mut receiver, peer));
        let session = open.await.map_err(late)??;
        drop(place);
        session.run(&sender, &sender).await
    };
    let refusal = match game.state.stopping.run_until_cancelled(converse).await {
        None => Refusal::new(ErrorCode::Unavailable, "the server is stopping"),
        Some(Err(End::Refused(refusal))) => {
            game.refusals.inc();
            tracing::debug!(%peer, %refusal, "refused a game client");
            refusal
        }
        Some(_) => return tracing::debug!(%peer, "a game client left"),
    };
    _ = timeout(GOODBYE, sender.into_inner().refuse(&refusal, receiver)).await;
}

impl Sender {
    async fn send(&mut self, frames: Bytes) -> io::Result<()> {
        self.stream.write_all_buf(&mut self.unsent).await?;
        self.unsent = frames;
        self.stream.write_all_buf(&mut self.unsent).await?;
        self.unsent = Bytes::new();
        self.stream.flush().await
    }

    async fn refuse(mut self, refusal: &Refusal, mut receiver: ReadHalf<Stream>) -> io::Result<()> {
        let (kind, mut last) = (Some(Kind::Refused(refusal.to_message())), Vec::new());
        frame::write(&mut last, &ServerMessage { request: 0, kind });
        self.send(last.into()).await?;
        self.stream.shutdown().await?;
        // Closing with bytes unread would reset the connection, and the refusal might be lost.
        tokio::io::copy(&mut receiver, &mut tokio::io::sink()).await.map(drop)
    }
}

impl Inbound for &mut ReadHalf<Stream> {
    async fn receive(&mut self, most: usize) -> Result<Bytes, End> {
        let mut bytes = BytesMut::with_capacity(most.min(READ_BYTES));
        match self.read_buf(&mut bytes).await {
            Ok(1..) => Ok(bytes.freeze()),
            _ => Err(End::Lost),
        }
    }
}

impl Outbound for &Mutex<Sender> {
    async fn send(&mut self, frames: Bytes) -> Result<(), End> {
        self.lock().await.send(frames).await.map_err(|_| End::Lost)
    }
}
