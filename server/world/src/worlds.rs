//! All the worlds of one store, and what they share.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, SystemTime};

use parking_lot::{Mutex, RwLock};
use voxhold_migrations::{MIGRATIONS, Report};
use voxhold_store::{Batch, Key, SledStore, Store};
use voxhold_terrain::{Generator, UnknownGenerator};

use crate::background::Signal;
use crate::delete::{Graves, unused_number};
use crate::history::Retention;
use crate::map::Usage;
use crate::residency::Residency;
use crate::{BuiltInLods, Counters, Error, LodSource, World, WorldInfo, WorldSpec, materials};

/// The worlds of one store.
pub struct Worlds {
    pub(crate) by_name: RwLock<BTreeMap<String, Arc<World>>>,
    /// Held while a world is being created or deleted.
    pub(crate) creating: Mutex<()>,
    pub(crate) graves: Mutex<Graves>,
    pub(crate) shared: Arc<Shared>,
}

/// Finds a generator by name, version and seed, as [`voxhold_terrain::built_in`] does.
pub type GeneratorSource = dyn Fn(&str, Option<u32>, u64) -> Result<(Arc<dyn Generator>, u32), UnknownGenerator>
    + Send
    + Sync;

/// How to run the worlds.
#[derive(Clone)]
pub struct Options {
    /// The memory that all worlds' chunks may take. Chunks in use by an edit can go past it.
    pub residency_bytes: usize,
    /// How much history each world keeps.
    pub history: Retention,
    /// The time since 1970.
    pub clock: Arc<dyn Fn() -> Duration + Send + Sync>,
    /// The source of ids, epochs and default seeds.
    pub random: Arc<dyn Fn() -> u64 + Send + Sync>,
    /// The generators that worlds may name. An application adds its own here.
    pub generators: Arc<GeneratorSource>,
    /// What makes the coarse levels of detail. An application puts its own here.
    pub lods: Arc<dyn LodSource>,
}

pub(crate) struct Shared {
    pub store: Arc<dyn Store>,
    pub usage: Arc<Usage>,
    pub residency: Residency,
    pub counters: Counters,
    pub flush_wanted: Signal,
    pub upkeep_wanted: Signal,
    pub lods_wanted: Signal,
    pub catalogue: RwLock<Option<Arc<materials::Catalogue>>>,
    pub options: Options,
}

impl Worlds {
    /// Opens the worlds in a data folder, which is created if need be and locked while they live.
    pub fn open_folder(folder: &Path, options: Options) -> Result<Arc<Self>, Error> {
        Self::open(Arc::new(SledStore::open(folder)?), options)
    }

    /// Opens the worlds in `store`, migrated if need be, and recovers every edit that was acknowledged.
    pub fn open(store: Arc<dyn Store>, options: Options) -> Result<Arc<Self>, Error> {
        for Report { step, records } in MIGRATIONS.run(&*store)? {
            tracing::info!(format = step.to, records, step.summary, "upgraded the data");
        }
        if store.may_have_lost_commits() {
            start_new_epochs(&*store, &options)?;
        }
        let graves = Mutex::new(Graves::load(&*store)?);
        let (usage, counters, flush_wanted, upkeep_wanted, lods_wanted, catalogue) =
            Default::default();
        let residency = Residency::new(options.residency_bytes);
        let shared = Shared {
            store,
            usage,
            residency,
            counters,
            flush_wanted,
            upkeep_wanted,
            lods_wanted,
            catalogue,
            options,
        };
        let (by_name, creating) = Default::default();
        let worlds = Self { by_name, creating, graves, shared: Arc::new(shared) };
        for record in worlds.shared.store.records(Key::worlds()) {
            let info = WorldInfo::from_record(record?)?;
            let generators = &worlds.shared.options.generators;
            let (generator, _) =
                generators(&info.generator, Some(info.generator_version), info.seed)?;
            worlds.add(info, generator)?;
        }
        Ok(Arc::new(worlds))
    }

    /// The world with this name.
    pub fn get(&self, name: &str) -> Result<Arc<World>, Error> {
        let unknown =
            || Error::UnknownWorld(name.chars().take(2 * crate::limits::NAME_BYTES).collect());
        self.by_name.read().get(name).cloned().ok_or_else(unknown)
    }

