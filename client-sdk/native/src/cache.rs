//! The chunk cache on disk: a file for each region, written behind by a thread of its own.
//!
//! A file is replaced whole by a rename, and has a checksum that its name seeds. So clients can
//! share a folder without locks, and a torn, damaged or misplaced file is only a miss.

use std::collections::{BTreeMap, HashMap};
use std::fs::{self, DirEntry, File};
use std::io::{self, Read, Write};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use parking_lot::Mutex;
use voxhold_client_core::{Cache, WorldInfo};
use voxhold_proto::payload::terrain::{self, Entry, Snapshot};
use voxhold_proto::{Region, limits};
use voxhold_voxel::lod::LodPos;
use voxhold_voxel::{Channel, Chunk};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::{ChunkSet, Error};

/// Changes whenever the files' contents would be misread, which leaves the old ones to age out.
const FORMAT: u64 = 1;
/// Only files that end so are ever deleted.
const SUFFIX: &str = ".voxhold-cache";
const WRITE_INTERVAL: Duration = Duration::from_secs(1);
/// A file counts as whole blocks of this size.
const BLOCK_BYTES: u64 = 4096;

/// Where a client keeps chunks between sessions. Any number of clients and worlds may share it.
#[derive(Clone, Debug)]
pub struct CacheOptions {
    /// Created if need be.
    pub folder: PathBuf,
    /// Past this, the files that were used longest ago are deleted. 256 MiB by default.
    pub max_bytes: u64,
}

#[derive(Debug)]
pub(crate) struct DiskCache {
    options: CacheOptions,
    state: Mutex<State>,
    /// Held while writing. What may still be written before the folder's size is checked.
    allowance: Mutex<u64>,
}

#[derive(Debug, Default)]
struct State {
    world: World,
    unwritten: HashMap<Region, BTreeMap<u8, Chunk>>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct World {
    /// A hash of all that versions depend on. Its files' names start with it.
    tag: u64,
    channels: usize,
}

impl CacheOptions {
    /// A cache of the default size in `folder`.
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        Self { folder: folder.into(), max_bytes: 256 << 20 }
    }
}

impl DiskCache {
    pub fn open(options: CacheOptions) -> Result<Arc<Self>, Error> {
        let folder = options.folder.clone();
        let failed =
            |cause: io::Error| Error::Cache { folder: folder.clone(), cause: cause.to_string() };
        fs::create_dir_all(&folder).map_err(failed)?;
        let cache =
            Arc::new(Self { options, state: Mutex::default(), allowance: Mutex::default() });
        let weak = Arc::downgrade(&cache);
        let writer = std::thread::Builder::new().name("voxhold-cache".into()).spawn(move || {
            while weak.upgrade().map(|cache| cache.flush()).is_some() {
                std::thread::sleep(WRITE_INTERVAL);
            }
        });
        writer.map(|_| cache).map_err(failed)
    }

    /// Writes what was put. What the disk won't take is dropped, and comes from the server next time.
    pub fn flush(&self) {
        let mut allowance = self.allowance.lock();
        let State { world, unwritten } = {
            let mut state = self.state.lock();
            State { world: state.world, unwritten: std::mem::take(&mut state.unwritten) }
        };
        let versions = unwritten.values().flat_map(BTreeMap::values).map(|chunk| chunk.version);
        let Some(newest) = versions.max() else { return };
        for (region, chunks) in unwritten {
            // Reading it each time also keeps it from ageing out, which would lose the whole world.
            if self.newest(world).is_none_or(|known| known < newest)
                && self.write_file(&world.name("newest"), &newest.to_le_bytes()).is_err()
            {
                return;
            }
            let written = self.merge(world, region, chunks).unwrap_or(0);
            *allowance = allowance.checked_sub(written).unwrap_or_else(|| self.trim());
        }
    }

    /// Adds `new` to the region's file. Returns the bytes written.
    fn merge(&self, world: World, region: Region, mut new: BTreeMap<u8, Chunk>) -> io::Result<u64> {
        let mut chunks = self.stored(world, region);
        new.retain(|index, new| chunks.get(index).is_none_or(|old| old.version < new.version));
        if new.is_empty() {
            return Ok(0);
        }
        chunks.extend(new);
        let mut entries = terrain::Writer::default();
        for (index, chunk) in
            chunks.iter().filter_map(|(index, it)| Some((index, it.folded().ok()?)))
        {
            let mut packets = Vec::new();
            chunk.channels().iter().for_each(|it| terrain::push_packet(&mut packets, &it.packet()));
            let snapshot = Snapshot::new(chunk.version, &packets, Default::default());
            entries.push(region.set(1 << index), Entry::Snapshot(snapshot));
        }
        self.write_file(&world.region_name(region), &entries.bytes)
    }

