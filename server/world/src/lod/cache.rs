//! The coarse chunks in memory, as packets, counted in the one residency budget.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use foldhash::HashMap;
use parking_lot::Mutex;
use voxhold_voxel::Chunk;
use voxhold_voxel::lod::LodPos;

use crate::map::Usage;

/// What an entry costs beside its packet: itself, its key, its lock and the `Arc`s' headers.
const ENTRY_BYTES: usize = size_of::<(LodPos, Entry)>() + size_of::<Chunk>() + 64;
/// A chunk counts as watched for this long after somebody asked for it.
const WATCHED: Duration = Duration::from_secs(60);

pub(crate) struct Cache {
    state: Mutex<State>,
    usage: Arc<Usage>,
}

/// A coarse chunk at one version.
#[derive(Clone)]
pub(super) struct Built {
    pub chunk: Arc<Chunk>,
    /// A version since which its voxels have been the same. Most edits don't show from afar.
    pub same_since: u64,
}

#[derive(Default)]
struct State {
    entries: HashMap<LodPos, Entry>,
    /// The chunks that the store has no copy of, or an older one. They aren't evicted.
    unsaved: BTreeMap<LodPos, Arc<Chunk>>,
    unsaved_since: Option<Duration>,
}

#[derive(Default)]
struct Entry {
    built: Option<Built>,
    /// Locked by whoever is building the chunk. Holding a clone keeps the entry.
    building: Arc<Mutex<()>>,
    /// Followers were told of this version, so an older one is good only to build on.
    announced: u64,
    asked_at: Option<Duration>,
    used: u64,
}

impl Cache {
    pub(super) fn new(usage: Arc<Usage>) -> Self {
        Self { state: Mutex::default(), usage }
    }

    /// Every position, with the tick of its last use.
    pub fn uses(&self) -> Vec<(u64, LodPos)> {
        self.state.lock().entries.iter().map(|(&pos, entry)| (entry.used, pos)).collect()
    }

    /// Removes the chunk at `pos`, unless it is being built or is unsaved.
    pub fn evict(&self, pos: LodPos) -> bool {
        let State { entries, unsaved, .. } = &mut *self.state.lock();
        let is_idle = entries.get(&pos).is_some_and(|it| Arc::strong_count(&it.building) == 1);
        let removed = (is_idle && !unsaved.contains_key(&pos)).then(|| entries.remove(&pos));
        removed.flatten().map(|entry| self.usage.bytes.fetch_sub(entry.bytes(), Relaxed)).is_some()
    }

    /// The chunk at `pos`, for somebody who will want its changes.
    pub(super) fn ask(&self, pos: LodPos, now: Duration) -> Option<Arc<Chunk>> {
        let entries = &mut self.state.lock().entries;
        let entry = entries.get_mut(&pos)?;
        (entry.asked_at, entry.used) = (Some(now), self.usage.tick.load(Relaxed));
        let chunk = &entry.built.as_ref()?.chunk;
        (chunk.version >= entry.announced).then(|| chunk.clone())
    }

    pub(super) fn is_watched(&self, pos: LodPos, now: Duration) -> bool {
        let asked_at = self.state.lock().entries.get(&pos).and_then(|entry| entry.asked_at);
        asked_at.is_some_and(|then| now.abs_diff(then) < WATCHED)
    }

    /// Stops [`Cache::ask`] from giving anything older than `version`.
    pub(super) fn outdate(&self, pos: LodPos, version: u64) {
        self.state.lock().entries.entry(pos).and_modify(|entry| entry.announced = version);
    }

    /// The lock for building `pos`, which keeps its entry for as long as it is held.
    pub(super) fn pin(&self, pos: LodPos) -> Arc<Mutex<()>> {
        let entries = &mut self.state.lock().entries;
        let entry = entries.entry(pos).or_insert_with(|| {
            self.usage.bytes.fetch_add(ENTRY_BYTES, Relaxed);
            Entry::default()
        });
        entry.used = self.usage.tick.fetch_add(1, Relaxed);
        entry.building.clone()
    }

    /// The newest that was built of `pos`, however old.
    pub(super) fn latest(&self, pos: LodPos) -> Option<Built> {
        self.state.lock().entries.get(&pos)?.built.clone()
    }

    /// Keeps `built` for `pos`, which is pinned.
    pub(super) fn keep(&self, pos: LodPos, built: Built) {
        let entries = &mut self.state.lock().entries;
        let entry = entries.get_mut(&pos).expect("a pinned entry is never evicted");
        let before = entry.bytes();
        entry.built = Some(built);
        // Wraps, and so subtracts, when the chunk has shrunk.
        self.usage.bytes.fetch_add(entry.bytes().wrapping_sub(before), Relaxed);
    }

    /// Notes that the store should get `chunk`. Returns how many chunks now wait for that.
    pub(super) fn mark_unsaved(&self, pos: LodPos, chunk: Arc<Chunk>, now: Duration) -> usize {
        let mut state = self.state.lock();
        state.unsaved_since.get_or_insert(now);
        state.unsaved.insert(pos, chunk);
        state.unsaved.len()
    }

    pub(super) fn unsaved_since(&self) -> Option<Duration> {
        self.state.lock().unsaved_since
    }

    pub(super) fn take_unsaved(&self) -> BTreeMap<LodPos, Arc<Chunk>> {
        let mut state = self.state.lock();
        state.unsaved_since = None;
        std::mem::take(&mut state.unsaved)
    }
}

impl Entry {
    fn bytes(&self) -> usize {
        ENTRY_BYTES + self.built.as_ref().map_or(0, |built| built.chunk.heap_bytes())
    }
}

impl Drop for Cache {
    fn drop(&mut self) {
        let bytes = self.state.get_mut().entries.values().map(Entry::bytes).sum();
        self.usage.bytes.fetch_sub(bytes, Relaxed);
    }
}
