//! Serves the map: its tiles, its extent and the voxel that shows at one place.

use axum::Json;
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use voxhold_voxel::lod::MAX_LEVEL;

use super::App;
use super::chunks::is_among;
use super::extract::{InWorld, Path, WorldPath};
use super::problem::{Problem, Problems};
use super::values::JsonValue;
use crate::map::{self, TILE_PIXELS, Tile};
use crate::server::blocking;

/// How a world's map is laid out.
#[derive(Serialize, ToSchema)]
#[schema(as = Map)]
pub(super) struct MapJson {
    /// The side of a tile.
    tile_pixels: usize,
    /// The coarsest level.
    max_level: u8,
    /// A box around everything that was ever edited or imported.
    edited: Option<Extent>,
}

#[derive(Serialize, ToSchema)]
struct Extent {
    min: [i64; 3],
    max: [i64; 3],
}

/// What shows at one place.
#[derive(Serialize, ToSchema)]
pub(super) struct Top {
    /// The highest voxel that isn't air, or null if there is none.
    hit: Option<TopVoxel>,
}

#[derive(Serialize, ToSchema)]
struct TopVoxel {
    at: [i64; 3],
    #[schema(value_type = String, example = "grass")]
    block: JsonValue<'static>,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
pub(super) struct LevelPath {
    /// A pixel is 2^level voxels a side.
    #[param(maximum = 16)]
    level: u8,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
pub(super) struct PlacePath {
    /// East.
    x: i64,
    /// South.
    z: i64,
}

/// The map's tile size, levels and extent.
#[utoipa::path(get, path = "/v1/worlds/{world}/map", tag = "map", operation_id = "get_map",
    params(WorldPath), responses((status = OK, description = "The map.", body = MapJson), Problems))]
pub(super) async fn describe(InWorld(world): InWorld) -> Json<MapJson> {
    let edited = blocking(move || world.edited_extent()).await;
    let edited = edited.map(|area| Extent { min: area.min.into(), max: area.max.into() });
    Json(MapJson { tile_pixels: TILE_PIXELS, max_level: MAX_LEVEL, edited })
}

/// A shaded view from above, starting at voxel `x`, `z` times 128 times 2^level. Void is transparent.
#[utoipa::path(get, path = "/v1/worlds/{world}/map/tiles/{level}/{x}/{z}", tag = "map",
    operation_id = "get_tile", params(WorldPath, LevelPath, PlacePath), responses(
    (status = OK, description = "The tile.", content_type = "image/png", headers(("ETag" = String))),
    (status = NOT_MODIFIED, description = "`If-None-Match` names the present `ETag`."), Problems))]
pub(super) async fn tile(
    state: App,
    InWorld(world): InWorld,
    Path(LevelPath { level }): Path<LevelPath>,
    Path(PlacePath { x, z }): Path<PlacePath>,
    headers: HeaderMap,
) -> Result<Response, Problem> {
    let tile = Tile::new(world, level, x, z)?;
    let tag = tile.tag();
    let is_current = is_among(&tag, &headers);
    let caching = [(header::ETAG, tag), (header::CACHE_CONTROL, "private, no-cache".into())];
    if is_current {
        return Ok((StatusCode::NOT_MODIFIED, caching).into_response());
    }
    let png = state.tiles.png(tile).await?;
    Ok((caching, [(header::CONTENT_TYPE, "image/png")], png).into_response())
}

/// The highest voxel at `x`, `z` that isn't air.
#[utoipa::path(get, path = "/v1/worlds/{world}/map/top/{x}/{z}", tag = "map",
    operation_id = "get_top_voxel", params(WorldPath, PlacePath),
    responses((status = OK, description = "The voxel, if any.", body = Top), Problems))]
pub(super) async fn top(
    InWorld(world): InWorld,
    Path(PlacePath { x, z }): Path<PlacePath>,
) -> Result<Json<Top>, Problem> {
    blocking(move || {
        let hit = map::top(&world, x, z)?.map(|(at, block)| TopVoxel {
            at: at.into(),
            block: JsonValue::show(&world, 0, block.into()),
        });
        Ok(Json(Top { hit }))
    })
    .await
}
