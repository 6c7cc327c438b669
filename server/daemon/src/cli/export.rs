//! `voxhold export`.

use std::path::PathBuf;

use clap::Args;
use serde::de::IgnoredAny;
use ureq::http::Method;
use voxhold_formats::Format;
use voxhold_voxel::VoxelBox;

use super::Context;
use super::attach::{require_store, with_api};
use super::output::Output;
use super::remote::world_path;
use super::watch::watch;
use crate::DEFAULT_WORLD;
use crate::http::files::{ExportJson, NewExport};

#[derive(Args)]
pub(super) struct Export {
    /// The file to write, whose extension picks the format: .schem, .vox or .glb
    file: PathBuf,
    /// What to export, with the second corner excluded
    #[arg(long = "box", value_name = "X0,Y0,Z0:X1,Y1,Z1", allow_hyphen_values = true)]
    area: VoxelBox,
    /// The world to export from
    #[arg(long, value_name = "NAME", default_value = DEFAULT_WORLD)]
    world: String,
}

impl Export {
    pub fn run(self, context: &Context) -> anyhow::Result<()> {
        Format::from_path(&self.file)?.check(self.area)?;
        let format = self.file.extension().unwrap_or_default().to_string_lossy().into();
        let new = NewExport { min: self.area.min.into(), max: self.area.max.into(), format };
        let path = world_path(&self.world)? + "/export";
        require_store(&context.config)?;
        let exported: ExportJson = with_api(context, |remote| {
            watch("the export", |progress| {
                let mut output = Output::create(&self.file, 0o666)?;
                let (job, exported) = remote.run_job(&path, &new, progress)?;
                let file = remote.send(Method::GET, &format!("{job}/file"), None)?;
                let downloaded = output.download(file, progress);
                // The server would drop its copy in an hour anyway.
                let _ = remote.ask::<IgnoredAny>(Method::DELETE, &job);
                downloaded.and_then(|()| output.finish()).map(|()| exported)
            })
        })?;
        let ExportJson { voxels, materials, merged_colors, .. } = exported;
        let mut text =
            format!("Wrote {voxels} voxels of {materials} materials to {}.", self.file.display());
        if merged_colors > 0 {
            text += &format!(" Merged {merged_colors} colours into others, to fit its palette.");
        }
        context.print(&exported, text)
    }
}
