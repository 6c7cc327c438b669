//! Writes a Sponge schematic, holding one layer of chunks at a time.
//!
//! A palette can name only block states. Any other material gets a stand-in there, and its real
//! name, colour and class go in the metadata, where an import finds them.

use std::cmp::Reverse;
use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;
use foldhash::{HashMap, HashSet};
use voxhold_voxel::{
    Cell, CellBox, ChunkBox, ChunkPos, Dense, Indices, Material, Value, VoxelBox, varint,
};

use super::chunks::Chunks;
use super::{ExportError, importable};
use crate::blocks::{self, state_from_text};
use crate::nbt::{Writer, tag};

/// Minecraft 1.21.1. A reader in a later game upgrades block names from there.
const DATA_VERSION: i32 = 3955;

/// Names that Minecraft has since changed, oldest first, each with a version that still had it.
const FORMER_NAMES: [(&str, i32); 2] = [("minecraft:grass_path", 2586), ("minecraft:grass", 3465)];

/// Minecraft's names for those built-in materials that it calls something else.
const STAND_INS: [(&str, &str); 14] = [
    ("grass", "grass_block"),
    ("dry_grass", "hay_block"),
    ("moss", "moss_block"),
    ("snow", "snow_block"),
    ("log", "oak_log"),
    ("leaves", "oak_leaves"),
    ("planks", "oak_planks"),
    ("brick", "bricks"),
    ("white", "white_concrete"),
    ("black", "black_concrete"),
    ("red", "red_concrete"),
    ("yellow", "yellow_concrete"),
    ("green", "green_concrete"),
    ("blue", "blue_concrete"),
];

pub fn write<E>(
    area: VoxelBox,
    chunks: &mut Chunks<'_, E>,
    out: &mut dyn Write,
) -> Result<(), ExportError<E>> {
    chunks.count(area)?;
    // The commonest materials get the numbers that take one byte.
    let mut tally: Vec<_> = chunks.tally().collect();
    tally.sort_by_key(|&(.., count)| Reverse(count));
    let numbers: HashMap<Value, u32> = tally.iter().map(|&(value, ..)| value).zip(0..).collect();
    let bytes = |number: u32| u64::from(number.max(1).ilog2() / 7 + 1);
    let length: u64 = tally.iter().zip(0..).map(|((.., count), n)| count * bytes(n)).sum();
    let materials: Vec<&Material> = tally.iter().map(|&(_, material, _)| material).collect();
    let header = header(area, &materials, length as usize);
    importable(header.len() as u64 + length + 1, materials.len())?;

    let mut out = GzEncoder::new(out, Compression::new(3));
    out.write_all(&header)?;
    let (all, mut written, mut blocks) = (area.chunks(), 0, Vec::new());
    for y in all.min.y..all.max.y {
        let layer = ChunkBox::new(ChunkPos { y, ..all.min }, ChunkPos { y: y + 1, ..all.max });
        let mut parts = Vec::new();
        for chunk in layer.iter() {
            let mut voxels = chunks.get(chunk)?;
            for value in voxels.palette_mut() {
                *value = numbers.get(value).map_or(0, |&number| number.into());
            }
            parts.extend(area.cells_in(chunk).map(|cells| Part::new(cells, voxels)));
        }
        for y in parts[0].span(1) {
            for row in parts.chunks(layer.size()[0] as usize) {
                blocks.clear();
                for z in row[0].span(2) {
                    row.iter().for_each(|part| part.write_line(y, z, &mut blocks));
                }
                written += blocks.len() as u64;
                out.write_all(&blocks)?;
            }
        }
    }
    if written != length {
        return Err(ExportError::Changed);
    }
    out.write_all(&[tag::END])?;
    out.finish()?;
    Ok(())
}

/// The box's part of one chunk, whose values are the schematic's numbers.
struct Part {
    cells: CellBox,
    voxels: Dense,
    /// The palette, if each of its numbers takes one byte.
    short: Option<[u8; 256]>,
}

