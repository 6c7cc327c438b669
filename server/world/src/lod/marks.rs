//! The newest commit under every coarse chunk.
//!
//! This is all that an edit pays for levels of detail: one store into the page of its chunk. A page
//! is written in the same batch as its chunks' records, and replaying the journal marks the rest.

use foldhash::HashMap;
use voxhold_store::{Batch, Key, Store, Table, WorldNumber, records};
use voxhold_voxel::lod::{LodPos, MAX_LEVEL};
use voxhold_voxel::{ChunkBox, ChunkPos, VoxelBox};

/// A page covers one chunk of this level, as a page of the outer octree does.
const PAGE_LEVEL: u8 = 3;
/// The level 1 chunks in a page.
const PLACES: usize = 64;

#[derive(Default)]
pub(crate) struct Marks {
    pages: HashMap<ChunkPos, Page>,
    /// The levels above the pages, brought up to date only when they are read.
    upper: HashMap<LodPos, u64>,
    /// For an x and z of the coarsest level, the y of each chunk in `upper`, the highest first.
    roots: HashMap<[i64; 2], Vec<i64>>,
    /// Holds every marked chunk of level 1 that `upper` knows of.
    extent: Option<VoxelBox>,
    /// The pages that `upper` is behind.
    unfolded: Vec<ChunkPos>,
    /// The pages that have `changed` bits.
    changed: Vec<ChunkPos>,
}

struct Page {
    /// A bit for each chunk of level 1 that has a version. The children of one parent lie together.
    marked: u64,
    /// One for each of those bits, so that a lone edit costs a page 8 bytes and not 512.
    versions: Box<[u64]>,
    /// Those that changed since [`Marks::take_changed`].
    changed: u64,
    is_folded: bool,
}

impl Page {
    fn version(&self, place: usize) -> u64 {
        if self.marked >> place & 1 == 1 { self.versions[self.rank(place)] } else { 0 }
    }

    fn all(&self) -> impl Iterator<Item = u64> {
        (0..PLACES).map(|place| self.version(place))
    }

    #[inline]
    fn raise(&mut self, place: usize, version: u64) {
        let rank = self.rank(place);
        if self.marked >> place & 1 == 0 {
            self.marked |= 1 << place;
            self.versions = [&self.versions[..rank], &[0], &self.versions[rank..]].concat().into();
        }
        self.versions[rank] = self.versions[rank].max(version);
    }

    /// How many marked places come before this one.
    #[inline]
    fn rank(&self, place: usize) -> usize {
        (self.marked & !(u64::MAX << place)).count_ones() as usize
    }
}

impl Marks {
    /// Reads the marks. Where a page's are missing or damaged, its chunks' records say what they were.
    pub fn load(store: &dyn Store, world: WorldNumber) -> Result<Self, voxhold_store::Error> {
        let (mut marks, mut repairs) = (Self::default(), Batch::default());
        for page in store.records(Key::table(world, Table::Pages)) {
            let records::Page { origin, nodes } = page?;
            let page = LodPos::from(ChunkPos::from(origin)).ancestor(PAGE_LEVEL);
            match store.read(&Key::lod_marks(world, origin)) {
                Ok(Some(records::LodMarks { versions })) => {
                    for (place, version) in versions {
                        marks.raise(page.chunk, usize::from(place) % PLACES, version);
                    }
                }
                Ok(None) | Err(voxhold_store::Error::Corrupt(_)) => {
                    let corner = |at: [u8; 3]| ChunkPos::from(origin) + at.map(i64::from).into();
                    for records::PageNode { min, max, uniform } in nodes {
                        for pos in ChunkBox::new(corner(min), corner(max)).iter() {
                            let known = uniform.as_ref().map(|(version, _)| Ok(*version));
                            marks.note(
                                pos,
                                known.unwrap_or_else(|| stored_version(store, world, pos))?,
                            );
                        }
                    }
                    marks.put(&mut repairs, world, [origin.into()]);
                }
                Err(error) => return Err(error),
            }
        }
        if !repairs.is_empty() && store.writable().is_ok() {
            store.commit(&repairs)?;
        }
        marks.unfolded.shrink_to_fit();
        marks.changed.shrink_to_fit();
        Ok(marks)
    }

    /// Notes that the full-detail chunk at `pos` has reached `version`.
    #[inline]
    pub fn note(&mut self, pos: ChunkPos, version: u64) {
        let pos = LodPos::from(pos).parent();
        self.raise(pos.ancestor(PAGE_LEVEL).chunk, place(pos), version);
    }

    /// The newest commit under `pos`, which is above level 0, or 0 if it is untouched.
    pub fn newest(&mut self, pos: LodPos) -> u64 {
        if pos.level > PAGE_LEVEL {
            self.fold();
            return self.upper.get(&pos).copied().unwrap_or(0);
        }
        let places = match pos.level {
            1 => place(pos)..place(pos) + 1,
            2 => pos.octant() * 8..pos.octant() * 8 + 8,
            _ => 0..PLACES,
        };
        let page = self.pages.get(&pos.ancestor(PAGE_LEVEL).chunk);
        page.map_or(0, |page| places.map(|place| page.version(place)).fold(0, u64::max))
    }

