//! Bounds how many queries run at once, so that they can't take every thread from edits and streaming.

use std::sync::Arc;

use tokio::sync::Semaphore;

use crate::server::blocking;

/// Enough that short queries pass a few long ones.
const AT_ONCE: usize = 16;

/// The line that queries from every interface wait in.
#[derive(Clone)]
pub(crate) struct Queries(Arc<Semaphore>);

impl Queries {
    pub fn new() -> Self {
        Self(Arc::new(Semaphore::new(AT_ONCE)))
    }

    /// Runs `query` when its turn comes. It keeps its place until it ends, even if its caller leaves.
    pub async fn run<T: Send + 'static>(&self, query: impl FnOnce() -> T + Send + 'static) -> T {
        let turn = self.0.clone().acquire_owned().await;
        blocking(move || {
            let _turn = turn;
            query()
        })
        .await
    }
}
