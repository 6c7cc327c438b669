//! Takes edits as JSON.

use std::time::Instant;

use axum::{Extension, Json};
use base64::prelude::*;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use voxhold_voxel::{Channel, Value, VoxelBox};
use voxhold_world::{Edit, Error, Op, World};

use super::App;
use super::extract::{Body, InWorld, WorldPath};
use super::problem::{Problem, Problems};
use super::values::{JsonValue, channel_index};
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
        at: [i64; 3],
        #[serde(borrow, alias = "value")]
        block: JsonValue<'a>,
        channel: Option<Box<str>>,
        expect: Option<JsonValue<'a>>,
    },
    /// Writes a box, whose maximum is excluded.
    Fill {
        min: [i64; 3],
        max: [i64; 3],
        #[serde(alias = "value")]
        block: JsonValue<'a>,
        channel: Option<Box<str>>,
        expect: Option<JsonValue<'a>>,
    },
    /// Writes a whole chunk from a packet, as the chunk route gives them.
    PutChunk {
        /// The chunk's coordinates.
        chunk: [i64; 3],
        /// The `compact` or `packed` bytes, in Base64.
        packet: String,
        channel: Option<Box<str>>,
        /// A number that, in the packet, leaves the voxel as it is.
        keep: Option<JsonValue<'a>>,
    },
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
        let write =
            |channel: Option<Box<str>>, value: JsonValue<'_>, expect: Option<JsonValue<'_>>| {
                let channel = channel_index(world, channel.as_deref())?;
                let expect = expect.map(|expect| expect.resolve(world, channel)).transpose()?;
                Ok::<(u8, Value, _), Problem>((channel, value.resolve(world, channel)?, expect))
            };
        Ok(match self {
            Self::Set { at, block, channel, expect } => {
                let (channel, value, expect) = write(channel, block, expect)?;
                Op::Set { channel, at: at.into(), value, expect }
            }
            Self::Fill { min, max, block, channel, expect } => {
                let (channel, value, expect) = write(channel, block, expect)?;
                Op::Fill { channel, area: VoxelBox::new(min.into(), max.into()), value, expect }
            }
            Self::PutChunk { chunk, packet, channel, keep } => {
                let packet = BASE64_STANDARD.decode(packet);
                let packet = packet
                    .map_err(|error| Error::Invalid(format!("the packet isn't Base64: {error}")))?;
                Op::Put {
                    channel: channel_index(world, channel.as_deref())?,
                    chunk: chunk.into(),
                    voxels: Channel::from_packet(packet),
                    keep: keep.map(|keep| keep.to_number()).transpose()?,
                }
            }
        })
    }
}
