//! Turns what a player asks for into a change, or into the reason why not.

use std::f32::consts::TAU;

use voxhold_rules::message::{Action, Kind};
use voxhold_rules::motion::{self, Body, EYES, Ground, PLAYER, Terrain};
use voxhold_rules::{HOTBAR, Mode};
use voxhold_space::{Contact, Point, VOXEL};
use voxhold_voxel::{AIR, Class, MaterialId, Pos};
use voxhold_world::{Error, Op};

use crate::commit::Change;
use crate::items::Thrown;
use crate::{ClientId, Game, Role, conflict, forbidden, limits};

/// Long enough for a thrown stack to land out of its thrower's reach.
const THROWN_DELAY_TICKS: u64 = 40;
const THROW_SPEED: f32 = 400.0;

impl Game {
    pub(crate) fn act(&mut self, client: ClientId, request: u64, action: Action) {
        let seat = client.seat;
        let change = match self.permit(seat, &action).map(|()| action) {
            Err(error) => Err(error),
            Ok(Action::StartMining { at, slot }) => self.start_mining(seat, at.into(), slot),
            Ok(Action::FinishMining { vein }) => match self.queue_finish(seat, request, vein) {
                Ok(()) => return self.finish_mining(seat),
                Err(error) => Err(error),
            },
            Ok(Action::Place { at, slot }) => self.place(seat, at.into(), slot),
            Ok(Action::Move { from, to, count }) => {
                let mut inventory = self.player(seat).inventory.clone();
                let moved = inventory.transfer([from, to], count, self.library.content());
                moved.map(|()| self.change_of(seat, inventory)).map_err(conflict)
            }
            Ok(Action::Craft { table, times }) => self.craft(seat, table.map(Pos::from), times),
            Ok(Action::Drop { slot, count }) => self.throw(seat, slot, count),
            Ok(Action::Say(line)) => self.say(seat, &line),
        };
        self.commit_for(client, request, change);
    }

    /// A change by the player in a seat, after which it has `inventory`.
    pub(crate) fn change_of(&self, seat: usize, inventory: voxhold_rules::Inventory) -> Change {
        let player = self.player(seat);
        let inventory = (inventory != player.inventory).then_some((seat, inventory));
        Change { author: player.rights.author, inventory, ..Change::default() }
    }

    pub(crate) fn check_reach(&self, seat: usize, at: Pos) -> Result<(), Error> {
        match motion::reaches(self.player(seat).body.at, at, self.voxels.topology()) {
            true => Ok(()),
            false => Err(forbidden(format!("{at} is out of reach"))),
        }
    }

    fn permit(&mut self, seat: usize, action: &Action) -> Result<(), Error> {
        let is_line = matches!(action, Action::Say(_));
        self.entities.audience.spend(seat, if is_line { limits::LINE_COST } else { 1 })?;
        let player = self.players[seat].as_ref().ok_or_else(|| conflict("join the game first"))?;
        if let Action::StartMining { slot, .. } | Action::Place { slot, .. } = action
            && !HOTBAR.contains(slot)
        {
            return Err(Error::Invalid(format!("slot {slot} isn't on the hotbar")));
        }
        player.rights.check(if is_line { Role::Viewer } else { Role::Builder })
    }

    fn place(&mut self, seat: usize, at: Pos, slot: u8) -> Result<Change, Error> {
        self.check_reach(seat, at)?;
        let (library, mut inventory) = (self.library.clone(), self.player(seat).inventory.clone());
        let item = &inventory.get(slot).ok_or_else(|| conflict("that slot is empty"))?.item;
        let placed = library.content().placed_by(item);
        let block =
            self.material_id(placed.ok_or_else(|| conflict(format!("{item} places no block")))?)?;
        let (found, material) = self.voxels.material(at)?;
        let known = library.content().block(&material.name);
        let class = known.map_or(material.class, |block| block.material().class);
        if !matches!(class, Class::Air | Class::Liquid) || found == block {
            return Err(conflict(format!("there is {} at {at}", material.name)));
        } else if self.voxels.blockers.count(at) > 0 {
            return Err(conflict(format!("{at} is blocked")));
        }
        let ground = self.world.material(block).map(|placed| library.content().ground(&placed));
        if matches!(ground, Some(Ground::Solid | Ground::Slab)) && self.is_in_the_way(at) {
            return Err(conflict(format!("somebody is in the way at {at}")));
        }
        if self.settings.mode == Mode::Survival {
            let mut around = self.voxels.topology().neighbours(at, Contact::Face);
            if around.all(|beside| self.voxels.block(beside) == Some(AIR)) {
                return Err(conflict(format!("there is nothing at {at} to place it against")));
            }
            inventory.take(slot, 1);
        }
        Ok(Change { ops: vec![replace(at, found, block)], ..self.change_of(seat, inventory) })
    }

    /// Whether a player's body, or the feet of an application's entity, are in a voxel.
    fn is_in_the_way(&self, voxel: Pos) -> bool {
        let (topology, hash, mut is_found) = (self.voxels.topology(), &self.entities.hash, false);
        hash.scan_box(topology.hull(voxel).grown(2 * VOXEL), |handle, at| {
            is_found |= match hash[handle].kind {
                Kind::Player(_) => topology.any_overlapped(PLAYER.at(at), |other| other == voxel),
                Kind::Custom { .. } => topology.voxel_of(at) == voxel,
                Kind::Item(_) => false,
            };
        });
        is_found
    }

    fn craft(&mut self, seat: usize, table: Option<Pos>, times: u16) -> Result<Change, Error> {
        let content = self.library.content();
        if let Some(at) = table {
            self.check_reach(seat, at)?;
            if !content.block(&self.voxels.material(at)?.1.name).is_some_and(|block| block.table) {
                return Err(conflict(format!("there is no crafting table at {at}")));
            }
        }
        let mut inventory = self.player(seat).inventory.clone();
        inventory.craft(content, table.is_some(), times).map_err(conflict)?;
        Ok(self.change_of(seat, inventory))
    }

    fn throw(&mut self, seat: usize, slot: u8, count: u16) -> Result<Change, Error> {
        let player = self.player(seat);
        let mut inventory = player.inventory.clone();
        let stack = inventory
            .take(slot, count)
            .ok_or_else(|| conflict("that slot doesn't hold so many"))?;
        let (east, north) = (f32::from(player.input.look.yaw) / 256.0 * TAU).sin_cos();
        let velocity = [east, 0.25, -north].map(|share| (share * THROW_SPEED) as i64).into();
        let at = player.body.at + EYES - Point::new(0, VOXEL / 4, 0);
        let body = Body { at, velocity, on_ground: false };
        let thrown = vec![Thrown { stack, body, delay_ticks: THROWN_DELAY_TICKS }];
        Ok(Change { thrown, ..self.change_of(seat, inventory) })
    }
}

/// Sets a block only if it is still what the game saw, so that no race makes two of it.
pub(crate) fn replace(at: Pos, found: MaterialId, block: MaterialId) -> Op {
    Op::Set { channel: 0, at, value: block.into(), expect: Some(found.into()) }
}
