use voxhold_rules::message::{self, Action, Move, ToClient, ToServer};
use voxhold_rules::motion::{Input, Look};
use voxhold_space::Point;

#[test]
fn messages_keep_their_bytes() {
    let mut out = Vec::new();
    message::write(&mut out, &ToServer::Join("ann".into()));
    message::write(&mut out, &ToServer::Act(7, Action::Place { at: [-1, 2, 3], slot: 4 }));
    let input = Input { jump: true, ..Input::default() }.towards(1.0, -1.0);
    message::write(&mut out, &ToServer::Inputs { first: 9, inputs: vec![input] });
    assert_eq!(
        out,
        b"\x05\0\x03ann\x07\x03\x07\x02\x01\x04\x06\x04\x0b\x01\x09\x01\x7f\x81\0\0\x01\0\0\0"
    );

    let (at, mut out) = (Point::new(-1, 2, 32768), Vec::new());
    let step = Move::new(5, at, Look { yaw: 64, pitch: -1 });
    assert_eq!(step.at(message::chunk_of(at)), at);
    message::write(&mut out, &ToClient::Moved { tick: 3, chunk: [-1, 0, 1], moves: vec![step] });
    assert_eq!(out, b"\x0f\x0b\x03\x01\0\x02\x01\x05\xff\x7f\x02\0\0\0\x40\xff");
}

#[test]
fn unknown_message_is_skipped_and_a_partial_one_waits() {
    let mut input = &b"\x02\x63\0\x02\x0a\x05\x09\x0a"[..];
    assert_eq!(message::read::<ToClient>(&mut input), Some(None));
    assert_eq!(message::read(&mut input), Some(Some(ToClient::Gone(5))));
    assert_eq!((message::read::<ToClient>(&mut input), input.len()), (None, 2));
}
