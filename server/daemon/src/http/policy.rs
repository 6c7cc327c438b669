//! Who may call each route. One that isn't listed is for admins of the whole server.

use axum::http::Method;
use utoipa::openapi::OpenApi;
use utoipa::openapi::extensions::Extensions;

use crate::access::Role::{self, Admin, Builder, Viewer};
use Reach::{Own, Server, World};

/// What a route is about, which decides whether a token for one world may call it.
#[derive(Clone, Copy, Debug, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Reach {
    /// The whole server, so it may not.
    Server,
    /// The world in the path, so it may if that is its own.
    World,
    /// Whatever the caller may know of: the handler leaves other worlds out.
    Own,
}

const RULES: &[(&str, &str, Role, Reach)] = &[
    ("GET", "/metrics", Viewer, Server),
    ("GET", "/openapi.json", Viewer, Own),
    ("GET", "/v1/me", Viewer, Own),
    ("GET", "/v1/clients", Admin, Own),
    ("DELETE", "/v1/clients/{id}", Admin, Own),
    ("GET", "/v1/worlds", Viewer, Own),
    ("GET", "/v1/worlds/{world}", Viewer, World),
    ("GET", "/v1/worlds/{world}/voxels/{x}/{y}/{z}", Viewer, World),
    ("GET", "/v1/worlds/{world}/chunks/{x}/{y}/{z}", Viewer, World),
    ("GET", "/v1/worlds/{world}/map", Viewer, World),
    ("GET", "/v1/worlds/{world}/map/tiles/{level}/{x}/{z}", Viewer, World),
    ("GET", "/v1/worlds/{world}/map/top/{x}/{z}", Viewer, World),
    ("POST", "/v1/worlds/{world}/query", Viewer, World),
    ("POST", "/v1/worlds/{world}/edits", Builder, World),
    ("GET", "/v1/worlds/{world}/materials", Viewer, World),
    ("POST", "/v1/worlds/{world}/materials", Builder, World),
    ("GET", "/v1/locate", Viewer, Own),
    ("GET", "/v1/worlds/{world}/game", Viewer, World),
    ("POST", "/v1/worlds/{world}/game", Admin, World),
    ("POST", "/v1/worlds/{world}/console", Viewer, World),
    ("GET", "/v1/worlds/{world}/entities", Viewer, World),
    ("GET", "/v1/worlds/{world}/cells", Viewer, World),
    ("POST", "/v1/worlds/{world}/cells", Admin, World),
    ("GET", "/v1/worlds/{world}/cells/{x}/{y}/{z}", Viewer, World),
    ("PUT", "/v1/worlds/{world}/cells/{x}/{y}/{z}/attachments/{name}", Builder, World),
    ("DELETE", "/v1/worlds/{world}/cells/{x}/{y}/{z}/attachments/{name}", Builder, World),
    ("GET", "/v1/worlds/{world}/blockers", Viewer, World),
    ("PUT", "/v1/worlds/{world}/blockers/{name}", Admin, World),
    ("DELETE", "/v1/worlds/{world}/blockers/{name}", Admin, World),
    ("GET", "/v1/worlds/{world}/regions", Viewer, World),
    ("PUT", "/v1/worlds/{world}/regions/{name}", Admin, World),
    ("DELETE", "/v1/worlds/{world}/regions/{name}", Admin, World),
    ("GET", "/v1/worlds/{world}/history", Viewer, World),
    ("GET", "/v1/worlds/{world}/commits", Viewer, World),
    ("POST", "/v1/worlds/{world}/rollback", Admin, World),
    ("POST", "/v1/worlds/{world}/import", Admin, World),
    ("POST", "/v1/worlds/{world}/export", Admin, World),
    ("POST", "/v1/worlds/{world}/pregenerate", Admin, World),
    ("POST", "/v1/worlds/{world}/unload", Admin, World),
    ("GET", "/v1/jobs", Admin, Own),
    ("GET", "/v1/jobs/{id}", Admin, Own),
    ("DELETE", "/v1/jobs/{id}", Admin, Own),
    ("GET", "/v1/jobs/{id}/file", Admin, Own),
];

/// What `method` on the route with this pattern needs.
pub(super) fn rule(method: &Method, route: &str) -> (Role, Reach) {
    let method = if method == Method::HEAD { "GET" } else { method.as_str() };
    let listed = RULES.iter().find(|rule| (rule.1, rule.0) == (route, method));
    listed.map_or((Admin, Server), |&(_, _, role, reach)| (role, reach))
}

/// Writes each operation's rule into the document, as `x-role` and `x-reach`.
pub(super) fn describe(api: &mut OpenApi) {
    for (route, item) in &mut api.paths.paths {
        for (method, operation) in [
            (Method::GET, &mut item.get),
            (Method::POST, &mut item.post),
            (Method::PUT, &mut item.put),
            (Method::PATCH, &mut item.patch),
            (Method::DELETE, &mut item.delete),
        ] {
            let Some(operation) = operation else { continue };
            let (role, reach) = rule(&method, route);
            let rule = [("x-role", serde_json::json!(role)), ("x-reach", serde_json::json!(reach))];
            operation.extensions.get_or_insert_default().merge(Extensions::from_iter(rule));
        }
    }
}
