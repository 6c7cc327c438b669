//! The traversal that all queries share: a source describes its voxels, and the walk clips them,
//! filters them, moves them to the query's coordinates and says when it has seen enough.

use core::mem;
use core::ops::ControlFlow;

use super::copy::Target;
use super::nearest::Search;
use super::ray::Cast;
use super::{Filter, QueryError, Voxels};
use crate::{ChunkBox, ChunkPos, OuterTree, Pos, Value, VoxelBox};

/// A query in progress, to which a source reports in its own coordinates.
///
/// Whatever is reported outside [`area`](Self::area), or after the query has its answer, is ignored.
pub struct Walk<'a> {
    area: VoxelBox,
    /// Where the source's origin is, in the query's coordinates.
    origin: Pos,
    filter: Filter,
    goal: Goal<'a>,
    unknown: Option<Pos>,
    done: bool,
}

pub enum Goal<'a> {
    Any(&'a mut bool),
    Count(&'a mut u128),
    Counts(&'a mut dyn FnMut(Value, u128)),
    /// Gives whether to stop.
    Regions(&'a mut dyn FnMut(VoxelBox, Option<Value>) -> bool),
    Copy(&'a mut dyn Target),
    Nearest(&'a mut Search),
    Ray(&'a mut Cast),
}

/// The least that a source can report and still serve the query.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Need {
    /// How many voxels match, through [`Walk::add`] with any value.
    Count,
    /// How many voxels hold each matching value, through [`Walk::add`].
    Counts,
    /// Where the matching voxels are.
    Regions,
    /// A few voxels of the walk's own choosing, through [`Walk::cells`].
    Points,
}

impl<'a> Walk<'a> {
    /// The box to describe.
    #[inline]
    pub fn area(&self) -> VoxelBox {
        self.area
    }

    /// What the query looks for. A source may skip whatever it knows can't match.
    #[inline]
    pub fn filter(&self) -> Filter {
        self.filter
    }

    /// Whether the query has its answer, so that the source may return.
    #[inline]
    pub fn is_done(&self) -> bool {
        self.done
    }

    /// Whether anything in `area` could still change the answer. Ask before costly loading.
    #[inline]
    pub fn wants(&self, area: VoxelBox) -> bool {
        self.clipped(area).is_some_and(|area| match &self.goal {
            Goal::Nearest(search) => search.reaches(area.shifted(self.origin)),
            Goal::Ray(cast) => cast.passage(area.shifted(self.origin)).is_some(),
            _ => true,
        })
    }

    /// Reports that every voxel of `area` holds `value`.
    #[inline]
    pub fn uniform(&mut self, area: VoxelBox, value: Value) {
        if self.filter.matches(value)
            && let Some(area) = self.clipped(area)
        {
            self.found(area, Some(value));
        }
    }

    /// Reports that the source can't know what `area` holds.
    pub fn unknown(&mut self, area: VoxelBox) {
        if let Some(area) = self.clipped(area) {
            self.found(area, None);
        }
    }

    /// Reports `area` through a function that reads any one of its voxels, or `None` if unknown.
    pub fn cells(&mut self, area: VoxelBox, get: impl Fn(Pos) -> Option<Value>) {
        let Some(area) = self.clipped(area) else { return };
        let (origin, filter) = (self.origin, self.filter);
        if let Goal::Ray(cast) = &mut self.goal {
            return cast.march(area.shifted(origin), origin, filter, get);
        }
        for start in VoxelBox::new(area.min, Pos { x: area.min.x + 1, ..area.max }).iter() {
            let mut run = VoxelBox::at(start);
            if self.done {
                return;
            }
            if !self.wants(VoxelBox::new(start, Pos { x: area.max.x, ..run.max })) {
                continue;
            }
            let mut value = get(start);
            while run.min.x < area.max.x {
                let mut next = value;
                run.max.x = (run.min.x + 1..area.max.x)
                    .find(|&x| {
                        next = get(Pos { x, ..start });
                        next != value
                    })
                    .unwrap_or(area.max.x);
                if value.is_none_or(|value| filter.matches(value)) {
                    self.found(run, value);
                }
                (run.min.x, value) = (run.max.x, next);
            }
        }
    }

    /// Reports all that `part` holds, with its origin at `origin`.
    pub fn part<V: Voxels + ?Sized>(&mut self, origin: Pos, part: &V) -> Result<(), V::Error> {
        let outer = (self.area, self.origin);
        (self.area, self.origin) = (self.area.relative_to(origin), self.origin + origin);
        let walked = self.over(part);
        (self.area, self.origin) = outer;
        walked
    }

    /// Calls `describe` with the walk narrowed to `area`, if anything there is wanted.
    #[inline]
    pub fn within<E>(
        &mut self,
        area: VoxelBox,
        describe: impl FnOnce(&mut Self) -> Result<(), E>,
    ) -> Result<(), E> {
        let Some(area) = self.clipped(area).filter(|&area| self.wants(area)) else { return Ok(()) };
        let outer = mem::replace(&mut self.area, area);
        let walked = describe(self);
        self.area = outer;
        walked
    }

    /// Calls `describe` for each wanted chunk, with the walk narrowed to it.
    pub fn chunks<E>(
        &mut self,
        mut describe: impl FnMut(&mut Self, ChunkPos) -> Result<(), E>,
    ) -> Result<(), E> {
        for chunk in self.area.chunks().iter() {
            self.within(chunk.voxels(), |walk| describe(walk, chunk))?;
            if self.done {
                break;
            }
        }
        Ok(())
    }

    /// Calls `describe` for each wanted region of `tree`, with the walk narrowed to it.
    pub fn tree<T: Clone + Eq, E>(
        &mut self,
        tree: &OuterTree<T>,
        mut describe: impl FnMut(&mut Self, ChunkBox, Option<&T>) -> Result<(), E>,
    ) -> Result<(), E> {
        let flow = tree.visit(self.area.chunks(), |chunks, value| {
            let walked = self.within(chunks.voxels(), |walk| describe(walk, chunks, value));
            self.flow(walked)
        });
        flow.break_value().unwrap_or(Ok(()))
    }

    pub(super) fn new(area: VoxelBox, filter: Filter, goal: Goal<'a>) -> Self {
        Self { area, origin: Pos::default(), filter, goal, unknown: None, done: area.is_empty() }
    }

    /// Walks `source` for a goal that only counts.
    pub(super) fn run<V: Voxels + ?Sized>(
        source: &V,
        area: VoxelBox,
        filter: Filter,
        goal: Goal<'a>,
    ) -> Result<(), QueryError<V::Error>> {
        let mut walk = Self::new(area, filter, goal);
        walk.over(source).map_err(QueryError::Source)?;
        walk.unknown.map_or(Ok(()), |at| Err(QueryError::Unknown(at)))
    }

    #[inline]
    pub(super) fn over<V: Voxels + ?Sized>(&mut self, source: &V) -> Result<(), V::Error> {
        if self.done { Ok(()) } else { source.walk(self) }
    }

    /// Breaks on an error, or once the query has its answer.
    #[inline]
    pub(crate) fn flow<E>(&self, walked: Result<(), E>) -> ControlFlow<Result<(), E>> {
        if self.done || walked.is_err() {
            ControlFlow::Break(walked)
        } else {
            ControlFlow::Continue(())
        }
    }

    #[inline]
    pub(crate) fn need(&self) -> Need {
        match self.goal {
            Goal::Any(_) | Goal::Count(_) => Need::Count,
            Goal::Counts(_) => Need::Counts,
            Goal::Regions(_) | Goal::Copy(_) | Goal::Nearest(_) => Need::Regions,
            Goal::Ray(_) => Need::Points,
        }
    }

    /// Reports a number of matching voxels to a query that only counts.
    #[inline]
    pub(crate) fn add(&mut self, value: Value, voxels: u128) {
        match &mut self.goal {
            _ if voxels == 0 => {}
            Goal::Any(found) => (**found, self.done) = (true, true),
            Goal::Count(count) => **count = count.saturating_add(voxels),
            Goal::Counts(add) => add(value, voxels),
            _ => unreachable!("only queries that count take counts"),
        }
    }

    /// Whether the query takes [rows](Self::row) of indices into this palette of up to 256 values.
    pub(crate) fn takes_rows(&mut self, palette: &mut dyn Iterator<Item = Value>) -> bool {
        match &mut self.goal {
            Goal::Copy(target) => target.palette(palette),
            _ => false,
        }
    }

    /// Reports palette indices along x, all inside the area.
    #[inline]
    pub(crate) fn row(&mut self, at: Pos, indices: &[u8]) {
        if let Goal::Copy(target) = &mut self.goal {
            target.row(at + self.origin, indices);
        }
    }

    /// Reports a box inside the area that is unknown or matches.
    #[inline]
    pub(crate) fn found(&mut self, area: VoxelBox, value: Option<Value>) {
        let area = area.shifted(self.origin);
        match (&mut self.goal, value) {
            _ if self.done => {}
            (Goal::Regions(stops), _) => self.done = stops(area, value),
            (Goal::Copy(target), _) => self.done = target.region(area, value),
            (Goal::Nearest(search), _) => search.offer(area, value),
            (Goal::Ray(cast), _) => cast.offer(area, value),
            (_, Some(value)) => self.add(value, area.volume()),
            (goal, None) => {
                self.done = !matches!(goal, Goal::Any(_));
                self.unknown.get_or_insert(area.min);
            }
        }
    }

    #[inline]
    fn clipped(&self, area: VoxelBox) -> Option<VoxelBox> {
        area.intersection(self.area).filter(|_| !self.done)
    }
}
