//! Shows a world to the voxel library's queries, within a limit of work.
//!
//! Queries read through a [`Reader`], so each sees one version and holds no lock that an edit needs.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use voxhold_space::Present;
use voxhold_voxel::{
    Answer, ChunkBox, ChunkPos, Filter, MaterialId, Query, QueryError, Value, VoxelBox, Voxels,
    Walk,
};

use crate::error::Limit;
use crate::{Error, Reader, World, limits, parallel_map};

/// A query keeps the first so many chunks that it loads. Keeping all of a long scan would push out
/// the chunks that viewers use.
const KEPT_CHUNKS: usize = 4096;
/// A count shares its chunks among the cores in runs of this many.
const RUN_CHUNKS: usize = 16;

const fn query_limit(unit: &'static str, limit: usize) -> Limit {
    Limit { subject: "the query", unit, limit: limit as u64, advice: "Ask about a smaller box" }
}

const CHUNKS: Limit =
    query_limit("or more chunks to read that aren't uniform", limits::QUERY_CHUNKS);
const STEPS: Limit = query_limit("or more regions to look at", limits::QUERY_REGIONS);
const COPY: Limit = query_limit("voxels to copy", limits::COPY_VOXELS);
const VALUES: Limit = query_limit("or more distinct values", limits::HISTOGRAM_VALUES);
const HITS: Limit =
    Limit { advice: "Ask for fewer", ..query_limit("hits to list", limits::QUERY_HITS) };

/// One channel of a [`Reader`]'s box, with every query of [`Voxels`].
///
/// All queries on one view share one limit of work, [`limits::QUERY_CHUNKS`].
pub struct View<'a> {
    reader: &'a Reader<'a>,
    channel: usize,
    /// The material of the voxels to leave out.
    absent: Option<MaterialId>,
    chunks: AtomicUsize,
    steps: AtomicUsize,
}

/// A part of a box that needs no further splitting.
#[derive(Clone, Copy)]
enum Part {
    Absent,
    Uniform(ChunkBox, Value),
    Mixed(ChunkPos),
}

impl World {
    /// Answers `query` about one channel, and gives the version that the answer holds for.
    pub fn query(&self, channel: u8, query: &Query) -> Result<(Answer, u64), Error> {
        let reader = self.reader(self.reach(query)?.chunks());
        let view = reader.channel(channel)?;
        let answer = match *query {
            Query::Count { area, filter } => {
                let counts = view.in_parallel(area, |part| view.count(part, filter))?;
                Answer::Count(counts.into_iter().sum())
            }
            Query::Histogram { area, filter } => {
                Answer::Histogram(view.histogram_in_parallel(area, filter)?)
            }
            // A copy has a cell for every voxel, and a missing one must not turn into air.
            Query::Copy { .. } => query.run(&View { absent: None, ..view })?,
            _ => query.run(&view)?,
        };
        Ok((answer, reader.version()))
    }

    /// Checks a query, and gives a box that holds all that it may read.
    fn reach(&self, query: &Query) -> Result<VoxelBox, Error> {
        let area = match *query {
            Query::Any { area, .. } => area,
            Query::Count { area, .. } | Query::Histogram { area, .. }
                if area.volume() == u128::MAX =>
            {
                return Err(QueryError::TooLarge.into());
            }
            Query::Count { area, .. } | Query::Histogram { area, .. } => area,
            Query::Hits { area, limit, .. } => HITS.check(limit).map(|()| area)?,
            Query::Copy { area } => COPY.check(area.volume()).map(|()| area)?,
            Query::Nearest { centre, radius, .. } => {
                self.check_inside(VoxelBox::at(centre))?;
                return Ok(VoxelBox::at(centre).grown(radius.try_into().unwrap_or(i64::MAX)));
            }
            Query::Ray { .. } => VoxelBox::WORLD,
        };
        self.check_inside(area).map(|()| area)
    }
}

impl<'a> Reader<'a> {
    /// The channel with this index, for querying. It leaves out what is outside the reader's box,
    /// and what a sparse world lacks.
    pub fn channel(&'a self, index: u8) -> Result<View<'a>, Error> {
        self.world().info.channel(index)?;
        let absent = self.world().absent();
        Ok(View { reader: self, channel: index.into(), absent, chunks: 0.into(), steps: 0.into() })
    }
}

impl Voxels for View<'_> {
    type Error = Error;

    fn walk(&self, walk: &mut Walk<'_>) -> Result<(), Error> {
        let inside = self.reader.area().voxels().intersection(VoxelBox::WORLD);
        walk.within(inside.unwrap_or_default(), |walk| self.describe(walk))
    }
}

