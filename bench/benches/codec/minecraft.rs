//! The baseline: blocks as Minecraft sends them. A column is 24 sections of 16³, each a palette and
//! indices packed into 64-bit words, and the column is compressed with zlib at level 6.

use std::collections::BTreeMap;

use flate2::{Compress, Compression, FlushCompress};
use miniz_oxide::deflate::core::{CompressorOxide, create_comp_flags_from_zip_params};
use miniz_oxide::{MZFlush, deflate};
use voxhold_voxel::{Cell, ChunkPos, Dense, Indices, Value, varint};

/// The chunks that a column spans, from y = −64 to 320.
const CHUNKS: std::ops::Range<i64> = -2..10;

/// The size of the columns through miniz_oxide, which flate2 and so Valence use by default.
pub fn with_miniz(chunks: &[(ChunkPos, Dense)]) -> usize {
    let mut zlib = CompressorOxide::new(create_comp_flags_from_zip_params(6, 15, 0));
    encode(chunks, |column, out| {
        zlib.reset();
        deflate::stream::deflate(&mut zlib, column, out, MZFlush::Finish).bytes_written
    })
}

/// The size of the columns through zlib-rs, which is faster.
pub fn with_zlib_rs(chunks: &[(ChunkPos, Dense)]) -> usize {
    let mut zlib = Compress::new(Compression::new(6), true);
    encode(chunks, |column, out| {
        zlib.reset();
        zlib.compress(column, out, FlushCompress::Finish).expect("any bytes compress");
        zlib.total_out() as usize
    })
}

/// The size of every column that holds a block.
fn encode(chunks: &[(ChunkPos, Dense)], mut zlib: impl FnMut(&[u8], &mut [u8]) -> usize) -> usize {
    let mut stacks: BTreeMap<_, BTreeMap<_, _>> = BTreeMap::new();
    for (at, voxels) in chunks {
        assert!(CHUNKS.contains(&at.y), "a column has no room for chunk {at}");
        stacks.entry((at.x, at.z)).or_default().insert(at.y, voxels);
    }
    let (mut column, mut compressed, mut bytes) = (Vec::new(), vec![0; 1 << 17], 0);
    for stack in stacks.values() {
        for (x, z) in [(0, 0), (16, 0), (0, 16), (16, 16)] {
            column.clear();
            let mut blocks = 0;
            for (chunk, y) in CHUNKS.flat_map(|chunk| [(chunk, 0), (chunk, 16)]) {
                match stack.get(&chunk) {
                    Some(voxels) => blocks += section(voxels, [x, y, z], &mut column),
                    None => column.extend([0; 5]),
                }
            }
            if blocks > 0 {
                bytes += zlib(&column, &mut compressed);
            }
        }
    }
    bytes
}

/// Appends the section with this lowest cell, and gives how many of its blocks aren't air.
fn section(voxels: &Dense, corner: [usize; 3], out: &mut Vec<u8>) -> usize {
    let mut indices = [0; 4096];
    let palette = match voxels.indices() {
        Indices::Narrow(cells) => gather(&**cells, voxels.palette(), corner, &mut indices),
        Indices::Wide(cells) => gather(&**cells, voxels.palette(), corner, &mut indices),
    };
    let air = palette.iter().position(|&value| value == 0);
    let blocks = air.map_or(4096, |air| indices.iter().filter(|&&at| at != air as u16).count());
    out.extend((blocks as u16).to_be_bytes());
    if let [value] = *palette {
        out.push(0);
        varint::write(out, value);
        out.push(0);
        return blocks;
    }
    let bits = palette.len().next_power_of_two().ilog2().max(4) as usize;
    out.push(bits as u8);
    varint::write(out, palette.len() as u64);
    palette.iter().for_each(|&value| varint::write(out, value));
    let words = indices.chunks(64 / bits);
    varint::write(out, words.len() as u64);
    for word in words {
        out.extend(word.iter().rfold(0, |word, &at| word << bits | u64::from(at)).to_be_bytes());
    }
    blocks
}

/// Fills in a section's `indices`, and gives the palette that they refer to.
fn gather<T: Copy + Into<usize>>(
    cells: &[T],
    values: &[Value],
    [x, y, z]: [usize; 3],
    indices: &mut [u16; 4096],
) -> Vec<Value> {
    let (mut local, mut palette) = (vec![u16::MAX; values.len()], Vec::new());
    for (row, indices) in indices.chunks_exact_mut(16).enumerate() {
        let cells = &cells[Cell::new(x, y + row / 16, z + row % 16).index()..][..16];
        for (index, &cell) in indices.iter_mut().zip(cells) {
            let local = &mut local[cell.into()];
            if *local == u16::MAX {
                *local = palette.len() as u16;
                palette.push(values[cell.into()]);
            }
            *index = *local;
        }
    }
    palette
}
