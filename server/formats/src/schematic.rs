//! Reads Sponge schematics, versions 1 to 3, in rows of chunks.
//!
//! Every block is checked on opening, so that reading a batch can't fail.

use std::io::Read;

use flate2::bufread::GzDecoder;
use foldhash::HashMap;
use voxhold_voxel::{CHUNK_SIDE, ChunkPos, Class, Material, MaterialId, Pos, VoxelBox, varint};

use crate::blocks::{Materials, state_from_text};
use crate::canvas::{Canvas, Cells};
use crate::limits::{BATCH_MATERIALS, BOX_CHUNKS, FILE_BYTES, NAME_BYTES};
use crate::nbt::{Reader, tag};
use crate::{Batch, Fault, Report};

/// A palette's numbers may have gaps, as when they are the game's own, but stay below this.
const PALETTE_NUMBERS: usize = 1 << 20;
/// Stands in a palette's gaps.
const UNUSED: MaterialId = MaterialId::MAX;

/// A schematic in memory.
pub struct Schematic {
    nbt: Vec<u8>,
    /// Empty if the schematic has no blocks.
    area: VoxelBox,
    materials: Vec<Material>,
    palette: Vec<MaterialId>,
    /// For each y, and in it for each row of chunks along z, where its blocks start in `nbt`.
    starts: Vec<u32>,
    report: Report,
}

impl Schematic {
    pub fn from_gzip(file: &[u8], at: Pos) -> Result<Self, Fault> {
        let mut stream = GzDecoder::new(file);
        let mut nbt = Vec::new();
        let mut unpack = |limit: usize, nbt: &mut Vec<u8>| {
            stream.by_ref().take(limit as u64).read_to_end(nbt).map_err(|error| {
                match error.into() {
                    Fault::Truncated => Fault::Truncated,
                    _ => Fault::Compression,
                }
            })
        };
        unpack(1, &mut nbt)?;
        if nbt != [tag::COMPOUND] {
            return Err(not_a_schematic());
        }
        // A gzip file ends with its unpacked length, and nothing is kept beyond that. If the file
        // is cut short the number is noise, so only unpacking, to nowhere, can tell what is wrong.
        let stated = file.last_chunk().map_or(0, |&length| u32::from_le_bytes(length) as usize);
        let mut length = 1;
        if stated <= FILE_BYTES {
            length += unpack(stated, &mut nbt)?;
        }
        let mut scratch = Vec::new();
        while let more @ 1.. = unpack(1 << 20, &mut scratch)? {
            scratch.clear();
            length += more;
            if length > FILE_BYTES {
                return Err(Fault::TooLarge(FILE_BYTES));
            }
        }
        if length > nbt.len() {
            return Err(Fault::Malformed("other bytes follow its compressed data"));
        }
        Self::from_nbt(nbt, at)
    }

    pub fn from_nbt(nbt: Vec<u8>, at: Pos) -> Result<Self, Fault> {
        let mut fields = Fields::default();
        fields.read(&mut Reader::root(&nbt)?, Level::Root)?;
        let area = fields.area(at)?;
        let (materials, palette) = fields.materials()?;
        let (blocks, after) = fields.blocks.unwrap_or_default();
        let starts = index(blocks, nbt.len() - after, area, &palette)?;
        let report = fields.report;
        Ok(Self { nbt, area, materials, palette, starts, report })
    }

    pub fn batches(&self) -> usize {
        let [_, layers, rows] = self.area.chunks().size();
        (layers * rows).max(1) as usize
    }

    pub fn read(&self, index: usize) -> Batch {
        let report = if index == 0 { self.report.clone() } else { Report::default() };
        let chunks = self.area.chunks();
        let [across, _, rows] = chunks.size().map(|count| count as usize);
        let mut canvas = Canvas::default();
        let (mut lines, mut cells) = (Vec::new(), Vec::new());
        for x in 0..across {
            let offset = ChunkPos::from([x, index / rows, index % rows].map(|axis| axis as i64));
            let Some(part) = self.area.intersection((chunks.min + offset).voxels()) else { break };
            if x == 0 {
                lines = self.lines(part, index % rows, rows);
            }
            cells.clear();
            for line in &mut lines {
                read_numbers(line, part.size()[0] as usize, &mut cells);
            }
            if cells[1..] == cells[..cells.len() - 1] {
                canvas.fill(part, self.palette[cells[0] as usize]);
            } else {
                canvas.paste(part, &self.palette, Cells::Wide(&cells));
            }
        }
        Batch::new(&self.materials, canvas.finish(), report)
    }

