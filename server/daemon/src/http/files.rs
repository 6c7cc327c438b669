//! Imports and exports as jobs. Files travel in bodies, so the server opens no path of its caller's.

use std::io::Write;
use std::time::Duration;

use axum::Extension;
use axum::http::StatusCode;
use futures_util::StreamExt;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use voxhold_formats::limits::FILE_BYTES;
use voxhold_formats::{ExportError, Exported, Format, Refusal, Source};
use voxhold_space::Topology;
use voxhold_voxel::{Pos, VoxelBox};
use voxhold_world::Error;

use super::App;
use super::extract::{Body, InWorld, Query, WorldPath};
use super::jobs::{JobJson, Started, started};
use super::problem::{Problem, Problems};
use crate::access::Caller;
use crate::import::{Authored, import};
use crate::server::blocking;

/// How long an upload may pause.
const STALL: Duration = Duration::from_secs(60);

/// A box to export, with its maximum excluded.
#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct NewExport {
    pub min: [i64; 3],
    pub max: [i64; 3],
    /// `schem`, `vox` or `glb`.
    #[schema(example = "schem")]
    pub format: String,
}

/// What an export wrote.
#[derive(Serialize, Deserialize)]
pub(crate) struct ExportJson {
    pub world: String,
    /// The commit that it shows.
    pub version: u64,
    /// Voxels that aren't air.
    pub voxels: u64,
    pub materials: usize,
    /// Colours that were merged to fit the format's palette.
    pub merged_colors: usize,
    pub bytes: u64,
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
pub(super) struct Placement {
    /// Where the file's origin goes, as `X,Y,Z`. `0,0,0` by default.
    at: Option<String>,
}

/// Starts exporting a box as it is at one commit. The job then has the file.
#[utoipa::path(post, path = "/v1/worlds/{world}/export", tag = "files", operation_id = "export",
    params(WorldPath), request_body = NewExport,
    responses((status = ACCEPTED, description = "The job.", body = JobJson), Problems))]
pub(super) async fn export(state: App, InWorld(world): InWorld, body: Body) -> Started {
    let NewExport { min, max, format } = body.parse()?;
    let area = VoxelBox::new(min.into(), max.into());
    let format = Format::from_path(format!("export.{}", format.trim()).as_ref()).map_err(|_| {
        Problem::invalid(format!("the format is schem, vox or glb, not {format:?}"))
    })?;
    format.check(area)?;
    if format == Format::Glb && world.layout().topology != Topology::Cube {
        return Err(Problem::invalid(
            "a .glb is drawn as cubes, and this world has hex prisms. Export its cells as .schem",
        ));
    }
    let (folder, store) = (state.folder.clone(), state.worlds.store().clone());
    let job = state.jobs.start("export", Some(&world.clone()), move |job| {
        store.writable().map_err(Error::from)?;
        let (mut file, reader) = (tempfile::tempfile_in(folder)?, world.reader(area.chunks()));
        job.progress.set_total(format.reads(area));
        let chunk = |pos| {
            job.progress.advance(1).and_then(|()| world.check_alive())?;
            reader.visit(pos, false, |it| it.channels()[0].to_dense().map_err(Error::in_chunk(pos)))
        };
        let Exported { voxels, materials, merged_colors } =
            voxhold_formats::export(format, area, chunk, |id| world.material(id), &mut file)?;
        let bytes = job.file.get_or_init(|| file).metadata()?.len();
        let (world, version) = (world.info().name.clone(), reader.version());
        Ok(ExportJson { world, version, voxels, materials, merged_colors, bytes })
    })?;
    started(&job)
}

/// Starts importing the body: a schematic, a MagicaVoxel scene or a region file.
#[utoipa::path(post, path = "/v1/worlds/{world}/import", tag = "files", operation_id = "import",
    params(WorldPath, Placement), request_body(content_type = "application/octet-stream"),
    responses((status = ACCEPTED, description = "The job.", body = JobJson), Problems))]
pub(super) async fn upload(
    state: App,
    InWorld(world): InWorld,
    Extension(caller): Extension<Caller>,
    Query(Placement { at }): Query<Placement>,
    body: axum::body::Body,
) -> Started {
    let at = at.map_or(Ok(Pos::default()), |at| at.parse());
    let at = at.map_err(|error| Problem::invalid(format!("at: {error}")))?;
    state.worlds.store().writable().map_err(Error::from)?;
    let mut file = tempfile::Builder::new().prefix("upload").tempfile_in(state.uploads()?)?;
    let (mut pieces, mut bytes) = (body.into_data_stream(), 0);
    let stalled =
        |_| Problem::new(StatusCode::REQUEST_TIMEOUT, "invalid", "the body came too slowly");
    while let Some(piece) = tokio::time::timeout(STALL, pieces.next()).await.map_err(stalled)? {
        let piece = piece.map_err(|_| Problem::invalid("the body was cut short"))?;
        bytes += piece.len();
        if bytes > FILE_BYTES {
            let detail = format!("the file is over the limit of {} MiB", FILE_BYTES >> 20);
            return Err(Problem::new(StatusCode::PAYLOAD_TOO_LARGE, "limit", detail));
        }
        file = blocking(move || file.write_all(&piece).map(|()| file)).await?;
    }
    let job = state.jobs.start("import", Some(&world.clone()), move |job| {
        let unusable =
            |error: voxhold_formats::Error| format!("can't import the file: {}", error.fault);
        let source = Source::open(file.path(), at).map_err(unusable).map_err(Problem::invalid)?;
        let destination = Authored { world: &world, author: caller.author };
        Ok(import(&source, &destination, &job.progress)?.to_json(&world.info().name))
    })?;
    started(&job)
}

impl crate::server::State {
    /// The folder that uploads wait in.
    fn uploads(&self) -> std::io::Result<std::path::PathBuf> {
        let folder = self.folder.join(crate::server::UPLOADS);
        std::fs::create_dir_all(&folder).map(|()| folder)
    }
}

impl From<Refusal> for Problem {
    fn from(refusal: Refusal) -> Self {
        match refusal {
            Refusal::Box | Refusal::Extension => Self::invalid(refusal.to_string()),
            _ => Self::new(StatusCode::PAYLOAD_TOO_LARGE, "limit", refusal.to_string()),
        }
    }
}

impl From<ExportError<Error>> for Problem {
    fn from(error: ExportError<Error>) -> Self {
        match error {
            ExportError::Refused(refusal) => refusal.into(),
            ExportError::Chunk(error) => error.into(),
            ExportError::Write(error) => error.into(),
            other => Self::new(StatusCode::INTERNAL_SERVER_ERROR, "damaged", other.to_string()),
        }
    }
}
