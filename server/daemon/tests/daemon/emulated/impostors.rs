//! Servers that don't have the pinned key, against the device's own TLS.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::Arc;

use quinn::rustls::pki_types::PrivatePkcs8KeyDer;
use quinn::rustls::sign::{CertifiedKey, SingleCertAndKey};
use quinn::rustls::{ServerConfig, ServerConnection, StreamOwned};
use rcgen::{CertificateParams, KeyPair, PublicKeyData, date_time_ymd};
use ring::digest::{SHA256, digest};
use ring::{aead, agreement, hmac, rand};
use voxhold_client::{Invite, quic};

use super::machine::Machine;
use crate::harness::PATIENCE;

const WRONG_KEY: &str = "the server's key doesn't match the invite's pin";

#[test]
#[ignore = "needs QEMU"]
fn only_the_holder_of_the_pinned_key_is_sent_the_token() {
    let (folder, listener) =
        (tempfile::tempdir().unwrap(), TcpListener::bind("127.0.0.1:0").unwrap());
    let (ours, other) = (
        KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256).unwrap(),
        KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256).unwrap(),
    );
    let (pin, port) =
        (quic::pin(&ours.subject_public_key_info()), listener.local_addr().unwrap().port());
    let invite = Invite {
        host: "127.0.0.1".into(),
        port,
        world: "main".into(),
        pin,
        token: "secret".into(),
    };
    let mut device = Machine::boot(folder.path(), "probe", &invite);
    let mut attempt = |serve: &dyn Fn(TcpStream) -> bool| {
        device.say("join");
        let (socket, _) = listener.accept().unwrap();
        socket.set_read_timeout(Some(PATIENCE)).unwrap();
        let got_token = serve(socket);
        let answer = device.hear();
        (got_token, answer == WRONG_KEY)
    };

    // The device has no clock, so a certificate of any date will do.
    for year in [1980, 2400] {
        assert_eq!(attempt(&|socket| serve(socket, &ours, year, &ours)), (true, false));
    }
    assert_eq!(attempt(&|socket| serve(socket, &other, 2020, &other)), (false, true));
    assert_eq!(attempt(&|socket| serve(socket, &ours, 2020, &other)), (false, true));
    assert_eq!(attempt(&|socket| unsigned(socket, None)), (false, true));
    assert_eq!(attempt(&|socket| unsigned(socket, Some(&certificate(&ours, 2020)))), (false, true));
}

fn certificate(key: &KeyPair, year: i32) -> Vec<u8> {
    let mut params = CertificateParams::default();
    (params.not_before, params.not_after) = (date_time_ymd(year, 1, 1), date_time_ymd(year, 2, 1));
    params.self_signed(key).unwrap().der().to_vec()
}

/// Shows one key, signs with another or the same, and says whether the token then came.
fn serve(socket: TcpStream, shown: &KeyPair, year: i32, signer: &KeyPair) -> bool {
    let key = quic::provider()
        .key_provider
        .load_private_key(PrivatePkcs8KeyDer::from(signer.serialize_der()).into());
    let identity = CertifiedKey::new(vec![certificate(shown, year).into()], key.unwrap());
    let tls =
        ServerConfig::builder_with_provider(quic::provider()).with_safe_default_protocol_versions();
    let mut tls = tls
        .unwrap()
        .with_no_client_auth()
        .with_cert_resolver(Arc::new(SingleCertAndKey::from(identity)));
    tls.send_tls13_tickets = 0;
    let mut hello = [0; 256];
    _ = StreamOwned::new(ServerConnection::new(Arc::new(tls)).unwrap(), socket).read(&mut hello);
    hello.windows(6).any(|word| word == b"secret")
}

/// A handshake by RFC 8446 that is sound, but for having no signature and perhaps no certificate.
/// Says whether the client sent anything other than its Finished.
fn unsigned(mut socket: TcpStream, certificate: Option<&[u8]>) -> bool {
    let hello = read_record(&mut socket).unwrap();
    let share = hello.windows(5).position(|bytes| bytes == [0, 0x17, 0, 65, 4]).unwrap() + 4;
    let theirs = agreement::UnparsedPublicKey::new(&agreement::ECDH_P256, &hello[share..][..65]);
    let ours =
        agreement::EphemeralPrivateKey::generate(&agreement::ECDH_P256, &rand::SystemRandom::new())
            .unwrap();
    let point = ours.compute_public_key().unwrap();
    let shared = agreement::agree_ephemeral(ours, &theirs, <[u8]>::to_vec).unwrap();
    let extensions = [&[0, 43, 0, 2, 3, 4, 0, 51, 0, 69, 0, 0x17, 0, 65], point.as_ref()].concat();
    let reply =
        message(2, &[&[3, 3][..], &[9; 32], &[0, 0x13, 1, 0], &sized(2, &extensions)].concat());
    socket.write_all(&[&[22, 3, 3][..], &sized(2, &reply)].concat()).unwrap();

    let transcript = [hello, reply].concat();
    let salt = expand(&mac(&[0; 32], &[0; 32]), "derived", digest(&SHA256, &[]).as_ref(), 32);
    let secret =
        expand(&mac(&salt, &shared), "s hs traffic", digest(&SHA256, &transcript).as_ref(), 32);
    let mut flight = message(8, &[0, 0]);
    if let Some(certificate) = certificate {
        let entry = [&sized(3, certificate)[..], &[0, 0]].concat();
        flight.extend(message(11, &[&[0][..], &sized(3, &entry)].concat()));
    }
    let hash = digest(&SHA256, &[&transcript[..], &flight].concat());
    flight.extend(message(20, &mac(&expand(&secret, "finished", &[], 32), hash.as_ref())));
    flight.push(22);
    let header = [&[23, 3, 3][..], &(flight.len() as u16 + 16).to_be_bytes()].concat();
    let key = aead::UnboundKey::new(&aead::AES_128_GCM, &expand(&secret, "key", &[], 16)).unwrap();
    let nonce = aead::Nonce::try_assume_unique_for_key(&expand(&secret, "iv", &[], 12)).unwrap();
    aead::LessSafeKey::new(key)
        .seal_in_place_append_tag(nonce, aead::Aad::from(&header), &mut flight)
        .unwrap();
    socket.write_all(&[header, flight].concat()).unwrap();

    // A Finished and no alert: the TLS library was satisfied, so the refusal is the device's own.
    let mut rest = Vec::new();
    socket.read_to_end(&mut rest).unwrap();
    rest.len() != 5 + 4 + 32 + 1 + 16
}

fn read_record(socket: &mut TcpStream) -> Option<Vec<u8>> {
    let mut header = [0; 5];
    socket.read_exact(&mut header).ok()?;
    let mut body = vec![0; u16::from_be_bytes([header[3], header[4]]).into()];
    socket.read_exact(&mut body).ok().map(|()| body)
}

fn message(kind: u8, body: &[u8]) -> Vec<u8> {
    [&[kind][..], &sized(3, body)].concat()
}

fn sized(length_bytes: usize, body: &[u8]) -> Vec<u8> {
    [&(body.len() as u32).to_be_bytes()[4 - length_bytes..], body].concat()
}

fn mac(key: &[u8], bytes: &[u8]) -> Vec<u8> {
    hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, key), bytes).as_ref().into()
}

/// HKDF-Expand-Label, for up to one block.
fn expand(secret: &[u8], label: &str, context: &[u8], length: u8) -> Vec<u8> {
    let label = sized(1, format!("tls13 {label}").as_bytes());
    mac(secret, &[&[0, length][..], &label, &sized(1, context), &[1]].concat())[..length.into()]
        .into()
}
