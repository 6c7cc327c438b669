//! The JSON that people write. Names are taken in any case, and without the space around them.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use serde::de::{DeserializeOwned, Error as _, IntoDeserializer};
use serde::{Deserialize, Deserializer};
use voxhold_rules::content::{Collision, Shape};
use voxhold_world::limits::MATERIAL_NAME_BYTES;

use super::ContentError;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "an object with blocks, items or recipes")]
pub struct File {
    #[serde(skip)]
    pub path: String,
    pub built_in: Option<bool>,
    pub blocks: Vec<Block>,
    pub items: Vec<Item>,
    pub recipes: Vec<Recipe>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Block {
    pub name: Name,
    #[serde(default, deserialize_with = "whole")]
    pub id: Option<u32>,
    #[serde(default)]
    pub aliases: Vec<Name>,
    pub color: Option<Name>,
    pub hardness: Option<f32>,
    #[serde(default)]
    pub unbreakable: bool,
    pub tool: Option<Name>,
    #[serde(default, deserialize_with = "whole")]
    pub tier: u8,
    #[serde(default, deserialize_with = "in_any_case")]
    pub collision: Option<Collision>,
    #[serde(default, deserialize_with = "whole")]
    pub light: u8,
    #[serde(default, deserialize_with = "in_any_case")]
    pub shape: Option<Shape>,
    pub texture: Option<Name>,
    #[serde(default)]
    pub transparent: bool,
    #[serde(default)]
    pub faces: BTreeMap<Name, Face>,
    pub drops: Option<Vec<Loot>>,
    #[serde(default)]
    pub held_by: Vec<Name>,
    #[serde(default)]
    pub table: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Face {
    pub texture: Option<Name>,
    #[serde(default, deserialize_with = "whole")]
    pub rotation: Option<u16>,
    pub transparent: Option<bool>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Loot {
    pub item: Name,
    #[serde(default, deserialize_with = "whole")]
    pub count: Option<u16>,
    #[serde(default, deserialize_with = "whole")]
    pub max_count: Option<u16>,
    pub chance: Option<f32>,
    pub tool: Option<Name>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Item {
    pub name: Name,
    #[serde(default, deserialize_with = "whole")]
    pub id: Option<u32>,
    #[serde(default)]
    pub aliases: Vec<Name>,
    #[serde(default, deserialize_with = "whole")]
    pub stack: Option<u16>,
    pub places: Option<Name>,
    pub tool: Option<Tool>,
    #[serde(default, deserialize_with = "whole")]
    pub food: u16,
    pub icon: Option<Name>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Tool {
    #[serde(rename = "type")]
    pub kind: Name,
    #[serde(default, deserialize_with = "whole")]
    pub tier: Option<u8>,
    pub speed: f32,
    #[serde(deserialize_with = "whole")]
    pub durability: u32,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Recipe {
    pub makes: Name,
    #[serde(default, deserialize_with = "whole")]
    pub count: Option<u16>,
    #[serde(default)]
    pub pattern: Vec<String>,
    #[serde(default)]
    pub key: BTreeMap<char, Name>,
    #[serde(default)]
    pub ingredients: Vec<Name>,
    #[serde(default)]
    pub variants: Vec<BTreeMap<Name, Name>>,
}

/// Trimmed, in lower case, and neither empty nor too long for a material's name.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Name(pub String);

/// One entry of one file, for wording errors.
#[derive(Clone, Copy)]
pub struct Place<'a> {
    pub file: &'a str,
    pub list: &'static str,
    pub index: usize,
}

impl File {
    pub fn parse(path: &str, bytes: &[u8]) -> Result<Self, ContentError> {
        let fail =
            |field: &str, cause: &dyn ToString| ContentError::new(path, field, cause.to_string());
        let text = std::str::from_utf8(bytes).ok().filter(|text| !text.contains('\0'));
        let text = text.ok_or_else(|| fail("", &"it isn't UTF-8 text; save it as UTF-8"))?;
        let mut parser = serde_json::Deserializer::from_str(text.trim_start_matches('\u{feff}'));
        let file: Self = serde_path_to_error::deserialize(&mut parser).map_err(|error| {
            fail(error.path().to_string().trim_matches(['.', '?']), error.inner())
        })?;
        parser.end().map_err(|error| fail("", &error))?;
        Ok(Self { path: path.into(), ..file })
    }
}

impl Place<'_> {
    pub fn error(self, field: &str, cause: impl ToString) -> ContentError {
        ContentError::new(self.file, format!("{}[{}].{field}", self.list, self.index), cause)
    }

    pub fn within<T: PartialOrd + std::fmt::Display>(
        self,
        field: &str,
        value: T,
        range: RangeInclusive<T>,
    ) -> Result<T, ContentError> {
        if range.contains(&value) {
            return Ok(value);
        }
        Err(self.error(field, format!("{value} isn't from {} to {}", range.start(), range.end())))
    }
}

impl<'de> Deserialize<'de> for Name {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let name = String::deserialize(deserializer)?.trim().to_lowercase();
        if (1..=MATERIAL_NAME_BYTES).contains(&name.len()) && !name.contains(char::is_control) {
            return Ok(Self(name));
        }
        Err(D::Error::custom(format!(
            "a name is 1 to {MATERIAL_NAME_BYTES} bytes, with no control characters"
        )))
    }
}

fn in_any_case<'de, D: Deserializer<'de>, T: DeserializeOwned>(
    deserializer: D,
) -> Result<Option<T>, D::Error> {
    let name = Option::<Name>::deserialize(deserializer)?;
    name.map(|name| T::deserialize(name.0.into_deserializer())).transpose()
}

/// Takes `3.0` for `3`, as programs that have only one kind of number write it.
fn whole<'de, D: Deserializer<'de>, T: DeserializeOwned>(deserializer: D) -> Result<T, D::Error> {
    let number = Option::<f64>::deserialize(deserializer)?;
    let exact = number.filter(|number| number.fract() == 0.0).map(|number| (number as i64).into());
    T::deserialize(exact.unwrap_or_else(|| serde_json::Value::from(number)))
        .map_err(D::Error::custom)
}
