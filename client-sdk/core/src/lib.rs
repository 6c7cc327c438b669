//! A Voxhold client with no I/O, no clock and no operating system.
//!
//! A [`Session`] takes bytes through `handle_*` and gives bytes and events through `poll_*`. It
//! keeps chunks in any [`Replica`]. The `voxhold-client` crate drives it over QUIC.
//!
//! ```
//! use voxhold_client_core::{Area, Config, MemoryReplica, Session};
//! use voxhold_voxel::Pos;
//!
//! let config = Config::new("main", "the invite's token", [7; 12]);
//! let mut session = Session::new(config, MemoryReplica::default());
//! session.subscribe(Area::Around { centre: Pos::new(0, 64, 0), radius: 96 })?;
//!
//! session.handle_connected();
//! let hello = session.poll_transmit().expect("the hello, to send on the live lane");
//! // Pass what comes back to `handle_bytes`, then poll for events and for more to send.
//! # Ok::<(), voxhold_client_core::Refusal>(())
//! ```
#![no_std]

extern crate alloc;

mod allowance;
mod arena;
#[cfg(target_has_atomic = "ptr")]
mod cache;
mod config;
mod event;
#[cfg(target_has_atomic = "ptr")]
mod levels;
#[cfg(target_has_atomic = "ptr")]
mod memory;
#[cfg(not(target_os = "none"))]
mod play;
mod predict;
mod query;
mod receive;
mod replica;
mod requests;
mod session;
mod view;

#[cfg(feature = "flash")]
pub use arena::FlashPager;
pub use arena::{Arena, ArenaError, ArenaOptions, BlockMesher, Look, Pager, Part, Strip, UNKNOWN};
#[cfg(target_has_atomic = "ptr")]
pub use cache::Cache;
pub use config::{Capabilities, Config};
pub use event::{Changes, Edited, Event, Reply};
#[cfg(target_has_atomic = "ptr")]
pub use memory::{MemoryReplica, ReadError};
pub use query::Queried;
pub use replica::{Rejected, Replica, WorldInfo};
pub use requests::RequestId;
pub use session::{Lane, Session};
pub use view::{Coverage, Subscription};
pub use voxhold_proto::payload::bulk::Bulk;
pub use voxhold_proto::payload::ops::Op;
pub use voxhold_proto::{Area, ChunkSet, ErrorCode, Horizon, Refusal};

/// An ordered map. On bare metal it is a sorted vector, as each kind of B-tree takes 4 KB of flash.
#[cfg(not(target_os = "none"))]
type Map<K, V> = alloc::collections::BTreeMap<K, V>;
#[cfg(target_os = "none")]
type Map<K, V> = litemap::LiteMap<K, V>;
