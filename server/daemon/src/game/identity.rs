//! The server's key pair. Clients pin its public half, so the certificate is made anew at each start.

use std::io;
use std::path::Path;

use quinn::rustls::{self, pki_types::PrivatePkcs8KeyDer};
use rcgen::{CertificateParams, DistinguishedName, KeyPair, PKCS_ECDSA_P256_SHA256, PublicKeyData};
use voxhold_client::quic;
use voxhold_proto::{ALPN, Pin};

use crate::{Error, secret};

/// A P-256 key: the one kind that microcontrollers and browsers can both check.
pub(crate) struct Identity(KeyPair);

impl Identity {
    /// Reads the key from the data folder, making it at the first start.
    pub fn open(folder: &Path) -> Result<Self, Error> {
        let path = folder.join("server.key");
        let text = secret::read_or_create(&path, || {
            let key = KeyPair::generate_for(&PKCS_ECDSA_P256_SHA256);
            key.expect("the system has a source of randomness").serialize_pem()
        })?;
        let key = KeyPair::from_pem(&text).ok();
        key.filter(|key| key.is_compatible(&PKCS_ECDSA_P256_SHA256)).map(Self).ok_or_else(|| {
            Error::at(&path)(io::Error::other(
                "it isn't a P-256 key in PKCS #8 PEM. Restore it, or delete it to get a new key, \
                 which makes every invite useless",
            ))
        })
    }

    pub fn pin(&self) -> Pin {
        quic::pin(&self.0.subject_public_key_info())
    }

    /// TLS 1.3 with a bare certificate and no tickets, so that the server's half of a handshake
    /// fits one datagram.
    pub fn tls(&self) -> rustls::ServerConfig {
        let mut params = CertificateParams::default();
        params.distinguished_name = DistinguishedName::new();
        params.distinguished_name.push(rcgen::DnType::CommonName, "voxhold");
        let certificate = params.self_signed(&self.0).expect("the key signs").der().clone();
        let key = PrivatePkcs8KeyDer::from(self.0.serialize_der());
        let mut tls = rustls::ServerConfig::builder_with_provider(quic::provider())
            .with_protocol_versions(&[&rustls::version::TLS13])
            .and_then(|tls| {
                tls.with_no_client_auth().with_single_cert(vec![certificate], key.into())
            })
            .expect("the provider has TLS 1.3 and P-256");
        tls.alpn_protocols = vec![ALPN.into()];
        tls.send_tls13_tickets = 0;
        tls
    }
}
