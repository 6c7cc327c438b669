//! A typed reason for not doing something, as it crosses the wire.

use alloc::string::{String, ToString};
use core::fmt;

use crate::ErrorCode;
use crate::message::Refused;

/// Why a request or a session was refused.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Refusal {
    /// The kind of reason, for programs.
    pub code: ErrorCode,
    /// The reason, for people.
    pub message: String,
}

impl Refusal {
    /// A refusal with this code and message.
    pub fn new(code: ErrorCode, message: impl ToString) -> Self {
        Self { code, message: message.to_string() }
    }

    /// A refusal whose message is `full`, or on bare metal `brief`, since formatting numbers takes
    /// 3 KB of flash.
    #[inline(always)]
    pub fn detailed(code: ErrorCode, brief: &str, full: fmt::Arguments<'_>) -> Self {
        if cfg!(target_os = "none") { Self::new(code, brief) } else { Self::new(code, full) }
    }

    /// The refusal of bytes that break the protocol. `what` names them.
    pub fn malformed(what: &str) -> Self {
        Self { code: ErrorCode::Malformed, message: ["malformed ", what].concat() }
    }

    /// The message for a peer, with the text cut so that it fits the smallest frame.
    pub fn to_message(&self) -> Refused {
        let text = &self.message[..self.message.floor_char_boundary(768)];
        Refused { code: self.code.into(), message: text.into() }
    }
}

/// Drops control characters, since a peer's text ends up in terminals and logs.
impl From<Refused> for Refusal {
    fn from(mut refused: Refused) -> Self {
        refused.message.retain(|letter| !letter.is_control());
        Self { code: refused.code(), message: refused.message }
    }
}
