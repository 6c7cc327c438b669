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
/// Chunks that an edit's operations other than sets and fills touch, counted once for each
/// operation, since each is unpacked and compared whole.
pub const EDIT_REWRITES: usize = 1 << 16;
/// Bytes that one edit adds to the journal and the history, which must fit above the free-space floor.
pub const EDIT_BYTES: usize = 192 << 20;
/// Copies in one edit. Each is checked against every operation before it.
pub const EDIT_COPIES: usize = 1 << 10;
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
/// Protected regions in one world. They are always in memory, at about 250 bytes each.
pub const REGIONS: usize = 1 << 20;
/// Owners of one region.
pub const REGION_OWNERS: usize = 1 << 12;
/// Bytes in the name of a world, a channel, a region or a token.
pub const NAME_BYTES: usize = 64;
/// Bytes in the key of an application's record.
pub const RECORD_KEY_BYTES: usize = 1 << 10;
/// Bytes in an application's record. Edits wait for it to be written.
pub const RECORD_BYTES: usize = 1 << 20;
/// Voxels that one call adds to a sparse world, or removes.
pub const RESHAPED_VOXELS: u64 = 1 << 27;

/// Chunks that one query reads, not counting space that is known to be uniform: 2³¹ voxels.
pub const QUERY_CHUNKS: usize = 1 << 16;
/// Boxes that one query looks at to find what is uniform.
pub const QUERY_REGIONS: usize = 1 << 20;
/// Voxels in one hit list.
pub const QUERY_HITS: usize = 1 << 16;
/// Distinct values in one histogram: as many as a world can have materials.
pub const HISTOGRAM_VALUES: usize = MATERIALS;
/// Voxels that one query copies out, which keeps them small enough to send back in one paste.
pub const COPY_VOXELS: usize = 1 << 22;
/// Bytes of replaced chunks that are kept for one consistent read before it is given up.
pub const READER_BYTES: usize = 256 << 20;

/// Commits in one page of history.
pub const HISTORY_COMMITS: usize = 1000;
/// Changed voxels that one page of history lists, over all its commits.
pub const HISTORY_VOXELS: usize = 1 << 18;
/// Chunks in a box to pregenerate: 16,384 by 512 by 16,384 voxels.
pub const PREGENERATED_CHUNKS: u64 = 1 << 22;

/// Refuses more than [`EDIT_OPS`] operations, for callers that would otherwise convert them first.
pub fn check_op_count(count: usize) -> Result<(), Error> {
    edit_limit("operations", EDIT_OPS as u64).check(count)
}

pub(crate) const fn edit_limit(unit: &'static str, limit: u64) -> Limit {
    Limit { subject: "the edit", unit, limit, advice: "Split it into several edits" }
}
