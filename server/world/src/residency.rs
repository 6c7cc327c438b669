//! Keeps the chunks in memory within one byte budget for all worlds.
//!
//! Over the budget, derived forms go first, then whole chunks, the least recently used first. A
//! chunk with unsaved edits is written before it goes.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Weak};
use std::time::Duration;

use parking_lot::{Mutex, RwLock};
use voxhold_voxel::lod::LodPos;
use voxhold_voxel::{Channel, ChunkBox, ChunkPos, Form};

use crate::worlds::Shared;
use crate::{Error, World, Worlds};

/// An unpacked chunk that nobody used for this long is compressed again.
const COOLING: Duration = Duration::from_secs(15);

pub(crate) struct Residency {
    pub budget_bytes: AtomicUsize,
    pub members: RwLock<Vec<Weak<World>>>,
    /// What the last trim couldn't free, so that pinned chunks don't set off one trim after another.
    stuck_bytes: AtomicUsize,
    /// The time and tick of the last cooling. Held by whoever is trimming or cooling.
    sweeping: Mutex<(Duration, u64)>,
}

impl Residency {
    pub fn new(budget_bytes: usize) -> Self {
        let (members, stuck_bytes, sweeping) = Default::default();
        Self { budget_bytes: budget_bytes.into(), members, stuck_bytes, sweeping }
    }
}

impl Shared {
    /// Called before loading. Asks for a trim when over the budget, and does it when well over, so
    /// that loading can't outrun trimming.
    pub fn make_room(&self) {
        let (used, budget) = self.used_and_budget();
        let slack = self.residency.stuck_bytes.load(Relaxed).max(budget);
        if used > slack.saturating_add(slack / 8) {
            // A failure here is the store's, and reaches the caller when it next needs the store.
            let _ = self.trim();
        } else if used > slack {
            self.upkeep_wanted.raise();
        }
    }

    /// If over the budget, frees enough that the next trim is a while away.
    pub fn trim(&self) -> Result<(), Error> {
        let _alone = self.residency.sweeping.lock();
        let (used, budget) = self.used_and_budget();
        let result = if used > budget { self.trim_to(budget - budget / 8) } else { Ok(()) };
        self.residency.stuck_bytes.store(self.usage.bytes.load(Relaxed), Relaxed);
        result
    }

    /// Compresses the chunks that nobody has used since the last cooling, if that was long ago.
    pub fn cool(&self) {
        let mut last = self.residency.sweeping.lock();
        let (now, tick) = (self.now(), self.usage.tick.fetch_add(1, Relaxed) + 1);
        if now.abs_diff(last.0) < COOLING || !self.usage.warm.swap(false, Relaxed) {
            return;
        }
        for world in self.members() {
            for (used, pos) in world.map.uses() {
                if used < last.1 {
                    world.cool(pos);
                } else {
                    self.usage.warm.store(true, Relaxed);
                }
            }
        }
        *last = (now, tick);
    }

    fn trim_to(&self, target_bytes: usize) -> Result<(), Error> {
        let worlds = self.members();
        let mut oldest = Vec::new();
        for (index, world) in worlds.iter().enumerate() {
            let fine = world.map.uses().into_iter().map(|(used, pos)| (used, pos.into()));
            oldest
                .extend(fine.chain(world.lods.cache.uses()).map(|(used, pos)| (used, index, pos)));
        }
        oldest.sort_unstable();
        let is_over = || self.usage.bytes.load(Relaxed) > target_bytes;
        let sweep = |step: &dyn Fn(&World, LodPos)| {
            let needed = oldest.iter().take_while(|_| is_over());
            needed.for_each(|&(_, index, pos)| step(&worlds[index], pos));
        };
        let evict = |world: &World, pos: LodPos| {
            let is_gone = if pos.level == 0 {
                world.map.evict(pos.chunk)
            } else {
                world.lods.cache.evict(pos)
            };
            self.counters.chunks_evicted.fetch_add(is_gone.into(), Relaxed);
        };
        sweep(&|world, pos| {
            if pos.level == 0 {
                world.shrink(pos.chunk);
            }
        });
        sweep(&evict);
        if is_over() {
            worlds.iter().for_each(|world| world.save_lods());
            worlds.iter().try_for_each(|world| world.save_chunks().map(drop))?;
            sweep(&evict);
        }
        Ok(())
    }

    fn used_and_budget(&self) -> (usize, usize) {
        (self.usage.bytes.load(Relaxed), self.residency.budget_bytes.load(Relaxed))
    }

    fn members(&self) -> Vec<Arc<World>> {
        self.residency.members.read().iter().filter_map(Weak::upgrade).collect()
    }
}

impl Worlds {
    /// Changes the memory that chunks may take, and frees what is over it.
    pub fn set_residency_bytes(&self, budget_bytes: usize) -> Result<(), Error> {
        self.shared.residency.budget_bytes.store(budget_bytes, Relaxed);
        self.shared.trim()
    }

    /// Frees memory, as the budget would, until chunks take `target_bytes` or all are in use.
    pub fn trim(&self, target_bytes: usize) -> Result<(), Error> {
        let _alone = self.shared.residency.sweeping.lock();
        self.shared.trim_to(target_bytes)
    }
}

impl World {
    /// Saves the chunks of `area` and drops them from memory, but for those in use. Returns how many.
    pub fn unload(&self, area: ChunkBox) -> Result<usize, Error> {
        self.save_chunks()?;
        let resident = self.map.uses().into_iter().map(|(_, pos)| pos);
        Ok(resident.filter(|&pos| area.contains(pos) && self.map.evict(pos)).count())
    }

    /// Drops the derived forms of the chunk at `pos`.
    fn shrink(&self, pos: ChunkPos) {
        self.shrink_if(pos, |channel| channel.has(Form::Dense) || channel.has(Form::Octree));
    }

    /// Drops a chunk's dense form, or its whole slot if the outer octree can answer for it.
    fn cool(&self, pos: ChunkPos) {
        let chunk = self.map.find(pos).and_then(|slot| slot.published());
        if chunk.is_none_or(|chunk| chunk.is_uniform() && self.uniform(ChunkBox::at(pos)).is_some())
        {
            self.map.evict(pos);
        } else {
            self.shrink_if(pos, |channel| channel.has(Form::Dense));
        }
    }

    fn shrink_if(&self, pos: ChunkPos, is_large: impl Fn(&Channel) -> bool) {
        if let Some(slot) = self.map.find(pos)
            && let Some(chunk) = slot.published()
            && chunk
                .channels()
                .iter()
                .any(|channel| channel.as_uniform().is_none() && is_large(channel))
        {
            slot.reshape(chunk.shrunk());
        }
    }
}
