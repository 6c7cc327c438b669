//! A world's game: its settings, console and entities, and the server's content.

use std::num::NonZeroU32;

use axum::{Extension, Json};
use base64::prelude::*;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use voxhold_game::{Game, Settings};
use voxhold_rules::Mode;
use voxhold_rules::message::{Entity, Kind};
use voxhold_space::{Point, PointBox, VOXEL};
use voxhold_voxel::VoxelBox;

use super::App;
use super::extract::{Body, InWorld, Query, WorldPath};
use super::problem::{Problem, Problems};
use super::space::{parse, position};
use crate::access::Caller;
use crate::server::blocking;

/// Entities in one answer.
const ENTITIES: usize = 1 << 16;

/// What to change. What is left out stays.
#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct GameChange {
    /// `creative` or `survival`.
    pub mode: Option<String>,
    /// How many entities may stand in one voxel, or 0 for any number.
    pub capacity: Option<u32>,
}

/// How a world is played, and by whom.
#[derive(Serialize, Deserialize, ToSchema)]
#[schema(as = Game)]
pub(crate) struct GameJson {
    #[schema(value_type = String, example = "creative")]
    pub mode: Mode,
    /// How many entities may stand in one voxel, or 0 for any number.
    pub capacity: u32,
    pub players: Vec<String>,
    /// How many entities there are, players and dropped items included.
    pub entities: usize,
}

/// A command, or chat if it has no `/`.
#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Line {
    #[schema(example = "/give apple 3 ann")]
    pub line: String,
}

/// What a command printed.
#[derive(Serialize, Deserialize, ToSchema)]
pub(crate) struct Printed {
    pub text: String,
}

/// How much content is in force.
#[derive(Serialize, Deserialize, ToSchema)]
#[schema(as = Content)]
pub(crate) struct ContentJson {
    /// A hash of it all, in hexadecimal.
    pub revision: String,
    pub blocks: usize,
    pub items: usize,
    pub recipes: usize,
    pub textures: usize,
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(super) struct Scan {
    /// `X0,Y0,Z0:X1,Y1,Z1`. With neither this nor `at`, the whole world.
    #[serde(rename = "box")]
    area: Option<String>,
    /// `X,Y,Z`, with fractions.
    at: Option<String>,
    /// In voxels, around `at`.
    radius: Option<f64>,
}

#[derive(Serialize, ToSchema)]
pub(super) struct EntityList {
    /// In order of id.
    entities: Vec<EntityJson>,
    /// Whether there are more than these 65,536.
    more: bool,
}

#[derive(Serialize, ToSchema)]
#[schema(as = Entity)]
pub(super) struct EntityJson {
    id: u64,
    /// The middle of its feet, in voxels.
    at: [f64; 3],
    /// `player`, `item` or `custom`.
    kind: &'static str,
    /// The player's, the item's or the application's kind's.
    name: String,
    /// How many, for an item.
    #[serde(skip_serializing_if = "Option::is_none")]
    count: Option<u16>,
    /// The application's, in Base64.
    #[serde(skip_serializing_if = "Option::is_none")]
    data: Option<String>,
}

/// The world's mode and players.
#[utoipa::path(get, path = "/v1/worlds/{world}/game", tag = "game", operation_id = "get_game",
    params(WorldPath), responses((status = OK, description = "The game.", body = GameJson), Problems))]
pub(super) async fn get(state: App, InWorld(world): InWorld) -> Result<Json<GameJson>, Problem> {
    blocking(move || Ok(Json(state.game(&world)?.with(|game| describe(game))))).await
}

/// Changes the world's mode or capacity, durably.
#[utoipa::path(post, path = "/v1/worlds/{world}/game", tag = "game", operation_id = "change_game",
    params(WorldPath), request_body = GameChange,
    responses((status = OK, description = "The game.", body = GameJson), Problems))]
pub(super) async fn change(
    state: App,
    InWorld(world): InWorld,
    body: Body,
) -> Result<Json<GameJson>, Problem> {
    blocking(move || {
        let (GameChange { mode, capacity }, game) = (body.parse()?, state.game(&world)?);
        let mode = mode.map(|mode| parse("mode", &mode)).transpose()?;
        let receipt = game.with(|game| {
            let now = game.settings();
            let capacity = capacity.map_or(now.capacity, NonZeroU32::new);
            game.configure(Settings { mode: mode.unwrap_or(now.mode), capacity })
        });
        receipt?.wait()?;
        Ok(Json(game.with(|game| describe(game))))
    })
    .await
}

