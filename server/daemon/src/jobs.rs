//! Long work that operators can list, watch and cancel. Jobs don't outlast the server.

use std::collections::BTreeMap;
use std::fs::File;
use std::sync::{Arc, OnceLock, Weak};
use std::time::{Duration, Instant};

use axum::http::StatusCode;
use parking_lot::Mutex;
use serde::Serialize;
use tokio::sync::Semaphore;
use voxhold_world::{Progress, World};

use crate::access::Caller;
use crate::http::problem::Problem;
use crate::server::blocking;
use crate::time;

/// Jobs at once. Each can keep every core busy.
const RUNNING: u32 = 8;
/// A job that has ended, and its file, are kept this long.
const KEPT: Duration = Duration::from_secs(60 * 60);
/// Past this many jobs, the oldest that has ended is dropped sooner.
const LISTED: usize = 100;

pub(crate) struct Jobs {
    listed: Arc<Mutex<Listed>>,
    room: Arc<Semaphore>,
}

#[derive(Default)]
struct Listed {
    last_id: u64,
    jobs: BTreeMap<u64, Arc<Job>>,
}

pub(crate) struct Job {
    pub id: u64,
    pub kind: &'static str,
    pub world: Option<String>,
    /// The world itself, since a later one may take its name.
    owner: Option<Weak<World>>,
    pub started_ms: u64,
    pub progress: Progress,
    pub ending: OnceLock<Result<serde_json::Value, Problem>>,
    /// What it wrote for its caller to fetch. The file has no name, so a crash leaves nothing.
    pub file: OnceLock<File>,
    /// For a job that its caller runs: when it last reported, and how it ended.
    pub reported: Mutex<Option<(Instant, Option<Verdict>)>>,
}

/// How a job that its caller runs has ended.
type Verdict = Result<(), String>;

impl Job {
    /// A job of the whole server is hidden from a token for one world, and so is a deleted world's.
    pub fn is_seen_by(&self, caller: &Caller) -> bool {
        caller.world.is_none() || (caller.world == self.world && !self.is_orphan())
    }

    /// Whether its world has been deleted.
    pub fn is_orphan(&self) -> bool {
        let is_gone =
            |world: &Weak<World>| world.upgrade().is_none_or(|it| it.check_alive().is_err());
        self.owner.as_ref().is_some_and(is_gone)
    }
}

impl Jobs {
    pub fn new() -> Self {
        Self { listed: Arc::default(), room: Arc::new(Semaphore::new(RUNNING as usize)) }
    }

    /// Runs `work` off the network's threads. It must end soon after its progress is cancelled.
    pub fn start<T: Serialize>(
        &self,
        kind: &'static str,
        world: Option<&Arc<World>>,
        work: impl FnOnce(&Job) -> Result<T, Problem> + Send + 'static,
    ) -> Result<Arc<Job>, Problem> {
        let mut listed = self.listed.lock();
        let place = self.room.clone().try_acquire_owned().map_err(|_| {
            let detail = format!("the server runs {RUNNING} jobs at once. Wait, or cancel one");
            Problem::new(StatusCode::SERVICE_UNAVAILABLE, "unavailable", detail)
        })?;
        listed.last_id += 1;
        let (id, (progress, ending, file, reported)) = (listed.last_id, Default::default());
        let owner = world.map(Arc::downgrade);
        let (world, started_ms) =
            (world.map(|it| it.info().name.clone()), time::now().as_millis() as u64);
        let job =
            Arc::new(Job { id, kind, world, owner, started_ms, progress, ending, file, reported });
        let ended = listed.jobs.values().find(|job| job.ending.get().is_some()).map(|job| job.id);
        if let Some(oldest) = ended.filter(|_| listed.jobs.len() >= LISTED) {
            listed.jobs.remove(&oldest);
        }
        listed.jobs.insert(id, job.clone());

        let (running, listed) = (job.clone(), Arc::downgrade(&self.listed));
        tokio::spawn(async move {
            blocking(move || {
                let ending = work(&running).map(|result| serde_json::json!(result));
                let error = ending.as_ref().err().map(|problem| &*problem.detail);
                tracing::info!(id, kind, world = running.world, error, "a job ended");
                drop(place);
                running.ending.get_or_init(|| ending);
            })
            .await;
            tokio::time::sleep(KEPT).await;
            listed.upgrade().map(|listed| listed.lock().jobs.remove(&id));
        });
        Ok(job)
    }

    /// Every job, oldest first.
    pub fn list(&self) -> Vec<Arc<Job>> {
        self.listed.lock().jobs.values().cloned().collect()
    }

    /// The job with this id, if `caller` may know of it.
    pub fn get(&self, id: u64, caller: &Caller) -> Result<Arc<Job>, Problem> {
        let unknown =
            || Problem::new(StatusCode::NOT_FOUND, "not_found", format!("there is no job {id}"));
        self.listed
            .lock()
            .jobs
            .get(&id)
            .filter(|job| job.is_seen_by(caller))
            .cloned()
            .ok_or_else(unknown)
    }

    pub fn forget(&self, id: u64) {
        self.listed.lock().jobs.remove(&id);
    }

    /// Cancels every job, waits for them to end, and takes no more.
    pub async fn stop(&self) {
        loop {
            self.list().iter().for_each(|job| job.progress.cancel());
            let all =
                tokio::time::timeout(Duration::from_millis(50), self.room.acquire_many(RUNNING));
            if let Ok(all) = all.await {
                return all.into_iter().for_each(|all| all.forget());
            }
        }
    }
}
