//! The device under QEMU. It takes lines on standard input and answers each with a line.
//!
//! The first line is `play` or `probe`, and the second an invite. The host's side is in the server's
//! tests, under `emulated`.
#![no_std]
#![no_main]

extern crate alloc;

mod host;
mod machine;
mod play;
mod probe;
mod serial;

use embassy_futures::block_on;

use host::Line;

fn main() -> ! {
    let (mode, invite) = (Line::read(), Line::read());
    let invite = invite.text().parse().expect("the second line is an invite");
    match mode.text() {
        "play" => block_on(play::run(&invite)),
        _ => block_on(probe::run(&invite)),
    }
}
