//! Serves one channel of one chunk as bytes that caches can check.

use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde::Deserialize;
use utoipa::{IntoParams, ToSchema};
use voxhold_replication::look;
use voxhold_voxel::codec::{self, DecodeError};
use voxhold_voxel::lod::LodPos;
use voxhold_voxel::{Channel, ChunkPos, Octree, Width};
use voxhold_world::{Error, World};

use super::extract::{InWorld, Path, PointPath, Query, WorldPath};
use super::problem::{Problem, Problems};
use super::values::channel_index;
use crate::server::blocking;

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct ChunkQuery {
    /// `compact` by default.
    #[serde(default)]
    #[param(inline)]
    encoding: Encoding,
    /// `block` by default.
    channel: Option<String>,
    /// The level of detail. 0, the default, is full detail. At level L a cell is 2^L voxels a side,
    /// coordinates count chunks of that level, and `block` is the only channel.
    #[serde(default)]
    #[param(maximum = 16)]
    lod: u8,
    /// The most bits of a palette index: 2, 3, 4, 8 or 16. A chunk with more materials has its
    /// rarest merged into others of their class, and `Voxhold-Reduced` is then `true`. Only for the
    /// `block` channel, and not for `octree`.
    bits: Option<u8>,
}

#[derive(Clone, Copy, Debug, Default, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
enum Encoding {
    /// The smallest packet.
    #[default]
    Compact,
    /// A palette and fixed-width indices.
    Packed,
    /// A contiguous octree of the channel's width.
    Octree,
}

/// One channel of one chunk. Its coordinates are those of its voxels divided by 32, rounded down.
#[utoipa::path(get, path = "/v1/worlds/{world}/chunks/{x}/{y}/{z}", tag = "voxels",
    operation_id = "get_chunk", params(WorldPath, PointPath, ChunkQuery), responses(
    (status = OK, description = "The chunk's bytes.", content_type = "application/octet-stream",
        headers(("ETag" = String), ("Voxhold-Version" = u64, description = "The chunk's version."),
            ("Voxhold-Reduced" = bool, description = "Present if `bits` made materials merge."))),
    (status = NOT_MODIFIED, description = "`If-None-Match` names the present `ETag`."), Problems))]
pub(super) async fn get(
    InWorld(world): InWorld,
    Path(path): Path<PointPath>,
    Query(query): Query<ChunkQuery>,
    headers: HeaderMap,
) -> Result<Response, Problem> {
    let (pos, index): (ChunkPos, _) =
        (path.point(), channel_index(&world, query.channel.as_deref())?);
    if query.lod != 0 && index != 0 {
        return Err(Problem::invalid("coarse levels have only the `block` channel"));
    }
    let bits = query.bits.unwrap_or(16);
    if ![2, 3, 4, 8, 16].contains(&bits) {
        return Err(Problem::invalid("`bits` must be 2, 3, 4, 8 or 16"));
    }
    if bits < 16 && (index != 0 || matches!(query.encoding, Encoding::Octree)) {
        return Err(Problem::invalid(
            "`bits` is for the `block` channel, in `compact` or `packed`",
        ));
    }
    blocking(move || {
        let (info, chunk) = (world.info(), world.load_lod(LodPos::new(query.lod, pos))?);
        let (version, encoding) = (chunk.version, query.encoding);
        let part = if query.lod == 0 { index.into() } else { world.lod_revision() };
        let tag = format!("\"{:x}-{:x}-{version}-{part}-{encoding:?}{bits}\"", info.id, info.epoch);
        let is_current = is_among(&tag, &headers);
        let caching = [
            // Weak, since one tag stands for every content coding.
            (header::ETAG, format!("W/{tag}")),
            (header::VARY, "accept-encoding".into()),
            (header::CACHE_CONTROL, "private, no-cache".into()),
            (header::HeaderName::from_static("voxhold-version"), version.to_string()),
        ];
        if is_current {
            return Ok((StatusCode::NOT_MODIFIED, caching).into_response());
        }
        let (channel, width) = (&chunk.channels()[usize::from(index)], info.channel(index)?.width);
        let bytes = match bits {
            16 => encode(channel, width, encoding),
            _ => encode_capped(&world, channel, encoding, bits),
        };
        let bytes = bytes.map_err(Error::in_chunk(pos))?;
        let reduced =
            (bits < 16 && codec::is_reduced(&bytes)).then_some([("voxhold-reduced", "true")]);
        Ok((caching, reduced, bytes).into_response())
    })
    .await
}

fn encode(channel: &Channel, width: Width, encoding: Encoding) -> Result<Vec<u8>, DecodeError> {
    Ok(match encoding {
        Encoding::Compact => channel.folded()?.packet().into_owned(),
        Encoding::Packed => codec::encode_packed(&channel.to_dense()?),
        Encoding::Octree => {
            let octree = Octree::from_dense(&channel.to_dense()?, width);
            octree.expect("edits are checked against the width").as_bytes().into()
        }
    })
}

fn encode_capped(
    world: &World,
    blocks: &Channel,
    encoding: Encoding,
    bits: u8,
) -> Result<Vec<u8>, DecodeError> {
    let voxels = blocks.to_dense()?;
    Ok(match (codec::reduce(&voxels, bits, |block| look(world, block)), encoding) {
        (Some(reduced), Encoding::Packed) => reduced.encode_packed(),
        (None, Encoding::Packed) => codec::encode_packed(&voxels),
        (Some(reduced), _) => reduced.encode_streamable(),
        (None, _) => codec::encode_streamable(&voxels),
    })
}

/// Whether `If-None-Match` lists `tag`, by the weak comparison that RFC 9110 prescribes for it.
pub(super) fn is_among(tag: &str, headers: &HeaderMap) -> bool {
    let lists = headers.get_all(header::IF_NONE_MATCH).iter().filter_map(|list| list.to_str().ok());
    let mut tags = lists.flat_map(|list| list.split(',')).map(str::trim);
    tags.any(|held| held == "*" || held.trim_start_matches("W/") == tag)
}
