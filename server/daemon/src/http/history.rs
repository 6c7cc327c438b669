//! Says who changed what and when, and takes changes back.

use std::fmt::Display;

use axum::http::StatusCode;
use axum::{Extension, Json};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use voxhold_voxel::VoxelBox;
use voxhold_world::history::{Found, Horizon, Rollback, RolledBack, Selection, Stamp, VoxelChange};
use voxhold_world::{Error, World};

use super::App;
use super::extract::{Body, InWorld, Query, WorldPath};
use super::problem::{Problem, Problems};
use super::values::{BoxJson, JsonValue};
use crate::access::Caller;
use crate::server::{State, blocking};
use crate::time;

const DEFAULT_COMMITS: usize = 50;
const DEFAULT_VOXELS: usize = 8;

/// Which changes to list. Every condition must hold.
#[derive(Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
pub(crate) struct HistoryQuery {
    /// One voxel, as `X,Y,Z`.
    pub at: Option<String>,
    /// A box, as `X0,Y0,Z0:X1,Y1,Z1`.
    #[serde(rename = "box")]
    pub area: Option<String>,
    /// A token's name.
    pub author: Option<String>,
    /// The earliest time: RFC 3339, or how long ago, as in `2h30m`.
    pub since: Option<String>,
    /// The latest time.
    pub until: Option<String>,
    /// The first commit.
    pub from_version: Option<u64>,
    /// The last commit. For the next page, pass the answer's `next`.
    pub to_version: Option<u64>,
    /// How many commits to list: 50 by default.
    pub limit: Option<usize>,
    /// How many voxels to list for each: 8 by default.
    pub voxels: Option<usize>,
}

#[derive(Serialize, ToSchema)]
#[schema(as = History)]
pub(super) struct HistoryJson {
    /// Newest first.
    commits: Vec<CommitJson>,
    /// The `to_version` of the next page, if there may be one.
    next: Option<u64>,
    /// Set if the list ends because older commits are forgotten.
    forgotten: Option<HorizonJson>,
}

/// Who made a commit, and when.
#[derive(Serialize, ToSchema)]
#[schema(as = Stamp)]
pub(super) struct StampJson {
    version: u64,
    time: String,
    /// The token's name.
    author: String,
    /// Whether it is a rollback.
    rollback: bool,
    /// How many of its writes changed a voxel.
    changed: u64,
}

/// What one commit did inside the box.
#[derive(Serialize, ToSchema)]
#[schema(as = Commit)]
struct CommitJson {
    #[serde(flatten)]
    stamp: StampJson,
    /// A box around the changes.
    #[serde(flatten)]
    area: BoxJson,
    /// The first few changes.
    voxels: Vec<ChangeJson>,
}

#[derive(Serialize, ToSchema)]
#[schema(as = VoxelChange)]
struct ChangeJson {
    at: [i64; 3],
    /// Left out for `block`.
    #[serde(skip_serializing_if = "Option::is_none")]
    channel: Option<String>,
    from: JsonValue<'static>,
    to: JsonValue<'static>,
}

/// The newest commit that history has forgotten.
#[derive(Serialize, ToSchema)]
#[schema(as = Horizon)]
struct HorizonJson {
    version: u64,
    time: String,
}

/// Which changes to take back. Every condition must hold, and there must be one.
#[derive(Default, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct NewRollback {
    /// With `max`, a box.
    pub min: Option<[i64; 3]>,
    pub max: Option<[i64; 3]>,
    /// A token's name.
    pub author: Option<String>,
    /// The earliest time: RFC 3339, or how long ago, as in `2h30m`.
    pub since: Option<String>,
    /// The latest time.
    pub until: Option<String>,
    /// The first commit.
    pub from_version: Option<u64>,
    /// The last commit.
    pub to_version: Option<u64>,
    /// Only count.
    pub dry_run: bool,
    /// Take back what history still has, where the conditions reach past it.
    pub partial: bool,
}

/// What a rollback did, or would do.
#[derive(Serialize, Deserialize, ToSchema)]
#[schema(as = RolledBack)]
pub(crate) struct RolledBackJson {
    /// Its commit, or the last one before it if it made none.
    pub version: u64,
    /// Voxels that it changed.
    pub changed: u64,
    /// Voxels that it left alone, since somebody changed them later.
    pub kept: u64,
    /// A box around the changed voxels.
    pub area: Option<BoxJson>,
    /// Whether history had all that was asked for.
    pub complete: bool,
    pub dry_run: bool,
}

/// The newest commits that meet the conditions.
#[utoipa::path(get, path = "/v1/worlds/{world}/history", tag = "history", operation_id = "history",
    params(WorldPath, HistoryQuery),
    responses((status = OK, description = "One page.", body = HistoryJson), Problems))]
