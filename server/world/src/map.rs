//! The chunks in memory, each in a slot that loads once and counts its own bytes.
//!
//! No guard of the sharded map leaves this module. Whoever holds a slot's `Arc` pins it: a slot is
//! removed only while the map alone holds it and it has nothing unsaved. So a chunk that is absent
//! from the map is whole in the store, and a load can never bring back an older version.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};

use dashmap::DashMap;
use parking_lot::Mutex;
use voxhold_voxel::{Chunk, ChunkPos, Form};

use crate::Error;

/// What a slot costs beside its chunk's channels: itself, its map entry and the `Arc`s' headers.
const SLOT_BYTES: usize = size_of::<Slot>() + size_of::<Chunk>() + 96;

/// What all worlds' maps share.
#[derive(Debug, Default)]
pub(crate) struct Usage {
    pub bytes: AtomicUsize,
    /// Rises with every load and every round of upkeep, and orders slots by last use.
    pub tick: AtomicU64,
    /// Whether any slot may hold something that cooling would drop.
    pub warm: AtomicBool,
}

pub(crate) struct ChunkMap {
    slots: DashMap<ChunkPos, Arc<Slot>, foldhash::fast::RandomState>,
    usage: Arc<Usage>,
}

pub(crate) struct Slot {
    state: Mutex<State>,
    loading: Mutex<()>,
    used: AtomicU64,
    usage: Arc<Usage>,
}

#[derive(Default)]
struct State {
    /// The newest durable version, which is what readers see. `None` until loaded.
    published: Option<Arc<Chunk>>,
    /// A newer version that isn't durable yet, which only the committer sees.
    staged: Option<Arc<Chunk>>,
    /// Whether `published` is only in the journal.
    dirty: bool,
    bytes: usize,
}

impl ChunkMap {
    pub fn new(usage: Arc<Usage>) -> Self {
        Self { slots: DashMap::default(), usage }
    }

    pub fn len(&self) -> usize {
        self.slots.len()
    }

    /// The slot at `pos`, if there is one. Doesn't count as a use.
    pub fn find(&self, pos: ChunkPos) -> Option<Arc<Slot>> {
        self.slots.get(&pos).map(|slot| slot.clone())
    }

    /// The slot at `pos`, made empty if there was none.
    pub fn pin(&self, pos: ChunkPos) -> Arc<Slot> {
        let slot = self.find(pos).unwrap_or_else(|| {
            let (state, loading, used) = Default::default();
            let slot = Slot { state, loading, used, usage: self.usage.clone() };
            slot.measure();
            self.slots.entry(pos).or_insert_with(|| Arc::new(slot)).clone()
        });
        slot.touch();
        slot
    }

    /// The durable chunk at `pos`, if it is in memory.
    pub fn published(&self, pos: ChunkPos) -> Option<Arc<Chunk>> {
        let slot = self.slots.get(&pos)?;
        slot.touch();
        slot.published()
    }

    /// Removes the slot at `pos`, unless it is pinned or unsaved.
    pub fn evict(&self, pos: ChunkPos) -> bool {
        let idle = |slot: &Arc<Slot>| Arc::strong_count(slot) == 1 && !slot.is_dirty();
        self.slots.remove_if(&pos, |_, slot| idle(slot)).is_some()
    }

    /// Every position, with the tick of its last use.
    pub fn uses(&self) -> Vec<(u64, ChunkPos)> {
        self.slots.iter().map(|slot| (slot.used.load(Relaxed), *slot.key())).collect()
    }
}

impl Slot {
    pub fn published(&self) -> Option<Arc<Chunk>> {
        self.state.lock().published.clone()
    }

    /// The version that the next edit builds on.
    pub fn latest(&self) -> Option<Arc<Chunk>> {
        self.state.lock().latest().cloned()
    }

    pub fn latest_has(&self, form: Form) -> bool {
        self.state.lock().latest().is_some_and(|chunk| chunk.has(form))
    }

    pub fn is_dirty(&self) -> bool {
        self.state.lock().dirty
    }

    /// The durable chunk, from `load` if nobody has loaded it yet. Others who ask meanwhile wait.
    pub fn published_or_load(
        &self,
        load: impl FnOnce() -> Result<Chunk, Error>,
    ) -> Result<Arc<Chunk>, Error> {
        let _loading = self.loading.lock();
        if let Some(chunk) = self.published() {
            return Ok(chunk);
        }
        let chunk = Arc::new(load()?);
        self.usage.tick.fetch_add(1, Relaxed);
        self.update(|state| state.published = Some(chunk.clone()));
        Ok(chunk)
    }

    pub fn stage(&self, chunk: Arc<Chunk>) {
        self.state.lock().staged = Some(chunk);
    }

    /// Makes a durable version the one that readers see. Returns the one before, and whether that
    /// was already unsaved.
    pub fn publish(&self, chunk: Arc<Chunk>) -> (Option<Arc<Chunk>>, bool) {
        self.update(|state| {
            state.staged.take_if(|staged| staged.version <= chunk.version);
            (state.published.replace(chunk), std::mem::replace(&mut state.dirty, true))
        })
    }

    /// Swaps in the same voxels in other forms, unless a newer version has been published.
    pub fn reshape(&self, chunk: Chunk) {
        self.update(|state| {
            if state.published.as_ref().is_some_and(|now| now.version == chunk.version) {
                state.published = Some(Arc::new(chunk));
            }
        });
    }

    /// Notes that `version` has its own record. Returns whether that is all there was to save.
    pub fn saved(&self, version: u64) -> bool {
        let mut state = self.state.lock();
        state.dirty &= state.published.as_ref().is_some_and(|now| now.version != version);
        !state.dirty
    }

    /// Counts the chunk's bytes again, after a form was derived from it.
    pub fn measure(&self) {
        self.update(|_| ());
    }

    fn touch(&self) {
        self.used.store(self.usage.tick.load(Relaxed), Relaxed);
    }

    fn update<T>(&self, change: impl FnOnce(&mut State) -> T) -> T {
        let mut state = self.state.lock();
        let result = change(&mut state);
        let chunk = state.published.as_deref();
        let bytes = SLOT_BYTES + chunk.map_or(0, Chunk::heap_bytes);
        if chunk.is_none_or(|chunk| chunk.has(Form::Dense)) {
            self.usage.warm.store(true, Relaxed);
        }
        // Wraps, and so subtracts, when the chunk has shrunk.
        self.usage.bytes.fetch_add(bytes.wrapping_sub(state.bytes), Relaxed);
        state.bytes = bytes;
        result
    }
}

impl State {
    fn latest(&self) -> Option<&Arc<Chunk>> {
        self.staged.as_ref().or(self.published.as_ref())
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        self.usage.bytes.fetch_sub(self.state.get_mut().bytes, Relaxed);
    }
}
