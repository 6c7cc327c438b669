//! Holds each request to its token: the role, the world, the rate, and revocation while it runs.

use std::pin::Pin;
use std::task::{Context, Poll};

use axum::body::{Body, Bytes, HttpBody};
use axum::extract::{MatchedPath, RawPathParams, Request};
use axum::http::{HeaderMap, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use hyper::body::{Frame, SizeHint};
use tokio_util::sync::WaitForCancellationFutureOwned;

use super::App;
use super::policy::{self, Reach};
use super::problem::Problem;
use crate::access::{Caller, Denial};

/// A body that breaks off when its token is revoked.
struct UntilRevoked {
    body: Body,
    revoked: Pin<Box<WaitForCancellationFutureOwned>>,
}

/// Lets a request through with its [`Caller`] as an extension, or refuses it.
pub(super) async fn guard(
    state: App,
    route: MatchedPath,
    params: Result<RawPathParams, axum::extract::rejection::RawPathParamsRejection>,
    mut request: Request,
    next: Next,
) -> Result<Response, Denial> {
    let caller = state.access.authenticate(bearer(request.headers())?)?;
    caller.spend()?;
    let (role, reach) = policy::rule(request.method(), route.as_str());
    let world = match reach {
        Reach::Server => None,
        Reach::World => {
            params.iter().flatten().find_map(|(key, value)| (key == "world").then_some(value))
        }
        Reach::Own => caller.world.as_deref(),
    };
    caller.check(role, world)?;
    request.extensions_mut().insert(caller.clone());
    if !caller.is_revocable() {
        return Ok(next.run(request).await);
    }
    let response = next.run(request.map(|body| UntilRevoked::wrap(body, &caller))).await;
    // An answer that is already whole goes out, so that a token can hear of its own revocation.
    let is_stream = response.body().size_hint().exact().is_none();
    Ok(response.map(|body| if is_stream { UntilRevoked::wrap(body, &caller) } else { body }))
}

/// The token that was sent, which is empty if there is none.
fn bearer(headers: &HeaderMap) -> Result<&str, Denial> {
    let Some(header) = headers.get(header::AUTHORIZATION) else { return Ok("") };
    match header.to_str().ok().and_then(|header| header.split_once(' ')) {
        Some((scheme, token)) if scheme.eq_ignore_ascii_case("bearer") => Ok(token.trim()),
        _ => Err(Denial::NoToken),
    }
}

impl UntilRevoked {
    fn wrap(body: Body, caller: &Caller) -> Body {
        if body.is_end_stream() {
            return body;
        }
        Body::new(Self { body, revoked: Box::pin(caller.revoked.clone().cancelled_owned()) })
    }
}

impl HttpBody for UntilRevoked {
    type Data = Bytes;
    type Error = axum::Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, axum::Error>>> {
        match self.revoked.as_mut().poll(context) {
            Poll::Ready(()) => Poll::Ready(Some(Err(axum::Error::new(Denial::Revoked)))),
            Poll::Pending => Pin::new(&mut self.body).poll_frame(context),
        }
    }

    fn size_hint(&self) -> SizeHint {
        self.body.size_hint()
    }
}

impl IntoResponse for Denial {
    fn into_response(self) -> Response {
        let problem = |status, code| Problem::new(status, code, self.to_string());
        match self {
            Self::NoToken => Problem::unauthorized().into_response(),
            Self::UnknownToken | Self::Revoked => {
                problem(StatusCode::UNAUTHORIZED, "unauthorized").into_response()
            }
            Self::Role { .. } | Self::World(_) => {
                problem(StatusCode::FORBIDDEN, "forbidden").into_response()
            }
            Self::Rate { wait, .. } => {
                let retry = [(header::RETRY_AFTER, wait.as_secs() + 1)];
                (retry, problem(StatusCode::TOO_MANY_REQUESTS, "rate_limited")).into_response()
            }
        }
    }
}
