//! What is fixed to voxels, durably: blockers and attachments. And the removal that they prevent.

use std::collections::BTreeMap;

use foldhash::HashMap;
use voxhold_rules::limits::DATA_BYTES;
use voxhold_rules::message::{Kind, ToClient, chunk_of};
use voxhold_rules::motion::{PLAYER, Terrain};
use voxhold_space::{Blockers, SparseSet};
use voxhold_voxel::{ChunkBox, ChunkPos, Pos, VoxelBox};
use voxhold_world::{Error, check_name};

use crate::commit::{Change, decode, encode};
use crate::{Game, Receipt, conflict, limits};

const BLOCKERS: &str = "game.blockers";
const ATTACHMENTS: &str = "game.attachments";
/// What an attachment counts for beside its name and data.
const OVERHEAD_BYTES: usize = 64;

/// By the chunk of the view that each one's voxel stands in.
#[derive(Default)]
pub(crate) struct Attachments {
    chunks: HashMap<ChunkPos, Attached>,
    bytes: usize,
}

#[derive(Default)]
struct Attached {
    data: BTreeMap<(Pos, String), Vec<u8>>,
    bytes: usize,
}

impl Game {
    /// Every blocker, whether or not the voxels under it exist.
    pub fn blockers(&self) -> &Blockers {
        &self.voxels.blockers
    }

    /// How many blockers cover a voxel. One that the world lacks is an error.
    pub fn blocked(&self, at: Pos) -> Result<usize, Error> {
        self.voxels.check_exists(at).map(|()| self.voxels.blockers.count(at))
    }

    /// Adds a blocker or moves it, or with `None` removes it. It is named as a world is.
    pub fn set_blocker(&mut self, name: &str, area: Option<VoxelBox>) -> Result<Receipt, Error> {
        check_name("blocker", name)?;
        let mut change = Change::default();
        if let Some(area) = area {
            self.world.check_inside(area)?;
            let count =
                self.blockers().iter().len() + usize::from(self.blockers().get(name).is_none());
            limits::check("the world", count, "blockers", limits::BLOCKERS)?;
            change.records.put(BLOCKERS, name, encode(&(name, corners(area))));
        } else {
            change.records.delete(BLOCKERS, name);
        }
        change.notice.news = Some((None, blocker_news(name, area)));
        let receipt = self.commit_for_receipt(change)?;
        self.voxels.blockers.set(name, area);
        self.items.wake_all();
        Ok(receipt)
    }

    /// A voxel's attachments, in order of name.
    pub fn attachments(&self, at: Pos) -> impl Iterator<Item = (&str, &[u8])> {
        let chunk = self.attachments.chunks.get(&self.view_chunk(at)).into_iter();
        let from = chunk.flat_map(move |chunk| chunk.data.range((at, String::new())..));
        from.take_while(move |(key, _)| key.0 == at).map(|(key, data)| (&*key.1, &**data))
    }

    /// Attaches data to a voxel, or with `None` removes it. It is named as a world is, and stays
    /// when the block changes. The author must be allowed to edit there.
    pub fn attach(
        &mut self,
        author: u32,
        at: Pos,
        name: &str,
        data: Option<Vec<u8>>,
    ) -> Result<Receipt, Error> {
        check_name("attachment", name)?;
        self.voxels.check_exists(at)?;
        self.world.check_regions(author, &[voxhold_world::Op::set(at, 0)])?;
        let (chunk, key, mut change) =
            (self.view_chunk(at), encode(&(at.to_array(), name)), Change::default());
        if let Some(data) = &data {
            limits::check("the attachment", data.len(), "bytes", DATA_BYTES)?;
            let replaced = self.attachments(at).find(|(other, _)| *other == name);
            let freed = replaced.map_or(0, |(_, data)| cost(name, data));
            let in_chunk = self.attachments.chunks.get(&chunk).map_or(0, |chunk| chunk.bytes);
            for (subject, held, limit) in [
                ("that chunk", in_chunk, limits::CHUNK_ATTACHMENT_BYTES),
                ("the world", self.attachments.bytes, limits::ATTACHMENT_BYTES),
            ] {
                limits::check(
                    subject,
                    held + cost(name, data) - freed,
                    "bytes of attachments",
                    limit,
                )?;
            }
            change.records.put(ATTACHMENTS, key, &**data);
        } else {
            change.records.delete(ATTACHMENTS, key);
        }
        let news = ToClient::Attachment { at: at.into(), name: name.into(), data: data.clone() };
        change.notice.news = Some((Some(chunk), news));
        let receipt = self.commit_for_receipt(change)?;
        self.attachments.set(chunk, (at, name.into()), data);
        Ok(receipt)
    }

