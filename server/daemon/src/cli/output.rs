//! A file that a command writes: whole, or not there at all.

use std::fs::{File, Permissions};
use std::io::{self, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::Context;
use tempfile::NamedTempFile;
use voxhold_world::Progress;

/// Written beside its place under another name, and removed if it is dropped.
pub(super) struct Output {
    pub file: NamedTempFile,
    path: PathBuf,
}

impl Output {
    /// The file gets `mode`, less the umask.
    pub fn create(path: &Path, mode: u32) -> anyhow::Result<Self> {
        let create = || {
            if path.metadata().is_ok_and(|existing| !existing.is_file()) {
                return Err(io::Error::other("it exists, and isn't a file"));
            }
            if !folder_of(path).is_dir() {
                return Err(io::Error::other("its folder doesn't exist"));
            }
            let mut builder = tempfile::Builder::new();
            builder
                .prefix(".voxhold-")
                .suffix(".partial")
                .permissions(Permissions::from_mode(mode));
            // Its error would name a file that the user has never heard of.
            builder.tempfile_in(folder_of(path)).map_err(|error| error.kind().into())
        };
        Ok(Self { file: create().with_context(|| cannot_write(path))?, path: path.into() })
    }

    /// Writes all that a server sends.
    pub fn download(&mut self, mut body: impl Read, progress: &Progress) -> anyhow::Result<()> {
        let mut piece = vec![0; 256 << 10];
        loop {
            let count = body.read(&mut piece).context("the server stopped sending")?;
            self.file
                .as_file()
                .write_all(&piece[..count])
                .with_context(|| cannot_write(&self.path))?;
            progress.advance(0)?;
            if count == 0 {
                return Ok(());
            }
        }
    }

    /// Puts the file in its place, in one step that survives a power cut.
    pub fn finish(self) -> anyhow::Result<()> {
        let finish = || {
            self.file.as_file().sync_all()?;
            self.file.persist(&self.path)?;
            File::open(folder_of(&self.path))?.sync_all()
        };
        finish().with_context(|| cannot_write(&self.path))
    }
}

pub(super) fn cannot_write(path: &Path) -> String {
    format!("can't write {}", path.display())
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."))
}
