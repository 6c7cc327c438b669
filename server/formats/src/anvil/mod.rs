//! Minecraft Java Edition worlds: finds their region files, and reads each in strips of columns.

mod column;
mod region;
mod section;
pub mod unpack;

use std::path::{Path, PathBuf};

use foldhash::HashSet;
use voxhold_voxel::{AIR, Pos, VoxelBox};

use self::column::{Column, Record};
use self::region::{MISPLACED, Region, SIDE, Slot};
use self::section::{Blocks, Decoder, Section};
use crate::canvas::{Canvas, Cells};
use crate::limits::STRIP_CHUNKS;
use crate::source::has_extension;
use crate::{Batch, Damage, Fault, Report};

/// A strip is two columns wide, as a chunk is.
const STRIP_WIDTH: usize = 2;
const STRIPS: usize = SIDE / STRIP_WIDTH;

/// Where a world keeps its dimensions, before Minecraft 26.1 and since. The first that has region
/// files is imported, so a Bukkit server's `world_nether` gives the Nether.
const DIMENSIONS: [&str; 6] = [
    "",
    "dimensions/minecraft/overworld",
    "DIM-1",
    "dimensions/minecraft/the_nether",
    "DIM1",
    "dimensions/minecraft/the_end",
];

/// Region files, and how far to move them.
pub struct Regions {
    files: Vec<Region>,
    at: Pos,
    /// What was passed over in choosing the files.
    left_out: Report,
}

impl Regions {
    /// One region file, which must be empty or have a column that can be read.
    pub fn file(path: &Path, at: Pos) -> Result<Self, Fault> {
        let region = Region::new(path.to_owned());
        region.check()?;
        Ok(Self { files: vec![region], at, left_out: Report::default() })
    }

    /// The region files of a world, of a dimension, or in the folder itself.
    pub fn folder(path: &Path, at: Pos) -> Result<Self, Fault> {
        let folders = DIMENSIONS.map(|dimension| path.join(dimension).join("region"));
        let mut found = folders.iter().map(|folder| list(folder)).collect::<Result<Vec<_>, _>>()?;
        found.retain(|files| !files.is_empty());
        let dimensions = found.len().saturating_sub(1) as u64;
        let mut files = found.into_iter().next().map_or_else(|| list(path), Ok)?;
        let listed = files.len();
        // Beside Minecraft's own files, others are stale copies that would fight over the same place.
        if files.iter().any(|file| has_minecrafts_name(file)) {
            files.retain(|file| has_minecrafts_name(file));
        }
        if !files.is_empty() {
            let stray_files = (listed - files.len()) as u64;
            let left_out = Report { dimensions, stray_files, ..Report::default() };
            let files = files.into_iter().map(Region::new).collect();
            return Ok(Self { files, at, left_out });
        }
        Err(Fault::Unsupported(String::from(if path.join("db").is_dir() {
            "it is a Bedrock Edition world; convert it to Java Edition first"
        } else {
            "it holds no region files (.mca); name a Minecraft world's folder, which has \
             level.dat and region in it"
        })))
    }

    pub fn batches(&self) -> usize {
        self.files.len() * STRIPS
    }

    pub fn read(&self, index: usize) -> Batch {
        let (region, strip) = (&self.files[index / STRIPS], index % STRIPS);
        let mut out = Strip { at: self.at, ..Strip::default() };
        let damage = |column, cause| Damage { file: region.path().to_owned(), column, cause };
        match region.open() {
            Ok(mut file) => {
                for slot in slots(strip) {
                    let added = file.read(slot).and_then(|record| out.add(record));
                    if let Err(cause) = added {
                        out.report.damaged.push(damage(Some(region.column_at(slot)), cause));
                    }
                }
            }
            Err(cause) if strip == 0 => out.report.damaged.push(damage(None, cause)),
            Err(_) => {}
        }
        out.report.entities += count_entities(region, strip).unwrap_or(0);
        if index == 0 {
            out.report.merge(self.left_out.clone());
        }
        Batch::new(&out.decoder.finish(), out.canvas.finish(), out.report)
    }
}

