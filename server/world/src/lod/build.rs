//! Brings one coarse chunk up to date, and its edited descendants with it.
//!
//! It starts from the copy in memory, the stored one or the generator's, and redoes only the octants
//! that changed after that. Locks are taken from parent to child, so they can't form a cycle.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use voxhold_store::{Batch, Key, records};
use voxhold_terrain::GenerateError;
use voxhold_voxel::lod::{LodPos, Octant};
use voxhold_voxel::{Channel, Chunk, ChunkBox, Dense, Form, codec};

use super::cache::Built;
use crate::{Error, World, parallel_map};

/// Chunks in one write to the store, which a flush may have to wait for.
const SAVE_SLICE: usize = 256;
/// Fewer than a slice are written after this long, so that a busy chunk isn't written at each change.
const SAVE_AFTER: Duration = Duration::from_secs(10);
/// From this level up, a chunk may have enough under it to share between threads.
const SHARED_LEVEL: u8 = 3;

/// Whether a build may spread over the cores.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Threads {
    One,
    All,
}

impl World {
    /// The chunk at `pos`, which is above level 0, with every commit so far.
    pub(super) fn current_lod(&self, pos: LodPos, threads: Threads) -> Result<Built, Error> {
        self.shared.make_room();
        let cache = &self.lods.cache;
        let pin = cache.pin(pos);
        let _building = pin.lock();
        // Read first, so that whatever is published from here on counts as not included.
        let version = self.newest_under(pos);
        let resident = cache.latest(pos);
        let base = match &resident {
            Some(built) if built.chunk.version == version => return Ok(built.clone()),
            Some(built) => Some(built.chunk.clone()),
            None => self.stored_lod(pos, version)?,
        };
        let is_stored = base.as_ref().is_some_and(|base| base.version == version);
        let changed =
            if is_stored { None } else { self.rebuild(pos, base.as_deref(), version, threads)? };
        let same_since = resident.filter(|_| changed.is_none()).map_or(version, |it| it.same_since);
        let block = changed.or_else(|| Some(base?.channels()[0].clone()));
        let chunk = Arc::new(Chunk::new(version, block));
        let built = Built { chunk: chunk.clone(), same_since };
        cache.keep(pos, built.clone());
        if version > 0
            && !is_stored
            && cache.mark_unsaved(pos, chunk, self.shared.now()) >= SAVE_SLICE
        {
            self.save_lods();
        }
        Ok(built)
    }

    pub(super) fn newest_under(&self, pos: LodPos) -> u64 {
        self.visible.read().marks.lock().newest(pos)
    }

    /// Writes the coarse chunks that have waited long enough.
    pub(crate) fn save_lods_if_due(&self) {
        let since = self.lods.cache.unsaved_since();
        if since.is_some_and(|since| self.shared.now().abs_diff(since) >= SAVE_AFTER) {
            self.save_lods();
        }
    }

    /// Writes the unsaved coarse chunks. Those that the store can't take are built again when needed.
    pub(crate) fn save_lods(&self) {
        let (mut batch, revision) = (Batch::default(), self.lod_revision());
        for (pos, chunk) in self.lods.cache.take_unsaved() {
            let packet = chunk.channels()[0].packet().into_owned().into();
            batch
                .put(self.lod_key(pos), &records::Lod { version: chunk.version, revision, packet });
        }
        let store = &self.shared.store;
        if !batch.is_empty()
            && let Err(error) = store.writable().and_then(|()| store.commit(&batch))
        {
            tracing::debug!(world = self.info.name, %error, "coarse chunks weren't saved");
        }
    }

    /// The voxels at `version`, unless they are those of `base`.
    fn rebuild(
        &self,
        pos: LodPos,
        base: Option<&Chunk>,
        version: u64,
        threads: Threads,
    ) -> Result<Option<Channel>, Error> {
        let source = self.lod_source();
        if source.supplies(self, pos.level, ChunkBox::at(pos.chunk))
            && let Some(voxels) = source.supply(self, pos).map_err(failed(pos))?
        {
            let unknown = voxels.palette().iter().find(|&&id| id >= self.material_count().into());
            return unknown
                .map_or(Ok(Some(packed(&voxels))), |&id| Err(Error::UnknownMaterialId(id)));
        }
        if version == 0 {
            return Ok(Some(packed(&self.generate_lod(pos)?)));
        }
        // A stored copy that doesn't decode is as good as none.
        let old = base.and_then(|base| Some((base.version, base.channels()[0].to_dense().ok()?)));
        let since = old.as_ref().map_or(0, |(version, _)| *version);
        let octants = self.changed_octants(pos, since, threads)?;
        if octants.is_empty() && old.is_some() {
            return Ok(None);
        }
        let generated = self.generate_lod(pos)?;
        let mut is_changed = old.is_none();
        let mut voxels = old.map_or_else(|| generated.clone(), |(_, voxels)| voxels);
        for (child, edited) in octants {
            let unedited = source.downsample(self, child.level, &self.generate_lod(child)?);
            let mut octant = Octant::read(&generated, child.octant());
            octant.carry_over(&unedited, &edited);
            is_changed |= octant.write(&mut voxels, child.octant());
        }
        Ok(is_changed.then(|| packed(&voxels)))
    }

