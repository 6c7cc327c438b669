//! Deletes worlds, and hands out the numbers of new ones.
//!
//! One commit swaps a world's definition for a tombstone. Upkeep then erases its records, again
//! after a restart if need be. The highest tombstone always stays, so no number is used twice.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use voxhold_store::{Batch, Key, SERVER, Store, Table, WorldNumber, records};

use crate::{Error, World, Worlds};

/// Commits of erasing in one round of upkeep, which has other work to get back to.
const ERASE_ROUNDS: usize = 64;

/// Whether a world has been deleted, and who wants to know.
#[derive(Default)]
pub(crate) struct Life {
    deleted: AtomicBool,
    watchers: Mutex<Vec<Box<dyn FnOnce() + Send>>>,
}

/// The deleted worlds that may still have records.
pub(crate) struct Graves(Vec<Grave>);

struct Grave {
    number: WorldNumber,
    /// What is yet to be erased.
    keys: Range<Key>,
    /// Whoever still holds the world may yet write a record, so it is erased again after them.
    held: Option<Weak<World>>,
}

impl Worlds {
    /// Durably deletes a world. Its name is free at once, and upkeep erases its records.
    ///
    /// Whoever still holds the world gets [`Error::UnknownWorld`] for every edit.
    pub fn delete(&self, name: &str) -> Result<(), Error> {
        let _creating = self.creating.lock();
        let world = self.get(name)?;
        let number = world.info.number;
        let mut batch = Batch::default();
        bury(&mut batch, number);
        self.shared.store.commit(&batch)?;

        world.life.deleted.store(true, SeqCst);
        self.by_name.write().remove(name);
        let gone = Arc::downgrade(&world);
        self.shared.residency.members.write().retain(|member| !member.ptr_eq(&gone));
        world.flush();
        let watchers = std::mem::take(&mut *world.life.watchers.lock());
        watchers.into_iter().for_each(|tell| tell());
        self.graves.lock().0.push(Grave { number, keys: Key::within(number), held: Some(gone) });
        self.shared.upkeep_wanted.raise();
        Ok(())
    }

    /// Erases some of the deleted worlds' records, and asks for more upkeep if any are left.
    pub(crate) fn erase_deleted(&self) -> Result<(), Error> {
        let (store, mut graves) = (&self.shared.store, self.graves.lock());
        for grave in &mut graves.0 {
            if grave.held.take_if(|world| world.strong_count() == 0).is_some() {
                grave.keys = Key::within(grave.number);
            }
            for _ in 0..ERASE_ROUNDS {
                let mut keys = grave.keys.clone();
                if keys.is_empty() || !store.erase_some(&mut keys)? {
                    keys.start = keys.end.clone();
                }
                grave.keys = keys;
            }
            if !grave.keys.is_empty() {
                self.shared.upkeep_wanted.raise();
                return Ok(());
            }
            if grave.held.is_none() && grave.number + 1 < unused_number(&**store)? {
                let mut batch = Batch::default();
                batch.delete(Key::tombstone(grave.number));
                store.commit(&batch)?;
            }
        }
        graves.0.retain(|grave| grave.held.is_some());
        Ok(())
    }
}

impl World {
    /// Calls `tell` once this world is deleted, or now if it already is.
    pub fn when_deleted(&self, tell: impl FnOnce() + Send + 'static) {
        let mut watchers = self.life.watchers.lock();
        if self.check_alive().is_ok() {
            return watchers.push(Box::new(tell));
        }
        drop(watchers);
        tell();
    }

    /// Fails once this world is deleted.
    pub fn check_alive(&self) -> Result<(), Error> {
        match self.life.deleted.load(SeqCst) {
            true => Err(Error::UnknownWorld(self.info.name.clone())),
            false => Ok(()),
        }
    }
}

impl Graves {
    pub fn load(store: &dyn Store) -> Result<Self, Error> {
        let grave = |number| Grave { number, keys: Key::within(number), held: None };
        Ok(Self(buried(store)?.into_iter().map(grave).collect()))
    }
}

/// Adds the changes after which the records under `number` belong to no world.
pub(crate) fn bury(batch: &mut Batch, number: WorldNumber) {
    batch.delete(Key::world(number));
    batch.put(Key::tombstone(number), &());
}

/// The numbers that have a tombstone, in rising order.
pub(crate) fn buried(store: &dyn Store) -> Result<Vec<WorldNumber>, voxhold_store::Error> {
    // The key says it all, so a damaged tombstone still does its job.
    let number =
        |key: Key| key.as_bytes().last_chunk().map(|last| WorldNumber::from_be_bytes(*last));
    let tombstones = store.entries(Key::table(SERVER, Table::Tombstones));
    tombstones.filter_map(|entry| entry.map(|entry| number(entry.key)).transpose()).collect()
}

/// A number above every one that a world has or had.
pub(crate) fn unused_number(store: &dyn Store) -> Result<WorldNumber, voxhold_store::Error> {
    let highest = buried(store)?.pop().unwrap_or(SERVER);
    let mut worlds = store.records::<records::World>(Key::worlds());
    worlds.try_fold(highest + 1, |unused, world| Ok(unused.max(world?.number + 1)))
}
