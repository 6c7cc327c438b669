//! The server's key and certificate: the operator's, or else its own. Clients pin the public key.

use std::io;
use std::path::Path;
use std::sync::Arc;

use quinn::rustls::pki_types::pem::PemObject;
use quinn::rustls::pki_types::{CertificateDer, PrivateKeyDer, PrivatePkcs8KeyDer};
use quinn::rustls::sign::{CertifiedKey, SingleCertAndKey};
use quinn::rustls::{self, SignatureScheme};
use rcgen::{CertificateParams, DistinguishedName, KeyPair, PKCS_ECDSA_P256_SHA256};
use voxhold_client::quic;
use voxhold_proto::{ALPN, Pin};

use crate::{Config, Error, config, secret};

/// A key, and the chain of certificates that goes with it.
pub(crate) struct Identity(CertifiedKey);

impl Identity {
    /// The operator's if the settings name one, or else the data folder's.
    pub fn open(config: &Config) -> Result<Self, Error> {
        let Some(supplied) = Self::supplied(&config.tls)? else {
            return Self::own(&config.store.folder);
        };
        if supplied.0.key.choose_scheme(&[SignatureScheme::ECDSA_NISTP256_SHA256]).is_none() {
            tracing::warn!("tls.key isn't a P-256 key, so microcontrollers can't connect");
        }
        Ok(supplied)
    }

    /// Reads and checks the files that the settings name, if any.
    pub fn supplied(settings: &config::Tls) -> Result<Option<Self>, Error> {
        let (certificate, key) = match (&settings.certificate, &settings.key) {
            (Some(certificate), Some(key)) => (certificate, key),
            (None, None) => return Ok(None),
            _ => {
                return Err(Error::Config(
                    "set both tls.certificate and tls.key, or neither".into(),
                ));
            }
        };
        let unfit = |path, why: &str| Error::at(path)(io::Error::other(why));
        let chain =
            CertificateDer::pem_slice_iter(&read_pem(certificate)?).collect::<Result<Vec<_>, _>>();
        let chain = chain.ok().filter(|chain| !chain.is_empty());
        let chain = chain.ok_or_else(|| unfit(certificate, "it holds no certificate in PEM"))?;
        let secret = PrivateKeyDer::from_pem_slice(&read_pem(key)?);
        let secret =
            secret.map_err(|_| unfit(key, "it holds no unencrypted private key in PEM"))?;
        match CertifiedKey::from_der(chain, secret, &quic::provider()) {
            Ok(certified) => Ok(Some(Self(certified))),
            Err(rustls::Error::InconsistentKeys(_)) => {
                Err(unfit(certificate, "its first certificate isn't for the key in tls.key"))
            }
            Err(error @ rustls::Error::InvalidCertificate(_)) => {
                Err(unfit(certificate, &format!("it isn't a sound X.509 v3 certificate: {error}")))
            }
            Err(_) => {
                Err(unfit(key, "it isn't a P-256, P-384, Ed25519 or 2048 to 4096-bit RSA key"))
            }
        }
    }

    pub fn pin(&self) -> Pin {
        quic::pin(&self.0.key.public_key().expect("ring gives every key's public half"))
    }

    /// For the game port. With one certificate and no tickets, the server's half of a handshake
    /// fits one datagram.
    pub fn tls(&self) -> rustls::ServerConfig {
        let certificate = small_certificate(&*self.0.key).unwrap_or_else(|| self.0.cert[0].clone());
        let first = CertifiedKey::new(vec![certificate], self.0.key.clone());
        let mut tls = server_config(first, ALPN);
        tls.send_tls13_tickets = 0;
        tls
    }

    /// For HTTP, whose clients may need the whole chain.
    pub fn https(&self) -> rustls::ServerConfig {
        server_config(self.0.clone(), b"http/1.1")
    }

    /// Reads the key from the data folder, making it at the first start. It is P-256: the one kind
    /// that microcontrollers and browsers can both check. The certificate is made anew each time.
    fn own(folder: &Path) -> Result<Self, Error> {
        let path = folder.join("server.key");
        let text = secret::read_or_create(&path, || {
            let key = KeyPair::generate_for(&PKCS_ECDSA_P256_SHA256);
            key.expect("the system has a source of randomness").serialize_pem()
        })?;
        let key = KeyPair::from_pem(&text).ok();
        let key = key.filter(|key| key.is_compatible(&PKCS_ECDSA_P256_SHA256)).ok_or_else(|| {
            Error::at(&path)(io::Error::other(
                "it isn't a P-256 key in PKCS #8 PEM. Restore it, or delete it to get a new key, \
                 which makes every invite useless",
            ))
        })?;
        let chain = vec![self_signed(&key)];
        let key = PrivatePkcs8KeyDer::from(key.serialize_der()).into();
        let certified = CertifiedKey::from_der(chain, key, &quic::provider());
        Ok(Self(certified.expect("the provider has P-256")))
    }
}

/// A P-256 key's own certificate. An authority's is often too long for the one TLS record that a
/// device reads it from, and game clients check only the key.
fn small_certificate(key: &dyn rustls::sign::SigningKey) -> Option<CertificateDer<'static>> {
    let signer = key.choose_scheme(&[SignatureScheme::ECDSA_NISTP256_SHA256])?;
    Some(self_signed(&P256 { point: *key.public_key()?.last_chunk()?, signer }))
}

fn self_signed(key: &impl rcgen::SigningKey) -> CertificateDer<'static> {
    let mut params = CertificateParams::default();
    params.distinguished_name = DistinguishedName::new();
    params.distinguished_name.push(rcgen::DnType::CommonName, "voxhold");
    params.self_signed(key).expect("the key signs").into()
}

/// Lets rcgen sign with a key that rustls has read.
struct P256 {
    point: [u8; 65],
    signer: Box<dyn rustls::sign::Signer>,
}

impl rcgen::PublicKeyData for P256 {
    fn der_bytes(&self) -> &[u8] {
        &self.point
    }

    fn algorithm(&self) -> &'static rcgen::SignatureAlgorithm {
        &PKCS_ECDSA_P256_SHA256
    }
}

impl rcgen::SigningKey for P256 {
    fn sign(&self, message: &[u8]) -> Result<Vec<u8>, rcgen::Error> {
        self.signer.sign(message).map_err(|_| rcgen::Error::RemoteKeyError)
    }
}

fn read_pem(path: &Path) -> Result<Vec<u8>, Error> {
    let bytes = std::fs::read(path).map_err(Error::at(path))?;
    Ok(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes).into())
}

fn server_config(key: CertifiedKey, protocol: &[u8]) -> rustls::ServerConfig {
    let mut tls = rustls::ServerConfig::builder_with_provider(quic::provider())
        .with_protocol_versions(&[&rustls::version::TLS13])
        .expect("the provider has TLS 1.3")
        .with_no_client_auth()
        .with_cert_resolver(Arc::new(SingleCertAndKey::from(key)));
    tls.alpn_protocols = vec![protocol.into()];
    tls
}
