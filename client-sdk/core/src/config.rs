//! Who a client is, and what it can take.

use alloc::string::String;
use core::fmt;

use voxhold_proto::message::Hello;
use voxhold_proto::{PROTOCOL, limits};

/// What a [`Session`](crate::Session) needs in order to join.
#[derive(Clone)]
pub struct Config {
    /// The world's name.
    pub world: String,
    /// The secret from the invite.
    pub token: String,
    /// Random bytes, new for each session. Retry ids start with them.
    pub nonce: [u8; 12],
    /// What the client can take.
    pub capabilities: Capabilities,
}

/// What a client can take. The server shapes all that it sends to fit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Capabilities {
    /// Room for snapshots, at 32 bytes a chunk more than their size on the wire. The server cuts
    /// the view to the nearest chunks that fit. `None` is no limit.
    pub memory_bytes: Option<u64>,
    /// The largest frame, from 1 KiB to 128 KiB.
    pub max_frame_bytes: usize,
    /// Whether to take chunks in the `compact` encoding.
    pub compact: bool,
    /// Whether to take chunks and materials compressed with zstd. Needs the `zstd` feature.
    pub zstd: bool,
    /// Whether materials should come with their names.
    pub material_names: bool,
    /// The most bits of a palette index: 2, 3, 4 or 8. A chunk with more materials arrives reduced.
    pub max_bits: Option<u8>,
    /// The largest snapshot. A larger chunk arrives reduced, or fails if even that is too large.
    pub max_chunk_bytes: Option<u32>,
    /// Whether the replica forgets unused materials, so that the server must repeat them.
    pub forgetful: bool,
}

impl Config {
    /// A configuration with every capability of this build.
    pub fn new(world: impl Into<String>, token: impl Into<String>, nonce: [u8; 12]) -> Self {
        let capabilities = Capabilities::default();
        Self { world: world.into(), token: token.into(), nonce, capabilities }
    }

    pub(crate) fn frame_limit(&self) -> usize {
        let stated = self.capabilities.max_frame_bytes;
        stated.clamp(limits::MIN_SERVER_FRAME_BYTES, limits::SERVER_FRAME_BYTES)
    }

    pub(crate) fn hello(&self) -> Hello {
        let Capabilities { memory_bytes, compact, zstd, material_names, .. } = self.capabilities;
        Hello {
            protocol: PROTOCOL,
            token: self.token.clone(),
            world: self.world.clone(),
            max_frame_bytes: self.frame_limit() as u32,
            memory_bytes: memory_bytes.map_or(0, |bytes| bytes.max(1)),
            compact,
            zstd: zstd && cfg!(feature = "zstd"),
            nameless: !material_names,
            max_bits: self.capabilities.max_bits.map_or(0, |bits| bits.max(1).into()),
            max_chunk_bytes: self.capabilities.max_chunk_bytes.map_or(0, |bytes| bytes.max(1)),
            forgetful: self.capabilities.forgetful,
        }
    }
}

impl Default for Capabilities {
    fn default() -> Self {
        Self {
            memory_bytes: None,
            max_frame_bytes: limits::SERVER_FRAME_BYTES,
            compact: true,
            zstd: cfg!(feature = "zstd"),
            material_names: true,
            max_bits: None,
            max_chunk_bytes: None,
            forgetful: false,
        }
    }
}

/// Leaves out the token.
impl fmt::Debug for Config {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut config = f.debug_struct("Config");
        config.field("world", &self.world).field("capabilities", &self.capabilities);
        config.finish_non_exhaustive()
    }
}