    /// The marked chunks at `x`, `z` of `level`, the highest first, each as its y and newest commit.
    /// At level 0, a chunk has the mark of its parent.
    pub fn stack(&mut self, level: u8, [x, z]: [i64; 2]) -> Vec<(i64, u64)> {
        self.fold();
        let column = LodPos::new(level, ChunkPos::new(x, 0, z));
        let root = column.ancestor(MAX_LEVEL).chunk;
        let Some(roots) = self.roots.get(&[root.x, root.z]) else { return Vec::new() };
        let mut pending: Vec<_> = roots.iter().rev().map(|&y| (MAX_LEVEL, y, 0)).collect();
        let mut stack = Vec::new();
        while let Some((at, y, parents)) = pending.pop() {
            let pos = LodPos::new(at, ChunkPos { y, ..column.ancestor(at).chunk });
            match if at == 0 { parents } else { self.newest(pos) } {
                0 => {}
                version if at == level => stack.push((y, version)),
                version => pending.extend([2 * y, 2 * y + 1].map(|y| (at - 1, y, version))),
            }
        }
        stack
    }

    /// A box that holds every edited voxel.
    pub fn extent(&mut self) -> Option<VoxelBox> {
        self.fold();
        self.extent
    }

    /// Whether [`Marks::take_changed`] has anything to give.
    pub fn has_changed(&self) -> bool {
        !self.changed.is_empty()
    }

    /// The chunks of level 1 that were marked since the last call.
    pub fn take_changed(&mut self) -> Vec<LodPos> {
        let mut changed = Vec::new();
        for at in std::mem::take(&mut self.changed) {
            let bits = self.pages.get_mut(&at).map_or(0, |page| std::mem::take(&mut page.changed));
            let parents = LodPos::new(PAGE_LEVEL, at).children();
            let places = (0..PLACES).filter(|place| bits >> place & 1 != 0);
            changed.extend(places.map(|place| parents[place / 8].children()[place % 8]));
        }
        changed
    }

    /// Adds to `batch` the pages of these full-detail chunks, which come a page at a time.
    pub fn put(
        &self,
        batch: &mut Batch,
        world: WorldNumber,
        chunks: impl IntoIterator<Item = ChunkPos>,
    ) {
        let page_of = |pos| LodPos::from(pos).ancestor(PAGE_LEVEL).chunk;
        let mut pages: Vec<ChunkPos> = chunks.into_iter().map(page_of).collect();
        pages.dedup();
        for (at, page) in pages.iter().filter_map(|at| self.pages.get_key_value(at)) {
            let versions = (0..).zip(page.all()).filter(|&(_, version)| version != 0).collect();
            let origin = at.map(|axis| axis << PAGE_LEVEL).into();
            batch.put(Key::lod_marks(world, origin), &records::LodMarks { versions });
        }
    }

    #[inline]
    fn raise(&mut self, at: ChunkPos, place: usize, version: u64) {
        let blank = || Page { marked: 0, versions: Box::default(), changed: 0, is_folded: true };
        let page = self.pages.entry(at).or_insert_with(blank);
        page.raise(place, version);
        if page.changed == 0 {
            self.changed.push(at);
        }
        page.changed |= 1 << place;
        if std::mem::take(&mut page.is_folded) {
            self.unfolded.push(at);
        }
    }

    fn fold(&mut self) {
        for at in std::mem::take(&mut self.unfolded) {
            let pos = LodPos::new(PAGE_LEVEL, at);
            let version = self.newest(pos);
            self.pages.entry(at).and_modify(|page| page.is_folded = true);
            if !self.extent.is_some_and(|extent| extent.encloses(pos.voxels())) {
                let places = pos.children().into_iter().flat_map(LodPos::children);
                let marked = places.zip(self.pages[&at].all()).filter(|&(_, it)| it != 0);
                let boxes = marked.map(|(place, _)| place.voxels());
                self.extent = boxes.chain(self.extent).reduce(VoxelBox::hull);
            }
            for level in PAGE_LEVEL + 1..=MAX_LEVEL {
                let known = self.upper.entry(pos.ancestor(level)).or_default();
                if *known >= version {
                    break;
                }
                if level == MAX_LEVEL && *known == 0 {
                    let root = pos.ancestor(level).chunk;
                    let ys = self.roots.entry([root.x, root.z]).or_default();
                    ys.insert(ys.partition_point(|&y| y > root.y), root.y);
                }
                *known = version;
            }
        }
    }
}

/// The version in a chunk's record, or 0 if it is damaged, as it then shows at no level.
fn stored_version(
    store: &dyn Store,
    world: WorldNumber,
    pos: ChunkPos,
) -> Result<u64, voxhold_store::Error> {
    match store.read::<records::Chunk>(&Key::chunk(world, pos.into())) {
        Err(voxhold_store::Error::Corrupt(_)) => Ok(0),
        record => Ok(record?.map_or(0, |record| record.version)),
    }
}

/// Where a chunk of level 1 lies in its page.
#[inline]
fn place(pos: LodPos) -> usize {
    pos.parent().octant() * 8 + pos.octant()
}
