//! Checks every structure against a plain array, with seeded random input.

mod mesh;
mod octree;
mod oracle;
mod outer;
mod queries;
mod random;
