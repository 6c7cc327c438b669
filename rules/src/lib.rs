//! The rules that a server enforces and a client predicts, written once for both.
//!
//! ```
//! use voxhold_rules::motion::{Body, Ground, Input, Terrain};
//! use voxhold_space::{Point, Topology};
//! use voxhold_voxel::Pos;
//!
//! struct Plain;
//! impl Terrain for Plain {
//!     fn topology(&self) -> Topology {
//!         Topology::Cube
//!     }
//!     fn ground(&mut self, at: Pos) -> Ground {
//!         if at.y < 0 { Ground::Solid } else { Ground::Open }
//!     }
//! }
//!
//! let mut body = Body::at(Point::floor_of(Pos::new(0, 3, 0)));
//! for _ in 0..20 {
//!     body.step(Input::default().towards(1.0, 0.0), false, &mut Plain);
//! }
//! assert!(body.on_ground && body.at.y == 0 && body.at.voxel().x == 4);
//! ```

pub mod content;
mod inventory;
pub mod limits;
pub mod message;
pub mod motion;
mod recipe;

use serde::{Deserialize, Serialize};

pub use content::Content;
pub use inventory::{GRID, HOTBAR, Inventory, POCKETS, Stack};
pub use recipe::Recipe;

/// How a world is played.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    /// Players fly, mine at once and never run out.
    #[default]
    Creative,
    /// Players earn what they place, and only admins edit directly.
    Survival,
}

impl std::str::FromStr for Mode {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match &*text.trim().to_lowercase() {
            "creative" => Ok(Self::Creative),
            "survival" => Ok(Self::Survival),
            _ => Err("a mode is `creative` or `survival`"),
        }
    }
}

impl std::fmt::Display for Mode {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(if *self == Self::Creative { "creative" } else { "survival" })
    }
}
