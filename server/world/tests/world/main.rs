//! Worlds on a store in memory and a fake clock.

mod backup;
mod edits;
mod faults;
mod history;
mod hooks;
mod lod;
mod model;
mod operating;
mod queries;
mod regions;
mod residency;
mod rig;
mod sparse;
