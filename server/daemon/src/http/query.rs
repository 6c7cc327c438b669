//! Takes queries as JSON.

use std::collections::BTreeMap;

use axum::Json;
use axum::response::{IntoResponse, Response};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use voxhold_voxel::{Answer, Filter, Hit, Pos, Query, Value, VoxelBox};
use voxhold_world::World;

use super::App;
use super::extract::{Body, InWorld, WorldPath};
use super::point::point;
use super::problem::{Problem, Problems};
use super::values::{FilterJson, JsonValue, channel_index};

/// Hits in a list, unless the query says otherwise.
pub(crate) const DEFAULT_HITS: usize = 1000;
/// How far a ray goes, unless the query says otherwise.
pub(crate) const DEFAULT_REACH: f64 = 1000.0;

/// One query. It reads `channel`, which is `block` by default.
#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
#[schema(as = Query)]
enum QueryJson<'a> {
    /// Whether any voxel of a box matches. The filter is `non_zero` by default.
    Any(#[serde(borrow)] InBox<'a>),
    /// How many voxels of a box match. The filter is `non_zero` by default.
    Count(InBox<'a>),
    /// How many voxels of a box hold each matching value. The filter is `any` by default.
    Histogram(InBox<'a>),
    /// Some matching voxels of a box. The filter is `non_zero` by default.
    Hits {
        #[serde(deserialize_with = "point")]
        min: [i64; 3],
        #[serde(deserialize_with = "point")]
        max: [i64; 3],
        filter: Option<FilterJson<'a>>,
        /// 1,000 by default, and at most 65,536.
        limit: Option<usize>,
        channel: Option<String>,
    },
    /// Every voxel of a box, in the form that `paste` takes.
    Copy {
        #[serde(deserialize_with = "point")]
        min: [i64; 3],
        #[serde(deserialize_with = "point")]
        max: [i64; 3],
        channel: Option<String>,
    },
    /// The closest matching voxel. The filter is `non_zero` by default.
    Nearest {
        #[serde(alias = "center")]
        #[serde(deserialize_with = "point")]
        centre: [i64; 3],
        radius: u64,
        filter: Option<FilterJson<'a>>,
        channel: Option<String>,
    },
    /// The first matching voxel along a ray. The filter is `non_zero` by default.
    Ray {
        /// The voxel at `x` spans from `x` to `x + 1`.
        origin: [f64; 3],
        direction: [f64; 3],
        /// 1,000 voxels by default.
        reach: Option<f64>,
        filter: Option<FilterJson<'a>>,
        channel: Option<String>,
    },
}

/// A box, whose maximum is excluded, and what to look for in it.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct InBox<'a> {
    #[serde(deserialize_with = "point")]
    min: [i64; 3],
    #[serde(deserialize_with = "point")]
    max: [i64; 3],
    #[serde(borrow)]
    filter: Option<FilterJson<'a>>,
    channel: Option<String>,
}

/// The answer to a query of the same kind. The `Voxhold-Version` header says which version it read.
#[derive(Serialize, ToSchema)]
#[serde(untagged)]
#[schema(as = Answer)]
pub(crate) enum AnswerJson<'a> {
    Any {
        any: bool,
    },
    Count {
        count: u128,
    },
    Histogram {
        counts: BTreeMap<String, u128>,
    },
    Hits {
        hits: Vec<HitJson>,
        more: bool,
    },
    /// `cells` has an index into `palette` for each voxel: x fastest, then y, then z.
    Copy {
        size: [usize; 3],
        palette: Vec<JsonValue<'static>>,
        cells: &'a [u32],
    },
    /// For `nearest` and `ray`. Null if nothing matches.
    Hit {
        hit: Option<HitJson>,
    },
}

/// A voxel that a query found.
#[derive(Serialize, ToSchema)]
#[schema(as = Hit)]
pub(crate) struct HitJson {
    at: [i64; 3],
    /// On the `block` channel.
    #[serde(skip_serializing_if = "Option::is_none")]
    block: Option<JsonValue<'static>>,
    /// On any other channel.
    #[serde(skip_serializing_if = "Option::is_none")]
    value: Option<JsonValue<'static>>,
    /// For a ray, the face that it entered by.
    #[serde(skip_serializing_if = "Option::is_none")]
    normal: Option<[i64; 3]>,
    /// For a ray, how far it went.
    #[serde(skip_serializing_if = "Option::is_none")]
    distance: Option<f64>,
}

