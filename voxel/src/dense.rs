//! One channel of one chunk, unpacked: the form that generators, importers and codecs exchange.
//!
//! Every index is inside the palette. The palette may be in any order and hold unused or repeated
//! values, until [`Dense::normalise`] tidies it.

mod walk;

use alloc::borrow::Cow;
use alloc::boxed::Box;
use alloc::vec;
use alloc::vec::Vec;

use crate::{CHUNK_CELLS, CHUNK_SIDE, Cell, CellBox, Filter, Value};

const NARROW_ENTRIES: usize = 1 << u8::BITS;
const WIDE_ENTRIES: usize = 1 << u16::BITS;

/// A palette and one index for each [`Cell`].
#[derive(Clone)]
pub struct Dense {
    palette: Vec<Value>,
    indices: Indices,
}

/// A chunk's palette indices, in [`Cell`] order.
#[derive(Clone, PartialEq, Eq)]
pub enum Indices {
    /// For a palette of up to 256 entries.
    Narrow(Box<[u8; CHUNK_CELLS]>),
    /// For a palette of up to 65,536 entries.
    Wide(Box<[u16; CHUNK_CELLS]>),
}

/// Runs the same code on indices of either size.
macro_rules! with_indices {
    ($indices:expr, $cells:ident => $body:expr) => {
        match $indices {
            Indices::Narrow($cells) => $body,
            Indices::Wide($cells) => $body,
        }
    };
}

impl Indices {
    /// A chunk's worth of zeros, made on the heap and never on the stack.
    pub fn zeroed<T: Copy + Default>() -> Box<[T; CHUNK_CELLS]> {
        let cells = vec![T::default(); CHUNK_CELLS].into_boxed_slice();
        cells.try_into().unwrap_or_else(|_| unreachable!("the length is the array's"))
    }

    /// The palette index at `cell`.
    #[inline]
    pub fn get(&self, cell: Cell) -> usize {
        with_indices!(self, cells => usize::from(cells[cell.index()]))
    }

    fn capacity(&self) -> usize {
        match self {
            Self::Narrow(_) => NARROW_ENTRIES,
            Self::Wide(_) => WIDE_ENTRIES,
        }
    }

    /// Each index passed through `map`, at the size that a palette of `entries` needs.
    fn mapped(&self, entries: usize, map: impl Fn(usize) -> usize) -> Self {
        let mut to = match entries {
            ..=NARROW_ENTRIES => Self::Narrow(Self::zeroed()),
            _ => Self::Wide(Self::zeroed()),
        };
        with_indices!(self, old => with_indices!(&mut to, new => {
            new.iter_mut().zip(old.iter()).for_each(|(new, &old)| *new = map(old.into()) as _);
        }));
        to
    }
}

impl Dense {
    /// A chunk with `value` everywhere.
    pub fn uniform(value: Value) -> Self {
        Self { palette: vec![value], indices: Indices::Narrow(Indices::zeroed()) }
    }

    /// Joins a palette and its indices, unless an index is outside the palette or the palette is
    /// longer than the indices can address.
    pub fn new(palette: Vec<Value>, indices: Indices) -> Option<Self> {
        let highest = with_indices!(&indices, cells => {
            usize::from(cells.iter().fold(0, |highest, &index| index.max(highest)))
        });
        (highest < palette.len() && palette.len() <= indices.capacity())
            .then_some(Self { palette, indices })
    }

    /// A chunk with `value(cell)` at each cell.
    pub fn from_fn(mut value: impl FnMut(Cell) -> Value) -> Self {
        let mut palette = Vec::new();
        let mut cells = Indices::zeroed::<u16>();
        // The last index given out for each low byte. A miss only repeats a palette entry.
        let mut recent = [0u16; NARROW_ENTRIES];
        for (index, slot) in cells.iter_mut().enumerate() {
            let value = value(Cell::from_index(index));
            let guess = &mut recent[usize::from(value as u8)];
            if palette.get(usize::from(*guess)) != Some(&value) {
                *guess = palette.len() as u16;
                palette.push(value);
            }
            *slot = *guess;
        }
        let mut dense = Self { palette, indices: Indices::Wide(cells) };
        dense.normalise();
        dense
    }

