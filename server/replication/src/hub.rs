//! One world's clients, and the calls that drive them.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use foldhash::HashMap;
use voxhold_proto::Refusal;
use voxhold_proto::message::{ClientMessage, Hello};
use voxhold_voxel::lod::LodPos;
use voxhold_world::{Commit, World};

use crate::broadcast::Broadcaster;
use crate::client::Client;
use crate::coarse::Resender;
use crate::holdings::Watchers;
use crate::job::Finished;
use crate::materials::Head;
use crate::strain::Strain;
use crate::{Done, Job};

/// The replication of one world. Times are counted from any fixed moment.
///
/// Pass it every commit and every change to a coarse chunk since its first client joined. After any call, drain
/// [`Hub::poll_job`] and [`Hub::poll_wake`].
pub struct Hub {
    clients: HashMap<ClientId, Client>,
    last_id: u64,
    head: Head,
    broadcaster: Broadcaster,
    resender: Resender,
    shared: Shared,
}

/// How a [`Hub`] behaves.
#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// The longest that deltas are held back in order to travel together.
    pub broadcast_interval: Duration,
    /// While this many clients wait for chunks to load, their budgets and horizons shrink.
    pub busy_clients: usize,
}

/// Names a client. Never used twice by one hub.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ClientId(u64);

/// Which lane of which client is worth polling again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wake {
    /// Call [`Hub::poll_live`].
    Live(ClientId),
    /// Call [`Hub::poll_terrain`].
    Terrain(ClientId),
}

/// What every client of a hub works with.
pub(crate) struct Shared {
    pub world: Arc<World>,
    /// The last commit that was broadcast.
    pub version: u64,
    pub watchers: Watchers,
    pub strain: Strain,
    pub jobs: VecDeque<Job>,
    pub wakes: VecDeque<Wake>,
}

impl Hub {
    /// A hub with no clients.
    pub fn new(world: Arc<World>, options: Options) -> Self {
        let (clients, head, watchers, jobs, wakes) = Default::default();
        let strain = Strain::new(options.busy_clients);
        let shared = Shared { world, version: 0, watchers, strain, jobs, wakes };
        let broadcaster = Broadcaster::new(options.broadcast_interval);
        Self { clients, last_id: 0, head, broadcaster, resender: Resender::default(), shared }
    }

    /// Adds a client whose token the caller has accepted as `author`'s.
    pub fn join(&mut self, hello: &Hello, author: u32) -> Result<ClientId, Refusal> {
        self.last_id += 1;
        let id = ClientId(self.last_id);
        let client = Client::join(id, hello, author, &self.shared.world, &mut self.head)?;
        self.clients.insert(id, client);
        Ok(id)
    }

    /// Forgets a client. Its edits that the world already has still apply.
    pub fn leave(&mut self, id: ClientId) {
        if let Some(client) = self.clients.remove(&id) {
            client.holdings.leave(&mut self.shared.watchers);
        }
    }

    /// Takes a message that follows the hello. After an error, end the client's session.
    pub fn handle_message(
        &mut self,
        id: ClientId,
        message: ClientMessage,
        now: Duration,
    ) -> Result<(), Refusal> {
        let Some(client) = self.clients.get_mut(&id) else { return Ok(()) };
        client.handle(message, &mut self.shared, now)?;
        client.wake(&mut self.shared);
        Ok(())
    }

    /// Answers a message that the caller won't pass on. After an error, end the client's session.
    pub fn refuse(&mut self, id: ClientId, request: u64, refusal: Refusal) -> Result<(), Refusal> {
        let Some(client) = self.clients.get_mut(&id) else { return Ok(()) };
        if request == 0 {
            return Err(refusal);
        }
        client.live.check_backlog()?;
        client.live.refuse(request, &refusal);
        client.wake(&mut self.shared);
        Ok(())
    }

    /// Takes the world's next commit. It goes out when [`Hub::handle_time`] finds it due.
    pub fn handle_commit(&mut self, commit: Arc<Commit>) {
        self.broadcaster.push(commit);
    }

    /// Takes what [`World::follow_lods`] tells. Call [`Hub::handle_time`] next.
    pub fn handle_lods(&mut self, changed: &[LodPos]) {
        self.resender.push(changed, &self.shared);
    }

    /// Does what is due, such as a broadcast, and says when to call again if more is waiting.
    pub fn handle_time(&mut self, now: Duration) -> Option<Duration> {
        let Self { clients, broadcaster, resender, shared, .. } = self;
        let waiting = || clients.values().filter(|client| client.terrain.is_loading()).count();
        if shared.strain.sample(now, waiting) {
            tracing::info!(
                world = shared.world.info().name,
                level = shared.strain.level(),
                "strain changed"
            );
            let mut clients: Vec<_> = clients.iter_mut().collect();
            clients.sort_unstable_by_key(|(id, _)| **id);
            for (_, client) in clients {
                client.terrain.handle_strain();
                client.wake(shared);
            }
        }
        let due = [broadcaster.poll(clients, shared, now), resender.poll(clients, shared, now)];
        due.into_iter().flatten().chain(shared.strain.due()).min()
    }

    /// Takes a result of a [`Job`].
    pub fn handle_done(&mut self, Done { client, what }: Done) {
        let Some(client) = self.clients.get_mut(&client) else { return };
        match what {
            Finished::Loaded(chunks) => client.terrain.handle_loaded(chunks),
            Finished::Submitted => client.requests.handle_submitted(&mut self.shared),
            Finished::Answered(ticket, answer) => client.answer(ticket, answer, &self.shared.world),
        }
        client.wake(&mut self.shared);
    }

    /// The next work to run. Jobs may run in any order, and at the same time.
    pub fn poll_job(&mut self) -> Option<Job> {
        self.shared.jobs.pop_front()
    }

    /// The next lane that may have something new.
    pub fn poll_wake(&mut self) -> Option<Wake> {
        self.shared.wakes.pop_front()
    }

    /// Whole frames for the live lane. Call it only when the last have been handed to the
    /// transport: what waits here is how the hub tells that a client has fallen behind.
    pub fn poll_live(&mut self, id: ClientId) -> Option<Vec<u8>> {
        self.clients.get_mut(&id)?.live.take()
    }

    /// Whole frames for the terrain lane, as many as its pace allows.
    pub fn poll_terrain(&mut self, id: ClientId, now: Duration) -> Option<Vec<u8>> {
        let Client { terrain, holdings, .. } = self.clients.get_mut(&id)?;
        terrain.poll(holdings, &mut self.shared, now)
    }
}

impl Default for Options {
    fn default() -> Self {
        Self { broadcast_interval: Duration::from_millis(50), busy_clients: 32 }
    }
}
