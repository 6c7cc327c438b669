//! Files that only their owner may read, and that are either whole or absent.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use crate::Error;

/// Replaces the file at `path` in one step that survives a power cut.
pub(crate) fn write(path: &Path, contents: &[u8]) -> Result<(), Error> {
    let write = || {
        let folder = path.parent().ok_or(io::ErrorKind::InvalidFilename)?;
        // A temporary file is made with mode 0600.
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        file.write_all(contents)?;
        file.as_file().sync_all()?;
        file.persist(path)?;
        File::open(folder)?.sync_all()
    };
    write().map_err(Error::at(path))
}

/// The text at `path`, which `make` supplies the first time.
pub(crate) fn read_or_create(path: &Path, make: impl FnOnce() -> String) -> Result<String, Error> {
    match std::fs::read_to_string(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            let text = make();
            write(path, text.as_bytes()).map(|()| text)
        }
        read => read.map_err(Error::at(path)),
    }
}
