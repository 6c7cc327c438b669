//! Sets of chunks across the levels of detail, and how the chunks of different levels overlap.

use alloc::collections::BTreeMap;

use crate::{ChunkSet, Region};

/// Chunks of any levels, as a mask for each region.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Cover(BTreeMap<Region, u64>);

/// Tells which chunks share space with those of a [`Cover`].
#[derive(Debug)]
pub struct Overlap {
    cover: Cover,
    above: Cover,
}

impl Cover {
    /// Adds these chunks.
    pub fn add(&mut self, chunks: ChunkSet) {
        if chunks.mask != 0 {
            *self.0.entry(chunks.region).or_default() |= chunks.mask;
        }
    }

    /// The mask of the chunks in `region`.
    pub fn mask(&self, region: Region) -> u64 {
        self.0.get(&region).copied().unwrap_or(0)
    }

    /// The chunks, a region at a time and the finest first.
    pub fn into_sets(self) -> impl Iterator<Item = ChunkSet> {
        self.0.into_iter().map(|(region, mask)| region.set(mask))
    }

    /// Leaves out each chunk that finer ones fill completely.
    pub fn without_filled(self) -> Self {
        let filled = self.raised(self.top_level(), |octet, children| octet == children);
        self.into_sets().map(|it| it.region.set(it.mask & !filled.mask(it.region))).collect()
    }

    /// The finest chunks that fill the same space with no overlap.
    pub fn finest(self) -> Self {
        let needed = self.without_filled();
        let sets = needed.0.iter().map(|(region, &mask)| region.set(mask));
        sets.map(|it| it.region.set(it.mask & !needed.under(it))).collect()
    }

    /// Prepares for questions about chunks of up to `level`.
    pub fn overlap(self, level: u8) -> Overlap {
        Overlap { above: self.raised(level, |_, children| children != 0), cover: self }
    }

    fn top_level(&self) -> u8 {
        self.0.last_key_value().map_or(0, |(region, _)| region.level())
    }

    /// The chunks up to level `top` whose children `count`, given the mask of all eight and of
    /// those that are here or were counted themselves.
    fn raised(&self, top: u8, count: impl Fn(u64, u64) -> bool) -> Self {
        let (mut rest, mut raised) = (self.clone(), Self::default());
        while let Some((region, mask)) = rest.0.pop_first().filter(|(it, _)| it.level() < top) {
            for first in [0, 2, 8, 10, 32, 34, 40, 42] {
                let parent = region.lod(first).parent();
                let octet = ChunkSet::children(parent).mask;
                if count(octet, mask & octet) {
                    rest.add(parent.into());
                    raised.add(parent.into());
                }
            }
        }
        raised
    }

    /// The mask of those of `chunks` that have an ancestor here.
    fn under(&self, chunks: ChunkSet) -> u64 {
        let mut under = 0;
        for level in chunks.region.level() + 1..=self.top_level() {
            let ancestor = |index| ChunkSet::from(chunks.region.lod(index).ancestor(level));
            if let here @ 1.. = self.mask(ancestor(0).region) {
                let found = chunks.indices().filter(|&index| ancestor(index).mask & here != 0);
                under = found.fold(under, |under, index| under | 1 << index);
            }
        }
        under
    }
}

impl Overlap {
    /// The mask of those of `chunks` that are in the cover, inside one of its chunks or around one.
    pub fn of(&self, chunks: ChunkSet) -> u64 {
        let Self { cover, above } = self;
        chunks.mask & (cover.mask(chunks.region) | above.mask(chunks.region) | cover.under(chunks))
    }
}

impl FromIterator<ChunkSet> for Cover {
    fn from_iter<I: IntoIterator<Item = ChunkSet>>(sets: I) -> Self {
        let mut cover = Self::default();
        sets.into_iter().for_each(|chunks| cover.add(chunks));
        cover
    }
}
