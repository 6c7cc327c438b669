//! A UDP relay on loopback that loses and delays datagrams, in both directions.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use fastrand::Rng;
use tokio::net::UdpSocket;
use tokio::sync::mpsc;
use tokio::time::{Instant, sleep_until};
use voxhold_client::quic;

/// More than QUIC puts in a datagram.
const DATAGRAM_BYTES: usize = 2048;
/// Datagrams on their way at once. Further ones are lost, as at a router.
const QUEUE: usize = 1 << 16;

/// What the relay does to each datagram.
#[derive(Clone, Copy)]
pub struct Link {
    /// The chance of losing it, from 0 to 1.
    pub loss: f64,
    pub delay: Duration,
}

struct Datagram {
    due: Instant,
    bytes: Vec<u8>,
    via: Arc<UdpSocket>,
    to: SocketAddr,
}

/// One direction of one or more clients' traffic.
struct Wire {
    link: Link,
    random: Rng,
    queue: mpsc::Sender<Datagram>,
}

/// Relays to the server on this port of loopback until the runtime ends. Returns the relay's port.
pub fn start(server_port: u16, link: Link, random: Rng) -> io::Result<u16> {
    let (front, (queue, mut waiting)) = (bind()?, mpsc::channel::<Datagram>(QUEUE));
    let port = front.local_addr()?.port();
    tokio::spawn(async move {
        while let Some(Datagram { due, bytes, via, to }) = waiting.recv().await {
            sleep_until(due).await;
            _ = via.send_to(&bytes, to).await;
        }
    });
    let server = (Ipv4Addr::LOCALHOST, server_port).into();
    tokio::spawn(carry_up(front, server, Wire { link, random, queue }));
    Ok(port)
}

/// Each client gets a socket of its own towards the server, as behind a NAT.
async fn carry_up(front: Arc<UdpSocket>, server: SocketAddr, mut wire: Wire) -> io::Result<()> {
    let (mut backs, mut buffer) = (HashMap::new(), [0; DATAGRAM_BYTES]);
    loop {
        let (length, client) = front.recv_from(&mut buffer).await?;
        let back = match backs.entry(client) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => {
                let back = entry.insert(bind()?);
                let down = Wire { random: wire.random.fork(), queue: wire.queue.clone(), ..wire };
                tokio::spawn(carry_down(back.clone(), front.clone(), client, down));
                back
            }
        };
        wire.send(&buffer[..length], back, server);
    }
}

async fn carry_down(back: Arc<UdpSocket>, front: Arc<UdpSocket>, to: SocketAddr, mut wire: Wire) {
    let mut buffer = [0; DATAGRAM_BYTES];
    while let Ok(length) = back.recv(&mut buffer).await {
        wire.send(&buffer[..length], &front, to);
    }
}

impl Wire {
    fn send(&mut self, bytes: &[u8], via: &Arc<UdpSocket>, to: SocketAddr) {
        if self.random.f64() >= self.link.loss {
            let due = Instant::now() + self.link.delay;
            _ = self.queue.try_send(Datagram { due, bytes: bytes.into(), via: via.clone(), to });
        }
    }
}

fn bind() -> io::Result<Arc<UdpSocket>> {
    let socket = quic::bind((Ipv4Addr::LOCALHOST, 0).into())?;
    socket.set_nonblocking(true)?;
    UdpSocket::from_std(socket).map(Arc::new)
}
