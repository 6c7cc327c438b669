//! Every limit that a world sets, and why.

use std::time::Duration;

use crate::Error;
use crate::error::Limit;

/// Operations in one edit.
pub const EDIT_OPS: usize = 1 << 16;
/// Voxels that one edit's operations cover, overlaps counted each time: a cube of 512.
pub const EDIT_VOXELS: u64 = 1 << 27;
/// Chunks that one edit touches. They are all in memory until it is durable.
pub const EDIT_CHUNKS: usize = 1 << 14;
/// Bytes in a retry id: room for a UUID or a hash, with a prefix.
pub const RETRY_ID_BYTES: usize = 255;
/// A retry id is remembered for at least this long, and at most twice as long.
pub const RETRY_WINDOW: Duration = Duration::from_secs(60 * 60);

/// Materials in one world. The table is always in memory, at about 100 bytes an entry.
pub const MATERIALS: usize = 1 << 21;
/// Bytes in a material's name. A Minecraft block state takes up to about 200.
pub const MATERIAL_NAME_BYTES: usize = 512;
/// Channels in one world.
pub const CHANNELS: usize = 64;
/// Bytes in the name of a world or a channel.
pub const NAME_BYTES: usize = 64;

/// Bytes of replaced chunks that are kept for one consistent read before it is given up.
pub const READER_BYTES: usize = 256 << 20;

/// Refuses more than [`EDIT_OPS`] operations, for callers that would otherwise convert them first.
pub fn check_op_count(count: usize) -> Result<(), Error> {
    edit_limit("operations", EDIT_OPS as u64).check(count)
}

pub(crate) const fn edit_limit(unit: &'static str, limit: u64) -> Limit {
    Limit { subject: "the edit", unit, limit, advice: "Split it into several edits" }
}
