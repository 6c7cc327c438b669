//! Other programs' worlds and models, as streams of chunks: [`Source`] reads them, and [`export()`]
//! writes them.
//!
//! ```no_run
//! use voxhold_formats::{Report, Source};
//! use voxhold_voxel::Pos;
//!
//! let source = Source::open("saves/New World".as_ref(), Pos::new(0, 0, 0))?;
//! let mut report = Report::default();
//! for index in 0..source.batches() {
//!     let batch = source.read(index);
//!     println!("{} chunks of {} materials", batch.pieces.len(), batch.materials.len());
//!     report.merge(batch.report);
//! }
//! println!("{report}");
//! # Ok::<(), voxhold_formats::Error>(())
//! ```

mod anvil;
mod batch;
mod blocks;
mod canvas;
mod error;
mod export;
pub mod limits;
mod nbt;
mod schematic;
mod source;
#[cfg(feature = "testing")]
pub mod testing;
mod vox;

pub use batch::{Batch, Damage, KEEP, Piece, Report};
pub use error::{Error, Fault};
pub use export::{ExportError, Exported, Format, Refusal, export};
pub use source::Source;
