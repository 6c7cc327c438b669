//! The real binary, over real sockets on loopback.

mod access;
mod cache;
mod client;
mod durability;
mod game;
mod harness;
mod http;
mod import;
mod lifecycle;
mod packed;
mod map;
mod pins;
mod queries;
mod regions;
mod settings;
mod tcp;
mod tls;
