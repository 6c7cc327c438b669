//! Verifies every record of a store, and sets damaged ones aside.
//!
//! A check needs only the store, so it also works where damage keeps the worlds from opening.

use std::collections::BTreeMap;
use std::time::Duration;

use voxhold_migrations::MIGRATIONS;
use voxhold_store::{
    Batch, Entry, FORMAT_VERSION, Key, SERVER, Store, Table, WorldNumber, records,
};
use voxhold_voxel::{ChunkBox, ChunkPos, Delta, codec};

use crate::delete::buried;
use crate::{Error, Progress, Worlds, parallel_map};

/// Records are shared among the cores in runs of this many bytes.
const RUN_BYTES: usize = 1 << 20;
/// Past this many, damaged records are counted but not listed.
const LISTED: usize = 10_000;

/// What a check found.
#[derive(Clone, Debug, Default)]
pub struct Findings {
    /// How many records it read.
    pub records: u64,
    /// Their size.
    pub bytes: u64,
    /// How many are damaged or missing.
    pub damaged: u64,
    /// The first 10,000 of those, in key order.
    pub damage: Vec<Damage>,
    /// How many records were set aside earlier.
    pub quarantined: u64,
}

/// One record that is damaged or missing.
#[derive(Clone, Debug)]
pub struct Damage {
    /// Which. It displays as, for one, `chunk 3,0,-1`.
    pub key: Key,
    /// The name of its world, if it belongs to one that can be named.
    pub world: Option<String>,
    /// What is wrong.
    pub cause: String,
}

/// What was done about a damaged record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Remedy {
    /// Memory had what the record held, so nothing was lost.
    Rewritten,
    /// The chunk is generated terrain again.
    Regenerated,
    /// The world does without the record.
    SetAside,
}

/// Reads all of `store` as of one moment, while edits go on. Progress is in bytes.
pub fn check(store: &dyn Store, progress: &Progress) -> Result<Findings, Error> {
    if !MIGRATIONS.pending(store)?.is_empty() {
        return Err(Error::Invalid("the data is in an older format. Migrate it first".into()));
    }
    let mut findings = Findings::default();
    let mut names = BTreeMap::<WorldNumber, String>::new();
    let deleted = buried(store)?;
    let mut entries = store.snapshot()?.peekable();
    while entries.peek().is_some() {
        let (mut run, mut bytes) = (Vec::new(), 0);
        while bytes < RUN_BYTES
            && let Some(entry) = entries.next().transpose()?
        {
            bytes += entry.bytes.len();
            run.extend(deleted.binary_search(&entry.key.number()).is_err().then_some(entry));
        }
        progress.advance(bytes as u64)?;
        let faults = parallel_map(&run, |entry| match examine(entry) {
            Ok(()) if entry.key.is_in(Table::Pages) => missing_chunks(store, entry),
            result => Ok(Vec::from_iter(result.err().map(|cause| (entry.key.clone(), cause)))),
        })?;
        for (key, cause) in faults.into_iter().flatten() {
            findings.damaged += 1;
            if findings.damage.len() < LISTED {
                findings.damage.push(Damage { key, world: None, cause });
            }
        }
        for entry in &run {
            findings.records += 1;
            findings.bytes += entry.bytes.len() as u64;
            findings.quarantined += u64::from(entry.key.is_in(Table::Quarantine));
            let world = entry.key.is_in(Table::Worlds).then(|| entry.parse().ok()).flatten();
            names.extend(world.map(|world: records::World| (world.number, world.name)));
        }
    }
    findings.damage.sort_by(|a, b| a.key.cmp(&b.key));
    for damage in &mut findings.damage {
        damage.world = names.get(&damage.key.number()).cloned();
    }
    Ok(findings)
}

