//! `voxhold history` and `voxhold rollback`.

use std::fmt::Write;

use clap::Args;
use serde_json::Value;
use ureq::http::Method;
use voxhold_voxel::{Pos, VoxelBox};

use super::Context;
use super::attach::{require_store, with_api};
use super::remote::world_path;
use crate::DEFAULT_WORLD;
use crate::http::history::{HistoryQuery, NewRollback, RolledBackJson};

#[derive(Args)]
pub(super) struct History {
    #[command(flatten)]
    selection: Selection,
    /// How many commits to list [default: 50]
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
    /// How many voxels to list for each [default: 8]
    #[arg(long, value_name = "N")]
    voxels: Option<usize>,
}

#[derive(Args)]
pub(super) struct Rollback {
    #[command(flatten)]
    selection: Selection,
    /// Only count what would change
    #[arg(long)]
    dry_run: bool,
    /// Where this reaches past the cap on history, roll back what is left
    #[arg(long)]
    partial: bool,
}

#[derive(Args)]
struct Selection {
    /// The world
    #[arg(long, value_name = "NAME", default_value = DEFAULT_WORLD)]
    world: String,
    /// Only changes to this voxel
    #[arg(long, value_name = "X,Y,Z", allow_hyphen_values = true, conflicts_with = "area")]
    at: Option<Pos>,
    /// Only changes in this box
    #[arg(long = "box", value_name = "X0,Y0,Z0:X1,Y1,Z1", allow_hyphen_values = true)]
    area: Option<VoxelBox>,
    /// Only changes made with the token of this name
    #[arg(long, value_name = "NAME")]
    author: Option<String>,
    /// Only changes from this time on: 2027-01-02T15:04:05Z, or how long ago, as in 2h30m
    #[arg(long, value_name = "TIME")]
    since: Option<String>,
    /// Only changes up to this time
    #[arg(long, value_name = "TIME")]
    until: Option<String>,
    /// Only this commit and later ones
    #[arg(long, value_name = "N")]
    from_version: Option<u64>,
    /// Only this commit and earlier ones
    #[arg(long, value_name = "N")]
    to_version: Option<u64>,
}

impl History {
    pub fn run(self, context: &Context) -> anyhow::Result<()> {
        let Self { selection, limit, voxels } = self;
        let Selection { world, at, area, author, since, until, from_version, to_version } =
            selection;
        let (at, area) = (at.map(|at| at.to_string()), area.map(|area| area.to_string()));
        let query = HistoryQuery {
            at,
            area,
            author,
            since,
            until,
            from_version,
            to_version,
            limit,
            voxels,
        };
        let path =
            format!("{}/history?{}", world_path(&world)?, serde_urlencoded::to_string(query)?);
        require_store(&context.config)?;
        let page: Value = with_api(context, |remote| remote.ask(Method::GET, &path))?;
        context.print(&page, describe(&page)?.trim_end())
    }
}

impl Rollback {
    pub fn run(self, context: &Context) -> anyhow::Result<()> {
        let Self { selection, dry_run, partial } = self;
        let Selection { world, at, area, author, since, until, from_version, to_version } =
            selection;
        let (min, max) =
            area.or(at.map(VoxelBox::at)).map(|it| (it.min.into(), it.max.into())).unzip();
        let new = NewRollback {
            min,
            max,
            author,
            since,
            until,
            from_version,
            to_version,
            dry_run,
            partial,
        };
        let path = world_path(&world)? + "/rollback";
        require_store(&context.config)?;
        let result: RolledBackJson = with_api(context, |remote| remote.post(&path, &new))?;
        let RolledBackJson { version, changed, kept, complete, .. } = result;
        let mut text = match dry_run {
            true => format!("Would change {changed} voxels."),
            false => format!("Changed {changed} voxels, at version {version}."),
        };
        if kept > 0 {
            write!(text, " {kept} were changed again later, and stay as they are.")?;
        }
        if !complete {
            text += " History has forgotten older changes, which stay.";
        }
        context.print(&result, text)
    }
}

fn describe(page: &Value) -> Result<String, std::fmt::Error> {
    let list = |value: &Value| value.as_array().cloned().unwrap_or_default();
    let plain = |value: &Value| match value {
        Value::String(text) => text.clone(),
        other => other.to_string().replace(['[', ']'], ""),
    };
    let mut text = String::new();
    for commit in list(&page["commits"]) {
        let [version, time, author, changed, min, max] =
            ["version", "time", "author", "changed", "min", "max"].map(|key| plain(&commit[key]));
        let verb = if commit["rollback"] == true { "rolled back" } else { "changed" };
        writeln!(text, "{version}  {time}  {author} {verb} {changed} in {min}:{max}")?;
        for voxel in list(&commit["voxels"]) {
            let [at, from, to] = ["at", "from", "to"].map(|key| plain(&voxel[key]));
            let channel = voxel["channel"].as_str().map(|name| format!("{name}: "));
            writeln!(text, "    {at}  {}{from} -> {to}", channel.unwrap_or_default())?;
        }
    }
    if text.is_empty() {
        writeln!(text, "No changes.")?;
    }
    if let Some(next) = page["next"].as_u64() {
        writeln!(text, "For older ones, add --to-version {next}.")?;
    }
    if let Some(time) = page["forgotten"]["time"].as_str() {
        writeln!(text, "History has forgotten everything up to {time}.")?;
    }
    Ok(text)
}
