//! The SDK against the real server: reconnecting, limits, and peers that break the rules.

use tokio::time::timeout;
use voxhold_client::{Area, Client, Error, ErrorCode, Event, Invite, Op, Options, Pos, quic};
use voxhold_proto::frame;
use voxhold_proto::message::{ClientMessage, Hello, client_message::Kind};

use crate::harness::{Folder, PATIENCE, Server};

const NEAR: Area = Area::Around { centre: Pos::splat(0), radius: 16 };
const GLASS: u32 = 5;

pub fn invite(server: &Server) -> Invite {
    server.endpoint["invite"].as_str().unwrap().parse().unwrap()
}

pub async fn connect(invite: Invite) -> Result<Client, Error> {
    Client::connect_with(invite, Options { connect_timeout: PATIENCE, ..Options::default() }).await
}

/// Starts a server where `invite` points.
pub fn serve_again(folder: &Folder, invite: &Invite) -> Server {
    folder.start(folder.command(&["serve", "--listen", &invite.address(), "--http", "127.0.0.1:0"]))
}

pub async fn soon<T>(future: impl Future<Output = T>) -> T {
    timeout(PATIENCE, future).await.expect("it took too long")
}

async fn viewer(server: &Server) -> Client {
    let client = connect(invite(server)).await.unwrap();
    client.subscribe(NEAR).unwrap();
    soon(client.ready()).await.unwrap();
    client
}

fn hello(hello: Hello) -> Vec<u8> {
    let mut bytes = Vec::new();
    frame::write(&mut bytes, &ClientMessage { request: 0, kind: Some(Kind::Hello(hello)) });
    bytes
}

#[tokio::test(flavor = "multi_thread")]
async fn edit_is_predicted_then_seen_by_others_and_a_refused_one_is_undone() {
    let folder = Folder::new();
    let server = folder.serve(&["--generator", "flat"]);
    let (builder, other, at) = (viewer(&server).await, viewer(&server).await, Pos::new(-1, -1, 0));
    let mut events = other.events();
    let edit = builder.set(at, GLASS);
    assert_eq!(builder.block(at), Ok(GLASS));
    let version = soon(edit).await.unwrap().version;
    let event = soon(events.next()).await;
    assert!(matches!(event, Some(Event::Changed(changes)) if changes.version == version));
    assert_eq!(other.block(at), Ok(GLASS));

    let refused = soon(builder.edit(&[Op::set(at, 1u8).expecting(2u8)])).await.unwrap_err();
    assert_eq!((refused.code(), builder.block(at)), (Some(ErrorCode::Conflict), Ok(GLASS)));
    assert!(server.api.get("/metrics").text().contains("voxhold_game_clients 2"));

    other.close().await;
    assert_eq!(other.set(at, 1).await, Err(Error::Closed));
    assert_eq!((events.next().await, events.next().await), (Some(Event::Disconnected), None));
}

#[tokio::test(flavor = "multi_thread")]
async fn edits_apply_once_and_in_order_across_a_stop_and_a_kill() {
    let folder = Folder::new();
    let mut server = folder.serve(&["--generator", "void"]);
    let (client, invite) = (viewer(&server).await, invite(&server));
    let at = Pos::splat(0);
    let step = |step: u32| client.edit(&[Op::set(at, (step + 1) % 30).expecting(step % 30)]);
    for (round, kill) in [(0, false), (1, true)] {
        let mut edits =
            (1000 * round..1000 * (round + 1)).map(step).collect::<Vec<_>>().into_iter();
        soon(edits.next().unwrap()).await.unwrap();
        assert!(kill || server.terminate().success());
        drop(server);
        server = serve_again(&folder, &invite);
        for edit in edits {
            soon(edit).await.unwrap();
        }
    }
    assert_eq!(server.api.get("/v1/worlds/main/voxels/0/0/0").ok()["version"], 2000);
    soon(client.ready()).await.unwrap();
    assert_eq!(client.block(at), Ok(2000 % 30));
}

#[tokio::test(flavor = "multi_thread")]
async fn largest_edit_goes_through_and_one_more_operation_does_not() {
    let folder = Folder::new();
    let server = folder.serve(&["--generator", "void"]);
    let client = viewer(&server).await;
    let set = |index: i64| Op::set(Pos::new(index % 256, 0, index / 256), GLASS);
    let ops: Vec<_> = (0..=65_536).map(set).collect();
    assert_eq!(soon(client.edit(&ops)).await.unwrap_err().code(), Some(ErrorCode::TooLarge));
    assert_eq!(soon(client.edit(&ops[1..])).await.unwrap().changed, 65_536);
}

#[tokio::test(flavor = "multi_thread")]
async fn bad_first_bytes_get_a_typed_refusal_and_others_go_on() {
    let folder = Folder::new();
    let server = folder.serve(&["--generator", "void"]);
    let (invite, other) = (invite(&server), viewer(&server).await);
    let good = Hello {
        protocol: 1,
        token: invite.token.clone(),
        world: "main".into(),
        ..Hello::default()
    };
    for (bytes, code) in [
        (
            hello(Hello { token: "wrong".into(), world: "secret".into(), ..good.clone() }),
            ErrorCode::Unauthorized,
        ),
        (hello(Hello { world: "lobby".into(), ..good.clone() }), ErrorCode::NotFound),
        (hello(Hello { protocol: 2, ..good.clone() }), ErrorCode::Unsupported),
        (vec![0x81, 0x08], ErrorCode::TooLarge),
        (vec![2, 0x28, 1], ErrorCode::Malformed),
        (vec![3, 0xff, 0xff, 0xff], ErrorCode::Malformed),
        ([hello(good.clone()), vec![0xff, 0xff, 0xff, 0x7f]].concat(), ErrorCode::TooLarge),
    ] {
        let connection = soon(quic::connect(&invite)).await.unwrap();
        let (mut live, _replies) = connection.open_bi().await.unwrap();
        live.write_all(&bytes).await.unwrap();
        let error = quic::explain(&invite, Some(soon(connection.closed()).await));
        assert_eq!(error.code(), Some(code), "{error}");
    }
    assert_eq!(soon(other.set(Pos::splat(0), GLASS)).await.unwrap().version, 1);
}

#[tokio::test(flavor = "multi_thread")]
async fn full_server_says_so_until_a_client_leaves() {
    let folder = Folder::new();
    let mut command = folder.serve_command(&["--generator", "void"]);
    command.env("VOXHOLD__GAME__MAX_CLIENTS", "1");
    let server = folder.start(command);
    let first = viewer(&server).await;
    assert_eq!(connect(invite(&server)).await.unwrap_err().code(), Some(ErrorCode::Busy));
    drop(first);
    soon(async { while connect(invite(&server)).await.is_err() {} }).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn crowd_that_arrives_at_once_gets_in() {
    let folder = Folder::new();
    let server = folder.serve(&["--generator", "void"]);
    let joins: tokio::task::JoinSet<_> = (0..100).map(|_| connect(invite(&server))).collect();
    assert!(soon(joins.join_all()).await.iter().all(Result::is_ok));
}
