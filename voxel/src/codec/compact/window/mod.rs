//! Compares an index with the twelve neighbours of a cell, as fast as the machine allows.
//!
//! The neighbours lie in four rows (north, below, below and south, below and north) and three
//! columns (x − 1, x and x + 1, kept inside the chunk). Neighbour `4 × column + row` has that bit in
//! a set of *matches*. Every implementation gives the same answers.

// Each machine uses one of the two, and tests compare it with the other.
#[cfg_attr(not(test), allow(dead_code))]
pub mod portable;
#[cfg_attr(not(test), allow(dead_code))]
pub mod vector;

core::cfg_select! {
    any(target_arch = "x86_64", target_arch = "aarch64") => {
        pub use vector::Vector as Native;
    }
    _ => {
        pub use portable::Portable as Native;
    }
}

use super::Row;
use crate::CHUNK_SIDE;

/// The neighbours in column x − 1.
pub const WEST: usize = 0xf;

/// The operations on rows that each kind of processor does its own way.
pub trait Machine {
    /// A row that is being decoded.
    type Painter;

    /// The window of the rows `around` another, in which only these `neighbours` can match.
    fn window(around: [&Row; 4], neighbours: usize) -> impl Window;

    /// A row's [`edges`](Row::edges).
    fn edges(cells: &[u8; CHUNK_SIDE]) -> u32;

    /// Begins a row with a run of `index`.
    fn painter(index: u8) -> Self::Painter;

    /// Begins a run of another index at `x`.
    fn paint(painter: &mut Self::Painter, x: usize, index: u8);

    /// Lets the last run reach the end of the row.
    fn finish(painter: &Self::Painter) -> Row;
}

/// The rows around the one being coded.
pub trait Window {
    /// Whether to skip needless work even with a branch that is hard to predict.
    fn prefers_branches(&self) -> bool;

    /// The first row's first index.
    fn first(&self) -> u8;

    /// The index of the first of these neighbours of cell `x`, taking columns in the order x,
    /// x + 1, x − 1.
    fn offer(&self, x: usize, neighbours: usize) -> u8;

    /// The neighbours of cell `x` that hold `index`.
    fn matches(&self, x: usize, index: u8) -> usize;

    /// The same, without those to the [`WEST`].
    fn matches_ahead(&self, x: usize, index: u8) -> usize;

    /// The same as [`matches`](Self::matches), given those ahead of cell `x - 1`.
    fn advance(&self, before: usize, x: usize, index: u8) -> usize;

    /// How many more cells the step at `x` covers. A step stretches while the neighbours don't
    /// change, if the run `matches` the first row there.
    fn stretch(&self, x: usize, matches: usize) -> usize;
}

/// The edges of any of these rows.
#[inline(always)]
fn any_edges(rows: [&Row; 4]) -> u32 {
    rows.iter().fold(0, |edges, row| edges | row.edges)
}

/// The cells that a step can't stretch past: those with an edge in sight of the next, and the last.
#[inline(always)]
fn step_ends(edges: u32) -> u32 {
    edges | edges >> 1 | edges >> 2 | 1 << 31
}
