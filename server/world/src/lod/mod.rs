//! The coarse levels of a world's `block` channel.
//!
//! A coarse chunk is a pure function of the world, and what is kept of it, in memory or in the
//! store, is only a cache. [`marks`] tells the newest commit under any chunk, so a copy is current
//! exactly when it has that version, and no crash can leave one that wrongly seems to be.

mod above;
mod build;
mod cache;
mod marks;
mod refresh;
mod source;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use parking_lot::Mutex;
use voxhold_voxel::lod::{self, LodPos, MAX_LEVEL};
use voxhold_voxel::{Channel, Chunk, ChunkBox, Form};

use crate::commit::Followers;
use crate::map::Usage;
use crate::{Error, World};
pub use above::Columns;
use cache::Cache;
pub(crate) use marks::Marks;
pub(crate) use refresh::refresh_for_a_while;
pub use source::{BuiltInLods, LodSource};

pub(crate) struct Lods {
    pub cache: Cache,
    /// Whether anyone has asked for a coarse chunk since the start. Until then there is no upkeep.
    in_use: AtomicBool,
    round: Mutex<refresh::Round>,
    followers: Arc<Followers<[LodPos]>>,
}

impl World {
    /// The chunk at `pos` as a packet, with every commit that was acknowledged before the call.
    ///
    /// Above level 0 it has only the `block` channel, and its version is the newest commit that
    /// changed a voxel under it. The first look at a large import takes as long as reading it.
    pub fn load_lod(&self, pos: LodPos) -> Result<Arc<Chunk>, Error> {
        if pos.level > MAX_LEVEL {
            let level = pos.level;
            return Err(Error::Invalid(format!(
                "there is no level {level}; the coarsest is {MAX_LEVEL}"
            )));
        } else if !pos.is_valid() {
            return Err(Error::OutsideWorld(format!("chunk {pos}")));
        } else if pos.level == 0 {
            return self.load(pos.chunk, Form::Packet);
        } else if let Some(chunk) = self.uniform_lod(pos.level, ChunkBox::at(pos.chunk)) {
            return Ok(chunk);
        }
        let built = self.current_lod(pos, build::Threads::All)?;
        self.lods.cache.ask(pos, self.shared.now());
        Ok(built.chunk)
    }

    /// The chunk at `pos`, if it takes no reading or building.
    ///
    /// Above level 0 it may lack the latest commits, in which case [`World::follow_lods`] has yet
    /// to name it.
    pub fn peek_lod(&self, pos: LodPos) -> Option<Arc<Chunk>> {
        if pos.level == 0 {
            return self.peek(pos.chunk);
        }
        let resident = self.lods.cache.ask(pos, self.shared.now());
        resident.or_else(|| self.uniform_lod(pos.level, ChunkBox::at(pos.chunk)))
    }

    /// The one uniform chunk that all of `area` at `level` consists of, where that is quick to tell.
    pub fn uniform_lod(&self, level: u8, area: ChunkBox) -> Option<Arc<Chunk>> {
        if level == 0 {
            return self.uniform(area);
        } else if level > MAX_LEVEL {
            return None;
        }
        self.start_using_lods();
        let is_untouched =
            self.visible.read().outer.alike(lod::magnified(level, area)) == Some(None);
        if !is_untouched || self.lod_source().supplies(self, level, area) {
            return None;
        }
        let material = self.generator.uniform_coarse(level, area)?;
        Some(Arc::new(Chunk::new(0, [Channel::uniform(material.into())])))
    }

    /// [`LodSource::revision`]. Coarse chunks' versions compare only within one revision.
    pub fn lod_revision(&self) -> u32 {
        self.lod_source().revision()
    }

    fn lod_source(&self) -> &dyn LodSource {
        &*self.shared.options.lods
    }

    fn start_using_lods(&self) {
        if !self.lods.in_use.load(SeqCst) {
            let mut round = self.lods.round.lock();
            if !self.lods.in_use.load(SeqCst) {
                // Nobody has seen a coarse chunk, so nobody needs to hear of the changes so far.
                round.skip(self);
                self.lods.in_use.store(true, SeqCst);
                // A commit since the skip has woken nobody.
                self.want_lods_refreshed();
            }
        }
    }
}

impl Lods {
    pub fn new(usage: Arc<Usage>) -> Self {
        let (in_use, round, followers) = Default::default();
        Self { cache: Cache::new(usage), in_use, round, followers }
    }
}
