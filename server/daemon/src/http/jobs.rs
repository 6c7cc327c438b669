//! Lists, watches and cancels jobs, and hands out the files that they wrote.

use std::os::unix::fs::FileExt;
use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::App;
use super::extract::{Body, Path};
use super::problem::{Problem, Problems};
use crate::access::Caller;
use crate::jobs::Job;
use crate::server::blocking;
use crate::time;

/// How long the caller who runs a job may go without a report.
const SILENCE: Duration = Duration::from_secs(60);
const PIECE_BYTES: u64 = 256 << 10;

/// The answer of a route that starts a job.
pub(super) type Started = Result<(StatusCode, Json<JobJson>), Problem>;

/// Long work, as it stands.
#[derive(Serialize, Deserialize, ToSchema)]
#[schema(as = Job)]
pub(crate) struct JobJson {
    pub id: u64,
    /// `import`, `export`, `pregenerate`, `check` or `backup`.
    kind: String,
    world: Option<String>,
    started: String,
    pub state: JobState,
    /// In units of the job's own.
    pub done: u64,
    /// In the same units, if it is known.
    pub total: Option<u64>,
    /// What a job that is done has to say.
    #[serde(default, skip_serializing_if = "serde_json::Value::is_null")]
    pub result: serde_json::Value,
    /// Why a job failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<Problem>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum JobState {
    Running,
    /// Asked to stop, and not yet stopped.
    Cancelling,
    Done,
    Failed,
    Cancelled,
}

#[derive(Serialize, ToSchema)]
pub(super) struct JobList {
    jobs: Vec<JobJson>,
}

/// An import that the caller runs itself, by sending edits.
#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct NewJob {
    pub world: String,
    pub total: u64,
}

/// How far such an import has come.
#[derive(Default, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct JobReport {
    pub done: u64,
    /// Whether it is over.
    pub ended: bool,
    /// Why, if it failed.
    pub error: Option<String>,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
pub(super) struct JobPath {
    id: u64,
}

/// The jobs that are running, or ended within the last hour.
#[utoipa::path(get, path = "/v1/jobs", tag = "jobs", operation_id = "list_jobs",
    responses((status = OK, description = "The jobs, oldest first.", body = JobList), Problems))]
pub(super) async fn list(state: App, Extension(caller): Extension<Caller>) -> Json<JobList> {
    let jobs = state.jobs.list().into_iter().filter(|job| job.is_seen_by(&caller));
    Json(JobList { jobs: jobs.map(|job| describe(&job)).collect() })
}

/// One job.
#[utoipa::path(get, path = "/v1/jobs/{id}", tag = "jobs", operation_id = "get_job", params(JobPath),
    responses((status = OK, description = "The job.", body = JobJson), Problems))]
pub(super) async fn inspect(
    state: App,
    Extension(caller): Extension<Caller>,
    Path(path): Path<JobPath>,
) -> Result<Json<JobJson>, Problem> {
    Ok(Json(describe(&*state.jobs.get(path.id, &caller)?)))
}

/// Cancels a job that is running. Forgets one that has ended, and its file.
#[utoipa::path(delete, path = "/v1/jobs/{id}", tag = "jobs", operation_id = "cancel_job",
    params(JobPath), responses((status = OK, description = "The job.", body = JobJson), Problems))]
pub(super) async fn cancel(
    state: App,
    Extension(caller): Extension<Caller>,
    Path(path): Path<JobPath>,
) -> Result<Json<JobJson>, Problem> {
    let job = state.jobs.get(path.id, &caller)?;
    match job.ending.get() {
        Some(_) => state.jobs.forget(job.id),
        None => job.progress.cancel(),
    }
    Ok(Json(describe(&job)))
}

/// Lists an import that the caller runs, as `voxhold import` does. It fails after a minute without
/// a report.
#[utoipa::path(post, path = "/v1/jobs", tag = "jobs", operation_id = "announce_job",
    request_body = NewJob,
    responses((status = ACCEPTED, description = "The job.", body = JobJson), Problems))]
