//! Divides history into segments, so that a search can pass over most and a trim drop the oldest.
//!
//! A segment's summary is stored when it closes, and can always be made again from its records. A
//! trim moves the horizon before it erases anything, so history never has a gap.

use std::collections::VecDeque;
use std::time::Duration;

use voxhold_store::records::{self, Horizon, Segment};
use voxhold_store::{Batch, Key, Table};
use voxhold_voxel::{ChunkBox, ChunkPos};

use super::log::{self, Commit, Log};
use super::{Retention, Selection};
use crate::{Error, World};

/// A segment closes at this size, or at a sixteenth of either cap.
const SEGMENT_BYTES: u64 = 256 << 10;
/// What a record costs beside its commits: its key and its envelope.
const RECORD_BYTES: u64 = 32;
const FILTER_BYTES: usize = 512;
/// A box of more chunks than this is compared with a segment's hull alone.
const MOST_PROBES: u128 = 512;

/// What a world knows of its history without reading it.
#[derive(Default)]
pub(crate) struct Index {
    pub(super) horizon: Horizon,
    /// Oldest first. The newest may name commits that aren't durable yet.
    segments: VecDeque<Segment>,
    /// Whether the newest takes more.
    is_open: bool,
    bytes: u64,
    /// The records up to this version are gone from the store.
    erased: u64,
}

impl World {
    /// Adds a group's history to its batch. Groups come here in order.
    pub(crate) fn record_history(&self, Log { bytes, .. }: Log, batch: &mut Batch) {
        let commits = log::parse(&bytes).expect("a log reads what it wrote");
        let Some(&Commit { version, stamp, .. }) = commits.last() else { return };
        let (retention, mut index) = (self.shared.options.history, self.history.lock());
        if retention.bytes == 0 {
            index.horizon = Horizon { version, time_ms: stamp.time_ms };
            return;
        }
        if let Some(closed) = index.add(&commits, bytes.len(), retention) {
            batch.put(Key::segment(self.info.number, closed.versions[1]), closed);
        }
        if index.bytes > retention.bytes - retention.bytes / 8 {
            self.shared.upkeep_wanted.raise();
        }
        drop(index);
        let record = records::History { version, commits: bytes.into() };
        batch.put(Key::history(self.info.number, version), &record);
    }

    /// Reads the stored summaries, and makes those that are missing or damaged again.
    pub(crate) fn load_history(&self) -> Result<(), Error> {
        let (store, number, version) = (&self.shared.store, self.info.number, self.version());
        let horizon = match store.read(&Key::horizon(number)) {
            Err(voxhold_store::Error::Corrupt(_)) => None,
            horizon => horizon?,
        };
        let mut index = Index { horizon: horizon.unwrap_or_default(), ..Index::default() };
        for entry in store.entries(Key::table(number, Table::Segments)) {
            if let Ok(segment) = entry?.parse::<Segment>()
                && segment.versions[1] > index.newest()
            {
                self.summarise(&mut index, segment.versions[0] - 1)?;
                index.expect(segment.versions[0], segment.times_ms[0]);
                index.bytes += segment.bytes;
                index.segments.push_back(segment);
                index.is_open = false;
            }
        }
        self.summarise(&mut index, version)?;
        index.expect(version + 1, self.shared.now().as_millis() as u64);
        *self.history.lock() = index;
        Ok(())
    }

    /// Forgets what is past either cap, and erases what is forgotten.
    pub(crate) fn trim_history(&self) -> Result<(), Error> {
        let Retention { bytes: cap, age } = self.shared.options.history;
        let oldest_ms = self.shared.now().saturating_sub(age).as_millis() as u64;
        let (durable, index) = (self.version(), self.history.lock());
        // Trimming starts early, so that the cap holds while edits go on.
        let (mut excess, mut through) = (index.bytes.saturating_sub(cap - cap / 8), 0);
        for segment in index.segments.iter().take_while(|segment| segment.versions[1] <= durable) {
            if excess == 0 && segment.times_ms[1] >= oldest_ms {
                break;
            }
            (excess, through) = (excess.saturating_sub(segment.bytes), segment.versions[1]);
        }
        drop(index);
        self.forget_history(through)
    }

    /// Forgets the commits up to `through`, and erases all that is forgotten.
    pub(crate) fn forget_history(&self, through: u64) -> Result<(), Error> {
        let (store, number) = (&self.shared.store, self.info.number);
        let _alone = self.checkpointing.lock();
        let (durable, mut index) = (self.version(), self.history.lock());
        index.forget(through);
        let (horizon, erased) = (index.horizon, index.erased);
        drop(index);
        if horizon.version == erased || horizon.version > durable {
            return Ok(());
        }
        let mut batch = Batch::default();
        batch.put(Key::horizon(number), &horizon);
        store.commit(&batch)?;
        for key in [Key::segment, Key::history] {
            store.erase(key(number, erased)..key(number, horizon.version + 1))?;
        }
        self.history.lock().erased = horizon.version;
        Ok(())
    }

