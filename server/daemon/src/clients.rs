//! The game clients that are connected, as operators see them.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;
use voxhold_voxel::Pos;

use crate::access::Caller;

#[derive(Default)]
pub(crate) struct Clients {
    by_id: Mutex<BTreeMap<u64, Arc<Client>>>,
    last_id: AtomicU64,
}

/// What a transport knows of its far end.
pub(crate) struct Peer {
    pub transport: &'static str,
    /// Where the client connected from.
    pub address: SocketAddr,
    /// The present estimate, if the transport has one.
    pub round_trip: Box<dyn Fn() -> Option<Duration> + Send + Sync>,
}

pub(crate) struct Client {
    pub id: u64,
    pub caller: Caller,
    pub world: String,
    pub peer: Peer,
    pub joined: Instant,
    /// The middle of the first area of its view.
    pub view: Mutex<Option<Pos>>,
    pub sent_bytes: AtomicU64,
    pub received_bytes: AtomicU64,
    /// Cancelled by a kick, or by the revocation of its token.
    pub expelled: CancellationToken,
}

/// A client's place in the list, until it is dropped.
pub(crate) struct Listed<'a> {
    pub client: Arc<Client>,
    clients: &'a Clients,
}

impl Clients {
    pub fn add(&self, caller: Caller, world: String, peer: Peer) -> Listed<'_> {
        let (id, joined) = (self.last_id.fetch_add(1, Relaxed) + 1, Instant::now());
        let (view, sent_bytes, received_bytes) = Default::default();
        let expelled = caller.revoked.child_token();
        let client =
            Client { id, caller, world, peer, joined, view, sent_bytes, received_bytes, expelled };
        let client = Arc::new(client);
        self.by_id.lock().insert(id, client.clone());
        Listed { client, clients: self }
    }

    /// The clients in worlds that `caller` may know of, oldest first.
    pub fn list(&self, caller: &Caller) -> Vec<Arc<Client>> {
        self.by_id.lock().values().filter(|client| caller.sees(&client.world)).cloned().collect()
    }

    /// The client with this id, if `caller` may know of it.
    pub fn get(&self, id: u64, caller: &Caller) -> Option<Arc<Client>> {
        self.by_id.lock().get(&id).filter(|client| caller.sees(&client.world)).cloned()
    }
}

impl Drop for Listed<'_> {
    fn drop(&mut self) {
        self.clients.by_id.lock().remove(&self.client.id);
    }
}
