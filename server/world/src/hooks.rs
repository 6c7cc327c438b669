//! What an application adds to a world: rules that edits must pass, and records of its own that are
//! written in the same commit as an edit.

use std::sync::Arc;

use parking_lot::RwLock;
use voxhold_store::{Batch, Key, WorldNumber, records::ByteBuf};

use crate::error::Limit;
use crate::{Edit, Error, World, limits};

const fn record_limit(unit: &'static str, limit: usize) -> Limit {
    Limit { subject: "the record", unit, limit: limit as u64, advice: "Split it into several" }
}

const KEY: Limit = record_limit("bytes in its key", limits::RECORD_KEY_BYTES);
const VALUE: Limit = record_limit("bytes", limits::RECORD_BYTES);

/// How an edit reached the world.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// Through [`World::edit`] or [`World::submit`], as every client's and every import's does.
    Request,
    /// Through [`World::stage`].
    Application,
    /// It adds voxels to a sparse world, or removes them.
    Reshape,
}

/// Changes to an application's records, which a world keeps on named shelves.
#[derive(Clone, Debug, Default)]
pub struct Records(Vec<(&'static str, Vec<u8>, Option<ByteBuf>)>);

/// Keeps a rule in force until it is dropped.
#[must_use = "dropping it lifts the rule"]
pub struct Ruling(std::sync::Weak<Rules>, Arc<Rule>);

type Rule = dyn Fn(&Edit, Origin) -> Result<(), Error> + Send + Sync;

#[derive(Default)]
pub(crate) struct Rules(RwLock<Vec<Arc<Rule>>>);

impl World {
    /// Has `rule` judge every later edit, after the limits and before any voxel is read. Its error,
    /// usually [`Error::Refused`], refuses the edit whole.
    ///
    /// It runs on the editing thread. It may read the world, but not edit it or change its rules.
    pub fn add_rule(
        &self,
        rule: impl Fn(&Edit, Origin) -> Result<(), Error> + Send + Sync + 'static,
    ) -> Ruling {
        let rule: Arc<Rule> = Arc::new(rule);
        self.rules.0.write().push(rule.clone());
        Ruling(Arc::downgrade(&self.rules), rule)
    }

    /// Each key and value on a shelf, in order of key. It is meant for loading them at a start.
    pub fn shelf(&self, shelf: &str) -> impl Iterator<Item = Result<(Vec<u8>, Vec<u8>), Error>> {
        let keys = Key::shelf(self.info.number, shelf);
        let prefix = keys.start.as_bytes().len();
        self.shared.store.entries(keys).map(move |entry| {
            let entry = entry?;
            Ok((entry.key.as_bytes()[prefix..].to_vec(), entry.parse::<ByteBuf>()?.into_vec()))
        })
    }

    /// One record, as of the last flush.
    pub fn record(&self, shelf: &str, key: &[u8]) -> Result<Option<Vec<u8>>, Error> {
        let found = self.shared.store.read(&Key::shelved(self.info.number, shelf, key))?;
        Ok(found.map(ByteBuf::into_vec))
    }
}

impl Rules {
    pub fn check(&self, edit: &Edit, origin: Origin) -> Result<(), Error> {
        self.0.read().iter().try_for_each(|rule| rule(edit, origin))
    }
}

impl Drop for Ruling {
    fn drop(&mut self) {
        if let Some(rules) = self.0.upgrade() {
            rules.0.write().retain(|rule| !Arc::ptr_eq(rule, &self.1));
        }
    }
}

impl Records {
    /// Writes `value` under `key`. A shelf is named as a world is.
    pub fn put(&mut self, shelf: &'static str, key: impl Into<Vec<u8>>, value: impl Into<Vec<u8>>) {
        self.0.push((shelf, key.into(), Some(value.into().into())));
    }

    /// Removes whatever is under `key`.
    pub fn delete(&mut self, shelf: &'static str, key: impl Into<Vec<u8>>) {
        self.0.push((shelf, key.into(), None));
    }

    /// Whether there is nothing to write.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn check(&self) -> Result<(), Error> {
        self.0.iter().try_for_each(|(shelf, key, value)| {
            crate::info::check_name("shelf", shelf)?;
            KEY.check(key.len())?;
            VALUE.check(value.as_ref().map_or(0, |value| value.len()))
        })
    }

    pub(crate) fn write(self, world: WorldNumber, batch: &mut Batch) {
        for (shelf, key, value) in self.0 {
            let key = Key::shelved(world, shelf, &key);
            match value {
                Some(value) => batch.put(key, &value),
                None => batch.delete(key),
            }
        }
    }
}
