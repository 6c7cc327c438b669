//! The operator's own certificate, HTTPS, and the address that invites carry.

use std::io::{Read, Write};
use std::path::Path;
use std::process::Command;

use quinn::rustls::{self, ClientConnection, RootCertStore, StreamOwned};
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, IsCa, KeyPair, PublicKeyData};
use serde_json::Value;
use voxhold_client::{Invite, quic};

use crate::game::invite;
use crate::harness::{Folder, failure};

fn authority(name: &str) -> CertificateParams {
    let mut params = CertificateParams::default();
    params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    params.distinguished_name.push(rcgen::DnType::CommonName, name);
    params
}

fn with_files(folder: &Folder, files: &Path, certificate: &str, key: &str) -> Command {
    let mut command = folder.serve_command(&["--generator", "void"]);
    command.env("VOXHOLD__HTTP__TLS", "true").env("VOXHOLD__TLS__KEY", files.join(key));
    command.env("VOXHOLD__TLS__CERTIFICATE", files.join(certificate));
    command
}

#[test]
fn supplied_certificate_serves_https_and_sets_the_pin() {
    let new_key = || KeyPair::generate().unwrap();
    let root = CertifiedIssuer::self_signed(authority("root"), new_key()).unwrap();
    let middle = CertifiedIssuer::signed_by(authority("middle"), new_key(), &root).unwrap();
    for algorithm in [&rcgen::PKCS_ECDSA_P256_SHA256, &rcgen::PKCS_ED25519] {
        let (folder, files) = (Folder::new(), tempfile::tempdir().unwrap());
        let key = KeyPair::generate_for(algorithm).unwrap();
        let leaf = CertificateParams::new(["localhost".into()]).unwrap().signed_by(&key, &middle);
        let chain = format!("\u{feff}{}{}", leaf.unwrap().pem(), middle.pem());
        std::fs::write(files.path().join("chain"), chain.replace('\n', "\r\n")).unwrap();
        std::fs::write(files.path().join("key"), key.serialize_pem()).unwrap();
        let server = folder.start(with_files(&folder, files.path(), "chain", "key"));
        assert_eq!(invite(&server).pin, quic::pin(&key.subject_public_key_info()));

        // As a client that knows only the root sees it.
        let mut roots = RootCertStore::empty();
        roots.add(root.der().clone()).unwrap();
        let tls = rustls::ClientConfig::builder_with_provider(quic::provider());
        let tls = tls.with_safe_default_protocol_versions().unwrap().with_root_certificates(roots);
        let tls = ClientConnection::new(
            tls.with_no_client_auth().into(),
            "localhost".try_into().unwrap(),
        );
        let socket =
            std::net::TcpStream::connect(server.api.base.strip_prefix("https://").unwrap());
        let (mut stream, mut answer) = (StreamOwned::new(tls.unwrap(), socket.unwrap()), [0; 12]);
        stream.write_all(b"GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n").unwrap();
        stream.read_exact(&mut answer).unwrap();
        assert_eq!(&answer, b"HTTP/1.1 200");

        let issued = folder.json(&["token", "create", "alice", "--role", "builder"]);
        let set =
            ["client", "set", "0,0,0", "glass", "--invite", issued["invite"].as_str().unwrap()];
        assert_eq!(folder.json(&set)["changed"], 1);
    }
}

#[test]
fn commands_reach_an_https_server_only_if_it_has_the_pinned_key() {
    let folder = Folder::new();
    let mut command = folder.serve_command(&["--generator", "void"]);
    command.env("VOXHOLD__HTTP__TLS", "true");
    let server = folder.start(command);
    folder.json(&["token", "create", "alice", "--role", "viewer"]);

    let mut endpoint: Value = server.endpoint.clone();
    endpoint["invite"] = Invite { pin: quic::pin(b"another"), ..invite(&server) }.reveal().into();
    std::fs::write(folder.path.join("endpoint.json"), endpoint.to_string()).unwrap();
    assert!(folder.failure(&["token", "revoke", "alice"]).contains("key"));
    assert!(!server.log().contains("revoked"));
}

