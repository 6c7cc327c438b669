//! The keys of records: a world's number, a table, then the table's own part.
//!
//! Numbers are big-endian, so byte order is numeric order and a world or a table is one range.

use std::fmt;
use std::ops::Range;

/// A world's place in the key space. 0 is the server's own, for records that belong to no world.
pub type WorldNumber = u32;

/// The number of the records that belong to no world.
pub const SERVER: WorldNumber = 0;
const PREFIX_BYTES: usize = size_of::<WorldNumber>() + 1;

/// The kinds of record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Table {
    /// An empty record, whose envelope gives the format of the whole store.
    Format = 0,
    /// [`World`](crate::records::World).
    Worlds = 1,
    /// [`Progress`](crate::records::Progress).
    Progress = 2,
    /// [`Materials`](crate::records::Materials).
    Materials = 3,
    /// [`Page`](crate::records::Page).
    Pages = 4,
    /// [`Chunk`](crate::records::Chunk).
    Chunks = 5,
    /// [`Journal`](crate::records::Journal).
    Journal = 6,
    /// [`Retry`](crate::records::Retry).
    Retries = 7,
    /// A [`Change`](crate::records::Change) that couldn't be replayed, as its chunk is damaged.
    Orphans = 8,
    /// [`LodMarks`](crate::records::LodMarks).
    LodMarks = 9,
    /// [`Lod`](crate::records::Lod).
    Lods = 10,
    /// [`History`](crate::records::History).
    History = 12,
    /// [`Segment`](crate::records::Segment).
    Segments = 13,
    /// [`Horizon`](crate::records::Horizon).
    Horizon = 14,
    /// [`Quarantined`](crate::records::Quarantined).
    Quarantine = 15,
    /// The number of a world that was deleted, or whose restore didn't finish.
    Tombstones = 16,
    /// [`Token`](crate::records::Token).
    Tokens = 20,
    /// [`Region`](crate::records::Region).
    Regions = 21,
    /// An application's records, as bytes, by shelf and key.
    Shelves = 25,
    /// A world's topology, sparseness and placement, unless they are the default.
    Layout = 26,
    /// [`Row`](crate::records::Row).
    Rows = 27,
}

/// Where a record lies.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Key(Vec<u8>);

impl Key {
    /// The store's format marker.
    pub fn format() -> Self {
        Self::new(SERVER, Table::Format)
    }

    /// A world's definition.
    pub fn world(world: WorldNumber) -> Self {
        Self::new(SERVER, Table::Worlds).with(&world.to_be_bytes())
    }

    /// Every world's definition.
    pub fn worlds() -> Range<Self> {
        Self::table(SERVER, Table::Worlds)
    }

    /// A named token.
    pub fn token(number: u32) -> Self {
        Self::new(SERVER, Table::Tokens).with(&number.to_be_bytes())
    }

    /// Every named token.
    pub fn tokens() -> Range<Self> {
        Self::table(SERVER, Table::Tokens)
    }

    /// A protected region.
    pub fn region(world: WorldNumber, name: &str) -> Self {
        Self::new(world, Table::Regions).with(name.as_bytes())
    }

    /// How far a world had come at its last checkpoint.
    pub fn progress(world: WorldNumber) -> Self {
        Self::new(world, Table::Progress)
    }

    /// The materials that were added together, from id `first` on.
    pub fn materials(world: WorldNumber, first: u32) -> Self {
        Self::new(world, Table::Materials).with(&first.to_be_bytes())
    }

    /// The page of the outer octree whose lowest chunk is `origin`.
    pub fn page(world: WorldNumber, origin: [i64; 3]) -> Self {
        Self::new(world, Table::Pages).at(origin)
    }

    /// A chunk's voxels.
    pub fn chunk(world: WorldNumber, chunk: [i64; 3]) -> Self {
        Self::new(world, Table::Chunks).at(chunk)
    }

    /// The newest commits in the page whose lowest chunk is `origin`.
    pub fn lod_marks(world: WorldNumber, origin: [i64; 3]) -> Self {
        Self::new(world, Table::LodMarks).at(origin)
    }

    /// A coarse chunk's voxels.
    pub fn lod(world: WorldNumber, level: u8, chunk: [i64; 3]) -> Self {
        Self::new(world, Table::Lods).with(&[level]).at(chunk)
    }

    /// The group of commits that ends at `version`.
    pub fn journal(world: WorldNumber, version: u64) -> Self {
        Self::new(world, Table::Journal).with(&version.to_be_bytes())
    }

    /// The outcome of the edit with this id. Ids expire a window at a time, so that comes first.
    pub fn retry(world: WorldNumber, window: u64, id: &[u8]) -> Self {
        Self::new(world, Table::Retries).with(&window.to_be_bytes()).with(id)
    }

    /// A change to a damaged chunk.
    pub fn orphan(world: WorldNumber, chunk: [i64; 3], version: u64) -> Self {
        Self::new(world, Table::Orphans).at(chunk).with(&version.to_be_bytes())
    }

    /// All changes to one damaged chunk.
    pub fn orphans(world: WorldNumber, chunk: [i64; 3]) -> Range<Self> {
        Self::orphan(world, chunk, 0)..Self::orphan(world, chunk, u64::MAX)
    }

    /// The history of the group of commits that ends at `version`.
    pub fn history(world: WorldNumber, version: u64) -> Self {
        Self::new(world, Table::History).with(&version.to_be_bytes())
    }

