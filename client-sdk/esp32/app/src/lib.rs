//! A first-person Voxhold client that knows no board: it walks, edits, reconnects and draws.
//!
//! A board gives [`run`] a [`Network`], a [`Console`], random numbers and one static [`Memory`].
#![no_std]

extern crate alloc;

mod game;
mod player;
mod render;
mod scene;
pub mod tls;
mod trace;

use alloc::boxed::Box;

use embedded_io_async::{Read, ReadReady, Write};
use rand_core::CryptoRngCore;
use voxhold_client_core::{ArenaOptions, Config, Lane, Pager, Refusal, Session};
pub use voxhold_proto::Invite;

pub use game::Game;
pub use render::{Frame, HEIGHT, WIDTH};
use scene::Scene;
use tls::Link;

/// The SDK's arena. With the session, its heap and its stack, the SDK then takes under 72 KiB.
pub const ARENA_BYTES: usize = 57 << 10;
/// The time between two steps of the game, unless drawing takes longer.
const TICK_MS: u32 = 100;
/// TLS records that are taken in between two steps, so that a flood doesn't freeze the buttons.
const RECORDS_PER_TICK: usize = 64;
const FIRST_RETRY_MS: u32 = 500;
const LAST_RETRY_MS: u32 = 16_000;

/// One TCP connection at a time. A read that waits for more than a few seconds should fail.
#[allow(async_fn_in_trait, reason = "nothing here moves between threads")]
pub trait Network: Read + ReadReady + Write {
    /// Drops any connection, and opens another. Says whether that worked.
    async fn dial(&mut self, host: &str, port: u16) -> bool;
}

/// The display, the buttons and the clock.
#[allow(async_fn_in_trait, reason = "nothing here moves between threads")]
pub trait Console {
    /// The buttons that are down.
    fn buttons(&mut self, game: &Game) -> Buttons;

    /// Puts a frame on the display.
    fn show(&mut self, frame: &Frame);

    /// Waits until this long after the last pause ended.
    async fn pause(&mut self, milliseconds: u32);
}

/// What the player is doing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Buttons {
    /// Walks, and climbs single steps.
    pub forward: bool,
    /// Turns left.
    pub left: bool,
    /// Turns right.
    pub right: bool,
    /// Puts a brick against the block in the crosshair.
    pub place: bool,
    /// Takes that block away.
    pub dig: bool,
}

/// All the large buffers. It is all zeros, so a `static` one costs no flash.
pub struct Memory {
    arena: [u8; ARENA_BYTES],
    scene: Scene,
    frame: Frame,
    tls: tls::Buffers,
}

/// Why a connection ended, or never began.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// Nobody answered, or the connection broke.
    #[error("can't reach the server")]
    Unreachable,
    /// Whoever answered didn't prove that it has the invite's key. The token was not sent.
    #[error("the server's key doesn't match the invite's pin")]
    WrongKey,
    /// The server refused the session, or broke the protocol.
    #[error(transparent)]
    Refused(#[from] Refusal),
}

impl Memory {
    /// Memory that nothing has used.
    #[allow(clippy::new_without_default, reason = "it is too large for a stack")]
    pub const fn new() -> Self {
        Self {
            arena: [0; ARENA_BYTES],
            scene: Scene::new(),
            frame: Frame::new(),
            tls: tls::Buffers::new(),
        }
    }
}

/// Plays for ever. Whatever ends a connection is shown, and another is tried.
pub async fn run(
    invite: &Invite,
    Memory { arena, scene, frame, tls }: &'static mut Memory,
    pager: Option<Box<dyn Pager>>,
    mut network: impl Network,
    mut console: impl Console,
    mut random: impl CryptoRngCore,
) -> ! {
    let mut config = Config::new(&invite.world, &invite.token, [0; 12]);
    random.fill_bytes(&mut config.nonce);
    let session =
        Session::in_arena(config, arena, ArenaOptions { pager, ..ArenaOptions::default() });
    let mut game = Game::new(session.expect("the arena is large enough"), scene, frame);
    let mut retry_ms = FIRST_RETRY_MS;
    console.show(game.draw(&"connecting"));
    loop {
        let Err::<core::convert::Infallible, _>(error) = async {
            let mut link = Link::open(&mut network, invite, &mut random, tls).await?;
            game.session.handle_connected();
            loop {
                exchange(&mut game, &mut link).await?;
                if game.session.ready().is_some() && game.session.is_connected() {
                    retry_ms = FIRST_RETRY_MS;
                }
                if game.step(console.buttons(&game)) {
                    // Edits leave before the slow work of drawing.
                    exchange(&mut game, &mut link).await?;
                    console.show(game.draw(&""));
                }
                console.pause(TICK_MS).await;
            }
        }
        .await;
        game.session.handle_disconnected();
        console.show(game.draw::<Error>(&error));
        console.pause(retry_ms).await;
        retry_ms = LAST_RETRY_MS.min(2 * retry_ms);
    }
}

/// Sends what there is to send, and takes in what has arrived.
async fn exchange(game: &mut Game, link: &mut Link<'_, impl Network>) -> Result<(), Error> {
    for _ in 0..RECORDS_PER_TICK {
        if let Some(bytes) = game.session.poll_transmit() {
            link.send(&bytes).await?;
        }
        let Some(bytes) = link.poll().await? else { break };
        game.session.handle_bytes(Lane::Live, bytes)?;
        game.handle_events();
    }
    Ok(())
}
