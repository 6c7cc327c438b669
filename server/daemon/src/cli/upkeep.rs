//! `voxhold check`, `voxhold compact` and `voxhold migrate`.

use std::fmt::Write;
use std::sync::Arc;

use bytesize::ByteSize;
use clap::Args;
use serde_json::json;
use voxhold_migrations::{MIGRATIONS, Report};
use voxhold_store::Compacted;
use voxhold_world::{Worlds, check};

use super::attach::{Attached, attach_store, require_store, stopped};
use super::watch::watch;
use super::{Context, note};
use crate::http::safety::{CheckJson, DamageJson, NewCheck};

#[derive(Args)]
pub(super) struct Check {
    /// Set damaged records aside. A damaged chunk goes back to its generated terrain
    #[arg(long)]
    quarantine: bool,
}

#[derive(Args)]
pub(super) struct Migrate {
    /// Try every step on every record, and write nothing
    #[arg(long)]
    dry_run: bool,
}

impl Check {
    pub fn run(self, context: &Context) -> anyhow::Result<()> {
        require_store(&context.config)?;
        let (attached, quarantine) = (attach_store(&context.config)?, self.quarantine);
        let found: CheckJson = watch("the check", |progress| match attached {
            Attached::Remote(remote) => {
                Ok(remote.run_job("/v1/check", &NewCheck { quarantine }, progress)?.1)
            }
            Attached::Local(store) => {
                let findings = check::check(&store, progress)?;
                let open = || Worlds::open(Arc::new(store), context.config.world_options());
                let worlds = (quarantine && findings.damaged > 0).then(open).transpose();
                let worlds =
                    worlds.inspect_err(|error| note(format_args!("can't quarantine: {error}")));
                Ok(CheckJson::new(findings, worlds.unwrap_or_default().as_deref())?)
            }
        })?;

        let mut text = String::new();
        for DamageJson { world, record, cause, remedy, .. } in &found.damage {
            let world = world.as_ref().map(|name| format!("world {name}, ")).unwrap_or_default();
            let remedy =
                remedy.as_ref().map(|remedy| format!("; now {}", remedy.replace('_', " ")));
            writeln!(text, "{world}{record}: {cause}{}", remedy.unwrap_or_default())?;
        }
        let CheckJson { records, bytes, damaged, .. } = found;
        write!(text, "Checked {records} records ({}): {damaged} damaged.", ByteSize(bytes))?;
        let printed = context.print(&found, text);
        let mut left = found.damage.iter().filter(|damage| damage.remedy.is_none());
        let advice = match quarantine {
            true => "Restore a backup into a new folder",
            false => {
                "Restore a backup into a new folder, or pass --quarantine to set the damage aside"
            }
        };
        if let Some(first) = left.next() {
            let more = left.count();
            let more = if more > 0 { format!(", and {more} more") } else { String::new() };
            anyhow::bail!("the record of {} is damaged{more}. {advice}", first.record);
        }
        anyhow::ensure!(damaged == found.damage.len() as u64, "there is more damage. Check again");
        printed
    }
}

pub(super) fn compact(context: &Context) -> anyhow::Result<()> {
    require_store(&context.config)?;
    let Compacted { records, bytes_before, bytes_after } =
        stopped(&context.config, "compact")?.compact()?;
    context.print(
        &json!({ "records": records, "bytes_before": bytes_before, "bytes_after": bytes_after }),
        format_args!(
            "Compacted {records} records from {} to {}.",
            ByteSize(bytes_before),
            ByteSize(bytes_after)
        ),
    )
}

impl Migrate {
    pub fn run(self, context: &Context) -> anyhow::Result<()> {
        require_store(&context.config)?;
        let (store, format) = (stopped(&context.config, "migrate")?, MIGRATIONS.target);
        let reports =
            if self.dry_run { MIGRATIONS.dry_run(&store) } else { MIGRATIONS.run(&store) }?;
        let mut text = String::new();
        for Report { step, records } in &reports {
            writeln!(text, "To format {}: {} ({records} records)", step.to, step.summary)?;
        }
        match (reports.is_empty(), self.dry_run) {
            (true, _) => write!(text, "The data is in format {format}, which is the newest.")?,
            (false, true) => write!(text, "Nothing was changed.")?,
            (false, false) => write!(text, "The data is now in format {format}.")?,
        }
        let step = |Report { step, records }: &Report| json!({ "to": step.to, "summary": step.summary, "records": records });
        let steps: Vec<_> = reports.iter().map(step).collect();
        context.print(&json!({ "format": format, "steps": steps, "dry_run": self.dry_run }), text)
    }
}
