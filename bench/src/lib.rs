//! What the benchmarks share: real worlds, and a fair way to time things.

pub mod corpus;
pub mod scenes;
pub mod timing;
