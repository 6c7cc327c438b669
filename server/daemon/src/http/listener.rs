//! Accepts HTTP connections, with the limits and timeouts that axum's own loop leaves out.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::GracefulShutdown;
use hyper_util::service::TowerToHyperService;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Semaphore;
use tokio_rustls::TlsAcceptor;
use tokio_rustls::server::TlsStream;
use tokio_util::either::Either;

use crate::endpoint::reachable;
use crate::game::Identity;
use crate::server::State;
use crate::{Error, config};

/// Further connections wait in the system's queue. Under the usual limit of 1,024 open files.
const CONNECTIONS: usize = 768;
/// How long a connection may be silent, or take over a request's head.
const HEAD_TIMEOUT: Duration = Duration::from_secs(30);
/// How long a connection may take over its TLS handshake.
const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(10);
/// How long requests under way may take once the server is stopping.
const DRAIN_TIMEOUT: Duration = Duration::from_secs(3);

pub(crate) struct Listener {
    socket: TcpListener,
    address: SocketAddr,
    tls: Option<TlsAcceptor>,
}

impl Listener {
    pub async fn bind(config: &config::Http, identity: &Identity) -> Result<Self, Error> {
        let (address, tls) = (config.listen, config.tls.then(|| Arc::new(identity.https()).into()));
        let failed = |cause| Error::Listen { address, flag: "--http", cause };
        let socket = TcpListener::bind(address).await.map_err(failed)?;
        Ok(Self { address: socket.local_addr().map_err(failed)?, socket, tls })
    }

    /// Where this machine reaches the API.
    pub fn url(&self) -> String {
        let scheme = if self.tls.is_some() { "https" } else { "http" };
        format!("{scheme}://{}", reachable(self.address))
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
                let (builder, service) = (builder.clone(), service.clone());
                let (secured, watcher) = (secure(self.tls.clone(), stream), graceful.watcher());
                tokio::spawn(async move {
                    let Some(stream) = secured.await else { return };
                    let connection = builder.serve_connection(TokioIo::new(stream), service);
                    drop((watcher.watch(connection).await, place));
                });
            }
        };
        state.stopping.run_until_cancelled(accept).await;
        drop(self.socket);
        let _ = tokio::time::timeout(DRAIN_TIMEOUT, graceful.shutdown()).await;
    }
}

/// The stream to speak HTTP on, unless its handshake fails.
async fn secure(
    tls: Option<TlsAcceptor>,
    stream: TcpStream,
) -> Option<Either<TcpStream, Box<TlsStream<TcpStream>>>> {
    let Some(tls) = tls else { return Some(Either::Left(stream)) };
    let stream = tokio::time::timeout(HANDSHAKE_TIMEOUT, tls.accept(stream)).await.ok()?;
    Some(Either::Right(stream.ok()?.into()))
}
