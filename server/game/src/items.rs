//! Dropped items: they fall, merge, are picked up and despawn. One at rest costs no tick anything.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use foldhash::HashSet;
use parking_lot::Mutex;
use voxhold_rules::Stack;
use voxhold_rules::message::{EntityId, Kind};
use voxhold_rules::motion::{Body, Look, PLAYER, Terrain};
use voxhold_space::{Handle, Point, VOXEL};
use voxhold_voxel::{ChunkPos, VoxelBox};
use voxhold_world::{Error, Following};

use crate::commit::{Change, decode};
use crate::{Game, Role, limits};

pub(crate) const SHELF: &str = "game.items";
/// From the middle of a player.
const PICK_UP_REACH: i64 = 7 * VOXEL / 4;
const MERGE_REACH: i64 = VOXEL;
/// A player looks for items, and resting items for changed ground, once in so many ticks.
const TURNS: u64 = 4;
/// Stacks that land, or despawn, in one tick. The rest wait their turn.
const PER_TICK: usize = 64;
/// Stacks that fall at once. More hang where they are until some have landed.
const FALLING_PER_TICK: usize = 768;

/// A stack that is about to enter the world.
pub(crate) struct Thrown {
    pub stack: Stack,
    pub body: Body,
    /// Until it can be picked up.
    pub delay_ticks: u64,
}

#[derive(Default)]
pub(crate) struct Items {
    /// By id, which is by age.
    all: BTreeMap<EntityId, Item>,
    /// Those not at rest. Removal leaves a gap.
    falling: Vec<Option<(EntityId, Handle, Body)>>,
    /// Those that came to rest somewhere new, and are yet to be merged and saved.
    landed: VecDeque<EntityId>,
    /// The chunks that have changed, noted only while there are items.
    changed: Arc<Mutex<HashSet<ChunkPos>>>,
    following: Option<Following>,
    must_wake_all: bool,
}

struct Item {
    handle: Handle,
    born: u64,
    free_from: u64,
    /// Its index in `falling`.
    falling: Option<usize>,
    /// Where it last came to rest.
    rested_at: Option<Point>,
}

impl Items {
    pub fn len(&self) -> usize {
        self.all.len()
    }

    pub fn oldest(&self) -> impl Iterator<Item = EntityId> {
        self.all.keys().copied()
    }

    pub fn handle(&self, id: EntityId) -> Handle {
        self.all[&id].handle
    }

    pub fn remove(&mut self, id: EntityId) -> Handle {
        let item = self.all.remove(&id).expect("the item exists");
        item.falling.into_iter().for_each(|index| self.falling[index] = None);
        if self.all.is_empty() {
            *self = Self::default();
        }
        item.handle
    }

    /// Has every item check its footing.
    pub fn wake_all(&mut self) {
        self.must_wake_all = true;
    }
}

impl Game {
    pub(crate) fn load_items(&mut self) -> Result<(), Error> {
        for record in self.world.clone().shelf(SHELF) {
            let (key, bytes) = record?;
            let (id, (stack, at)) = (decode(SHELF, &key)?, decode(SHELF, &bytes)?);
            self.add_item(
                u64::from_be_bytes(id),
                Thrown { stack, body: Body::at(at), delay_ticks: 0 },
            );
        }
        Ok(())
    }

    pub(crate) fn add_item(&mut self, id: EntityId, Thrown { stack, body, delay_ticks }: Thrown) {
        let (born, items) = (self.entities.tick, &mut self.items);
        let handle = self.entities.insert(id, body.at, Kind::Item(stack));
        let (free_from, falling) = (born + delay_ticks, Some(items.falling.len()));
        items.all.insert(id, Item { handle, born, free_from, falling, rested_at: None });
        items.falling.push(Some((id, handle, body)));
        items.following.get_or_insert_with(|| {
            let changed = items.changed.clone();
            self.world
                .follow(move |commit| changed.lock().extend(commit.changes.iter().map(|to| to.pos)))
        });
    }

