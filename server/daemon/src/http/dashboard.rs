//! The dashboard's files, which are part of the binary. They hold no data, so they need no token.

use axum::Router;
use axum::http::header;
use axum::routing::{MethodRouter, get};

/// Only our own files, and no way to turn a string into markup or code.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
    connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; \
    require-trusted-types-for 'script'; trusted-types 'none'";

macro_rules! embed {
    ($($name:literal),* $(,)?) => {
        &[$(($name, include_str!(concat!("../../dashboard/static/", $name)))),*]
    };
}

const PAGE: &str = include_str!("../../dashboard/static/index.html");
const FILES: &[(&str, &str)] = embed![
    "api.js",
    "base.css",
    "charts.js",
    "clients.js",
    "commits.js",
    "dom.js",
    "format.js",
    "history.js",
    "icon.svg",
    "inspector.js",
    "invites.js",
    "login.js",
    "main.js",
    "map.js",
    "metrics.js",
    "panels.css",
    "tiles.js",
    "view.js",
];

pub(super) fn router<S: Clone + Send + Sync + 'static>() -> Router<S> {
    let page = Router::new().route("/", file("index.html", PAGE));
    let add = |router: Router<S>, &(name, text)| {
        router.route(&format!("/dashboard/{name}"), file(name, text))
    };
    FILES.iter().fold(page, add)
}

fn file<S: Clone + Send + Sync + 'static>(name: &str, text: &'static str) -> MethodRouter<S> {
    let kind = match name.rsplit('.').next() {
        Some("html") => "text/html; charset=utf-8",
        Some("css") => "text/css; charset=utf-8",
        Some("svg") => "image/svg+xml",
        _ => "text/javascript; charset=utf-8",
    };
    let headers = [
        (header::CONTENT_TYPE, kind),
        (header::CONTENT_SECURITY_POLICY, POLICY),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::REFERRER_POLICY, "no-referrer"),
        // An upgrade must never meet the last version's modules.
        (header::CACHE_CONTROL, "no-cache"),
    ];
    get((headers, text))
}
