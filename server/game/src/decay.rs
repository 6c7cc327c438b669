//! Leaves that decay once the log that held them has been mined.

use std::collections::{BTreeSet, VecDeque};

use foldhash::HashSet;
use voxhold_rules::Mode;
use voxhold_rules::content::Block;
use voxhold_rules::motion::Terrain;
use voxhold_space::Contact;
use voxhold_voxel::{AIR, MaterialId, Pos, VoxelBox};

use crate::Game;
use crate::actions::replace;
use crate::commit::Change;

/// The most steps through other leaves by which a log holds one.
const HOLD_STEPS: i64 = 6;
/// Leaves that are searched from in one tick. Each search reads under 400 voxels.
const SEARCHES_PER_TICK: usize = 8;
/// Leaves that may wait for a search. More are left standing.
const WAITING: usize = 1 << 16;
/// The first is long enough for the log's removal to be durable.
const DELAY_TICKS: std::ops::Range<u64> = 20..160;

#[derive(Default)]
pub(crate) struct Decay {
    /// When to search from each leaf, and who mined the log.
    due: BTreeSet<(u64, Pos, u32)>,
    waiting: HashSet<Pos>,
}

impl Decay {
    pub fn is_empty(&self) -> bool {
        self.due.is_empty()
    }
}

impl Game {
    /// Marks the leaves that a block named `mined` may have held.
    pub(crate) fn plan_decay(&mut self, mined: &str, at: Pos, author: u32) {
        let leaves = self.ids_of(|block| block.held_by.iter().any(|holder| holder == mined));
        // One more than a log reaches, for the rest of a vein.
        let near = VoxelBox::at(at).grown(HOLD_STEPS + 1).iter();
        for at in near.take_while(|_| !leaves.is_empty()) {
            if self.voxels.block(at).is_some_and(|block| leaves.contains(&block))
                && self.decay.waiting.len() < WAITING
                && self.decay.waiting.insert(at)
            {
                let due = self.entities.tick + self.random.u64(DELAY_TICKS);
                self.decay.due.insert((due, at, author));
            }
        }
    }

    pub(crate) fn tick_decay(&mut self) {
        for _ in 0..SEARCHES_PER_TICK {
            let first = self.decay.due.first().filter(|(due, ..)| *due <= self.entities.tick);
            let Some(&entry @ (_, at, author)) = first else { return };
            self.decay.due.remove(&entry);
            self.decay.waiting.remove(&at);
            let Ok((block, material)) = self.voxels.material(at) else { continue };
            if !self.is_held(at, &material.name) {
                let is_survival = self.settings.mode == Mode::Survival;
                let thrown =
                    if is_survival { self.drops(&material.name, at, None) } else { Vec::new() };
                // A leaf that is protected, or has just changed, stays.
                let ops = vec![replace(at, block, AIR)];
                _ = self.commit(Change { author, ops, thrown, ..Change::default() });
            }
        }
    }

    /// Whether the block at `start` needs no holder, or may have one.
    fn is_held(&mut self, start: Pos, name: &str) -> bool {
        let held_by = self.library.content().block(name).map_or(&[][..], |block| &block.held_by);
        if held_by.is_empty() {
            return true;
        }
        let holders = self.ids_of(|block| held_by.contains(&block.name));
        let leaves = self.ids_of(|block| !block.held_by.is_empty());
        let (mut seen, mut open) = (HashSet::from_iter([start]), VecDeque::from([(start, 1)]));
        while let Some((at, steps)) = open.pop_front() {
            for next in self.voxels.topology().neighbours(at, Contact::Face) {
                match self.voxels.block(next) {
                    None => return true,
                    Some(block) if holders.contains(&block) => return true,
                    Some(block)
                        if steps < HOLD_STEPS && leaves.contains(&block) && seen.insert(next) =>
                    {
                        open.push_back((next, steps + 1));
                    }
                    Some(_) => {}
                }
            }
        }
        false
    }

    /// The ids of those blocks of the content that pass `test` and that the world has.
    fn ids_of(&self, test: impl Fn(&Block) -> bool) -> Vec<MaterialId> {
        let blocks = self.library.content().blocks.iter().filter(|block| test(block));
        blocks.filter_map(|block| self.world.find_material(&block.name)).collect()
    }
}
