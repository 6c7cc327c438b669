//! Reads coordinates from JSON, where `7.0` is as whole as `7`. Lua and NumPy write them that way.

use std::fmt;

use serde::de::{self, Unexpected, Visitor};
use serde::{Deserialize, Deserializer};

/// Past this, a float may already have been rounded.
const LARGEST_EXACT: f64 = (1u64 << 53) as f64;

/// For `#[serde(deserialize_with)]`.
pub(super) fn point<'de, D: Deserializer<'de>>(deserializer: D) -> Result<[i64; 3], D::Error> {
    Ok(<[Whole; 3]>::deserialize(deserializer)?.map(|Whole(axis)| axis))
}

struct Whole(i64);

impl<'de> Deserialize<'de> for Whole {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_i64(Self(0))
    }
}

impl Visitor<'_> for Whole {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a whole number")
    }

    fn visit_i64<E: de::Error>(self, number: i64) -> Result<Self, E> {
        Ok(Self(number))
    }

    fn visit_u64<E: de::Error>(self, number: u64) -> Result<Self, E> {
        let too_large = |_| E::invalid_value(Unexpected::Unsigned(number), &"a coordinate");
        number.try_into().map(Self).map_err(too_large)
    }

    fn visit_f64<E: de::Error>(self, number: f64) -> Result<Self, E> {
        match number.fract() == 0.0 && number.abs() < LARGEST_EXACT {
            true => Ok(Self(number as i64)),
            false => Err(E::invalid_value(Unexpected::Float(number), &self)),
        }
    }
}
