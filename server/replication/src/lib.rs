//! Who holds which chunk of a world, and what to send them next.
//!
//! A [`Hub`] serves one world. It does no I/O and never waits: messages, commits and the time come
//! in through `handle_*`, and bytes go out through `poll_*`. Work that may block leaves as a
//! [`Job`], for the caller to run wherever it likes.
//!
//! ```
//! use std::sync::Arc;
//! use voxhold_proto::message::Hello;
//! use voxhold_replication::{Hub, Options};
//! use voxhold_world::{WorldSpec, Worlds};
//!
//! # let store = Arc::new(voxhold_store::MemoryStore::default());
//! let worlds = Worlds::open(store, Default::default())?;
//! let mut hub = Hub::new(worlds.create(WorldSpec::new("main", "flat"))?, Options::default());
//!
//! // The caller has checked the token, and found that it is author 0's.
//! let client = hub.join(&Hello::default(), 0)?;
//! let welcome = hub.poll_live(client).expect("bytes for the live lane");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod broadcast;
mod client;
mod coarse;
mod fit;
mod holdings;
mod hub;
mod job;
mod live;
mod materials;
mod refusal;
mod requests;
mod strain;
mod terrain;

pub use fit::look;
pub use hub::{ClientId, Hub, Options, Wake};
pub use job::{Done, Job};
pub use refusal::refusal;
