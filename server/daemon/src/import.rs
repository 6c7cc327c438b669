//! Writes a [`Source`] into a world, a batch at a time and on every core.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use voxhold_formats::{Batch, KEEP, Piece, Report, Source};
use voxhold_voxel::{Channel, Filter, Material, MaterialId, Value};
use voxhold_world::{Edit, Op, World, parallel_map};

/// Pieces in one edit, which keeps it well inside every limit even when they are all noise.
const EDIT_PIECES: usize = 128;

/// The world that an import writes to, in this process or in a server's.
pub(crate) trait Destination: Sync {
    type Error: Send;

    /// As [`World::define`].
    fn define(&self, materials: &[Material]) -> Result<Vec<MaterialId>, Self::Error>;

    /// Durably writes pieces that hold the world's own ids. Returns how many voxels changed.
    fn write(&self, pieces: Vec<Piece>) -> Result<u64, Self::Error>;
}

/// What an import did.
pub(crate) struct Imported {
    pub report: Report,
    pub changed: u64,
}

/// Imports all of `source`, calling `batch_done` after each batch.
pub(crate) fn import<D: Destination>(
    source: &Source,
    destination: &D,
    batch_done: impl Fn() + Sync,
) -> Result<Imported, D::Error> {
    let changed = AtomicU64::new(0);
    let indices: Vec<usize> = (0..source.batches()).collect();
    let reports = parallel_map(&indices, |&index| {
        let Batch { materials, pieces, report } = source.read(index);
        let ids = destination.define(&materials)?;
        let mut pieces = pieces.into_iter().map(|piece| renumbered(piece, &ids)).peekable();
        while pieces.peek().is_some() {
            changed.fetch_add(
                destination.write(pieces.by_ref().take(EDIT_PIECES).collect())?,
                Relaxed,
            );
        }
        batch_done();
        Ok(report)
    })?;
    let mut report = Report::default();
    reports.into_iter().for_each(|part| report.merge(part));
    Ok(Imported { report, changed: changed.into_inner() })
}

impl Destination for World {
    type Error = voxhold_world::Error;

    fn define(&self, materials: &[Material]) -> Result<Vec<MaterialId>, Self::Error> {
        World::define(self, materials)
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
        Ok(self.edit(Edit::new(ops.collect()))?.changed)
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
