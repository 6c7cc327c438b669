//! Channel values in JSON: names on the `block` channel, and numbers on the others.

use std::borrow::Cow;
use std::fmt;

use serde::de::{self, Visitor};
use serde::{Deserialize, Deserializer, Serialize};
use utoipa::ToSchema;
use voxhold_voxel::{Filter, MaterialId, Value, VoxelBox};
use voxhold_world::{Error, World};

use super::problem::Problem;

/// JavaScript reads whole numbers exactly up to here.
const LARGEST_EXACT: Value = (1 << 53) - 1;

/// A material's name, a whole number, or a whole number in a string, as one past 2^53 must be.
#[derive(Clone, Debug, Serialize, ToSchema)]
#[serde(untagged)]
pub(crate) enum JsonValue<'a> {
    Number(u64),
    Text(Cow<'a, str>),
}

/// A box, with its maximum excluded.
#[derive(Clone, Copy, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(as = Bounds)]
pub(crate) struct BoxJson {
    pub min: [i64; 3],
    pub max: [i64; 3],
}

/// Which values an operation or a query takes in.
#[derive(Deserialize, ToSchema)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
#[schema(as = Filter)]
pub(super) enum FilterJson<'a> {
    /// Every value.
    Any,
    /// All but zero, which on the `block` channel is air.
    #[serde(alias = "non_air")]
    NonZero,
    /// This value alone.
    Equal(#[serde(borrow)] JsonValue<'a>),
    /// All but this value.
    NotEqual(JsonValue<'a>),
    /// Values that agree with `value` in the bits of `mask`.
    Masked { mask: JsonValue<'a>, value: JsonValue<'a> },
}

impl FilterJson<'_> {
    pub fn resolve(
        given: Option<Self>,
        default: Filter,
        world: &World,
        channel: u8,
    ) -> Result<Filter, Problem> {
        Ok(match given {
            None => default,
            Some(Self::Any) => Filter::Any,
            Some(Self::NonZero) => Filter::NonZero,
            Some(Self::Equal(value)) => Filter::Equal(value.resolve(world, channel)?),
            Some(Self::NotEqual(value)) => Filter::NotEqual(value.resolve(world, channel)?),
            Some(Self::Masked { mask, value }) => {
                Filter::Masked { mask: mask.to_number()?, value: value.to_number()? }
            }
        })
    }
}

impl JsonValue<'_> {
    /// How `value` on `channel` is shown.
    pub fn show(world: &World, channel: u8, value: Value) -> JsonValue<'static> {
        let id = MaterialId::try_from(value).ok().filter(|_| channel == 0);
        match id.and_then(|id| world.material(id)) {
            Some(material) => JsonValue::Text(material.name.into()),
            None => JsonValue::number(value),
        }
    }

    pub fn number(value: Value) -> JsonValue<'static> {
        match value {
            ..=LARGEST_EXACT => JsonValue::Number(value as u64),
            _ => JsonValue::Text(value.to_string().into()),
        }
    }

    /// What this stands for on `channel`. On channel 0 a number is a material's id.
    pub fn resolve(&self, world: &World, channel: u8) -> Result<Value, Problem> {
        match self {
            Self::Text(name) if channel == 0 => Ok(world.material_id(name)?.into()),
            other => other.to_number(),
        }
    }

    pub fn to_number(&self) -> Result<Value, Problem> {
        match self {
            Self::Number(number) => Ok((*number).into()),
            Self::Text(text) => text.trim().parse().map_err(|_| {
                Problem::invalid(format!("{text:?} isn't a whole number from 0 to 2^128 - 1"))
            }),
        }
    }
}

/// The index of the channel that a request names, or of `block` if it names none.
pub(super) fn channel_index(world: &World, name: Option<&str>) -> Result<u8, Error> {
    name.map_or(Ok(0), |name| world.info().channel_index(name))
}

/// The name of a channel, unless it is `block`, which answers leave unsaid.
pub(super) fn channel_name(world: &World, index: u8) -> Option<String> {
    world.info().channel(index).ok().filter(|_| index != 0).map(|spec| spec.name.clone())
}

impl From<BoxJson> for VoxelBox {
    fn from(BoxJson { min, max }: BoxJson) -> Self {
        Self::new(min.into(), max.into())
    }
}

impl From<VoxelBox> for BoxJson {
    fn from(area: VoxelBox) -> Self {
        Self { min: area.min.into(), max: area.max.into() }
    }
}

impl fmt::Display for JsonValue<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(f),
            Self::Text(text) => text.fmt(f),
        }
    }
}

/// Written out because the derived form buffers each value, and its error names no cause.
impl<'de: 'a, 'a> Deserialize<'de> for JsonValue<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Either;
        impl<'de> Visitor<'de> for Either {
            type Value = JsonValue<'de>;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a string, or a whole number from 0 to 2^64 - 1")
            }

            fn visit_u64<E: de::Error>(self, number: u64) -> Result<Self::Value, E> {
                Ok(JsonValue::Number(number))
            }

            fn visit_borrowed_str<E: de::Error>(self, text: &'de str) -> Result<Self::Value, E> {
                Ok(JsonValue::Text(text.into()))
            }

            fn visit_str<E: de::Error>(self, text: &str) -> Result<Self::Value, E> {
                Ok(JsonValue::Text(text.to_owned().into()))
            }
        }
        deserializer.deserialize_any(Either)
    }
}
