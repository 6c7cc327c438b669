//! Mining: its time, its wear and what it drops.

use std::collections::VecDeque;

use voxhold_rules::content::Tool;
use voxhold_rules::limits::{TICK, VEIN_BLOCKS};
use voxhold_rules::motion::{Body, Terrain};
use voxhold_rules::{Mode, Stack};
use voxhold_space::{Contact, Point, VOXEL};
use voxhold_voxel::{AIR, MaterialId, Pos};
use voxhold_world::{Error, Op};

use crate::actions::replace;
use crate::commit::Change;
use crate::items::Thrown;
use crate::{Game, conflict, forbidden, limits};

/// Long enough to see a drop before it is picked up.
const DROP_DELAY_TICKS: u64 = 6;

/// One player's mining.
#[derive(Default)]
pub(crate) struct Mining {
    started: Option<Dig>,
    /// Finished a little early, each with its request and whether it takes the vein.
    held: VecDeque<(Dig, u64, bool)>,
}

struct Dig {
    at: Pos,
    block: MaterialId,
    slot: u8,
    /// The tool that its time was worked out for.
    tool: Option<Tool>,
    due: u64,
}

impl Mining {
    pub fn unanswered(&self) -> impl Iterator<Item = u64> {
        self.held.iter().map(|(_, request, _)| *request)
    }
}

impl Game {
    pub(crate) fn start_mining(&mut self, seat: usize, at: Pos, slot: u8) -> Result<Change, Error> {
        self.player_mut(seat).mining.started = None;
        self.check_reach(seat, at)?;
        let ((block, material), tool) = (self.voxels.material(at)?, self.tool(seat, slot).cloned());
        let ticks =
            self.library.content().mining_ticks(self.settings.mode, &material, tool.as_ref());
        let ticks = ticks.ok_or_else(|| conflict(format!("{} can't be mined", material.name)))?;
        let now = self.entities.tick;
        let mining = &mut self.player_mut(seat).mining;
        // Its time starts when the one before is due, so being early never adds up to a gain.
        let start = mining.held.back().map_or(now, |(dig, ..)| dig.due.max(now));
        mining.started = Some(Dig { at, block, slot, tool, due: start + u64::from(ticks) });
        Ok(Change::default())
    }

    pub(crate) fn queue_finish(
        &mut self,
        seat: usize,
        request: u64,
        vein: bool,
    ) -> Result<(), Error> {
        let now = self.entities.tick;
        let mining = &mut self.player_mut(seat).mining;
        let dig = mining.started.take().ok_or_else(|| conflict("nothing is being mined"))?;
        if dig.due > now + limits::EARLY_TICKS {
            let left = TICK.as_secs_f32() * (dig.due - now) as f32;
            return Err(forbidden(format!("mining that takes {left:.2} seconds more")));
        }
        mining.held.push_back((dig, request, vein));
        Ok(())
    }

    /// Breaks what has been finished and is due.
    #[inline]
    pub(crate) fn finish_mining(&mut self, seat: usize) {
        let now = self.entities.tick;
        while let Some((dig, request, vein)) =
            self.player_mut(seat).mining.held.pop_front_if(|(dig, ..)| dig.due <= now)
        {
            let change = self.break_blocks(seat, &dig, vein);
            self.commit_for(self.player(seat).client, request, change);
        }
    }

    /// What a block drops at `at`, when a tool or a hand breaks it.
    pub(crate) fn drops(&mut self, name: &str, at: Pos, tool: Option<&Tool>) -> Vec<Thrown> {
        let (content, random) = (self.library.content(), &mut self.random);
        let stacks = match content.block(name) {
            None => vec![Stack::new(name, 1)],
            Some(block) if !block.yields_to(tool) => Vec::new(),
            Some(block) => (block.drops.iter())
                .filter(|loot| {
                    loot.tool.is_none() || loot.tool.as_ref() == tool.map(|tool| &tool.kind)
                })
                .filter_map(|loot| {
                    let count = random.u16(loot.count[0]..=loot.count[1]);
                    (count > 0 && random.f32() < loot.chance)
                        .then(|| Stack::new(&*loot.item, count))
                })
                .collect(),
        };
        let at = self.voxels.topology().floor(at) + Point::new(0, VOXEL / 4, 0);
        let toss = |stack| {
            let velocity = Point::new(random.i64(-40..=40), 200, random.i64(-40..=40));
            Thrown {
                stack,
                body: Body { at, velocity, on_ground: false },
                delay_ticks: DROP_DELAY_TICKS,
            }
        };
        stacks.into_iter().map(toss).collect()
    }

    fn break_blocks(&mut self, seat: usize, dig: &Dig, vein: bool) -> Result<Change, Error> {
        let Dig { at, block, slot, ref tool, .. } = *dig;
        self.check_reach(seat, at)?;
        let (found, material) = self.voxels.material(at)?;
        if found != block {
            return Err(conflict(format!("the block at {at} has changed")));
        } else if self.tool(seat, slot) != tool.as_ref() {
            return Err(conflict("the tool has changed since the mining began"));
        }
        let (mut inventory, author) =
            (self.player(seat).inventory.clone(), self.player(seat).rights.author);
        let is_survival = self.settings.mode == Mode::Survival;
        let worn = inventory.get(slot).map_or(0, |held| held.wear);
        let uses =
            tool.as_ref().filter(|_| is_survival).map(|tool| tool.durability.saturating_sub(worn));
        let most =
            if vein { uses.map_or(VEIN_BLOCKS, |uses| VEIN_BLOCKS.min(uses as usize)) } else { 1 };

        // Those that share a face go first.
        let (topology, bounds) = (self.voxels.topology(), self.world.info().bounds);
        let mut targets = vec![at];
        for other in
            [Contact::Face, Contact::Any].into_iter().flat_map(|by| topology.neighbours(at, by))
        {
            if targets.len() < most
                && !targets.contains(&other)
                && self.voxels.block(other) == Some(block)
                && bounds.is_none_or(|bounds| bounds.contains(other))
                && self.world.check_regions(author, &[Op::set(other, AIR)]).is_ok()
            {
                targets.push(other);
            }
        }
        let mut thrown = Vec::new();
        if is_survival {
            inventory.wear(slot, targets.len() as u32, self.library.content());
            for &at in &targets {
                thrown.extend(self.drops(&material.name, at, tool.as_ref()));
            }
        }
        self.plan_decay(&material.name, at, author);
        let ops = targets.into_iter().map(|at| replace(at, block, AIR)).collect();
        Ok(Change { ops, thrown, ..self.change_of(seat, inventory) })
    }

    fn tool(&self, seat: usize, slot: u8) -> Option<&Tool> {
        self.library.content().tool(&self.player(seat).inventory.get(slot)?.item)
    }
}
