//! Which voxels a world has, and where worlds lie in the space that they share.

use std::str::FromStr;
use std::sync::Arc;

use axum::{Extension, Json};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use voxhold_space::{Atlas, CELL_BUDGET, Layout, Located, Placement, SparseSet, Topology, Wanted};
use voxhold_voxel::{Pos, VoxelBox};
use voxhold_world::{Geometry, World};

use super::App;
use super::extract::{Body, InWorld, Query, WorldPath};
use super::problem::{Problem, Problems};
use crate::access::Caller;
use crate::server::{State, blocking};

/// The largest budget of a listing.
const MOST_CELLS: usize = 1 << 20;

/// The shape of a world. The default is dense cubes, placed nowhere.
#[derive(Clone, Copy, Default, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
#[schema(as = Layout)]
pub(crate) struct LayoutJson {
    /// `cube`, `hex-pointy` or `hex-flat`.
    #[schema(value_type = String)]
    topology: Topology,
    /// Whether a voxel exists only once it is added. It needs bounds, and the `void` generator.
    sparse: bool,
    /// Where the world's origin lies among other worlds. It needs bounds.
    origin: Option<[f64; 3]>,
    /// A voxel's width there. 1 by default.
    cell_size: Option<f64>,
    /// A voxel's height there. Its width by default.
    cell_height: Option<f64>,
}

/// Voxels as a list, a mask, or both.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct VoxelList {
    #[serde(default)]
    voxels: Vec<[i64; 3]>,
    mask: Option<Mask>,
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Mask {
    min: [i64; 3],
    max: [i64; 3],
    /// A `0` or a `1` for each voxel: x fastest, then y, then z. Spaces are skipped.
    bits: String,
}

#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub(super) enum Reshape {
    Add(VoxelList),
    Remove(VoxelList),
}

#[derive(Serialize, ToSchema)]
pub(super) struct Reshaped {
    /// How many voxels were added or removed.
    changed: u64,
    /// How many the world has now.
    count: u128,
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(super) struct Listing {
    /// `X0,Y0,Z0:X1,Y1,Z1`. The world's bounds by default, if it has any.
    #[serde(rename = "box")]
    area: Option<String>,
    /// `existing` (the default), `missing` or `both`.
    #[param(value_type = Option<String>)]
    which: Option<Wanted>,
    /// An earlier answer's `next`, as `X,Y,Z`.
    from: Option<String>,
    /// 65,536 by default.
    budget: Option<usize>,
}

/// Cells in order of x, then y, then z.
#[derive(Serialize, ToSchema)]
pub(super) struct CellList {
    /// How many voxels the whole world has.
    count: u128,
    existing: Vec<[i64; 3]>,
    missing: Vec<[i64; 3]>,
    /// The first cell past the budget.
    next: Option<[i64; 3]>,
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub(super) struct Search {
    /// `X,Y,Z` in the shared space, with fractions.
    at: String,
    /// Leaves out the worlds of other topologies.
    #[param(value_type = Option<String>)]
    topology: Option<Topology>,
}

#[derive(Serialize, ToSchema)]
pub(super) struct Location {
    /// The voxel that holds the position.
    inside: Option<WorldVoxel>,
    /// The closest voxel that exists.
    closest: Option<WorldVoxel>,
    /// How far that is.
    distance: Option<f64>,
    /// The world whose bounds are closest.
    closest_world: Option<String>,
}

#[derive(Serialize, ToSchema)]
pub(super) struct WorldVoxel {
    world: String,
    voxel: [i64; 3],
    /// Its middle.
    centre: [f64; 3],
}

/// The placed worlds that a caller may know of, as they are now.
pub(super) struct Placed(Vec<(Arc<World>, Geometry)>);

/// Lists a world's existing cells, its missing ones or both.
#[utoipa::path(get, path = "/v1/worlds/{world}/cells", tag = "space", operation_id = "list_cells",
    params(WorldPath, Listing),
    responses((status = OK, description = "The cells.", body = CellList), Problems))]
pub(super) async fn list(
    InWorld(world): InWorld,
    Query(listing): Query<Listing>,
) -> Result<Json<CellList>, Problem> {
    let area = listing.area.map(|area| parse("box", &area)).transpose()?.or(world.info().bounds);
    let area = area.ok_or_else(|| Problem::invalid("this world has no bounds, so give a `box`"))?;
    let from = listing.from.map(|from| parse("from", &from)).transpose()?;
    let budget = Some(listing.budget.unwrap_or(CELL_BUDGET)).filter(|&budget| budget <= MOST_CELLS);
    let budget =
        budget.ok_or_else(|| Problem::invalid(format!("a budget is at most {MOST_CELLS}")))?;
    blocking(move || {
        let geometry = world.geometry();
        let found = geometry.site().cells(area, listing.which.unwrap_or_default(), from, budget);
        let [existing, missing] = [true, false].map(|exists| {
            found
                .cells
                .iter()
                .filter(|cell| cell.exists == exists)
                .map(|cell| cell.at.into())
                .collect()
        });
        Ok(Json(CellList {
            count: geometry.site().count(),
            existing,
            missing,
            next: found.next.map(Into::into),
        }))
    })
    .await
}