pub(super) async fn announce(state: App, body: Body) -> Started {
    let NewJob { world, total } = body.parse()?;
    let job = state.jobs.start("import", Some(&state.worlds.get(&world)?), |job| {
        loop {
            job.progress.advance(0)?;
            match job.reported.lock().clone() {
                Some((_, Some(ending))) => return ending.map_err(Problem::invalid),
                Some((heard, None)) if heard.elapsed() > SILENCE => {
                    return Err(Problem::invalid("whoever ran it has stopped reporting"));
                }
                _ => {}
            }
            std::thread::sleep(Duration::from_millis(20));
        }
    })?;
    job.progress.set_total(total);
    *job.reported.lock() = Some((Instant::now(), None));
    started(&job)
}

/// Reports on an import that the caller runs. It should stop unless the answer says `running`.
#[utoipa::path(patch, path = "/v1/jobs/{id}", tag = "jobs", operation_id = "report_job",
    params(JobPath), request_body = JobReport,
    responses((status = OK, description = "The job.", body = JobJson), Problems))]
pub(super) async fn report(
    state: App,
    Extension(caller): Extension<Caller>,
    Path(path): Path<JobPath>,
    body: Body,
) -> Result<Json<JobJson>, Problem> {
    let (job, JobReport { done, ended, error }) =
        (state.jobs.get(path.id, &caller)?, body.parse()?);
    let mut reported = job.reported.lock();
    let reported = reported.as_mut().ok_or_else(|| Problem::invalid("the server runs this job"))?;
    // A cancellation is in the answer.
    let _ = job.progress.advance(done.saturating_sub(job.progress.get().0));
    *reported = (Instant::now(), reported.1.take().or(ended.then(|| error.map_or(Ok(()), Err))));
    Ok(Json(describe(&job)))
}

/// The file that an export wrote.
#[utoipa::path(get, path = "/v1/jobs/{id}/file", tag = "jobs", operation_id = "get_job_file",
    params(JobPath), responses(
    (status = OK, description = "The file.", content_type = "application/octet-stream"), Problems))]
pub(super) async fn file(
    state: App,
    Extension(caller): Extension<Caller>,
    Path(path): Path<JobPath>,
) -> Result<Response, Problem> {
    let job = state.jobs.get(path.id, &caller)?;
    let absent = || {
        Problem::new(
            StatusCode::CONFLICT,
            "conflict",
            "only a finished export of a world that exists has a file",
        )
    };
    let length = job.file.get().filter(|_| !job.is_orphan()).ok_or_else(absent)?.metadata()?.len();
    let offsets = futures_util::stream::iter((0..length).step_by(PIECE_BYTES as usize));
    let pieces = futures_util::StreamExt::then(offsets, move |offset| {
        let job: Arc<Job> = job.clone();
        blocking(move || {
            let mut piece = vec![0; PIECE_BYTES.min(length - offset) as usize];
            job.file.wait().read_exact_at(&mut piece, offset).map(|()| piece)
        })
    });
    let headers = [
        (header::CONTENT_TYPE, "application/octet-stream".into()),
        (header::CONTENT_LENGTH, length.to_string()),
    ];
    Ok((headers, axum::body::Body::from_stream(pieces)).into_response())
}

pub(super) fn started(job: &Job) -> Started {
    Ok((StatusCode::ACCEPTED, Json(describe(job))))
}

fn describe(job: &Job) -> JobJson {
    let (state, result, error) = match (job.ending.get(), job.progress.is_cancelled()) {
        (None, false) => (JobState::Running, None, None),
        (None, true) => (JobState::Cancelling, None, None),
        (Some(Ok(result)), _) => (JobState::Done, Some(result.clone()), None),
        (Some(Err(_)), true) => (JobState::Cancelled, None, None),
        (Some(Err(problem)), false) => (JobState::Failed, None, Some(problem.clone())),
    };
    let (done, total) = job.progress.get();
    JobJson {
        id: job.id,
        kind: job.kind.into(),
        world: job.world.clone(),
        started: time::show(job.started_ms),
        state,
        done,
        total,
        result: result.unwrap_or_default(),
        error,
    }
}
