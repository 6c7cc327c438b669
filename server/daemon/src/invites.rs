//! Writes invites, with the address at which players reach this server.

use std::net::{Ipv6Addr, SocketAddr};
use std::str::FromStr;

use voxhold_proto::{Invite, Pin};

/// `HOST` or `HOST:PORT`, where the host is a name or an IP address.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PublicAddress {
    /// Without brackets.
    pub host: String,
    /// The game port's own, if `None`.
    pub port: Option<u16>,
}

/// All of an invite but its world and its token.
pub(crate) struct Invites {
    host: String,
    port: u16,
    pin: Pin,
}

impl Invites {
    /// For the game port that this machine reaches at `local`.
    pub fn new(public: Option<&PublicAddress>, local: SocketAddr, pin: Pin) -> Self {
        let PublicAddress { host, port } = public.cloned().unwrap_or_else(|| local.into());
        Self { host, port: port.unwrap_or(local.port()), pin }
    }

    pub fn to(&self, world: &str, token: &str) -> String {
        let (host, port, pin) = (self.host.clone(), self.port, self.pin);
        Invite { host, port, world: world.into(), pin, token: token.into() }.reveal()
    }
}

impl From<SocketAddr> for PublicAddress {
    fn from(address: SocketAddr) -> Self {
        Self { host: address.ip().to_string(), port: Some(address.port()) }
    }
}

impl FromStr for PublicAddress {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let is_name = |host: &str| {
            let plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte);
            !host.is_empty() && host.bytes().all(plain)
        };
        let address = if let Ok(address) = text.parse::<SocketAddr>() {
            Some(address.into())
        } else if let Ok(host) = text.trim_matches(['[', ']']).parse::<Ipv6Addr>() {
            Some(Self { host: host.to_string(), port: None })
        } else {
            let (host, port) = text.split_once(':').unzip();
            let (host, port) = (host.unwrap_or(text), port.map(str::parse).transpose());
            port.ok().filter(|_| is_name(host)).map(|port| Self { host: host.into(), port })
        };
        let is_reachable =
            |Self { host, port }: &Self| *port != Some(0) && !["0.0.0.0", "::"].contains(&&**host);
        address.filter(is_reachable).ok_or_else(|| {
            format!("{text:?} isn't a HOST or HOST:PORT that players can reach, like play.example.com:7433")
        })
    }
}
