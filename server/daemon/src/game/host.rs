//! Drives one world's hub: gives it commits and the time, runs its jobs and wakes its sessions.
//!
//! The hub's lock is never held across an `await`, and never taken by the thread that flushes.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::{Notify, Semaphore, mpsc};
use tokio::time::{Instant, timeout_at};
use voxhold_proto::Refusal;
use voxhold_proto::message::{ClientMessage, Hello};
use voxhold_replication::{ClientId, Done, Hub, Job, Options, Wake};
use voxhold_voxel::lod::LodPos;
use voxhold_world::{Commit, World};

use crate::queries::Queries;
use crate::server::State;

/// Inputs that are taken in under one hold of the lock.
const INPUTS_AT_ONCE: usize = 256;

pub(super) struct Host {
    inner: Mutex<Inner>,
    inputs: mpsc::UnboundedSender<Input>,
    loaders: Arc<Semaphore>,
    /// For coarse chunks, which may take long.
    builders: Arc<Semaphore>,
    queries: Queries,
    started: Instant,
}

/// A client of a hub, until it is dropped.
pub(super) struct Member {
    host: Arc<Host>,
    id: ClientId,
    wakers: Arc<Wakers>,
}

/// For each lane, word that it is worth polling.
#[derive(Default)]
pub(super) struct Wakers {
    pub live: Notify,
    pub terrain: Notify,
}

struct Inner {
    hub: Hub,
    wakers: HashMap<ClientId, Arc<Wakers>>,
}

enum Input {
    Commit(Arc<Commit>),
    Lods(Vec<LodPos>),
    Done(Done),
}

impl Host {
    /// Starts a task that runs until the world is deleted or the server is stopping.
    pub fn start(world: Arc<World>, state: Arc<State>, loaders: Arc<Semaphore>) -> Arc<Self> {
        let (inputs, receiver) = mpsc::unbounded_channel();
        let (commits, ended) = (inputs.clone(), state.until_deleted(&world));
        let following = world.follow(move |commit| _ = commits.send(Input::Commit(commit.clone())));
        let lods = inputs.clone();
        let following =
            (following, world.follow_lods(move |it| _ = lods.send(Input::Lods(it.into()))));
        let builders =
            Arc::new(Semaphore::new(std::thread::available_parallelism().map_or(1, usize::from)));
        let inner = Inner { hub: Hub::new(world, Options::default()), wakers: HashMap::new() };
        let host = Arc::new(Self {
            inner: inner.into(),
            inputs,
            loaders,
            builders,
            queries: state.queries.clone(),
            started: Instant::now(),
        });
        let driven = host.clone();
        tokio::spawn(async move {
            ended.run_until_cancelled(driven.drive(receiver, &state)).await;
            drop(following);
        });
        host
    }

    pub fn join(self: Arc<Self>, hello: &Hello, author: u32) -> Result<Member, Refusal> {
        let (mut inner, wakers) = (self.inner.lock(), Arc::<Wakers>::default());
        let id = inner.hub.join(hello, author)?;
        inner.wakers.insert(id, wakers.clone());
        drop(inner);
        Ok(Member { host: self, id, wakers })
    }

    async fn drive(&self, mut receiver: mpsc::UnboundedReceiver<Input>, state: &State) {
        let (mut inputs, mut due) = (Vec::new(), None);
        loop {
            let receive = receiver.recv_many(&mut inputs, INPUTS_AT_ONCE);
            match due {
                Some(due) => _ = timeout_at(self.started + due, receive).await,
                None => _ = receive.await,
            }
            due = self.with_hub(|hub, now| {
                for input in inputs.drain(..) {
                    match input {
                        Input::Commit(commit) => hub.handle_commit(commit),
                        Input::Lods(changed) => hub.handle_lods(&changed),
                        Input::Done(done) => {
                            done.edit_arrival().inspect(|&at| state.metrics.time_edit(now - at));
                            hub.handle_done(done);
                        }
                    }
                }
                hub.handle_time(now)
            });
        }
    }

    /// Calls the hub, then starts the jobs and wakes the lanes that follow from that.
    fn with_hub<T>(&self, call: impl FnOnce(&mut Hub, Duration) -> T) -> T {
        let Inner { hub, wakers } = &mut *self.inner.lock();
        let result = call(hub, self.started.elapsed());
        while let Some(job) = hub.poll_job() {
            self.spawn(job);
        }
        while let Some(wake) = hub.poll_wake() {
            match wake {
                Wake::Live(id) => wakers[&id].live.notify_one(),
                Wake::Terrain(id) => wakers[&id].terrain.notify_one(),
            }
        }
        result
    }

    fn spawn(&self, job: Job) {
        let (inputs, is_load, is_query) = (self.inputs.clone(), job.is_load(), job.is_query());
        let loaders = if job.is_coarse() { &self.builders } else { &self.loaders };
        let run = move || job.run(move |done| _ = inputs.send(Input::Done(done)));
        if is_load {
            let turn = loaders.clone().acquire_owned();
            tokio::spawn(async {
                let turn = turn.await;
                tokio::task::spawn_blocking(|| drop((run(), turn)));
            });
        } else if is_query {
            let queries = self.queries.clone();
            tokio::spawn(async move { queries.run(run).await });
        } else {
            tokio::task::spawn_blocking(run);
        }
    }
}

impl Member {
    pub fn wakers(&self) -> &Wakers {
        &self.wakers
    }

    pub fn handle(&self, message: ClientMessage) -> Result<(), Refusal> {
        self.host.with_hub(|hub, now| hub.handle_message(self.id, message, now))
    }

    pub fn refuse(&self, request: u64, refusal: Refusal) -> Result<(), Refusal> {
        self.host.with_hub(|hub, _| hub.refuse(self.id, request, refusal))
    }

    pub fn poll_live(&self) -> Option<Vec<u8>> {
        self.host.inner.lock().hub.poll_live(self.id)
    }

    pub fn poll_terrain(&self) -> Option<Vec<u8>> {
        self.host.with_hub(|hub, now| hub.poll_terrain(self.id, now))
    }
}

impl Drop for Member {
    fn drop(&mut self) {
        let mut inner = self.host.inner.lock();
        inner.hub.leave(self.id);
        inner.wakers.remove(&self.id);
    }
}
