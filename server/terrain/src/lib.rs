//! Terrain generators: pure functions of a seed, a generator version and a chunk.
//!
//! A world stores only what was edited, so a released version of a generator never changes.
//!
//! ```
//! use voxhold_terrain::{built_in, parse_seed};
//! use voxhold_voxel::{AIR, Pos};
//!
//! let (terrain, _version) = built_in("flat", None, parse_seed("meadow"))?;
//! let ground = Pos::new(0, terrain.surface(0, 0) - 1, 0);
//! assert_ne!(terrain.generate(ground.chunk())?.get(ground.cell()), AIR.into());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod block;
mod flat;
mod generator;
mod normal;
mod random;

use std::sync::Arc;

pub use block::materials;
pub use generator::{GenerateError, Generator, MAX_LEVEL};
pub use random::parse_seed;

/// The built-in generators. The first is the default.
pub const NAMES: [&str; 4] = ["normal", "flat", "grid", "void"];

/// The newest version of each built-in generator.
const VERSION: u32 = 1;

/// A generator that this release doesn't have.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum UnknownGenerator {
    /// No generator has this name.
    #[error("there is no generator named {0:?}; choose one of {names}", names = NAMES.join(", "))]
    Name(String),
    /// The generator is known, but not at this version.
    #[error(
        "the generator {name:?} has no version {version} in this release, whose newest is \
         {VERSION}; upgrade Voxhold"
    )]
    Version {
        /// The generator's name.
        name: String,
        /// The version asked for.
        version: u32,
    },
}

/// One of [`NAMES`] at `version`, or at its newest, with the version that a world should pin.
pub fn built_in(
    name: &str,
    version: Option<u32>,
    seed: u64,
) -> Result<(Arc<dyn Generator>, u32), UnknownGenerator> {
    let generator: Arc<dyn Generator> = match name {
        "normal" => Arc::new(normal::Normal::new(seed)),
        "flat" => Arc::new(flat::Flat { markers: false }),
        "grid" => Arc::new(flat::Flat { markers: true }),
        "void" => Arc::new(flat::Void),
        _ => return Err(UnknownGenerator::Name(name.into())),
    };
    match version.unwrap_or(VERSION) {
        VERSION => Ok((generator, VERSION)),
        version => Err(UnknownGenerator::Version { name: name.into(), version }),
    }
}
