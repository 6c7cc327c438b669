//! Backs the store up, and checks it.

use std::io::{self, Write};
use std::time::{Duration, Instant};

use axum::http::header;
use axum::response::{IntoResponse, Response};
use serde::{Deserialize, Serialize};
use tokio::runtime::Handle;
use tokio::sync::mpsc;
use utoipa::ToSchema;
use voxhold_world::backup::{self, BackupError};
use voxhold_world::check::{self, Findings, Remedy};
use voxhold_world::{Error, Progress, Worlds};

use super::App;
use super::extract::Body;
use super::jobs::{JobJson, Started, started};
use super::problem::{Problem, Problems};
use crate::time;

/// How long the reader of a backup may pause.
const STALL: Duration = Duration::from_secs(60);

#[derive(Default, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct NewCheck {
    /// Set damaged records aside, where a world can do without them.
    pub quarantine: bool,
}

/// What a check found.
#[derive(Serialize, Deserialize)]
pub(crate) struct CheckJson {
    pub records: u64,
    pub bytes: u64,
    pub damaged: u64,
    /// Records that earlier checks set aside.
    pub quarantined: u64,
    pub damage: Vec<DamageJson>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct DamageJson {
    pub world: Option<String>,
    pub record: String,
    pub chunk: Option<[i64; 3]>,
    pub cause: String,
    /// `rewritten`, `regenerated` or `set_aside`, if anything was done.
    pub remedy: Option<String>,
}

/// Passes a job's bytes to a response, and then `None`.
struct Outlet<'a> {
    pieces: mpsc::Sender<Option<Vec<u8>>>,
    progress: &'a Progress,
}

/// A backup of every world at one moment, as `voxhold restore` takes it. Edits go on meanwhile.
#[utoipa::path(get, path = "/v1/backup", tag = "safety", operation_id = "backup", responses(
    (status = OK, description = "The backup.", content_type = "application/octet-stream"), Problems))]
pub(super) async fn back_up(state: App) -> Result<Response, Problem> {
    let ((pieces, mut receiver), store) = (mpsc::channel(8), state.worlds.store().clone());
    let job = state.jobs.start("backup", None, move |job| {
        let mut outlet = Outlet { pieces, progress: &job.progress };
        match backup::write(&*store, time::now(), &mut outlet, &job.progress) {
            Ok(()) => Ok(outlet.send(None)?),
            Err(BackupError::World(error)) => Err(error.into()),
            Err(error) => Err(io::Error::other(error).into()),
        }
    })?;
    // A backup that stops early must break the response, or it would pass for a whole one.
    let body = futures_util::stream::poll_fn(move |context| {
        let stopped = || Some(Err(io::Error::other("the backup stopped")));
        receiver.poll_recv(context).map(|piece| piece.map_or_else(stopped, |piece| piece.map(Ok)))
    });
    let headers = [
        (header::CONTENT_TYPE, "application/octet-stream".into()),
        (header::CACHE_CONTROL, "no-store".into()),
        (header::HeaderName::from_static("voxhold-job"), job.id.to_string()),
    ];
    Ok((headers, axum::body::Body::from_stream(body)).into_response())
}

/// Starts verifying every record. The job's result lists the damage.
#[utoipa::path(post, path = "/v1/check", tag = "safety", operation_id = "check",
    request_body = NewCheck,
    responses((status = ACCEPTED, description = "The job.", body = JobJson), Problems))]
pub(super) async fn check(state: App, body: Body) -> Started {
    let (NewCheck { quarantine }, worlds) = (body.parse_or_default()?, state.worlds.clone());
    let server = std::sync::Arc::clone(&state);
    let job = state.jobs.start("check", None, move |job| {
        let findings = check::check(&**worlds.store(), &job.progress)?;
        let found = CheckJson::new(findings, quarantine.then_some(&worlds))?;
        if quarantine {
            server.start_survival_games();
        }
        Ok(found)
    })?;
    started(&job)
}

impl CheckJson {
    /// Describes `findings`, having quarantined what it can if it is given the `worlds`.
    pub fn new(findings: Findings, worlds: Option<&Worlds>) -> Result<Self, Error> {
        let Findings { records, bytes, damaged, damage, quarantined } = findings;
        let damage = damage.into_iter().map(|check::Damage { key, world, cause }| {
            let remedy = worlds.map_or(Ok(None), |worlds| worlds.quarantine(&key))?;
            let remedy = remedy.map(|remedy| match remedy {
                Remedy::Rewritten => "rewritten".into(),
                Remedy::Regenerated => "regenerated".into(),
                Remedy::SetAside => "set_aside".into(),
            });
            let (record, chunk) = (key.to_string(), key.chunk_position());
            Ok(DamageJson { world, record, chunk, cause, remedy })
        });
        Ok(Self {
            records,
            bytes,
            damaged,
            quarantined,
            damage: damage.collect::<Result<_, Error>>()?,
        })
    }
}

impl Outlet<'_> {
    fn send(&self, piece: Option<Vec<u8>>) -> io::Result<()> {
        let start = Instant::now();
        while start.elapsed() < STALL && !self.progress.is_cancelled() {
            let room = tokio::time::timeout(Duration::from_millis(50), self.pieces.reserve());
            if let Ok(room) = Handle::current().block_on(room) {
                return room
                    .map(|room| room.send(piece))
                    .map_err(|_| io::Error::other("its reader left"));
            }
        }
        Err(io::Error::other("its reader stalled"))
    }
}

impl Write for Outlet<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.send(Some(bytes.into())).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
