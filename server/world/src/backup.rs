//! Backs a store up as of one moment, and restores worlds from such a backup.
//!
//! A backup is every record of the store, whatever its table. Any moment between two of the store's
//! commits is one that recovery can start from, so the worlds take no part.
//!
//! A restore writes under new world numbers that carry tombstones. Its last commit swaps those for
//! the worlds' definitions, so until then the store's own worlds are untouched.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Read, Write};
use std::time::Duration;

use voxhold_migrations::MIGRATIONS;
pub use voxhold_store::backup::ReadError;
use voxhold_store::backup::{Reader, Writer};
use voxhold_store::{
    Batch, Entry, FORMAT_VERSION, Key, SERVER, Store, Table, WorldNumber, records,
};

use crate::check::is_vital;
use crate::delete::{buried, bury, unused_number};
use crate::info::check_name;
use crate::{Error, Options, Progress};

/// A restore commits at this size or at [`BATCH_RECORDS`].
const BATCH_BYTES: usize = 2 << 20;
const BATCH_RECORDS: usize = 4096;

/// What a sound backup holds.
#[derive(Clone, Debug, Default)]
pub struct Contents {
    /// When it was taken, since 1970.
    pub time: Duration,
    /// The size of the file.
    pub bytes: u64,
    /// How many records it has.
    pub records: u64,
    /// How many of them were already damaged in the store.
    pub damaged: u64,
    /// Its worlds, in order of name.
    pub worlds: Vec<SavedWorld>,
    /// One damaged record that it can't do without, for each world number that has any.
    fatal: BTreeMap<WorldNumber, Key>,
    checksum: u64,
}

/// One world of a backup.
#[derive(Clone, Debug)]
pub struct SavedWorld {
    /// What users call it.
    pub name: String,
    /// Its last commit.
    pub version: u64,
    record: records::World,
}

/// What to restore.
#[derive(Clone, Debug, Default)]
pub struct Choice {
    /// The one world to restore. By default all are, with the records that belong to none.
    pub world: Option<String>,
    /// Another name for that world.
    pub rename: Option<String>,
    /// Whether the store's worlds of the same names may be replaced.
    pub overwrite: bool,
}

