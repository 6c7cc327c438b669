//! Errors as `application/problem+json` (RFC 9457).

use axum::Json;
use axum::extract::rejection::{BytesRejection, PathRejection, QueryRejection};
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde::{Deserialize, Serialize};
use utoipa::{IntoResponses, ToSchema};
use voxhold_world::{Error, ErrorKind};

/// Longer details are cut, since they may quote what the caller sent.
const DETAIL_BYTES: usize = 2048;

/// Why a request failed.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema, thiserror::Error)]
#[error("{detail}")]
pub(crate) struct Problem {
    /// The status code's name.
    pub title: String,
    /// The status code.
    pub status: u16,
    /// The kind of failure, for programs.
    #[schema(example = "unknown_material")]
    pub code: String,
    /// The cause and the way out, for people.
    pub detail: String,
    /// For an unknown material, the names most like it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub nearest: Vec<String>,
}

/// The failures that every guarded route may answer with.
#[derive(IntoResponses)]
#[allow(dead_code, reason = "it only describes the API")]
pub(super) enum Problems {
    /// The request is wrong, and nothing changed.
    #[response(status = "4XX", content_type = "application/problem+json")]
    Refused(Problem),
    /// The server can't do it now, or its data is damaged.
    #[response(status = "5XX", content_type = "application/problem+json")]
    Failed(Problem),
}

impl Problem {
    pub fn new(status: StatusCode, code: &str, detail: impl Into<String>) -> Self {
        let mut detail = detail.into();
        detail.truncate(detail.floor_char_boundary(DETAIL_BYTES));
        let title = status.canonical_reason().unwrap_or_default().into();
        Self { title, status: status.as_u16(), code: code.into(), detail, nearest: Vec::new() }
    }

    pub fn invalid(detail: impl Into<String>) -> Self {
        Self::new(StatusCode::BAD_REQUEST, "invalid", detail)
    }

    pub fn unauthorized() -> Self {
        let detail = "send a valid token as `Authorization: Bearer TOKEN`";
        Self::new(StatusCode::UNAUTHORIZED, "unauthorized", detail)
    }

    /// Says which part of the request this is about.
    pub fn within(mut self, place: impl std::fmt::Display) -> Self {
        self.detail = format!("{place}: {}", self.detail);
        self
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        let status = StatusCode::from_u16(self.status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
        let mut response = (status, Json(self)).into_response();
        let mut set =
            |name, value| response.headers_mut().insert(name, HeaderValue::from_static(value));
        set(header::CONTENT_TYPE, "application/problem+json");
        match status {
            StatusCode::UNAUTHORIZED => set(header::WWW_AUTHENTICATE, "Bearer"),
            StatusCode::SERVICE_UNAVAILABLE => set(header::RETRY_AFTER, "1"),
            _ => None,
        };
        response
    }
}

impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        let (status, code) = match error.kind() {
            ErrorKind::NotFound => (StatusCode::NOT_FOUND, "not_found"),
            ErrorKind::Forbidden => (StatusCode::FORBIDDEN, "forbidden"),
            ErrorKind::Invalid => (StatusCode::BAD_REQUEST, "invalid"),
            ErrorKind::UnknownMaterial => (StatusCode::BAD_REQUEST, "unknown_material"),
            ErrorKind::OutsideWorld => (StatusCode::BAD_REQUEST, "outside_world"),
            ErrorKind::Limit => (StatusCode::PAYLOAD_TOO_LARGE, "limit"),
            ErrorKind::Conflict => (StatusCode::CONFLICT, "conflict"),
            ErrorKind::Unavailable => (StatusCode::SERVICE_UNAVAILABLE, "unavailable"),
            ErrorKind::OutcomeUnknown => (StatusCode::SERVICE_UNAVAILABLE, "outcome_unknown"),
            ErrorKind::Damaged => {
                tracing::error!(%error, "a request met damage");
                (StatusCode::INTERNAL_SERVER_ERROR, "damaged")
            }
        };
        let problem = Self::new(status, code, error.to_string());
        match error {
            Error::UnknownMaterial { nearest, .. } => Self { nearest, ..problem },
            Error::Protected { .. } => Self { code: "protected".into(), ..problem },
            _ => problem,
        }
    }
}

impl From<std::io::Error> for Problem {
    fn from(error: std::io::Error) -> Self {
        Self::new(StatusCode::SERVICE_UNAVAILABLE, "unavailable", error.to_string())
    }
}

impl From<PathRejection> for Problem {
    fn from(rejection: PathRejection) -> Self {
        Self::invalid(rejection.body_text())
    }
}

impl From<QueryRejection> for Problem {
    fn from(rejection: QueryRejection) -> Self {
        Self::invalid(rejection.body_text())
    }
}

impl From<BytesRejection> for Problem {
    fn from(rejection: BytesRejection) -> Self {
        if rejection.status() != StatusCode::PAYLOAD_TOO_LARGE {
            return Self::invalid(rejection.body_text());
        }
        let detail = format!("the body is over {} MiB. Split the request", super::BODY_BYTES >> 20);
        Self::new(rejection.status(), "limit", detail)
    }
}
