//! Opens a stored world: reads its tables, then replays the journal over the chunk records.

use std::sync::Arc;

use parking_lot::RwLock;
use voxhold_store::{Batch, Key, Table, records};
use voxhold_terrain::Generator;
use voxhold_voxel::{Chunk, ChunkPos, Delta, Form};

use crate::lod::{Lods, Marks};
use crate::map::ChunkMap;
use crate::materials::Materials;
use crate::outer::Outer;
use crate::regions::Regions;
use crate::world::Visible;
use crate::worlds::Shared;
use crate::{Error, World, WorldInfo, parallel_map};

impl World {
    pub(crate) fn open(
        shared: Arc<Shared>,
        info: WorldInfo,
        generator: Arc<dyn Generator>,
    ) -> Result<Self, Error> {
        let store = &*shared.store;
        let progress: Option<records::Progress> = store.read(&Key::progress(info.number))?;
        let visible = Visible {
            version: progress.unwrap_or_default().version,
            outer: Outer::load(store, &info)?,
            marks: Marks::load(store, info.number)?.into(),
            journal: Default::default(),
            readers: Default::default(),
        };
        let mut world = Self {
            layout: store.read(&Key::layout(info.number))?.unwrap_or_default(),
            sparse: None,
            rules: Default::default(),
            materials: Materials::load(store, info.number)?,
            regions: Regions::load(store, info.number)?,
            map: ChunkMap::new(shared.usage.clone()),
            lods: Lods::new(shared.usage.clone()),
            visible: RwLock::new(visible),
            committer: Default::default(),
            unreserved: Default::default(),
            flusher: Default::default(),
            followers: Default::default(),
            checkpointing: Default::default(),
            spawn: Default::default(),
            history: Default::default(),
            life: Default::default(),
            generator,
            info,
            shared,
        };
        world.load_sparse()?;
        world.replay_journal()?;
        world.load_history()?;
        world.committer.lock().resume(world.version());
        Ok(world)
    }

    /// Replays a chunk at a time, so that each is unpacked once however many commits changed it.
    fn replay_journal(&self) -> Result<(), Error> {
        let mut changes = Vec::new();
        for entry in self.shared.store.entries(Key::table(self.info.number, Table::Journal)) {
            let entry = entry?;
            let record: records::Journal = entry.parse()?;
            let mut visible = self.visible.write();
            visible.version = record.version;
            visible.journal.push(record.version, entry.bytes.len(), self.shared.now());
            changes.extend(record.changes);
        }
        changes.sort_by_key(|change| change.chunk);
        let chunks: Vec<_> = changes.chunk_by(|a, b| a.chunk == b.chunk).collect();
        parallel_map(&chunks, |changes| match self.replay(changes) {
            Err(error @ Error::Corrupt { .. }) => self.set_aside(changes, &error),
            other => other,
        })?;
        Ok(())
    }

    /// Applies those of one chunk's `changes` that its record doesn't have.
    fn replay(&self, changes: &[records::Change]) -> Result<(), Error> {
        let pos = ChunkPos::from(changes[0].chunk);
        let slot = self.map.pin(pos);
        let saved = self.fill_slot(pos, &slot, Form::Packet)?;
        let mut chunk = Chunk::clone(&saved).shrunk();
        for change in changes.iter().filter(|change| change.version > saved.version) {
            let key = || Key::journal(self.info.number, change.version);
            let corrupt = || voxhold_store::Error::Corrupt(key());
            let delta = Delta::from_bytes(&change.delta).ok_or_else(corrupt)?;
            delta.iter().try_for_each(|effect| chunk.apply(effect)).map_err(|_| corrupt())?;
            chunk.version = change.version;
        }
        if chunk.version > saved.version {
            let chunk = Arc::new(chunk.shrunk());
            self.visible.write().replace(pos, &slot, chunk);
        }
        Ok(())
    }

    /// Keeps the changes to a damaged chunk beside its record, as the journal won't keep them.
    fn set_aside(&self, changes: &[records::Change], error: &Error) -> Result<(), Error> {
        tracing::error!(world = self.info.name, %error, "edits to a damaged chunk were set aside");
        let mut batch = Batch::default();
        for change in changes {
            batch.put(Key::orphan(self.info.number, change.chunk, change.version), change);
        }
        Ok(self.shared.store.commit(&batch)?)
    }
}
