//! The four ways in which a region file compresses a column, each held to [`COLUMN_BYTES`].

use flate2::{Decompress, FlushDecompress, Status};
use twox_hash::XxHash32;

use crate::Fault;
use crate::limits::COLUMN_BYTES;

/// Enough of a column to hold its status, where Minecraft writes that first.
const PREVIEW_BYTES: usize = 64;
/// Room for a usual column.
const FIRST_BUFFER_BYTES: usize = 128 << 10;

/// Opens each block of lz4-java's stream format, which is not LZ4's own frame format.
pub const LZ4_MAGIC: &[u8; 8] = b"LZ4Block";

/// Buffers that are reused from one column to the next.
#[derive(Default)]
pub struct Unpacker {
    zlib: Option<Decompress>,
    buffer: Vec<u8>,
}

pub enum Unpacked<'a> {
    Whole(&'a [u8]),
    /// The first bytes were enough to tell that the rest isn't wanted.
    Declined,
}

impl Unpacker {
    /// Unpacks a column. May show its first bytes to `decline`, and stop there.
    pub fn unpack<'a>(
        &'a mut self,
        kind: u8,
        packed: &'a [u8],
        decline: fn(&[u8]) -> bool,
    ) -> Result<Unpacked<'a>, Fault> {
        match kind {
            1 => inflate(&mut Decompress::new_gzip(15), packed, &mut self.buffer, decline),
            2 => {
                let zlib = self.zlib.get_or_insert_with(|| Decompress::new(true));
                zlib.reset(true);
                inflate(zlib, packed, &mut self.buffer, decline)
            }
            3 => Ok(Unpacked::Whole(packed)),
            4 => lz4(packed, &mut self.buffer).map(Unpacked::Whole),
            _ => Err(Fault::Malformed("its compression isn't gzip, zlib, LZ4 or none")),
        }
    }
}

/// The checksum in an LZ4 block's header.
pub fn lz4_checksum(block: &[u8]) -> u32 {
    XxHash32::oneshot(0x9747_b28c, block) & 0x0fff_ffff
}

fn inflate<'a>(
    stream: &mut Decompress,
    packed: &[u8],
    buffer: &'a mut Vec<u8>,
    decline: fn(&[u8]) -> bool,
) -> Result<Unpacked<'a>, Fault> {
    let mut room = PREVIEW_BYTES;
    loop {
        if buffer.len() < room {
            buffer.resize(room, 0);
        }
        let input = &packed[stream.total_in() as usize..];
        let output = &mut buffer[stream.total_out() as usize..room];
        let status = stream.decompress(input, output, FlushDecompress::None);
        let filled = stream.total_out() as usize;
        match status.map_err(|_| Fault::Compression)? {
            Status::StreamEnd => return Ok(Unpacked::Whole(&buffer[..filled])),
            _ if filled < room => return Err(Fault::Truncated),
            _ if room == PREVIEW_BYTES && decline(&buffer[..room]) => {
                return Ok(Unpacked::Declined);
            }
            _ if room >= COLUMN_BYTES => return Err(Fault::TooLarge(COLUMN_BYTES)),
            _ => room = (room * 2).max(FIRST_BUFFER_BYTES),
        }
    }
}

fn lz4<'a>(mut packed: &[u8], buffer: &'a mut Vec<u8>) -> Result<&'a [u8], Fault> {
    buffer.clear();
    loop {
        let head = packed.split_off(..21).ok_or(Fault::Truncated)?;
        let (method, words) = (head[8] >> 4, head[9..].as_chunks().0);
        let [stored, length, checksum] = [0, 1, 2].map(|word| u32::from_le_bytes(words[word]));
        let (start, length) = (buffer.len(), length as usize);
        if !head.starts_with(LZ4_MAGIC) {
            return Err(Fault::Compression);
        } else if length == 0 {
            return Ok(buffer);
        } else if length > COLUMN_BYTES - start {
            return Err(Fault::TooLarge(COLUMN_BYTES));
        }
        let block = packed.split_off(..stored as usize).ok_or(Fault::Truncated)?;
        match method {
            1 => buffer.extend_from_slice(block),
            // LZ4 can't shrink anything more than 255 times.
            2 if length / 255 <= block.len() => {
                buffer.resize(start + length, 0);
                lz4_flex::block::decompress_into(block, &mut buffer[start..])
                    .map_err(|_| Fault::Compression)?;
            }
            _ => return Err(Fault::Compression),
        }
        if buffer.len() != start + length || lz4_checksum(&buffer[start..]) != checksum {
            return Err(Fault::Compression);
        }
    }
}
