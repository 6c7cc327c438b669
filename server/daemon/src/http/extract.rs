//! Takes requests apart, so that every refusal is a [`Problem`].

use std::sync::Arc;
use std::time::Duration;

use axum::body::Bytes;
use axum::extract::{self, FromRequest, FromRequestParts, Request};
use axum::http::StatusCode;
use axum::http::request::Parts;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use utoipa::IntoParams;
use voxhold_world::World;

use super::problem::Problem;
use crate::server::State;

/// How long a caller may take to send a body.
const BODY_TIMEOUT: Duration = Duration::from_secs(120);

/// The world that the path names.
pub(super) struct InWorld(pub Arc<World>);

/// Parameters from the path.
pub(super) struct Path<T>(pub T);

/// Parameters from the query string.
pub(super) struct Query<T>(pub T);

/// A body that is taken for JSON whatever its `Content-Type`, and parsed when the handler chooses.
pub(super) struct Body(Bytes);

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
pub(super) struct WorldPath {
    /// The world's name.
    #[param(example = "main")]
    world: String,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
pub(super) struct PointPath {
    x: i64,
    /// Up.
    y: i64,
    z: i64,
}

impl PointPath {
    pub fn point<P: From<[i64; 3]>>(&self) -> P {
        [self.x, self.y, self.z].into()
    }
}

impl Body {
    /// For a route whose body may be left out.
    pub fn parse_or_default<T: DeserializeOwned + Default>(&self) -> Result<T, Problem> {
        if self.0.trim_ascii().is_empty() { Ok(T::default()) } else { self.parse() }
    }

    pub fn parse<'a, T: Deserialize<'a>>(&'a self) -> Result<T, Problem> {
        let json = self.0.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&self.0);
        serde_json::from_slice(json).map_err(|plain| {
            // Tracking the path is slow, so it is done only to word the error.
            let mut parser = serde_json::Deserializer::from_slice(json);
            let traced = serde_path_to_error::deserialize::<_, T>(&mut parser).err();
            let cause = traced.map_or_else(|| plain.to_string(), |traced| traced.to_string());
            Problem::invalid(format!("the body isn't the JSON that this route takes: {cause}"))
        })
    }
}

impl FromRequestParts<Arc<State>> for InWorld {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, state: &Arc<State>) -> Result<Self, Problem> {
        let Path(WorldPath { world }) = Path::from_request_parts(parts, state).await?;
        Ok(Self(state.worlds.get(&world)?))
    }
}

impl<T: DeserializeOwned + Send, S: Send + Sync> FromRequestParts<S> for Path<T> {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, Problem> {
        Ok(Self(extract::Path::from_request_parts(parts, state).await?.0))
    }
}

impl<T: DeserializeOwned, S: Sync> FromRequestParts<S> for Query<T> {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Problem> {
        Ok(Self(extract::Query::try_from_uri(&parts.uri)?.0))
    }
}

impl<S: Send + Sync> FromRequest<S> for Body {
    type Rejection = Problem;

    async fn from_request(request: Request, state: &S) -> Result<Self, Problem> {
        let late =
            |_| Problem::new(StatusCode::REQUEST_TIMEOUT, "invalid", "the body came too slowly");
        let body = tokio::time::timeout(BODY_TIMEOUT, Bytes::from_request(request, state));
        Ok(Self(body.await.map_err(late)??))
    }
}
