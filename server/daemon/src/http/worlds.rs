//! Lists, creates, describes and deletes worlds.

use axum::http::StatusCode;
use axum::{Extension, Json};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use voxhold_terrain::parse_seed;
use voxhold_voxel::Width;
use voxhold_world::{ChannelSpec, World, WorldSpec};

use super::App;
use super::extract::{Body, InWorld, WorldPath};
use super::problem::{Problem, Problems};
use super::space::LayoutJson;
use super::values::BoxJson;
use crate::access::Caller;
use crate::server::blocking;

/// A world to create.
#[derive(Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct NewWorld {
    /// Up to 64 letters, digits, `-`, `_` and `.`, starting with a letter or a digit.
    #[schema(example = "lobby")]
    pub name: String,
    /// `normal` (the default), `flat`, `grid` or `void`.
    #[schema(example = "void")]
    pub generator: Option<String>,
    /// Random by default.
    pub seed: Option<Seed>,
    /// The channels beside `block`.
    #[serde(default)]
    pub channels: Vec<ChannelJson>,
    /// Its topology, whether it is sparse, and its place among other worlds.
    #[serde(default)]
    pub layout: LayoutJson,
    /// The voxels that edits may write. All by default.
    pub bounds: Option<BoxJson>,
}

/// A whole number or any text.
#[derive(Serialize, Deserialize, ToSchema)]
#[serde(untagged, expecting = "a seed is a whole number or a string")]
pub(crate) enum Seed {
    Signed(i64),
    Unsigned(u64),
    Text(String),
}

/// One channel of a world.
#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(as = Channel)]
pub(crate) struct ChannelJson {
    /// Spelt as a world's name is.
    #[schema(example = "light")]
    name: String,
    /// The size of a value: 1, 2, 4, 8 or 16.
    #[schema(example = 1)]
    bytes: usize,
}

/// A world as it is now.
#[derive(Serialize, ToSchema)]
#[schema(as = World)]
pub(super) struct WorldJson {
    name: String,
    /// Random, in hexadecimal.
    id: String,
    /// Random, in hexadecimal. Versions can be compared only within one id and epoch.
    epoch: String,
    /// The last durable commit.
    version: u64,
    generator: String,
    generator_version: u32,
    /// A whole number, in a string so that every reader keeps it exact.
    seed: String,
    /// A place on the generated surface.
    spawn: [i64; 3],
    channels: Vec<ChannelJson>,
    /// The voxels that edits may write, if not all.
    bounds: Option<BoxJson>,
    layout: LayoutJson,
    /// How many materials it has.
    materials: u32,
    /// Chunks in memory.
    resident_chunks: usize,
}

#[derive(Serialize, ToSchema)]
pub(super) struct WorldList {
    worlds: Vec<WorldJson>,
}

/// Every world that the token is for, in order of name.
#[utoipa::path(get, path = "/v1/worlds", tag = "worlds", operation_id = "list_worlds",
    responses((status = OK, description = "The worlds.", body = WorldList), Problems))]
pub(super) async fn list(state: App, Extension(caller): Extension<Caller>) -> Json<WorldList> {
    let worlds = state.worlds.list().into_iter().filter(|world| caller.sees(&world.info().name));
    Json(WorldList { worlds: worlds.map(|world| describe(&world)).collect() })
}

/// One world.
#[utoipa::path(get, path = "/v1/worlds/{world}", tag = "worlds", operation_id = "get_world",
    params(WorldPath),
    responses((status = OK, description = "The world.", body = WorldJson), Problems))]
pub(super) async fn inspect(InWorld(world): InWorld) -> Json<WorldJson> {
    Json(describe(&world))
}

/// Creates a world, with the built-in materials.
#[utoipa::path(post, path = "/v1/worlds", tag = "worlds", operation_id = "create_world",
    request_body = NewWorld,
    responses((status = CREATED, description = "The new world.", body = WorldJson), Problems))]
pub(super) async fn create(
    state: App,
    body: Body,
) -> Result<(StatusCode, Json<WorldJson>), Problem> {
    blocking(move || {
        let world = state.worlds.create(body.parse::<NewWorld>()?.into_spec()?)?;
        tracing::info!(world = world.info().name, "created a world");
        Ok((StatusCode::CREATED, Json(describe(&world))))
    })
    .await
}

/// Deletes a world for good, with its history. Its own tokens are revoked and its jobs cancelled.
#[utoipa::path(delete, path = "/v1/worlds/{world}", tag = "worlds", operation_id = "delete_world",
    params(WorldPath), responses((status = NO_CONTENT, description = "It is gone."), Problems))]
pub(super) async fn delete(state: App, InWorld(world): InWorld) -> Result<StatusCode, Problem> {
    blocking(move || {
        let name = &world.info().name;
        // First, so that no crash leaves them to take over a later world of the same name.
        let tokens = state.access.list().into_iter().filter(|token| token.revoked_ms.is_none());
        for token in tokens.filter(|token| token.world.as_ref() == Some(name)) {
            state.access.revoke(&token.name)?;
        }
        state.worlds.delete(name)?;
        for job in state.jobs.list().into_iter().filter(|job| job.is_orphan()) {
            match job.ending.get() {
                None => job.progress.cancel(),
                Some(_) => state.jobs.forget(job.id),
            }
        }
        tracing::info!(world = name, "deleted a world");
        Ok(StatusCode::NO_CONTENT)
    })
    .await
}

impl NewWorld {
    fn into_spec(self) -> Result<WorldSpec, Problem> {
        let channel = |ChannelJson { name, bytes }| {
            let wrong =
                || Problem::invalid(format!("a channel has 1, 2, 4, 8 or 16 bytes, not {bytes}"));
            Ok(ChannelSpec { name, width: Width::from_bytes(bytes).ok_or_else(wrong)? })
        };
        let generator = self.generator.as_deref().unwrap_or(voxhold_terrain::NAMES[0]);
        Ok(WorldSpec {
            name: self.name,
            generator: generator.trim().to_lowercase(),
            seed: self.seed.map(|seed| match seed {
                Seed::Signed(number) => number as u64,
                Seed::Unsigned(number) => number,
                Seed::Text(text) => parse_seed(&text),
            }),
            channels: self.channels.into_iter().map(channel).collect::<Result<_, Problem>>()?,
            bounds: self.bounds.map(Into::into),
            layout: self.layout.into(),
        })
    }
}

fn describe(world: &World) -> WorldJson {
    let (info, stats) = (world.info(), world.stats());
    let channel =
        |spec: &ChannelSpec| ChannelJson { name: spec.name.clone(), bytes: spec.width.bytes() };
    WorldJson {
        name: info.name.clone(),
        id: format!("{:016x}", info.id),
        epoch: format!("{:016x}", info.epoch),
        version: stats.version,
        generator: info.generator.clone(),
        generator_version: info.generator_version,
        seed: info.seed.to_string(),
        spawn: world.spawn().into(),
        channels: info.channels.iter().map(channel).collect(),
        bounds: info.bounds.map(Into::into),
        layout: world.layout().into(),
        materials: world.material_count(),
        resident_chunks: stats.resident_chunks,
    }
}
