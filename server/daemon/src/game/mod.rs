//! The game port: transports, sessions, and the tasks that drive each world's replication.

mod gate;
mod host;
mod identity;
mod listener;
mod play;
mod session;
mod tcp;
mod threads;

use std::collections::HashMap;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::gauge::Gauge;
use tokio::sync::Semaphore;
use voxhold_world::World;

use crate::server::State;
use host::Host;
pub(crate) use identity::Identity;
pub(crate) use listener::Listener;
pub(crate) use threads::Threads;

/// What every game session shares, whatever its transport.
struct Game {
    state: Arc<State>,
    /// By world epoch, from the first time that a client joins it until it is deleted.
    hosts: Mutex<HashMap<u64, Weak<Host>>>,
    /// One permit for each client that the server has room for.
    seats: Semaphore,
    /// One permit for each core, shared by the chunk loads of all worlds.
    loaders: Arc<Semaphore>,
    clients: Gauge,
    refusals: Counter,
    live_bytes: Counter,
    terrain_bytes: Counter,
}

impl Game {
    fn new(state: Arc<State>, max_clients: usize) -> Self {
        let cores = std::thread::available_parallelism().map_or(1, Into::into);
        let (hosts, clients, refusals, live_bytes, terrain_bytes) = Default::default();
        let seats = Semaphore::new(max_clients.min(Semaphore::MAX_PERMITS));
        let loaders = Arc::new(Semaphore::new(cores));
        let game =
            Self { state, hosts, seats, loaders, clients, refusals, live_bytes, terrain_bytes };

        let mut registry = game.state.metrics.registry.lock();
        registry.register("game_clients", "Game clients connected", game.clients.clone());
        for (name, help, counter) in [
            ("game_refusals", "Game sessions that ended in a refusal", &game.refusals),
            ("game_live_bytes", "Deltas and replies sent", &game.live_bytes),
            ("game_terrain_bytes", "Snapshots and unloads sent", &game.terrain_bytes),
        ] {
            registry.register(name, help, counter.clone());
        }
        drop(registry);
        game
    }

    fn host(&self, world: Arc<World>) -> Arc<Host> {
        let mut hosts = self.hosts.lock();
        let known = hosts.entry(world.info().epoch).or_default();
        known.upgrade().unwrap_or_else(|| {
            let host = Host::start(world, self.state.clone(), self.loaders.clone());
            *known = Arc::downgrade(&host);
            host
        })
    }
}
