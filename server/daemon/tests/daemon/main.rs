//! The real binary, over real sockets on loopback.

mod harness;
mod http;