pub(super) async fn list(
    state: App,
    InWorld(world): InWorld,
    Query(query): Query<HistoryQuery>,
) -> Result<Json<HistoryJson>, Problem> {
    let area = match (&query.at, &query.area) {
        (Some(_), Some(_)) => return Err(Problem::invalid("give `at` or `box`, not both")),
        (Some(at), _) => VoxelBox::at(at.parse().map_err(wrong("at"))?),
        (_, Some(area)) => area.parse().map_err(wrong("box"))?,
        _ => VoxelBox::WORLD,
    };
    let selection = query.select(&state, area)?;
    let limit = query.limit.unwrap_or(DEFAULT_COMMITS).max(1);
    let server = state.0.clone();
    let search = move || {
        let page = world.history(&selection, limit, query.voxels.unwrap_or(DEFAULT_VOXELS))?;
        let next =
            page.commits.get(limit - 1).map(|last| last.version - 1).filter(|&next| next > 0);
        let commits = page.commits.into_iter().map(|found| describe(&server, &world, found));
        let horizon =
            |Horizon { version, time_ms }| HorizonJson { version, time: time::show(time_ms) };
        Ok(Json(HistoryJson {
            commits: commits.collect(),
            next,
            forgotten: page.cut_off.map(horizon),
        }))
    };
    state.queries.run(search).await
}

/// Takes changes back in a new commit, but not where somebody changed the voxel later.
#[utoipa::path(post, path = "/v1/worlds/{world}/rollback", tag = "history", params(WorldPath),
    request_body = NewRollback,
    responses((status = OK, description = "It is durable.", body = RolledBackJson), Problems))]
pub(super) async fn rollback(
    state: App,
    InWorld(world): InWorld,
    Extension(caller): Extension<Caller>,
    body: Body,
) -> Result<Json<RolledBackJson>, Problem> {
    let NewRollback { min, max, author, since, until, from_version, to_version, dry_run, partial } =
        body.parse()?;
    let area = match (min, max) {
        (Some(min), Some(max)) => BoxJson { min, max }.into(),
        (None, None) => VoxelBox::WORLD,
        _ => return Err(Problem::invalid("a box needs both `min` and `max`")),
    };
    let query =
        HistoryQuery { author, since, until, from_version, to_version, ..Default::default() };
    let selection = query.select(&state, area)?;
    if selection == Selection::default() {
        return Err(Problem::invalid(
            "say what to roll back: an author, a box, a time or a commit",
        ));
    }
    let rollback = Rollback { selection, author: caller.author, dry_run, partial };
    let name = world.info().name.clone();
    let RolledBack { version, changed, kept, area, is_complete: complete } =
        blocking(move || world.rollback(&rollback)).await.map_err(past_the_cap)?;
    if !dry_run {
        tracing::info!(world = name, version, changed, "rolled back");
    }
    Ok(Json(RolledBackJson {
        version,
        changed,
        kept,
        area: area.map(Into::into),
        complete,
        dry_run,
    }))
}

impl HistoryQuery {
    fn select(&self, state: &State, area: VoxelBox) -> Result<Selection, Problem> {
        let authors = self.author.as_deref().map(|name| state.access.numbers_of(name.trim()));
        let moment = |text: &Option<String>| text.as_deref().map(time::parse_moment).transpose();
        let since = moment(&self.since).map_err(wrong("since"))?.unwrap_or(0);
        let until = moment(&self.until).map_err(wrong("until"))?.unwrap_or(u64::MAX);
        let versions = self.from_version.unwrap_or(0)..=self.to_version.unwrap_or(u64::MAX);
        if since > until || versions.is_empty() {
            return Err(Problem::invalid("the range of times or commits ends before it starts"));
        }
        Ok(Selection { authors: authors.transpose()?, area, times_ms: since..=until, versions })
    }
}

impl StampJson {
    pub(super) fn new(state: &State, version: u64, stamp: Stamp, changed: u64) -> Self {
        let (time, author) = (time::show(stamp.time_ms), state.access.name_of(stamp.author));
        Self { version, time, author, rollback: stamp.is_rollback, changed }
    }
}

fn describe(state: &State, world: &World, found: Found) -> CommitJson {
    let voxels = found.voxels.into_iter().map(|VoxelChange { at, channel, before, after }| {
        let [from, to] = [before, after].map(|value| JsonValue::show(world, channel, value));
        ChangeJson { at: at.into(), channel: super::values::channel_name(world, channel), from, to }
    });
    let stamp = StampJson::new(state, found.version, found.stamp, found.changed);
    CommitJson { stamp, area: found.area.into(), voxels: voxels.collect() }
}

fn past_the_cap(error: Error) -> Problem {
    let Error::Forgotten(Horizon { version, time_ms }) = error else { return error.into() };
    let detail = format!(
        "this reaches past the cap on history, which has forgotten everything up to commit \
         {version}, at {}. Nothing was changed. Give a later `since`, or `partial` to roll back \
         what is left",
        time::show(time_ms)
    );
    Problem::new(StatusCode::CONFLICT, "history_trimmed", detail)
}

fn wrong<E: Display>(field: &str) -> impl Fn(E) -> Problem {
    move |error| Problem::invalid(format!("{field}: {error}"))
}
