//! Reads one voxel.

use std::collections::BTreeMap;

use axum::Json;
use serde::Serialize;
use utoipa::ToSchema;
use voxhold_voxel::{Chunk, Form, Pos, VoxelBox};
use voxhold_world::{Error, World};

use super::extract::{InWorld, Path, PointPath, WorldPath};
use super::problem::{Problem, Problems};
use super::values::JsonValue;
use crate::server::blocking;

/// One voxel.
#[derive(Serialize, ToSchema)]
#[schema(as = Voxel)]
pub(super) struct VoxelJson {
    /// The material's name.
    #[schema(value_type = String, example = "stone")]
    block: JsonValue<'static>,
    /// The last commit to change the voxel's chunk, or 0 if none has.
    version: u64,
    /// Its values on the world's other channels.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    channels: BTreeMap<String, JsonValue<'static>>,
}

/// One voxel, on every channel.
#[utoipa::path(get, path = "/v1/worlds/{world}/voxels/{x}/{y}/{z}", tag = "voxels",
    operation_id = "get_voxel", params(WorldPath, PointPath),
    responses((status = OK, description = "The voxel.", body = VoxelJson), Problems))]
pub(super) async fn get(
    InWorld(world): InWorld,
    Path(path): Path<PointPath>,
) -> Result<Json<VoxelJson>, Problem> {
    let at: Pos = path.point();
    world.check_inside(VoxelBox::at(at))?;
    let voxel = match world.peek(at.chunk()).filter(|chunk| chunk.has(Form::Dense)) {
        Some(chunk) => describe(&world, &chunk, at),
        None => {
            blocking(move || describe(&world, &*world.load(at.chunk(), Form::Dense)?, at)).await
        }
    };
    Ok(Json(voxel?))
}

fn describe(world: &World, chunk: &Chunk, at: Pos) -> Result<VoxelJson, Error> {
    let show = |index: usize| {
        let value = chunk.channels()[index].get(at.cell()).map_err(Error::in_chunk(at.chunk()))?;
        Ok::<_, Error>(JsonValue::show(world, index as u8, value))
    };
    let others = world.info().channels.iter().enumerate().skip(1);
    let channels = others.map(|(index, spec)| Ok((spec.name.clone(), show(index)?)));
    let channels = channels.collect::<Result<_, Error>>()?;
    Ok(VoxelJson { block: show(0)?, version: chunk.version, channels })
}
