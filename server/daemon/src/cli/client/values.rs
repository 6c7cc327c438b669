//! A channel's values and filters as users type them: names on `block`, and numbers elsewhere.

use anyhow::Context as _;
use voxhold_client::Client;
use voxhold_voxel::{Filter, Value};

use crate::http::values::JsonValue;

/// One channel of the world that a client has joined.
pub(super) struct Values<'a> {
    pub client: &'a Client,
    pub channel: u8,
}

impl<'a> Values<'a> {
    pub fn new(client: &'a Client, name: Option<&str>) -> anyhow::Result<Self> {
        let names: Vec<String> =
            client.world().channels.into_iter().map(|(name, _)| name).collect();
        let position = |name: &str| {
            let found = names.iter().position(|known| known == name);
            found.with_context(|| {
                format!("there is no channel {name:?}; the world has {}", names.join(", "))
            })
        };
        Ok(Self { client, channel: name.map_or(Ok(0), position)? as u8 })
    }

    pub async fn parse(&self, text: &str) -> anyhow::Result<Value> {
        match self.channel {
            0 => Ok(self.client.material_id(text).await?.into()),
            _ => number(text),
        }
    }

    pub async fn filter(&self, text: Option<&str>, default: Filter) -> anyhow::Result<Filter> {
        let Some(text) = text.map(str::trim) else { return Ok(default) };
        Ok(match (&*text.to_lowercase(), text.split_once('=')) {
            ("any", _) => Filter::Any,
            ("non-zero" | "non_zero" | "non-air", _) => Filter::NonZero,
            (_, Some(("not", value))) => Filter::NotEqual(self.parse(value).await?),
            (_, Some(("masked", both))) => {
                let (mask, value) =
                    both.split_once(',').context("a mask is written masked=MASK,VALUE")?;
                Filter::Masked { mask: number(mask)?, value: number(value)? }
            }
            _ => Filter::Equal(self.parse(text).await?),
        })
    }

    pub fn show(&self, value: Value) -> JsonValue<'static> {
        let name = super::name(self.client, value).ok().filter(|_| self.channel == 0);
        name.map_or_else(|| JsonValue::number(value), |name| JsonValue::Text(name.into()))
    }
}

fn number(text: &str) -> anyhow::Result<Value> {
    Ok(JsonValue::Text(text.into()).to_number()?)
}
