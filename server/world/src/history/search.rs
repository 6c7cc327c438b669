//! Reads history: backwards for people, and forwards for whoever follows the commits.

use voxhold_store::{Entry, Key, Table};
use voxhold_voxel::{CellBox, ChunkPos, Delta, Pos, Value, VoxelBox};

use super::log::{self, Commit};
use super::trace::{Step, overlap};
use super::{Horizon, Retention, Selection, Stamp};
use crate::error::Limit;
use crate::{Error, World, Worlds, limits};

/// Records that a follower gets at a time.
const FOLLOWED_RECORDS: usize = 64;

const fn page_limit(unit: &'static str, limit: usize) -> Limit {
    Limit { subject: "the page of history", unit, limit: limit as u64, advice: "Ask for fewer" }
}

/// The newest commits of a selection.
#[derive(Clone, Debug)]
pub struct Page {
    /// Newest first.
    pub commits: Vec<Found>,
    /// Where history ends, if the search got there and forgotten commits might have been selected.
    pub cut_off: Option<Horizon>,
}

/// What one commit did inside a selection's box.
#[derive(Clone, Debug)]
pub struct Found {
    /// Its number.
    pub version: u64,
    /// Who made it, and when.
    pub stamp: Stamp,
    /// How many of its writes changed a voxel there.
    pub changed: u64,
    /// A box that holds them.
    pub area: VoxelBox,
    /// The first few of them.
    pub voxels: Vec<VoxelChange>,
}

/// One write that changed a voxel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct VoxelChange {
    /// Where.
    pub at: Pos,
    /// The channel's index.
    pub channel: u8,
    /// What was there.
    pub before: Value,
    /// What it wrote.
    pub after: Value,
}

/// One whole commit.
#[derive(Clone, Debug)]
pub struct Recorded {
    /// Its number.
    pub version: u64,
    /// Who made it, and when.
    pub stamp: Stamp,
    /// How many of its writes changed a voxel.
    pub changed: u64,
    /// Its effects on each chunk.
    pub chunks: Vec<(ChunkPos, Delta)>,
}

impl Worlds {
    /// How much history each world keeps.
    pub fn retention(&self) -> Retention {
        self.shared.options.history
    }
}

impl World {
    /// The newest commit that history has forgotten.
    pub fn history_horizon(&self) -> Horizon {
        self.history.lock().horizon
    }

    /// Up to `commits` of the selection, each with up to `voxels` of its changes.
    pub fn history(
        &self,
        selection: &Selection,
        commits: usize,
        voxels: usize,
    ) -> Result<Page, Error> {
        page_limit("commits", limits::HISTORY_COMMITS).check(commits)?;
        page_limit("voxels", limits::HISTORY_VOXELS).check(commits.saturating_mul(voxels))?;
        self.check_inside(selection.area)?;
        let newest = self.version().min(*selection.versions.end());
        let segments = self.history.lock().find(selection);
        let mut found = Vec::new();
        for ([first, last], _) in segments.into_iter().rev().filter(|&(_, may_match)| may_match) {
            let entries = match self.read_history(first, last.min(newest)) {
                Err(Error::Forgotten(_)) => break,
                entries => entries?,
            };
            for entry in entries.iter().rev() {
                log::open(entry, |all| {
                    let taken = all.iter().rev().filter(|commit| {
                        commit.version <= newest && selection.takes(commit.version, commit.stamp)
                    });
                    for commit in taken {
                        if found.len() < commits {
                            found.extend(self.describe(commit, selection.area, voxels)?);
                        }
                    }
                    Ok::<_, Error>(())
                })??;
                if found.len() == commits {
                    return Ok(Page { commits: found, cut_off: None });
                }
            }
        }
        let cut_off = Some(self.history_horizon()).filter(|&horizon| selection.reaches(horizon));
        Ok(Page { commits: found, cut_off })
    }

    /// The next few durable commits after `version`, oldest first, and none if there are none yet.
    ///
    /// Fails with [`Error::Forgotten`] if the first of them is no longer kept.
    pub fn commits_after(&self, version: u64) -> Result<Vec<Recorded>, Error> {
        let (number, newest) = (self.info.number, self.version());
        if version >= newest {
            return Ok(Vec::new());
        }
        let keys = Key::history(number, version + 1)..Key::history(number, newest + 1);
        let mut recorded = Vec::new();
        for entry in self.shared.store.scan(&keys, FOLLOWED_RECORDS)? {
            let damaged = || voxhold_store::Error::Corrupt(entry.key.clone());
            let commits = log::open(&entry, |all| {
                let later = all.into_iter().filter(|commit| commit.version > version);
                later.map(Recorded::of).collect::<Option<Vec<_>>>()
            })?;
            recorded.extend(commits.ok_or_else(damaged)?);
        }
        self.check_kept(version + 1).map(|()| recorded)
    }

    /// The records that hold the commits from `first` to `last`, which lie in one segment.
    pub(super) fn read_history(&self, first: u64, last: u64) -> Result<Vec<Entry>, Error> {
        let (number, mut entries) = (self.info.number, Vec::new());
        let keys = Key::history(number, first)..Key::table(number, Table::History).end;
        for entry in self.shared.store.entries(keys).take_while(|_| first <= last) {
            let entry = entry?;
            let is_last = entry.key.version_in(Table::History) >= Some(last);
            entries.push(entry);
            if is_last {
                break;
            }
        }
        self.check_kept(first).map(|()| entries)
    }

    /// Called after reading, since a trim may have overtaken the read.
    fn check_kept(&self, version: u64) -> Result<(), Error> {
        let horizon = self.history_horizon();
        if version <= horizon.version { Err(Error::Forgotten(horizon)) } else { self.check_alive() }
    }

    /// What `commit` did in `area`, if anything. Decodes only what it must.
    fn describe(
        &self,
        commit: &Commit,
        area: VoxelBox,
        most: usize,
    ) -> Result<Option<Found>, Error> {
        let (mut changed, mut voxels, mut hull) = (0, Vec::new(), None::<VoxelBox>);
        for change in &commit.changes {
            let Some(within) = area.cells_in(change.pos) else { continue };
            let parts = change.areas().filter_map(|cells| overlap(cells, within));
            let parts = parts.map(|cells| cells.in_chunk(change.pos));
            let Some(part) = parts.reduce(VoxelBox::hull) else { continue };
            hull = Some(hull.map_or(part, |hull| hull.hull(part)));
            if within == CellBox::ALL && voxels.len() == most {
                changed += change.changed;
                continue;
            }
            change.steps(self, within, |Step { channel, cell, before, after }| {
                changed += 1;
                if voxels.len() < most {
                    voxels.push(VoxelChange { at: change.pos.voxel(cell), channel, before, after });
                }
            })?;
        }
        let &Commit { version, stamp, .. } = commit;
        Ok(hull.filter(|_| changed > 0).map(|area| Found { version, stamp, changed, area, voxels }))
    }
}

impl Recorded {
    fn of(Commit { version, stamp, changes }: Commit) -> Option<Self> {
        let changed = changes.iter().map(|change| change.changed).sum();
        let chunks =
            changes.iter().map(|change| Some((change.pos, Delta::from_bytes(change.delta)?)));
        Some(Self { version, stamp, changed, chunks: chunks.collect::<Option<_>>()? })
    }
}
