//! A set of voxels as runs along z, so that its memory follows what it holds and not how far apart.

use std::collections::BTreeMap;

use voxhold_voxel::{Pos, VoxelBox};

/// A set of voxels, ordered by x, then y, then z.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SparseSet {
    /// Each run's first voxel, and the z just past it. Runs never touch.
    runs: BTreeMap<Pos, i64>,
    len: u64,
}

/// Voxels in a row along z.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Run {
    /// The one with the lowest z.
    pub first: Pos,
    /// The z just past the last.
    pub end: i64,
}

impl SparseSet {
    /// The voxels of `area` for which `mask` is true, x fastest, then y, then z.
    pub fn from_mask(area: VoxelBox, mask: impl IntoIterator<Item = bool>) -> Self {
        area.iter().zip(mask).filter_map(|(at, is_set)| is_set.then_some(at)).collect()
    }

    /// How many voxels there are.
    pub fn len(&self) -> u64 {
        self.len
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Whether the set has this voxel.
    pub fn contains(&self, at: Pos) -> bool {
        self.run_from_or_before(at).is_some_and(|run| at.z < run.end)
    }

    /// Adds a run's voxels.
    pub fn insert(&mut self, mut run: Run) {
        if run.is_empty() {
            return;
        }
        while let Some(other) = self.run_from_or_before(Pos { z: run.end, ..run.first })
            && other.end >= run.first.z
        {
            self.take(other);
            (run.first.z, run.end) = (run.first.z.min(other.first.z), run.end.max(other.end));
        }
        self.put(run);
    }

    /// Removes a run's voxels.
    pub fn remove(&mut self, run: Run) {
        while !run.is_empty()
            && let Some(other) = self.run_from_or_before(Pos { z: run.end - 1, ..run.first })
            && other.end > run.first.z
        {
            self.take(other);
            self.put(Run { end: run.first.z, ..other });
            self.put(Run { first: Pos { z: run.end, ..other.first }, ..other });
        }
    }

    /// Every voxel, in order.
    pub fn iter(&self) -> impl Iterator<Item = Pos> {
        self.runs().flat_map(Run::voxels)
    }

    /// Every run, in order.
    pub fn runs(&self) -> impl DoubleEndedIterator<Item = Run> {
        self.runs.iter().map(|(&first, &end)| Run { first, end })
    }

    /// The parts of runs that are in a box, in order. It skips over what lies beside the box.
    pub fn runs_in(&self, area: VoxelBox) -> impl Iterator<Item = Run> {
        let (min, max, mut next) = (area.min, area.max, area.min);
        std::iter::from_fn(move || {
            while !area.is_empty() {
                let across = self.run_from_or_before(next).filter(|run| run.end > next.z);
                let Run { first, end } = match across {
                    Some(run) => Run { first: next, ..run },
                    None => self.runs_from(next).next().filter(|run| run.first.x < max.x)?,
                };
                if first.x >= max.x {
                    break;
                } else if first.y < min.y {
                    next = Pos { x: first.x, ..min };
                } else if first.y >= max.y {
                    next = Pos { x: first.x + 1, ..min };
                } else if first.z < min.z {
                    next = Pos { z: min.z, ..first };
                } else if first.z >= max.z {
                    next = Pos::new(first.x, first.y + 1, min.z);
                } else {
                    next = Pos { z: end, ..first };
                    return Some(Run { first, end: end.min(max.z) });
                }
            }
            None
        })
    }

    /// How many of a box's voxels the set has.
    pub fn count_in(&self, area: VoxelBox) -> u64 {
        self.runs_in(area).map(Run::len).sum()
    }

    /// The voxels of this set that `other` lacks.
    pub fn without(&self, other: &Self) -> Self {
        let mut rest = self.clone();
        self.runs().flat_map(|run| other.runs_in(run.area())).for_each(|run| rest.remove(run));
        rest
    }

    /// The runs that start at `from` or later, in order.
    pub(crate) fn runs_from(&self, from: Pos) -> impl Iterator<Item = Run> {
        self.runs.range(from..).map(|(&first, &end)| Run { first, end })
    }

    /// The runs that start before `from`, the last first.
    pub(crate) fn runs_before(&self, from: Pos) -> impl Iterator<Item = Run> {
        self.runs.range(..from).rev().map(|(&first, &end)| Run { first, end })
    }

    /// The last run of the row of `at` that starts no later than it.
    fn run_from_or_before(&self, at: Pos) -> Option<Run> {
        let (&first, &end) = self.runs.range(..=at).next_back()?;
        ((first.x, first.y) == (at.x, at.y)).then_some(Run { first, end })
    }

    fn put(&mut self, run: Run) {
        if !run.is_empty() {
            self.runs.insert(run.first, run.end);
            self.len += run.len();
        }
    }

    fn take(&mut self, run: Run) {
        self.runs.remove(&run.first);
        self.len -= run.len();
    }
}

/// Duplicates are merged.
impl<T: Into<Run>> FromIterator<T> for SparseSet {
    fn from_iter<I: IntoIterator<Item = T>>(parts: I) -> Self {
        let mut set = Self::default();
        parts.into_iter().for_each(|part| set.insert(part.into()));
        set
    }
}

impl Run {
    /// The rows of a box, in order.
    pub fn rows(area: VoxelBox) -> impl Iterator<Item = Self> {
        let (min, max) = (area.min, if area.is_empty() { area.min } else { area.max });
        let row = move |x, y| Self { first: Pos::new(x, y, min.z), end: max.z };
        (min.x..max.x).flat_map(move |x| (min.y..max.y).map(move |y| row(x, y)))
    }

    /// How many voxels it has.
    pub fn len(self) -> u64 {
        self.area().size()[2]
    }

    /// Whether it has none.
    pub fn is_empty(self) -> bool {
        self.end <= self.first.z
    }

    /// The same voxels as a box.
    pub fn area(self) -> VoxelBox {
        VoxelBox::new(self.first, Pos { z: self.end, ..self.first + Pos::splat(1) })
    }

    /// Its voxels, in order.
    pub fn voxels(self) -> impl Iterator<Item = Pos> {
        (self.first.z..self.end).map(move |z| Pos { z, ..self.first })
    }
}

impl From<Pos> for Run {
    fn from(first: Pos) -> Self {
        Self { first, end: first.z.saturating_add(1) }
    }
}
