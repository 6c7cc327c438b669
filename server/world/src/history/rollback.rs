//! Takes a selection of changes back, as a new commit.
//!
//! Each voxel's changes are walked from the newest. Selected ones are undone until one that isn't
//! selected is met, which ends the matter for that voxel. An earlier rollback is nobody's work: it
//! is passed over together with the changes that it took back. In a sparse world, the adding or
//! removing of a voxel is never undone, and ends the matter on all its channels.

use std::collections::BTreeMap;

use voxhold_voxel::{
    CHUNK_CELLS, Cell, Channel, ChunkPos, Dense, Indices, Value, VoxelBox, varint,
};

use super::Selection;
use super::log::{self, Change};
use super::trace::Step;
use crate::{Edit, Error, Op, World, limits, parallel_map};

/// The whole chunks that one edit may write.
const COMMIT_CHUNKS: usize = limits::EDIT_VOXELS as usize / CHUNK_CELLS;

/// What to take back.
#[derive(Clone, Debug, Default)]
pub struct Rollback {
    /// The changes to undo.
    pub selection: Selection,
    /// The author of the new commit.
    pub author: u32,
    /// Only count.
    pub dry_run: bool,
    /// Undo what history still has of a selection that reaches past it, where it would be refused.
    pub partial: bool,
}

/// What a rollback did, or would do.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RolledBack {
    /// Its last commit, or the commit that it read if it made none.
    pub version: u64,
    /// Voxels that it changed.
    pub changed: u64,
    /// Voxels that it left alone, since a change outside the selection came later.
    pub kept: u64,
    /// A box around the changed voxels.
    pub area: Option<VoxelBox>,
    /// Whether history had all of the selection.
    pub is_complete: bool,
}

/// What a change is to a rollback.
const SELECTED: u8 = 0;
const OTHER: u8 = 1;
const OTHER_ROLLBACK: u8 = 2;

/// Where the walk stands for one voxel.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Status {
    /// A selected change would be undone.
    #[default]
    Open,
    /// Passing over changes that were taken back, as far as the one that replaced `restored`.
    Passing,
    /// Somebody else's change stands.
    Settled,
    /// It does, over a selected change.
    Kept,
}

/// The walk over one channel of one chunk. `from` and `to` agree wherever nothing is undone.
struct Undoing {
    status: Box<[Status; CHUNK_CELLS]>,
    from: Dense,
    to: Dense,
    restored: Dense,
    area: Option<VoxelBox>,
}

impl World {
    /// Undoes the selected changes, and returns once that is durable. It is one commit for each
    /// 4,096 chunks.
    ///
    /// Fails with [`Error::Forgotten`] if the selection reaches past what history has kept.
    pub fn rollback(&self, rollback: &Rollback) -> Result<RolledBack, Error> {
        let Rollback { selection, author, dry_run, partial } = rollback;
        self.check_inside(selection.area)?;
        let version = self.version();
        let chunks = self.gather(selection, version)?;
        let horizon = self.history_horizon();
        let is_complete = !selection.reaches(horizon);
        if !is_complete && !partial {
            return Err(Error::Forgotten(horizon));
        }

        let mut result = RolledBack { version, is_complete, ..RolledBack::default() };
        let mut ops = Vec::new();
        for (undone, kept) in
            parallel_map(&chunks, |(pos, changes)| self.undo(*pos, changes, selection))?
        {
            result.kept += kept;
            for (op, changed) in undone {
                result.changed += if *dry_run { changed } else { 0 };
                result.area = Some(result.area.map_or(op.area(), |area| area.hull(op.area())));
                ops.push(op);
            }
        }
        // Ahead of the edits, so that a dry run says so too, and several commits are refused as one.
        self.check_regions(*author, &ops)?;
        for ops in ops.chunks(COMMIT_CHUNKS).filter(|_| !dry_run) {
            let outcome = self.edit(Edit { author: *author, ..Edit::new(ops.into()) })?;
            result.version = outcome.version;
            result.changed += outcome.changed;
        }
        Ok(result)
    }

