//! Finds the parts of a column's NBT, in the layouts of every version, without decoding blocks.
//!
//! Fields are known by name and may come in any order. `DataVersion` only settles the bit packing.

use std::ops::Range;

use crate::Fault;
use crate::nbt::{Reader, tag};

/// What one slot of a region file holds.
pub enum Record<'a> {
    Absent,
    /// A record of an `entities` or `poi` file, and how many entities it has.
    Blockless(u64),
    Unfinished,
    Finished(Column<'a>),
}

/// A column of blocks, 16 by 16.
#[derive(Default)]
pub struct Column<'a> {
    pub position: [i32; 2],
    pub data_version: i32,
    /// Those with blocks, from the bottom up.
    pub sections: Vec<RawSection<'a>>,
    /// Before Minecraft 1.2, the blocks are one array for the whole column.
    pub unsectioned: Numeric<'a>,
    pub entities: u64,
    pub block_entities: u64,
    lowest_section: i8,
}

/// A cube of 16³ blocks, as it is stored.
#[derive(Default)]
pub struct RawSection<'a> {
    pub y: i8,
    /// Since 1.13: the NBT of a list of block states.
    pub palette: &'a [u8],
    /// Since 1.13: packed indices into the palette.
    pub words: &'a [[u8; 8]],
    pub numeric: Numeric<'a>,
}

/// Blocks before 1.13: a byte of id, and optionally four more bits of id and four of variant.
#[derive(Default)]
pub struct Numeric<'a> {
    pub ids: &'a [u8],
    pub add: &'a [u8],
    pub meta: &'a [u8],
}

/// Reads a column's NBT.
pub fn parse(nbt: &[u8]) -> Result<Record<'_>, Fault> {
    let mut fields = Fields::default();
    fields.read(&mut Reader::root(nbt)?, true)?;
    let Fields { x, z, unfinished, mut column } = fields;
    let blockless = column.sections.is_empty() && column.unsectioned.ids.is_empty();
    column.position = match (x, z) {
        _ if unfinished => return Ok(Record::Unfinished),
        (Some(x), Some(z)) => [x, z],
        (None, None) if blockless => return Ok(Record::Blockless(column.entities)),
        _ => return Err(Fault::Malformed("it has no coordinates")),
    };
    column.sections.sort_by_key(|section| section.y);
    if column.sections.windows(2).any(|pair| pair[0].y == pair[1].y) {
        return Err(Fault::Malformed("two of its sections have the same height"));
    }
    Ok(Record::Finished(column))
}

/// A column's coordinates, finished or not.
pub fn position(nbt: &[u8]) -> Option<[i32; 2]> {
    let mut fields = Fields::default();
    fields.read(&mut Reader::root(nbt).ok()?, true).ok()?;
    Some([fields.x?, fields.z?])
}

/// Whether the first bytes of a column's NBT already show that it is unfinished.
pub fn starts_unfinished(start: &[u8]) -> bool {
    let mut fields = Fields::default();
    // Reading ends in an error where the bytes do; what came before it stands.
    let _ = Reader::root(start).and_then(|mut nbt| fields.read(&mut nbt, true));
    fields.unfinished
}

impl Column<'_> {
    /// The sections that the column spans, stored or not: 256 blocks up from 0, or from -64 to 320
    /// in an overworld since 1.18, or further if there are blocks there.
    pub fn height(&self) -> Range<i64> {
        let heights = self.sections.iter().map(|section| i64::from(section.y));
        let bottom = heights.clone().fold(self.lowest_section.into(), i64::min);
        bottom..heights.map(|y| y + 1).fold(if bottom < 0 { 20 } else { 16 }, i64::max)
    }
}

#[derive(Default)]
struct Fields<'a> {
    x: Option<i32>,
    z: Option<i32>,
    unfinished: bool,
    column: Column<'a>,
}

impl<'a> Fields<'a> {
    fn read(&mut self, nbt: &mut Reader<'a>, outermost: bool) -> Result<(), Fault> {
        while let Some((tag, name)) = nbt.field()? {
            match (tag, name) {
                (tag::COMPOUND, b"Level") if outermost => self.read(nbt, false)?,
                (_, b"DataVersion") => self.column.data_version = nbt.integer(tag)?,
                (_, b"xPos") => self.x = Some(nbt.integer(tag)?),
                (_, b"zPos") => self.z = Some(nbt.integer(tag)?),
                (_, b"yPos") => self.column.lowest_section = section_height(nbt.integer(tag)?)?,
                (tag::STRING, b"Status" | b"status") => {
                    let status = nbt.string()?;
                    let status = status.strip_prefix(b"minecraft:").unwrap_or(status);
                    self.unfinished = !matches!(status, b"full" | b"fullchunk" | b"postprocessed");
                }
                (tag::LIST, b"Sections" | b"sections") => self.read_sections(nbt)?,
                (tag::LIST, b"Entities" | b"entities") => self.column.entities += nbt.count()?,
                (tag::LIST, b"TileEntities" | b"block_entities") => {
                    self.column.block_entities += nbt.count()?;
                }
                _ => self.column.unsectioned.read_field(nbt, tag, name)?,
            }
        }
        Ok(())
    }

    fn read_sections(&mut self, nbt: &mut Reader<'a>) -> Result<(), Fault> {
        for _ in 0..nbt.compounds()? {
            let mut section = RawSection::default();
            let y = section.read(nbt, true)?;
            // The others hold only light.
            if section.has_blocks() {
                section.y = section_height(y.ok_or(Fault::Malformed("a section has no height"))?)?;
                if self.column.sections.len() > usize::from(u8::MAX) {
                    return Err(Fault::Malformed("it has more than 256 sections"));
                }
                self.column.sections.push(section);
            }
        }
        Ok(())
    }
}

impl<'a> RawSection<'a> {
    /// Reads the section's fields, and gives its height.
    fn read(&mut self, nbt: &mut Reader<'a>, outermost: bool) -> Result<Option<i32>, Fault> {
        let mut y = None;
        while let Some((tag, name)) = nbt.field()? {
            match (tag, name) {
                (_, b"Y") => y = Some(nbt.integer(tag)?),
                (tag::COMPOUND, b"block_states") if outermost => _ = self.read(nbt, false)?,
                (tag::LIST, b"Palette" | b"palette") => self.palette = nbt.skip(tag)?,
                (tag::LONGS, b"BlockStates" | b"data") => self.words = nbt.array()?,
                _ => self.numeric.read_field(nbt, tag, name)?,
            }
        }
        Ok(y)
    }

    fn has_blocks(&self) -> bool {
        let states = Reader::new(self.palette).list().map_or(0, |(_, states)| states);
        !(states == 0 && self.words.is_empty() && self.numeric.ids.is_empty())
    }
}

impl<'a> Numeric<'a> {
    /// Takes the field if it is one of these arrays, and skips it otherwise.
    fn read_field(&mut self, nbt: &mut Reader<'a>, tag: u8, name: &[u8]) -> Result<(), Fault> {
        let array = match (tag, name) {
            (tag::BYTES, b"Blocks") => &mut self.ids,
            (tag::BYTES, b"Add") => &mut self.add,
            (tag::BYTES, b"Data") => &mut self.meta,
            _ => return nbt.skip(tag).map(drop),
        };
        *array = nbt.array::<1>()?.as_flattened();
        Ok(())
    }
}

fn section_height(y: i32) -> Result<i8, Fault> {
    y.try_into().map_err(|_| Fault::Malformed("it reaches past 2,048 blocks up or down"))
}
