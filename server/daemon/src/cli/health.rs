//! `voxhold health`, for containers and supervisors that have no HTTP client.

use anyhow::Context as _;
use serde_json::json;

use super::Context;
use super::remote::Remote;
use crate::Endpoint;

pub(super) fn run(context: &Context) -> anyhow::Result<()> {
    let folder = &context.config.store.folder;
    let absent = || format!("no server is running on {}", folder.display());
    let endpoint = Endpoint::read(folder)?.with_context(absent)?;
    Remote::new(endpoint)?.check_ready()?;
    context.print(&json!({ "ready": true }), "ready")
}
