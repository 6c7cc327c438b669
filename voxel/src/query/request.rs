//! Queries and their answers as values, so that they can be sent elsewhere and run there.

use alloc::collections::BTreeMap;
use alloc::vec::Vec;

use super::{Filter, Hit, Hits, QueryError, Ray, RayHit, Voxels};
use crate::{Clip, Pos, Value, VoxelBox};

/// A call to one of the methods of [`Voxels`], with the same meaning.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs, reason = "the fields are the method's parameters")]
pub enum Query {
    /// [`Voxels::any`].
    Any { area: VoxelBox, filter: Filter },
    /// [`Voxels::count`].
    Count { area: VoxelBox, filter: Filter },
    /// [`Voxels::histogram`].
    Histogram { area: VoxelBox, filter: Filter },
    /// [`Voxels::hits`].
    Hits { area: VoxelBox, filter: Filter, limit: usize },
    /// [`Clip::copy`].
    Copy { area: VoxelBox },
    /// [`Voxels::nearest`].
    Nearest { centre: Pos, radius: u64, filter: Filter },
    /// [`Voxels::cast`], of the ray that [`Ray::from_voxel`] makes.
    Ray { voxel: Pos, offset: [f64; 3], direction: [f64; 3], reach: f64, filter: Filter },
}

/// The result of the [`Query`] of the same name.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs, reason = "each holds what its method returns")]
pub enum Answer {
    Any(bool),
    Count(u128),
    Histogram(BTreeMap<Value, u128>),
    Hits(Hits),
    Copy(Clip),
    Nearest(Option<Hit>),
    Ray(Option<RayHit>),
}

impl Query {
    /// Asks `source`.
    pub fn run<V: Voxels + ?Sized>(&self, source: &V) -> Result<Answer, QueryError<V::Error>> {
        Ok(match *self {
            Self::Any { area, filter } => Answer::Any(source.any(area, filter)?),
            Self::Count { area, filter } => Answer::Count(source.count(area, filter)?),
            Self::Histogram { area, filter } => Answer::Histogram(source.histogram(area, filter)?),
            Self::Hits { area, filter, limit } => Answer::Hits(source.hits(area, filter, limit)?),
            Self::Copy { area } => Answer::Copy(Clip::copy(source, area)?),
            Self::Nearest { centre, radius, filter } => {
                Answer::Nearest(source.nearest(centre, radius, filter)?)
            }
            Self::Ray { voxel, offset, direction, reach, filter } => {
                let ray =
                    Ray::from_voxel(voxel, offset, direction, reach).map_err(QueryError::Ray)?;
                Answer::Ray(source.cast(ray, filter)?)
            }
        })
    }
}

impl Answer {
    /// Every value that the answer holds, so that whoever passes it on can explain them.
    pub fn values(&self) -> Vec<Value> {
        match self {
            Self::Any(_) | Self::Count(_) => Vec::new(),
            Self::Histogram(counts) => counts.keys().copied().collect(),
            Self::Hits(hits) => hits.found.iter().map(|hit| hit.value).collect(),
            Self::Copy(clip) => clip.palette().to_vec(),
            Self::Nearest(hit) => hit.iter().map(|hit| hit.value).collect(),
            Self::Ray(hit) => hit.iter().map(|hit| hit.value).collect(),
        }
    }
}
