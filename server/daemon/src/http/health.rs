//! Routes for supervisors and monitoring.

use axum::http::{StatusCode, header};
use axum::response::IntoResponse;

use super::App;
use super::problem::{Problem, Problems};
use crate::server::blocking;

/// Whether the process answers.
#[utoipa::path(get, path = "/healthz", tag = "health", security(()),
    responses((status = OK, description = "It does.", body = String)))]
pub(super) async fn live() -> &'static str {
    "ok\n"
}

/// Whether edits are accepted, and if not, why.
#[utoipa::path(get, path = "/readyz", tag = "health", security(()), responses(
    (status = OK, description = "They are.", body = String),
    (status = SERVICE_UNAVAILABLE, description = "They aren't.", body = Problem,
        content_type = "application/problem+json")))]
pub(super) async fn ready(state: App) -> Result<&'static str, Problem> {
    let unready = |why: String| Problem::new(StatusCode::SERVICE_UNAVAILABLE, "unavailable", why);
    if state.stopping.is_cancelled() {
        return Err(unready("the server is stopping".into()));
    }
    let writable = blocking(move || state.worlds.store().writable()).await;
    writable.map(|()| "ready\n").map_err(|error| unready(error.to_string()))
}

/// Figures for Prometheus.
#[utoipa::path(get, path = "/metrics", tag = "health", responses(
    (status = OK, description = "The text format.", body = String), Problems))]
pub(super) async fn metrics(state: App) -> impl IntoResponse {
    let text = blocking(move || state.metrics.render()).await;
    ([(header::CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")], text)
}
