//! Runs the firmware's application, with the host at its buttons.
//!
//! Whenever the game has settled, it writes its frame to `frame.bin`, and prints the player's
//! position and the instructions that its last two frames took. The next line then names a button.

use semihosting::println;
use static_cell::ConstStaticCell;
use voxhold_esp32_app::{Buttons, Console, Frame, Game, Invite, Memory};

use crate::host::{self, Line, Random};
use crate::machine;
use crate::serial::Serial;

static MEMORY: ConstStaticCell<Memory> = ConstStaticCell::new(Memory::new());

#[derive(Default)]
struct Host {
    step_began: u32,
    /// Of the last two frames.
    frame_instructions: [u32; 2],
}

pub async fn run(invite: &Invite) -> ! {
    let (network, console) = (Serial::default(), Host::default());
    voxhold_esp32_app::run(invite, MEMORY.take(), host::pager(), network, console, Random::new())
        .await
}

impl Console for Host {
    fn buttons(&mut self, game: &Game) -> Buttons {
        let mut buttons = Buttons::default();
        if let Some(feet) = game.feet().filter(|_| game.is_settled()) {
            let [before, last] = self.frame_instructions;
            println!("{} {} {} {before} {last}", feet.x, feet.y, feet.z);
            let line = Line::read();
            let [forward, left, right, place, dig] =
                ["forward", "left", "right", "place", "dig"].map(|name| line.text() == name);
            buttons = Buttons { forward, left, right, place, dig };
        }
        self.step_began = machine::instructions();
        buttons
    }

    fn show(&mut self, frame: &Frame) {
        self.frame_instructions =
            [self.frame_instructions[1], machine::instructions().wrapping_sub(self.step_began)];
        semihosting::fs::write(c"frame.bin", frame.data()).expect("the folder takes files");
    }

    /// A fifth as long, so that tests end sooner.
    async fn pause(&mut self, milliseconds: u32) {
        machine::doze(milliseconds / 5);
    }
}
