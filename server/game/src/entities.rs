//! Every entity, and what viewers are told of them.
//!
//! A move goes out as a datagram. Appearing, changing, entering another chunk and coming to rest go
//! out reliably, so a viewer ends up right whatever is lost.

use foldhash::HashMap;
use indexmap::IndexMap;
use voxhold_rules::message::{Entity, EntityId, Kind, Move, ToClient, chunk_of};
use voxhold_rules::motion::Look;
use voxhold_space::{Handle, Point, PointBox, SpatialHash};
use voxhold_voxel::{ChunkBox, ChunkPos};

use crate::audience::Audience;

/// Suits the commonest scans, which are for items within an arm's length.
const SCAN_CELL_VOXELS: u8 = 8;
/// So many moves at their longest fit a datagram.
const MOVES_PER_MESSAGE: usize = 56;

pub struct Entities {
    pub hash: SpatialHash<Thing>,
    pub audience: Audience,
    pub tick: u64,
    pub next_id: EntityId,
    handles: HashMap<EntityId, Handle>,
    /// Those that moved in this tick or the last, and whether in this one. Removal leaves a gap.
    moving: Vec<Option<(Handle, bool)>>,
}

pub struct Thing {
    pub id: EntityId,
    pub kind: Kind,
    pub look: Look,
    /// Its index in `moving`.
    moving: Option<u32>,
}

impl Entities {
    pub fn new() -> Self {
        let (audience, handles, moving) = Default::default();
        let hash = SpatialHash::with_cell_side(SCAN_CELL_VOXELS);
        Self { hash, audience, tick: 0, next_id: 1, handles, moving }
    }

    pub fn insert(&mut self, id: EntityId, at: Point, kind: Kind) -> Handle {
        let handle = self.hash.insert(at, Thing { id, kind, look: Look::default(), moving: None });
        self.handles.insert(id, handle);
        self.next_id = self.next_id.max(id + 1);
        self.show(handle, None);
        handle
    }

    pub fn remove(&mut self, handle: Handle) {
        let chunk = chunk_of(self.hash.position(handle));
        let Thing { id, moving, .. } = self.hash.remove(handle);
        self.handles.remove(&id);
        moving.into_iter().for_each(|index| self.moving[index as usize] = None);
        self.audience.show(chunk, None, &ToClient::Gone(id));
    }

    pub fn set_kind(&mut self, handle: Handle, kind: Kind) {
        self.hash[handle].kind = kind;
        self.show(handle, None);
    }

    #[inline]
    pub fn move_to(&mut self, handle: Handle, to: Point, look: Look) {
        let (from, thing) = (self.hash.position(handle), &mut self.hash[handle]);
        if (from, std::mem::replace(&mut thing.look, look)) == (to, look) {
            return;
        }
        let index = *thing.moving.get_or_insert_with(|| {
            self.moving.push(None);
            self.moving.len() as u32 - 1
        });
        self.moving[index as usize] = Some((handle, true));
        self.hash.move_to(handle, to);
        if chunk_of(from) != chunk_of(to) {
            self.show(handle, Some(chunk_of(from)));
        }
    }

    pub fn find(&self, id: EntityId) -> Option<Handle> {
        self.handles.get(&id).copied()
    }

    pub fn describe(&self, handle: Handle) -> Entity {
        let Thing { id, kind, look, .. } = &self.hash[handle];
        Entity { id: *id, at: self.hash.position(handle), look: *look, kind: kind.clone() }
    }

    /// Sends one seat all that is in these chunks.
    pub fn introduce(&mut self, seat: usize, chunks: ChunkBox) {
        let (voxels, mut found) = (chunks.voxels(), Vec::new());
        let area = PointBox::new(voxels.min.into(), voxels.max.into());
        self.hash.scan_box(area, |handle, _| found.push(handle));
        for handle in found {
            let entity = self.describe(handle);
            self.audience.send(seat, &ToClient::Entity { tick: self.tick, entity });
        }
    }

    /// Whether viewers have yet to hear where something stopped.
    pub fn is_moving(&self) -> bool {
        !self.moving.is_empty()
    }

    /// Sends this tick's moves.
    pub fn end_tick(&mut self) {
        let mut by_chunk = IndexMap::<ChunkPos, Vec<Move>, foldhash::fast::RandomState>::default();
        for (handle, has_moved) in std::mem::take(&mut self.moving).into_iter().flatten() {
            let (at, thing) = (self.hash.position(handle), &mut self.hash[handle]);
            thing.moving = has_moved.then_some(self.moving.len() as u32);
            if has_moved {
                self.moving.push(Some((handle, false)));
                by_chunk.entry(chunk_of(at)).or_default().push(Move::new(thing.id, at, thing.look));
            } else {
                self.show(handle, None);
            }
        }
        let mut parts: Vec<_> = by_chunk
            .iter()
            .flat_map(|(&chunk, moves)| {
                moves.chunks(MOVES_PER_MESSAGE).map(move |part| (chunk, part))
            })
            .collect();
        // Whose datagrams are full misses the last of these, so each tick starts elsewhere.
        let first = fastrand::Rng::with_seed(self.tick).usize(..=parts.len());
        parts.rotate_left(first);
        for (chunk, moves) in parts {
            let moved =
                ToClient::Moved { tick: self.tick, chunk: chunk.into(), moves: moves.into() };
            self.audience.show_datagram(chunk, &moved);
        }
    }

    fn show(&mut self, handle: Handle, before: Option<ChunkPos>) {
        let (tick, entity) = (self.tick, self.describe(handle));
        self.audience.show(chunk_of(entity.at), before, &ToClient::Entity { tick, entity });
    }
}
