//! `voxhold backup` and `voxhold restore`.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::Context as _;
use bytesize::ByteSize;
use clap::Args;
use serde_json::json;
use ureq::http::Method;
use voxhold_world::backup::{self, BackupError, Choice, Contents, SavedWorld};
use voxhold_world::{Error, Options};

use super::Context;
use super::attach::{Attached, attach_store, require_store, stopped};
use super::output::{Output, cannot_write};
use super::watch::watch;
use crate::time;

#[derive(Args)]
pub(super) struct Backup {
    /// The file to write
    file: PathBuf,
}

#[derive(Args)]
pub(super) struct Restore {
    /// The backup
    file: PathBuf,
    /// Restore this world alone [default: all]
    #[arg(long, value_name = "NAME")]
    world: Option<String>,
    /// Give that world another name
    #[arg(long = "as", value_name = "NAME", requires = "world")]
    rename: Option<String>,
    /// Replace the data folder's worlds of the same names
    #[arg(long, alias = "force")]
    overwrite: bool,
    /// Verify the backup and list its worlds, without touching the data folder
    #[arg(long)]
    dry_run: bool,
}

/// A slip of the hand must not put a backup in the place of a key, a token or the store itself.
fn refuse_other_files(path: &Path) -> anyhow::Result<()> {
    let (magic, mut start) = (voxhold_store::backup::MAGIC, Vec::new());
    if path.is_file() {
        let read =
            File::open(path).and_then(|file| file.take(magic.len() as u64).read_to_end(&mut start));
        read.with_context(|| cannot_write(path))?;
    }
    anyhow::ensure!(
        magic.starts_with(&start),
        "{} exists and isn't a backup. Choose another name",
        path.display()
    );
    Ok(())
}

impl Backup {
    pub fn run(self, context: &Context) -> anyhow::Result<()> {
        require_store(&context.config)?;
        refuse_other_files(&self.file)?;
        let attached = attach_store(&context.config)?;
        let contents = watch("the backup", |progress| {
            let mut output = Output::create(&self.file, 0o600)?;
            match attached {
                Attached::Local(store) => {
                    match backup::write(&store, time::now(), output.file.as_file(), progress) {
                        Err(BackupError::Write(error)) => {
                            Err(error).context(cannot_write(&self.file))?
                        }
                        written => written?,
                    }
                }
                Attached::Remote(remote) => {
                    output.download(remote.send(Method::GET, "/v1/backup", None)?, progress)?;
                }
            }
            let contents = backup::verify(output.file.reopen()?, progress);
            let contents = contents.context("the backup didn't read back")?;
            output.finish().map(|()| contents)
        })?;
        report(context, "Backed up", &self.file, &contents, &contents.worlds)?;
        anyhow::ensure!(
            contents.damaged == 0,
            "the backup is written, but {} of its records were already damaged. Run `voxhold check`",
            contents.damaged
        );
        Ok(())
    }
}

impl Restore {
    pub fn run(self, context: &Context) -> anyhow::Result<()> {
        let (path, options) = (&self.file, Options::default());
        let choice = Choice { world: self.world, rename: self.rename, overwrite: self.overwrite };
        let failed = || format!("can't restore {}", path.display());
        let (contents, worlds) = watch("the restore", |progress| {
            let open = || File::open(path).with_context(failed);
            progress.set_total(open()?.metadata()?.len() * if self.dry_run { 1 } else { 2 });
            let contents = backup::verify(open()?, progress).with_context(failed)?;
            let worlds = contents.choose(&choice, &options).with_context(failed)?;
            if !self.dry_run {
                let store = stopped(&context.config, "restore")?;
                match contents.restore(open()?, &store, &choice, &options, progress) {
                    Err(BackupError::World(exists @ Error::WorldExists(_))) => anyhow::bail!(
                        "{exists}. Pass --overwrite to replace it, or --world and --as to restore \
                         beside it"
                    ),
                    restored => restored.with_context(failed)?,
                };
            }
            Ok((contents, worlds))
        })?;
        if contents.damaged > 0 {
            let count = contents.damaged;
            super::note(format_args!(
                "{count} records were already damaged when this backup was taken"
            ));
        }
        report(
            context,
            if self.dry_run { "Verified" } else { "Restored" },
            path,
            &contents,
            &worlds,
        )
    }
}

fn report(
    context: &Context,
    verb: &str,
    file: &Path,
    contents: &Contents,
    worlds: &[SavedWorld],
) -> anyhow::Result<()> {
    let Contents { bytes, records, damaged, .. } = *contents;
    let time = time::show(contents.time.as_millis() as u64);
    let listed = worlds.iter().map(|world| json!({ "name": world.name, "version": world.version }));
    let named = worlds.iter().map(|world| format!("{} at version {}", world.name, world.version));
    let named =
        if worlds.is_empty() { "no world".into() } else { named.collect::<Vec<_>>().join(", ") };
    context.print(
        &json!({
            "file": file.to_string_lossy(), "time": time, "bytes": bytes, "records": records,
            "damaged": damaged, "worlds": listed.collect::<Vec<_>>(),
        }),
        format_args!("{verb} {named}, as of {time} ({}, {}).", file.display(), ByteSize(bytes)),
    )
}