/// Runs a command that the token's role allows, or chats.
#[utoipa::path(post, path = "/v1/worlds/{world}/console", tag = "game", operation_id = "console",
    params(WorldPath), request_body = Line,
    responses((status = OK, description = "It is done and durable.", body = Printed), Problems))]
pub(super) async fn console(
    state: App,
    Extension(caller): Extension<Caller>,
    InWorld(world): InWorld,
    body: Body,
) -> Result<Json<Printed>, Problem> {
    blocking(move || {
        let Line { line } = body.parse()?;
        let receipt =
            state.game(&world)?.with(|game| game.console((&caller).into(), &caller.name, &line));
        Ok(Json(Printed { text: receipt?.wait()?.text }))
    })
    .await
}

/// The entities in a box or a radius.
#[utoipa::path(get, path = "/v1/worlds/{world}/entities", tag = "game", operation_id = "scan_entities",
    params(WorldPath, Scan),
    responses((status = OK, description = "The entities.", body = EntityList), Problems))]
pub(super) async fn entities(
    state: App,
    InWorld(world): InWorld,
    Query(scan): Query<Scan>,
) -> Result<Json<EntityList>, Problem> {
    let wrong =
        || Problem::invalid("give a `box`, or an `at` in the world with a `radius` from 0 up");
    let area = scan.area.as_deref().map_or(Ok(VoxelBox::WORLD), |area| parse("box", area))?;
    let ball = match (scan.at, scan.radius) {
        (None, None) => None,
        (Some(at), Some(radius @ 0.0..)) if scan.area.is_none() => Some((
            Point::from_voxels(position(&at)?).ok_or_else(wrong)?,
            (radius * VOXEL as f64) as i64,
        )),
        _ => return Err(wrong()),
    };
    blocking(move || {
        Ok(Json(state.game(&world)?.with(|game| {
            let mut ids = Vec::new();
            match ball {
                Some((centre, radius)) => game.scan_radius(centre, radius, |id, _, _| ids.push(id)),
                None => game
                    .scan_box(PointBox::new(area.min.into(), area.max.into()), |id, _, _| {
                        ids.push(id)
                    }),
            }
            ids.sort_unstable();
            let entities =
                ids.iter().take(ENTITIES).filter_map(|&id| game.entity(id)).map(Into::into);
            EntityList { entities: entities.collect(), more: ids.len() > ENTITIES }
        })))
    })
    .await
}

/// Reads the content folder again. After an error, the old content stays.
#[utoipa::path(post, path = "/v1/content/reload", tag = "game", operation_id = "reload_content",
    responses((status = OK, description = "The new content.", body = ContentJson), Problems))]
pub(super) async fn reload(state: App) -> Result<Json<ContentJson>, Problem> {
    let library = blocking(move || state.games.reload()).await;
    let library = library.map_err(|error| Problem::invalid(error.to_string()))?;
    let content = library.content();
    Ok(Json(ContentJson {
        revision: format!("{:016x}", library.revision()),
        blocks: content.blocks.len(),
        items: content.items.len(),
        recipes: content.recipes.len(),
        textures: content.textures.len(),
    }))
}

fn describe(game: &Game) -> GameJson {
    let Settings { mode, capacity } = game.settings();
    let players = game.players().into_iter().map(String::from).collect();
    GameJson {
        mode,
        capacity: capacity.map_or(0, NonZeroU32::get),
        players,
        entities: game.entity_count(),
    }
}

impl From<Entity> for EntityJson {
    fn from(Entity { id, at, kind, .. }: Entity) -> Self {
        let (kind, name, count, data) = match kind {
            Kind::Player(name) => ("player", name, None, None),
            Kind::Item(stack) => ("item", stack.item, Some(stack.count), None),
            Kind::Custom { name, data } => {
                ("custom", name, None, Some(BASE64_STANDARD.encode(data)))
            }
        };
        Self { id, at: at.to_voxels(), kind, name, count, data }
    }
}
