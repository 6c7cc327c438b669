//! `voxhold serve`.

use std::io::IsTerminal;
use std::net::{SocketAddr, TcpListener, UdpSocket};
use std::sync::Arc;

use clap::Args;
use clap::builder::PossibleValuesParser;
use sd_notify::NotifyState;
use serde_json::json;
use voxhold_store::SledStore;
use voxhold_terrain::parse_seed;
use voxhold_world::{WorldSpec, Worlds};

use super::attach::{Attached, attach};
use super::{Context, block_on, stop_signal};
use crate::{Config, DEFAULT_WORLD, Error, Server, config, endpoint};

#[derive(Args)]
pub(super) struct Serve {
    /// The game port, as IP:PORT [default: 127.0.0.1:7433]
    #[arg(long, value_name = "ADDR")]
    listen: Option<SocketAddr>,
    /// The HTTP API, as IP:PORT [default: 127.0.0.1:7480]
    #[arg(long, value_name = "ADDR")]
    http: Option<SocketAddr>,
    /// The HOST or HOST:PORT that invites carry [default: the game port's]
    #[arg(long, value_name = "ADDR")]
    public_address: Option<config::PublicAddress>,
    /// The terrain of the world `main`, if it is new [default: normal]
    #[arg(long, ignore_case = true, value_parser = PossibleValuesParser::new(voxhold_terrain::NAMES))]
    generator: Option<String>,
    /// Its seed, a number or any text [default: random]
    #[arg(long, value_name = "TEXT", allow_negative_numbers = true)]
    seed: Option<String>,
}

impl Serve {
    pub fn run(self, mut context: Context) -> anyhow::Result<()> {
        let config = &mut context.config;
        config.game.listen = self.listen.unwrap_or(config.game.listen);
        config.http.listen = self.http.unwrap_or(config.http.listen);
        config.game.public_address = self.public_address.or(config.game.public_address.take());
        config.world.generator = self.generator.or(config.world.generator.take());
        config.world.seed = self.seed.or(config.world.seed.take());
        config.check()?;
        if !SledStore::exists(&config.store.folder) {
            try_ports(config)?;
        }
        match attach(config)? {
            Attached::Local(worlds) => block_on(serve(&context, worlds)),
            Attached::Remote(remote) => anyhow::bail!(
                "the data folder {} is in use by another process: a server, or a `client watch`, at {}",
                config.store.folder.display(),
                remote.endpoint.http
            ),
        }
    }
}

async fn serve(context: &Context, worlds: Arc<Worlds>) -> anyhow::Result<()> {
    let (config, stop) = (&context.config, stop_signal()?);
    // The ports are taken first, so that a start which fails on one leaves no world behind.
    let server = Server::start(config, worlds.clone()).await?;
    ensure_default_world(&worlds, &config.world)?;
    server.announce()?;

    let (http, file) = (&server.endpoint().http, endpoint::path(&config.store.folder));
    tracing::info!(http, "ready");
    let text = format!("Voxhold is ready. The admin token and invite are in {}", file.display());
    let text = format!("{text}\nDashboard: {}", dashboard_link(server.endpoint()));
    // The server is of use even if nobody reads its output.
    let _ = context
        .print(&json!({ "ready": true, "http": http, "endpoint": file.to_string_lossy() }), text);

    tell_systemd(NotifyState::Ready);
    stop.await;
    tell_systemd(NotifyState::Stopping);
    tracing::info!("stopping");
    Ok(server.stop().await?)
}

/// Finds a taken port before a new data folder is made for nothing.
fn try_ports(config: &Config) -> Result<(), Error> {
    let failed = |address, flag| move |cause| Error::Listen { address, flag, cause };
    let (http, game) = (config.http.listen, config.game.listen);
    let _http = TcpListener::bind(http).map_err(failed(http, "--http"))?;
    let game_bound = UdpSocket::bind(game).and_then(|_| TcpListener::bind(game));
    game_bound.map(drop).map_err(failed(game, "--listen"))
}

/// On a terminal, the link signs in. A browser never sends the fragment that holds the token.
fn dashboard_link(endpoint::Endpoint { http, token, .. }: &endpoint::Endpoint) -> String {
    match std::io::stdout().is_terminal() {
        true => format!("{http}/#token={token}"),
        false => format!("{http}/"),
    }
}

/// Does nothing unless systemd started the server and is listening.
fn tell_systemd(state: NotifyState<'_>) {
    if let Err(error) = sd_notify::notify(&[state]) {
        tracing::warn!(%error, "couldn't notify systemd");
    }
}

fn ensure_default_world(worlds: &Worlds, wanted: &config::World) -> anyhow::Result<()> {
    let (generator, seed) = (wanted.generator_name(), wanted.seed.as_deref().map(parse_seed));
    if let Ok(world) = worlds.get(DEFAULT_WORLD) {
        let info = world.info();
        if generator.is_some_and(|name| name != info.generator)
            || seed.is_some_and(|seed| seed != info.seed)
        {
            let (generator, seed) = (&info.generator, info.seed);
            tracing::warn!(generator, seed, "the world `main` exists, and keeps its own terrain");
        }
        return Ok(());
    }
    let generator = generator.as_deref().unwrap_or(voxhold_terrain::NAMES[0]);
    let world = worlds.create(WorldSpec { seed, ..WorldSpec::new(DEFAULT_WORLD, generator) })?;
    tracing::info!(generator, seed = world.info().seed, "created the world `main`");
    Ok(())
}