    fn stored(&self, world: World, region: Region) -> BTreeMap<u8, Chunk> {
        let bytes = self.read_file(&world.region_name(region)).unwrap_or_default();
        let chunks = terrain::read(&bytes, world.channels).map_while(|entry| match entry {
            Ok((chunks, Entry::Snapshot(snapshot))) => {
                let chunk =
                    Chunk::new(snapshot.version, snapshot.packets().map(Channel::from_packet));
                Some((chunks.indices().next()?, chunk))
            }
            _ => None,
        });
        chunks.collect()
    }

    /// The newest version that was ever written for `world`.
    fn newest(&self, world: World) -> Option<u64> {
        Some(u64::from_le_bytes(self.read_file(&world.name("newest"))?.try_into().ok()?))
    }

    /// The checked contents. Counts as a use.
    fn read_file(&self, name: &str) -> Option<Vec<u8>> {
        let path = self.options.folder.join(name);
        let (file, mut bytes) =
            (File::options().read(true).write(true).open(path).ok()?, Vec::new());
        (&file).take(limits::BATCH_BYTES as u64).read_to_end(&mut bytes).ok()?;
        let sum = bytes.split_off(bytes.len().checked_sub(size_of::<u64>())?);
        _ = file.set_modified(SystemTime::now());
        (sum == checksum(name, &bytes)).then_some(bytes)
    }

    fn write_file(&self, name: &str, bytes: &[u8]) -> io::Result<u64> {
        let mut file = tempfile::Builder::new().suffix(SUFFIX).tempfile_in(&self.options.folder)?;
        file.write_all(&[bytes, &checksum(name, bytes)].concat())?;
        let size = file.persist(self.options.folder.join(name))?.metadata()?.len();
        Ok(size.next_multiple_of(BLOCK_BYTES))
    }

    /// Deletes the least recently used files until an eighth of the cap is free, and returns that.
    fn trim(&self) -> u64 {
        let described = self.files().filter_map(|file| {
            let about = file.metadata().ok()?;
            Some((about.modified().ok()?, about.len().next_multiple_of(BLOCK_BYTES), file.path()))
        });
        let mut files: Vec<_> = described.collect();
        files.sort_unstable();
        let (free, mut kept) = (self.options.max_bytes / 8, 0);
        for (_, bytes, path) in files.into_iter().rev() {
            if kept + bytes > self.options.max_bytes - free {
                _ = fs::remove_file(path);
            } else {
                kept += bytes;
            }
        }
        free
    }

    fn files(&self) -> impl Iterator<Item = DirEntry> {
        let entries = fs::read_dir(&self.options.folder).into_iter().flatten().flatten();
        entries.filter(|entry| entry.file_name().to_string_lossy().ends_with(SUFFIX))
    }
}

impl Cache for DiskCache {
    fn enter(&self, info: &WorldInfo) {
        let identity =
            [FORMAT, info.id, info.epoch, info.lod_revision.into()].map(u64::to_le_bytes);
        let world = World { tag: xxh3_64(identity.as_flattened()), channels: info.channels.len() };
        self.flush();
        let _writing = self.allowance.lock();
        self.state.lock().world = world;
        // A world whose version fell was put back from a copy, and will use those versions again.
        if self.newest(world).is_none_or(|newest| newest > info.version) {
            let prefix = format!("{:016x}_", world.tag);
            let own =
                self.files().filter(|it| it.file_name().to_string_lossy().starts_with(&prefix));
            own.for_each(|file| _ = fs::remove_file(file.path()));
        }
    }

    fn put(&self, pos: LodPos, chunk: &Chunk) {
        let ChunkSet { region, mask } = pos.into();
        let unwritten = &mut self.state.lock().unwritten;
        unwritten.entry(region).or_default().insert(mask.trailing_zeros() as u8, chunk.clone());
    }

    fn read(&self, region: Region) -> Vec<(u8, Chunk)> {
        let (world, unwritten) = {
            let state = self.state.lock();
            (state.world, state.unwritten.get(&region).cloned())
        };
        let mut chunks = self.stored(world, region);
        chunks.extend(unwritten.unwrap_or_default());
        chunks.into_iter().collect()
    }
}

impl Drop for DiskCache {
    fn drop(&mut self) {
        self.flush();
    }
}

impl World {
    fn name(self, part: &str) -> String {
        format!("{:016x}_{part}{SUFFIX}", self.tag)
    }

    fn region_name(self, region: Region) -> String {
        let [x, y, z] = region.to_array();
        self.name(&format!("{}_{x}_{y}_{z}", region.level()))
    }
}

fn checksum(name: &str, bytes: &[u8]) -> [u8; 8] {
    xxh3_64_with_seed(bytes, xxh3_64(name.as_bytes())).to_le_bytes()
}