/// Adds voxels to a sparse world, or removes those that nothing is using.
#[utoipa::path(post, path = "/v1/worlds/{world}/cells", tag = "space", operation_id = "reshape",
    params(WorldPath), request_body = Reshape,
    responses((status = OK, description = "It is durable.", body = Reshaped), Problems))]
pub(super) async fn reshape(
    state: App,
    Extension(caller): Extension<Caller>,
    InWorld(world): InWorld,
    body: Body,
) -> Result<Json<Reshaped>, Problem> {
    blocking(move || {
        let changed = match body.parse()? {
            Reshape::Add(list) => world.add_voxels(caller.author, &list.into_set()?)?,
            Reshape::Remove(list) => {
                let voxels = list.into_set()?;
                state.game(&world)?.with(|game| game.remove_voxels(caller.author, &voxels))?
            }
        };
        Ok(Json(Reshaped { changed, count: world.geometry().site().count() }))
    })
    .await
}

/// Finds the placed world and voxel at a position, and the closest of each.
#[utoipa::path(get, path = "/v1/locate", tag = "space", operation_id = "locate", params(Search),
    responses((status = OK, description = "What is there.", body = Location), Problems))]
pub(super) async fn locate(
    state: App,
    Extension(caller): Extension<Caller>,
    Query(search): Query<Search>,
) -> Result<Json<Location>, Problem> {
    let at = position(&search.at)?;
    blocking(move || {
        let placed = Placed::seen_by(&caller, &state);
        let atlas = search.topology.into_iter().fold(placed.atlas(), Atlas::of);
        let (closest, distance) = atlas.closest_voxel(at).unzip();
        let closest_world = atlas.closest_world(at).map(|(name, _)| name.into());
        let inside = atlas.resolve(at).map(Into::into);
        Ok(Json(Location { inside, closest: closest.map(Into::into), distance, closest_world }))
    })
    .await
}

impl Placed {
    pub fn seen_by(caller: &Caller, state: &State) -> Self {
        let worlds = state.worlds.list().into_iter();
        let placed = worlds
            .filter(|world| world.layout().placement.is_some() && caller.sees(&world.info().name));
        Self(placed.map(|world| (world.clone(), world.geometry())).collect())
    }

    pub fn atlas(&self) -> Atlas<'_> {
        Atlas(
            self.0.iter().map(|(world, geometry)| (&*world.info().name, geometry.site())).collect(),
        )
    }
}

impl VoxelList {
    fn into_set(self) -> Result<SparseSet, Problem> {
        let mut set = SparseSet::default();
        if let Some(Mask { min, max, mut bits }) = self.mask {
            let area = VoxelBox::new(min.into(), max.into());
            bits.retain(|bit| !bit.is_whitespace());
            if bits.len() as u128 != area.volume() || bits.contains(|bit| bit != '0' && bit != '1')
            {
                return Err(Problem::invalid(format!(
                    "the mask needs a 0 or a 1 for each of {} voxels",
                    area.volume()
                )));
            }
            set = SparseSet::from_mask(area, bits.bytes().map(|bit| bit == b'1'));
        }
        for at in self.voxels.into_iter().map(Pos::from) {
            if !VoxelBox::WORLD.contains(at) {
                return Err(voxhold_world::Error::OutsideWorld(at.to_string()).into());
            }
            set.insert(at.into());
        }
        Ok(set)
    }
}

impl From<Located<'_>> for WorldVoxel {
    fn from(Located { world, voxel, centre }: Located<'_>) -> Self {
        Self { world: world.into(), voxel: voxel.into(), centre }
    }
}

impl From<LayoutJson> for Layout {
    fn from(LayoutJson { topology, sparse, origin, cell_size, cell_height }: LayoutJson) -> Self {
        let placement =
            (origin.is_some() || cell_size.or(cell_height).is_some()).then(|| Placement {
                origin: origin.unwrap_or_default(),
                cell_size: cell_size.unwrap_or(1.0),
                cell_height: cell_height.or(cell_size).unwrap_or(1.0),
            });
        Self { topology, sparse, placement }
    }
}

impl From<Layout> for LayoutJson {
    fn from(Layout { topology, sparse, placement }: Layout) -> Self {
        let (cell_size, cell_height) =
            placement.map(|placed| (placed.cell_size, placed.cell_height)).unzip();
        Self {
            topology,
            sparse,
            origin: placement.map(|placed| placed.origin),
            cell_size,
            cell_height,
        }
    }
}

pub(super) fn parse<T: FromStr<Err: ToString>>(field: &str, text: &str) -> Result<T, Problem> {
    text.parse().map_err(|cause: T::Err| Problem::invalid(cause.to_string()).within(field))
}

pub(super) fn position(text: &str) -> Result<[f64; 3], Problem> {
    let axes =
        text.split(',').map(|axis| axis.trim().parse().ok().filter(|axis: &f64| axis.is_finite()));
    let axes = axes.collect::<Option<Vec<_>>>().and_then(|axes| axes.try_into().ok());
    axes.ok_or_else(|| Problem::invalid("at: a position is three numbers, X,Y,Z"))
}
