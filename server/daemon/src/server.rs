//! Starts and stops the listeners around a set of worlds.

use std::path::PathBuf;
use std::sync::Arc;

use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;
use voxhold_store::SledStore;
use voxhold_world::{Background, Worlds};

use crate::access::Access;
use crate::clients::Clients;
use crate::content::ContentFolder;
use crate::endpoint::reachable;
use crate::games::{GameHandle, Games};
use crate::invites::Invites;
use crate::jobs::Jobs;
use crate::lifetimes::Lifetimes;
use crate::map::Tiles;
use crate::metrics::Metrics;
use crate::queries::Queries;
use crate::{Config, DEFAULT_WORLD, Endpoint, Error, game, http};

/// The folder in the data folder where uploads wait to be imported.
pub(crate) const UPLOADS: &str = "uploads";

/// A running server.
pub struct Server {
    state: Arc<State>,
    endpoint: Endpoint,
    folder: PathBuf,
    listeners: JoinSet<()>,
    _game_threads: game::Threads,
    background: Background,
}

/// What every connection shares.
pub(crate) struct State {
    pub worlds: Arc<Worlds>,
    pub access: Access,
    pub invites: Invites,
    pub clients: Clients,
    pub games: Games,
    pub metrics: Metrics,
    pub queries: Queries,
    pub streams: http::streams::Streams,
    pub tiles: Tiles,
    pub jobs: Jobs,
    pub lifetimes: Lifetimes,
    /// The data folder.
    pub folder: PathBuf,
    /// Cancelled when the server begins to stop.
    pub stopping: CancellationToken,
}

/// Locks the data folder that `config` names, creating it if need be, and opens its worlds.
pub fn open_worlds(config: &Config) -> Result<Arc<Worlds>, Error> {
    Ok(Worlds::open(Arc::new(open_store(config)?), config.world_options())?)
}

/// As [`open_worlds`], but reads no world.
pub(crate) fn open_store(config: &Config) -> Result<SledStore, Error> {
    let store = SledStore::open(&config.store.folder).map_err(voxhold_world::Error::from)?;
    // The lock is ours, so any endpoint is a dead server's.
    Endpoint::remove(&config.store.folder)?;
    // So are any uploads, and they do no harm if they can't be removed.
    let _ = std::fs::remove_dir_all(config.store.folder.join(UPLOADS));
    Ok(store)
}

impl Server {
    /// Serves `worlds`. The key and the admin token are kept in the data folder.
    pub async fn start(config: &Config, worlds: Arc<Worlds>) -> Result<Self, Error> {
        let content = ContentFolder::attach(config, &worlds);
        content.check()?;
        Self::start_with(config, worlds, content).await
    }

    /// As [`Server::start`], for one command. Bad content fails only the requests that need content.
    pub(crate) async fn start_for_command(
        config: &Config,
        worlds: Arc<Worlds>,
    ) -> Result<Self, Error> {
        let content = ContentFolder::attach(config, &worlds);
        Self::start_with(config, worlds, content).await
    }

    async fn start_with(
        config: &Config,
        worlds: Arc<Worlds>,
        content: Arc<ContentFolder>,
    ) -> Result<Self, Error> {
        config.check()?;
        let folder = config.store.folder.clone();
        let identity = game::Identity::open(config)?;
        let http = http::Listener::bind(&config.http, &identity).await?;
        let game_threads = game::Threads::start().map_err(Error::Thread)?;
        let game = {
            let _on_them = game_threads.handle().enter();
            game::Listener::bind(&config.game, &identity)?
        };
        let local = reachable(game.address());
        let state = Arc::new(State {
            access: Access::open(config, worlds.clone())?,
            invites: Invites::new(config.game.public_address.as_ref(), local, identity.pin()),
            clients: Clients::default(),
            games: Games::new(content),
            metrics: Metrics::new(&worlds),
            queries: Queries::new(),
            streams: Default::default(),
            tiles: Tiles::new(),
            jobs: Jobs::new(),
            lifetimes: Lifetimes::default(),
            folder: folder.clone(),
            stopping: CancellationToken::new(),
            worlds,
        });
        let endpoint = Endpoint {
            http: http.url(),
            token: state.access.admin_token().into(),
            invite: state.invites.to(DEFAULT_WORLD, state.access.admin_token()),
            game: local,
        };

        state.start_survival_games();
        let background = Background::start(&state.worlds).map_err(Error::Thread)?;
        let mut listeners = JoinSet::new();
        listeners.spawn_on(game.run(state.clone()), game_threads.handle());
        listeners.spawn(http.run(state.clone()));
        Ok(Self { state, endpoint, folder, listeners, _game_threads: game_threads, background })
    }

    /// Where the server listens.
    pub fn endpoint(&self) -> &Endpoint {
        &self.endpoint
    }

    /// The game in the world with this name, started if need be. It may block.
    pub fn game(&self, world: &str) -> Result<GameHandle, Error> {
        Ok(self.state.game(&self.state.worlds.get(world)?)?)
    }

    /// Writes `endpoint.json`, which tells scripts and other commands that the server is ready.
    pub fn announce(&self) -> Result<(), Error> {
        self.endpoint.write(&self.folder)
    }

    /// Answers the requests under way, closes the listeners and checkpoints the worlds.
    pub async fn stop(self) -> Result<(), Error> {
        let withdrawn = Endpoint::remove(&self.folder);
        self.state.stopping.cancel();
        self.state.jobs.stop().await;
        self.listeners.join_all().await;
        blocking(move || {
            self.state.games.stop();
            drop(self.background);
            self.state.worlds.checkpoint()
        })
        .await?;
        withdrawn
    }
}

/// Runs work that may wait for the disk, or compute for long, off the network's threads.
pub(crate) async fn blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    match tokio::task::spawn_blocking(work).await.map_err(|error| error.try_into_panic()) {
        Ok(result) => result,
        Err(Ok(panic)) => std::panic::resume_unwind(panic),
        // The runtime is shutting down, and is about to drop this task too.
        Err(Err(_)) => std::future::pending().await,
    }
}