/// Why a backup or a restore stopped. The store's worlds are as they were.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each message says what its variant and fields are")]
pub enum BackupError {
    #[error(transparent)]
    Read(#[from] ReadError),
    #[error("{0}")]
    Write(#[from] io::Error),
    #[error("it has no world named {name:?}, only {}", .held.join(", "))]
    NoSuchWorld { name: String, held: Vec<String> },
    #[error("the record of {0} was already damaged when it was taken, and can't be done without")]
    Unusable(Key),
    #[error("it changed while it was being read")]
    Changed,
    #[error(transparent)]
    World(#[from] Error),
}

/// Writes a backup of `store`, taken at `now`, while edits go on. Progress is in bytes.
pub fn write(
    store: &dyn Store,
    now: Duration,
    out: impl Write,
    progress: &Progress,
) -> Result<(), BackupError> {
    let steps = MIGRATIONS.pending(store).map_err(Error::from)?;
    let oldest_format = steps.first().map_or(FORMAT_VERSION, |step| step.to - 1);
    let entries = store.snapshot()?;
    let mut writer = Writer::new(out, oldest_format, now.as_millis() as u64)?;
    for entry in entries {
        let entry = entry?;
        writer.add(&entry)?;
        progress.advance(entry.bytes.len() as u64)?;
    }
    Ok(writer.finish().map(drop)?)
}

/// Reads a backup to its end, and checks every byte. Progress is in bytes.
pub fn verify(input: impl Read, progress: &Progress) -> Result<Contents, BackupError> {
    let mut contents = Contents::default();
    let mut versions = BTreeMap::<WorldNumber, u64>::new();
    let reader = each_entry(input, progress, |entry| {
        let (key, number) = (&entry.key, entry.key.number());
        contents.records += 1;
        let mut version = key.version_in(Table::Journal);
        if entry.contents().is_err() {
            contents.damaged += 1;
            contents.fatal.extend(is_vital(key).then(|| (number, key.clone())));
        } else if key.is_in(Table::Worlds) {
            let record: records::World = entry.parse()?;
            contents.worlds.push(SavedWorld { name: record.name.clone(), version: 0, record });
        } else if key.is_in(Table::Progress) {
            version = Some(entry.parse::<records::Progress>()?.version);
        }
        let newest = versions.entry(number).or_default();
        *newest = version.unwrap_or(0).max(*newest);
        Ok(())
    })?;
    contents.worlds.sort_by(|a, b| a.name.cmp(&b.name));
    for world in &mut contents.worlds {
        world.version = versions.get(&world.record.number).copied().unwrap_or(0);
    }
    let (time, bytes) = (Duration::from_millis(reader.time_ms), reader.offset());
    Ok(Contents { time, bytes, checksum: reader.checksum(), ..contents })
}

impl Contents {
    /// The worlds that `choice` means, under the names that they would get.
    pub fn choose(
        &self,
        choice: &Choice,
        options: &Options,
    ) -> Result<Vec<SavedWorld>, BackupError> {
        let mut worlds = self.worlds.clone();
        if let Some(name) = &choice.world {
            worlds.retain(|world| world.name == *name);
            let held = self.worlds.iter().map(|world| world.name.clone()).collect();
            let unknown = BackupError::NoSuchWorld { name: name.clone(), held };
            worlds.first_mut().ok_or(unknown)?.name =
                choice.rename.as_ref().unwrap_or(name).clone();
        }
        let numbers = worlds.iter().map(|world| world.record.number);
        let mut numbers = numbers.chain(choice.world.is_none().then_some(SERVER));
        if let Some(key) = numbers.find_map(|number| self.fatal.get(&number)) {
            return Err(BackupError::Unusable(key.clone()));
        }
        for SavedWorld { name, record, .. } in &worlds {
            check_name("world", name)?;
            (options.generators)(&record.generator, Some(record.generator_version), record.seed)
                .map_err(Error::from)?;
        }
        Ok(worlds)
    }

    /// Restores from `input`, the backup that these are the contents of, into a store whose worlds
    /// aren't open. Each world gets a new epoch. Progress is in bytes.
    ///
    /// Tokens are added to the store's own. Any other table that belongs to no world is restored
    /// only if the store has nothing in it.
    pub fn restore(
        &self,
        input: impl Read,
        store: &dyn Store,
        choice: &Choice,
        options: &Options,
        progress: &Progress,
    ) -> Result<Vec<SavedWorld>, BackupError> {
        let worlds = self.choose(choice, options)?;
        MIGRATIONS.run(store).map_err(Error::from)?;
        let (mut batch, mut last) = (Batch::default(), Batch::default());
        for existing in store.records::<records::World>(Key::worlds()) {
            let existing = existing?;
            match worlds.iter().any(|world| world.name == existing.name) {
                true if choice.overwrite => bury(&mut last, existing.number),
                true => return Err(Error::WorldExists(existing.name).into()),
                false => {}
            }
        }
        let mut numbers = BTreeMap::new();
        for (number, SavedWorld { name, record, .. }) in (unused_number(store)?..).zip(&worlds) {
            numbers.insert(record.number, number);
            bury(&mut batch, number);
            last.delete(Key::tombstone(number));
            let id = if *name == record.name { record.id } else { (options.random)() };
            let (name, epoch) = (name.clone(), (options.random)());
            last.put(
                Key::world(number),
                &records::World { number, name, id, epoch, ..record.clone() },
            );
        }

        // An earlier restore that was stopped may have left records.
        erase_buried(store)?;
        let (mut records, mut live_names) = (0, BTreeSet::new());
        for token in store.records::<records::Token>(Key::tokens()) {
            let token = token?;
            live_names.extend(token.revoked_ms.is_none().then_some(token.name));
        }
        let reader = each_entry(input, progress, |entry| {
            if let Some(&number) = numbers.get(&entry.key.number()) {
                let key = entry.key.moved_to(number);
                batch.put_entry(entry.moved_to(key));
                records += 1;
            } else if choice.world.is_none() && is_shared(&entry.key) {
                let table = entry.key.siblings();
                if Key::tokens().contains(&entry.key) {
                    merge_token(entry, store, &live_names, &mut last, options)?;
                } else if store.scan(&table, 1)?.is_empty() {
                    last.put_entry(entry);
                }
            }
            if batch.bytes() >= BATCH_BYTES || records == BATCH_RECORDS {
                records = 0;
                store.writable()?;
                store.commit(&std::mem::take(&mut batch))?;
            }
            Ok(())
        })?;
        if reader.checksum() != self.checksum {
            return Err(BackupError::Changed);
        }
        store.commit(&batch)?;
        store.commit(&last)?;
        // The restore is done, and upkeep erases whatever this fails to.
        let _ = erase_buried(store);
        Ok(worlds)
    }
}

/// Adds a token to `batch`, unless the store has its own record of it, which may be a revocation.
/// One whose name a live one has taken comes back revoked.
fn merge_token(
    entry: Entry,
    store: &dyn Store,
    live_names: &BTreeSet<String>,
    batch: &mut Batch,
    options: &Options,
) -> Result<(), voxhold_store::Error> {
    if store.get(&entry.key)?.is_some() {
        return Ok(());
    }
    let mut token: records::Token = entry.parse()?;
    if live_names.contains(&token.name) {
        token.revoked_ms.get_or_insert((options.clock)().as_millis() as u64);
    }
    batch.put(entry.key, &token);
    Ok(())
}

impl From<voxhold_store::Error> for BackupError {
    fn from(error: voxhold_store::Error) -> Self {
        Self::World(error.into())
    }
}

/// Calls `visit` with each entry, in the present format. Returns the reader, at its end.
fn each_entry<R: Read>(
    input: R,
    progress: &Progress,
    mut visit: impl FnMut(Entry) -> Result<(), BackupError>,
) -> Result<Reader<R>, BackupError> {
    let (mut reader, mut offset) = (Reader::new(input)?, 0);
    while let Some(entry) = reader.next() {
        let entries = MIGRATIONS.upgrade(reader.format, entry?).map_err(Error::from)?;
        entries.into_iter().try_for_each(&mut visit)?;
        progress.advance(reader.offset() - std::mem::replace(&mut offset, reader.offset()))?;
    }
    Ok(reader)
}

/// Whether this record belongs to no world, and isn't about the store that it lay in.
fn is_shared(key: &Key) -> bool {
    let own = [Table::Format, Table::Worlds, Table::Tombstones];
    key.number() == SERVER && !own.into_iter().any(|table| key.is_in(table))
}

fn erase_buried(store: &dyn Store) -> Result<(), voxhold_store::Error> {
    buried(store)?.into_iter().try_for_each(|number| store.erase(Key::within(number)))
}
