//! Keeps the disk from filling, since sled can neither write nor reopen on a full one.
//!
//! New work stops at a floor of free space. If something else fills the disk anyway, giving up a
//! ballast file makes room to reopen, so that reads go on.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use crate::Error;

/// The floor is a twentieth of the disk within these bounds: room for the work already taken on.
const FLOOR_BYTES: (u64, u64) = (12 << 20, 256 << 20);
/// Two of sled's segments.
const BALLAST_BYTES: u64 = 4 << 20;

pub(super) struct Space {
    folder: PathBuf,
}

impl Space {
    pub(super) fn new(folder: &Path) -> Self {
        Self { folder: folder.into() }
    }

    /// Fails if free space is under the floor.
    pub(super) fn check(&self) -> Result<(), Error> {
        let disk = rustix::fs::statvfs(&self.folder).map_err(std::io::Error::from)?;
        let free_bytes = disk.f_bavail * disk.f_frsize;
        let floor_bytes = (disk.f_blocks * disk.f_frsize / 20).clamp(FLOOR_BYTES.0, FLOOR_BYTES.1);
        if free_bytes < floor_bytes { Err(Error::Full { free_bytes, floor_bytes }) } else { Ok(()) }
    }

    /// Gives up the ballast if the disk is short, and lays it if it isn't.
    pub(super) fn adjust_ballast(&self) {
        let ballast = self.folder.join("ballast");
        // The ballast is a precaution: failing to move it is no reason not to try.
        if self.check().is_err() {
            let _ = fs::remove_file(&ballast);
        } else if let Ok(file) = File::create_new(&ballast) {
            let _ =
                rustix::fs::fallocate(file, rustix::fs::FallocateFlags::empty(), 0, BALLAST_BYTES);
        }
    }
}
