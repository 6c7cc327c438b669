//! `voxhold import`.

use std::path::PathBuf;

use base64::prelude::*;
use clap::Args;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde::de::IgnoredAny;
use serde_json::json;
use voxhold_formats::{KEEP, Piece, Source};
use voxhold_voxel::{Material, MaterialId, Pos, codec};
use voxhold_world::{Background, WorldSpec};

use super::attach::{Attached, attach};
use super::remote::Remote;
use super::{Context, note};
use crate::DEFAULT_WORLD;
use crate::http::edits::OutcomeJson;
use crate::http::materials::{MaterialList, NewMaterials};
use crate::http::problem::Problem;
use crate::http::worlds::NewWorld;
use crate::import::{Destination, Imported, import};

/// The terrain around what is imported into a new world.
const GENERATOR: &str = "void";

#[derive(Args)]
pub(super) struct Import {
    /// What to import
    path: PathBuf,
    /// The world to import into, which is created empty if it doesn't exist
    #[arg(long, value_name = "NAME", default_value = DEFAULT_WORLD)]
    world: String,
    /// Where the source's origin goes
    #[arg(long, value_name = "X,Y,Z", default_value = "0,0,0", allow_hyphen_values = true)]
    at: Pos,
}

/// A world of a running server.
struct RemoteWorld {
    remote: Remote,
    path: String,
}

impl Import {
    pub fn run(self, context: &Context) -> anyhow::Result<()> {
        let source = Source::open(&self.path, self.at)?;
        let attached = attach(&context.config)?;
        let style = ProgressStyle::with_template("importing {wide_bar} {percent}%, {eta} left")?;
        let bar = ProgressBar::new(source.batches() as u64).with_style(style);
        let bar = bar.with_finish(ProgressFinish::AndClear);
        let imported = match attached {
            Attached::Local(worlds) => {
                let create = |_| worlds.create(WorldSpec::new(&self.world, GENERATOR));
                let world = worlds.get(&self.world).or_else(create)?;
                let _background = Background::start(&worlds)?;
                let imported = import(&source, &*world, || bar.inc(1))?;
                worlds.checkpoint()?;
                imported
            }
            Attached::Remote(remote) => {
                import(&source, &RemoteWorld::open(remote, &self.world)?, || bar.inc(1))?
            }
        };
        drop(bar);
        self.report(context, imported)
    }

    fn report(
        &self,
        context: &Context,
        Imported { report, changed }: Imported,
    ) -> anyhow::Result<()> {
        let damaged = report.damaged.iter().map(|damage| {
            let (file, cause) = (damage.file.to_string_lossy(), damage.cause.to_string());
            json!({ "file": file, "column": damage.column, "cause": cause })
        });
        let summary = json!({
            "world": self.world,
            "changed": changed,
            "columns": report.columns,
            "models": report.models,
            "left_out": {
                "unfinished_columns": report.unfinished_columns,
                "blockless_columns": report.blockless_columns,
                "entities": report.entities,
                "block_entities": report.block_entities,
                "hidden_models": report.hidden_models,
            },
            "damaged": damaged.collect::<Vec<_>>(),
        });
        let printed = context.print(
            &summary,
            format_args!("{report} Changed {changed} voxels in the world {}.", self.world),
        );
        report.damaged.iter().for_each(|damage| note(format_args!("damaged: {damage}")));
        anyhow::ensure!(
            report.damaged.is_empty(),
            "the damaged parts were left out; the rest was imported"
        );
        printed
    }
}

impl RemoteWorld {
    fn open(remote: Remote, name: &str) -> anyhow::Result<Self> {
        let new = NewWorld {
            name: name.into(),
            generator: Some(GENERATOR.into()),
            ..NewWorld::default()
        };
        // The server checks the name before it looks for a conflict, so it is safe in a path.
        if let Err(error) = remote.post::<IgnoredAny>("/v1/worlds", &new)
            && error.downcast_ref::<Problem>().is_none_or(|problem| problem.code != "conflict")
        {
            return Err(error);
        }
        Ok(Self { remote, path: format!("/v1/worlds/{name}") })
    }
}

impl Destination for RemoteWorld {
    type Error = anyhow::Error;

    fn define(&self, materials: &[Material]) -> anyhow::Result<Vec<MaterialId>> {
        let new = NewMaterials { materials: materials.iter().map(Into::into).collect() };
        let list: MaterialList = self.remote.post(&format!("{}/materials", self.path), &new)?;
        Ok(list.materials.iter().map(|material| material.id).collect())
    }

    fn write(&self, pieces: Vec<Piece>) -> anyhow::Result<u64> {
        let ops = pieces.into_iter().map(|piece| match piece {
            Piece::Fill { area, material } => {
                json!({ "fill": { "min": area.min.to_array(), "max": area.max.to_array(), "block": material } })
            }
            Piece::Voxels { chunk, mut voxels } => {
                // JSON has no exact number for the marker, so it travels as an id that no world reaches.
                let kept = voxels.palette_mut().iter_mut().filter(|value| **value == KEEP);
                kept.for_each(|value| *value = MaterialId::MAX.into());
                let packet = BASE64_STANDARD.encode(codec::encode_packed(&voxels));
                let filter = json!({ "not_equal": MaterialId::MAX });
                json!({ "put_chunk": { "chunk": chunk.to_array(), "packet": packet, "filter": filter } })
            }
        });
        let edit = json!({ "ops": ops.collect::<Vec<_>>() });
        Ok(self.remote.post::<OutcomeJson>(&format!("{}/edits", self.path), &edit)?.changed)
    }
}