    /// The children of `pos` whose voxels changed after `since`, downsampled.
    fn changed_octants(
        &self,
        pos: LodPos,
        since: u64,
        threads: Threads,
    ) -> Result<Vec<(LodPos, Octant)>, Error> {
        let stale = |pos: LodPos| {
            let children = pos.children().into_iter();
            children.filter(move |&child| child.level == 0 || self.newest_under(child) > since)
        };
        if threads == Threads::All && pos.level >= SHARED_LEVEL {
            // Go down until there are enough pieces of work for every core.
            let mut pieces = vec![pos];
            while (1..64).contains(&pieces.len()) && pieces[0].level > 1 {
                pieces = pieces.into_iter().flat_map(stale).collect();
            }
            parallel_map(&pieces, |&piece| self.current_lod(piece, Threads::One).map(drop))?;
        }
        let mut octants = Vec::new();
        for child in stale(pos) {
            match self.voxels_if_changed(child, since) {
                Ok(None) => {}
                Ok(Some(voxels)) => {
                    self.shared.counters.chunks_downsampled.fetch_add(1, Relaxed);
                    octants.push((child, self.lod_source().downsample(self, child.level, &voxels)));
                }
                // One damaged chunk mustn't take the horizon with it.
                Err(error @ Error::Corrupt { .. }) => {
                    tracing::warn!(world = self.info.name, %error, "left out of the coarse levels");
                }
                Err(error) => return Err(error),
            }
        }
        Ok(octants)
    }

    pub(super) fn voxels_if_changed(
        &self,
        pos: LodPos,
        since: u64,
    ) -> Result<Option<Dense>, Error> {
        let (chunk, changed_at) = if pos.level > 0 {
            let Built { chunk, same_since } = self.current_lod(pos, Threads::One)?;
            (chunk, same_since)
        } else if self.visible.read().outer.alike(ChunkBox::at(pos.chunk)) == Some(None) {
            return Ok(None);
        } else {
            // Like any long scan, this leaves in memory only what it found there.
            let slot = self.map.pin(pos.chunk);
            let was_resident = slot.published().is_some();
            let chunk = self.fill_slot(pos.chunk, &slot, Form::Dense)?;
            drop(slot);
            if !was_resident {
                self.map.evict(pos.chunk);
            }
            let version = chunk.version;
            (chunk, version)
        };
        let voxels = (changed_at > since).then(|| chunk.channels()[0].to_dense());
        voxels.transpose().map_err(Error::in_chunk(pos.chunk))
    }

    /// The stored copy, unless it is missing, damaged or made by another source.
    fn stored_lod(&self, pos: LodPos, newest: u64) -> Result<Option<Arc<Chunk>>, Error> {
        let record =
            if newest == 0 { Ok(None) } else { self.shared.store.read(&self.lod_key(pos)) };
        match record {
            Ok(Some(records::Lod { version, revision, packet }))
                if revision == self.lod_revision() && version <= newest =>
            {
                Ok(Some(Arc::new(Chunk::new(version, [Channel::from_packet(packet.into_vec())]))))
            }
            Ok(_) | Err(voxhold_store::Error::Corrupt(_)) => Ok(None),
            Err(error) => Err(error.into()),
        }
    }

    pub(super) fn generate_lod(&self, pos: LodPos) -> Result<Dense, Error> {
        if let Some(material) = self.generator.uniform_coarse(pos.level, ChunkBox::at(pos.chunk)) {
            return Ok(Dense::uniform(material.into()));
        }
        self.shared.counters.chunks_generated.fetch_add(1, Relaxed);
        self.generator.generate_coarse(pos.level, pos.chunk).map_err(failed(pos))
    }

    fn lod_key(&self, pos: LodPos) -> Key {
        Key::lod(self.info.number, pos.level, pos.chunk.into())
    }
}

fn packed(voxels: &Dense) -> Channel {
    Channel::from_packet(codec::encode(voxels))
}

fn failed(pos: LodPos) -> impl Fn(GenerateError) -> Error {
    move |GenerateError(cause)| Error::Generation {
        chunk: pos.chunk,
        cause: format!("{cause} (at level {})", pos.level),
    }
}
