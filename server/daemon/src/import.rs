//! Writes a [`Source`] into a world, a batch at a time and on every core.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use serde_json::json;
use voxhold_formats::{Batch, KEEP, Piece, Report, Source};
use voxhold_voxel::{Channel, Filter, Material, MaterialId, Value};
use voxhold_world::{Edit, Op, Progress, World, parallel_map};

/// Pieces in one edit, which keeps it well inside every limit even when they are all noise.
const EDIT_PIECES: usize = 128;

/// The world that an import writes to, in this process or in a server's.
pub(crate) trait Destination: Sync {
    type Error: Send + From<voxhold_world::Error>;

    /// As [`World::define`].
    fn define(&self, materials: &[Material]) -> Result<Vec<MaterialId>, Self::Error>;

    /// Durably writes pieces that hold the world's own ids. Returns how many voxels changed.
    fn write(&self, pieces: Vec<Piece>) -> Result<u64, Self::Error>;
}

/// A world of this process, and the author of the edits.
pub(crate) struct Authored<'a> {
    pub world: &'a World,
    pub author: u32,
}

/// What an import did.
pub(crate) struct Imported {
    pub report: Report,
    pub changed: u64,
}

/// Imports all of `source`, unless it is cancelled. Progress is in batches.
pub(crate) fn import<D: Destination>(
    source: &Source,
    destination: &D,
    progress: &Progress,
) -> Result<Imported, D::Error> {
    progress.set_total(source.batches() as u64);
    let changed = AtomicU64::new(0);
    let indices: Vec<usize> = (0..source.batches()).collect();
    let reports = parallel_map(&indices, |&index| {
        let Batch { materials, pieces, report } = source.read(index);
        let ids = destination.define(&materials)?;
        let mut pieces = pieces.into_iter().map(|piece| renumbered(piece, &ids)).peekable();
        while pieces.peek().is_some() {
            progress.advance(0)?;
            changed.fetch_add(
                destination.write(pieces.by_ref().take(EDIT_PIECES).collect())?,
                Relaxed,
            );
        }
        progress.advance(1)?;
        Ok::<_, D::Error>(report)
    })?;
    let mut report = Report::default();
    reports.into_iter().for_each(|part| report.merge(part));
    Ok(Imported { report, changed: changed.into_inner() })
}

impl Imported {
    pub fn to_json(&self, world: &str) -> serde_json::Value {
        let Self { report, changed } = self;
        let damaged = report.damaged.iter().map(|damage| {
            let (file, cause) = (damage.file.to_string_lossy(), damage.cause.to_string());
            json!({ "file": file, "column": damage.column, "cause": cause })
        });
        json!({
            "world": world,
            "changed": changed,
            "columns": report.columns,
            "models": report.models,
            "left_out": {
                "unfinished_columns": report.unfinished_columns,
                "blockless_columns": report.blockless_columns,
                "entities": report.entities,
                "block_entities": report.block_entities,
                "hidden_models": report.hidden_models,
            },
            "damaged": damaged.collect::<Vec<_>>(),
        })
    }
}

impl Destination for Authored<'_> {
    type Error = voxhold_world::Error;

    fn define(&self, materials: &[Material]) -> Result<Vec<MaterialId>, Self::Error> {
        self.world.define(materials)
    }

    fn write(&self, pieces: Vec<Piece>) -> Result<u64, Self::Error> {
        let ops = pieces.into_iter().map(|piece| match piece {
            Piece::Fill { area, material } => Op::fill(area, material),
            Piece::Voxels { chunk, voxels } => Op::Put {
                channel: 0,
                chunk,
                voxels: Channel::from_dense(voxels),
                filter: Filter::NotEqual(KEEP),
            },
        });
        Ok(self.world.edit(Edit { author: self.author, ..Edit::new(ops.collect()) })?.changed)
    }
}

fn renumbered(mut piece: Piece, ids: &[MaterialId]) -> Piece {
    match &mut piece {
        Piece::Fill { material, .. } => *material = ids[*material as usize],
        Piece::Voxels { voxels, .. } => {
            let values = voxels.palette_mut().iter_mut().filter(|value| **value != KEEP);
            values.for_each(|value| *value = Value::from(ids[*value as usize]));
        }
    }
    piece
}
