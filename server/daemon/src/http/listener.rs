//! Accepts HTTP connections, with the limits and timeouts that axum's own loop leaves out.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::GracefulShutdown;
use hyper_util::service::TowerToHyperService;
use tokio::net::TcpListener;
use tokio::sync::Semaphore;

use crate::Error;
use crate::server::State;

/// Further connections wait in the system's queue. Under the usual limit of 1,024 open files.
const CONNECTIONS: usize = 768;
/// How long a connection may be silent, or take over a request's head.
const HEAD_TIMEOUT: Duration = Duration::from_secs(30);
/// How long requests under way may take once the server is stopping.
const DRAIN_TIMEOUT: Duration = Duration::from_secs(3);

pub(crate) struct Listener {
    socket: TcpListener,
    address: SocketAddr,
}

impl Listener {
    pub async fn bind(address: SocketAddr) -> Result<Self, Error> {
        let failed = |cause| Error::Listen { address, flag: "--http", cause };
        let socket = TcpListener::bind(address).await.map_err(failed)?;
        Ok(Self { address: socket.local_addr().map_err(failed)?, socket })
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Serves until the server is stopping.
    pub async fn run(mut self, state: Arc<State>) {
        let service = TowerToHyperService::new(super::router(state.clone()));
        let mut builder = http1::Builder::new();
        builder.timer(TokioTimer::new()).header_read_timeout(HEAD_TIMEOUT);
        let (graceful, room) = (GracefulShutdown::new(), Arc::new(Semaphore::new(CONNECTIONS)));
        let accept = async {
            while let Ok(place) = room.clone().acquire_owned().await {
                let (stream, _) = axum::serve::Listener::accept(&mut self.socket).await;
                let _ = stream.set_nodelay(true);
                let connection = builder.serve_connection(TokioIo::new(stream), service.clone());
                let connection = graceful.watch(connection);
                tokio::spawn(async move { drop((connection.await, place)) });
            }
        };
        state.stopping.run_until_cancelled(accept).await;
        drop(self.socket);
        let _ = tokio::time::timeout(DRAIN_TIMEOUT, graceful.shutdown()).await;
    }
}
