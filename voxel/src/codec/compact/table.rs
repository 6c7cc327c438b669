//! The trained weights, and the curve that turns a sum of them into a chance.
//!
//! Both are constants, so a device keeps them in flash. They are part of the format: a packet
//! decodes only with the weights that encoded it.

/// What a row can see of its neighbours, and where its weights are.
#[derive(Clone, Copy)]
pub struct Border {
    /// The neighbours that lie in distinct rows. The others never match.
    pub neighbours: usize,
    /// Is the row's first step kept? By the matches in columns 0 and 1.
    pub start: usize,
    /// Is a later step kept? By the matches.
    pub keep: usize,
    /// Is the first offer right? By its matches ahead, the ended run's misses to the west, and
    /// whether it is the last offer ahead.
    pub pick: usize,
}

impl Border {
    /// A row of the bottom layer.
    pub const BOTTOM: Self = Self::at(0, 0x111);
    /// The first row of a higher layer.
    pub const NORTH: Self = Self::at(Self::BOTTOM.end(), 0x333);
    /// Any other row.
    pub const NONE: Self = Self::at(Self::NORTH.end(), 0xfff);

    const fn at(start: usize, neighbours: usize) -> Self {
        let keep = start + (neighbours >> 4) + 1;
        Self { neighbours, start, keep, pick: keep + neighbours + 1 }
    }

    const fn end(self) -> usize {
        self.pick + 2 * (self.neighbours + 1)
    }
}

/// What a step's length adds, by the cells after its first. The first of these is zero.
pub const LENGTH: usize = Border::NONE.end();
/// Is a later offer right? By its matches ahead, and whether it is the last offer.
pub const PICK_AGAIN: usize = LENGTH + 32;
/// Does the layer repeat the one below, and if not, is it uniform? By the kind of the one below.
pub const LAYER: usize = PICK_AGAIN + 2 * 256;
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
