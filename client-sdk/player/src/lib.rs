//! A player with no I/O and no clock, beside a [`Session`](voxhold_client_core::Session).
//!
//! The `voxhold-client` crate drives one over QUIC. On another transport:
//!
//! ```
//! use voxhold_client_core::{Config, Event, MemoryReplica, Session};
//! use voxhold_player::Player;
//! use voxhold_rules::motion::Input;
//!
//! let mut session = Session::new(Config::new("main", "token", [7; 12]), MemoryReplica::default());
//! let mut player = Player::new("ann");
//! while let Some(event) = session.poll_event() {
//!     match event {
//!         Event::Connected { .. } => player.handle_connected(&mut session),
//!         Event::Disconnected => player.handle_disconnected(&mut session),
//!         Event::Play(bytes) => player.handle_bytes(&bytes, &mut session)?,
//!         _ => {}
//!     }
//! }
//! // Twenty times a second. It may go as a datagram instead.
//! if let Some(inputs) = player.step(Input::default().towards(1.0, 0.0), &session) {
//!     session.send_play(inputs);
//! }
//! while let Some(bytes) = player.poll_transmit() {
//!     session.send_play(bytes);
//! }
//! # Ok::<(), voxhold_client_core::Refusal>(())
//! ```

mod player;
mod receive;
mod scene;
mod surroundings;

pub use player::{PlayEvent, Player};
pub use scene::Scene;
pub use surroundings::{Seen, Surroundings};
