//! TLS 1.3 to the one key that an invite pins. It needs no clock, no CA and no X.509 parser.
//!
//! `embedded-tls` finishes a handshake in which the server shows no certificate or signs nothing,
//! so a link opens only if the verifier here saw the pinned key sign this very handshake.

use core::cell::Cell;

use embedded_io_async::{Error as _, ErrorKind, ErrorType, Read, Write};
use embedded_tls::{
    Aes128GcmSha256, CertificateEntryRef, CertificateRef, CertificateVerifyRef, CryptoProvider,
    SignatureScheme, TlsConfig, TlsConnection, TlsContext, TlsError, TlsVerifier,
};
use p256::ecdsa::signature::DigestVerifier;
use p256::ecdsa::{DerSignature, Signature, VerifyingKey};
use rand_core::CryptoRngCore;
use sha2::{Digest, Sha256};
use voxhold_proto::{ALPN, Invite, Pin};

use crate::{Error, Network};

/// A P-256 `SubjectPublicKeyInfo` is a fixed prefix and then the point.
const KEY_INFO_BYTES: usize = 91;
const POINT_BYTES: usize = 65;

/// Room for a link's records. The server's take at most 1 KiB.
pub struct Buffers {
    read: [u8; 2048],
    write: [u8; 1024],
    polling: Cell<bool>,
}

/// A connection to a server that has proved that it has the pinned key.
pub struct Link<'a, N: Network> {
    tls: TlsConnection<'a, Socket<'a, N>, Aes128GcmSha256>,
    polling: &'a Cell<bool>,
}

/// A read of a TLS record can't be cancelled, so one that mustn't wait fails before it begins.
struct Socket<'a, N> {
    network: &'a mut N,
    polling: &'a Cell<bool>,
}

struct Provider<R> {
    random: R,
    verifier: Verifier,
}

struct Verifier {
    pin: Pin,
    /// The pinned key once it has been shown, and the hash of what it must sign.
    challenge: Option<(VerifyingKey, Sha256)>,
    proved: bool,
}

impl Buffers {
    /// All zeros.
    #[allow(clippy::new_without_default, reason = "it is meant for a static")]
    pub const fn new() -> Self {
        Self { read: [0; 2048], write: [0; 1024], polling: Cell::new(false) }
    }
}

impl<'a, N: Network> Link<'a, N> {
    /// Dials the invite's address and shakes hands.
    pub async fn open(
        network: &'a mut N,
        invite: &Invite,
        random: impl CryptoRngCore,
        Buffers { read, write, polling }: &'a mut Buffers,
    ) -> Result<Self, Error> {
        if !network.dial(&invite.host, invite.port).await {
            return Err(Error::Unreachable);
        }
        polling.set(false);
        let mut tls = TlsConnection::new(Socket { network, polling }, read, write);
        let verifier = Verifier { pin: invite.pin, challenge: None, proved: false };
        let (config, mut provider) =
            (TlsConfig::new().with_alpn(&[ALPN]), Provider { random, verifier });
        match tls.open(TlsContext::new(&config, &mut provider)).await {
            Ok(()) if provider.verifier.proved => Ok(Self { tls, polling }),
            Ok(()) | Err(TlsError::InvalidCertificate | TlsError::InvalidSignature) => {
                Err(Error::WrongKey)
            }
            Err(_) => Err(Error::Unreachable),
        }
    }

    /// The bytes of the next record, if it has begun to arrive.
    pub async fn poll(&mut self) -> Result<Option<&[u8]>, Error> {
        self.polling.set(true);
        match self.tls.read_buffered().await {
            Ok(mut bytes) => Ok(Some(bytes.pop_all())),
            Err(_) if self.polling.take() => Ok(None),
            Err(_) => Err(Error::Unreachable),
        }
    }

    /// Sends all of `bytes`.
    pub async fn send(&mut self, bytes: &[u8]) -> Result<(), Error> {
        self.tls.write_all(bytes).await.map_err(|_| Error::Unreachable)?;
        self.tls.flush().await.map_err(|_| Error::Unreachable)
    }
}

impl<N> ErrorType for Socket<'_, N> {
    type Error = ErrorKind;
}

impl<N: Network> Read for Socket<'_, N> {
    async fn read(&mut self, bytes: &mut [u8]) -> Result<usize, ErrorKind> {
        if self.polling.get() && matches!(self.network.read_ready(), Ok(false)) {
            return Err(ErrorKind::Interrupted);
        }
        self.polling.set(false);
        self.network.read(bytes).await.map_err(|error| error.kind())
    }
}

impl<N: Network> Write for Socket<'_, N> {
    async fn write(&mut self, bytes: &[u8]) -> Result<usize, ErrorKind> {
        self.network.write(bytes).await.map_err(|error| error.kind())
    }

    async fn flush(&mut self) -> Result<(), ErrorKind> {
        self.network.flush().await.map_err(|error| error.kind())
    }
}

impl<R: CryptoRngCore> CryptoProvider for Provider<R> {
    type CipherSuite = Aes128GcmSha256;
    type Signature = DerSignature;

    fn rng(&mut self) -> impl CryptoRngCore {
        &mut self.random
    }

    fn verifier(&mut self) -> Result<&mut impl TlsVerifier<Aes128GcmSha256>, TlsError> {
        Ok(&mut self.verifier)
    }
}

impl TlsVerifier<Aes128GcmSha256> for Verifier {
    fn set_hostname_verification(&mut self, _: &str) -> Result<(), TlsError> {
        Ok(())
    }

    /// Finds the pinned key anywhere in the certificate. Where it is proves nothing: its signature does.
    fn verify_certificate(
        &mut self,
        transcript: &Sha256,
        chain: CertificateRef,
    ) -> Result<(), TlsError> {
        let Some(CertificateEntryRef::X509(certificate)) = chain.entries.first() else {
            return Err(TlsError::InvalidCertificate);
        };
        let is_pinned = |info: &&[u8]| info[0] == 0x30 && *Sha256::digest(info) == self.pin.0;
        let info = certificate.windows(KEY_INFO_BYTES).find(is_pinned);
        let key = info.and_then(|info| {
            VerifyingKey::from_sec1_bytes(&info[KEY_INFO_BYTES - POINT_BYTES..]).ok()
        });
        // RFC 8446, section 4.4.3.
        let signed = Sha256::new_with_prefix([b' '; 64])
            .chain_update(b"TLS 1.3, server CertificateVerify\0")
            .chain_update(transcript.clone().finalize());
        self.challenge = Some((key.ok_or(TlsError::InvalidCertificate)?, signed));
        Ok(())
    }

    fn verify_signature(&mut self, proof: CertificateVerifyRef) -> Result<(), TlsError> {
        let (key, signed) = self.challenge.take().ok_or(TlsError::InvalidCertificate)?;
        self.proved = proof.signature_scheme == SignatureScheme::EcdsaSecp256r1Sha256
            && Signature::from_der(proof.signature)
                .is_ok_and(|it| key.verify_digest(signed, &it).is_ok());
        self.proved.then_some(()).ok_or(TlsError::InvalidSignature)
    }
}