    /// The blocks from the start of each line along x that crosses `part`, z fastest.
    fn lines(&self, part: VoxelBox, row: usize, rows: usize) -> Vec<&[u8]> {
        let mut lines = Vec::new();
        for y in part.min.y..part.max.y {
            let start = self.starts[(y - self.area.min.y) as usize * rows + row];
            let mut blocks = &self.nbt[start as usize..];
            for _ in part.min.z..part.max.z {
                lines.push(blocks);
                // A number's last byte is its only one below 0x80.
                let mut left = self.area.size()[0] as usize;
                while let Some(bytes @ [_, ..]) = blocks.split_off(..left) {
                    left = bytes.iter().filter(|byte| !byte.is_ascii()).count();
                }
            }
        }
        lines
    }
}

/// Appends the next `count` numbers, or as many as there are.
fn read_numbers(blocks: &mut &[u8], count: usize, to: &mut Vec<u32>) {
    match blocks.split_at_checked(count) {
        Some((short, rest)) if short.is_ascii() => {
            to.extend(short.iter().map(|&number| u32::from(number)));
            *blocks = rest;
        }
        _ => to.extend((0..count).map_while(|_| varint::read::<u32>(blocks))),
    }
}

/// Checks the blocks, which stop at offset `end`, and notes where each row of chunks starts.
fn index(
    mut blocks: &[u8],
    end: usize,
    area: VoxelBox,
    palette: &[MaterialId],
) -> Result<Vec<u32>, Fault> {
    let [width, height, _] = area.size().map(|side| side as usize);
    let gapless = !palette.contains(&UNUSED);
    let known = |&number: &u32| palette.get(number as usize).is_some_and(|&id| id != UNUSED);
    let (mut starts, mut line) = (Vec::new(), Vec::new());
    for z in (0..height).flat_map(|_| area.min.z..area.max.z) {
        if z == area.min.z || z % CHUNK_SIDE as i64 == 0 {
            starts.push((end - blocks.len()) as u32);
        }
        line.clear();
        read_numbers(&mut blocks, width, &mut line);
        let highest = line.iter().fold(0, |highest, &number| number.max(highest));
        if line.len() < width {
            return Err(Fault::Malformed("it has fewer blocks than its size calls for"));
        } else if !known(&highest) || !(gapless || line.iter().all(known)) {
            return Err(Fault::Malformed("a block points outside its palette"));
        }
    }
    // Some writers leave zeros after the blocks.
    if blocks.iter().any(|&byte| byte != 0) {
        return Err(Fault::Malformed("it has more blocks than its size calls for"));
    }
    Ok(starts)
}

fn not_a_schematic() -> Fault {
    Fault::Unsupported(
        "it isn't a Sponge schematic; unpack an archive first, and save a Litematica file or a \
         structure as .schem"
            .into(),
    )
}

/// Which compound is being read. Version 3 nests fields that earlier ones keep at the root.
#[derive(Clone, Copy, PartialEq)]
enum Level {
    Root,
    Schematic,
    Blocks,
    Metadata,
}

#[derive(Default)]
struct Fields<'a> {
    version: i32,
    size: [Option<i32>; 3],
    /// The palette's compound.
    palette: &'a [u8],
    /// The list in which our own exports keep what a palette can't say.
    originals: &'a [u8],
    /// The varints, and how many bytes follow them.
    blocks: Option<(&'a [u8], usize)>,
    /// What to tell the user, if the file is of a related kind.
    advice: Option<&'static str>,
    report: Report,
}

impl<'a> Fields<'a> {
    fn read(&mut self, nbt: &mut Reader<'a>, level: Level) -> Result<(), Fault> {
        use Level::{Blocks, Metadata, Root, Schematic};
        while let Some((tag, name)) = nbt.field()? {
            match (level, tag, name) {
                (Metadata, tag::LIST, b"VoxholdMaterials") => self.originals = nbt.skip(tag)?,
                (Metadata, ..) => _ = nbt.skip(tag)?,
                (Root, tag::COMPOUND, b"Schematic") => self.read(nbt, Schematic)?,
                (Root | Schematic, tag::COMPOUND, b"Blocks") => self.read(nbt, Blocks)?,
                (Root | Schematic, tag::COMPOUND, b"Metadata") => self.read(nbt, Metadata)?,
                (_, tag::INT, b"Version") => self.version = nbt.integer(tag)?,
                (_, _, b"Width") => self.size[0] = Some(side(nbt, tag)?),
                (_, _, b"Height") => self.size[1] = Some(side(nbt, tag)?),
                (_, _, b"Length") => self.size[2] = Some(side(nbt, tag)?),
                (_, tag::COMPOUND, b"Palette" | b"BlockPalette") => self.palette = nbt.skip(tag)?,
                (_, tag::BYTES, b"BlockData") | (Blocks, tag::BYTES, b"Data") => {
                    self.blocks = Some((nbt.array::<1>()?.as_flattened(), nbt.remaining()));
                }
                (_, tag::LIST, b"Entities") => self.report.entities += nbt.count()?,
                (_, tag::LIST, b"BlockEntities" | b"TileEntities") => {
                    self.report.block_entities += nbt.count()?;
                }
                _ => {
                    self.advice = self.advice.or(advice(tag, name));
                    nbt.skip(tag)?;
                }
            }
        }
        Ok(())
    }