#[test]
fn unfit_certificate_is_named_and_creates_nothing() {
    let (folder, files) = (Folder::new(), tempfile::tempdir().unwrap());
    let [key, other] = [(); 2].map(|()| KeyPair::generate().unwrap());
    let chain = CertificateParams::default().self_signed(&key).unwrap().pem();
    let (key, other) = (key.serialize_pem(), other.serialize_pem());
    for (name, text) in
        [("chain", &*chain), ("cut", &chain[..200]), ("key", &key), ("other", &other)]
    {
        std::fs::write(files.path().join(name), text).unwrap();
    }
    for (certificate, key, cause) in [
        ("absent", "key", "absent"),
        ("cut", "key", "no certificate"),
        ("key", "chain", "no certificate"),
        ("chain", "chain", "private key"),
        ("chain", "other", "isn't for the key"),
    ] {
        let message =
            failure(with_files(&folder, files.path(), certificate, key).output().unwrap());
        assert!(message.contains(cause) && message.lines().count() == 1, "{message}");
    }
    let half = folder.serve_command(&[]).env("VOXHOLD__TLS__KEY", "key").output();
    assert!(failure(half.unwrap()).contains("both"));
    assert!(!folder.path.exists());
}

#[test]
fn invites_carry_the_public_address_and_local_commands_do_not_use_it() {
    let folder = Folder::new();
    let server = folder.serve(&["--generator", "void", "--public-address", "127.0.0.2:9"]);
    let issued = folder.json(&["token", "create", "alice", "--role", "viewer"]);
    for invite in [&issued["invite"], &server.endpoint["invite"]] {
        assert!(invite.as_str().unwrap().starts_with("voxhold://127.0.0.2:9/main?"));
    }
    assert_eq!(folder.json(&["client", "get", "0,0,0"])["block"], "air");
    drop(server);

    let create = |name, address| {
        let mut command = folder.command(&["token", "create", name, "--role", "viewer"]);
        command.env("VOXHOLD__GAME__PUBLIC_ADDRESS", address).output().unwrap()
    };
    for (name, address, carried) in [
        ("a", " play.example ", "play.example:7433"),
        ("b", "::1", "[::1]:7433"),
        ("c", "[::1]:9", "[::1]:9"),
    ] {
        let printed = String::from_utf8(create(name, address).stdout).unwrap();
        assert!(printed.contains(&format!("voxhold://{carried}/main?")), "{printed}");
    }
    for address in ["https://play.example", "0.0.0.0:7433", "play.example:70000", "a/b#c"] {
        assert!(failure(create("d", address)).contains("public_address"));
    }
}

#[test]
fn game_port_shows_a_certificate_that_fits_one_record_however_long_the_supplied_one() {
    let (folder, files) = (Folder::new(), tempfile::tempdir().unwrap());
    let key = KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256).unwrap();
    let names: Vec<String> = (0..100).map(|index| format!("host-{index}.example")).collect();
    let long = CertificateParams::new(names).unwrap().self_signed(&key).unwrap();
    assert!(long.der().len() > 1024);
    std::fs::write(files.path().join("chain"), long.pem()).unwrap();
    std::fs::write(files.path().join("key"), key.serialize_pem()).unwrap();
    let server = folder.start(with_files(&folder, files.path(), "chain", "key"));

    let invite = invite(&server);
    let tls = ClientConnection::new(quic::tls(invite.pin).into(), "voxhold".try_into().unwrap());
    let (mut tls, mut socket) =
        (tls.unwrap(), std::net::TcpStream::connect(invite.address()).unwrap());
    tls.complete_io(&mut socket).unwrap();
    let sizes: Vec<usize> = tls.peer_certificates().unwrap().iter().map(|der| der.len()).collect();
    assert!(matches!(sizes[..], [..512]), "{sizes:?}");
}
