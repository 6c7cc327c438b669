//! Decodes a column's sections into palettes of materials and plain indices.

use std::array;

use foldhash::HashMap;
use voxhold_voxel::{Material, MaterialId};

use super::column::{Column, Numeric, RawSection};
use crate::Fault;
use crate::blocks::{Materials, state_from_nbt};
use crate::limits::{BATCH_MATERIALS, NAME_BYTES};
use crate::nbt::Reader;

const CELLS: usize = 16 * 16 * 16;
/// From this `DataVersion`, a 1.16 snapshot, no index straddles two words.
const PADDED_SINCE: i32 = 2529;
/// Sections in a column from before Minecraft 1.2.
const UNSECTIONED_HEIGHT: usize = 8;

const WRONG_LENGTH: Fault = Fault::Malformed("a section's blocks have the wrong length");

/// A decoded cube of 16³ blocks.
pub struct Section {
    pub y: i64,
    pub blocks: Blocks,
}

/// A palette, and indices into it with x fastest, then z, then y.
pub enum Blocks {
    Uniform(MaterialId),
    Narrow(Vec<MaterialId>, Vec<u8>),
    Wide(Vec<MaterialId>, Vec<u32>),
}

/// The materials met so far, and the quick ways to them.
#[derive(Default)]
pub struct Decoder {
    materials: Materials,
    /// By a palette entry's NBT, so that a name is spelled out only once.
    by_nbt: HashMap<Box<[u8]>, MaterialId>,
    /// By `id << 4 | meta`.
    by_number: HashMap<u16, MaterialId>,
    /// One more than each number's index in the current section. Zero between sections.
    seen: Vec<u16>,
}

impl Decoder {
    /// The column's sections, from the bottom up.
    pub fn decode(&mut self, column: &Column<'_>) -> Result<Vec<Section>, Fault> {
        if column.sections.is_empty() && !column.unsectioned.ids.is_empty() {
            return self.unsectioned(&column.unsectioned);
        }
        let decode = |section: &RawSection<'_>| {
            let blocks = if section.numeric.ids.is_empty() {
                self.paletted(section, column.data_version >= PADDED_SINCE)?
            } else {
                self.numeric(&numbers(&section.numeric, CELLS)?)?
            };
            Ok(Section { y: section.y.into(), blocks })
        };
        column.sections.iter().map(decode).collect()
    }

    pub fn finish(self) -> Vec<Material> {
        self.materials.finish()
    }

    fn paletted(&mut self, section: &RawSection<'_>, padded: bool) -> Result<Blocks, Fault> {
        let palette = self.palette(section.palette)?;
        if let [only] = palette[..] {
            return Ok(Blocks::Uniform(only));
        }
        let words = section.words;
        let (bits, padded) = packing(palette.len(), words.len(), padded).ok_or(WRONG_LENGTH)?;
        let narrow = match (bits, padded) {
            (4, _) => Some(unpack_nibbles(words)),
            (5, true) => Some(unpack_padded::<5, 12>(words)),
            (6, true) => Some(unpack_padded::<6, 10>(words)),
            (..=8, _) => Some(unpack(words, bits, padded).map(|index| index as u8).collect()),
            _ => None,
        };
        let entries = palette.len();
        let (highest, blocks) = match narrow {
            Some(cells) => (highest(&cells).into(), Blocks::Narrow(palette, cells)),
            None => {
                let cells: Vec<u32> = unpack(words, bits, padded).collect();
                (highest(&cells), Blocks::Wide(palette, cells))
            }
        };
        if highest as usize >= entries {
            return Err(Fault::Malformed("a block points outside its section's palette"));
        }
        Ok(blocks)
    }

    fn palette(&mut self, list: &[u8]) -> Result<Vec<MaterialId>, Fault> {
        let mut nbt = Reader::new(list);
        let Ok((tag, count @ 1..=0x1_0000)) = nbt.list() else {
            return Err(Fault::Malformed("a section's palette is empty or far too long"));
        };
        let mut palette = Vec::with_capacity(count);
        for _ in 0..count {
            let entry = nbt.skip(tag)?;
            palette.push(match self.by_nbt.get(entry) {
                Some(&id) => id,
                None => {
                    let id = self.materials.id(state_from_nbt(tag, entry)?)?;
                    if entry.len() <= NAME_BYTES && self.by_nbt.len() < BATCH_MATERIALS {
                        self.by_nbt.insert(entry.into(), id);
                    }
                    id
                }
            });
        }
        Ok(palette)
    }

    fn unsectioned(&mut self, blocks: &Numeric<'_>) -> Result<Vec<Section>, Fault> {
        let all = numbers(blocks, UNSECTIONED_HEIGHT * CELLS)?;
        let section = |y: usize| {
            // These run y fastest, then z, then x.
            let at =
                |cell: usize| all[(cell & 15) << 11 | (cell >> 4 & 15) << 7 | y << 4 | cell >> 8];
            let blocks = self.numeric(&(0..CELLS).map(at).collect::<Vec<_>>())?;
            Ok(Section { y: y as i64, blocks })
        };
        (0..UNSECTIONED_HEIGHT).map(section).collect()
    }

    fn numeric(&mut self, numbers: &[u16]) -> Result<Blocks, Fault> {
        self.seen.resize(1 << u16::BITS, 0);
        let seen = &mut self.seen[..1 << u16::BITS];
        let mut distinct = Vec::new();
        for &number in numbers {
            if seen[usize::from(number)] == 0 {
                distinct.push(number);
                seen[usize::from(number)] = distinct.len() as u16;
            }
        }
        let indices = numbers.iter().map(|&number| seen[usize::from(number)] - 1);
        let material = |&number: &u16| match self.by_number.get(&number) {
            Some(&id) => Ok(id),
            None => self.materials.legacy_id(number).inspect(|&id| {
                self.by_number.insert(number, id);
            }),
        };
        let palette = distinct.iter().map(material).collect::<Result<Vec<_>, Fault>>();
        let blocks = palette.map(|palette| match palette.len() {
            1 => Blocks::Uniform(palette[0]),
            ..=256 => Blocks::Narrow(palette, indices.map(|index| index as u8).collect()),
            _ => Blocks::Wide(palette, indices.map(u32::from).collect()),
        });
        distinct.iter().for_each(|&number| seen[usize::from(number)] = 0);
        blocks
    }
}

