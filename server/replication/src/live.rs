//! One client's live lane: the frames that its transport hasn't taken yet.

use voxhold_proto::message::{Deltas, Queried, ServerMessage, server_message::Kind};
use voxhold_proto::payload::deltas;
use voxhold_proto::{ErrorCode, Refusal, Region, frame};
use voxhold_voxel::{Delta, Value};
use voxhold_world::World;

use crate::client::Capabilities;
use crate::materials::Definitions;

/// With this much waiting, a client gets newer snapshots later in place of more deltas.
const LAGGING_BYTES: usize = 256 << 10;
/// With this much waiting, a client that still sends requests is not reading their replies.
const BACKLOG_BYTES: usize = 2 << 20;
/// Past this, a chunk's effects cost more than its snapshot nearly always does.
const PIECE_BYTES: usize = 16 << 10;
/// More than a piece takes besides its effects.
const PIECE_HEADER_BYTES: usize = 4;

pub struct Live {
    pub capabilities: Capabilities,
    pub definitions: Definitions,
    out: Vec<u8>,
    /// The deltas message that is being filled, and its version.
    deltas: deltas::Writer,
    version: u64,
    /// Whether the driver has been told that `out` isn't empty.
    announced: bool,
}

impl Live {
    pub fn new(capabilities: Capabilities, definitions: Definitions) -> Self {
        let (out, deltas) = Default::default();
        Self { capabilities, definitions, out, deltas, version: 0, announced: false }
    }

    pub fn send(&mut self, request: u64, kind: Kind) {
        write_message(&mut self.out, request, kind);
    }

    /// Sends a query's answer in as many parts as the client's frames need.
    pub fn send_answer(&mut self, request: u64, version: u64, packed: &[u8]) {
        let mut parts = packed.chunks(self.capabilities.payload_bytes);
        while let Some(part) = parts.next() {
            let queried = Queried { version, part: part.to_vec().into(), more: parts.len() > 0 };
            self.send(request, Kind::Queried(queried));
        }
    }

    pub fn refuse(&mut self, request: u64, refusal: &Refusal) {
        self.send(request, Kind::Refused(refusal.to_message()));
    }

    /// Defines those of these values of channel 0 that are new to this lane.
    pub fn define(&mut self, values: impl IntoIterator<Item = Value>, world: &World) {
        self.definitions.require(values);
        self.definitions.write(&mut self.out, world);
    }

    /// The most effects of one chunk that are sent as a delta.
    pub fn effects_limit(&self) -> usize {
        PIECE_BYTES.min(self.capabilities.payload_bytes) - PIECE_HEADER_BYTES
    }

    /// Makes room for the pieces of regions that have this many bytes of them.
    pub fn expect_deltas(&mut self, regions: impl Iterator<Item = usize>) {
        let bytes: usize = regions.map(|bytes| bytes + PIECE_HEADER_BYTES).sum();
        self.deltas.bytes.reserve(bytes.min(self.capabilities.payload_bytes));
    }

    /// Adds pieces that fit one frame to the deltas for `version`.
    #[inline]
    pub fn push_deltas(&mut self, version: u64, region: Region, pieces: &[u8]) {
        if self.deltas.bytes.len() + pieces.len() > self.capabilities.payload_bytes {
            self.end_deltas();
        }
        self.version = version;
        self.deltas.push(region, pieces);
    }

    /// Adds what a chunk missed while its snapshot was on the way.
    pub fn catch_up(&mut self, version: u64, region: Region, index: u8, missed: &Delta) {
        let mut piece = Vec::new();
        deltas::write_piece(&mut piece, index, missed.into());
        self.push_deltas(version, region, &piece);
    }

    /// Frames the deltas that were pushed. It must be called before the version changes.
    pub fn end_deltas(&mut self) {
        let chunks = std::mem::take(&mut self.deltas).bytes;
        if !chunks.is_empty() {
            self.send(0, Kind::Deltas(Deltas { version: self.version, chunks: chunks.into() }));
        }
    }

    pub fn is_lagging(&self) -> bool {
        self.out.len() > LAGGING_BYTES
    }

    pub fn check_backlog(&self) -> Result<(), Refusal> {
        let message = "the client keeps sending but doesn't read its replies";
        (self.out.len() <= BACKLOG_BYTES)
            .then_some(())
            .ok_or_else(|| Refusal::new(ErrorCode::Busy, message))
    }

    /// Whether there are frames that the driver doesn't know of.
    pub fn take_news(&mut self) -> bool {
        !self.out.is_empty() && !std::mem::replace(&mut self.announced, true)
    }

    pub fn take(&mut self) -> Option<Vec<u8>> {
        self.announced = false;
        (!self.out.is_empty()).then(|| std::mem::take(&mut self.out))
    }
}

pub fn write_message(out: &mut Vec<u8>, request: u64, kind: Kind) {
    frame::write(out, &ServerMessage { request, kind: Some(kind) });
}
