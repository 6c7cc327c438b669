//! The trained weights, and the curve that turns a sum of them into a chance.
//!
//! Both are constants, so a device keeps them in flash. They are part of the format: a packet
//! decodes only with the weights that encoded it.

/// Is the run kept? By which of the twelve neighbours match it.
pub const KEEP: usize = 0;
/// The same, by the row's border, whether the row has just begun, and eight of those neighbours.
pub const KEEP_BORDER: usize = KEEP + 4096;
/// The same, by the length of the step, less one.
pub const KEEP_LENGTH: usize = KEEP_BORDER + 4 * 2 * 256;
/// Is this neighbour's index the next run's? By which of the twelve neighbours match it.
pub const PICK: usize = KEEP_LENGTH + 32;
/// The same, by the row's border, whether it is the first or last offered, and four neighbours.
pub const PICK_BORDER: usize = PICK + 4096;
/// Does the layer repeat the one below, and if not, is it uniform? By the kind of the one below.
pub const LAYER: usize = PICK_BORDER + 4 * 4 * 16;
/// How many weights there are.
pub const WEIGHTS: usize = LAYER + 4 * 2;

/// Written by `cargo xtask train-codec`.
static TABLE: [u8; WEIGHTS] = *include_bytes!("table.bin");

#[inline(always)]
pub fn weight(slot: usize) -> i32 {
    TABLE[slot].cast_signed().into()
}

/// The chance of a yes, from 1 to 65,535, for a sum of at most four bytes' worth of weights. Each
/// unit multiplies the odds by 16/15.
#[inline(always)]
pub fn chance(sum: i32) -> u16 {
    CURVE[(sum + 512) as usize]
}

static CURVE: [u16; 1024] = {
    let mut curve = [1; 1024];
    let (mut sum, mut odds_against) = (0, 1u64 << 32);
    while sum < 512 {
        let chance = (u64::pow(2, 48) / ((1 << 32) + odds_against)) as u16;
        curve[512 - sum] = chance.wrapping_neg();
        curve[512 + sum] = chance;
        odds_against -= odds_against / 16;
        sum += 1;
    }
    curve
};
