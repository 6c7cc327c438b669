//! Reaches a data folder's worlds: directly if it is free, or else through the server that has it.

use std::sync::Arc;
use std::time::{Duration, Instant};

use voxhold_store::SledStore;
use voxhold_world::Worlds;

use super::Context;
use super::remote::Remote;
use crate::endpoint::reachable;
use crate::server::open_store;
use crate::{Config, Endpoint, Error, Server, open_worlds};

/// How long to wait for a server that is starting or stopping, or for another command to finish.
const PATIENCE: Duration = Duration::from_secs(60);
const POLL: Duration = Duration::from_millis(25);

pub(super) enum Attached<T = Arc<Worlds>> {
    /// This process holds the folder.
    Local(T),
    /// A running server does.
    Remote(Remote),
}

/// Attaches to the data folder, creating it if need be.
pub(super) fn attach(config: &Config) -> anyhow::Result<Attached> {
    attach_by(config, open_worlds)
}

/// As [`attach`], but opens no world, so that it works where they are damaged.
pub(super) fn attach_store(config: &Config) -> anyhow::Result<Attached<SledStore>> {
    attach_by(config, open_store)
}

/// The store, for a command that can't share it with a server.
pub(super) fn stopped(config: &Config, command: &str) -> anyhow::Result<SledStore> {
    match attach_store(config)? {
        Attached::Local(store) => Ok(store),
        Attached::Remote(_) => anyhow::bail!(
            "a server is running on {}, and must be stopped before `{command}`",
            config.store.folder.display()
        ),
    }
}

fn attach_by<T>(
    config: &Config,
    open: fn(&Config) -> Result<T, Error>,
) -> anyhow::Result<Attached<T>> {
    let start = Instant::now();
    let mut told = false;
    loop {
        let locked = match open(config) {
            Err(Error::World(voxhold_world::Error::Store(
                locked @ voxhold_store::Error::Locked(_),
            ))) => locked,
            opened => return Ok(Attached::Local(opened?)),
        };
        if let Some(remote) = Endpoint::read(&config.store.folder)?.map(Remote::new).transpose()?
            && remote.is_alive()?
        {
            return Ok(Attached::Remote(remote));
        }
        if start.elapsed() > PATIENCE {
            return Err(locked.into());
        }
        if start.elapsed() > Duration::from_secs(2) && !std::mem::replace(&mut told, true) {
            super::note(format_args!("waiting: {locked}"));
        }
        std::thread::sleep(POLL);
    }
}

/// Calls the API of the server that runs on the data folder, or else of one started for the purpose.
pub(super) fn with_api<T>(
    context: &Context,
    call: impl FnOnce(&Remote) -> anyhow::Result<T>,
) -> anyhow::Result<T> {
    let mut config = context.config.clone().on_free_ports();
    config.check()?;
    let worlds = match attach(&config)? {
        Attached::Remote(remote) => return call(&remote),
        Attached::Local(worlds) => worlds,
    };
    // Invites are for the server that these settings will start later.
    let later = reachable(context.config.game.listen);
    config.game.public_address.get_or_insert(later.into()).port.get_or_insert(later.port());
    let runtime = tokio::runtime::Runtime::new()?;
    let server = runtime.block_on(Server::start_for_command(&config, worlds))?;
    let result = Remote::new(server.endpoint().clone()).and_then(|remote| call(&remote));
    let stopped = runtime.block_on(server.stop());
    runtime.shutdown_background();
    result.and_then(|result| Ok(stopped.map(|()| result)?))
}

/// Refuses a data folder that holds nothing, for commands that have no reason to create one.
pub(super) fn require_store(config: &Config) -> anyhow::Result<()> {
    let folder = &config.store.folder;
    anyhow::ensure!(
        SledStore::exists(folder),
        "there is no world in {}. Start one with `voxhold serve`, or pass --data",
        folder.display()
    );
    Ok(())
}
