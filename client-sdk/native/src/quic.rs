//! QUIC as both ends of the game protocol set it up, and trust by pinned key.
//!
//! A certificate only carries its key: its names, dates and issuer are never looked at.

mod acks;

use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, UdpSocket};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use quinn::crypto::rustls::QuicClientConfig;
use quinn::rustls::client::danger::{
    HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier,
};
use quinn::rustls::crypto::{self, CryptoProvider, ring as algorithms};
use quinn::rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use quinn::rustls::server::ParsedCertificate;
use quinn::rustls::{self, CertificateError, DigitallySignedStruct, SignatureScheme};
use quinn::{Connection, ConnectionError, Endpoint, EndpointConfig, TokioRuntime, TransportConfig};
use quinn_proto::RandomConnectionIdGenerator;
use ring::digest::{SHA256, digest};
use tokio::task::JoinSet;
use voxhold_proto::message::Refused;
use voxhold_proto::{ALPN, Invite, Pin};

use crate::Error;
pub use acks::ask_for_fewer_acks;

/// A connection that is silent for this long is over.
const IDLE_TIMEOUT: Duration = Duration::from_secs(15);
/// Short enough for two to be lost within the idle timeout, and for a NAT to keep its mapping.
const KEEP_ALIVE: Duration = Duration::from_secs(4);
/// Room for bursts. The system may grant less.
const SOCKET_BUFFER_BYTES: usize = 4 << 20;
/// A few ticks of movement. Anything older is of no use.
const DATAGRAM_BUFFER_BYTES: usize = 32 << 10;
/// What a client lets the server send ahead of its reading, on both lanes together.
const RECEIVE_WINDOW_BYTES: u32 = 4 << 20;

/// The pin of a public key, given as a DER `SubjectPublicKeyInfo`.
pub fn pin(public_key: &[u8]) -> Pin {
    Pin(digest(&SHA256, public_key).as_ref().try_into().expect("SHA-256 gives 32 bytes"))
}

/// The cryptography of the protocol. X25519 comes first, as it is the cheapest key exchange.
#[allow(deprecated, reason = "ring has no post-quantum key exchange, and this picks none anyway")]
pub fn provider() -> Arc<CryptoProvider> {
    use algorithms::cipher_suite::{TLS13_AES_128_GCM_SHA256, TLS13_CHACHA20_POLY1305_SHA256};
    Arc::new(CryptoProvider {
        cipher_suites: vec![TLS13_AES_128_GCM_SHA256, TLS13_CHACHA20_POLY1305_SHA256],
        kx_groups: vec![algorithms::kx_group::X25519, algorithms::kx_group::SECP256R1],
        ..algorithms::default_provider()
    })
}

/// A client's TLS settings, which trust only the key with this pin. They work over TCP too.
pub fn tls(pin: Pin) -> rustls::ClientConfig {
    tls_with(Arc::new(Pinned { pin, other: OnceLock::new(), provider: provider() }))
}

/// The transport settings of both ends. They let the peer open no stream.
pub fn transport() -> TransportConfig {
    let mut transport = TransportConfig::default();
    transport
        .max_concurrent_bidi_streams(0u8.into())
        .max_concurrent_uni_streams(0u8.into())
        .datagram_receive_buffer_size(Some(DATAGRAM_BUFFER_BYTES))
        .datagram_send_buffer_size(DATAGRAM_BUFFER_BYTES)
        .max_idle_timeout(IDLE_TIMEOUT.try_into().ok())
        // Probing costs 5 KB a connection, to save under 1% of the bytes after it.
        .mtu_discovery_config(None);
    transport
}

/// A UDP socket with large buffers.
pub fn bind(address: SocketAddr) -> io::Result<UdpSocket> {
    let socket = UdpSocket::bind(address)?;
    let options = socket2::SockRef::from(&socket);
    // Some systems refuse a size that others would cap, and the default size works too.
    _ = options.set_recv_buffer_size(SOCKET_BUFFER_BYTES);
    _ = options.set_send_buffer_size(SOCKET_BUFFER_BYTES);
    Ok(socket)
}

/// Connects to whichever of the host's addresses first proves that it has the pinned key.
pub async fn connect(invite: &Invite) -> Result<Connection, Error> {
    let addresses = tokio::net::lookup_host((invite.host.as_str(), invite.port)).await;
    let mut attempts = JoinSet::new();
    for address in addresses.map_err(|error| unreachable(invite, error))? {
        attempts.spawn(connect_to(address, invite.clone()));
    }
    let mut failure = unreachable(invite, "the host has no address");
    while let Some(Ok(attempt)) = attempts.join_next().await {
        match attempt {
            Ok(connection) => return Ok(connection),
            Err(error) if failure.is_transient() => failure = error,
            Err(_) => {}
        }
    }
    Err(failure)
}

