//! The real binary, over real sockets on loopback.

mod access;
mod admin;
mod backup;
mod cache;
mod client;
mod durability;
mod emulated;
mod files;
mod game;
mod harness;
mod history;
mod http;
mod import;
mod lifecycle;
mod map;
mod packed;
mod pins;
mod play;
mod queries;
mod regions;
mod settings;
mod supervision;
mod tcp;
mod tls;
