//! The real binary, over real sockets on loopback.

mod durability;
mod harness;
mod http;
mod import;
mod lifecycle;
