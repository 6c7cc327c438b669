//! What covers a site and what grows on it, from its height, slope and climate.

use super::land::Site;
use super::trees::{self, Species};
use crate::block::Block;

/// The deepest that any [`Cover`] reaches.
pub(super) const DEEPEST_SOIL: i64 = 24;

/// The layers over a column's rock.
#[derive(Clone, Copy)]
pub(super) struct Cover {
    pub(super) top: Block,
    /// Sandstone comes with bands of clay.
    pub(super) soil: Block,
    /// Voxels of top and soil together.
    pub(super) depth: u8,
}

const SNOWY: f32 = -0.5;
const COLD: f32 = -0.2;
const HOT: f32 = 0.22;
const DRY: f32 = 0.02;
const WET: f32 = 0.22;
/// Where patch noise passes this, no tree grows and caves may open.
const GLADE: f32 = 0.42;

impl Site {
    #[inline(always)]
    pub(super) fn cover(self) -> Cover {
        let cover = |top, soil, depth| Cover { top, soil, depth };
        let altitude = self.altitude();
        if self.height < self.shore() {
            let stony = self.warmth < COLD || self.height < -14.0 + 8.0 * self.patch;
            let bed = if stony { Block::Gravel } else { Block::Sand };
            let snowed = self.is_frozen() && self.height > 0.5;
            cover(if snowed { Block::Snow } else { bed }, bed, 4)
        } else if altitude > self.snow_line() + 32.0 * self.steepness.min(3.0) {
            cover(Block::Snow, Block::Snow, 3)
        } else if self.is_desert() && altitude < 110.0 {
            let top = if self.steepness < 0.3 { Block::Sand } else { Block::Sandstone };
            cover(top, Block::Sandstone, DEEPEST_SOIL as u8)
        } else if self.steepness > 1.5 - altitude * 0.008 {
            cover(Block::Stone, Block::Stone, 1)
        } else if self.warmth < SNOWY {
            cover(Block::Snow, Block::Dirt, 4)
        } else if self.warmth < COLD {
            cover(Block::Moss, Block::Dirt, 4)
        } else if self.warmth > HOT && self.rain < WET {
            cover(Block::DryGrass, Block::Dirt, 4)
        } else {
            cover(Block::Grass, Block::Dirt, 4)
        }
    }

    /// The species that grows here, picked by `choice`, and the share of plots that have a tree.
    /// Both numbers run from 0 to 1.
    #[inline]
    pub(super) fn woods(self, choice: f32) -> (&'static Species, f32) {
        let altitude = self.altitude();
        let forest = ((self.rain + 0.02) * 6.0).clamp(0.012, 0.9);
        let (species, density) = if self.is_desert() {
            (&trees::CACTUS, if self.steepness < 0.1 && altitude < 100.0 { 0.03 } else { 0.0 })
        } else if self.warmth < SNOWY {
            (&trees::SNOWY_SPRUCE, forest * 0.4)
        } else if self.warmth < COLD + 0.1 * choice || altitude > 60.0 + 40.0 * choice {
            (&trees::SPRUCE, ((self.rain + 0.25) * 3.0).clamp(0.03, 0.8))
        } else if self.warmth > HOT {
            if self.rain < WET { (&trees::ACACIA, 0.05) } else { (&trees::JUNGLE, 0.9) }
        } else if choice < 0.12 - 2.5 * self.warmth.min(0.0) {
            (&trees::BIRCH, forest)
        } else {
            (&trees::OAK, forest)
        };
        let barren = self.height < self.shore() + 0.5
            || self.patch > GLADE
            || self.steepness > 1.2 - altitude * 0.008;
        (species, if barren { 0.0 } else { density })
    }

    pub(super) fn is_frozen(self) -> bool {
        self.warmth < SNOWY - 0.04
    }

    /// Whether a cave may break the surface: never under a tree or beside water.
    pub(super) fn may_open(self) -> bool {
        self.patch > GLADE && self.height > 12.0
    }

    fn is_desert(self) -> bool {
        self.warmth > HOT + 0.07 && self.rain < DRY
    }

    /// The height, frayed so that snow and tree lines aren't level.
    fn altitude(self) -> f32 {
        self.height + 16.0 * self.patch
    }

    fn snow_line(self) -> f32 {
        (190.0 + 70.0 * self.warmth).max(165.0)
    }

    /// The height up to which a beach reaches.
    fn shore(self) -> f32 {
        1.2 + 0.6 * self.patch
    }
}
