//! Worlds on a store in memory and a fake clock.

mod edits;
mod faults;
mod lod;
mod model;
mod queries;
mod residency;
mod rig;
