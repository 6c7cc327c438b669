//! A client trusts the pinned key: not a certificate's dates, and not a certificate without its key.

use std::sync::Arc;

use quinn::crypto::rustls::QuicServerConfig;
use quinn::rustls::pki_types::PrivatePkcs8KeyDer;
use quinn::rustls::sign::{CertifiedKey, SingleCertAndKey};
use quinn::{Endpoint, ServerConfig, rustls};
use rcgen::{CertificateParams, KeyPair, PublicKeyData, date_time_ymd};
use voxhold_client::{Error, Invite, Pos, quic};

use crate::game::{connect, invite, serve_again, soon};
use crate::harness::Folder;

/// Shakes hands with a server that shows `pinned` in a certificate for one `year`, and signs with
/// `signer`.
async fn handshake(pinned: &KeyPair, year: i32, signer: &KeyPair) -> Result<(), Error> {
    let mut params = CertificateParams::default();
    (params.not_before, params.not_after) = (date_time_ymd(year, 1, 1), date_time_ymd(year, 12, 1));
    let (chain, provider) = (vec![params.self_signed(pinned).unwrap().into()], quic::provider());
    let signer = PrivatePkcs8KeyDer::from(signer.serialize_der()).into();
    let key = CertifiedKey::new(chain, provider.key_provider.load_private_key(signer).unwrap());
    let tls = rustls::ServerConfig::builder_with_provider(provider);
    let tls = tls.with_protocol_versions(&[&rustls::version::TLS13]).unwrap().with_no_client_auth();
    let mut tls = tls.with_cert_resolver(Arc::new(SingleCertAndKey::from(key)));
    tls.alpn_protocols = vec![voxhold_proto::ALPN.into()];
    let config = ServerConfig::with_crypto(Arc::new(QuicServerConfig::try_from(tls).unwrap()));
    let server = Endpoint::server(config, "127.0.0.1:0".parse().unwrap()).unwrap();

    let (port, pin) =
        (server.local_addr().unwrap().port(), quic::pin(&pinned.subject_public_key_info()));
    let invite =
        Invite { host: "127.0.0.1".into(), port, world: "main".into(), pin, token: "t".into() };
    let accept = async { server.accept().await.unwrap().await };
    soon(async { tokio::join!(quic::connect(&invite), accept) }).await.0.map(drop)
}

#[tokio::test]
async fn clock_makes_no_difference_but_the_private_key_does() {
    let [pinned, other] =
        [(); 2].map(|()| KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256).unwrap());
    assert_eq!(handshake(&pinned, 1999, &pinned).await, Ok(()));
    assert_eq!(handshake(&pinned, 2999, &pinned).await, Ok(()));
    assert!(handshake(&pinned, 1999, &other).await.is_err());
}

#[tokio::test(flavor = "multi_thread")]
async fn renewed_certificate_connects_and_a_new_key_is_a_pin_error() {
    let folder = Folder::new();
    let mut server = folder.serve(&["--generator", "void"]);
    let first = invite(&server);
    let client = connect(first.clone()).await.unwrap();
    server.terminate();
    let mut server = serve_again(&folder, &first);
    assert_eq!(soon(client.set(Pos::splat(0), 1)).await.unwrap().changed, 1);

    server.terminate();
    std::fs::write(folder.path.join("server.key"), "not a key").unwrap();
    assert!(folder.failure(&["client", "get", "0,0,0"]).contains("server.key"));
    std::fs::remove_file(folder.path.join("server.key")).unwrap();
    let server = serve_again(&folder, &first);
    let wrong = Error::WrongPin { found: invite(&server).pin };
    assert_eq!(soon(client.stopped()).await, wrong);
    assert_eq!(connect(first).await.unwrap_err(), wrong);
}
