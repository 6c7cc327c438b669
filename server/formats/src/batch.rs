//! What reading a source gives: pieces of chunks, their materials, and an account of the rest.

use std::fmt;
use std::path::PathBuf;

use foldhash::HashMap;
use voxhold_voxel::{AIR, ChunkPos, Dense, Material, MaterialId, Value, VoxelBox};

use crate::Fault;

/// In a [`Piece`], a voxel that the source says nothing about, and that stays as it is.
pub const KEEP: Value = Value::MAX;

/// One part of a source. Batches apply in any order: two write the same voxel only if the source
/// itself has the same column twice.
#[derive(Clone, Debug)]
pub struct Batch {
    /// What the pieces' values stand for. The first is `air`, and no name repeats.
    pub materials: Vec<Material>,
    /// At most one piece for each chunk, in the order of their positions.
    pub pieces: Vec<Piece>,
    /// What this part held, and what was left out.
    pub report: Report,
}

/// New contents for some or all of one chunk.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Piece {
    /// Voxel by voxel.
    Voxels {
        /// Where they go.
        chunk: ChunkPos,
        /// Indices into [`Batch::materials`]. The palette has [`KEEP`] only if a voxel does.
        voxels: Dense,
    },
    /// One material throughout a box, as in the sky.
    Fill {
        /// A box inside one chunk.
        area: VoxelBox,
        /// An index into [`Batch::materials`].
        material: MaterialId,
    },
}

/// Counts of what was imported and what was left out. Displays as a sentence or two.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Report {
    /// Minecraft columns imported.
    pub columns: u64,
    /// Columns left out because Minecraft hadn't finished generating them.
    pub unfinished_columns: u64,
    /// Records left out because they hold no blocks, as in the `entities` and `poi` folders.
    pub blockless_columns: u64,
    /// Mobs, items and the like, left out.
    pub entities: u64,
    /// Contents of chests, signs and the like, left out. The blocks themselves are imported.
    pub block_entities: u64,
    /// A world's other dimensions, such as the Nether, left out.
    pub dimensions: u64,
    /// Region files left out because, unlike others in their folder, they aren't called `r.X.Z`.
    pub stray_files: u64,
    /// Placed MagicaVoxel models imported.
    pub models: u64,
    /// Placed MagicaVoxel models left out because they, or their layers, are hidden.
    pub hidden_models: u64,
    /// What couldn't be read. Nothing of a damaged column is imported.
    pub damaged: Vec<Damage>,
}

/// A column, or a whole region file of a folder, that couldn't be read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Damage {
    /// The region file.
    pub file: PathBuf,
    /// Minecraft's chunk coordinates, x and z, or `None` for the whole file.
    pub column: Option<[i64; 2]>,
    /// What is wrong.
    pub cause: Fault,
}

impl Batch {
    /// A batch with only those of `known` that the pieces' palettes name, and `air`.
    pub(crate) fn new(known: &[Material], mut pieces: Vec<Piece>, report: Report) -> Self {
        let mut materials = vec![known[0].clone()];
        let mut ids = HashMap::from_iter([(AIR, AIR)]);
        let mut renumber = |id: MaterialId| {
            *ids.entry(id).or_insert_with(|| {
                materials.push(known[id as usize].clone());
                materials.len() as MaterialId - 1
            })
        };
        for piece in &mut pieces {
            match piece {
                Piece::Fill { material, .. } => *material = renumber(*material),
                Piece::Voxels { voxels, .. } => {
                    for value in voxels.palette_mut().iter_mut().filter(|value| **value != KEEP) {
                        *value = renumber(*value as MaterialId).into();
                    }
                }
            }
        }
        Self { materials, pieces, report }
    }
}

impl Piece {
    /// The chunk that this piece changes.
    pub fn chunk(&self) -> ChunkPos {
        match self {
            Self::Voxels { chunk, .. } => *chunk,
            Self::Fill { area, .. } => area.min.chunk(),
        }
    }

    /// The piece voxel by voxel, with [`KEEP`] outside a fill.
    pub fn into_dense(self) -> Dense {
        match self {
            Self::Voxels { voxels, .. } => voxels,
            Self::Fill { area, material } if area == area.min.chunk().voxels() => {
                Dense::uniform(material.into())
            }
            Self::Fill { area, material } => {
                let mut voxels = Dense::uniform(KEEP);
                if let Some(cells) = area.cells_in(area.min.chunk()) {
                    voxels.fill(cells, material.into());
                }
                voxels
            }
        }
    }
}

impl Report {
    /// Adds another batch's account to this one.
    pub fn merge(&mut self, other: Self) {
        self.columns += other.columns;
        self.unfinished_columns += other.unfinished_columns;
        self.blockless_columns += other.blockless_columns;
        self.entities += other.entities;
        self.block_entities += other.block_entities;
        self.dimensions += other.dimensions;
        self.stray_files += other.stray_files;
        self.models += other.models;
        self.hidden_models += other.hidden_models;
        self.damaged.extend(other.damaged);
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let list = |counts: &[(u64, &str, &str)]| {
            let phrases = counts.iter().filter(|(count, ..)| *count > 0);
            let phrases = phrases.map(|&(n, one, many)| match n {
                1 => format!("1 {one}"),
                _ => format!("{n} {many}"),
            });
            phrases.collect::<Vec<_>>().join(", ")
        };
        let whole_files = self.damaged.iter().filter(|damage| damage.column.is_none()).count();
        let read = list(&[(self.columns, "column", "columns"), (self.models, "model", "models")]);
        let left_out = list(&[
            (self.unfinished_columns, "unfinished column", "unfinished columns"),
            (self.blockless_columns, "column without blocks", "columns without blocks"),
            (self.entities, "entity", "entities"),
            (self.block_entities, "block entity", "block entities"),
            (self.dimensions, "other dimension", "other dimensions"),
            (self.stray_files, "file not named r.X.Z.mca", "files not named r.X.Z.mca"),
            (self.hidden_models, "hidden model", "hidden models"),
            ((self.damaged.len() - whole_files) as u64, "damaged column", "damaged columns"),
            (whole_files as u64, "damaged file", "damaged files"),
        ]);
        if !read.is_empty() {
            write!(f, "Read {read}. ")?;
        }
        write!(f, "Left out {}.", if left_out.is_empty() { "nothing" } else { &left_out })
    }
}

impl fmt::Display for Damage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some([x, z]) = self.column {
            write!(f, "column {x},{z} (blocks from x={}, z={}) of ", x * 16, z * 16)?;
        }
        write!(f, "{:?}: {}", self.file, self.cause)
    }
}
