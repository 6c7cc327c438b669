//! Settings: defaults, then a TOML file, then `VOXHOLD__SECTION__KEY`. Flags go on top of these.

use std::net::{Ipv4Addr, SocketAddr};
use std::path::{Path, PathBuf};
use std::time::Duration;

use bytesize::ByteSize;
use config::{Environment, File, FileFormat};
use serde::{Deserialize, Deserializer};
use voxhold_world::history::Retention;

use crate::Error;
use crate::access::Role;
use crate::game::Identity;
pub use crate::invites::PublicAddress;

/// Room for one unpacked chunk. Anything less is a number that lacks its unit.
const LEAST_RESIDENCY: ByteSize = ByteSize::kib(64);

/// Every setting.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[allow(missing_docs, reason = "each field is the section of its name")]
pub struct Config {
    pub game: Game,
    pub http: Http,
    pub tls: Tls,
    pub access: Access,
    pub store: Store,
    pub world: World,
    pub history: History,
    pub log: Log,
}

/// The port that game clients use.
#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Game {
    /// Port 0 picks a free one.
    pub listen: SocketAddr,
    /// The address that invites carry. If unset, the one at which this machine reaches `listen`.
    #[serde(deserialize_with = "parsed_unless_empty")]
    pub public_address: Option<PublicAddress>,
    /// Clients at once. Further ones are told that the server is full.
    #[serde(deserialize_with = "parsed")]
    pub max_clients: usize,
    /// The folder of blocks, items, recipes and textures. If unset, `content` in the data folder.
    pub content: Option<PathBuf>,
}

/// The HTTP API.
#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Http {
    /// Port 0 picks a free one.
    pub listen: SocketAddr,
    /// Allows an address beyond loopback, where tokens cross the network unencrypted.
    pub allow_plain_remote: bool,
    /// Serves HTTPS, with the same key as the game port.
    pub tls: bool,
}

/// The operator's own certificate, for both ports. Without one, the server makes its own.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Tls {
    /// A PEM file with the server's certificate, then any intermediate ones.
    #[serde(deserialize_with = "parsed_unless_empty")]
    pub certificate: Option<PathBuf>,
    /// A PEM file with its private key.
    #[serde(deserialize_with = "parsed_unless_empty")]
    pub key: Option<PathBuf>,
}

/// What tokens, and callers without one, may do.
#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Access {
    /// The role of callers without a token.
    #[serde(deserialize_with = "parsed")]
    pub anonymous: Anonymous,
    /// The only world that they may use.
    #[serde(deserialize_with = "parsed_unless_empty")]
    pub anonymous_world: Option<String>,
    /// For each token that has no limit of its own, but for the admin token. 0 is no limit.
    #[serde(deserialize_with = "parsed")]
    pub requests_per_second: u32,
}

/// The role of callers without a token.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Anonymous {
    /// They are refused.
    Off,
    /// They may read.
    Viewer,
    /// They may edit too.
    Builder,
}

/// Where worlds are kept.
#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Store {
    /// The data folder.
    pub folder: PathBuf,
    /// The memory that the chunks of all worlds may take.
    pub residency: ByteSize,
}

/// How the default world is made, if it doesn't exist yet.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct World {
    /// `normal` if unset.
    pub generator: Option<String>,
    /// A number or any text. Random if unset.
    pub seed: Option<String>,
}

/// How much of who changed what each world keeps. The oldest goes first.
#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct History {
    /// The most that it takes. 0 turns it off.
    pub size: ByteSize,
    /// How long a commit is kept.
    #[serde(deserialize_with = "length_of_time")]
    pub age: Duration,
}

/// What goes to standard error.
#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Log {
    /// `text` or `json`.
    #[serde(deserialize_with = "parsed")]
    pub format: LogFormat,
    /// `off`, `error`, `warn`, `info`, `debug` or `trace`.
    #[serde(deserialize_with = "parsed")]
    pub level: tracing::level_filters::LevelFilter,
}

/// How log lines are written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LogFormat {
    /// For people.
    Text,
    /// One object a line.
    Json,
}

impl Config {
    /// The defaults, under `file` if there is one, under the environment.
    pub fn load(file: Option<&Path>) -> Result<Self, Error> {
        let mut builder = config::Config::builder();
        if let Some(path) = file {
            let text = std::fs::read_to_string(path).map_err(Error::at(path))?;
            builder = builder.add_source(File::from_str(&text, FileFormat::Toml));
        }
        let environment = Environment::with_prefix("VOXHOLD").separator("__");
        let config = builder.add_source(environment).build().and_then(|all| all.try_deserialize());
        config.map_err(|error| Error::Config(error.to_string().trim_end().into()))
    }

