//! Tells whatever serves a world when to stop.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;
use voxhold_proto::{ErrorCode, Refusal};
use voxhold_world::World;

use crate::server::State;

/// One token for each world that has been asked about, by epoch.
#[derive(Default)]
pub(crate) struct Lifetimes(Arc<Mutex<HashMap<u64, CancellationToken>>>);

impl State {
    /// Cancelled when `world` is deleted, or the server begins to stop.
    pub fn until_deleted(&self, world: &World) -> CancellationToken {
        let (mut tokens, epoch) = (self.lifetimes.0.lock(), world.info().epoch);
        if let Some(token) = tokens.get(&epoch) {
            return token.clone();
        }
        let token = self.stopping.child_token();
        tokens.insert(epoch, token.clone());
        drop(tokens);
        let tokens = self.lifetimes.0.clone();
        world.when_deleted(move || tokens.lock().remove(&epoch).iter().for_each(|it| it.cancel()));
        token
    }

    /// Resolves, with what to tell its clients, only if `world` is deleted.
    pub async fn deletion(&self, world: &World) -> Refusal {
        self.until_deleted(world).cancelled().await;
        if world.check_alive().is_ok() {
            return std::future::pending().await;
        }
        Refusal::new(ErrorCode::NotFound, format!("the world {:?} was deleted", world.info().name))
    }
}