    /// [`World::remove_voxels`](voxhold_world::World::remove_voxels), unless one of them has an
    /// occupant, a blocker or an attachment. The game waits until it is durable.
    pub fn remove_voxels(&mut self, author: u32, voxels: &SparseSet) -> Result<u64, Error> {
        let geometry = self.world.geometry();
        let existing = geometry.site().sparse.map(|set| voxels.without(&voxels.without(set)));
        drop(geometry);
        if let Some((at, what)) = existing.and_then(|existing| self.first_in_use(&existing)) {
            return Err(conflict(format!("the voxel at {at} has {what}, so nothing was removed")));
        }
        self.world.remove_voxels(author, voxels)
    }

    pub(crate) fn load_fixtures(&mut self) -> Result<(), Error> {
        for record in self.world.shelf(BLOCKERS) {
            let (name, [min, max]): (String, [[i64; 3]; 2]) = decode(BLOCKERS, &record?.1)?;
            self.voxels.blockers.set(&name, Some(VoxelBox::new(min.into(), max.into())));
        }
        for record in self.world.clone().shelf(ATTACHMENTS) {
            let (key, data) = record?;
            let (at, name): ([i64; 3], String) = decode(ATTACHMENTS, &key)?;
            self.attachments.set(self.view_chunk(at.into()), (at.into(), name), Some(data));
        }
        Ok(())
    }

    fn first_in_use(&self, voxels: &SparseSet) -> Option<(Pos, String)> {
        let (topology, hash) = (self.voxels.topology(), &self.entities.hash);
        let occupied = hash.iter().find_map(|(handle, thing)| {
            let (feet, mut at) = (hash.position(handle), topology.voxel_of(hash.position(handle)));
            let is_in = match thing.kind {
                Kind::Player(_) => topology.any_overlapped(PLAYER.at(feet), |voxel| {
                    at = voxel;
                    voxels.contains(voxel)
                }),
                _ => voxels.contains(at),
            };
            is_in.then(|| (at, "an occupant".into()))
        });
        let blocked = || {
            self.blockers().iter().find_map(|(name, area)| {
                Some((voxels.runs_in(area).next()?.first, format!("the blocker {name:?}")))
            })
        };
        let attached = || {
            let keys = self.attachments.chunks.values().flat_map(|chunk| chunk.data.keys());
            let (at, name) = keys.filter(|(at, _)| voxels.contains(*at)).min()?;
            Some((*at, format!("the attachment {name:?}")))
        };
        occupied.or_else(blocked).or_else(attached)
    }

    fn view_chunk(&self, at: Pos) -> ChunkPos {
        chunk_of(self.voxels.topology().floor(at))
    }
}

impl Attachments {
    pub fn each_in(&self, chunks: ChunkBox, mut send: impl FnMut(ToClient)) {
        let chunks = chunks.iter().take_while(|_| self.bytes > 0);
        for ((at, name), data) in
            chunks.filter_map(|pos| self.chunks.get(&pos)).flat_map(|all| &all.data)
        {
            send(ToClient::Attachment {
                at: at.to_array(),
                name: name.clone(),
                data: Some(data.clone()),
            });
        }
    }

    fn set(&mut self, pos: ChunkPos, key: (Pos, String), data: Option<Vec<u8>>) {
        let chunk = self.chunks.entry(pos).or_default();
        let freed = chunk.data.remove(&key).map_or(0, |old| cost(&key.1, &old));
        let taken = data.as_ref().map_or(0, |data| cost(&key.1, data));
        chunk.data.extend(data.map(|data| (key, data)));
        (chunk.bytes, self.bytes) = (chunk.bytes + taken - freed, self.bytes + taken - freed);
        if chunk.data.is_empty() {
            self.chunks.remove(&pos);
        }
    }
}

pub(crate) fn blocker_news(name: &str, area: Option<VoxelBox>) -> ToClient {
    ToClient::Blocker { name: name.into(), area: area.map(corners) }
}

fn corners(area: VoxelBox) -> [[i64; 3]; 2] {
    [area.min.into(), area.max.into()]
}

fn cost(name: &str, data: &[u8]) -> usize {
    OVERHEAD_BYTES + name.len() + data.len()
}