fn slots(strip: usize) -> impl Iterator<Item = Slot> {
    let rows = strip * STRIP_WIDTH..(strip + 1) * STRIP_WIDTH;
    (0..SIDE).flat_map(move |x| rows.clone().map(move |z| [x, z]))
}

/// Counts the entities kept beside a strip. They aren't imported, so damage there is no loss.
fn count_entities(region: &Region, strip: usize) -> Option<u64> {
    let entities = region.entities()?;
    let mut file = entities.open().ok()?;
    let count = |slot| match file.read(slot) {
        Ok(Record::Blockless(entities)) => entities,
        _ => 0,
    };
    Some(slots(strip).map(count).sum())
}

/// Whether a file is named as region files are.
pub fn is_region_name(path: &Path) -> bool {
    has_extension(path, "mca") || has_extension(path, "mcr")
}

/// Whether a region file is called `r.X.Z`.
fn has_minecrafts_name(path: &Path) -> bool {
    let stem = path.file_stem().and_then(|stem| stem.to_str()).unwrap_or_default();
    let numbers = stem.strip_prefix("r.").and_then(|numbers| numbers.split_once('.'));
    numbers.is_some_and(|(x, z)| x.parse::<i32>().is_ok() && z.parse::<i32>().is_ok())
}

/// The region files in `folder`, in order. None if there is no such folder.
fn list(folder: &Path) -> Result<Vec<PathBuf>, Fault> {
    let mut files = Vec::new();
    if folder.is_dir() {
        for entry in folder.read_dir()? {
            let entry = entry?;
            // macOS leaves a `._` file beside each real one on foreign disks and in archives.
            let hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
            let path = entry.path();
            if is_region_name(&path) && !hidden && path.is_file() {
                files.push(path);
            }
        }
    }
    // A converted world keeps its old `.mcr` files beside the new ones.
    if files.iter().any(|file| has_extension(file, "mca")) {
        files.retain(|file| has_extension(file, "mca"));
    }
    files.sort();
    Ok(files)
}

/// A batch in the making.
#[derive(Default)]
struct Strip {
    at: Pos,
    decoder: Decoder,
    canvas: Canvas,
    placed: HashSet<[i32; 2]>,
    report: Report,
}

impl Strip {
    fn add(&mut self, record: Record<'_>) -> Result<(), Fault> {
        match record {
            Record::Absent => {}
            Record::Blockless(entities) => {
                self.report.blockless_columns += 1;
                self.report.entities += entities;
            }
            Record::Unfinished => self.report.unfinished_columns += 1,
            Record::Finished(column) => {
                self.place(&column)?;
                self.report.columns += 1;
                self.report.entities += column.entities;
                self.report.block_entities += column.block_entities;
            }
        }
        Ok(())
    }

    /// Writes all of a column, or none of it.
    fn place(&mut self, column: &Column<'_>) -> Result<(), Fault> {
        let [x, z] = column.position.map(i64::from);
        let sections = |from: i64, to: i64| {
            let corner = |x, y, z| Pos::new(x, y, z).map(|axis| axis * 16) + self.at;
            VoxelBox::new(corner(x, from, z), corner(x + 1, to, z + 1))
        };
        let decoded = self.decoder.decode(column)?;
        let height = column.height();
        if !VoxelBox::WORLD.encloses(sections(height.start, height.end)) {
            return Err(Fault::OutsideWorld);
        }
        if self.canvas.chunks() > STRIP_CHUNKS || !self.placed.insert(column.position) {
            return Err(MISPLACED);
        }
        let mut air_from = height.start;
        for Section { y, blocks } in decoded {
            if matches!(blocks, Blocks::Uniform(AIR)) {
                continue;
            }
            self.canvas.fill(sections(air_from, y), AIR);
            air_from = y + 1;
            let area = sections(y, y + 1);
            match blocks {
                Blocks::Uniform(material) => self.canvas.fill(area, material),
                Blocks::Narrow(palette, cells) => {
                    self.canvas.paste(area, &palette, Cells::Narrow(&cells));
                }
                Blocks::Wide(palette, cells) => {
                    self.canvas.paste(area, &palette, Cells::Wide(&cells));
                }
            }
        }
        self.canvas.fill(sections(air_from, height.end), AIR);
        Ok(())
    }
}
