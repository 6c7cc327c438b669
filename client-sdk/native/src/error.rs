//! Why a client couldn't do something.

use voxhold_proto::{ErrorCode, InviteError, Pin, Refusal};

/// A failure to connect, or the refusal of a request.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The invite doesn't parse.
    #[error(transparent)]
    Invite(#[from] InviteError),
    /// No server answered, or the connection broke.
    #[error("can't reach the server at {address}: {cause}")]
    Unreachable {
        /// `HOST:PORT`.
        address: String,
        /// What went wrong.
        cause: String,
    },
    /// Whoever answered doesn't have the key that the invite pins. The token was not sent.
    #[error(
        "the server's key doesn't match the invite's pin (it has {found}). This is another \
         server, or its key has changed: get a new invite"
    )]
    WrongPin {
        /// The pin of the key that it has.
        found: Pin,
    },
    /// The request or the session was refused.
    #[error(transparent)]
    Refused(#[from] Refusal),
    /// The cache's folder can't be created.
    #[error("can't keep a cache in {}: {cause}", folder.display())]
    Cache {
        /// The folder that the options name.
        folder: std::path::PathBuf,
        /// What went wrong.
        cause: String,
    },
    /// The client was closed.
    #[error("the client is closed")]
    Closed,
}

impl Error {
    /// The refusal's code, if this is a refusal.
    pub fn code(&self) -> Option<ErrorCode> {
        if let Self::Refused(refusal) = self { Some(refusal.code) } else { None }
    }

    /// Whether connecting again may work.
    pub(crate) fn is_transient(&self) -> bool {
        use ErrorCode::{Busy, Internal, Unavailable, Unspecified};
        matches!(self, Self::Unreachable { .. })
            || matches!(self.code(), Some(Busy | Unavailable | Internal | Unspecified))
    }
}
