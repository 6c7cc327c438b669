//! Checks every structure against a plain array, with seeded random input.

mod outer;
mod random;
