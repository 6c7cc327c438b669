//! Why a server couldn't start or stop.

use std::net::SocketAddr;
use std::path::{Path, PathBuf};

/// A failure of the server as a whole.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each message says what its variant and fields are")]
pub enum Error {
    #[error("bad settings: {0}")]
    Config(String),
    #[error("can't listen on {address}: {cause}. Choose another address with {flag}")]
    Listen { address: SocketAddr, flag: &'static str, cause: std::io::Error },
    #[error("can't use {}: {cause}", path.display())]
    File { path: PathBuf, cause: std::io::Error },
    #[error("can't start a thread: {0}")]
    Thread(std::io::Error),
    #[error("bad content: {0}")]
    Content(voxhold_game::ContentError),
    #[error(transparent)]
    World(#[from] voxhold_world::Error),
}

impl Error {
    /// Turns a failure to read or write `path` into an error that names it.
    pub(crate) fn at(path: &Path) -> impl Fn(std::io::Error) -> Self + Copy {
        move |cause| Self::File { path: path.into(), cause }
    }
}
