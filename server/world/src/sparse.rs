//! Worlds whose voxels exist only once they are added.
//!
//! A voxel that doesn't exist holds the material `absent`, so the journal, backups and viewers need
//! nothing of their own. A set of the existing ones changes in the same commit, and guards edits.

use std::sync::Arc;

use parking_lot::{Mutex, RwLock};
use voxhold_space::{ABSENT, Run, SparseSet};
use voxhold_store::{Batch, Key, Table, records};
use voxhold_terrain::{GenerateError, Generator};
use voxhold_voxel::{
    AIR, CHUNK_CELLS, Cell, CellBox, Channel, Chunk, ChunkBox, ChunkPos, Delta, Dense, Effect,
    MaterialId, Pos, Value, VoxelBox, codec,
};

use crate::error::Limit;
use crate::{Edit, Error, Op, Origin, World, limits};

/// Up to this many voxels of a chunk are held as a list, and not as 32 KB of indices.
const LISTED_VOXELS: usize = 128;
/// One commit takes so many pieces of so many voxels, which keeps it within an edit's limits.
const PIECES: usize = 1024;
const PIECE_VOXELS: i64 = 256;

const RESHAPED: Limit = Limit {
    subject: "the change",
    unit: "voxels",
    limit: limits::RESHAPED_VOXELS,
    advice: "Split it into several",
};

pub(crate) struct Sparse {
    absent: MaterialId,
    /// As of the last staged commit. Changed only by the committer.
    set: RwLock<Arc<SparseSet>>,
    /// Held from the start of a change until it is durable.
    reshaping: Mutex<()>,
}

/// Terrain that is absent everywhere.
struct Nothing(MaterialId);

impl World {
    /// The id of the material that stands for missing voxels, if this world is sparse.
    pub fn absent(&self) -> Option<MaterialId> {
        self.sparse.as_ref().map(|sparse| sparse.absent)
    }

    /// Durably adds voxels to a sparse world, as air. Returns how many were new.
    ///
    /// One that is outside the bounds refuses them all. Over 1,024 runs take several commits, so
    /// after any other failure, call it again.
    pub fn add_voxels(&self, author: u32, voxels: &SparseSet) -> Result<u64, Error> {
        self.reshape(author, voxels, true)
    }

    /// The reverse of [`World::add_voxels`]. The voxels' values are lost, on every channel.
    pub fn remove_voxels(&self, author: u32, voxels: &SparseSet) -> Result<u64, Error> {
        self.reshape(author, voxels, false)
    }

    fn reshape(&self, author: u32, voxels: &SparseSet, adds: bool) -> Result<u64, Error> {
        let dense = || Error::Invalid(format!("the world {:?} isn't sparse", self.info.name));
        let (sparse, bounds) = self.sparse.as_ref().zip(self.info.bounds).ok_or_else(dense)?;
        RESHAPED.check(voxels.len())?;
        if let Some(run) = voxels.runs().find(|run| !bounds.encloses(run.area())) {
            return Err(Error::OutsideBounds { area: run.area(), bounds });
        }
        let _alone = sparse.reshaping.lock();
        let missing = voxels.without(&sparse.set.read());
        let changing = if adds { missing } else { voxels.without(&missing) };
        let pieces = changing.runs().flat_map(|run| {
            let starts = (run.first.z..run.end).step_by(PIECE_VOXELS as usize);
            starts.map(move |z| Run {
                first: Pos { z, ..run.first },
                end: run.end.min(z + PIECE_VOXELS),
            })
        });
        let channels = if adds { 1 } else { self.info.channels.len() as u8 };
        for pieces in pieces.collect::<Vec<_>>().chunks(PIECES) {
            let fill = |run: &Run, channel| {
                let value = if adds { AIR.into() } else { sparse.background(channel) };
                Op::Fill { channel, area: run.area(), value, expect: None }
            };
            let ops =
                pieces.iter().flat_map(|run| (0..channels).map(move |index| fill(run, index)));
            let edit = Edit { author, ..Edit::new(ops.collect()) };
            let (sender, receiver) = std::sync::mpsc::sync_channel(1);
            let change = |batch: &mut Batch| self.change_rows(sparse, pieces, adds, batch);
            self.stage_with(&edit, Origin::Reshape, change, move |done| _ = sender.send(done))?;
            self.flush();
            receiver.recv().expect("a flush answers every edit that was staged before it")?;
        }
        Ok(changing.len())
    }

