//! How payloads address chunks: a current region, and one tag byte for a chunk inside it.
//!
//! A tag's top two bits are its class. Class 0 moves to another region, and its low six bits are
//! that region's level of detail.

use alloc::vec::Vec;

use voxhold_voxel::varint;

use crate::region::product;
use crate::{ChunkSet, Region};

const MOVE: u8 = 0;
/// The class of a set of chunks, whose low bits are its kind and whether it is a product.
const MANY: u8 = 3;

/// The current region of a payload. It starts at the origin.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cursor(pub Region);

pub fn tag(class: u8, low: u8) -> u8 {
    class << 6 | low
}

impl Cursor {
    #[inline]
    pub fn enter(&mut self, out: &mut Vec<u8>, region: Region) {
        if region != self.0 {
            out.push(tag(MOVE, region.level()));
            let steps = region.to_array().into_iter().zip(self.0.to_array());
            steps.for_each(|(to, from)| varint::write_signed(out, to - from));
            self.0 = region;
        }
    }

    /// Follows a move if there is one, and gives the next tag's class and low bits.
    #[inline]
    pub fn read_tag(&mut self, input: &mut &[u8]) -> Option<(u8, u8)> {
        let mut byte = *input.split_off_first()?;
        if byte >> 6 == MOVE {
            let mut to = self.0.to_array();
            for axis in &mut to {
                *axis = axis.checked_add(varint::read_signed(input)?)?;
            }
            self.0 = Region::on_level(byte, to)?;
            byte = *input.split_off_first()?;
        }
        (byte >> 6 != MOVE).then_some((byte >> 6, byte & 63))
    }

    /// Writes a set and a `kind` below 32. One chunk of kind 0 or 1 takes only the tag.
    pub fn write_set(&mut self, out: &mut Vec<u8>, kind: u8, set: ChunkSet) {
        self.enter(out, set.region);
        if kind < 2 && set.mask.is_power_of_two() {
            return out.push(tag(kind + 1, set.mask.trailing_zeros() as u8));
        }
        let [x, y, z] = set.axes();
        if product([x, y, z]) == set.mask {
            out.extend([tag(MANY, kind << 1 | 1), x | y << 4, z]);
        } else {
            out.push(tag(MANY, kind << 1));
            out.extend(set.mask.to_le_bytes());
        }
    }

    pub fn read_set(&mut self, input: &mut &[u8]) -> Option<(u8, ChunkSet)> {
        let (kind, mask) = match self.read_tag(input)? {
            (MANY, low) if low & 1 == 1 => {
                let [xy, z] = input.split_off(..2)?.try_into().ok()?;
                (low >> 1, product([xy & 15, xy >> 4, z]))
            }
            (MANY, low) => (low >> 1, u64::from_le_bytes(input.split_off(..8)?.try_into().ok()?)),
            (class, index) => (class - 1, 1 << index),
        };
        (mask != 0).then_some((kind, self.0.set(mask)))
    }
}
