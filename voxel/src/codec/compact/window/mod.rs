//! Compares an index with the twelve neighbours of a cell, as fast as the machine allows.
//!
//! The neighbours lie in four rows (north, below, below and south, below and north) and three
//! columns (x − 1, x and x + 1, kept inside the chunk). Neighbour `4 × column + row` has that bit in
//! a set of *matches*. Every implementation gives the same answers.

#[cfg(all(target_arch = "aarch64", target_feature = "neon", target_endian = "little"))]
#[path = "neon.rs"]
mod lanes;
#[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
#[path = "sse2.rs"]
mod lanes;

core::cfg_select! {
    any(
        all(target_arch = "x86_64", target_feature = "sse2"),
        all(target_arch = "aarch64", target_feature = "neon", target_endian = "little"),
    ) => {
        #[cfg(test)]
        mod portable;
        mod vector;
        #[cfg(test)]
        pub use portable::Portable;
        pub use vector::Vector as Native;
    }
    _ => {
        mod portable;
        #[cfg(test)]
        pub use portable::Portable;
        pub use portable::Portable as Native;
    }
}

use super::Row;
use crate::CHUNK_SIDE;

/// The neighbour at the same x in the row to the north.
pub const NORTH: usize = 4;
/// Every neighbour matches.
pub const ALL: usize = 0xfff;

/// The rows around the one being coded.
pub trait Window {
    /// A row that is being decoded.
    type Painter;

    fn new() -> Self;

    /// Moves to a new row. `edges` are those of all four rows `around` it.
    fn load(&mut self, around: [&Row; 4], edges: u32);

    /// The index of one neighbour of cell `x`.
    fn get(&self, x: usize, neighbour: usize) -> u8;

    /// The neighbours of cell `x` that hold `index`.
    fn matches(&self, x: usize, index: u8) -> usize;

    /// The same, given what it was for cell `x - 1`.
    fn advance(&self, before: usize, x: usize, index: u8) -> usize;

    /// How many more cells a step covers after its first: the zeros below the lowest bit of `ends`
    /// if [`NORTH`] matches, and otherwise none.
    fn stretch(ends: u32, matches: usize) -> usize;

    /// The first of these neighbours, taking columns in the order x, x + 1, x − 1.
    fn nearest(neighbours: usize) -> usize;

    /// A row's [`edges`](Row::edges).
    fn edges(cells: &[u8; CHUNK_SIDE]) -> u32;

    /// Begins a row with a run of `index`.
    fn painter(index: u8) -> Self::Painter;

    /// Begins a run of another index at `x`.
    fn paint(painter: &mut Self::Painter, x: usize, index: u8);

    /// Lets the last run reach the end of the row.
    fn finish(painter: Self::Painter, row: &mut Row);
}
