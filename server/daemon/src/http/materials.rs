//! Lists and adds materials.

use axum::Json;
use axum::response::{IntoResponse, Response};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use voxhold_voxel::{Class, Material, MaterialId};
use voxhold_world::World;

use super::extract::{Body, InWorld, Query, WorldPath};
use super::problem::{Problem, Problems};
use crate::server::blocking;

const DEFAULT_COLOR: [u8; 3] = [0x9a; 3];

/// Materials to add.
#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct NewMaterials {
    pub materials: Vec<NewMaterial>,
}

#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct NewMaterial {
    #[schema(example = "marble")]
    name: String,
    /// `#rrggbb`. Grey by default.
    #[schema(example = "#e8e4dc")]
    color: Option<String>,
    #[serde(default)]
    class: ClassJson,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub(crate) struct MaterialList {
    pub materials: Vec<MaterialJson>,
}

#[derive(Serialize, Deserialize, ToSchema)]
#[schema(as = Material)]
pub(crate) struct MaterialJson {
    /// What chunks hold for it.
    pub id: u32,
    name: String,
    /// `#rrggbb`.
    color: String,
    class: ClassJson,
}

/// How a material meets light and bodies.
#[derive(Clone, Copy, Default, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "kebab-case")]
#[schema(as = Class)]
enum ClassJson {
    Air,
    Liquid,
    #[serde(alias = "see_through")]
    SeeThrough,
    #[default]
    Solid,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub(super) struct Page {
    /// The first id to list.
    #[serde(default)]
    from: u32,
    /// How many to list at most. All by default.
    limit: Option<u32>,
}

/// A world's materials, in order of id.
#[utoipa::path(get, path = "/v1/worlds/{world}/materials", tag = "materials",
    operation_id = "list_materials", params(WorldPath, Page),
    responses((status = OK, description = "The materials.", body = MaterialList), Problems))]
pub(super) async fn list(InWorld(world): InWorld, Query(page): Query<Page>) -> Response {
    let end = page.from.saturating_add(page.limit.unwrap_or(u32::MAX)).min(world.material_count());
    blocking(move || describe(&world, page.from..end).into_response()).await
}

/// Adds materials, durably. A name that is already there keeps its id, colour and class.
#[utoipa::path(post, path = "/v1/worlds/{world}/materials", tag = "materials",
    operation_id = "add_materials", params(WorldPath), request_body = NewMaterials, responses(
    (status = OK, description = "Each material asked for, as the world has it.", body = MaterialList),
    Problems))]
pub(super) async fn add(
    InWorld(world): InWorld,
    body: Body,
) -> Result<Json<MaterialList>, Problem> {
    blocking(move || {
        let materials = body.parse::<NewMaterials>()?.materials.into_iter().map(Material::try_from);
        let ids = world.define(&materials.collect::<Result<Vec<_>, _>>()?)?;
        Ok(describe(&world, ids))
    })
    .await
}

fn describe(world: &World, ids: impl IntoIterator<Item = MaterialId>) -> Json<MaterialList> {
    let materials = ids.into_iter().filter_map(|id| {
        let Material { name, color, class } = world.material(id)?;
        Some(MaterialJson { id, name, color: hex(color), class: class.into() })
    });
    Json(MaterialList { materials: materials.collect() })
}

fn hex([red, green, blue]: [u8; 3]) -> String {
    format!("#{red:02x}{green:02x}{blue:02x}")
}

fn parse_color(text: &str) -> Result<[u8; 3], Problem> {
    let digits = text.trim().trim_start_matches('#');
    let is_hex = digits.len() == 6 && digits.bytes().all(|digit| digit.is_ascii_hexdigit());
    let number = u32::from_str_radix(digits, 16).ok().filter(|_| is_hex);
    let wrong = || Problem::invalid(format!("a colour is written #rrggbb, not {text:?}"));
    let [_, color @ ..] = number.ok_or_else(wrong)?.to_be_bytes();
    Ok(color)
}

impl TryFrom<NewMaterial> for Material {
    type Error = Problem;

    fn try_from(NewMaterial { name, color, class }: NewMaterial) -> Result<Self, Problem> {
        let color = color.as_deref().map_or(Ok(DEFAULT_COLOR), parse_color)?;
        let class = match class {
            ClassJson::Air => Class::Air,
            ClassJson::Liquid => Class::Liquid,
            ClassJson::SeeThrough => Class::SeeThrough,
            ClassJson::Solid => Class::Solid,
        };
        Ok(Self { name, color, class })
    }
}

impl From<&Material> for NewMaterial {
    fn from(material: &Material) -> Self {
        let (name, color) = (material.name.clone(), Some(hex(material.color)));
        Self { name, color, class: material.class.into() }
    }
}

impl From<Class> for ClassJson {
    fn from(class: Class) -> Self {
        match class {
            Class::Air => Self::Air,
            Class::Liquid => Self::Liquid,
            Class::SeeThrough => Self::SeeThrough,
            Class::Solid => Self::Solid,
        }
    }
}
