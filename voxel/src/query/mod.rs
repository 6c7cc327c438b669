//! The queries, each written once over [`Walk`], for anything that holds voxels.

mod copy;
mod filter;
mod nearest;
mod ray;
mod request;
mod walk;

use alloc::collections::BTreeMap;
use alloc::vec::Vec;
use core::convert::Infallible;
use core::ops::ControlFlow;

use crate::{Layout, Pos, Value, VoxelBox};
pub(crate) use copy::copy;
pub use filter::Filter;
pub use ray::{MAX_RAY_REACH, Ray, RayError, RayHit};
pub use request::{Answer, Query};
use walk::Goal;
pub(crate) use walk::Need;
pub use walk::Walk;

/// Anything that holds voxels. Implement [`walk`](Self::walk), and every query comes with it.
///
/// Space that a source leaves out, such as all that is outside a chunk, matches no filter. Space
/// that it calls unknown fails any query whose answer depends on it.
///
/// ```
/// use voxhold_voxel::{Filter, Pos, VoxelBox, Voxels, Walk};
///
/// struct Flatland;
///
/// impl Voxels for Flatland {
///     type Error = core::convert::Infallible;
///
///     fn walk(&self, walk: &mut Walk<'_>) -> Result<(), Self::Error> {
///         let (mut ground, mut sky) = (walk.area(), walk.area());
///         (ground.max.y, sky.min.y) = (0, 0);
///         walk.uniform(ground, 1);
///         walk.uniform(sky, 0);
///         Ok(())
///     }
/// }
///
/// let floor = Flatland.nearest(Pos::new(3, 900, 4), 1000, Filter::NonZero)?;
/// assert_eq!(floor.unwrap().at, Pos::new(3, -1, 4));
/// # Ok::<(), voxhold_voxel::QueryError>(())
/// ```
pub trait Voxels {
    /// Why the voxels might not be readable.
    type Error;

