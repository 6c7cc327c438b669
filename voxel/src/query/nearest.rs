//! Finds the closest match by walking ever larger shells of chunks, until none can hold a closer one.

use super::walk::Goal;
use super::{Filter, Hit, QueryError, Voxels, Walk};
use crate::{CHUNK_SIDE, Point, Pos, Value, VoxelBox};

/// Spans any world, and keeps the sum of three squares inside a `u128`.
const MAX_RADIUS: u64 = 1 << 60;
/// A match this close is common, and spares walking the rest of the centre's chunk.
const FIRST_RADIUS: i64 = 4;

/// The best voxel so far. An unknown one competes too, since it might match.
pub struct Search {
    centre: Pos,
    /// The squared distance of the best voxel, or the squared radius.
    limit: u128,
    best: Option<(Pos, Option<Value>)>,
}

pub fn search<V: Voxels + ?Sized>(
    source: &V,
    centre: Pos,
    radius: u64,
    filter: Filter,
) -> Result<Option<Hit>, QueryError<V::Error>> {
    let mut search =
        Search { centre, limit: u128::from(radius.min(MAX_RADIUS)).pow(2), best: None };
    let walk = |search: &mut Search, area: VoxelBox| {
        let Some(area) = area.intersection(search.bounds()) else { return Ok(()) };
        Walk::new(area, filter, Goal::Nearest(search)).over(source).map_err(QueryError::Source)
    };
    let mut seen = VoxelBox::at(centre).grown(FIRST_RADIUS);
    walk(&mut search, seen)?;
    if !seen.encloses(search.bounds()) {
        seen = centre.chunk().voxels();
        walk(&mut search, seen)?;
    }
    while !seen.encloses(search.bounds()) {
        // Shells thicken with distance, so that crossing vast empty space takes few of them.
        let thickness = (seen.size()[0] / 8).next_multiple_of(CHUNK_SIDE as u64).max(32);
        let next = seen.grown(thickness as i64);
        next.around(seen).try_for_each(|slab| walk(&mut search, slab))?;
        seen = next;
    }
    let hit = |(at, value): (Pos, Option<Value>)| {
        value.map(|value| Hit { at, value }).ok_or(QueryError::Unknown(at))
    };
    search.best.map(hit).transpose()
}

impl Search {
    /// Whether a voxel of `area` could beat the best.
    #[inline]
    pub fn reaches(&self, area: VoxelBox) -> bool {
        self.closest(area).0 <= self.limit
    }

    #[inline]
    pub fn offer(&mut self, area: VoxelBox, value: Option<Value>) {
        let (distance, at) = self.closest(area);
        if distance < self.limit
            || distance == self.limit && self.best.is_none_or(|best| at < best.0)
        {
            (self.limit, self.best) = (distance, Some((at, value)));
        }
    }

    /// A box around every voxel that could beat the best.
    #[inline]
    fn bounds(&self) -> VoxelBox {
        VoxelBox::at(self.centre).grown(self.limit.isqrt() as i64)
    }

    /// The squared distance to the closest voxel of a box inside the bounds, and that voxel.
    #[inline]
    fn closest(&self, area: VoxelBox) -> (u128, Pos) {
        let at = self.centre.zip(area.min, i64::max).zip(area.max, |axis, max| axis.min(max - 1));
        let offset = at.zip(self.centre, i64::wrapping_sub).to_array();
        (offset.iter().map(|axis| u128::from(axis.unsigned_abs()).pow(2)).sum(), at)
    }
}