    pub(crate) fn tick_items(&mut self) {
        let now = self.entities.tick;
        if now.is_multiple_of(TURNS) {
            self.wake_items();
        }
        let (Items { all, falling, landed, .. }, mut index) = (&mut self.items, 0);
        while let Some(entry) = falling.get_mut(index).filter(|_| index < FALLING_PER_TICK) {
            if let Some((id, handle, body)) = entry {
                if !body.fall(&mut self.voxels) {
                    self.entities.move_to(*handle, body.at, Look::default());
                    index += 1;
                    continue;
                }
                let item = all.get_mut(id).expect("a falling item exists");
                item.falling = None;
                landed.extend((item.rested_at.replace(body.at) != Some(body.at)).then_some(*id));
            }
            falling.swap_remove(index);
            if let Some(Some((moved, ..))) = falling.get(index) {
                all.get_mut(moved).expect("a falling item exists").falling = Some(index);
            }
        }

        let expired = all.iter().take_while(|(_, item)| item.born + limits::ITEM_LIFE_TICKS <= now);
        let restacked: Vec<_> = expired.take(PER_TICK).map(|(&id, _)| (id, None)).collect();
        // What the store refuses here is only put off: until the next tick, or the next landing.
        if !restacked.is_empty() {
            _ = self.commit(Change { restacked, ..Change::default() });
        }
        for _ in 0..PER_TICK {
            let Some(id) = self.items.landed.pop_front() else { break };
            if let Some(restacked) = self.merged(id) {
                _ = self.commit(Change { restacked, ..Change::default() });
            }
        }
    }

    #[inline]
    pub(crate) fn pick_up(&mut self, seat: usize) {
        let (now, player) = (self.entities.tick, self.player(seat));
        if !(now + seat as u64).is_multiple_of(TURNS) || player.rights.role < Role::Builder {
            return;
        }
        let (content, middle) = (self.library.content(), Point::new(0, PLAYER.height / 2, 0));
        let (mut inventory, mut restacked) =
            (std::borrow::Cow::Borrowed(&player.inventory), Vec::new());
        self.stacks_near(player.body.at + middle, PICK_UP_REACH, |id, stack| {
            if self.items.all[&id].free_from <= now && inventory.has_room(stack, content) {
                restacked.push((id, inventory.to_mut().add(stack.clone(), content)));
            }
        });
        if !restacked.is_empty() {
            let change = Change { restacked, ..self.change_of(seat, inventory.into_owned()) };
            // If the store refuses, the items stay on the ground.
            _ = self.commit(change);
        }
    }

    /// The stacks after a landed one has joined those around it that fit whole. The youngest takes
    /// them, so that nothing despawns early.
    fn merged(&self, id: EntityId) -> Option<Vec<(EntityId, Option<Stack>)>> {
        let handle = self.items.all.get(&id)?.handle;
        let Kind::Item(stack) = &self.entities.hash[handle].kind else { return None };
        let (mut whole, mut ids) = (stack.clone(), vec![id]);
        self.stacks_near(self.entities.hash.position(handle), MERGE_REACH, |other, stack| {
            if other != id
                && whole.room_for(stack, self.library.content()) == stack.count
                && self.items.all[&other].falling.is_none()
            {
                whole.count += stack.count;
                ids.push(other);
            }
        });
        let youngest = ids.iter().copied().max()?;
        Some(ids.into_iter().map(|id| (id, (id == youngest).then(|| whole.clone()))).collect())
    }

    fn stacks_near(&self, at: Point, reach: i64, mut visit: impl FnMut(EntityId, &Stack)) {
        let hash = &self.entities.hash;
        hash.scan_radius(at, reach, |handle, _| {
            if let Kind::Item(stack) = &hash[handle].kind {
                visit(hash[handle].id, stack);
            }
        });
    }

    fn wake_items(&mut self) {
        let Items { all, falling, changed, must_wake_all, .. } = &mut self.items;
        let (changed, wakes_all) =
            (std::mem::take(&mut *changed.lock()), std::mem::take(must_wake_all));
        if changed.is_empty() && !wakes_all {
            return;
        }
        for (&id, item) in all.iter_mut().filter(|(_, item)| item.falling.is_none()) {
            let at = self.entities.hash.position(item.handle);
            let near = VoxelBox::at(self.voxels.topology().voxel_of(at)).grown(1).chunks();
            if wakes_all || near.iter().any(|chunk| changed.contains(&chunk)) {
                let mut body = Body::at(at);
                if !body.fall(&mut self.voxels) {
                    item.falling = Some(falling.len());
                    falling.push(Some((id, item.handle, body)));
                }
            }
        }
    }
}
