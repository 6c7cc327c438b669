//! The game port's TCP side, with a device's session on a blocking TLS stream.

use std::io::{self, Read, Write};
use std::net::TcpStream;
use std::sync::Arc;

use quinn::rustls::{ClientConnection, StreamOwned};
use voxhold_client::{Area, ErrorCode, Event, Invite, Op, Pin, Pos, Refusal, quic};
use voxhold_client_core::{Arena, ArenaOptions, Config, Lane, Session};

use crate::game::{invite, serve_again};
use crate::harness::{Folder, PATIENCE};

const AT: Pos = Pos::new(-1, 70, 3);
const GLASS: u32 = 5;

type Stream = StreamOwned<ClientConnection, TcpStream>;

fn dial(invite: &Invite) -> io::Result<Stream> {
    let mut socket = TcpStream::connect(invite.address())?;
    socket.set_read_timeout(Some(PATIENCE))?;
    let tls = ClientConnection::new(Arc::new(quic::tls(invite.pin)), "voxhold".try_into().unwrap());
    let mut tls = tls.unwrap();
    tls.complete_io(&mut socket)?;
    Ok(StreamOwned::new(tls, socket))
}

fn device(invite: &Invite) -> Session<Arena> {
    let config = Config::new(&invite.world, &invite.token, [1; 12]);
    let mut session =
        Session::in_arena(config, vec![0; 60_000].leak(), ArenaOptions::default()).unwrap();
    session.subscribe(Area::Around { centre: AT, radius: 40 }).unwrap();
    session.handle_connected();
    session
}

/// Carries bytes until there is an event that is `awaited`.
fn run(
    session: &mut Session<Arena>,
    stream: &mut Stream,
    awaited: fn(&Event) -> bool,
) -> Result<(), Refusal> {
    let mut bytes = [0; 1024];
    while !std::iter::from_fn(|| session.poll_event()).any(|event| awaited(&event)) {
        stream.write_all(&session.poll_transmit().unwrap_or_default()).unwrap();
        let count = stream.read(&mut bytes).unwrap();
        assert!(count > 0, "the server closed without a word");
        session.handle_bytes(Lane::Live, &bytes[..count])?;
    }
    Ok(())
}

#[test]
fn device_edits_over_tcp_hears_the_goodbye_and_rejoins_under_a_renewed_certificate() {
    let folder = Folder::new();
    let mut server = folder.serve(&[]);
    let invite = invite(&server);
    let (mut session, mut stream) = (device(&invite), dial(&invite).unwrap());
    run(&mut session, &mut stream, |event| matches!(event, Event::Ready(_))).unwrap();
    session.edit(&[Op::set(AT, GLASS)]).unwrap();
    run(&mut session, &mut stream, |event| matches!(event, Event::Answered(_, Ok(_)))).unwrap();
    assert_eq!(server.api.block(AT.into()), "glass");

    assert!(server.terminate().success());
    let goodbye = run(&mut session, &mut stream, |_| false).unwrap_err();
    assert_eq!(goodbye.code, ErrorCode::Unavailable);

    let server = serve_again(&folder, &invite);
    server.api.edit(serde_json::json!([{"set": {"at": AT.to_array(), "block": "sand"}}])).ok();
    let mut again = dial(&invite).unwrap();
    assert_ne!(again.conn.peer_certificates(), stream.conn.peer_certificates());
    session.handle_connected();
    run(&mut session, &mut again, |event| matches!(event, Event::Ready(_))).unwrap();
    assert_eq!(session.block(AT), Ok(4));
}

#[test]
fn wrong_key_wrong_token_and_plain_text_get_nowhere_over_tcp() {
    let folder = Folder::new();
    let server = folder.serve(&[]);
    let good = invite(&server);
    let refused = dial(&Invite { pin: Pin([7; 32]), ..good.clone() }).unwrap_err();
    assert!(refused.to_string().contains("certificate"), "{refused}");

    let mut session = device(&Invite { token: "wrong".into(), ..good.clone() });
    let refusal = run(&mut session, &mut dial(&good).unwrap(), |_| false).unwrap_err();
    assert_eq!(refusal.code, ErrorCode::Unauthorized);

    let (mut plain, mut answer) = (TcpStream::connect(good.address()).unwrap(), Vec::new());
    plain.write_all(&device(&good).poll_transmit().unwrap()).unwrap();
    _ = plain.read_to_end(&mut answer);
    assert!(answer.len() <= 7, "only an alert may come: {answer:?}");
}
