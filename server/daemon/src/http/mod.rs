//! The HTTP API: thin handlers over the worlds, described by the OpenAPI document that they generate.

mod chunks;
mod clients;
mod commits;
mod dashboard;
pub(crate) mod edits;
mod extract;
pub(crate) mod files;
mod fixtures;
pub(crate) mod game;
mod guard;
mod health;
pub(crate) mod history;
pub(crate) mod jobs;
mod listener;
mod map;
pub(crate) mod materials;
mod point;
mod policy;
pub(crate) mod problem;
pub(crate) mod query;
pub(crate) mod regions;
mod residency;
pub(crate) mod safety;
mod space;
pub(crate) mod streams;
pub(crate) mod tokens;
pub(crate) mod values;
mod voxels;
pub(crate) mod worlds;

use std::sync::Arc;

use axum::extract::{self as axum_extract, DefaultBodyLimit, MatchedPath, Request};
use axum::http::StatusCode;
use axum::middleware::{Next, from_fn_with_state};
use axum::response::Response;
use axum::routing::get;
use axum::{Json, Router};
use tower_http::compression::CompressionLayer;
use utoipa::OpenApi;
use utoipa::openapi::security::{Http, HttpAuthScheme, SecurityScheme};
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use crate::server::State;
pub(crate) use listener::Listener;
use problem::Problem;

/// Holds the largest edit even when its JSON is indented.
const BODY_BYTES: usize = 32 << 20;

/// The handlers' way to the server.
type App = axum_extract::State<Arc<State>>;

#[derive(OpenApi)]
#[openapi(
    info(title = "Voxhold", description = "Reads, edits and runs voxel worlds."),
    components(schemas(Problem)),
    security(("token" = []))
)]
struct Api;

fn router(state: Arc<State>) -> Router {
    let guarded = OpenApiRouter::new()
        .routes(routes!(health::metrics))
        .routes(routes!(tokens::me))
        .routes(routes!(tokens::list, tokens::create))
        .routes(routes!(tokens::revoke))
        .routes(routes!(clients::list))
        .routes(routes!(clients::kick))
        .routes(routes!(regions::list))
        .routes(routes!(regions::set, regions::remove))
        .routes(routes!(worlds::list, worlds::create))
        .routes(routes!(worlds::inspect))
        .routes(routes!(voxels::get))
        .routes(routes!(game::get, game::change))
        .routes(routes!(game::console))
        .routes(routes!(game::entities))
        .routes(routes!(game::reload))
        .routes(routes!(space::list, space::reshape))
        .routes(routes!(space::locate))
        .routes(routes!(fixtures::cell))
        .routes(routes!(fixtures::attach, fixtures::detach))
        .routes(routes!(fixtures::blockers))
        .routes(routes!(fixtures::block, fixtures::unblock))
        .routes(routes!(edits::post))
        .routes(routes!(query::post))
        .routes(routes!(history::list))
        .routes(routes!(commits::follow))
        .merge(operator_routes())
        .merge(OpenApiRouter::new().routes(routes!(chunks::get)).layer(CompressionLayer::new()))
        .routes(routes!(map::describe))
        .routes(routes!(map::tile))
        .routes(routes!(map::top))
        .routes(routes!(materials::list, materials::add));
    let open = OpenApiRouter::with_openapi(Api::openapi())
        .routes(routes!(health::live))
        .routes(routes!(health::ready));
    let (guarded, mut guarded_api) = guarded.split_for_parts();
    policy::describe(&mut guarded_api);
    let (open, mut api) = open.split_for_parts();
    api.merge(guarded_api);
    let scheme = SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer));
    api.components.get_or_insert_default().add_security_scheme("token", scheme);

    guarded
        .route("/openapi.json", get(Json(api)))
        .route_layer(from_fn_with_state(state.clone(), guard::guard))
        .merge(open)
        .merge(dashboard::router())
        .fallback(async || {
            Problem::new(StatusCode::NOT_FOUND, "not_found", "there is no such route")
        })
        .method_not_allowed_fallback(async || {
            Problem::new(
                StatusCode::METHOD_NOT_ALLOWED,
                "invalid",
                "this route doesn't take that method",
            )
        })
        .layer(DefaultBodyLimit::max(BODY_BYTES))
        .layer(from_fn_with_state(state.clone(), count))
        .with_state(state)
}

/// The routes that are for admins alone.
fn operator_routes() -> OpenApiRouter<Arc<State>> {
    OpenApiRouter::new()
        .routes(routes!(worlds::delete))
        .routes(routes!(history::rollback))
        .routes(routes!(files::export))
        .routes(routes!(files::upload))
        .routes(routes!(jobs::list, jobs::announce))
        .routes(routes!(jobs::inspect, jobs::report, jobs::cancel))
        .routes(routes!(jobs::file))
        .routes(routes!(residency::inspect, residency::set_budget))
        .routes(routes!(residency::trim))
        .routes(routes!(residency::checkpoint))
        .routes(routes!(residency::unload))
        .routes(routes!(residency::pregenerate))
        .routes(routes!(safety::back_up))
        .routes(routes!(safety::check))
}

async fn count(state: App, route: Option<MatchedPath>, request: Request, next: Next) -> Response {
    let response = next.run(request).await;
    let (route, status) =
        (route.as_ref().map_or("", MatchedPath::as_str), response.status().as_u16());
    state.metrics.count_request(route, status);
    tracing::debug!(route, status, "answered");
    response
}
