//! Runs of fixed-width indices in bytes, low bits first, treated a word at a time.
//!
//! Palette grids and the codec's `packed` form both keep their indices this way.

use core::ops::Range;

/// The bits that an index may take.
pub const WIDTHS: [usize; 6] = [1, 2, 3, 4, 8, 16];

/// The fewest bits that can index a palette of up to 65,536 entries.
pub fn bits_for(entries: usize) -> usize {
    WIDTHS.into_iter().find(|bits| entries <= 1 << bits).unwrap_or(16)
}

/// Packs indices of at most eight bits. Eight of them take `bits` bytes, and a rest is left out.
pub fn pack(indices: &[u8], bits: usize, bytes: &mut [u8]) {
    fn sized<const BITS: usize>(indices: &[u8], bytes: &mut [u8]) {
        for (eight, to) in indices.as_chunks().0.iter().zip(bytes.as_chunks_mut::<BITS>().0) {
            let mut word = u64::from_le_bytes(*eight);
            for (lane, held, low) in merges(BITS) {
                word = word & low | (word & !low) >> (lane - held);
            }
            to.copy_from_slice(&word.to_le_bytes()[..BITS]);
        }
    }
    match bits {
        1 => sized::<1>(indices, bytes),
        2 => sized::<2>(indices, bytes),
        3 => sized::<3>(indices, bytes),
        4 => sized::<4>(indices, bytes),
        _ => sized::<8>(indices, bytes),
    }
}

/// The inverse of [`pack`].
#[inline]
pub fn unpack(bytes: &[u8], bits: usize, indices: &mut [u8]) {
    fn sized<const BITS: usize>(bytes: &[u8], indices: &mut [u8]) {
        for (eight, from) in indices.as_chunks_mut().0.iter_mut().zip(bytes.as_chunks::<BITS>().0) {
            let mut word = from.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte));
            for (lane, held, low) in merges(BITS).into_iter().rev() {
                word = word & low | (word & !low) << (lane - held);
            }
            *eight = word.to_le_bytes();
        }
    }
    match bits {
        1 => sized::<1>(bytes, indices),
        2 => sized::<2>(bytes, indices),
        3 => sized::<3>(bytes, indices),
        4 => sized::<4>(bytes, indices),
        _ => sized::<8>(bytes, indices),
    }
}

/// The three steps that join eight bytes' low bits, pair by pair: a lane's width, how many bits it
/// holds, and those bits in the lower lane of each pair.
#[inline(always)]
fn merges(bits: usize) -> [(usize, usize, u64); 3] {
    let step =
        |lanes: usize, ones: u64| (8 * lanes, bits * lanes, ones * ((1 << (bits * lanes)) - 1));
    [step(1, 0x0001_0001_0001_0001), step(2, 0x0000_0001_0000_0001), step(4, 1)]
}

/// Word-at-a-time operations on indices of one width.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fields {
    pub bits: usize,
    /// How many indices fit in a word that starts at any bit of a byte.
    per_word: usize,
    /// The lowest bit of each of them.
    ones: u64,
}

impl Fields {
    pub fn new(bits: usize) -> Option<Self> {
        let per_word = WIDTHS.contains(&bits).then(|| 56 / bits)?;
        Some(Self { bits, per_word, ones: (0..per_word).map(|at| 1 << (at * bits)).sum() })
    }

    #[inline]
    pub fn get(self, bytes: &[u8], cell: usize) -> u16 {
        self.read(bytes, cell, 1) as u16
    }

    #[inline]
    pub fn fill(self, bytes: &mut [u8], cells: Range<usize>, index: u16) {
        let pattern = self.ones * u64::from(index);
        // Eight indices end on a byte's edge, and at any width six bytes hold a whole number.
        let middle = cells.start.next_multiple_of(8)..cells.end / 8 * 8;
        if middle.len() < 64 {
            return self.write(bytes, cells, pattern);
        }
        let tile = [0, 2, 4].map(|at| {
            let twice = u128::from(pattern & 0xffff_ffff_ffff) * (1 << 48 | 1);
            ((twice >> (8 * at)) as u64).to_le_bytes()
        });
        let (tiles, rest) =
            bytes[middle.start / 8 * self.bits..middle.end / 8 * self.bits].as_chunks_mut::<24>();
        tiles.iter_mut().for_each(|to| to.copy_from_slice(tile.as_flattened()));
        rest.copy_from_slice(&tile.as_flattened()[..rest.len()]);
        self.write(bytes, cells.start..middle.start, pattern);
        self.write(bytes, middle.end..cells.end, pattern);
    }

    pub fn count_nonzero(self, bytes: &[u8], cells: Range<usize>) -> usize {
        let high = self.ones << (self.bits - 1);
        let low = high - self.ones;
        // Adding `low` carries into a field's top bit exactly when one of its other bits is set.
        let nonzero = |word: u64| (((word & low) + low) | word) & high;
        let words = self.words(cells).map(|(cell, count)| self.read(bytes, cell, count));
        words.map(|word| nonzero(word).count_ones() as usize).sum()
    }

    /// The first of `cells` that doesn't hold `index`.
    pub fn find_other(self, bytes: &[u8], cells: Range<usize>, index: u16) -> Option<usize> {
        self.words(cells).find_map(|(cell, count)| {
            let differing =
                self.read(bytes, cell, count) ^ (self.ones * u64::from(index)) & self.mask(count);
            (differing != 0).then(|| cell + differing.trailing_zeros() as usize / self.bits)
        })
    }

    /// The first cell and the number of cells of each word in `cells`.
    #[inline]
    fn words(self, mut cells: Range<usize>) -> impl Iterator<Item = (usize, usize)> {
        core::iter::from_fn(move || {
            let (cell, count) = (cells.start, cells.len().min(self.per_word));
            cells.start += count;
            (count != 0).then_some((cell, count))
        })
    }

    #[inline]
    fn mask(self, count: usize) -> u64 {
        (1 << (count * self.bits)) - 1
    }

    #[inline]
    fn read(self, bytes: &[u8], cell: usize, count: usize) -> u64 {
        let bit = cell * self.bits;
        load(&bytes[bit / 8..]) >> (bit % 8) & self.mask(count)
    }

    #[inline]
    fn write(self, bytes: &mut [u8], cells: Range<usize>, pattern: u64) {
        for (cell, count) in self.words(cells) {
            let bit = cell * self.bits;
            let (bytes, mask) = (&mut bytes[bit / 8..], self.mask(count) << (bit % 8));
            let word = (load(bytes) & !mask | pattern << (bit % 8) & mask).to_le_bytes();
            match bytes.first_chunk_mut() {
                Some(eight) => *eight = word,
                None => bytes.copy_from_slice(&word[..bytes.len()]),
            }
        }
    }
}

/// The first eight bytes, or as many as there are.
#[inline]
fn load(bytes: &[u8]) -> u64 {
    match bytes.first_chunk() {
        Some(eight) => u64::from_le_bytes(*eight),
        None => bytes.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte)),
    }
}
