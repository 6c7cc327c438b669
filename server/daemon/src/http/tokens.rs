//! Makes, lists and revokes named tokens.

use axum::http::{StatusCode, header};
use axum::response::IntoResponse;
use axum::{Extension, Json};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use voxhold_store::records;

use super::App;
use super::extract::{Body, Path};
use super::problem::{Problem, Problems};
use crate::DEFAULT_WORLD;
use crate::access::{Caller, Grant, Role, TokenError};
use crate::server::blocking;

/// A token to make.
#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct NewToken {
    /// Spelt as a world's name is.
    #[schema(example = "alice")]
    pub name: String,
    pub role: Role,
    /// The only world that it is for. All by default.
    pub world: Option<String>,
    /// Requests a second, or 0 for no limit. The server's setting by default.
    pub rate: Option<u32>,
}

/// A named token, without its secret.
#[derive(Serialize, Deserialize, ToSchema)]
#[schema(as = Token)]
pub(crate) struct TokenJson {
    pub name: String,
    /// Tells it from other tokens that had its name.
    pub number: u32,
    pub role: Role,
    pub world: Option<String>,
    pub rate: Option<u32>,
    /// Since 1970.
    pub created_ms: u64,
    pub revoked_ms: Option<u64>,
}

/// A token that was just made. Its secret is never shown again.
#[derive(Serialize, Deserialize, ToSchema)]
pub(crate) struct IssuedToken {
    pub token: String,
    /// For its world, or else for `main`.
    pub invite: String,
    #[serde(flatten)]
    pub details: TokenJson,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub(crate) struct TokenList {
    pub tokens: Vec<TokenJson>,
}

/// Who the caller is.
#[derive(Serialize, ToSchema)]
pub(super) struct Me {
    name: String,
    role: Role,
    world: Option<String>,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
pub(super) struct NamePath {
    pub name: String,
}

/// The name, role and world of the token that asks.
#[utoipa::path(get, path = "/v1/me", tag = "access", operation_id = "get_me",
    responses((status = OK, description = "The caller.", body = Me), Problems))]
pub(super) async fn me(Extension(caller): Extension<Caller>) -> Json<Me> {
    Json(Me { name: caller.name.clone(), role: caller.role, world: caller.world.clone() })
}

/// Every named token, revoked ones too, in order of name.
#[utoipa::path(get, path = "/v1/tokens", tag = "access", operation_id = "list_tokens",
    responses((status = OK, description = "The tokens.", body = TokenList), Problems))]
pub(super) async fn list(state: App) -> Json<TokenList> {
    Json(TokenList { tokens: state.access.list().into_iter().map(Into::into).collect() })
}

/// Makes a token.
#[utoipa::path(post, path = "/v1/tokens", tag = "access", operation_id = "create_token",
    request_body = NewToken,
    responses((status = CREATED, description = "The token.", body = IssuedToken), Problems))]
pub(super) async fn create(state: App, body: Body) -> Result<impl IntoResponse, Problem> {
    blocking(move || {
        let NewToken { name, role, world, rate } = body.parse()?;
        let (record, token) = state.access.create(Grant { name, role, world, rate })?;
        let invite = state.invites.to(record.world.as_deref().unwrap_or(DEFAULT_WORLD), &token);
        let issued = IssuedToken { token, invite, details: record.into() };
        Ok((StatusCode::CREATED, [(header::CACHE_CONTROL, "no-store")], Json(issued)))
    })
    .await
}

/// Revokes a token, and ends its game sessions and HTTP streams.
#[utoipa::path(delete, path = "/v1/tokens/{name}", tag = "access", operation_id = "revoke_token",
    params(NamePath),
    responses((status = OK, description = "The revoked token.", body = TokenJson), Problems))]
pub(super) async fn revoke(
    state: App,
    Path(NamePath { name }): Path<NamePath>,
) -> Result<Json<TokenJson>, Problem> {
    Ok(Json(blocking(move || state.access.revoke(&name)).await?.into()))
}

impl From<records::Token> for TokenJson {
    fn from(token: records::Token) -> Self {
        let records::Token { name, number, role, world, rate, created_ms, revoked_ms, .. } = token;
        Self { name, number, role: Role::stored(role), world, rate, created_ms, revoked_ms }
    }
}

impl From<TokenError> for Problem {
    fn from(error: TokenError) -> Self {
        let (status, code) = match error {
            TokenError::World(error) => return error.into(),
            TokenError::Unknown(_) => (StatusCode::NOT_FOUND, "not_found"),
            TokenError::Taken(_) => (StatusCode::CONFLICT, "conflict"),
            TokenError::Reserved(_) => (StatusCode::BAD_REQUEST, "invalid"),
            TokenError::TooMany => (StatusCode::PAYLOAD_TOO_LARGE, "limit"),
        };
        Self::new(status, code, error.to_string())
    }
}
