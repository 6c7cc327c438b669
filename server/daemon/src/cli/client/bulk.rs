//! `voxhold client replace`, `sphere`, `copy` and `paste`.

use std::path::{Path, PathBuf};

use anyhow::Context as _;
use clap::Subcommand;
use serde::Deserialize;
use voxhold_client::Bulk;
use voxhold_voxel::{Clip, Filter, Pos, Shape, VoxelBox};

use super::values::Values;
use crate::http::values::JsonValue;

#[derive(Subcommand)]
pub(super) enum BulkCommand {
    /// Replace the matching voxels of a box
    Replace {
        /// X0,Y0,Z0:X1,Y1,Z1, the maximum excluded
        #[arg(value_name = "BOX", allow_hyphen_values = true)]
        area: VoxelBox,
        /// any, non-zero, VALUE, not=VALUE or masked=MASK,VALUE
        filter: String,
        /// A material's name
        block: String,
    },
    /// Fill a sphere with one block
    Sphere {
        #[arg(value_name = "X,Y,Z", allow_hyphen_values = true)]
        centre: Pos,
        radius: u32,
        /// A material's name
        block: String,
        /// Which voxels to write over [default: any]
        #[arg(long)]
        filter: Option<String>,
    },
    /// Copy a box, so that its lowest corner is at X,Y,Z
    Copy {
        /// X0,Y0,Z0:X1,Y1,Z1, the maximum excluded
        #[arg(value_name = "BOX", allow_hyphen_values = true)]
        from: VoxelBox,
        #[arg(value_name = "X,Y,Z", allow_hyphen_values = true)]
        to: Pos,
        /// Which voxels to copy [default: any]
        #[arg(long)]
        filter: Option<String>,
    },
    /// Paste what `query copy` printed, so that its lowest corner is at X,Y,Z
    Paste {
        file: PathBuf,
        #[arg(value_name = "X,Y,Z", allow_hyphen_values = true)]
        at: Pos,
        /// Which of its voxels to write [default: any]
        #[arg(long)]
        filter: Option<String>,
    },
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ClipJson<'a> {
    size: [usize; 3],
    #[serde(borrow)]
    palette: Vec<JsonValue<'a>>,
    cells: Vec<u32>,
}

impl BulkCommand {
    pub async fn resolve(&self, values: &Values<'_>) -> anyhow::Result<Bulk> {
        let filter = match self {
            Self::Replace { filter, .. } => Some(&**filter),
            Self::Sphere { filter, .. }
            | Self::Copy { filter, .. }
            | Self::Paste { filter, .. } => filter.as_deref(),
        };
        let (channel, filter) = (values.channel, values.filter(filter, Filter::Any).await?);
        Ok(match *self {
            Self::Replace { area, ref block, .. } => Bulk::Paint {
                channel,
                shape: Shape::Box(area),
                filter,
                value: values.parse(block).await?,
            },
            Self::Sphere { centre, radius, ref block, .. } => {
                let shape = Shape::Sphere { centre, radius };
                Bulk::Paint { channel, shape, filter, value: values.parse(block).await? }
            }
            Self::Copy { from, to, .. } => Bulk::Copy { channel, from, to, filter },
            Self::Paste { ref file, at, .. } => {
                let clip = read_clip(file, values)
                    .await
                    .with_context(|| format!("can't paste {}", file.display()))?;
                Bulk::Paste { channel, at, clip, filter }
            }
        })
    }
}

async fn read_clip(file: &Path, values: &Values<'_>) -> anyhow::Result<Clip> {
    let text = std::fs::read_to_string(file)?;
    let ClipJson { size, palette: names, cells } =
        serde_json::from_str(text.trim_start_matches('\u{feff}'))?;
    let mut palette = Vec::new();
    for name in names {
        palette.push(match name {
            JsonValue::Number(number) => number.into(),
            JsonValue::Text(text) => values.parse(&text).await?,
        });
    }
    Clip::new(size, palette, cells)
        .context("`cells` needs one index into `palette` for each voxel of `size`")
}