/// The error for a connection that ended for `reason`, or whose stream did.
pub fn explain(invite: &Invite, reason: Option<ConnectionError>) -> Error {
    match reason {
        Some(ConnectionError::ApplicationClosed(close)) if !close.reason.is_empty() => {
            let code = close.error_code.into_inner().try_into().unwrap_or_default();
            let message = String::from_utf8_lossy(&close.reason).into();
            Error::Refused(Refused { code, message }.into())
        }
        Some(reason) => unreachable(invite, reason.to_string().escape_debug()),
        None => unreachable(invite, "it closed a lane"),
    }
}

pub(crate) fn unreachable(invite: &Invite, cause: impl ToString) -> Error {
    Error::Unreachable { address: invite.address(), cause: cause.to_string() }
}

async fn connect_to(address: SocketAddr, invite: Invite) -> Result<Connection, Error> {
    let verifier =
        Arc::new(Pinned { pin: invite.pin, other: OnceLock::new(), provider: provider() });
    let endpoint = endpoint_for(address).map_err(|error| unreachable(&invite, error))?;
    let connecting = endpoint.connect_with(client_config(verifier.clone()), address, "voxhold");
    let connection = connecting.map_err(|error| unreachable(&invite, error))?.await;
    connection.map_err(|reason| match verifier.other.get() {
        Some(&found) => Error::WrongPin { found },
        None => explain(&invite, Some(reason)),
    })
}

fn endpoint_for(server: SocketAddr) -> io::Result<Endpoint> {
    let local: IpAddr = match (server.is_ipv4(), server.ip().is_loopback()) {
        (true, true) => Ipv4Addr::LOCALHOST.into(),
        (true, false) => Ipv4Addr::UNSPECIFIED.into(),
        (false, true) => Ipv6Addr::LOCALHOST.into(),
        (false, false) => Ipv6Addr::UNSPECIFIED.into(),
    };
    let mut config = EndpointConfig::default();
    // With a socket to itself, a connection needs no id in the packets that it receives.
    config.cid_generator(|| Box::new(RandomConnectionIdGenerator::new(0)));
    Endpoint::new(config, None, bind((local, 0).into())?, Arc::new(TokioRuntime))
}

fn tls_with(verifier: Arc<Pinned>) -> rustls::ClientConfig {
    let mut tls = rustls::ClientConfig::builder_with_provider(verifier.provider.clone())
        .with_protocol_versions(&[&rustls::version::TLS13])
        .expect("the provider has TLS 1.3")
        .dangerous()
        .with_custom_certificate_verifier(verifier)
        .with_no_client_auth();
    tls.alpn_protocols = vec![ALPN.into()];
    tls.enable_sni = false;
    tls.resumption = rustls::client::Resumption::disabled();
    tls
}

fn client_config(verifier: Arc<Pinned>) -> quinn::ClientConfig {
    let tls = QuicClientConfig::try_from(tls_with(verifier))
        .expect("the provider has QUIC's first cipher");

    let mut transport = transport();
    transport
        .max_concurrent_uni_streams(1u8.into())
        .keep_alive_interval(Some(KEEP_ALIVE))
        .receive_window(RECEIVE_WINDOW_BYTES.into())
        .stream_receive_window((RECEIVE_WINDOW_BYTES / 2).into());
    let mut config = quinn::ClientConfig::new(Arc::new(acks::Unhurried(Arc::new(tls))));
    config.transport_config(Arc::new(transport));
    config
}

/// Trusts one key.
#[derive(Debug)]
struct Pinned {
    pin: Pin,
    /// The key that the server showed instead.
    other: OnceLock<Pin>,
    provider: Arc<CryptoProvider>,
}

impl ServerCertVerifier for Pinned {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        _chain: &[CertificateDer<'_>],
        _name: &ServerName<'_>,
        _ocsp: &[u8],
        _now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        let found = pin(&ParsedCertificate::try_from(certificate)?.subject_public_key_info());
        if found != self.pin {
            _ = self.other.set(found);
            return Err(CertificateError::ApplicationVerificationFailure.into());
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        _message: &[u8],
        _certificate: &CertificateDer<'_>,
        _signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        Err(rustls::PeerIncompatible::Tls12NotOffered.into())
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        let algorithms = &self.provider.signature_verification_algorithms;
        crypto::verify_tls13_signature(message, certificate, signature, algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.provider.signature_verification_algorithms.supported_schemes()
    }
}