    /// Tells `walk` what is in [`Walk::area`], in any order, and no voxel twice.
    fn walk(&self, walk: &mut Walk<'_>) -> Result<(), Self::Error>;

    /// The value at one position, or `None` if the source leaves it out.
    fn voxel(&self, at: Pos) -> Result<Option<Value>, QueryError<Self::Error>> {
        let mut found = None;
        self.tally(VoxelBox::at(at), Filter::Any, |value, _| found = Some(value))?;
        Ok(found)
    }

    /// Whether any voxel of `area` matches. One known match settles it, whatever else is unknown.
    fn any(&self, area: VoxelBox, filter: Filter) -> Result<bool, QueryError<Self::Error>> {
        let mut found = false;
        let walked = Walk::run(self, area, filter, Goal::Any(&mut found));
        if found { Ok(true) } else { walked.map(|()| false) }
    }

    /// How many voxels of `area` match.
    fn count(&self, area: VoxelBox, filter: Filter) -> Result<u128, QueryError<Self::Error>> {
        let mut count = 0;
        Walk::run(self, area, filter, Goal::Count(&mut count))?;
        if count == u128::MAX { Err(QueryError::TooLarge) } else { Ok(count) }
    }

    /// How many voxels of `area` hold each matching value. Leaves out counts of zero.
    fn histogram(
        &self,
        area: VoxelBox,
        filter: Filter,
    ) -> Result<BTreeMap<Value, u128>, QueryError<Self::Error>> {
        let mut counts = BTreeMap::new();
        self.tally(area, filter, |value, voxels| {
            counts.entry(value).and_modify(|sum: &mut u128| *sum += voxels).or_insert(voxels);
        })?;
        Ok(counts)
    }

    /// A histogram that allocates nothing: calls `add` with values and numbers of voxels, to be
    /// summed. A value may come more than once, and the sum of all fits a `u128`.
    fn tally(
        &self,
        area: VoxelBox,
        filter: Filter,
        mut add: impl FnMut(Value, u128),
    ) -> Result<(), QueryError<Self::Error>> {
        let mut total = 0u128;
        let mut add = |value, voxels| {
            total = total.saturating_add(voxels);
            if total != u128::MAX {
                add(value, voxels);
            }
        };
        Walk::run(self, area, filter, Goal::Counts(&mut add))?;
        if total == u128::MAX { Err(QueryError::TooLarge) } else { Ok(()) }
    }

    /// Up to `limit` matching voxels of `area`, sorted by position. If there are more, which of
    /// them come is up to the source.
    fn hits(
        &self,
        area: VoxelBox,
        filter: Filter,
        limit: usize,
    ) -> Result<Hits, QueryError<Self::Error>> {
        let mut found = Vec::new();
        let more = self.each_hit(area, filter, limit, |hit| found.push(hit))?;
        found.sort_unstable();
        Ok(Hits { found, more })
    }

    /// A hit list that allocates nothing: calls `each` with up to `limit` matching voxels, and says
    /// whether there are more.
    fn each_hit(
        &self,
        area: VoxelBox,
        filter: Filter,
        mut limit: usize,
        mut each: impl FnMut(Hit),
    ) -> Result<bool, QueryError<Self::Error>> {
        let stopped = self.regions(area, filter, |region, value| {
            let Some(value) = value else {
                return ControlFlow::Break(Err(QueryError::Unknown(region.min)));
            };
            for at in region.iter() {
                let Some(left) = limit.checked_sub(1) else { return ControlFlow::Break(Ok(true)) };
                limit = left;
                each(Hit { at, value });
            }
            ControlFlow::Continue(())
        });
        stopped.map_err(QueryError::Source)?.unwrap_or(Ok(false))
    }

    /// Copies `area` into `out`, which has one cell for each voxel. What the source leaves out
    /// stays as it was.
    fn copy_to<T: Copy + TryFrom<Value>>(
        &self,
        area: VoxelBox,
        layout: Layout,
        out: &mut [T],
    ) -> Result<(), QueryError<Self::Error>> {
        copy(self, area, layout, out, &mut |value| value.try_into().ok())
    }

    /// Calls `visit` with disjoint boxes of one matching value each, and with `None` for unknown
    /// boxes. Gives what it breaks with, if it does.
    fn regions<B>(
        &self,
        area: VoxelBox,
        filter: Filter,
        mut visit: impl FnMut(VoxelBox, Option<Value>) -> ControlFlow<B>,
    ) -> Result<Option<B>, Self::Error> {
        let mut outcome = None;
        let mut stops = |region, value| {
            outcome = visit(region, value).break_value();
            outcome.is_some()
        };
        Walk::new(area, filter, Goal::Regions(&mut stops)).over(self)?;
        Ok(outcome)
    }

    /// The matching voxel closest to `centre`, at most `radius` away in a straight line. Ties go to
    /// the lowest x, then y, then z. Asks the source for near space first.
    fn nearest(
        &self,
        centre: Pos,
        radius: u64,
        filter: Filter,
    ) -> Result<Option<Hit>, QueryError<Self::Error>> {
        nearest::search(self, centre, radius, filter)
    }

    /// The first matching voxel that `ray` passes through. Asks the source for nothing past it.
    fn cast(&self, ray: Ray, filter: Filter) -> Result<Option<RayHit>, QueryError<Self::Error>> {
        ray::cast(self, ray, filter)
    }
}

/// A voxel that a query found. Ordered by position.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Hit {
    /// Where it is.
    pub at: Pos,
    /// What it holds.
    pub value: Value,
}

/// The answer of [`Voxels::hits`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Hits {
    /// The voxels, sorted by x, then y, then z.
    pub found: Vec<Hit>,
    /// Whether the limit left some out.
    pub more: bool,
}

/// Why a query has no answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum QueryError<E = Infallible> {
    /// The answer depends on space that isn't loaded, such as this voxel.
    #[error("the answer depends on voxels that aren't loaded, such as {0}")]
    Unknown(Pos),
    /// The count doesn't fit a `u128`.
    #[error("the box holds too many voxels to count in 128 bits. Split the box.")]
    TooLarge,
    /// The buffer's length isn't the box's volume, or the layout can't hold the box.
    #[error(
        "the buffer must have one cell for each voxel; Morton order also needs a power-of-two cube"
    )]
    WrongBuffer,
    /// This value doesn't fit the buffer's cells.
    #[error("the value {0} doesn't fit the buffer's cells")]
    TooWide(Value),
    /// The numbers of a [`Query::Ray`] don't make a ray.
    #[error(transparent)]
    Ray(RayError),
    /// The source failed.
    #[error(transparent)]
    Source(E),
}
