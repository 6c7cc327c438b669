//! Voxel worlds with durable, atomic edits and consistent reads. No sockets, and no threads of its
//! own until [`Background::start`].
//!
//! ```
//! use voxhold_voxel::Pos;
//! use voxhold_world::{Edit, Op, Options, WorldSpec, Worlds};
//!
//! # let folder = tempfile::tempdir()?;
//! let worlds = Worlds::open_folder(folder.path(), Options::default())?;
//! let world = worlds.create(WorldSpec::new("main", "flat"))?;
//! let glass = world.material_id("glass")?;
//!
//! let at = Pos::new(-1, 70, 64);
//! let outcome = world.edit(Edit::new(vec![Op::set(at, glass)]))?; // Durable once it returns.
//! assert_eq!((outcome.version, outcome.changed), (1, 1));
//! assert_eq!(world.get(0, at)?.value, glass.into());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod background;
pub mod backup;
pub mod check;
mod checkpoint;
mod commit;
mod delete;
mod edit;
mod error;
pub mod history;
mod hooks;
mod info;
mod layout;
pub mod limits;
mod lod;
mod map;
mod materials;
mod outer;
mod parallel;
mod pregenerate;
mod progress;
mod query;
mod reader;
mod recover;
mod regions;
mod residency;
mod sparse;
mod stats;
mod ticker;
mod world;
mod worlds;

pub use background::Background;
pub use commit::{Change, Commit, Following};
pub use edit::{Edit, Op, Outcome, Shape};
pub use error::{Error, ErrorKind};
pub use hooks::{Origin, Records, Ruling};
pub use info::{BLOCK_CHANNEL, ChannelSpec, WorldInfo, WorldSpec, check_name};
pub use layout::Geometry;
pub use lod::{BuiltInLods, Columns, LodSource};
pub use parallel::parallel_map;
pub use progress::Progress;
pub use query::View;
pub use reader::Reader;
pub use regions::Region;
pub use stats::{Counters, WorldStats};
pub use ticker::{Pace, Ticker, Waker};
pub use world::{Voxel, World};
pub use worlds::{GeneratorSource, Options, Worlds};
