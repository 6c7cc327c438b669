//! Lists and kicks game clients.

use std::sync::atomic::Ordering::Relaxed;

use axum::http::StatusCode;
use axum::{Extension, Json};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::App;
use super::extract::Path;
use super::problem::{Problem, Problems};
use crate::access::{Caller, Role};
use crate::clients::Client;

/// A connected game client.
#[derive(Serialize, ToSchema)]
#[schema(as = Client)]
pub(super) struct ClientJson {
    /// Not used again until the server restarts.
    id: u64,
    /// Its token's name.
    token: String,
    role: Role,
    world: String,
    /// Where it connected from.
    address: String,
    #[schema(example = "quic")]
    transport: &'static str,
    connected_seconds: u64,
    /// The middle of the first area of its view.
    view: Option<[i64; 3]>,
    /// Frames, without the transport's own bytes.
    sent_bytes: u64,
    received_bytes: u64,
    /// Null on a transport that doesn't measure it.
    round_trip_ms: Option<f64>,
}

#[derive(Serialize, ToSchema)]
pub(super) struct ClientList {
    clients: Vec<ClientJson>,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
pub(super) struct IdPath {
    id: u64,
}

/// The connected game clients, oldest first.
#[utoipa::path(get, path = "/v1/clients", tag = "access", operation_id = "list_clients",
    responses((status = OK, description = "The clients.", body = ClientList), Problems))]
pub(super) async fn list(state: App, Extension(caller): Extension<Caller>) -> Json<ClientList> {
    let clients = state.clients.list(&caller);
    Json(ClientList { clients: clients.iter().map(|client| describe(client)).collect() })
}

/// Ends a client's session. It may join again, unless its token is revoked.
#[utoipa::path(delete, path = "/v1/clients/{id}", tag = "access", operation_id = "kick_client",
    params(IdPath),
    responses((status = OK, description = "The client as it was.", body = ClientJson), Problems))]
pub(super) async fn kick(
    state: App,
    Extension(caller): Extension<Caller>,
    Path(IdPath { id }): Path<IdPath>,
) -> Result<Json<ClientJson>, Problem> {
    let gone =
        || Problem::new(StatusCode::NOT_FOUND, "not_found", format!("there is no client {id}"));
    let client = state.clients.get(id, &caller).ok_or_else(gone)?;
    client.expelled.cancel();
    tracing::info!(id, name = client.caller.name, by = caller.name, "kicked a client");
    Ok(Json(describe(&client)))
}

fn describe(client: &Client) -> ClientJson {
    ClientJson {
        id: client.id,
        token: client.caller.name.clone(),
        role: client.caller.role,
        world: client.world.clone(),
        address: client.peer.address.to_string(),
        transport: client.peer.transport,
        connected_seconds: client.joined.elapsed().as_secs(),
        view: client.view.lock().map(Into::into),
        sent_bytes: client.sent_bytes.load(Relaxed),
        received_bytes: client.received_bytes.load(Relaxed),
        round_trip_ms: (client.peer.round_trip)().map(|time| time.as_micros() as f64 / 1000.0),
    }
}
