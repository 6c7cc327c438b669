//! What a world is, as fixed at its creation.

use voxhold_space::Layout;
use voxhold_store::{Key, WorldNumber, records};
use voxhold_voxel::{VoxelBox, Width};

use crate::error::Limit;
use crate::{Error, limits};

/// The name of channel 0, which every world has and which holds material ids.
pub const BLOCK_CHANNEL: &str = "block";

/// What to create.
#[derive(Clone, Debug)]
pub struct WorldSpec {
    /// Letters, digits, `-`, `_` and `.`, starting with a letter or a digit.
    pub name: String,
    /// The generator of untouched terrain, at its newest version.
    pub generator: String,
    /// The generator's seed. Random if `None`.
    pub seed: Option<u64>,
    /// The channels after `block`. They start as zeros.
    pub channels: Vec<ChannelSpec>,
    /// The voxels that edits may write. Terrain goes on beyond them, and can be read.
    pub bounds: Option<VoxelBox>,
    /// The shape of its voxels, whether it is sparse, and its place among other worlds.
    pub layout: Layout,
}

/// One channel of a world.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ChannelSpec {
    /// Spelt as a world's name is.
    pub name: String,
    /// The size of its values.
    pub width: Width,
}

/// A world's identity and shape.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct WorldInfo {
    /// What users call it.
    pub name: String,
    /// Random, to tell it from any other world of that name.
    pub id: u64,
    /// Random. Versions can be compared only within one id and epoch.
    pub epoch: u64,
    /// The generator of untouched terrain.
    pub generator: String,
    /// The generator's pinned version.
    pub generator_version: u32,
    /// The generator's seed.
    pub seed: u64,
    /// Every channel, `block` first.
    pub channels: Vec<ChannelSpec>,
    /// The voxels that edits may write.
    pub bounds: Option<VoxelBox>,
    pub(crate) number: WorldNumber,
}

impl WorldSpec {
    /// A world with a random seed and only the `block` channel.
    pub fn new(name: impl Into<String>, generator: impl Into<String>) -> Self {
        let (name, generator) = (name.into(), generator.into());
        Self {
            name,
            generator,
            seed: None,
            channels: Vec::new(),
            bounds: None,
            layout: Layout::default(),
        }
    }

    /// Checks the names and the bounds, and returns every channel, `block` first.
    pub(crate) fn checked_channels(&self) -> Result<Vec<ChannelSpec>, Error> {
        const CHANNELS: Limit = Limit {
            subject: "the world",
            unit: "channels",
            limit: limits::CHANNELS as u64,
            advice: "Pack small values into a wider channel",
        };
        check_name("world", &self.name)?;
        match self.bounds {
            Some(bounds) if bounds.is_empty() => return Err(Error::EmptyBox(bounds)),
            Some(bounds) if !VoxelBox::WORLD.encloses(bounds) => {
                return Err(Error::OutsideWorld(bounds.to_string()));
            }
            _ => {}
        }
        self.check_layout()?;
        CHANNELS.check(self.channels.len() + 1)?;
        let mut channels = vec![ChannelSpec { name: BLOCK_CHANNEL.into(), width: Width::U32 }];
        for channel in &self.channels {
            check_name("channel", &channel.name)?;
            if channels.iter().any(|known| known.name == channel.name) {
                let name = &channel.name;
                return Err(Error::Invalid(format!("the world already has a channel {name:?}")));
            }
            channels.push(channel.clone());
        }
        Ok(channels)
    }
}

impl WorldInfo {
    /// The index of the channel with this name.
    pub fn channel_index(&self, name: &str) -> Result<u8, Error> {
        let index = self.channels.iter().position(|channel| channel.name == name);
        index.map(|index| index as u8).ok_or_else(|| {
            let names: Vec<&str> = self.channels.iter().map(|channel| &*channel.name).collect();
            Error::UnknownChannel(format!("{name:?}; the world has {}", names.join(", ")))
        })
    }

    /// The channel with this index.
    pub fn channel(&self, index: u8) -> Result<&ChannelSpec, Error> {
        self.channels
            .get(usize::from(index))
            .ok_or_else(|| Error::UnknownChannel(index.to_string()))
    }

    pub(crate) fn to_record(&self) -> records::World {
        let Self { name, id, epoch, generator, generator_version, seed, channels, bounds, number } =
            self.clone();
        let channels = channels.into_iter().map(|spec| (spec.name, spec.width as u8)).collect();
        let bounds = bounds.map(|bounds| [bounds.min.into(), bounds.max.into()]);
        records::World {
            number,
            name,
            id,
            epoch,
            generator,
            generator_version,
            seed,
            channels,
            bounds,
        }
    }

    pub(crate) fn from_record(record: records::World) -> Result<Self, voxhold_store::Error> {
        let records::World {
            number,
            name,
            id,
            epoch,
            generator,
            generator_version,
            seed,
            channels,
            bounds,
        } = record;
        let bounds = bounds.map(|[min, max]| VoxelBox::new(min.into(), max.into()));
        let channel = |(name, bytes): (String, u8)| {
            Some(ChannelSpec { name, width: Width::from_bytes(bytes.into())? })
        };
        let channels: Option<Vec<_>> = channels.into_iter().map(channel).collect();
        let channels = channels
            .filter(|channels| (1..=limits::CHANNELS).contains(&channels.len()))
            .ok_or_else(|| voxhold_store::Error::Corrupt(Key::world(number)))?;
        Ok(Self { name, id, epoch, generator, generator_version, seed, channels, bounds, number })
    }
}

/// Checks the name of a `what`, such as a world.
///
/// Names go into URLs, invites and metrics as they are, so they hold nothing that needs escaping.
pub fn check_name(what: &str, name: &str) -> Result<(), Error> {
    let plain = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte));
    let starts_well = name.starts_with(|first: char| first.is_ascii_alphanumeric());
    if plain && starts_well && name.len() <= limits::NAME_BYTES {
        return Ok(());
    }
    Err(Error::Invalid(format!(
        "a {what}'s name is 1 to {} letters, digits, '-', '_' or '.', and starts with a letter or \
         a digit",
        limits::NAME_BYTES
    )))
}
