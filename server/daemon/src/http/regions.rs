//! Lists, sets and removes protected regions.

use axum::Json;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use voxhold_voxel::VoxelBox;
use voxhold_world::Region;

use super::App;
use super::extract::{Body, InWorld, Path, WorldPath};
use super::point::point;
use super::problem::{Problem, Problems};
use super::tokens::NamePath;
use crate::access::Access;
use crate::server::blocking;

/// A box that only its owners may edit. The maximum is excluded.
#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Protection {
    #[serde(deserialize_with = "point")]
    pub min: [i64; 3],
    #[serde(deserialize_with = "point")]
    pub max: [i64; 3],
    /// Names of tokens, which may include `admin`. With none, nobody can edit the box.
    #[serde(default)]
    pub owners: Vec<String>,
}

/// A protected region.
#[derive(Serialize, Deserialize, ToSchema)]
#[schema(as = Region)]
pub(crate) struct RegionJson {
    pub name: String,
    pub min: [i64; 3],
    pub max: [i64; 3],
    /// Those of its owners whose tokens haven't been revoked.
    pub owners: Vec<String>,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub(crate) struct RegionList {
    pub regions: Vec<RegionJson>,
}

/// A world's protected regions, in order of name.
#[utoipa::path(get, path = "/v1/worlds/{world}/regions", tag = "access",
    operation_id = "list_regions", params(WorldPath),
    responses((status = OK, description = "The regions.", body = RegionList), Problems))]
pub(super) async fn list(state: App, InWorld(world): InWorld) -> Json<RegionList> {
    blocking(move || {
        let regions = world.regions().into_iter().map(|region| describe(&state.access, &region));
        Json(RegionList { regions: regions.collect() })
    })
    .await
}

/// Protects a box, in place of any region of the same name.
#[utoipa::path(put, path = "/v1/worlds/{world}/regions/{name}", tag = "access",
    operation_id = "set_region", params(WorldPath, NamePath), request_body = Protection,
    responses((status = OK, description = "The region.", body = RegionJson), Problems))]
pub(super) async fn set(
    state: App,
    InWorld(world): InWorld,
    Path(NamePath { name }): Path<NamePath>,
    body: Body,
) -> Result<Json<RegionJson>, Problem> {
    blocking(move || {
        let Protection { min, max, owners } = body.parse()?;
        let owners = owners.iter().map(|name| state.access.live_number_of(name));
        let owners = owners.collect::<Result<_, _>>()?;
        let region = Region { name, area: VoxelBox::new(min.into(), max.into()), owners };
        let region = world.protect(region)?;
        tracing::info!(world = world.info().name, region = region.name, "protected a region");
        Ok(Json(describe(&state.access, &region)))
    })
    .await
}

/// Removes a region's protection.
#[utoipa::path(delete, path = "/v1/worlds/{world}/regions/{name}", tag = "access",
    operation_id = "remove_region", params(WorldPath, NamePath),
    responses((status = OK, description = "The region as it was.", body = RegionJson), Problems))]
pub(super) async fn remove(
    state: App,
    InWorld(world): InWorld,
    Path(NamePath { name }): Path<NamePath>,
) -> Result<Json<RegionJson>, Problem> {
    blocking(move || {
        let region = world.unprotect(&name)?;
        tracing::info!(world = world.info().name, region = name, "removed a region");
        Ok(Json(describe(&state.access, &region)))
    })
    .await
}

fn describe(access: &Access, Region { name, area, owners }: &Region) -> RegionJson {
    let live = |&owner: &u32| {
        let name = access.name_of(owner);
        access.live_number_of(&name).is_ok_and(|number| number == owner).then_some(name)
    };
    let mut owners: Vec<String> = owners.iter().filter_map(live).collect();
    owners.sort();
    RegionJson { name: name.clone(), min: area.min.into(), max: area.max.into(), owners }
}
