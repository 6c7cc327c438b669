//! `voxhold client watch`. Applied in order to the box as it was at `ready`, its lines give the box
//! as it is.

use std::collections::{BTreeMap, VecDeque};

use anyhow::bail;
use serde_json::json;
use voxhold_client::{Changes, Client, Event, ReadError};
use voxhold_voxel::{Chunk, ChunkPos, Effect, Pos, Value, VoxelBox};

use super::name;
use crate::cli::{Context, note};

struct Watcher<'a> {
    context: &'a Context,
    client: &'a Client,
    area: VoxelBox,
    /// Each chunk as the lines so far describe it. The replica runs ahead of this.
    printed: BTreeMap<ChunkPos, Chunk>,
}

pub(super) async fn watch(
    context: &Context,
    client: &Client,
    area: VoxelBox,
) -> anyhow::Result<()> {
    client.subscribe(area)?;
    client.ready().await?;
    let mut events = client.events();
    let printed = area.chunks().iter().map(|pos| Ok((pos, client.chunk(pos)?)));
    let printed = printed.collect::<Result<_, ReadError>>()?;
    let mut watcher = Watcher { context, client, area, printed };
    context.print(&json!({ "ready": true }), format_args!("Watching {area}."))?;

    while let Some(event) = events.next().await {
        match event {
            Event::Changed(changes) => watcher.print_changes(&changes)?,
            Event::Loaded(chunks) | Event::Failed(chunks, _) => watcher.compare(chunks.iter())?,
            Event::Lagged => watcher.compare(area.chunks().iter())?,
            Event::Disconnected => note("lost the server; connecting again"),
            Event::Connected { resumed: true } => note("connected"),
            Event::Connected { resumed: false } => {
                bail!("the server now has another world by this name, or a restored one")
            }
            _ => {}
        }
    }
    Err(client.stopped().await.into())
}

impl Watcher<'_> {
    fn print_changes(&mut self, changes: &Changes) -> anyhow::Result<()> {
        let mut queues = Vec::new();
        for (pos, effects) in changes.iter() {
            let Some(chunk) = self.printed.get_mut(&pos) else { continue };
            if chunk.version < changes.version {
                chunk.version = changes.version;
                let blocks: VecDeque<_> = effects.iter().filter(|it| it.channel() == 0).collect();
                blocks.iter().try_for_each(|&effect| chunk.apply(effect))?;
                queues.push((pos, blocks));
            }
        }
        // Each round takes every chunk up to its next fill. Order matters only within a chunk.
        while !queues.is_empty() {
            let mut fills = Vec::new();
            for (pos, effects) in &mut queues {
                while let Some(effect) = effects.pop_front() {
                    match effect {
                        Effect::Set { cell, value, .. } => {
                            self.print_set(pos.voxel(cell), value, changes.version)?;
                        }
                        Effect::Fill { area, value, .. } => {
                            let part = area.in_chunk(*pos).intersection(self.area);
                            fills.extend(part.map(|part| (value, part)));
                            break;
                        }
                        Effect::Replace { .. } => bail!("the server sent a snapshot as a delta"),
                    }
                }
            }
            for (value, area) in merged(fills) {
                self.print_fill(area, value, changes.version)?;
            }
            queues.retain(|(_, effects)| !effects.is_empty());
        }
        Ok(())
    }

    /// Prints how the replica differs from the lines so far, in these chunks.
    fn compare(&mut self, chunks: impl Iterator<Item = ChunkPos>) -> anyhow::Result<()> {
        for pos in chunks {
            let Some(part) = self.area.intersection(pos.voxels()) else { continue };
            let new = match self.client.chunk(pos) {
                Err(ReadError::NotLoaded(_)) => continue,
                chunk => chunk?,
            };
            let old = self.printed.insert(pos, new.clone());
            let Some(old) = old.filter(|old| old.version != new.version) else { continue };
            let (before, after) = (old.channels()[0].to_dense()?, new.channels()[0].to_dense()?);
            let mut changed =
                part.iter().filter(|at| before.get(at.cell()) != after.get(at.cell()));
            match after.as_uniform() {
                Some(value) if changed.clone().count() > 1 => {
                    self.print_fill(part, value, new.version)?
                }
                _ => changed
                    .try_for_each(|at| self.print_set(at, after.get(at.cell()), new.version))?,
            }
        }
        Ok(())
    }

    fn print_set(&self, at: Pos, value: Value, version: u64) -> anyhow::Result<()> {
        if !self.area.contains(at) {
            return Ok(());
        }
        let block = name(self.client, value)?;
        let line = json!({ "at": at.to_array(), "block": block, "version": version });
        self.context.print(&line, format_args!("{at} is {block} (version {version})"))
    }

    fn print_fill(&self, area: VoxelBox, value: Value, version: u64) -> anyhow::Result<()> {
        let (block, min, max) =
            (name(self.client, value)?, area.min.to_array(), area.max.to_array());
        let line = json!({ "min": min, "max": max, "block": block, "version": version });
        self.context.print(&line, format_args!("{area} is {block} (version {version})"))
    }
}

/// Joins boxes of one value that share a whole face, so that a fill's pieces become the fill.
fn merged(mut fills: Vec<(Value, VoxelBox)>) -> Vec<(Value, VoxelBox)> {
    for axis in 0..3 {
        let face = |&(value, area): &(Value, VoxelBox)| {
            let (mut min, mut max) = (area.min.to_array(), area.max.to_array());
            (min[axis], max[axis]) = (0, 0);
            (value, min, max)
        };
        fills.sort_unstable_by_key(|fill| (face(fill), fill.1.min.to_array()[axis]));
        fills.dedup_by(|next, kept| {
            let touches = kept.1.max.to_array()[axis] == next.1.min.to_array()[axis];
            let joins = touches && face(next) == face(kept);
            if joins {
                kept.1 = kept.1.hull(next.1);
            }
            joins
        });
    }
    fills
}
