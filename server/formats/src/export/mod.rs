//! Writes a box of a world as a file that other programs open.

mod chunks;
mod glb;
mod quantise;
mod schematic;
mod vox;

use std::io::{self, BufWriter, Write};
use std::path::Path;

use voxhold_voxel::{ChunkPos, Dense, Material, MaterialId, Value, VoxelBox, WORLD_LIMIT};

use self::chunks::Chunks;
use crate::limits::{
    BATCH_MATERIALS, BOX_CHUNKS, EXPORT_SIDE, EXPORT_VOXELS, FILE_BYTES, MESH_FACES,
    SCHEMATIC_LAYER_CHUNKS,
};
use crate::source::has_extension;

/// A kind of file to export.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// A Sponge schematic, version 2, which the most programs read. Keeps every material.
    Schematic,
    /// A MagicaVoxel scene. Keeps shapes, and up to 255 colours.
    Vox,
    /// A binary glTF model of the visible faces, for engines and modelling programs.
    Glb,
}

/// What an export wrote.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Exported {
    /// Voxels that aren't air.
    pub voxels: u64,
    /// Materials among them.
    pub materials: usize,
    /// How many fewer colours the file has than the box, for want of room in its palette.
    pub merged_colors: usize,
}

/// Why an export stopped. Whatever was written by then is of no use.
#[derive(Debug, thiserror::Error)]
pub enum ExportError<E> {
    /// The box can't be exported. Nothing has been written.
    #[error(transparent)]
    Refused(#[from] Refusal),
    /// The caller's function failed to give a chunk.
    #[error(transparent)]
    Chunk(E),
    /// The output failed.
    #[error("can't write the export: {0}")]
    Write(#[from] io::Error),
    /// A voxel has an id that the caller's table doesn't.
    #[error("a voxel holds {0}, which is no material's id")]
    UnknownMaterial(Value),
    /// A chunk was different the second time that it was asked for.
    #[error("the box changed while it was being exported")]
    Changed,
}

/// An export that is past a limit, or makes no sense.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    /// The file's extension names no format.
    #[error("the file's name must end in .schem, .vox or .glb, which picks its format")]
    Extension,
    /// The box has no voxels, or has some beyond the world's edge.
    #[error("the box is empty, or reaches outside the world, which ends at ±{WORLD_LIMIT}")]
    Box,
    /// A mesh past [`MESH_FACES`].
    #[error("the box's mesh has more than {MESH_FACES} faces. Split the box.")]
    Mesh,
    /// Too much of something.
    #[error("the box has {amount} {of}; this export may have {limit}. Split the box.")]
    TooMany {
        /// What is counted.
        of: &'static str,
        /// How many the box has.
        amount: u128,
        /// The most allowed.
        limit: u128,
    },
}

/// Writes the voxels of `area` to `out`. The box's lowest corner becomes the file's origin, so
/// importing the file at `area.min` puts everything back.
///
/// `chunk` gives a chunk's material ids, and an error from it cancels the export. It is called
/// [`Format::reads`] times, and must give the same chunk each time that it is asked for it.
///
/// # Errors
/// See [`ExportError`].
pub fn export<E>(
    format: Format,
    area: VoxelBox,
    mut chunk: impl FnMut(ChunkPos) -> Result<Dense, E>,
    material: impl Fn(MaterialId) -> Option<Material>,
    mut out: impl Write,
) -> Result<Exported, ExportError<E>> {
    format.check(area)?;
    let mut chunks = Chunks::new(&mut chunk, &material);
    let mut out = BufWriter::with_capacity(1 << 16, &mut out as &mut dyn Write);
    let merged_colors = match format {
        Format::Schematic => schematic::write(area, &mut chunks, &mut out).map(|()| 0)?,
        Format::Vox => vox::write(area, &mut chunks, &mut out)?,
        Format::Glb => glb::write(area, &mut chunks, &mut out).map(|()| 0)?,
    };
    out.flush()?;
    let (voxels, materials) =
        (chunks.visible().map(|(.., count)| count).sum(), chunks.visible().count());
    Ok(Exported { voxels, materials, merged_colors })
}

impl Format {
    /// The format that a file's extension names.
    ///
    /// # Errors
    /// If it names none.
    pub fn from_path(path: &Path) -> Result<Self, Refusal> {
        let known = [("schem", Self::Schematic), ("vox", Self::Vox), ("glb", Self::Glb)];
        let named = known.into_iter().find(|(extension, _)| has_extension(path, extension));
        named.map(|(_, format)| format).ok_or(Refusal::Extension)
    }

    /// Checks the limits that a box's size alone settles, as [`export`] does first.
    ///
    /// # Errors
    /// If the box is past one.
    pub fn check(self, area: VoxelBox) -> Result<(), Refusal> {
        if area.is_empty() || !VoxelBox::WORLD.encloses(area) {
            return Err(Refusal::Box);
        }
        within("voxels", area.volume(), EXPORT_VOXELS)?;
        within("voxels along one side", area.size().into_iter().fold(0, u64::max), EXPORT_SIDE)?;
        within("chunks", area.chunks().volume(), BOX_CHUNKS)?;
        let [across, _, along] = area.chunks().size();
        match self {
            Self::Schematic => within("chunks in a layer", across * along, SCHEMATIC_LAYER_CHUNKS),
            Self::Vox | Self::Glb => Ok(()),
        }
    }

    /// How many times [`export`] asks for a chunk, for showing progress. Zero if it would refuse.
    pub fn reads(self, area: VoxelBox) -> u64 {
        let chunks = |area: VoxelBox| area.chunks().volume() as u64;
        match self {
            _ if self.check(area).is_err() => 0,
            Self::Schematic => 2 * chunks(area),
            Self::Vox => 2 * vox::tiles(area).map(chunks).sum::<u64>(),
            Self::Glb => chunks(area),
        }
    }
}

fn within<T: Into<u128>>(of: &'static str, amount: T, limit: T) -> Result<(), Refusal> {
    let (amount, limit) = (amount.into(), limit.into());
    if amount > limit { Err(Refusal::TooMany { of, amount, limit }) } else { Ok(()) }
}

/// Refuses a file that would be too much to import again.
fn importable(bytes: u64, materials: usize) -> Result<(), Refusal> {
    within("materials", materials as u64, BATCH_MATERIALS as u64 - 1)?;
    within("bytes of data", bytes, FILE_BYTES as u64)
}
