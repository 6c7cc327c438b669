//! Invites as users paste them.

use voxhold_proto::message::Hello;
use voxhold_proto::{Invite, InviteError, Pin};

const PIN: &str = "BwcHBwcHBwcHBwcHBwcHBwcHBwcHBwcHBwcHBwcHBwc";

#[test]
fn invite_round_trips_with_any_kind_of_host() {
    for (written, host) in [("127.0.0.1", "127.0.0.1"), ("[::1]", "::1"), ("a.test", "a.test")] {
        let text = format!("voxhold://{written}:7433/main?pin={PIN}#secret");
        let invite: Invite = text.parse().unwrap();
        assert_eq!((invite.host.as_str(), invite.port, invite.pin), (host, 7433, Pin([7; 32])));
        assert_eq!(invite.reveal(), text);
    }
}

#[test]
fn pasted_invite_equals_the_clean_one() {
    let clean: Invite = format!("voxhold://h:1/main?pin={PIN}#secret").parse().unwrap();
    let pasted = format!("\u{feff} \"VoxHold://h:1/main/?x=1&pin={PIN}#secret\"\r\n");
    assert_eq!(pasted.parse(), Ok(clean));
}

#[test]
fn damaged_invite_names_the_part() {
    for (text, error) in [
        ("".into(), InviteError::Scheme),
        (format!("https://host:1/main?pin={PIN}#t"), InviteError::Scheme),
        (format!("voxhold://host/main?pin={PIN}#t"), InviteError::Address),
        (format!("voxhold://::1:5/main?pin={PIN}#t"), InviteError::Address),
        (format!("voxhold://host:70000/main?pin={PIN}#t"), InviteError::Address),
        (format!("voxhold://host:1?pin={PIN}#t"), InviteError::World),
        (format!("voxhold://host:1/main?pin={}#t", &PIN[1..]), InviteError::Pin),
        (format!("voxhold://host:1/main?pin={PIN}"), InviteError::Token),
    ] {
        assert_eq!(text.parse::<Invite>(), Err(error), "{text}");
    }
}

#[test]
fn debug_output_hides_the_token() {
    let invite: Invite = format!("voxhold://h:1/main?pin={PIN}#secret").parse().unwrap();
    let hello = Hello { token: invite.token.clone(), ..Hello::default() };
    assert!(!format!("{invite:?} {hello:?}").contains("secret"));
}
