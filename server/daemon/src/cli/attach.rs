//! Reaches a data folder's worlds: directly if it is free, or else through the server that has it.

use std::sync::Arc;
use std::time::{Duration, Instant};

use voxhold_world::Worlds;

use super::remote::Remote;
use crate::{Config, Endpoint, Error, open_worlds};

/// How long to wait for a server that is starting or stopping, or for another command to finish.
const PATIENCE: Duration = Duration::from_secs(60);
const POLL: Duration = Duration::from_millis(25);

pub(super) enum Attached {
    /// This process holds the folder.
    Local(Arc<Worlds>),
    /// A running server does.
    Remote(Remote),
}

/// Attaches to the data folder, creating it if need be.
pub(super) fn attach(config: &Config) -> anyhow::Result<Attached> {
    let start = Instant::now();
    let mut told = false;
    loop {
        let locked = match open_worlds(config) {
            Err(Error::World(voxhold_world::Error::Store(
                locked @ voxhold_store::Error::Locked(_),
            ))) => locked,
            opened => return Ok(Attached::Local(opened?)),
        };
        if let Some(remote) = Endpoint::read(&config.store.folder)?.map(Remote::new)
            && remote.is_alive()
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
