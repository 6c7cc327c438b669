//! Brings a store of an older format up to date, one [`Step`] at a time.
//!
//! Every record's envelope names its format, so a step that was stopped finds its own place again:
//! it rewrites the records that are still in the format before. The store's marker moves first, so
//! that an older release never opens a store that is half upgraded.
//!
//! ```
//! use voxhold_migrations::MIGRATIONS;
//!
//! let store = voxhold_store::MemoryStore::default();
//! assert!(MIGRATIONS.run(&store)?.is_empty());
//! # Ok::<(), voxhold_migrations::Error>(())
//! ```

use voxhold_store::{Batch, Entry, FORMAT_VERSION, Key, Store};

/// The steps from every released format to this release's.
pub const MIGRATIONS: Migrations<'static> = Migrations { target: FORMAT_VERSION, steps: &[] };

/// The marker's record while the step to its format is under way. Otherwise it is empty.
const UNDER_WAY: &[u8] = &[1];
const BATCH_BYTES: usize = 1 << 20;
const BATCH_RECORDS: u64 = 1024;

/// A format, and the way to it.
#[derive(Clone, Copy, Debug)]
pub struct Migrations<'a> {
    /// The format to reach.
    pub target: u8,
    /// The step to each format, oldest first.
    pub steps: &'a [Step],
}

/// The way to one format from the one before.
#[derive(Clone, Copy, Debug)]
pub struct Step {
    /// The format that it leads to.
    pub to: u8,
    /// What changes, for operators.
    pub summary: &'static str,
    /// What becomes of one record. It sees no other, so that it works on a backup's records too.
    pub upgrade: fn(&Key, &[u8]) -> Result<Records, String>,
}

/// Keys, each with a record's bytes and no envelope. A new key must not be in use.
pub type Records = Vec<(Key, Vec<u8>)>;

/// What a step did, or would do.
#[derive(Clone, Copy, Debug)]
pub struct Report {
    /// The step.
    pub step: Step,
    /// The records that it rewrites.
    pub records: u64,
}

/// Why a migration stopped. Running it again carries on from there.
#[derive(Clone, Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each message says what its variant and fields are")]
pub enum Error {
    #[error("the data is in format {0}, which this release has no step from")]
    NoStep(u8),
    #[error("the record of {key} can't be brought to format {to}: {cause}")]
    Record { key: Key, to: u8, cause: String },
    #[error(transparent)]
    Store(#[from] voxhold_store::Error),
}

impl Migrations<'_> {
    /// The steps that `store` has yet to finish.
    pub fn pending(&self, store: &dyn Store) -> Result<Vec<Step>, Error> {
        let key = Key::format();
        let Some(bytes) = store.get(&key)? else { return Ok(Vec::new()) };
        let marker = Entry { key, bytes };
        match marker.contents()? {
            (format, _) if format > self.target => {
                Err(voxhold_store::Error::NewerFormat(format).into())
            }
            (format, UNDER_WAY) => self.steps_from(format.saturating_sub(1)),
            (format, _) => self.steps_from(format),
        }
    }

    /// Takes every pending step. Nothing else may use the store meanwhile.
    pub fn run(&self, store: &dyn Store) -> Result<Vec<Report>, Error> {
        self.pending(store)?.into_iter().map(|step| step.take(store)).collect()
    }

    /// Puts every record through the pending steps, and writes nothing.
    pub fn dry_run(&self, store: &dyn Store) -> Result<Vec<Report>, Error> {
        let steps = self.pending(store)?.into_iter();
        let mut reports: Vec<Report> = steps.map(|step| Report { step, records: 0 }).collect();
        if reports.is_empty() {
            return Ok(reports);
        }
        for entry in store.entries(Key::all()) {
            let mut entries = vec![entry?];
            for Report { step, records } in &mut reports {
                *records +=
                    entries.iter().filter(|entry| step.input(entry).is_some()).count() as u64;
                entries = step.apply_to_all(entries)?;
            }
        }
        Ok(reports)
    }

    /// What becomes of an entry of a backup in `format`. A damaged one is left as it is.
    pub fn upgrade(&self, format: u8, entry: Entry) -> Result<Vec<Entry>, Error> {
        let steps = self.steps_from(format)?;
        steps.iter().try_fold(vec![entry], |entries, step| step.apply_to_all(entries))
    }

    fn steps_from(&self, format: u8) -> Result<Vec<Step>, Error> {
        let step = |from: u8| self.steps.iter().find(|step| step.to == from + 1).copied();
        (format..self.target).map(|from| step(from).ok_or(Error::NoStep(from))).collect()
    }
}

impl Step {
    fn take(self, store: &dyn Store) -> Result<Report, Error> {
        let mark = |state: &[u8]| Entry::wrap(Key::format(), self.to, state);
        let (mut batch, mut records) = (Batch::default(), 0);
        batch.put_entry(mark(UNDER_WAY));
        for entry in store.entries(Key::all()) {
            let entry = entry?;
            let Some(upgraded) = self.apply(&entry)? else { continue };
            batch.delete(entry.key.clone());
            for new in upgraded {
                if new.key != entry.key && store.get(&new.key)?.is_some() {
                    let cause = format!("its new place, {}, is taken", new.key);
                    return Err(Error::Record { key: entry.key, to: self.to, cause });
                }
                batch.put_entry(new);
            }
            records += 1;
            if batch.bytes() >= BATCH_BYTES || records % BATCH_RECORDS == 0 {
                store.writable()?;
                store.commit(&std::mem::take(&mut batch))?;
            }
        }
        batch.put_entry(mark(&[]));
        store.commit(&batch)?;
        Ok(Report { step: self, records })
    }

    /// The record in `entry`, if it is sound and in the format that this step starts from.
    fn input<'a>(&self, entry: &'a Entry) -> Option<&'a [u8]> {
        let (format, record) = entry.contents().ok()?;
        (self.to.checked_sub(1) == Some(format) && entry.key != Key::format()).then_some(record)
    }

    fn apply(&self, entry: &Entry) -> Result<Option<Vec<Entry>>, Error> {
        let Some(record) = self.input(entry) else { return Ok(None) };
        let failed = |cause| Error::Record { key: entry.key.clone(), to: self.to, cause };
        let records = (self.upgrade)(&entry.key, record).map_err(failed)?.into_iter();
        Ok(Some(records.map(|(key, record)| Entry::wrap(key, self.to, &record)).collect()))
    }

    fn apply_to_all(&self, entries: Vec<Entry>) -> Result<Vec<Entry>, Error> {
        entries.into_iter().try_fold(Vec::new(), |mut all, entry| {
            all.extend(self.apply(&entry)?.unwrap_or_else(|| vec![entry]));
            Ok(all)
        })
    }
}