impl Worlds {
    /// Sets a damaged record aside, keeping its bytes. `None` if the world can't do without it.
    pub fn quarantine(&self, key: &Key) -> Result<Option<Remedy>, Error> {
        let store = self.store();
        let mut worlds = self.list().into_iter();
        let Some(world) = worlds.find(|world| world.info.number == key.number()) else {
            return Ok(None);
        };
        store.writable()?;
        if let Some(chunk) = key.chunk_position() {
            return world.quarantine_chunk(chunk.into()).map(Some);
        } else if is_vital(key) {
            return Ok(None);
        }
        let mut batch = Batch::default();
        if let Some(bytes) = store.get(key)? {
            let entry = Entry { key: key.clone(), bytes };
            // Its application may have written it again since the check.
            if key.is_in(Table::Shelves) && examine(&entry).is_ok() {
                return Ok(Some(Remedy::Rewritten));
            }
            set_aside(&mut batch, entry, self.shared.now());
        }
        // A rollback across a gap could undo somebody's later work.
        if let Some(version) = key.version_in(Table::History) {
            world.forget_history(version)?;
        }
        Ok(store.commit(&batch).map(|()| Some(Remedy::SetAside))?)
    }
}

/// Whether this record must be sound for the store to open. Any table that isn't known to be
/// dispensable counts.
pub(crate) fn is_vital(key: &Key) -> bool {
    use Table::{Chunks, History, Horizon, LodMarks, Lods, Orphans, Quarantine, Retries, Segments};
    let spare = [Chunks, Retries, Orphans, LodMarks, Lods, History, Segments, Horizon, Quarantine];
    key.number() == SERVER
        || !(spare.into_iter().any(|table| key.is_in(table)) || is_spare_record(key))
}

/// Whether this is an application's record, other than the one under a shelf's empty key. That one
/// is for settings, which must never fall back to their defaults unnoticed.
fn is_spare_record(key: &Key) -> bool {
    let shelves = Key::table(key.number(), Table::Shelves).start;
    let rest = key.as_bytes().strip_prefix(shelves.as_bytes());
    let own_key = rest.and_then(|rest| rest.splitn(2, |&byte| byte == 0).nth(1));
    own_key.is_some_and(|own_key| !own_key.is_empty())
}

/// Checks any record's checksum and format, and the insides of those that hold voxels.
pub(crate) fn examine(entry: &Entry) -> Result<(), String> {
    let (format, _) = entry.contents().map_err(|_| "it fails its checksum")?;
    if format != FORMAT_VERSION {
        return Err(format!("it is in format {format}, not {FORMAT_VERSION}"));
    }
    let is_in = |table| entry.key.is_in(table);
    let parses = if is_in(Table::Chunks) {
        let decodes = |packet: &records::ByteBuf| codec::decode(packet).is_ok();
        entry.parse().is_ok_and(|chunk: records::Chunk| chunk.packets.iter().all(decodes))
    } else if is_in(Table::Journal) {
        let reads = |change: &records::Change| Delta::from_bytes(&change.delta).is_some();
        entry.parse().is_ok_and(|journal: records::Journal| journal.changes.iter().all(reads))
    } else if is_in(Table::History) {
        crate::history::is_well_formed(entry)
    } else {
        !is_in(Table::Pages) || entry.parse::<records::Page>().is_ok()
    };
    if parses { Ok(()) } else { Err("its contents don't decode".into()) }
}

/// Moves `entry` to its world's quarantine.
pub(crate) fn set_aside(batch: &mut Batch, Entry { key, bytes }: Entry, now: Duration) {
    batch.put(key.quarantined(now.as_millis() as u64), &records::Quarantined(bytes.into()));
    batch.delete(key);
}

/// The chunks that a page says have a record, and that have none.
fn missing_chunks(store: &dyn Store, page: &Entry) -> Result<Vec<(Key, String)>, Error> {
    let records::Page { origin, nodes } = page.parse()?;
    let corner = |offset: [u8; 3]| ChunkPos::from(origin) + offset.map(i64::from).into();
    let mut missing = Vec::new();
    for node in nodes.iter().filter(|node| node.uniform.is_none()) {
        for pos in ChunkBox::new(corner(node.min), corner(node.max)).iter() {
            let key = Key::chunk(page.key.number(), pos.into());
            // A checkpoint that removes a chunk's record changes its page in the same commit.
            if store.get(&key)?.is_none() && store.get(&page.key)?.as_ref() == Some(&page.bytes) {
                missing.push((key, "its record is missing".into()));
            }
        }
    }
    Ok(missing)
}
