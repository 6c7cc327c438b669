//! Voxhold's game protocol: messages, framing, packed payloads, limits and invites.
//!
//! `docs/protocol.md` is the specification. No bytes make a reader here panic, or allocate more
//! than a small multiple of the frame that they came in.
//!
//! ```
//! use voxhold_proto::frame::{self, Deframer};
//! use voxhold_proto::message::{ClientMessage, client_message::Kind};
//!
//! let sent = ClientMessage { request: 1, kind: Some(Kind::Lookup("stone".into())) };
//! let mut wire = Vec::new();
//! frame::write(&mut wire, &sent);
//!
//! let mut frames = Deframer::new(1024);
//! frames.push(&wire);
//! let frame = frames.pop()?.expect("a whole frame has arrived");
//! assert_eq!(frame::read_client(frame)?, sent);
//! # Ok::<(), voxhold_proto::Refusal>(())
//! ```
#![no_std]

extern crate alloc;

mod area;
mod cover;
pub mod frame;
mod horizon;
mod invite;
pub mod limits;
pub mod payload;
mod refusal;
mod region;

/// The protobuf messages, generated from `schema/voxhold.proto`.
pub mod message {
    include!("generated.rs");

    /// Leaves out the token.
    impl core::fmt::Debug for Hello {
        fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
            f.debug_struct("Hello").field("world", &self.world).finish_non_exhaustive()
        }
    }
}

pub use area::Area;
pub use cover::{Cover, Overlap};
pub use horizon::{Horizon, Refinement};
pub use invite::{Invite, InviteError, Pin};
pub use message::ErrorCode;
pub use refusal::Refusal;
pub use region::{ChunkSet, Region};

/// The version of the protocol that this release speaks.
pub const PROTOCOL: u32 = 1;

/// The protocol's name in a TLS handshake.
pub const ALPN: &[u8] = b"voxhold";
