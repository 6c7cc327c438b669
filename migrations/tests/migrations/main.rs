//! The runner, on steps that the tests define, and the stored fixture of each format.

mod fixtures;
mod runner;