    /// Adds the records after the newest that `index` has, up to the one that ends at `last`.
    fn summarise(&self, index: &mut Index, last: u64) -> Result<(), Error> {
        let key = |version: u64| Key::history(self.info.number, version + 1);
        if index.newest() >= last {
            return Ok(());
        }
        for entry in self.shared.store.entries(key(index.newest())..key(last)) {
            let Ok(record) = entry?.parse::<records::History>() else { continue };
            if let Some(commits @ [first, ..]) = log::parse(&record.commits).as_deref() {
                index.expect(first.version, first.stamp.time_ms);
                index.add(commits, record.commits.len(), self.shared.options.history);
            }
        }
        Ok(())
    }
}

impl Index {
    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    /// The first and last commits of each segment that may have changes in the selection's box,
    /// oldest first, and whether it may meet the other conditions too.
    pub(super) fn find(&self, selection: &Selection) -> Vec<([u64; 2], bool)> {
        let area = selection.area.chunks();
        let bits = (area.volume() <= MOST_PROBES).then(|| area.iter().map(bit).collect::<Vec<_>>());
        let is_near = |segment: &&Segment| {
            let is_set = |&(byte, mask): &(usize, u8)| {
                segment.chunks.get(byte).is_none_or(|byte| byte & mask != 0)
            };
            hull(segment).intersection(area).is_some()
                && bits.as_ref().is_none_or(|bits| bits.iter().any(is_set))
        };
        let overlap = |[first, last]: [u64; 2], wanted: &std::ops::RangeInclusive<u64>| {
            first <= *wanted.end() && *wanted.start() <= last
        };
        let found = self.segments.iter().filter(is_near).map(|segment| {
            let [first, last] = segment.versions;
            let may_match = overlap(segment.versions, &selection.versions)
                && overlap(segment.times_ms, &selection.times_ms)
                && selection.authors.as_ref().is_none_or(|authors| {
                    authors.iter().any(|author| segment.authors >> (author % 64) & 1 == 1)
                });
            ([first.max(self.horizon.version + 1), last], may_match)
        });
        found.filter(|([first, last], _)| first <= last).collect()
    }

    fn newest(&self) -> u64 {
        self.segments.back().map_or(0, |segment| segment.versions[1]).max(self.horizon.version)
    }

    /// Notes the next commit that is on record. If some before it aren't, history begins there.
    fn expect(&mut self, version: u64, time_ms: u64) {
        if version > self.newest() + 1 {
            self.forget(version - 1);
            self.horizon.time_ms = self.horizon.time_ms.max(time_ms);
        }
    }

    fn forget(&mut self, through: u64) {
        self.horizon.version = self.horizon.version.max(through);
        while let Some(oldest) = self.segments.front().filter(|old| old.versions[0] <= through) {
            self.horizon.time_ms = self.horizon.time_ms.max(oldest.times_ms[1]);
            if oldest.versions[1] > through {
                return;
            }
            self.bytes -= oldest.bytes;
            self.segments.pop_front();
        }
    }

    /// Adds one record's commits. Returns the segment before them, if they close it.
    fn add(&mut self, commits: &[Commit], bytes: usize, retention: Retention) -> Option<&Segment> {
        let (version, time_ms) = (commits[0].version, commits[0].stamp.time_ms);
        let is_full = |open: &Segment| {
            let span = Duration::from_millis(time_ms.saturating_sub(open.times_ms[0]));
            open.bytes >= SEGMENT_BYTES.min(retention.bytes / 16) || span >= retention.age / 16
        };
        let closes = self.is_open && self.segments.back().is_some_and(is_full);
        let mut bytes = bytes as u64 + RECORD_BYTES;
        if closes || !self.is_open || self.segments.is_empty() {
            bytes += FILTER_BYTES as u64 + 4 * RECORD_BYTES;
            self.is_open = true;
            self.segments.push_back(Segment {
                versions: [version; 2],
                times_ms: [time_ms; 2],
                bytes: 0,
                authors: 0,
                hull: [[i64::MAX; 3], [i64::MIN; 3]],
                chunks: vec![0; FILTER_BYTES].into(),
            });
        }
        let segment = self.segments.back_mut()?;
        let mut area = hull(segment);
        for Commit { version, stamp, changes } in commits {
            let [earliest, latest] = segment.times_ms;
            segment.times_ms = [earliest.min(stamp.time_ms), latest.max(stamp.time_ms)];
            segment.versions[1] = *version;
            segment.authors |= 1 << (stamp.author % 64);
            for change in changes {
                let (byte, mask) = bit(change.pos);
                segment.chunks[byte] |= mask;
                area = area.hull(ChunkBox::at(change.pos));
            }
        }
        segment.hull = [area.min.into(), area.max.into()];
        segment.bytes += bytes;
        self.bytes += bytes;
        self.segments.iter().nth_back(1).filter(|_| closes)
    }
}

fn hull(segment: &Segment) -> ChunkBox {
    ChunkBox::new(segment.hull[0].into(), segment.hull[1].into())
}

/// A chunk's place in a segment's filter. Part of the stored format.
fn bit(pos: ChunkPos) -> (usize, u8) {
    let mix = |hash: u64, axis: i64| (hash ^ axis as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let index = (pos.to_array().into_iter().fold(0, mix) >> 52) as usize;
    (index / 8, 1 << (index % 8))
}
