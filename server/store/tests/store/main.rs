//! What every store must do, and what the one on sled must do with its folder.

mod backup;
mod conformance;
mod folder;
