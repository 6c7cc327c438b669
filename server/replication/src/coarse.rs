//! Has coarse chunks that changed sent again. They get no deltas: a cell is many voxels' work.

use std::time::Duration;

use foldhash::HashMap;
use voxhold_proto::{ChunkSet, Cover};
use voxhold_voxel::lod::LodPos;

use crate::ClientId;
use crate::client::Client;
use crate::hub::Shared;

/// A coarse chunk goes to each viewer at most this often, however busy the builders under it are.
const INTERVAL: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct Resender {
    changed: Cover,
    not_before: Duration,
}

impl Resender {
    pub fn push(&mut self, changed: &[LodPos], shared: &Shared) {
        let sets = changed.iter().map(|&pos| ChunkSet::from(pos));
        sets.filter(|it| shared.watchers.contains_key(&it.region))
            .for_each(|it| self.changed.add(it));
    }

    /// Makes the changed chunks missing if it is time, and says when it will be if not.
    pub fn poll(
        &mut self,
        clients: &mut HashMap<ClientId, Client>,
        shared: &mut Shared,
        now: Duration,
    ) -> Option<Duration> {
        if self.changed == Cover::default() {
            return None;
        } else if now < self.not_before {
            return Some(self.not_before);
        }
        self.not_before = now + INTERVAL;
        for chunks in std::mem::take(&mut self.changed).into_sets() {
            for id in shared.watchers.get(&chunks.region).cloned().unwrap_or_default() {
                let client = clients.get_mut(&id).expect("a watcher is a client");
                client.holdings.spoil(chunks);
                client.wake(shared);
            }
        }
        None
    }
}
