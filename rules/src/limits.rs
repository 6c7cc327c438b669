//! The numbers that both ends know.

use std::time::Duration;

use voxhold_space::VOXEL;

/// Ticks in a second.
pub const TICK_RATE: u32 = 20;
/// The length of a tick.
pub const TICK: Duration = Duration::from_millis(1000 / TICK_RATE as u64);

/// How far from a player's eyes the middle of a voxel may be, to mine, place or craft there.
pub const REACH: i64 = 11 * VOXEL / 2;
/// Blocks that break at once.
pub const VEIN_BLOCKS: usize = 12;
/// A player sees the entities and attachments in the chunks up to this many from its own.
pub const VIEW_CHUNKS: i64 = 2;

/// Inputs in one message. A client repeats those unanswered, so that a lost datagram costs nothing.
pub const INPUTS: usize = 16;
/// Bytes in a datagram: under the least that any QUIC path carries.
pub const DATAGRAM_BYTES: usize = 1100;
/// Bytes in one message from a server, of which a part of the content is the largest.
pub const MESSAGE_BYTES: usize = 2 * CONTENT_PART_BYTES;
/// Bytes of content in one message. Deltas and replies wait behind it.
pub const CONTENT_PART_BYTES: usize = 64 << 10;
/// Bytes of content, textures included.
pub const CONTENT_BYTES: usize = 64 << 20;

/// Characters in a player's name.
pub const NAME_CHARS: usize = 32;
/// Characters in a line of chat or a command.
pub const LINE_CHARS: usize = 1024;
/// Bytes in an attachment, or in the data of an application's entity.
pub const DATA_BYTES: usize = 4096;
