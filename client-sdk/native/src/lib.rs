//! An async Voxhold client over QUIC.
//!
//! A [`Client`] keeps a replica of the areas that it subscribes to, shows its own edits at once,
//! and reconnects by itself. It needs a Tokio runtime.
//!
//! ```no_run
#![doc = include_str!("../examples/tower.rs")]
//! ```

mod avatar;
mod cache;
mod client;
mod driver;
mod error;
mod events;
pub mod quic;
mod shared;

pub use avatar::Avatar;
pub use cache::CacheOptions;
pub use client::{Client, Options, Traffic};
pub use error::Error;
pub use events::Events;
pub use voxhold_client_core::{
    Area, Bulk, Capabilities, Changes, ChunkSet, Coverage, Edited, ErrorCode, Event, Horizon,
    MemoryReplica, Op, ReadError, Refusal, Session, Subscription, WorldInfo,
};
pub use voxhold_player::{PlayEvent, Player, Seen, Surroundings};
pub use voxhold_proto::{Invite, InviteError, Pin};
pub use voxhold_rules as rules;
pub use voxhold_space as space;
pub use voxhold_voxel::lod::LodPos;
pub use voxhold_voxel::{self as voxel, Chunk, ChunkPos, Material, MaterialId, Pos, VoxelBox};
