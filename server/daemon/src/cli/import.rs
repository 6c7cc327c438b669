//! `voxhold import`.

use std::path::PathBuf;

use base64::prelude::*;
use clap::Args;
use serde::de::IgnoredAny;
use serde_json::json;
use ureq::http::Method;
use voxhold_formats::{KEEP, Piece, Source};
use voxhold_voxel::{Material, MaterialId, Pos, codec};
use voxhold_world::{Background, Progress, WorldSpec};

use super::attach::{Attached, attach};
use super::remote::Remote;
use super::watch::{watch, watch_and_report};
use super::{Context, note};
use crate::DEFAULT_WORLD;
use crate::content::ContentFolder;
use crate::http::edits::OutcomeJson;
use crate::http::jobs::{JobJson, JobReport, JobState, NewJob};
use crate::http::materials::{MaterialList, NewMaterials};
use crate::http::problem::Problem;
use crate::http::worlds::NewWorld;
use crate::import::{Authored, Destination, Imported, import};

/// The terrain around what is imported into a new world.
const GENERATOR: &str = "void";
const LABEL: &str = "the import";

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
        let imported = match attached {
            Attached::Local(worlds) => {
                ContentFolder::attach(&context.config, &worlds);
                let create = |_| worlds.create(WorldSpec::new(&self.world, GENERATOR));
                let world = worlds.get(&self.world).or_else(create)?;
                let _background = Background::start(&worlds)?;
                let destination = Authored { world: &world, author: 0 };
                let imported =
                    watch(LABEL, |progress| Ok(import(&source, &destination, progress)?))?;
                worlds.checkpoint()?;
                imported
            }
            Attached::Remote(remote) => {
                RemoteWorld::open(remote, &self.world)?.import(&self.world, &source)?
            }
        };
        self.report(context, imported)
    }

    fn report(&self, context: &Context, imported: Imported) -> anyhow::Result<()> {
        let (summary, Imported { report, changed }) = (imported.to_json(&self.world), imported);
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

    /// The files are read here. The server lists the work as a job, and may cancel it.
    fn import(&self, name: &str, source: &Source) -> anyhow::Result<Imported> {
        let new = NewJob { world: name.into(), total: source.batches() as u64 };
        let path = format!("/v1/jobs/{}", self.remote.post::<JobJson>("/v1/jobs", &new)?.id);
        let send =
            |report: JobReport| self.remote.call::<JobJson>(Method::PATCH, &path, Some(&report));
        let is_stopped = |progress: &Progress| {
            let job = send(JobReport { done: progress.get().0, ..JobReport::default() });
            job.is_ok_and(|job| job.state != JobState::Running)
        };
        let report = |progress: &Progress| {
            if is_stopped(progress) {
                progress.cancel();
            }
        };
        watch_and_report(LABEL, report, |progress| {
            let imported = import(source, self, progress);
            let error = imported.as_ref().err().map(ToString::to_string);
            // If the server doesn't hear this, the job ends there by its silence.
            let _ = match error.is_some() && progress.is_cancelled() {
                true if is_stopped(progress) => return imported,
                true => self.remote.ask(Method::DELETE, &path),
                false => send(JobReport { done: progress.get().0, ended: true, error }),
            };
            imported
        })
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
