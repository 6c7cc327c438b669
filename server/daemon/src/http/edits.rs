//! Takes edits as JSON.

use std::time::Instant;

use axum::{Extension, Json};
use base64::prelude::*;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use voxhold_voxel::{Channel, Clip, Filter, VoxelBox};
use voxhold_world::{Edit, Op, Shape, World};

use super::App;
use super::extract::{Body, InWorld, WorldPath};
use super::point::point;
use super::problem::{Problem, Problems};
use super::values::{FilterJson, JsonValue, channel_index};
use crate::access::Caller;
use crate::server::blocking;

/// Operations that apply in order, and all or not at all.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(as = Edit)]
struct EditJson<'a> {
    /// A retry key. For an hour, sending the same edit with it again gives the first answer.
    id: Option<String>,
    #[serde(borrow)]
    ops: Vec<OpJson<'a>>,
}

/// One operation. It writes `block`, a material's name, or else `value` on `channel`. With `expect`,
/// the whole edit is refused unless every voxel that the operation covers holds that.
#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
#[schema(as = Op)]
enum OpJson<'a> {
    /// Writes one voxel.
    Set {
        #[serde(deserialize_with = "point")]
        at: [i64; 3],
        #[serde(borrow, alias = "value")]
        block: JsonValue<'a>,
        channel: Option<Box<str>>,
        expect: Option<JsonValue<'a>>,
    },
    /// Writes a box, whose maximum is excluded.
    Fill {
        #[serde(deserialize_with = "point")]
        min: [i64; 3],
        #[serde(deserialize_with = "point")]
        max: [i64; 3],
        #[serde(alias = "value")]
        block: JsonValue<'a>,
        channel: Option<Box<str>>,
        expect: Option<JsonValue<'a>>,
    },
    /// Writes those voxels of a box that match `filter`.
    Replace(Box<Replace<'a>>),
    /// Writes the voxels at most `radius` from `centre`.
    Sphere(Box<Sphere<'a>>),
    /// Copies a box so that its lowest corner is at `to`.
    Copy(Box<CopyBox<'a>>),
    /// Writes a dense box, as the `copy` query gives it.
    #[serde(alias = "put")]
    Paste(Box<Paste<'a>>),
    /// Writes a whole chunk from a packet, as the chunk route gives them.
    PutChunk(Box<PutChunk<'a>>),
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Replace<'a> {
    #[serde(deserialize_with = "point")]
    min: [i64; 3],
    #[serde(deserialize_with = "point")]
    max: [i64; 3],
    #[serde(borrow)]
    filter: FilterJson<'a>,
    #[serde(alias = "value")]
    block: JsonValue<'a>,
    channel: Option<String>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Sphere<'a> {
    #[serde(alias = "center")]
    #[serde(deserialize_with = "point")]
    centre: [i64; 3],
    radius: u32,
    #[serde(borrow, alias = "value")]
    block: JsonValue<'a>,
    /// Which voxels to write over. All by default.
    filter: Option<FilterJson<'a>>,
    channel: Option<String>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct CopyBox<'a> {
    #[serde(deserialize_with = "point")]
    min: [i64; 3],
    #[serde(deserialize_with = "point")]
    max: [i64; 3],
    #[serde(deserialize_with = "point")]
    to: [i64; 3],
    /// Which voxels to copy. All by default.
    #[serde(borrow)]
    filter: Option<FilterJson<'a>>,
    channel: Option<String>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct Paste<'a> {
    /// Where the lowest corner goes.
    #[serde(deserialize_with = "point")]
    at: [i64; 3],
    size: [usize; 3],
    #[serde(borrow)]
    palette: Vec<JsonValue<'a>>,
    /// An index into `palette` for each voxel: x fastest, then y, then z.
    cells: Vec<u32>,
    /// Which of these voxels to write. All by default.
    filter: Option<FilterJson<'a>>,
    channel: Option<String>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct PutChunk<'a> {
    /// The chunk's coordinates.
    #[serde(deserialize_with = "point")]
    chunk: [i64; 3],
    /// The `compact` or `packed` bytes, in Base64.
    packet: String,
    /// Which of these voxels to write. All by default.
    #[serde(borrow)]
    filter: Option<FilterJson<'a>>,
    channel: Option<String>,
}

/// What a durable edit did.
#[derive(Serialize, Deserialize, ToSchema)]
#[schema(as = Outcome)]
pub(crate) struct OutcomeJson {
    /// The edit's commit, or the last one before it if it changed nothing.
    pub version: u64,
    /// How many of its writes changed a voxel.
    pub changed: u64,
}

/// Applies an edit, and answers once it is on disk.
#[utoipa::path(post, path = "/v1/worlds/{world}/edits", tag = "voxels", operation_id = "edit",
    params(WorldPath), request_body = EditJson,
    responses((status = OK, description = "The edit is durable.", body = OutcomeJson), Problems))]
pub(super) async fn post(
    state: App,
    InWorld(world): InWorld,
    Extension(caller): Extension<Caller>,
    body: Body,
) -> Result<Json<OutcomeJson>, Problem> {
    let start = Instant::now();
    let outcome = blocking(move || {
        let EditJson { id, ops } = body.parse()?;
        voxhold_world::limits::check_op_count(ops.len())?;
        let ops = ops.into_iter().enumerate().map(|(index, op)| {
            op.resolve(&world).map_err(|problem| problem.within(format_args!("ops[{index}]")))
        });
        let (id, ops) = (id.map(String::into_bytes), ops.collect::<Result<_, _>>()?);
        Ok::<_, Problem>(world.edit(Edit { author: caller.author, id, ops })?)
    })
    .await?;
    state.metrics.time_edit(start.elapsed());
    Ok(Json(OutcomeJson { version: outcome.version, changed: outcome.changed }))
}

impl OpJson<'_> {
    fn resolve(self, world: &World) -> Result<Op, Problem> {
        let channel = channel_index(world, self.channel())?;
        let value = |value: &JsonValue<'_>| value.resolve(world, channel);
        let expected = |expect: Option<JsonValue<'_>>| expect.as_ref().map(value).transpose();
        let filter = |filter| FilterJson::resolve(filter, Filter::Any, world, channel);
        let area = |min: [i64; 3], max: [i64; 3]| VoxelBox::new(min.into(), max.into());
        Ok(match self {
            Self::Set { at, block, expect, .. } => {
                Op::Set { channel, at: at.into(), value: value(&block)?, expect: expected(expect)? }
            }
            Self::Fill { min, max, block, expect, .. } => Op::Fill {
                channel,
                area: area(min, max),
                value: value(&block)?,
                expect: expected(expect)?,
            },
            Self::Replace(op) => {
                let shape = Shape::Box(area(op.min, op.max));
                Op::Paint {
                    channel,
                    shape,
                    value: value(&op.block)?,
                    filter: filter(Some(op.filter))?,
                }
            }
            Self::Sphere(op) => {
                let shape = Shape::Sphere { centre: op.centre.into(), radius: op.radius };
                Op::Paint { channel, shape, value: value(&op.block)?, filter: filter(op.filter)? }
            }
            Self::Copy(op) => Op::Copy {
                channel,
                from: area(op.min, op.max),
                to: op.to.into(),
                filter: filter(op.filter)?,
            },
            Self::Paste(op) => {
                let palette = op.palette.iter().map(value).collect::<Result<_, _>>()?;
                let clip = Clip::new(op.size, palette, op.cells).ok_or_else(|| {
                    Problem::invalid(
                        "`cells` needs one index into `palette` for each voxel of `size`",
                    )
                })?;
                Op::Paste {
                    channel,
                    at: op.at.into(),
                    clip: clip.into(),
                    filter: filter(op.filter)?,
                }
            }
            Self::PutChunk(op) => {
                let not_base64 =
                    |error| Problem::invalid(format!("the packet isn't Base64: {error}"));
                let voxels =
                    Channel::from_packet(BASE64_STANDARD.decode(op.packet).map_err(not_base64)?);
                Op::Put { channel, chunk: op.chunk.into(), voxels, filter: filter(op.filter)? }
            }
        })
    }

    fn channel(&self) -> Option<&str> {
        match self {
            Self::Set { channel, .. } | Self::Fill { channel, .. } => channel.as_deref(),
            Self::Replace(op) => op.channel.as_deref(),
            Self::Sphere(op) => op.channel.as_deref(),
            Self::Copy(op) => op.channel.as_deref(),
            Self::Paste(op) => op.channel.as_deref(),
            Self::PutChunk(op) => op.channel.as_deref(),
        }
    }
}