    /// The values that the indices stand for.
    #[inline]
    pub fn palette(&self) -> &[Value] {
        &self.palette
    }

    /// The palette, for changing what the indices stand for.
    #[inline]
    pub fn palette_mut(&mut self) -> &mut [Value] {
        &mut self.palette
    }

    /// The index of each cell.
    #[inline]
    pub fn indices(&self) -> &Indices {
        &self.indices
    }

    /// The value at `cell`.
    #[inline]
    pub fn get(&self, cell: Cell) -> Value {
        self.palette[self.indices.get(cell)]
    }

    /// Writes one cell.
    #[inline]
    pub fn set(&mut self, cell: Cell, value: Value) {
        let index = self.index_of(value);
        with_indices!(&mut self.indices, cells => cells[cell.index()] = index as _);
    }

    /// Writes every cell of a box.
    pub fn fill(&mut self, area: CellBox, value: Value) {
        let index = self.index_of(value);
        with_indices!(&mut self.indices, cells => {
            area.for_each_span(|span| cells[span].fill(index as _));
        });
    }

    /// How many cells of a box hold `value`.
    pub fn count_equal(&self, area: CellBox, value: Value) -> usize {
        let mut matching = (0..=u16::MAX).zip(&self.palette).filter(|(_, known)| **known == value);
        let mut count = 0;
        with_indices!(&self.indices, cells => match (matching.next(), matching.next()) {
            (None, _) => {}
            // Comparing indices vectorises, where looking each one up doesn't.
            (Some((only, _)), None) => area.for_each_span(|span| {
                let hits = cells[span].iter().map(|&index| u16::from(index.eq(&(only as _))));
                count += usize::from(hits.sum::<u16>());
            }),
            _ => area.for_each_span(|span| {
                let values = cells[span].iter().map(|&index| self.palette[usize::from(index)]);
                count += values.filter(|&known| known == value).count();
            }),
        });
        count
    }

    /// How many cells hold different values in the two.
    pub fn count_differences(&self, other: &Self) -> usize {
        if let [only] = self.palette[..] {
            return CHUNK_CELLS - other.count_equal(CellBox::ALL, only);
        }
        with_indices!(&self.indices, ours => with_indices!(&other.indices, theirs => {
            let ours = ours.iter().map(|&index| self.palette[usize::from(index)]);
            let theirs = theirs.iter().map(|&index| other.palette[usize::from(index)]);
            ours.zip(theirs).filter(|(ours, theirs)| ours != theirs).count()
        }))
    }

    /// These voxels, with boxes of them taken from `source` wherever that matches `filter`.
    ///
    /// Each box comes with the cell of `source` that its lowest cell is taken from. Panics if that
    /// would reach past the last cell.
    pub fn spliced(
        &self,
        source: &Self,
        boxes: impl IntoIterator<Item = (CellBox, Cell)>,
        filter: Filter,
    ) -> Self {
        // Once tidied, each has at most one entry a cell, so together they fit wide indices.
        let (mut result, mut source) = (self.clone(), Cow::Borrowed(source));
        if result.palette.len() + source.palette.len() > WIDE_ENTRIES {
            result.normalise();
            source.to_mut().normalise();
        }
        let offset = result.palette.len();
        result.palette.extend_from_slice(&source.palette);
        if result.palette.len() > result.indices.capacity() {
            result.indices = result.indices.mapped(WIDE_ENTRIES, |index| index);
        }
        let taken: Vec<bool> = source.palette.iter().map(|&value| filter.matches(value)).collect();
        let takes_all = !taken.contains(&false);
        with_indices!(&mut result.indices, to => with_indices!(&source.indices, from => {
            for (area, first) in boxes {
                area.for_each_span(|span| {
                    let from = &from[span.start + first.index() - area.first().index()..][..span.len()];
                    let pairs = to[span].iter_mut().zip(from.iter().map(|&index| usize::from(index)));
                    if takes_all {
                        pairs.for_each(|(to, index)| *to = (offset + index) as _);
                    } else {
                        pairs.filter(|(_, index)| taken[*index]).for_each(|(to, index)| *to = (offset + index) as _);
                    }
                });
            }
        }));
        result
    }

