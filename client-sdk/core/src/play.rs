//! What a player needs of its session: a way to the server's game, and predictions of blocks.

use alloc::vec::Vec;

use voxhold_proto::frame;
use voxhold_proto::message::Play;
use voxhold_voxel::{MaterialId, Pos};

use crate::{Event, Op, Replica, RequestId, Session};

impl<R: Replica> Session<R> {
    /// Sends whole messages to the server's game. With no connection, they are dropped.
    pub fn send_play(&mut self, messages: Vec<u8>) {
        if self.link.welcomed {
            frame::write(&mut self.link.out, &Play { messages: messages.into() });
        }
    }

    /// Shows `block` at `at` until the player's `action` is resolved.
    pub fn predict_block(&mut self, action: u64, at: Pos, block: MaterialId) {
        let held = |pos| self.replica.version(pos).is_some();
        let predicted = self.predictions.add(request(action), &[Op::set(at, block)], held);
        self.events.extend(predicted.into_iter().map(Event::Predicted));
    }

    /// Drops that prediction once its chunk has reached `version`.
    pub fn resolve_block(&mut self, action: u64, at: Pos, version: u64) {
        self.predictions.expire_at(at.chunk(), request(action), version);
        self.settle(at.chunk());
    }
}

/// Actions count down from the top, so they never meet the session's own requests.
fn request(action: u64) -> RequestId {
    RequestId(!action)
}