    /// The summary of the stretch of history that ends at `version`.
    pub fn segment(world: WorldNumber, version: u64) -> Self {
        Self::new(world, Table::Segments).with(&version.to_be_bytes())
    }

    /// Where a world's history begins.
    pub fn horizon(world: WorldNumber) -> Self {
        Self::new(world, Table::Horizon)
    }

    /// The mark that a world's records are to be erased.
    pub fn tombstone(world: WorldNumber) -> Self {
        Self::new(SERVER, Table::Tombstones).with(&world.to_be_bytes())
    }

    /// Where the record under this key is kept if it is set aside at `time_ms`.
    pub fn quarantined(&self, time_ms: u64) -> Self {
        Self::new(self.number(), Table::Quarantine).with(self.tail()).with(&time_ms.to_be_bytes())
    }

    /// One of an application's records. A shelf's name has no zero byte.
    pub fn shelved(world: WorldNumber, shelf: &str, key: &[u8]) -> Self {
        Self::new(world, Table::Shelves).with(shelf.as_bytes()).with(&[0]).with(key)
    }

    /// All records on one shelf.
    pub fn shelf(world: WorldNumber, shelf: &str) -> Range<Self> {
        let after = Self::new(world, Table::Shelves).with(shelf.as_bytes()).with(&[1]);
        Self::shelved(world, shelf, &[])..after
    }

    /// A world's layout.
    pub fn layout(world: WorldNumber) -> Self {
        Self::new(world, Table::Layout)
    }

    /// The voxels that a sparse world has at one x and y.
    pub fn row(world: WorldNumber, [x, y]: [i64; 2]) -> Self {
        Self::new(world, Table::Rows).at([x, y, 0])
    }

    /// Every key.
    pub fn all() -> Range<Self> {
        Self(Vec::new())..Self(WorldNumber::MAX.to_be_bytes().into())
    }

    /// All of one world's records, but for its definition.
    pub fn within(world: WorldNumber) -> Range<Self> {
        Self(world.to_be_bytes().into())..Self((world + 1).to_be_bytes().into())
    }

    /// The world that this key belongs to, or [`SERVER`].
    pub fn number(&self) -> WorldNumber {
        self.0.first_chunk().map_or(SERVER, |number| WorldNumber::from_be_bytes(*number))
    }

    /// The same key in another world.
    pub fn moved_to(&self, world: WorldNumber) -> Self {
        Self(world.to_be_bytes().into()).with(self.tail())
    }

    /// Whether this key is one of `table`'s.
    pub fn is_in(&self, table: Table) -> bool {
        self.tail().first() == Some(&(table as u8))
    }

    /// All of the table that this key is in, whichever that is.
    pub fn siblings(&self) -> Range<Self> {
        let start = Self(self.0.iter().copied().take(PREFIX_BYTES).collect());
        let table = self.tail().first().map_or(0, |table| table.saturating_add(1));
        start..Self(self.number().to_be_bytes().into()).with(&[table])
    }

    /// The chunk whose record this is the key of.
    pub fn chunk_position(&self) -> Option<[i64; 3]> {
        let [x, z, y] = self.words(Table::Chunks)? else { return None };
        Some([x, y, z].map(|axis| i64::from_be_bytes(*axis) ^ i64::MIN))
    }

    /// The version in a key of `table`, which is keyed by versions.
    pub fn version_in(&self, table: Table) -> Option<u64> {
        self.words(table)?.first().map(|version| u64::from_be_bytes(*version))
    }

    /// All of one table of one world.
    pub fn table(world: WorldNumber, table: Table) -> Range<Self> {
        Self::new(world, table)..Self(world.to_be_bytes().into()).with(&[table as u8 + 1])
    }

    /// The key with these bytes.
    pub fn from_bytes(bytes: Vec<u8>) -> Self {
        Self(bytes)
    }

    /// The bytes that order keys.
    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }

    /// The lowest key after this one.
    pub fn successor(&self) -> Self {
        self.clone().with(&[0])
    }

    fn new(world: WorldNumber, table: Table) -> Self {
        Self(Vec::with_capacity(32)).with(&world.to_be_bytes()).with(&[table as u8])
    }

    /// All but the world's number.
    fn tail(&self) -> &[u8] {
        self.0.get(size_of::<WorldNumber>()..).unwrap_or_default()
    }

    fn words(&self, table: Table) -> Option<&[[u8; 8]]> {
        self.is_in(table).then(|| self.0[PREFIX_BYTES..].as_chunks().0)
    }

    fn with(mut self, bytes: &[u8]) -> Self {
        self.0.extend_from_slice(bytes);
        self
    }

    /// Y comes last, so that a column's chunks lie together. Flipping the sign keeps the order.
    fn at(self, [x, y, z]: [i64; 3]) -> Self {
        [x, z, y].into_iter().fold(self, |key, axis| key.with(&(axis ^ i64::MIN).to_be_bytes()))
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some([x, y, z]) = self.chunk_position() {
            write!(f, "chunk {x},{y},{z}")
        } else if let Some(version) = self.version_in(Table::Journal) {
            write!(f, "commit {version}")
        } else if let Some(version) = self.version_in(Table::History) {
            write!(f, "the history of commit {version}")
        } else {
            f.write_str("key ")?;
            self.0.iter().try_for_each(|byte| write!(f, "{byte:02x}"))
        }
    }
}