/// Answers a query from one version of the world.
#[utoipa::path(post, path = "/v1/worlds/{world}/query", tag = "voxels", operation_id = "query",
    params(WorldPath), request_body = QueryJson, responses(
    (status = OK, description = "The answer.", body = AnswerJson,
        headers(("Voxhold-Version" = u64, description = "The version that was read."))), Problems))]
pub(super) async fn post(
    state: App,
    InWorld(world): InWorld,
    body: Body,
) -> Result<Response, Problem> {
    let answer = state.queries.run(move || {
        let (channel, query) = body.parse::<QueryJson>()?.resolve(&world)?;
        let (answer, version) = world.query(channel, &query)?;
        let answer =
            AnswerJson::new(&answer, channel, |value| JsonValue::show(&world, channel, value));
        Ok(([("voxhold-version", version)], Json(answer)).into_response())
    });
    answer.await
}

impl QueryJson<'_> {
    fn resolve(self, world: &World) -> Result<(u8, Query), Problem> {
        let (Self::Any(InBox { channel, .. })
        | Self::Count(InBox { channel, .. })
        | Self::Histogram(InBox { channel, .. })
        | Self::Hits { channel, .. }
        | Self::Copy { channel, .. }
        | Self::Nearest { channel, .. }
        | Self::Ray { channel, .. }) = &self;
        let channel = channel_index(world, channel.as_deref())?;
        let non_zero = |filter| FilterJson::resolve(filter, Filter::NonZero, world, channel);
        let area = |min: [i64; 3], max: [i64; 3]| VoxelBox::new(min.into(), max.into());
        let query = match self {
            Self::Any(InBox { min, max, filter, .. }) => {
                Query::Any { area: area(min, max), filter: non_zero(filter)? }
            }
            Self::Count(InBox { min, max, filter, .. }) => {
                Query::Count { area: area(min, max), filter: non_zero(filter)? }
            }
            Self::Histogram(InBox { min, max, filter, .. }) => {
                let filter = FilterJson::resolve(filter, Filter::Any, world, channel)?;
                Query::Histogram { area: area(min, max), filter }
            }
            Self::Hits { min, max, filter, limit, .. } => {
                let limit = limit.unwrap_or(DEFAULT_HITS);
                Query::Hits { area: area(min, max), filter: non_zero(filter)?, limit }
            }
            Self::Copy { min, max, .. } => Query::Copy { area: area(min, max) },
            Self::Nearest { centre, radius, filter, .. } => {
                Query::Nearest { centre: centre.into(), radius, filter: non_zero(filter)? }
            }
            Self::Ray { origin, direction, reach, filter, .. } => {
                let (voxel, reach) = (Pos::default(), reach.unwrap_or(DEFAULT_REACH));
                Query::Ray { voxel, offset: origin, direction, reach, filter: non_zero(filter)? }
            }
        };
        Ok((channel, query))
    }
}

impl<'a> AnswerJson<'a> {
    /// `show` gives the name or number of a value on `channel`.
    pub fn new(
        answer: &'a Answer,
        channel: u8,
        show: impl Fn(Value) -> JsonValue<'static>,
    ) -> Self {
        let found = |Hit { at, value }| {
            let (block, value) =
                if channel == 0 { (Some(show(value)), None) } else { (None, Some(show(value))) };
            HitJson { at: at.into(), block, value, normal: None, distance: None }
        };
        match answer {
            &Answer::Any(any) => Self::Any { any },
            &Answer::Count(count) => Self::Count { count },
            Answer::Histogram(counts) => {
                let counts = counts.iter().map(|(&value, &count)| (show(value).to_string(), count));
                Self::Histogram { counts: counts.collect() }
            }
            Answer::Hits(hits) => Self::Hits {
                hits: hits.found.iter().copied().map(found).collect(),
                more: hits.more,
            },
            Answer::Copy(clip) => {
                let palette = clip.palette().iter().map(|&value| show(value)).collect();
                Self::Copy { size: clip.size(), palette, cells: clip.cells() }
            }
            Answer::Nearest(hit) => Self::Hit { hit: hit.map(found) },
            Answer::Ray(hit) => Self::Hit {
                hit: hit.map(|hit| HitJson {
                    normal: Some(hit.normal.into()),
                    distance: Some(hit.distance),
                    ..found(Hit { at: hit.at, value: hit.value })
                }),
            },
        }
    }
}
