//! Blockers and attachments, and all that is on and around one voxel.

use std::collections::BTreeMap;

use axum::http::StatusCode;
use axum::{Extension, Json};
use base64::prelude::*;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use voxhold_space::{Atlas, CELL_BUDGET, Contact};
use voxhold_voxel::{Pos, VoxelBox};

use super::App;
use super::extract::{Body, InWorld, Path, PointPath, Query, WorldPath};
use super::problem::{Problem, Problems};
use super::space::{Placed, WorldVoxel};
use super::tokens::NamePath;
use crate::access::Caller;
use crate::server::blocking;

/// The voxels that a blocker covers.
#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Blocker {
    min: [i64; 3],
    /// The corner just outside.
    max: [i64; 3],
}

#[derive(Serialize, ToSchema)]
pub(super) struct BlockerList {
    /// By name.
    blockers: BTreeMap<String, Blocker>,
}

/// Data on a voxel.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Attachment {
    /// In Base64.
    data: String,
}

/// The change is durable.
#[derive(Serialize, ToSchema)]
pub(super) struct Stored {}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(super) struct Around {
    /// Which neighbours to list: `face` (the default) or `any`.
    #[param(value_type = Option<String>)]
    contact: Option<Contact>,
}

#[derive(Serialize, ToSchema)]
#[schema(as = Cell)]
pub(super) struct CellJson {
    /// How many blockers cover it.
    blocked: usize,
    /// The ids of the entities whose feet are in it.
    occupants: Vec<u64>,
    /// By name, in Base64.
    attachments: BTreeMap<String, String>,
    /// In this world and in placed ones that touch it.
    neighbours: Vec<WorldVoxel>,
}

/// What is on and around a voxel that exists.
#[utoipa::path(get, path = "/v1/worlds/{world}/cells/{x}/{y}/{z}", tag = "space",
    operation_id = "get_cell", params(WorldPath, PointPath, Around),
    responses((status = OK, description = "The cell.", body = CellJson), Problems))]
pub(super) async fn cell(
    state: App,
    Extension(caller): Extension<Caller>,
    InWorld(world): InWorld,
    Path(path): Path<PointPath>,
    Query(Around { contact }): Query<Around>,
) -> Result<Json<CellJson>, Problem> {
    blocking(move || {
        let (at, name): (Pos, _) = (path.point(), &*world.info().name);
        let cell = state.game(&world)?.with(|game| {
            let (blocked, occupants) = (game.blocked(at)?, game.occupants(at)?);
            let attachments = game
                .attachments(at)
                .map(|(name, data)| (name.into(), BASE64_STANDARD.encode(data)));
            Ok::<_, Problem>(CellJson {
                blocked,
                occupants,
                attachments: attachments.collect(),
                neighbours: Vec::new(),
            })
        })?;
        let (placed, own) = (Placed::seen_by(&caller, &state), world.geometry());
        let atlas = world
            .layout()
            .placement
            .map_or_else(|| Atlas(vec![(name, own.site())]), |_| placed.atlas());
        let neighbours = atlas.neighbours(name, at, contact.unwrap_or_default(), CELL_BUDGET);
        let neighbours = neighbours.map_err(|over| {
            Problem::new(StatusCode::PAYLOAD_TOO_LARGE, "limit", over.to_string())
        })?;
        Ok(Json(CellJson { neighbours: neighbours.into_iter().map(Into::into).collect(), ..cell }))
    })
    .await
}

/// Attaches data to a voxel, in place of any of that name.
#[utoipa::path(put, path = "/v1/worlds/{world}/cells/{x}/{y}/{z}/attachments/{name}", tag = "space",
    operation_id = "attach", params(WorldPath, PointPath, NamePath), request_body = Attachment,
    responses((status = OK, description = "It is durable.", body = Stored), Problems))]
pub(super) async fn attach(
    state: App,
    caller: Extension<Caller>,
    world: InWorld,
    at: Path<PointPath>,
    name: Path<NamePath>,
    body: Body,
) -> Result<Json<Stored>, Problem> {
    let data = BASE64_STANDARD.decode(body.parse::<Attachment>()?.data);
    let data = data.map_err(|cause| Problem::invalid(format!("data: it isn't Base64: {cause}")))?;
    set_attachment(state, caller.author, world, (at.0.point(), name.0.name), Some(data)).await
}

/// Removes an attachment, if it is there.
#[utoipa::path(delete, path = "/v1/worlds/{world}/cells/{x}/{y}/{z}/attachments/{name}", tag = "space",
    operation_id = "detach", params(WorldPath, PointPath, NamePath),
    responses((status = OK, description = "It is durable.", body = Stored), Problems))]
pub(super) async fn detach(
    state: App,
    caller: Extension<Caller>,
    world: InWorld,
    at: Path<PointPath>,
    name: Path<NamePath>,
) -> Result<Json<Stored>, Problem> {
    set_attachment(state, caller.author, world, (at.0.point(), name.0.name), None).await
}

/// Every blocker.
#[utoipa::path(get, path = "/v1/worlds/{world}/blockers", tag = "space",
    operation_id = "list_blockers", params(WorldPath),
    responses((status = OK, description = "The blockers.", body = BlockerList), Problems))]
pub(super) async fn blockers(
    state: App,
    InWorld(world): InWorld,
) -> Result<Json<BlockerList>, Problem> {
    let entry = |(name, area): (&str, VoxelBox)| {
        (name.into(), Blocker { min: area.min.into(), max: area.max.into() })
    };
    blocking(move || {
        let blockers = state.game(&world)?.with(|game| game.blockers().iter().map(entry).collect());
        Ok(Json(BlockerList { blockers }))
    })
    .await
}

/// Adds a blocker, or moves it.
#[utoipa::path(put, path = "/v1/worlds/{world}/blockers/{name}", tag = "space",
    operation_id = "set_blocker", params(WorldPath, NamePath), request_body = Blocker,
    responses((status = OK, description = "It is durable.", body = Stored), Problems))]
pub(super) async fn block(
    state: App,
    world: InWorld,
    name: Path<NamePath>,
    body: Body,
) -> Result<Json<Stored>, Problem> {
    let Blocker { min, max } = body.parse()?;
    set_blocker(state, world, name.0.name, Some(VoxelBox::new(min.into(), max.into()))).await
}

/// Removes a blocker, if it is there.
#[utoipa::path(delete, path = "/v1/worlds/{world}/blockers/{name}", tag = "space",
    operation_id = "remove_blocker", params(WorldPath, NamePath),
    responses((status = OK, description = "It is durable.", body = Stored), Problems))]
pub(super) async fn unblock(
    state: App,
    world: InWorld,
    name: Path<NamePath>,
) -> Result<Json<Stored>, Problem> {
    set_blocker(state, world, name.0.name, None).await
}

async fn set_attachment(
    state: App,
    author: u32,
    InWorld(world): InWorld,
    (at, name): (Pos, String),
    data: Option<Vec<u8>>,
) -> Result<Json<Stored>, Problem> {
    blocking(move || state.game(&world)?.with(|game| game.attach(author, at, &name, data))?.wait())
        .await?;
    Ok(Json(Stored {}))
}

async fn set_blocker(
    state: App,
    InWorld(world): InWorld,
    name: String,
    area: Option<VoxelBox>,
) -> Result<Json<Stored>, Problem> {
    blocking(move || state.game(&world)?.with(|game| game.set_blocker(&name, area))?.wait())
        .await?;
    Ok(Json(Stored {}))
}
