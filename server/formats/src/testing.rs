//! Writes small region files for tests, in each layout and compression that Minecraft has used.
//!
//! ```
//! use voxhold_formats::testing::{Column, RegionFile};
//!
//! let folder = tempfile::tempdir()?;
//! let mut column = Column::new(-1, 2);
//! column.set([3, 70, 15], "minecraft:oak_log[axis=y]");
//! RegionFile::default().add(&column).write(&folder.path().join("r.-1.0.mca"))?;
//! # Ok::<(), std::io::Error>(())
//! ```

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::Path;

use flate2::write::{GzEncoder, ZlibEncoder};

use crate::anvil::unpack::{LZ4_MAGIC, lz4_checksum};
use crate::nbt::{Writer, tag};

/// How a version of Minecraft lays out a column.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Layout {
    /// Before 1.2: numeric ids in one array, 128 high.
    Unsectioned,
    /// Before 1.13: numeric ids.
    Numeric,
    /// From 1.13: palettes, with indices that straddle words.
    Straddled,
    /// From 1.16: indices padded to words.
    Padded,
    /// Snapshots of 1.18: `block_states`, still under `Level`.
    Snapshot,
    /// From 1.18.
    Current,
}

/// A region file's compression byte.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names say it")]
pub enum Compression {
    Gzip = 1,
    Zlib = 2,
    None = 3,
    Lz4 = 4,
}

/// A column of air, and the blocks set in it.
#[derive(Clone, Debug)]
pub struct Column {
    /// Minecraft's chunk coordinates.
    pub position: [i32; 2],
    /// [`Layout::Current`] at first.
    pub layout: Layout,
    /// [`Compression::Zlib`] at first.
    pub compression: Compression,
    /// `minecraft:full` at first.
    pub status: &'static str,
    /// How many entities it lists.
    pub entities: usize,
    sections: BTreeMap<i32, BTreeMap<usize, String>>,
}

/// A region file in the making.
#[derive(Clone, Debug)]
pub struct RegionFile(pub Vec<u8>);

impl Column {
    /// A finished column at these chunk coordinates.
    pub fn new(x: i32, z: i32) -> Self {
        Self {
            position: [x, z],
            layout: Layout::Current,
            compression: Compression::Zlib,
            status: "minecraft:full",
            entities: 0,
            sections: BTreeMap::new(),
        }
    }

    /// Sets a block, with x and z from 0 to 15. In the numeric layouts, its name is like
    /// `legacy:35[meta=4]`.
    pub fn set(&mut self, [x, y, z]: [i32; 3], state: &str) -> &mut Self {
        let cell = ((y & 15) << 8 | z << 4 | x) as usize;
        self.sections.entry(y >> 4).or_default().insert(cell, state.into());
        self
    }

    /// The column's NBT, uncompressed.
    pub fn nbt(&self) -> Vec<u8> {
        let mut nbt = Writer::default();
        let version = [0, 1343, 1631, 2566, 2836, 3955][self.layout as usize];
        let current = self.layout == Layout::Current;
        nbt.compound("");
        if !current {
            nbt.compound("Level");
        }
        if self.layout > Layout::Numeric {
            nbt.field(tag::STRING, "Status").text(self.status);
        }
        nbt.int("xPos", self.position[0]).int("zPos", self.position[1]);
        nbt.compounds("Entities", self.entities).raw(&vec![tag::END; self.entities]);
        if self.layout == Layout::Unsectioned {
            let at = |n: usize| {
                self.sections
                    .get(&(n as i32 >> 4 & 7))?
                    .get(&((n & 15) << 8 | (n >> 7 & 15) << 4 | n >> 11))
            };
            numeric(&mut nbt, (0..8 << 12).map(at));
        } else {
            self.write_sections(&mut nbt);
        }
        if current { nbt.int("yPos", -4) } else { nbt.end() }.int("DataVersion", version).end();
        nbt.0
    }

    fn write_sections(&self, nbt: &mut Writer) {
        let name = if self.layout == Layout::Current { "sections" } else { "Sections" };
        nbt.compounds(name, self.sections.len() + 1);
        nbt.field(tag::BYTE, "Y").raw(&[-5i8 as u8]).bytes("SkyLight", &[0; 2048]).end();
        for (&y, blocks) in &self.sections {
            nbt.field(tag::BYTE, "Y").raw(&[y as u8]);
            let cells = (0..4096).map(|cell| blocks.get(&cell));
            match self.layout {
                Layout::Numeric => numeric(nbt, cells),
                layout => paletted(nbt, cells, layout),
            }
            nbt.end();
        }
    }
}

