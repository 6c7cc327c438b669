//! Imports and exports, through the public API.

mod anvil;
mod corpus;
mod damage;
mod export;
mod schematic;
mod vox;
mod world;
