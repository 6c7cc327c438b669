//! Entities, inventories and the rules of play, on the public API of [`voxhold_world`].
//!
//! A [`Game`] has no sockets and no clock. Messages go in through [`Game::handle`], time through
//! [`Game::tick`], and what to send comes out of [`Game::drain`].
//!
//! ```
//! use std::sync::Arc;
//! use voxhold_game::{Game, Library, Options, Rights, Role};
//! use voxhold_rules::message::ToServer;
//! use voxhold_world::{WorldSpec, Worlds};
//!
//! # let store = Arc::new(voxhold_store::MemoryStore::default());
//! let worlds = Worlds::open(store, Default::default())?;
//! let world = worlds.create(WorldSpec::new("main", "flat"))?;
//! let mut game = Game::open(world, Library::built_in(), Options::default())?;
//!
//! let client = game.connect(Rights { author: 7, role: Role::Builder });
//! game.handle(client, ToServer::Join("ann".into()));
//! game.console(Rights::ADMIN, "admin", "/give apple 3 ann")?.wait()?;
//! game.tick();
//! assert_eq!(game.inventory("ann").map(|held| held.count("apple")), Some(3));
//! game.drain(|to, output| assert!(to == client && !output.reliable.is_empty()));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod actions;
mod audience;
mod commit;
mod console;
mod content;
mod decay;
mod entities;
mod fixtures;
mod game;
mod items;
pub mod limits;
mod mining;
mod movement;
mod players;
mod scans;
mod voxels;

pub use audience::{ClientId, Output};
pub use commit::Receipt;
pub use content::{ContentError, Library};
pub use game::{Game, Options, Settings};
pub use players::{Rights, Role};
use voxhold_world::{Error, ErrorKind};

/// The refusal of something that the present state doesn't allow.
fn conflict(reason: impl Into<String>) -> Error {
    Error::Refused(ErrorKind::Conflict, reason.into())
}

/// The refusal of something that the asker may not do.
fn forbidden(reason: impl Into<String>) -> Error {
    Error::Refused(ErrorKind::Forbidden, reason.into())
}
