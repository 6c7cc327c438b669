//! The bytes of a record of history: each commit, and what it did to each chunk.

use std::time::Duration;

use voxhold_store::{Entry, records};
use voxhold_voxel::{ChunkPos, varint};

use crate::edit::Applied;
use crate::{Edit, Op};

/// Who made a commit, and when.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stamp {
    /// As in [`Edit::author`].
    pub author: u32,
    /// Milliseconds since 1970.
    pub time_ms: u64,
    /// Whether it took earlier commits back.
    pub is_rollback: bool,
}

/// The record of the open group, as it is being written.
#[derive(Default)]
pub(crate) struct Log {
    pub(super) bytes: Vec<u8>,
    /// The chunk that the next one's position is counted from.
    last: ChunkPos,
}

/// One commit of a record.
pub(super) struct Commit<'a> {
    pub version: u64,
    pub stamp: Stamp,
    pub changes: Vec<Change<'a>>,
}

/// What a commit did to one chunk.
#[derive(Clone, Copy)]
pub(super) struct Change<'a> {
    pub pos: ChunkPos,
    /// How many of its writes changed a voxel.
    pub changed: u64,
    pub delta: &'a [u8],
    pub trace: &'a [u8],
}

impl Stamp {
    pub(crate) fn of(edit: &Edit, now: Duration) -> Self {
        let is_rollback = matches!(edit.ops.first(), Some(Op::Revert { .. }));
        Self { author: edit.author, time_ms: now.as_millis() as u64, is_rollback }
    }
}

impl Log {
    /// Starts a commit. Its first byte is 0, where a change's never is.
    pub fn begin(&mut self, version: u64, Stamp { author, time_ms, is_rollback }: Stamp) {
        for number in [0, version, author.into(), time_ms, is_rollback.into()] {
            varint::write(&mut self.bytes, number);
        }
    }

    /// Adds a change to the commit that was last begun.
    #[inline]
    pub fn add(&mut self, pos: ChunkPos, applied: &Applied) {
        varint::write(&mut self.bytes, applied.changed);
        for step in (pos - std::mem::replace(&mut self.last, pos)).to_array() {
            varint::write_signed(&mut self.bytes, step);
        }
        varint::write_bytes(&mut self.bytes, applied.delta.as_bytes());
        varint::write_bytes(&mut self.bytes, applied.trace.as_bytes());
    }
}

/// The commits in what a [`Log`] wrote, oldest first.
pub(super) fn parse(mut bytes: &[u8]) -> Option<Vec<Commit<'_>>> {
    let (input, mut commits, mut pos) = (&mut bytes, Vec::<Commit>::new(), ChunkPos::default());
    while !input.is_empty() {
        let changed = varint::read(input)?;
        if changed == 0 {
            let (version, author, time_ms) =
                (varint::read(input)?, varint::read(input)?, varint::read(input)?);
            let stamp = Stamp { author, time_ms, is_rollback: varint::read::<u8>(input)? == 1 };
            commits.push(Commit { version, stamp, changes: Vec::new() });
        } else {
            let mut step = || varint::read_signed(input);
            pos = pos + ChunkPos::new(step()?, step()?, step()?);
            let (delta, trace) = (varint::read_bytes(input)?, varint::read_bytes(input)?);
            commits.last_mut()?.changes.push(Change { pos, changed, delta, trace });
        }
    }
    Some(commits)
}

/// Calls `read` with the commits of a stored record.
pub(super) fn open<T>(
    entry: &Entry,
    read: impl FnOnce(Vec<Commit<'_>>) -> T,
) -> Result<T, voxhold_store::Error> {
    let record: records::History = entry.parse()?;
    parse(&record.commits).map(read).ok_or_else(|| voxhold_store::Error::Corrupt(entry.key.clone()))
}

pub(crate) fn is_well_formed(entry: &Entry) -> bool {
    open(entry, |_| ()).is_ok()
}
