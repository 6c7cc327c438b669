//! The wire format: its golden bytes, its round trips and its answers to damage.

mod areas;
mod damage;
mod golden;
mod horizons;
mod invites;
mod runs;
mod schema;