    fn change_rows(&self, sparse: &Sparse, pieces: &[Run], adds: bool, batch: &mut Batch) {
        let mut set = sparse.set.write();
        let set = Arc::make_mut(&mut set);
        pieces.iter().for_each(|&run| if adds { set.insert(run) } else { set.remove(run) });
        let row = |run: &Run| [run.first.x, run.first.y];
        for pieces in pieces.chunk_by(|a, b| row(a) == row(b)) {
            let whole = Run { first: Pos { z: i64::MIN, ..pieces[0].first }, end: i64::MAX };
            let runs: Vec<_> =
                set.runs_in(whole.area()).map(|run| [run.first.z, run.end]).collect();
            let (at, key) = (row(&pieces[0]), Key::row(self.info.number, row(&pieces[0])));
            if runs.is_empty() {
                batch.delete(key)
            } else {
                batch.put(key, &records::Row { at, runs })
            }
        }
    }

    /// Reads the set of a world that is being opened, if it is sparse.
    pub(crate) fn load_sparse(&mut self) -> Result<(), Error> {
        if self.layout.sparse {
            let mut set = SparseSet::default();
            for row in self.shared.store.records(Key::table(self.info.number, Table::Rows)) {
                let records::Row { at: [x, y], runs } = row?;
                runs.into_iter()
                    .for_each(|[z, end]| set.insert(Run { first: Pos { x, y, z }, end }));
            }
            let (absent, set) = (self.material_id(ABSENT)?, Arc::new(set).into());
            self.generator = Arc::new(Nothing(absent));
            self.sparse = Some(Sparse { absent, set, reshaping: Mutex::default() });
        }
        Ok(())
    }

    /// The same chunk: as a list of its few voxels, if the world is sparse and they are few.
    pub(crate) fn thinned(&self, pos: ChunkPos, mut chunk: Chunk) -> Result<Chunk, Error> {
        let Some(sparse) = &self.sparse else { return Ok(chunk) };
        if sparse.set.read().count_in(pos.voxels()) > LISTED_VOXELS as u64 {
            return Ok(chunk);
        }
        for (index, channel) in (0..).zip(chunk.channels_mut()) {
            let background = sparse.background(index);
            let dense = channel.to_dense().map_err(Error::in_chunk(pos))?;
            let count = CHUNK_CELLS - dense.count_equal(CellBox::ALL, background);
            *channel = Channel::uniform(background);
            for cell in cells().filter(|&cell| dense.get(cell) != background).take(count) {
                channel.set(cell, dense.get(cell)).map_err(Error::in_chunk(pos))?;
            }
        }
        Ok(chunk)
    }
}

impl Sparse {
    pub fn durable(&self) -> Arc<SparseSet> {
        let _settled = self.reshaping.lock();
        self.set.read().clone()
    }

    /// Refuses effects that write on a missing voxel, or that make one go missing.
    pub fn check(&self, pos: ChunkPos, delta: &Delta) -> Result<(), Error> {
        let set = self.set.read();
        let check = |at: Pos, channel: u8, value: Value| match (
            set.contains(at),
            value == self.background(channel),
        ) {
            (false, false) => Err(Error::Absent(at)),
            (true, true) if channel == 0 => Err(Error::Invalid(format!(
                "an edit can't make {at} absent; remove the voxel instead"
            ))),
            _ => Ok(()),
        };
        delta.iter().try_for_each(|effect| match effect {
            Effect::Set { channel, cell, value } => check(pos.voxel(cell), channel, value),
            Effect::Fill { channel, area, value } => {
                let area = area.in_chunk(pos);
                let is_whole = u128::from(set.count_in(area)) == area.volume();
                let sample = if is_whole { VoxelBox::at(area.min) } else { area };
                sample.iter().try_for_each(|at| check(at, channel, value))
            }
            Effect::Replace { channel, packet } => {
                let dense = codec::decode(packet).map_err(Error::in_chunk(pos))?;
                cells().try_for_each(|cell| check(pos.voxel(cell), channel, dense.get(cell)))
            }
        })
    }

    /// What a missing voxel holds.
    fn background(&self, channel: u8) -> Value {
        if channel == 0 { self.absent.into() } else { 0 }
    }
}

impl Generator for Nothing {
    fn uniform(&self, _: ChunkBox) -> Option<MaterialId> {
        Some(self.0)
    }

    fn generate(&self, _: ChunkPos) -> Result<Dense, GenerateError> {
        Ok(Dense::uniform(self.0.into()))
    }

    fn surface(&self, _: i64, _: i64) -> i64 {
        0
    }
}

fn cells() -> impl Iterator<Item = Cell> {
    (0..CHUNK_CELLS).map(Cell::from_index)
}