    /// Every world, in order of name.
    pub fn list(&self) -> Vec<Arc<World>> {
        self.by_name.read().values().cloned().collect()
    }

    /// Durably creates a world, with the built-in materials.
    pub fn create(&self, spec: WorldSpec) -> Result<Arc<World>, Error> {
        let channels = spec.checked_channels()?;
        let Options { random, generators, .. } = &self.shared.options;
        let seed = spec.seed.unwrap_or_else(|| random());
        let (generator, generator_version) = generators(&spec.generator, None, seed)?;

        let _creating = self.creating.lock();
        if self.get(&spec.name).is_ok() {
            return Err(Error::WorldExists(spec.name));
        }
        let number = unused_number(&*self.shared.store)?;
        let (name, id, epoch) = (spec.name, random(), random());
        let info = WorldInfo {
            name,
            id,
            epoch,
            generator: spec.generator,
            generator_version,
            seed,
            channels,
            bounds: spec.bounds,
            number,
        };
        let mut batch = Batch::default();
        batch.put(Key::world(number), &info.to_record());
        let built_in = voxhold_terrain::materials();
        crate::layout::put(&mut batch, number, spec.layout, built_in.len());
        let built_in =
            built_in.iter().map(|material| (&*material.name, material.color, material.class));
        materials::put(&mut batch, number, 0, built_in);
        self.shared.store.writable()?;
        self.shared.store.commit(&batch)?;
        self.add(info, generator)
    }

    /// One round of upkeep: recovery after a failed write, checkpoints that are due, the residency
    /// budget, expired retry ids, old history and deleted worlds.
    /// [`Background`](crate::Background) calls it as needed.
    pub fn maintain(&self) -> Result<(), Error> {
        self.shared.store.recover()?;
        self.shared.cool();
        // First, so that no other world's trouble holds back a group whose flush failed.
        self.list().iter().for_each(|world| world.flush());
        for world in self.list() {
            if world.visible.read().journal.is_due(self.shared.now()) {
                world.checkpoint()?;
            }
            world.save_lods_if_due();
            world.expire_retries()?;
            world.trim_history()?;
        }
        self.erase_deleted()?;
        self.shared.trim()
    }

    /// Flushes and checkpoints every world, so that the next start has nothing to replay.
    pub fn checkpoint(&self) -> Result<(), Error> {
        self.list().iter().try_for_each(|world| {
            world.flush();
            world.save_lods();
            world.checkpoint()
        })
    }

    /// The store that holds the worlds.
    pub fn store(&self) -> &Arc<dyn Store> {
        &self.shared.store
    }

    /// Running totals.
    pub fn counters(&self) -> &Counters {
        &self.shared.counters
    }

    /// The memory that chunks take now.
    pub fn resident_bytes(&self) -> usize {
        self.shared.usage.bytes.load(Relaxed)
    }

    /// The memory that chunks may take.
    pub fn residency_bytes(&self) -> usize {
        self.shared.residency.budget_bytes.load(Relaxed)
    }

    fn add(&self, info: WorldInfo, generator: Arc<dyn Generator>) -> Result<Arc<World>, Error> {
        let world = Arc::new(World::open(self.shared.clone(), info, generator)?);
        self.shared.residency.members.write().push(Arc::downgrade(&world));
        self.by_name.write().insert(world.info.name.clone(), world.clone());
        Ok(world)
    }
}

/// Version numbers are about to be used again, so nothing that was cached under them may be trusted.
fn start_new_epochs(store: &dyn Store, options: &Options) -> Result<(), Error> {
    tracing::warn!(
        "the store has no watermark and may have lost edits, so every world starts a new epoch"
    );
    let mut batch = Batch::default();
    for record in store.records(Key::worlds()) {
        let record = voxhold_store::records::World { epoch: (options.random)(), ..record? };
        batch.put(Key::world(record.number), &record);
    }
    Ok(store.commit(&batch)?)
}

impl Shared {
    pub fn now(&self) -> Duration {
        (self.options.clock)()
    }
}

impl Default for Options {
    fn default() -> Self {
        Self {
            residency_bytes: 512 << 20,
            history: Retention::default(),
            clock: Arc::new(|| SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()),
            random: Arc::new(|| getrandom::u64().expect("the system has a source of randomness")),
            generators: Arc::new(voxhold_terrain::built_in),
            lods: Arc::new(BuiltInLods),
        }
    }
}
