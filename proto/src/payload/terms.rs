//! The pieces that queries, answers and bulk operations are made of, each written and read one way.

use alloc::vec::Vec;

use voxhold_voxel::{Clip, Filter, Pos, Value, VoxelBox, varint};

use crate::limits;

/// Something with a packed form. Reading gives `None` for bytes that are missing or malformed.
pub(super) trait Term: Sized {
    fn write(&self, out: &mut Vec<u8>);
    fn read(input: &mut &[u8]) -> Option<Self>;
}

/// Appends a tag, then each term.
macro_rules! pack {
    ($out:expr, $tag:expr $(, $term:expr)*) => {{
        $out.push($tag);
        $($term.write($out);)*
    }};
}
pub(super) use pack;

/// Reads whatever the context needs.
pub(super) fn take<T: Term>(input: &mut &[u8]) -> Option<T> {
    T::read(input)
}

macro_rules! varint_terms {
    ($($type:ty),*) => {$(
        impl Term for $type {
            fn write(&self, out: &mut Vec<u8>) {
                varint::write(out, *self as u128);
            }

            fn read(input: &mut &[u8]) -> Option<Self> {
                varint::read(input)
            }
        }
    )*};
}
varint_terms!(u8, u32, u64, usize, u128);

impl Term for bool {
    fn write(&self, out: &mut Vec<u8>) {
        out.push((*self).into());
    }

    fn read(input: &mut &[u8]) -> Option<Self> {
        take::<u8>(input).filter(|&byte| byte < 2).map(|byte| byte == 1)
    }
}

impl Term for f64 {
    fn write(&self, out: &mut Vec<u8>) {
        out.extend(self.to_le_bytes());
    }

    fn read(input: &mut &[u8]) -> Option<Self> {
        Some(Self::from_le_bytes(input.split_off(..8)?.try_into().ok()?))
    }
}

impl<T: Term> Term for [T; 3] {
    fn write(&self, out: &mut Vec<u8>) {
        self.iter().for_each(|term| term.write(out));
    }

    fn read(input: &mut &[u8]) -> Option<Self> {
        Some([take(input)?, take(input)?, take(input)?])
    }
}

impl Term for Pos {
    fn write(&self, out: &mut Vec<u8>) {
        self.to_array().into_iter().for_each(|axis| varint::write_signed(out, axis));
    }

    fn read(input: &mut &[u8]) -> Option<Self> {
        let mut axis = || varint::read_signed(input);
        Some(Self::new(axis()?, axis()?, axis()?))
    }
}

impl Term for VoxelBox {
    fn write(&self, out: &mut Vec<u8>) {
        self.min.write(out);
        self.max.write(out);
    }

    fn read(input: &mut &[u8]) -> Option<Self> {
        Some(Self::new(take(input)?, take(input)?))
    }
}

impl Term for Filter {
    fn write(&self, out: &mut Vec<u8>) {
        match self {
            Self::Any => pack!(out, 0),
            Self::NonZero => pack!(out, 1),
            Self::Equal(value) => pack!(out, 2, value),
            Self::NotEqual(value) => pack!(out, 3, value),
            Self::Masked { mask, value } => pack!(out, 4, mask, value),
        }
    }

    fn read(input: &mut &[u8]) -> Option<Self> {
        Some(match take::<u8>(input)? {
            0 => Self::Any,
            1 => Self::NonZero,
            2 => Self::Equal(take(input)?),
            3 => Self::NotEqual(take(input)?),
            4 => Self::Masked { mask: take(input)?, value: take(input)? },
            _ => return None,
        })
    }
}

/// Its size, its palette after the number of entries, then runs: a length and a palette index.
impl Term for Clip {
    fn write(&self, out: &mut Vec<u8>) {
        self.size().write(out);
        self.palette().len().write(out);
        self.palette().iter().for_each(|value| value.write(out));
        for run in self.cells().chunk_by(|a, b| a == b) {
            run.len().write(out);
            run[0].write(out);
        }
    }

    fn read(input: &mut &[u8]) -> Option<Self> {
        let size: [usize; 3] = take(input)?;
        let volume = size.into_iter().try_fold(1, usize::checked_mul);
        let volume = volume.filter(|&volume| volume <= limits::CLIP_VOXELS)?;
        let entries = take::<usize>(input).filter(|&entries| entries <= limits::CLIP_VALUES)?;
        let palette = (0..entries).map(|_| take::<Value>(input)).collect::<Option<_>>()?;
        let mut cells = Vec::new();
        while cells.len() < volume {
            let length = take::<usize>(input).filter(|&length| length <= volume - cells.len())?;
            cells.resize(cells.len() + length, take(input)?);
        }
        Self::new(size, palette, cells)
    }
}
