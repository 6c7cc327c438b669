//! The task that connects a session, carries its bytes, and connects it again.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use quinn::{Connection, RecvStream, SendStream};
use tokio::time::{Instant, sleep, timeout};
use voxhold_client_core::Lane;

use crate::shared::Shared;
use crate::{Error, Invite, Options, quic};

const FIRST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(5);
/// Half of the time for which a server remembers a retry id.
const LONGEST_PATIENCE: Duration = Duration::from_secs(30 * 60);

pub struct Driver {
    pub shared: Arc<Shared>,
    pub invite: Invite,
    pub options: Options,
    /// From 0 to 1. Spreads out the clients that lost a server together.
    pub jitter: f32,
}

impl Driver {
    pub async fn run(self) {
        let (mut pause, mut lost_at) = (FIRST_PAUSE, Instant::now());
        loop {
            let Err(error) = self.connect_and_carry().await;
            let (was_connected, ever_connected) = self.shared.update(|state| {
                let was_connected = state.session.is_connected();
                state.disconnect();
                (was_connected, state.session.world().is_some())
            });
            if !(ever_connected && self.options.reconnect && error.is_transient()) {
                return self.shared.stop(error);
            }
            if was_connected {
                (pause, lost_at) = (FIRST_PAUSE, Instant::now());
            }
            sleep(pause.mul_f32(0.5 + self.jitter / 2.0)).await;
            pause = LONGEST_PAUSE.min(2 * pause);
            if lost_at.elapsed() > self.options.request_patience.min(LONGEST_PATIENCE) {
                self.shared.update(|state| state.session.abandon_requests(&error.to_string()));
            }
        }
    }

    async fn connect_and_carry(&self) -> Result<Infallible, Error> {
        let Self { shared, invite, options, .. } = self;
        let silent =
            |_| quic::unreachable(invite, "no answer. Is it running, with that UDP port open?");
        let connection = timeout(options.connect_timeout, quic::connect(invite)).await;
        let connection = connection.map_err(silent)??;
        shared.update(|state| {
            state.connection = Some(connection.clone());
            state.session.handle_connected();
        });
        let broken = || quic::explain(invite, connection.close_reason());
        let (send, live) = connection.open_bi().await.map_err(|_| broken())?;
        let unwelcomed = async {
            let welcome = shared.wait(|state| state.session.is_connected().then_some(()));
            timeout(options.connect_timeout, welcome).await.map_err(silent)??;
            std::future::pending().await
        };
        let ended: Result<(), Error> = tokio::select! {
            ended = self.read(Lane::Live, live) => ended,
            ended = self.read_terrain(&connection) => ended,
            () = self.read_datagrams(&connection) => Ok(()),
            () = self.write(send) => Ok(()),
            ended = unwelcomed => ended,
        };
        Err(ended.err().unwrap_or_else(broken))
    }

    async fn read_terrain(&self, connection: &Connection) -> Result<(), Error> {
        let Ok(stream) = connection.accept_uni().await else { return Ok(()) };
        self.read(Lane::Terrain, stream).await
    }

    async fn read_datagrams(&self, connection: &Connection) {
        while let Ok(bytes) = connection.read_datagram().await {
            self.shared.update(|state| state.handle_datagram(&bytes));
            tokio::task::coop::consume_budget().await;
        }
        // The streams end too, once all that they had received has been read.
        std::future::pending().await
    }

    /// Feeds the session until the stream ends.
    async fn read(&self, lane: Lane, mut stream: RecvStream) -> Result<(), Error> {
        let mut pieces: [_; 32] = Default::default();
        while let Ok(Some(count)) = stream.read_chunks(&mut pieces).await {
            let mut arrived = pieces[..count].iter_mut().map(std::mem::take);
            self.shared.update(|state| {
                arrived.try_for_each(|bytes| state.session.handle_bytes(lane, &bytes))
            })?;
            tokio::task::coop::consume_budget().await;
        }
        Ok(())
    }

    /// Sends what the session gives until the stream breaks.
    async fn write(&self, mut stream: SendStream) {
        loop {
            let bytes = self.shared.state.lock().session.poll_transmit();
            match bytes {
                Some(bytes) => {
                    let Ok(()) = stream.write_chunk(bytes.into()).await else { return };
                }
                None => self.shared.outgoing.notified().await,
            }
        }
    }
}