    /// The one value that every cell holds, if there is one.
    pub fn as_uniform(&self) -> Option<Value> {
        let first = self.get(Cell::default());
        let same = with_indices!(&self.indices, cells => {
            cells[1..] == cells[..CHUNK_CELLS - 1]
                || cells.iter().all(|&index| self.palette[usize::from(index)] == first)
        });
        same.then_some(first)
    }

    /// Sorts the palette, drops its unused and repeated values, and narrows the indices if they fit.
    pub fn normalise(&mut self) {
        let mut used = vec![false; self.palette.len().max(NARROW_ENTRIES)];
        with_indices!(&self.indices, cells => {
            let rows = cells.as_chunks::<CHUNK_SIDE>().0;
            let fresh = rows.windows(2).filter(|pair| pair[0] != pair[1]).map(|pair| &pair[1]);
            for row in fresh.chain(&rows[..1]) {
                row.iter().for_each(|&index| used[usize::from(index)] = true);
            }
        });
        let values = self.palette.iter().zip(used).filter(|(_, used)| *used);
        let mut palette: Vec<Value> = values.map(|(&value, _)| value).collect();
        palette.sort_unstable();
        palette.dedup();
        palette.shrink_to_fit();
        let fits = (palette.len() <= NARROW_ENTRIES) == matches!(self.indices, Indices::Narrow(_));
        if palette != self.palette || !fits {
            let position = |value| palette.binary_search(value).unwrap_or_default() as u16;
            let moved: Vec<u16> = self.palette.iter().map(position).collect();
            self.indices = self.indices.mapped(palette.len(), |index| moved[index].into());
            self.palette = palette;
        }
    }

    /// Bytes held on the heap.
    pub fn heap_bytes(&self) -> usize {
        let indices = with_indices!(&self.indices, cells => size_of_val(&**cells));
        indices + self.palette.capacity() * size_of::<Value>()
    }

    /// An index that stands for `value`, added if need be.
    #[inline]
    fn index_of(&mut self, value: Value) -> usize {
        // Searching only the start keeps a write quick in a wide palette, which tolerates repeats.
        let searched = &self.palette[..self.palette.len().min(NARROW_ENTRIES)];
        searched.iter().position(|&known| known == value).unwrap_or_else(|| self.add(value))
    }

    #[cold]
    fn add(&mut self, value: Value) -> usize {
        if self.palette.len() == self.indices.capacity() {
            self.normalise();
            // With little room won, narrow indices would need tidying again a few writes later.
            if self.palette.len() > NARROW_ENTRIES * 3 / 4 {
                self.indices = self.indices.mapped(WIDE_ENTRIES, |index| index);
            }
        }
        self.palette.push(value);
        self.palette.len() - 1
    }
}

/// Equal when every cell holds the same value, whatever the palettes.
impl PartialEq for Dense {
    fn eq(&self, other: &Self) -> bool {
        (self.palette == other.palette && self.indices == other.indices)
            || (0..CHUNK_CELLS).map(Cell::from_index).all(|cell| self.get(cell) == other.get(cell))
    }
}

impl Eq for Dense {}

impl core::fmt::Debug for Dense {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.debug_struct("Dense").field("palette", &self.palette).finish_non_exhaustive()
    }
}
