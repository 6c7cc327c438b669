//! Invites: `voxhold://HOST:PORT/WORLD?pin=PIN#TOKEN`. No error or `Debug` output shows the token.

use alloc::format;
use alloc::string::String;
use core::fmt;
use core::str::FromStr;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;

const SCHEME: &str = "voxhold://";

/// All that a client needs to join a world.
#[derive(Clone, PartialEq, Eq)]
pub struct Invite {
    /// A name or an IP address, without brackets.
    pub host: String,
    /// The game port.
    pub port: u16,
    /// The world's name.
    pub world: String,
    /// Which server key to trust.
    pub pin: Pin,
    /// The secret that says who the client is.
    pub token: String,
}

/// The SHA-256 hash of a server's public key, as a DER `SubjectPublicKeyInfo`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pin(pub [u8; 32]);

/// Which part of an invite is wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum InviteError {
    /// It doesn't start with `voxhold://`.
    #[error("an invite looks like voxhold://HOST:PORT/WORLD?pin=PIN#TOKEN")]
    Scheme,
    /// The host or the port is missing or wrong.
    #[error("the invite's address must be HOST:PORT, with an IPv6 host in brackets")]
    Address,
    /// There is no world.
    #[error("the invite names no world after its address")]
    World,
    /// The pin is missing or damaged.
    #[error("the invite's pin is missing or damaged; it is 43 characters after ?pin=")]
    Pin,
    /// There is no token.
    #[error("the invite has no token after #; it may have been cut short")]
    Token,
}

impl Invite {
    /// The invite as users pass it around, token included.
    pub fn reveal(&self) -> String {
        format!("{SCHEME}{}/{}?pin={}#{}", self.address(), self.world, self.pin, self.token)
    }

    /// `HOST:PORT`, with brackets around an IPv6 host.
    pub fn address(&self) -> String {
        let Self { host, port, .. } = self;
        if host.contains(':') { format!("[{host}]:{port}") } else { format!("{host}:{port}") }
    }
}

/// Ignores the spaces, quotes and byte order mark that come along when an invite is pasted.
impl FromStr for Invite {
    type Err = InviteError;

    fn from_str(text: &str) -> Result<Self, InviteError> {
        let text = text.trim_matches(|c: char| c.is_whitespace() || "\u{feff}\"'".contains(c));
        let (scheme, rest) = text.split_at_checked(SCHEME.len()).ok_or(InviteError::Scheme)?;
        if !scheme.eq_ignore_ascii_case(SCHEME) {
            return Err(InviteError::Scheme);
        }
        let cut = |text, at| str::split_once(text, at).unwrap_or((text, ""));
        let (rest, token) = cut(rest, '#');
        let (rest, query) = cut(rest, '?');
        let (address, world) = cut(rest, '/');
        let (host, port) = address.rsplit_once(':').ok_or(InviteError::Address)?;
        let bracketed = host.strip_prefix('[').and_then(|host| host.strip_suffix(']'));
        let host = bracketed.or((!host.contains(':')).then_some(host)).unwrap_or_default();
        let pin = query.split('&').find_map(|pair| pair.strip_prefix("pin="));
        let filled = |text: &str, error| (!text.is_empty()).then(|| text.into()).ok_or(error);
        Ok(Self {
            host: filled(host, InviteError::Address)?,
            port: port.parse().map_err(|_| InviteError::Address)?,
            world: filled(world.trim_end_matches('/'), InviteError::World)?,
            pin: pin.ok_or(InviteError::Pin)?.parse()?,
            token: filled(token, InviteError::Token)?,
        })
    }
}

impl fmt::Debug for Invite {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Invite({}/{})", self.address(), self.world)
    }
}

impl fmt::Display for Pin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&URL_SAFE_NO_PAD.encode(self.0))
    }
}

impl FromStr for Pin {
    type Err = InviteError;

    fn from_str(text: &str) -> Result<Self, InviteError> {
        let bytes = URL_SAFE_NO_PAD.decode(text).map_err(|_| InviteError::Pin)?;
        bytes.try_into().map(Self).map_err(|_| InviteError::Pin)
    }
}