    /// The same settings, with both listeners on ports of loopback that the system picks.
    pub fn on_free_ports(mut self) -> Self {
        (self.game.listen, self.http.listen) = (loopback(0), loopback(0));
        self
    }

    /// How these settings run the worlds.
    pub fn world_options(&self) -> voxhold_world::Options {
        voxhold_world::Options {
            residency_bytes: self.store.residency.as_u64().try_into().unwrap_or(usize::MAX),
            history: Retention { bytes: self.history.size.as_u64(), age: self.history.age },
            ..Default::default()
        }
    }

    /// Refuses settings that can't work or aren't safe, before anything is opened.
    pub fn check(&self) -> Result<(), Error> {
        let is_remote = !self.http.listen.ip().to_canonical().is_loopback();
        if is_remote && !self.http.tls && !self.http.allow_plain_remote {
            return Err(Error::Config(format!(
                "HTTP on {} would carry tokens over the network unencrypted. Set http.tls = true, \
                 or on a private network, http.allow_plain_remote = true",
                self.http.listen
            )));
        }
        if self.game.max_clients == 0 {
            return Err(Error::Config("game.max_clients must be at least 1".into()));
        }
        if self.store.residency < LEAST_RESIDENCY {
            let message = format!(
                "store.residency must be at least {LEAST_RESIDENCY}. Give a unit, as in \"512 MiB\""
            );
            return Err(Error::Config(message));
        }
        Identity::supplied(&self.tls)?;
        if let Some(world) = &self.access.anonymous_world {
            voxhold_world::check_name("world", world)
                .map_err(|error| Error::Config(format!("access.anonymous_world: {error}")))?;
        }
        if let Some(name) = self.world.generator_name() {
            voxhold_terrain::built_in(&name, None, 0)
                .map_err(|error| Error::Config(error.to_string()))?;
        }
        Ok(())
    }
}

impl World {
    /// The generator's name, as worlds spell it.
    pub fn generator_name(&self) -> Option<String> {
        self.generator.as_ref().map(|name| name.trim().to_lowercase())
    }
}

impl Default for Game {
    fn default() -> Self {
        Self { listen: loopback(7433), public_address: None, max_clients: 4096, content: None }
    }
}

impl Default for Http {
    fn default() -> Self {
        Self { listen: loopback(7480), allow_plain_remote: false, tls: false }
    }
}

impl Default for Access {
    fn default() -> Self {
        Self { anonymous: Anonymous::Off, anonymous_world: None, requests_per_second: 5000 }
    }
}

impl Anonymous {
    pub(crate) fn role(self) -> Option<Role> {
        match self {
            Self::Off => None,
            Self::Viewer => Some(Role::Viewer),
            Self::Builder => Some(Role::Builder),
        }
    }
}

impl std::str::FromStr for Anonymous {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match &*text.to_lowercase() {
            "off" | "false" => Ok(Self::Off),
            "viewer" => Ok(Self::Viewer),
            "builder" => Ok(Self::Builder),
            _ => Err("expected \"off\", \"viewer\" or \"builder\""),
        }
    }
}

impl Default for Store {
    fn default() -> Self {
        let residency = ByteSize(voxhold_world::Options::default().residency_bytes as u64);
        Self { folder: "voxhold-data".into(), residency }
    }
}

impl Default for History {
    fn default() -> Self {
        let Retention { bytes, age } = Retention::default();
        Self { size: ByteSize(bytes), age }
    }
}

impl Default for Log {
    fn default() -> Self {
        Self { format: LogFormat::Text, level: tracing::level_filters::LevelFilter::INFO }
    }
}

impl std::str::FromStr for LogFormat {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match &*text.to_lowercase() {
            "text" => Ok(Self::Text),
            "json" => Ok(Self::Json),
            _ => Err("expected \"text\" or \"json\""),
        }
    }
}

fn loopback(port: u16) -> SocketAddr {
    (Ipv4Addr::LOCALHOST, port).into()
}

fn length_of_time<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Duration, D::Error> {
    crate::time::parse_length(&String::deserialize(deserializer)?).map_err(serde::de::Error::custom)
}

fn parsed<'de, D, T>(deserializer: D) -> Result<T, D::Error>
where
    D: Deserializer<'de>,
    T: std::str::FromStr<Err: std::fmt::Display>,
{
    String::deserialize(deserializer)?.trim().parse().map_err(serde::de::Error::custom)
}

/// An empty value is unset, as that is all that an environment variable can say.
fn parsed_unless_empty<'de, D, T>(deserializer: D) -> Result<Option<T>, D::Error>
where
    D: Deserializer<'de>,
    T: std::str::FromStr<Err: std::fmt::Display>,
{
    let text = String::deserialize(deserializer)?;
    let text = Some(text.trim()).filter(|text| !text.is_empty());
    text.map(str::parse).transpose().map_err(serde::de::Error::custom)
}
