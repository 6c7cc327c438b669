//! `voxhold client fetch` and `get`.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::json;
use voxhold_client::{Client, ReadError};
use voxhold_voxel::{ChunkPos, Filter, Pos, Value, VoxelBox, Voxels};
use voxhold_world::parallel_map;

use super::name;
use super::query::table;
use super::values::Values;
use crate::cli::Context;

#[derive(Serialize)]
struct Fetched {
    chunks: usize,
    /// UDP payload from the server, handshake included.
    bytes: u64,
    counts: BTreeMap<String, u128>,
}

pub(super) async fn fetch(
    context: &Context,
    client: &Client,
    area: VoxelBox,
) -> anyhow::Result<()> {
    client.subscribe(area)?;
    client.ready().await?;
    let bytes = client.traffic().received_bytes;
    let chunks: Vec<ChunkPos> = area.chunks().iter().collect();
    let mut by_value = BTreeMap::<Value, u128>::new();
    for counts in parallel_map(&chunks, |&pos| count(client, pos, area))? {
        counts.into_iter().for_each(|(value, count)| *by_value.entry(value).or_default() += count);
    }
    let named = by_value.into_iter().map(|(value, count)| Ok((name(client, value)?, count)));
    let counts: BTreeMap<_, _> = named.collect::<anyhow::Result<_>>()?;

    let text =
        format!("Fetched {} chunks in {bytes} bytes.\n{}", chunks.len(), table(counts.clone()));
    context.print(&Fetched { chunks: chunks.len(), bytes, counts }, text)
}

pub(super) async fn get(context: &Context, values: &Values<'_>, at: Pos) -> anyhow::Result<()> {
    let Values { client, channel } = *values;
    client.subscribe(VoxelBox::at(at))?;
    client.ready().await?;
    let chunk = client.chunk(at.chunk())?;
    let value = chunk.channels()[usize::from(channel)].get(at.cell());
    let shown = values.show(value.map_err(|_| ReadError::Damaged(at.chunk()))?);
    let field = if channel == 0 { "block" } else { "value" };
    context.print(&json!({ field: shown, "version": chunk.version }), &shown)
}

/// The blocks of one chunk that lie in `area`. The replica keeps only the compressed form.
fn count(client: &Client, pos: ChunkPos, area: VoxelBox) -> Result<Vec<(Value, u128)>, ReadError> {
    let Some(cells) = area.cells_in(pos) else { return Ok(Vec::new()) };
    let chunk = client.chunk(pos)?;
    let blocks = &chunk.channels()[0];
    if let Some(value) = blocks.as_uniform() {
        return Ok(vec![(value, cells.volume() as u128)]);
    }
    let dense = blocks.to_dense().map_err(|_| ReadError::Damaged(pos))?;
    let counts = dense.histogram(cells.in_chunk(ChunkPos::default()), Filter::Any);
    Ok(counts.map_err(|_| ReadError::Damaged(pos))?.into_iter().collect())
}
