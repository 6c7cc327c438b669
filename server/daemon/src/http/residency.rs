//! Shows and steers what is in memory and what is on disk.

use axum::Json;
use serde::{Deserialize, Serialize};
use serde_json::json;
use utoipa::ToSchema;
use voxhold_voxel::VoxelBox;
use voxhold_world::Worlds;

use super::App;
use super::extract::{Body, InWorld, WorldPath};
use super::jobs::{JobJson, Started, started};
use super::problem::{Problem, Problems};
use super::values::BoxJson;
use crate::server::blocking;

/// The chunks in memory.
#[derive(Serialize, ToSchema)]
#[schema(as = Residency)]
pub(super) struct ResidencyJson {
    /// The memory that the chunks of all worlds may take.
    budget_bytes: usize,
    /// What they take.
    resident_bytes: usize,
    /// The space that the store takes.
    disk_bytes: u64,
    worlds: Vec<WorldResidency>,
}

#[derive(Serialize, ToSchema)]
struct WorldResidency {
    name: String,
    resident_chunks: usize,
    /// What a restart would replay.
    journal_bytes: usize,
    /// What history counts for against its cap.
    history_bytes: u64,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Budget {
    budget_bytes: usize,
}

#[derive(Default, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
struct Trim {
    /// What chunks may still take afterwards. 0 by default.
    target_bytes: usize,
}

/// What is in memory.
#[utoipa::path(get, path = "/v1/residency", tag = "residency", operation_id = "get_residency",
    responses((status = OK, description = "The figures.", body = ResidencyJson), Problems))]
pub(super) async fn inspect(state: App) -> Json<ResidencyJson> {
    blocking(move || describe(&state.worlds)).await
}

/// Changes the budget until the server stops, and frees what is over it.
#[utoipa::path(patch, path = "/v1/residency", tag = "residency", operation_id = "set_budget",
    request_body = Budget,
    responses((status = OK, description = "The new figures.", body = ResidencyJson), Problems))]
pub(super) async fn set_budget(state: App, body: Body) -> Result<Json<ResidencyJson>, Problem> {
    let Budget { budget_bytes } = body.parse()?;
    tracing::info!(budget_bytes, "changing the residency budget");
    steer(state, move |worlds| worlds.set_residency_bytes(budget_bytes)).await
}

/// Frees memory once, the least recently used first.
#[utoipa::path(post, path = "/v1/residency/trim", tag = "residency", request_body = Trim,
    responses((status = OK, description = "The new figures.", body = ResidencyJson), Problems))]
pub(super) async fn trim(state: App, body: Body) -> Result<Json<ResidencyJson>, Problem> {
    let Trim { target_bytes } = body.parse_or_default()?;
    steer(state, move |worlds| worlds.trim(target_bytes)).await
}

/// Writes every changed chunk of every world, and trims the journals.
#[utoipa::path(post, path = "/v1/residency/checkpoint", tag = "residency",
    responses((status = OK, description = "The new figures.", body = ResidencyJson), Problems))]
pub(super) async fn checkpoint(state: App) -> Result<Json<ResidencyJson>, Problem> {
    steer(state, Worlds::checkpoint).await
}

/// Saves a box's chunks and drops them from memory. Without a body, all of the world's.
#[utoipa::path(post, path = "/v1/worlds/{world}/unload", tag = "residency", params(WorldPath),
    request_body = Option<BoxJson>,
    responses((status = OK, description = "The new figures.", body = ResidencyJson), Problems))]
pub(super) async fn unload(
    state: App,
    InWorld(world): InWorld,
    body: Body,
) -> Result<Json<ResidencyJson>, Problem> {
    let area = body.parse_or_default::<Option<BoxJson>>()?.map_or(VoxelBox::WORLD, Into::into);
    world.check_inside(area)?;
    steer(state, move |_| world.unload(area.chunks()).map(drop)).await
}

/// Starts generating a box's untouched chunks and storing them.
#[utoipa::path(post, path = "/v1/worlds/{world}/pregenerate", tag = "residency", params(WorldPath),
    request_body = BoxJson,
    responses((status = ACCEPTED, description = "The job.", body = JobJson), Problems))]
pub(super) async fn pregenerate(state: App, InWorld(world): InWorld, body: Body) -> Started {
    let area = body.parse::<BoxJson>()?.into();
    world.check_pregeneration(area)?;
    let job = state.jobs.start("pregenerate", Some(&world.clone()), move |job| {
        Ok(json!({ "stored_chunks": world.pregenerate(area, &job.progress)? }))
    })?;
    started(&job)
}

async fn steer(
    state: App,
    change: impl FnOnce(&Worlds) -> Result<(), voxhold_world::Error> + Send + 'static,
) -> Result<Json<ResidencyJson>, Problem> {
    Ok(blocking(move || change(&state.worlds).map(|()| describe(&state.worlds))).await?)
}

fn describe(worlds: &Worlds) -> Json<ResidencyJson> {
    let each = worlds.list().into_iter().map(|world| {
        let stats = world.stats();
        WorldResidency {
            name: world.info().name.clone(),
            resident_chunks: stats.resident_chunks,
            journal_bytes: stats.journal_bytes,
            history_bytes: stats.history_bytes,
        }
    });
    Json(ResidencyJson {
        budget_bytes: worlds.residency_bytes(),
        resident_bytes: worlds.resident_bytes(),
        disk_bytes: worlds.store().disk_bytes(),
        worlds: each.collect(),
    })
}
