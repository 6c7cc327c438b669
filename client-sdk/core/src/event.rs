//! What a session tells its application. The replica already shows what an event describes.

use bytes::Bytes;
use voxhold_proto::payload::{Effects, deltas};
use voxhold_proto::{ChunkSet, ErrorCode, Refusal};
use voxhold_voxel::{ChunkPos, MaterialId};

use crate::{Coverage, Queried, RequestId};

/// Something happened.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Event {
    /// The server accepted the session.
    Connected {
        /// Whether it is the world and epoch of the last connection. If not, the replica is now
        /// empty, and material ids from before mean nothing.
        resumed: bool,
    },
    /// The connection ended. The replica stays readable, and edits wait for the next one.
    Disconnected,
    /// These chunks arrived, for the first time or in place of older copies.
    Loaded(ChunkSet),
    /// These chunks left the view.
    Unloaded(ChunkSet),
    /// These chunks can't be had.
    Failed(ChunkSet, ErrorCode),
    /// These chunks of a coarse level arrived, were replaced or left. The others concern level 0.
    Coarse(ChunkSet),
    /// Held chunks changed.
    Changed(Changes),
    /// A prediction on this chunk was made, confirmed or undone.
    Predicted(ChunkPos),
    /// Every chunk of the view has arrived, failed or been trimmed.
    Ready(Coverage),
    /// A request was answered.
    Answered(RequestId, Result<Reply, Refusal>),
    /// The next bytes from the server's game, for a player of the `voxhold-player` crate.
    #[cfg(not(target_os = "none"))]
    Play(Bytes),
    /// The application fell behind and events were dropped. The replica is still right.
    Lagged,
}

/// The answer to a request.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reply {
    /// To an edit.
    Edited(Edited),
    /// To a lookup.
    Found(MaterialId),
    /// To a query.
    Queried(Queried),
}

/// An edit that is on the server's disk.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Edited {
    /// The commit that holds it.
    pub version: u64,
    /// How many voxels it changed.
    pub changed: u64,
}

/// Sets and fills that bring chunks to one version.
///
/// They may cover several commits. Skip a chunk of which you have a copy at this version or later.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Changes {
    /// The commit that the chunks reach.
    pub version: u64,
    pub(crate) payload: Bytes,
}

impl Changes {
    /// Each chunk, with its effects.
    pub fn iter(&self) -> impl Iterator<Item = (ChunkPos, Effects<'_>)> {
        deltas::read(&self.payload).map_while(Result::ok)
    }
}
