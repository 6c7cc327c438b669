//! Holds each message of a game client to its token's role and rate, whatever the transport.

use voxhold_proto::message::{ClientMessage, client_message::Kind};
use voxhold_proto::{Area, ErrorCode, Refusal};

use crate::access::{Access, Caller, Denial, Role};
use crate::clients::Client;

/// Who may join `world` with `token`.
pub(super) fn admit(access: &Access, token: &str, world: &str) -> Result<Caller, Refusal> {
    let caller = access.authenticate(token)?;
    caller.spend()?;
    caller.check(Role::Viewer, Some(world))?;
    Ok(caller)
}

/// Lets a message through, or gives the refusal to answer it with.
pub(super) async fn pass(client: &Client, message: &ClientMessage) -> Result<(), Refusal> {
    let caller = &client.caller;
    if message.request != 0 {
        caller.spend()?;
    } else if matches!(message.kind, Some(Kind::View(_) | Kind::Resync(_))) {
        // These cause work too, but have no reply to carry a refusal.
        while let Err(Denial::Rate { wait, .. }) = caller.spend() {
            tokio::time::sleep(wait).await;
        }
    }
    caller.check(message.kind.as_ref().map_or(Role::Viewer, role), Some(&client.world))?;
    if let Some(Kind::View(view)) = &message.kind {
        let first = view.areas.first().map(|&area| Area::from(area));
        *client.view.lock() =
            first.filter(|&area| Area::check_view(&[area]).is_ok()).map(Area::middle);
    }
    Ok(())
}

/// Ends once the client must go, with the reason. Neither is one that the SDK reconnects after.
pub(super) async fn expulsion(client: &Client) -> Refusal {
    client.expelled.cancelled().await;
    match client.caller.revoked.is_cancelled() {
        true => Denial::Revoked.into(),
        false => Refusal::new(ErrorCode::Forbidden, "an operator ended this session"),
    }
}

fn role(kind: &Kind) -> Role {
    match kind {
        Kind::Hello(_) | Kind::Have(_) | Kind::View(_) | Kind::Ack(_) | Kind::Resync(_) => {
            Role::Viewer
        }
        Kind::Lookup(_) | Kind::Query(_) => Role::Viewer,
        Kind::Edit(_) => Role::Builder,
        #[allow(unreachable_patterns, reason = "a new kind is closed until it is listed")]
        _ => Role::Admin,
    }
}

impl From<Denial> for Refusal {
    fn from(denial: Denial) -> Self {
        let code = match denial {
            Denial::NoToken | Denial::UnknownToken | Denial::Revoked => ErrorCode::Unauthorized,
            Denial::Role { .. } | Denial::World(_) => ErrorCode::Forbidden,
            Denial::Rate { .. } => ErrorCode::Busy,
        };
        Self::new(code, denial)
    }
}