impl View<'_> {
    fn describe(&self, walk: &mut Walk<'_>) -> Result<(), Error> {
        let area = walk.area().chunks();
        match self.classify(area)? {
            Some(Part::Absent) => {}
            Some(Part::Uniform(_, value)) => walk.uniform(walk.area(), value),
            Some(Part::Mixed(pos)) => {
                let count = self.chunks.fetch_add(1, Relaxed) + 1;
                CHUNKS.check(count)?;
                self.reader.visit(pos, count <= KEPT_CHUNKS, |chunk| {
                    let (blocks, values) = (&chunk.channels()[0], &chunk.channels()[self.channel]);
                    match self.absent {
                        Some(absent) => {
                            walk.part(pos.origin(), &Present { blocks, values, absent })
                        }
                        None => walk.part(pos.origin(), values),
                    }
                    .map_err(Error::in_chunk(pos))
                })?;
            }
            None => {
                for half in halves(area) {
                    walk.within(half.voxels(), |walk| self.describe(walk))?;
                }
            }
        }
        Ok(())
    }

    /// What `area` is, or `None` if it must be split to tell.
    fn classify(&self, area: ChunkBox) -> Result<Option<Part>, Error> {
        STEPS.check(self.steps.fetch_add(1, Relaxed) + 1)?;
        let value = match self.absent.map(|absent| (absent, self.reader.uniform_on(0, area))) {
            Some((absent, Some(block))) if block == absent.into() => return Ok(Some(Part::Absent)),
            Some((_, None)) => None,
            _ => self.reader.uniform_on(self.channel, area),
        };
        let mixed = || (area.volume() == 1).then_some(Part::Mixed(area.min));
        Ok(value.map(|value| Part::Uniform(area, value)).or_else(mixed))
    }

    /// Runs `work` on boxes that tile `area`. All of it is looked over first, so that a box past the
    /// limit is refused before any chunk is read.
    fn in_parallel<T: Send>(
        &self,
        area: VoxelBox,
        work: impl Fn(VoxelBox) -> Result<T, QueryError<Error>> + Sync,
    ) -> Result<Vec<T>, Error> {
        let (mut pending, mut runs, mut mixed) = (vec![area.chunks()], Vec::new(), 0);
        while let Some(chunks) = pending.pop() {
            match self.classify(chunks)? {
                Some(Part::Absent) => {}
                Some(Part::Uniform(chunks, _)) => runs.push(chunks),
                _ if chunks.volume() > RUN_CHUNKS as u128 => pending.extend(halves(chunks)),
                _ => {
                    let is_mixed = |&pos: &ChunkPos| {
                        self.reader.uniform_on(self.channel, ChunkBox::at(pos)).is_none()
                    };
                    mixed += chunks.iter().filter(is_mixed).count();
                    CHUNKS.check(mixed)?;
                    runs.push(chunks);
                }
            }
        }
        self.steps.store(0, Relaxed);
        Ok(parallel_map(&runs, |chunks| {
            work(chunks.voxels().intersection(area).unwrap_or_default())
        })?)
    }

    fn histogram_in_parallel(
        &self,
        area: VoxelBox,
        filter: Filter,
    ) -> Result<BTreeMap<Value, u128>, Error> {
        let total = parking_lot::Mutex::new(BTreeMap::new());
        self.in_parallel(area, |part| {
            let counts = self.histogram(part, filter)?;
            let mut total = total.lock();
            counts.into_iter().for_each(|(value, count)| *total.entry(value).or_default() += count);
            VALUES.check(total.len()).map_err(QueryError::Source)
        })?;
        Ok(total.into_inner())
    }
}

/// Cuts a box of more than one chunk in two, at the roundest coordinate that it holds. The outer
/// octree's cubes and the terrain's layers then end at a cut soonest.
fn halves(area: ChunkBox) -> [ChunkBox; 2] {
    let (min, max) = (area.min.to_array(), area.max.to_array());
    let roundness = |axis: usize| 64 - (min[axis] ^ (max[axis] - 1)).leading_zeros();
    // Y wins a tie, as it comes last.
    let axis = [0, 2, 1].into_iter().max_by_key(|&axis| roundness(axis)).unwrap_or(0);
    let cut = match roundness(axis) {
        64 => 0,
        bits => (max[axis] - 1) >> (bits - 1) << (bits - 1),
    };
    let with_cut = |mut corner: [i64; 3]| {
        corner[axis] = cut;
        ChunkPos::from(corner)
    };
    [ChunkBox::new(area.min, with_cut(max)), ChunkBox::new(with_cut(min), area.max)]
}

impl From<QueryError<Error>> for Error {
    fn from(error: QueryError<Error>) -> Self {
        match error {
            QueryError::Source(error) => error,
            other => Self::Invalid(other.to_string()),
        }
    }
}