/// Each block as `id << 4 | meta`.
fn numbers(blocks: &Numeric<'_>, count: usize) -> Result<Vec<u16>, Fault> {
    if blocks.ids.len() != count {
        return Err(WRONG_LENGTH);
    }
    let mut numbers: Vec<u16> = blocks.ids.iter().map(|&id| u16::from(id) << 4).collect();
    for (nibbles, shift) in [(blocks.meta, 0), (blocks.add, 12)] {
        if ![0, count / 2].contains(&nibbles.len()) {
            return Err(WRONG_LENGTH);
        }
        for ([even, odd], &byte) in numbers.as_chunks_mut().0.iter_mut().zip(nibbles) {
            *even |= u16::from(byte & 15) << shift;
            *odd |= u16::from(byte >> 4) << shift;
        }
    }
    Ok(numbers)
}

/// Bits per index, and whether words are padded. The array's length has the last word, since
/// editors write columns with more bits than they need, or with another version's packing.
fn packing(entries: usize, words: usize, padded: bool) -> Option<(usize, bool)> {
    let least = (entries.next_power_of_two().ilog2() as usize).max(4);
    let length = |bits: usize, padded| match padded {
        true => CELLS.div_ceil(64 / bits),
        false => CELLS * bits / 64,
    };
    let likely = [(least, padded), (least, !padded)].into_iter();
    let wider = (least + 1..=16).map(|bits| (bits, padded));
    likely.chain(wider).find(|&(bits, padded)| length(bits, padded) == words)
}

fn highest<T: Copy + Default + Ord>(cells: &[T]) -> T {
    cells.iter().fold(T::default(), |highest, &index| highest.max(index))
}

fn unpack(words: &[[u8; 8]], bits: usize, padded: bool) -> impl Iterator<Item = u32> {
    let word = |index: usize| words.get(index).map_or(0, |&word| u64::from_be_bytes(word));
    let mut start = 0;
    (0..CELLS).map(move |_| {
        if padded && start % 64 + bits > 64 {
            start = start.next_multiple_of(64);
        }
        let pair = u128::from(word(start / 64 + 1)) << 64 | u128::from(word(start / 64));
        let index = (pair >> (start % 64)) as u32 & ((1 << bits) - 1);
        start += bits;
        index
    })
}

/// [`unpack`] for four bits, in a form that the compiler vectorises.
fn unpack_nibbles(words: &[[u8; 8]]) -> Vec<u8> {
    let bytes: [[u8; 8]; CELLS / 16] =
        array::from_fn(|n| u64::from_be_bytes(words[n]).to_le_bytes());
    let pairs = bytes.as_flattened().iter().map(|byte| [byte & 15, byte >> 4]);
    pairs.collect::<Vec<_>>().into_flattened()
}

/// [`unpack`] with its shifts known at compile time.
fn unpack_padded<const BITS: usize, const PER_WORD: usize>(words: &[[u8; 8]]) -> Vec<u8> {
    let split = |&word: &[u8; 8]| -> [u8; PER_WORD] {
        array::from_fn(|n| (u64::from_be_bytes(word) >> (n * BITS)) as u8 & ((1 << BITS) - 1))
    };
    let mut cells = words.iter().map(split).collect::<Vec<_>>().into_flattened();
    cells.truncate(CELLS);
    cells
}