impl Compression {
    /// Compresses a column's NBT.
    pub fn pack(self, nbt: &[u8]) -> Vec<u8> {
        let (mut packed, level) = (Vec::new(), flate2::Compression::fast());
        match self {
            Self::Gzip => GzEncoder::new(&mut packed, level).write_all(nbt),
            Self::Zlib => ZlibEncoder::new(&mut packed, level).write_all(nbt),
            Self::None => packed.write_all(nbt),
            Self::Lz4 => nbt.chunks(1 << 16).chain([&[][..]]).try_for_each(|block| {
                let smaller =
                    Some(lz4_flex::block::compress(block)).filter(|lz4| lz4.len() < block.len());
                let (method, stored) = smaller.map_or((0x16, block.to_vec()), |lz4| (0x26, lz4));
                let checksum = if block.is_empty() { 0 } else { lz4_checksum(block) };
                let words =
                    [stored.len() as u32, block.len() as u32, checksum].map(u32::to_le_bytes);
                packed
                    .write_all(&[LZ4_MAGIC, &[method][..], words.as_flattened(), &stored].concat())
            }),
        }
        .expect("a vector takes every write");
        packed
    }
}

impl Default for RegionFile {
    fn default() -> Self {
        Self(vec![0; 8192])
    }
}

impl RegionFile {
    /// Adds a column in its slot.
    pub fn add(&mut self, column: &Column) -> &mut Self {
        let packed = column.compression.pack(&column.nbt());
        self.add_packed(column.position, column.compression as u8, &packed)
    }

    /// Adds any bytes, with this compression byte, in the slot for these chunk coordinates.
    pub fn add_packed(&mut self, [x, z]: [i32; 2], compression: u8, packed: &[u8]) -> &mut Self {
        let sectors = (packed.len() + 5).div_ceil(4096).min(255);
        let entry = ((self.0.len() / 4096) << 8 | sectors) as u32;
        self.0[((z & 31) * 32 + (x & 31)) as usize * 4..][..4]
            .copy_from_slice(&entry.to_be_bytes());
        self.0.extend(
            [&(packed.len() as u32 + 1).to_be_bytes()[..], &[compression], packed].concat(),
        );
        self.0.resize(self.0.len().next_multiple_of(4096), 0);
        self
    }

    /// Saves the file.
    ///
    /// # Errors
    /// If it can't be written.
    pub fn write(&self, path: &Path) -> io::Result<()> {
        std::fs::write(path, &self.0)
    }
}

fn numeric<'a>(nbt: &mut Writer, cells: impl Iterator<Item = Option<&'a String>>) {
    let number = |name: &String| {
        let mut numbers = name.split([':', '[', '=', ']']).filter_map(|n| n.parse::<u16>().ok());
        numbers.next().unwrap_or(0) << 4 | numbers.next().unwrap_or(0)
    };
    let numbers: Vec<u16> = cells.map(|name| name.map_or(0, number)).collect();
    nbt.bytes("Blocks", &numbers.iter().map(|number| (number >> 4) as u8).collect::<Vec<_>>());
    for (name, shift) in [("Data", 0), ("Add", 12)] {
        let byte = |pair: &[u16]| (pair[0] >> shift & 15 | (pair[1] >> shift) << 4) as u8;
        nbt.bytes(name, &numbers.chunks(2).map(byte).collect::<Vec<_>>());
    }
}

fn paletted<'a>(nbt: &mut Writer, cells: impl Iterator<Item = Option<&'a String>>, layout: Layout) {
    let states: Vec<&str> =
        cells.map(|state| state.map_or("minecraft:air", String::as_str)).collect();
    let mut palette = states.clone();
    palette.sort_unstable();
    palette.dedup();
    let nested = layout >= Layout::Snapshot;
    let [palette_name, data_name] =
        if nested { ["palette", "data"] } else { ["Palette", "BlockStates"] };
    if nested {
        nbt.compound("block_states");
    }
    nbt.compounds(palette_name, palette.len());
    for state in &palette {
        let mut parts = state.split(['[', ',', ']']);
        nbt.field(tag::STRING, "Name")
            .text(parts.next().unwrap_or_default())
            .compound("Properties");
        for (key, value) in parts.filter_map(|pair| pair.split_once('=')) {
            nbt.field(tag::STRING, key).text(value);
        }
        nbt.end().end();
    }
    if !nested || palette.len() > 1 {
        let bits = (palette.len().next_power_of_two().ilog2() as usize).max(4);
        let per_word = if layout == Layout::Straddled { 64 } else { 64 / bits * bits };
        let mut words = vec![0u64; (4096 * bits).div_ceil(per_word)];
        for (cell, state) in states.iter().enumerate() {
            let index = palette.partition_point(|known| known < state) as u64;
            for (bit, place) in (cell * bits..).take(bits).enumerate() {
                words[place / per_word] |= (index >> bit & 1) << (place % per_word);
            }
        }
        nbt.field(tag::LONGS, data_name).length(words.len());
        nbt.0.extend(words.into_iter().flat_map(u64::to_be_bytes));
    }
    if nested {
        nbt.end();
    }
}
