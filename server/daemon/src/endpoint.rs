//! `endpoint.json`: how scripts and commands find the server that runs on a data folder.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use voxhold_proto::{Invite, InviteError};

use crate::{Error, secret};

/// Where a server listens, with the admin's secrets.
#[derive(Clone, Serialize, Deserialize)]
pub struct Endpoint {
    /// The HTTP API's base URL.
    pub http: String,
    /// The admin token.
    pub token: String,
    /// The admin's invite to the default world.
    pub invite: String,
    /// Where this machine reaches the game port, whatever address invites carry.
    pub game: SocketAddr,
}

impl Endpoint {
    /// The admin's invite for a client on this machine.
    pub fn local_invite(&self) -> Result<Invite, InviteError> {
        let (host, port) = (self.game.ip().to_string(), self.game.port());
        Ok(Invite { host, port, ..self.invite.parse()? })
    }

    /// What the server on `folder` wrote, if anything.
    pub fn read(folder: &Path) -> Result<Option<Self>, Error> {
        let path = path(folder);
        match std::fs::read(&path).and_then(|bytes| Ok(serde_json::from_slice(&bytes)?)) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(None),
            read => read.map(Some).map_err(Error::at(&path)),
        }
    }

    /// Announces this endpoint in `folder`.
    pub fn write(&self, folder: &Path) -> Result<(), Error> {
        let json = serde_json::to_string_pretty(self).expect("strings serialise") + "\n";
        secret::write(&path(folder), json.as_bytes())
    }

    pub(crate) fn remove(folder: &Path) -> Result<(), Error> {
        match std::fs::remove_file(path(folder)) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(()),
            removed => removed.map_err(Error::at(&path(folder))),
        }
    }
}

/// The address at which this machine reaches a listener, which may be bound to all interfaces.
pub(crate) fn reachable(mut bound: SocketAddr) -> SocketAddr {
    match bound.ip() {
        IpAddr::V4(Ipv4Addr::UNSPECIFIED) => bound.set_ip(Ipv4Addr::LOCALHOST.into()),
        IpAddr::V6(Ipv6Addr::UNSPECIFIED) => bound.set_ip(Ipv6Addr::LOCALHOST.into()),
        _ => {}
    }
    bound
}

pub(crate) fn path(folder: &Path) -> PathBuf {
    folder.join("endpoint.json")
}
