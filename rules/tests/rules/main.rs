//! Movement, crafting and the bytes of messages.

mod crafting;
mod golden;
mod motion;
