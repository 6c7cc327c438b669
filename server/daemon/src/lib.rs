//! The Voxhold server: listeners, access, settings and the command line, over [`voxhold_world`].
//!
//! ```
//! use voxhold::{Config, Server};
//! use voxhold_world::WorldSpec;
//!
//! # tokio::runtime::Runtime::new()?.block_on(async {
//! # let folder = tempfile::tempdir()?;
//! let mut config = Config::default().on_free_ports();
//! config.store.folder = folder.path().into();
//! let worlds = voxhold::open_worlds(&config)?;
//! worlds.create(WorldSpec::new("main", "flat"))?;
//!
//! let server = Server::start(&config, worlds).await?;
//! println!("the HTTP API is at {}", server.endpoint().http);
//! server.stop().await?;
//! # Ok::<(), Box<dyn std::error::Error>>(()) })?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod access;
pub mod cli;
mod clients;
pub mod config;
mod content;
mod endpoint;
mod error;
mod game;
mod games;
mod http;
mod import;
mod invites;
mod jobs;
mod lifetimes;
mod logging;
mod map;
mod metrics;
mod process;
mod queries;
mod secret;
mod server;
mod time;

pub use config::Config;
pub use endpoint::Endpoint;
pub use error::Error;
pub use games::GameHandle;
pub use server::{Server, open_worlds};

/// The world that commands and invites mean when they name none.
pub const DEFAULT_WORLD: &str = "main";