impl Part {
    fn new(cells: CellBox, voxels: Dense) -> Self {
        let palette = voxels.palette();
        let short = palette.iter().all(|&number| number < 0x80);
        let table = || std::array::from_fn(|index| palette.get(index).map_or(0, |&n| n as u8));
        Self { cells, short: short.then(table), voxels }
    }

    fn span(&self, axis: usize) -> std::ops::Range<usize> {
        self.cells.first().to_array()[axis]..self.cells.last().to_array()[axis] + 1
    }

    fn write_line(&self, y: usize, z: usize, out: &mut Vec<u8>) {
        if let (Some(table), Indices::Narrow(cells)) = (&self.short, self.voxels.indices()) {
            let line = &cells[Cell::new(0, y, z).index()..][self.span(0)];
            out.extend(line.iter().map(|&index| table[usize::from(index)]));
        } else {
            self.span(0).for_each(|x| varint::write(out, self.voxels.get(Cell::new(x, y, z))));
        }
    }
}

/// Everything before the blocks, which take `length` bytes.
fn header(area: VoxelBox, materials: &[&Material], length: usize) -> Vec<u8> {
    let present = |name: &str| materials.iter().any(|material| material.name == name);
    let former = FORMER_NAMES.into_iter().find(|(name, _)| present(name));
    let data_version = former.map_or(DATA_VERSION, |(_, version)| version);
    let mut nbt = Writer::default();
    nbt.compound("Schematic").int("Version", 2).int("DataVersion", data_version);
    for (name, side) in ["Width", "Height", "Length"].into_iter().zip(area.size()) {
        nbt.field(tag::SHORT, name).raw(&(side as u16).to_be_bytes());
    }
    nbt.field(tag::INTS, "Offset").length(3).raw(&[0; 12]);
    let states = states(materials);
    nbt.int("PaletteMax", states.len() as i32).compound("Palette");
    for (state, number) in states.iter().zip(0..) {
        nbt.int(state, number);
    }
    let implied = |state: &String, material: &Material| {
        state_from_text(state.as_bytes()).is_ok_and(|name| {
            material.name == name && (name == "air" || blocks::material(name) == *material)
        })
    };
    let mut originals: Vec<_> = states.iter().zip(materials).collect();
    originals.retain(|(state, material)| !implied(state, material));
    nbt.end().compound("Metadata").compounds("VoxholdMaterials", originals.len());
    for (state, Material { name, color: [red, green, blue], class }) in originals {
        nbt.field(tag::STRING, "State").text(state).bytes("Name", name.as_bytes());
        nbt.int("Color", i32::from_be_bytes([0, *red, *green, *blue]));
        nbt.int("Class", *class as i32).end();
    }
    nbt.end().compounds("BlockEntities", 0).field(tag::BYTES, "BlockData").length(length);
    nbt.0
}

/// A different block state for each material.
fn states(materials: &[&Material]) -> Vec<String> {
    let as_state = |name: &str| {
        let plain = |c: char| matches!(c, 'a'..='z' | '0'..='9') || "_-./:[]=,".contains(c);
        state_from_text(name.as_bytes()).ok().filter(|_| name.chars().all(plain))
    };
    let is_state = |name: &str| name != "air" && as_state(name).is_some_and(|state| state == name);
    let mut taken: HashSet<String> = materials.iter().map(|known| known.name.clone()).collect();
    let mut spare = (0..).map(|number| format!("voxhold:material_{number}"));
    let mut state = |name: &str| {
        if is_state(name) {
            return name.to_owned();
        }
        let stand_in = STAND_INS.iter().find(|(ours, _)| *ours == name).map_or(name, |pair| pair.1);
        let mut state = as_state(stand_in).map(|state| match &*state {
            "air" => "minecraft:air".into(),
            _ => state,
        });
        loop {
            match state {
                Some(state) if taken.insert(state.clone()) => return state,
                _ => state = spare.next(),
            }
        }
    };
    materials.iter().map(|material| state(&material.name)).collect()
}
