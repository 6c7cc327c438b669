//! Tells what a path holds, by its contents, and reads it in batches whatever its format.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use voxhold_voxel::{Pos, VoxelBox};

use crate::anvil::{Regions, is_region_name};
use crate::limits::FILE_BYTES;
use crate::schematic::Schematic;
use crate::vox::Scene;
use crate::{Batch, Error, Fault};

/// No column's blocks lie further than this from Minecraft's origin.
const FURTHEST_COLUMN: i64 = 1 << 36;

/// Something to import. Several threads may read its batches at once.
pub struct Source(Kind);

enum Kind {
    Regions(Regions),
    Schematic(Schematic),
    Scene(Scene),
}

impl Source {
    /// Opens a Minecraft region file, `region` folder or world folder, to be moved by `at`; or a
    /// Sponge schematic or MagicaVoxel scene, whose lowest corner or origin goes to `at`.
    ///
    /// Region files are read later, batch by batch. The others are read and checked whole, now.
    ///
    /// # Errors
    /// If nothing there can be imported. Damage to part of a world is in the batches' reports.
    pub fn open(path: &Path, at: Pos) -> Result<Self, Error> {
        let source = detect(path, at).map(Self).map_err(|fault| fault.of(path))?;
        // Only a column knows where it lies, so near the world's edge they are all read twice.
        let is_outside = |index| {
            source
                .read(index)
                .report
                .damaged
                .iter()
                .any(|damage| damage.cause == Fault::OutsideWorld)
        };
        if !VoxelBox::WORLD.encloses(VoxelBox::at(at).grown(FURTHEST_COLUMN))
            && (0..source.batches()).any(is_outside)
        {
            return Err(Fault::OutsideWorld.of(path));
        }
        Ok(source)
    }

    /// How many batches there are: at least one.
    pub fn batches(&self) -> usize {
        match &self.0 {
            Kind::Regions(regions) => regions.batches(),
            Kind::Schematic(schematic) => schematic.batches(),
            Kind::Scene(scene) => scene.batches(),
        }
    }

    /// Reads one batch, which usually takes a few megabytes.
    ///
    /// # Panics
    /// Unless `index` is less than [`Source::batches`].
    pub fn read(&self, index: usize) -> Batch {
        assert!(index < self.batches(), "there is no batch {index}");
        match &self.0 {
            Kind::Regions(regions) => regions.read(index),
            Kind::Schematic(schematic) => schematic.read(index),
            Kind::Scene(scene) => scene.read(index),
        }
    }
}

/// Whether a file's name ends in `.extension`, in either case.
pub(crate) fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|end| end.eq_ignore_ascii_case(extension))
}

fn detect(path: &Path, at: Pos) -> Result<Kind, Fault> {
    let unsupported = |advice: &str| Err(Fault::Unsupported(advice.into()));
    let metadata = path.metadata()?;
    if !VoxelBox::WORLD.contains(at) {
        return Err(Fault::OutsideWorld);
    } else if metadata.is_dir() {
        return Regions::folder(path, at).map(Kind::Regions);
    } else if !metadata.is_file() {
        return unsupported("it isn't a file or a folder");
    }
    let whole = || match metadata.len() > FILE_BYTES as u64 {
        true => Err(Fault::TooLarge(FILE_BYTES)),
        false => Ok(std::fs::read(path)?),
    };
    let mut magic = Vec::new();
    File::open(path)?.take(4).read_to_end(&mut magic)?;
    // A region file starts with a number of sectors, which would have to be gigabytes to match.
    match magic[..] {
        [b'V', b'O', b'X', b' '] => Scene::open(whole()?, at).map(Kind::Scene),
        [0x1f, 0x8b, ..] => Schematic::from_gzip(&whole()?, at).map(Kind::Schematic),
        [0x0a, 0, ..] => Schematic::from_nbt(whole()?, at).map(Kind::Schematic),
        [b'P', b'K', 3, 4] => unsupported("it is a zip archive; unpack it and name what is inside"),
        [] if !is_region_name(path) => unsupported("it is empty"),
        [] | [0, ..] => Regions::file(path, at).map(Kind::Regions),
        _ => Regions::file(path, at).map(Kind::Regions).or_else(|_| {
            unsupported(
                "it isn't a Minecraft region file (.mca), a Sponge schematic (.schem) or a \
                 MagicaVoxel scene (.vox)",
            )
        }),
    }
}
