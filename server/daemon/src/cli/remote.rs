//! The command line's client for a running server's HTTP API.

use std::io::{BufReader, Read};
use std::time::Duration;

use anyhow::Context;
use serde::Serialize;
use serde::de::DeserializeOwned;
use ureq::http::{Method, Request, header};

use super::pinned;
use crate::Endpoint;
use crate::http::problem::Problem;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);

pub(super) struct Remote {
    pub endpoint: Endpoint,
    agent: ureq::Agent,
}

impl Remote {
    pub fn new(endpoint: Endpoint) -> anyhow::Result<Self> {
        // The server is on this machine, and a proxy from the environment must not see its token.
        let config = ureq::Agent::config_builder().proxy(None).max_redirects(0);
        let config = config.http_status_as_error(false).timeout_connect(Some(CONNECT_TIMEOUT));
        Ok(Self { agent: pinned::agent(config.build(), endpoint.local_invite()?.pin), endpoint })
    }

    /// Whether the server answers. One that has the wrong key never will, so that is an error.
    pub fn is_alive(&self) -> anyhow::Result<bool> {
        let request = self.agent.get(format!("{}/healthz", self.endpoint.http));
        let response = request.config().timeout_global(Some(CONNECT_TIMEOUT)).build().call();
        anyhow::ensure!(
            !response.as_ref().is_err_and(pinned::is_wrong_key),
            "the server at {} doesn't have the key that endpoint.json pins",
            self.endpoint.http
        );
        Ok(response.is_ok_and(|response| response.status().is_success()))
    }

    /// Fails, with the reason, unless the server accepts edits.
    pub fn check_ready(&self) -> anyhow::Result<()> {
        let http = &self.endpoint.http;
        let request = self.agent.get(format!("{http}/readyz"));
        let response = request.config().timeout_global(Some(CONNECT_TIMEOUT)).build().call();
        let response = response.with_context(|| format!("the server at {http} doesn't answer"))?;
        if response.status().is_success() {
            return Ok(());
        }
        Err(serde_json::from_reader::<_, Problem>(response.into_body().into_reader())?.into())
    }

    /// Posts JSON and reads the answer. A refusal is an error that holds the server's [`Problem`].
    pub fn post<T: DeserializeOwned>(
        &self,
        path: &str,
        body: &impl Serialize,
    ) -> anyhow::Result<T> {
        self.call(Method::POST, path, Some(body))
    }

    /// The same with any method, and a body or none.
    pub fn call<T: DeserializeOwned>(
        &self,
        method: Method,
        path: &str,
        body: Option<&impl Serialize>,
    ) -> anyhow::Result<T> {
        Ok(serde_json::from_reader(self.send(
            method,
            path,
            body.map(serde_json::to_vec).transpose()?,
        )?)?)
    }

    /// A request without a body, and its JSON answer.
    pub fn ask<T: DeserializeOwned>(&self, method: Method, path: &str) -> anyhow::Result<T> {
        self.call(method, path, None::<&()>)
    }

    /// The same for an answer of any kind and size.
    pub fn send(
        &self,
        method: Method,
        path: &str,
        body: Option<Vec<u8>>,
    ) -> anyhow::Result<impl Read + use<>> {
        let Endpoint { http, token, .. } = &self.endpoint;
        let request = Request::builder().method(method).uri(format!("{http}{path}"));
        let request = request.header(header::CONTENT_TYPE, "application/json");
        let request = request.header(header::AUTHORIZATION, format!("Bearer {token}"));
        let response = match body {
            Some(body) => self.agent.run(request.body(body)?),
            None => self.agent.run(request.body(())?),
        };
        let response = response.with_context(|| format!("lost the server at {http}"))?;
        let is_success = response.status().is_success();
        let body = BufReader::new(response.into_body().into_reader());
        if is_success { Ok(body) } else { Err(serde_json::from_reader::<_, Problem>(body)?.into()) }
    }
}

/// The path of a world's routes. No world has a name that would need escaping there.
pub(super) fn world_path(name: &str) -> anyhow::Result<String> {
    voxhold_world::check_name("world", name)?;
    Ok(format!("/v1/worlds/{name}"))
}
