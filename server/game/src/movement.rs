//! Moves players by their inputs. A client never states a position, and gets one input a tick, so it
//! can't go faster or through anything: whatever else it shows is corrected.

use voxhold_rules::Mode;
use voxhold_rules::limits::{INPUTS, TICK_RATE};
use voxhold_rules::message::{ToClient, chunk_of};
use voxhold_rules::motion::{Body, Input, TERMINAL_SPEED, Terrain};
use voxhold_space::Point;

use crate::commit::Change;
use crate::{Game, Role, limits};

/// Inputs that may wait for a later tick. More would only be lag, so the oldest are dropped.
const WAITING_INPUTS: usize = 4;
/// After falling this long at full speed, there is nothing to land on.
const PLUNGE_TICKS: u32 = 20 * TICK_RATE;

impl Game {
    pub(crate) fn take_inputs(&mut self, seat: usize, first: u64, inputs: &[Input]) {
        let Some(player) = &mut self.players[seat] else { return };
        // No client gets this far, and past it the numbers could overflow.
        for (number, &input) in (first.min(1 << 62)..).zip(inputs.iter().take(INPUTS)) {
            let expected = player.next_input + player.inputs.len() as u64;
            if number >= expected {
                if player.inputs.len() == INPUTS {
                    player.inputs.pop_front();
                }
                player.inputs.push_back(input);
                player.next_input = number + 1 - player.inputs.len() as u64;
            }
        }
    }

    pub(crate) fn move_player(&mut self, seat: usize) {
        let (tick, may_fly) = (self.entities.tick, self.settings.mode == Mode::Creative);
        let Some(player) = &mut self.players[seat] else { return };
        let (before, waiting) = (player.body, player.inputs.len());
        player.credit += 1;
        while player.credit > 0
            && let Some(input) = player.inputs.pop_front()
        {
            player.body.step(input, may_fly, &mut self.voxels);
            (player.input, player.credit) = (input, player.credit - 1);
        }
        if player.credit > limits::INPUT_CREDIT {
            // Silence doesn't keep a player in the air.
            let Input { look, fly, .. } = player.input;
            player.body.step(Input { look, fly, ..Input::default() }, may_fly, &mut self.voxels);
            player.credit -= 1;
        }
        player.inputs.drain(..player.inputs.len().saturating_sub(WAITING_INPUTS));
        player.next_input += (waiting - player.inputs.len()) as u64;
        player.plunge =
            if player.body.velocity.y == -TERMINAL_SPEED { player.plunge + 1 } else { 0 };

        let (to, handle) = (player.body.at, player.handle);
        if player.plunge > PLUNGE_TICKS {
            self.player_mut(seat).body = Body::at(self.place_near(None).unwrap_or(to));
        } else if self.settings.capacity.is_some()
            && self.voxels.topology().voxel_of(to) != self.voxels.topology().voxel_of(before.at)
            && self.check_room(to, Some(handle)).is_err()
        {
            self.player_mut(seat).body = Body { velocity: Point::default(), ..before };
        }
        self.follow_body(seat);

        let (player, turn) = (self.player(seat), tick + seat as u64);
        let must_save = player.body.at != player.saved_at && player.rights.role > Role::Viewer;
        // Once a second it is told anyway, in case the last word was lost.
        if waiting > 0 || player.body != before || turn.is_multiple_of(TICK_RATE.into()) {
            self.report_body(seat);
        }
        if must_save && turn.is_multiple_of(limits::SAVE_TICKS) {
            let inventory = Some((seat, self.player(seat).inventory.clone()));
            // A position that the store refuses is tried again in its next turn.
            _ = self.commit(Change { inventory, ..Change::default() });
        }
    }

    /// Tells a player where it is.
    pub(crate) fn report_body(&mut self, seat: usize) {
        let (tick, player) = (self.entities.tick, self.player(seat));
        let you = ToClient::You { tick, next_input: player.next_input, body: player.body };
        self.entities.audience.send_datagram(seat, &you);
    }

    /// Brings a player's entity and view to where its body is.
    pub(crate) fn follow_body(&mut self, seat: usize) {
        let player = self.player(seat);
        let (handle, at, look) = (player.handle, player.body.at, player.input.look);
        self.entities.move_to(handle, at, look);
        for chunks in self.entities.audience.set_view(seat, Some(chunk_of(at))) {
            self.entities.introduce(seat, chunks);
            self.attachments.each_in(chunks, |news| self.entities.audience.send(seat, &news));
        }
    }
}
