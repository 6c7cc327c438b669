//! What every store must do, and what the one on sled must do with its folder.

mod conformance;
mod folder;
