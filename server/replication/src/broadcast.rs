//! Turns commits into deltas. Each region's are encoded once, and cost a viewer one AND and one copy.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use foldhash::HashMap;
use voxhold_proto::payload::deltas;
use voxhold_proto::{ChunkSet, Region};
use voxhold_voxel::{Delta, Effect, Value};
use voxhold_world::Commit;

use crate::ClientId;
use crate::client::Client;
use crate::holdings::Audience;
use crate::hub::Shared;

/// The pause that each recipient of a broadcast earns before the next. Sending to one takes about
/// a tenth of this, which bounds the share of a core that a stream of small edits can use.
const PAUSE_PER_RECIPIENT: Duration = Duration::from_micros(250);

pub struct Broadcaster {
    waiting: Vec<Arc<Commit>>,
    not_before: Duration,
    longest_pause: Duration,
}

/// What changed in one region.
struct Changes<'a> {
    chunks: ChunkSet,
    /// Chunks with a channel that was replaced. They go as snapshots, at the terrain lane's pace.
    replaced: u64,
    highest_material: Value,
    pieces: Vec<Piece<'a>>,
    bytes: Vec<u8>,
}

/// What changed in one chunk that wasn't replaced.
struct Piece<'a> {
    index: u8,
    delta: Cow<'a, Delta>,
    bytes: Range<usize>,
}

impl Broadcaster {
    pub fn new(longest_pause: Duration) -> Self {
        Self { waiting: Vec::new(), not_before: Duration::ZERO, longest_pause }
    }

    pub fn push(&mut self, commit: Arc<Commit>) {
        self.waiting.push(commit);
    }

    /// Broadcasts if it is time, and says when it will be if not.
    pub fn poll(
        &mut self,
        clients: &mut HashMap<ClientId, Client>,
        shared: &mut Shared,
        now: Duration,
    ) -> Option<Duration> {
        let version = self.waiting.last()?.version;
        if now < self.not_before {
            return Some(self.not_before);
        }
        shared.version = version;
        let commits = std::mem::take(&mut self.waiting);
        let changes = commits.iter().flat_map(|commit| &commit.changes);
        let mut changes: Vec<_> = changes
            .map(|change| (Region::locate(change.pos), &change.delta))
            .filter(|((region, _), _)| shared.watchers.contains_key(region))
            .collect();
        // Stable, so that one chunk's deltas stay in order.
        changes.sort_by_key(|(place, _)| *place);

        let regions = changes.chunk_by(|((a, _), _), ((b, _), _)| a == b);
        let regions: Vec<_> = regions.map(Changes::encode).collect();
        let mut deliveries = Vec::new();
        for changes in &regions {
            deliveries
                .extend(shared.watchers[&changes.chunks.region].iter().map(|&id| (id, changes)));
        }
        // One client at a time, since fetching its state into the cache costs more than using it.
        deliveries.sort_by_key(|&(id, _)| id);
        let mut recipients = 0;
        for deliveries in deliveries.chunk_by(|a, b| a.0 == b.0) {
            let client = clients.get_mut(&deliveries[0].0).expect("a watcher is a client");
            let regions = deliveries.iter().map(|&(_, changes)| changes);
            client.live.expect_deltas(regions.clone().map(|changes| changes.bytes.len()));
            let concerned = regions.filter(|changes| changes.deliver(client, shared)).count();
            recipients += u32::from(concerned > 0);
            client.live.end_deltas();
            client.wake(shared);
        }
        let pause = self.longest_pause.min(PAUSE_PER_RECIPIENT * recipients);
        // Counted from when this one was due, so that a steady stream keeps its rate.
        let is_steady = now < self.not_before + pause / 2;
        self.not_before = pause + if is_steady { self.not_before } else { now };
        None
    }
}

impl<'a> Changes<'a> {
    /// Encodes one region's deltas, which are sorted by chunk.
    fn encode(changes: &[((Region, u8), &'a Delta)]) -> Self {
        let (chunks, pieces, bytes) = (changes[0].0.0.set(0), Vec::new(), Vec::new());
        let mut this = Self { chunks, replaced: 0, highest_material: 0, pieces, bytes };
        for same_chunk in changes.chunk_by(|a, b| a.0 == b.0) {
            let ((_, index), first) = same_chunk[0];
            let mut delta = Cow::Borrowed(first);
            same_chunk[1..].iter().for_each(|(_, later)| delta.to_mut().append(later));
            this.chunks.mask |= 1 << index;
            if delta.iter().any(|effect| matches!(effect, Effect::Replace { .. })) {
                this.replaced |= 1 << index;
                continue;
            }
            this.highest_material = materials(&delta).fold(this.highest_material, Value::max);
            let start = this.bytes.len();
            deltas::write_piece(&mut this.bytes, index, delta.as_ref().into());
            this.pieces.push(Piece { index, delta, bytes: start..this.bytes.len() });
        }
        this
    }

    /// Gives one client its part, and says whether it had any.
    fn deliver(&self, client: &mut Client, shared: &Shared) -> bool {
        let Client { live, holdings, .. } = client;
        let Audience { held, moving, deaf } = holdings.audience(self.chunks);
        if held | moving | deaf == 0 {
            return false;
        }
        let (region, limit) = (self.chunks.region, live.effects_limit());
        let defined = live.definitions.cover(self.highest_material);
        let plain =
            defined && self.replaced == 0 && self.bytes.len() <= limit && !live.is_lagging();
        if plain && held == self.chunks.mask {
            live.push_deltas(shared.version, region, &self.bytes);
            return true;
        }

        let mut spoiled = self.replaced | deaf;
        for Piece { index, delta, bytes } in &self.pieces {
            let bit = 1 << index;
            if (held | moving) & bit == 0 {
                continue;
            }
            if delta.as_bytes().len() > limit || live.is_lagging() {
                spoiled |= bit;
                continue;
            }
            if !defined {
                live.define(materials(delta), &shared.world);
            }
            if held & bit != 0 {
                live.push_deltas(shared.version, region, &self.bytes[bytes.clone()]);
            } else {
                holdings.miss(region, *index, delta, limit);
            }
        }
        if spoiled != 0 {
            holdings.spoil(region.set(spoiled));
        }
        true
    }
}

/// The values that a delta writes on channel 0.
fn materials(delta: &Delta) -> impl Iterator<Item = Value> {
    delta.iter().filter_map(|effect| match effect {
        Effect::Set { channel: 0, value, .. } | Effect::Fill { channel: 0, value, .. } => {
            Some(value)
        }
        _ => None,
    })
}