    fn area(&self, at: Pos) -> Result<VoxelBox, Fault> {
        if let (Some(advice), None) = (self.advice, self.blocks) {
            return Err(Fault::Unsupported(advice.into()));
        }
        let [Some(x), Some(y), Some(z)] = self.size else { return Err(not_a_schematic()) };
        let area = VoxelBox::new(at, at + Pos::from([x, y, z].map(i64::from)));
        if self.version > 3 {
            let version = self.version;
            Err(Fault::Unsupported(format!(
                "it is a version {version} schematic; 1 to 3 are known"
            )))
        } else if area.is_empty() || (self.blocks.is_none() && self.version == 3) {
            Ok(VoxelBox::default())
        } else if !VoxelBox::WORLD.encloses(area) {
            Err(Fault::OutsideWorld)
        } else if area.chunks().volume() > BOX_CHUNKS {
            Err(Fault::TooMany(BOX_CHUNKS as u64, "chunks"))
        } else {
            Ok(area)
        }
    }

    /// The materials, and the one that each number of the palette stands for.
    fn materials(&self) -> Result<(Vec<Material>, Vec<MaterialId>), Fault> {
        let mut originals = originals(self.originals)?;
        let (mut materials, mut palette) = (Materials::default(), Vec::new());
        let mut nbt = Reader::new(self.palette);
        while !self.palette.is_empty()
            && let Some((tag, state)) = nbt.field()?
        {
            let number @ ..PALETTE_NUMBERS = nbt.integer(tag)? as u32 as usize else {
                return Err(Fault::Malformed("a number in its palette is out of range"));
            };
            palette.resize(palette.len().max(number + 1), UNUSED);
            palette[number] = match originals.remove(state) {
                Some(material) => materials.add(material)?,
                None => materials.id(state_from_text(state)?)?,
            };
        }
        Ok((materials.finish(), palette))
    }
}

/// A side's length. The format's shorts are unsigned.
fn side(nbt: &mut Reader<'_>, tag: u8) -> Result<i32, Fault> {
    match nbt.integer(tag)? {
        length if tag == tag::SHORT => Ok(length & 0xffff),
        length @ 0..=0xffff => Ok(length),
        _ => Err(Fault::Malformed("its size is out of range")),
    }
}

fn advice(tag: u8, name: &[u8]) -> Option<&'static str> {
    match (tag, name) {
        (tag::BYTES, b"Blocks") => {
            Some("it is an MCEdit schematic; load it in WorldEdit and save it as .schem")
        }
        (tag::COMPOUND, b"Data") => {
            Some("it is a world's level.dat; name the folder that it is in")
        }
        _ => None,
    }
}

/// The materials that palette entries were exported from, by those entries' names.
fn originals(list: &[u8]) -> Result<HashMap<&[u8], Material>, Fault> {
    let mut nbt = Reader::new(list);
    let count = if list.is_empty() { 0 } else { nbt.compounds()? };
    if count > BATCH_MATERIALS {
        return Err(Fault::TooManyMaterials);
    }
    let original = |_| {
        let (mut state, mut name, mut color, mut class) = (&[][..], &[][..], 0, None);
        while let Some((tag, field)) = nbt.field()? {
            match (tag, field) {
                (tag::STRING, b"State") => state = nbt.string()?,
                (tag::BYTES, b"Name") => name = nbt.array::<1>()?.as_flattened(),
                (_, b"Color") => color = nbt.integer(tag)?,
                (_, b"Class") => class = Class::from_code(nbt.integer(tag)? as u8),
                _ => _ = nbt.skip(tag)?,
            }
        }
        let sound = |name: &&str| {
            (1..=NAME_BYTES).contains(&name.len())
                && name.trim() == *name
                && !name.contains(char::is_control)
        };
        let name = str::from_utf8(name).ok().filter(sound).ok_or(Fault::Name)?.into();
        let class = class.ok_or(Fault::Malformed("a material's class is unknown"))?;
        let [_, color @ ..] = color.to_be_bytes();
        Ok((state, Material { name, color, class }))
    };
    (0..count).map(original).collect()
}
