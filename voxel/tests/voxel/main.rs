//! Checks every structure against a plain array, with seeded random input.

mod allocation;
mod basics;
mod chunk;
mod codec;
mod grid;
mod lod;
mod mesh;
mod octree;
mod oracle;
mod outer;
mod queries;
mod random;
mod window;
mod world;