    /// Each chunk with a selected change, and its changes from that one up to commit `newest`.
    fn gather(
        &self,
        selection: &Selection,
        newest: u64,
    ) -> Result<Vec<(ChunkPos, Vec<u8>)>, Error> {
        let (area, mut chunks) = (selection.area.chunks(), BTreeMap::<ChunkPos, Vec<u8>>::new());
        // Undoing an admin's work must not bring back what their rollbacks removed.
        let by_version = selection.versions != Selection::default().versions;
        let segments = self.history.lock().find(selection);
        for ([first, last], _) in segments.into_iter().skip_while(|&(_, may_match)| !may_match) {
            let entries = match self.read_history(first, last.min(newest)) {
                // What was gathered is older still, and can't be undone across the gap.
                Err(Error::Forgotten(_)) => {
                    chunks.clear();
                    continue;
                }
                entries => entries?,
            };
            for entry in entries {
                log::open(&entry, |commits| {
                    for commit in commits {
                        let role = match selection.takes(commit.version, commit.stamp)
                            && (by_version || !commit.stamp.is_rollback)
                        {
                            true => SELECTED,
                            false if commit.stamp.is_rollback => OTHER_ROLLBACK,
                            false => OTHER,
                        };
                        for change in commit.changes.iter().filter(|all| area.contains(all.pos)) {
                            if role == SELECTED || chunks.contains_key(&change.pos) {
                                let bytes = chunks.entry(change.pos).or_default();
                                bytes.push(role);
                                varint::write_bytes(bytes, change.delta);
                                varint::write_bytes(bytes, change.trace);
                            }
                        }
                    }
                })?;
            }
        }
        Ok(chunks.into_iter().collect())
    }

    /// The operations that undo one chunk, each with the voxels that it changes, and the voxels kept.
    fn undo(
        &self,
        pos: ChunkPos,
        mut bytes: &[u8],
        selection: &Selection,
    ) -> Result<(Vec<(Op, u64)>, u64), Error> {
        let within = selection.area.cells_in(pos).expect("only chunks in the box are gathered");
        let changes = std::iter::from_fn(|| {
            let role = *bytes.split_off_first()?;
            let (delta, trace) = (varint::read_bytes(&mut bytes)?, varint::read_bytes(&mut bytes)?);
            Some((role, Change { pos, changed: 0, delta, trace }))
        });
        let (mut channels, mut steps, mut kept) = (BTreeMap::new(), Vec::new(), 0);
        let absent = self.absent().map(Value::from);
        let reshapes = |step: &Step| {
            step.channel == 0 && absent.is_some_and(|it| step.before == it || step.after == it)
        };
        let mut reshaped = foldhash::HashSet::default();
        for (mut role, change) in changes.collect::<Vec<_>>().into_iter().rev() {
            change.steps(self, within, |step| steps.push(step))?;
            // A commit that adds or removes voxels does nothing else.
            for step in steps.iter().filter(|step| reshapes(step)) {
                reshaped.insert(step.cell.index());
                role = OTHER;
            }
            for step in steps.drain(..).rev() {
                let undoing = channels.entry(step.channel).or_insert_with(Undoing::new);
                if reshaped.contains(&step.cell.index()) {
                    undoing.settle(step.cell);
                }
                kept += u64::from(undoing.meet(pos, step, role));
            }
        }
        let ops = channels.into_iter().filter_map(|(channel, Undoing { from, to, area, .. })| {
            let (area, changed) = (area?, from.count_differences(&to) as u64);
            let [from, to] = [from, to].map(|voxels| Channel::from_dense(voxels).shrunk());
            (changed > 0).then_some((Op::Revert { channel, area, from, to }, changed))
        });
        Ok((ops.collect(), kept))
    }
}

impl Undoing {
    fn new() -> Self {
        let [from, to, restored] = [0; 3].map(Dense::uniform);
        Self { status: Indices::zeroed(), from, to, restored, area: None }
    }

    /// Undoes nothing older of this voxel.
    fn settle(&mut self, cell: Cell) {
        let status = &mut self.status[cell.index()];
        if *status != Status::Kept {
            *status = Status::Settled;
        }
    }

    /// Takes the next older step. True if that shows that the voxel is kept.
    fn meet(&mut self, pos: ChunkPos, Step { cell, before, after, .. }: Step, role: u8) -> bool {
        let status = &mut self.status[cell.index()];
        match (*status, role) {
            (Status::Open, SELECTED) => {
                if self.from.get(cell) == self.to.get(cell) {
                    self.from.set(cell, after);
                }
                self.to.set(cell, before);
                let voxel = VoxelBox::at(pos.voxel(cell));
                self.area = Some(self.area.map_or(voxel, |area| area.hull(voxel)));
            }
            (Status::Open, OTHER_ROLLBACK) => {
                self.restored.set(cell, after);
                *status = Status::Passing;
            }
            (Status::Open, _) => *status = Status::Settled,
            (Status::Passing, _) if before == self.restored.get(cell) => *status = Status::Open,
            (Status::Settled, SELECTED) => {
                *status = Status::Kept;
                return true;
            }
            _ => {}
        }
        false
    }
}
