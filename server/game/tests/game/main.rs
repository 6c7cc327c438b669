//! Real worlds, games and players on a fake clock, with a store that loses power.

mod cheats;
mod conservation;
mod content;
mod floods;
mod play;
mod rig;
mod space;
