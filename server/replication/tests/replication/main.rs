//! The real world, hub and client core, run together on a fake clock.

mod deltas;
mod device;
mod horizon;
mod link;
mod player;
mod random;
mod refusals;
mod sim;
mod streaming;
