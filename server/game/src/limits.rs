//! The limits that only the server knows. Those that clients share are in [`voxhold_rules::limits`].

use voxhold_rules::limits::TICK_RATE;
use voxhold_world::Error;

const SECOND: u64 = TICK_RATE as u64;

/// Dropped stacks in one world. Past it, the oldest despawn.
pub const DROPPED_ITEMS: usize = 1 << 14;
/// Ticks after which a dropped stack despawns.
pub const ITEM_LIFE_TICKS: u64 = 300 * SECOND;
/// Entities of applications' own kinds in one world.
pub const CUSTOM_ENTITIES: usize = 1 << 20;
/// Blockers in one world. Every player is sent them all.
pub const BLOCKERS: usize = 1 << 16;
/// Bytes of attachments in one cube of 32, names and 64 more for each included. A player sees 125.
pub const CHUNK_ATTACHMENT_BYTES: usize = 64 << 10;
/// Bytes of attachments in one world, counted likewise. They are always in memory.
pub const ATTACHMENT_BYTES: usize = 256 << 20;
/// Voxels in one `/fill`, which the tick waits for.
pub const FILL_VOXELS: u64 = 1 << 21;

/// Ticks that a player may make up at once after a stall. After that it moves with no input.
pub const INPUT_CREDIT: u32 = 10;
/// Ticks by which a finish of mining may be early. It is then held until its time.
pub const EARLY_TICKS: u64 = 5;
/// Actions that a player may take each tick, on average.
pub const ACTIONS_PER_TICK: u32 = 5;
/// Actions that a player may take at once.
pub const ACTION_BURST: u32 = 200;
/// How many actions a line of chat or a command counts as.
pub const LINE_COST: u32 = 10;
/// How many actions a join counts as. It sends a whole view.
pub const JOIN_COST: u32 = 50;
/// Actions that fetching content leaves a player. A part counts as one, and waits until it can.
pub const ACTION_RESERVE: u32 = ACTION_BURST / 2;
/// Bytes that may wait for one client, which is dropped past it. The fullest view takes less.
pub const BACKLOG_BYTES: usize = 32 << 20;
/// Datagrams to one player in a tick. In a larger crowd, entities take turns.
pub const DATAGRAMS_PER_TICK: usize = 4;
/// Ticks between saves of a moving player's position.
pub const SAVE_TICKS: u64 = 30 * SECOND;

pub(crate) fn check(
    subject: &'static str,
    found: usize,
    unit: &'static str,
    limit: usize,
) -> Result<(), Error> {
    if found <= limit {
        return Ok(());
    }
    Err(Error::Limit {
        subject,
        found: found as u128,
        unit,
        limit: limit as u64,
        advice: "Use fewer",
    })
}
