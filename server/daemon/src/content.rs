//! The operator's content folder. It is read when first needed, so that a fault in it stops only that.

use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::Mutex;
use voxhold_game::{ContentError, Library};
use voxhold_rules::content::Block;
use voxhold_world::{ErrorKind, Worlds};

use crate::{Config, Error};

pub(crate) struct ContentFolder {
    folder: PathBuf,
    /// Whether the folder is the default one, which needn't exist.
    is_optional: bool,
    /// The operator's content, or `None` for the built-in set, once the folder has been read.
    read: Mutex<Option<Reading>>,
}

type Reading = Result<Option<Arc<Library>>, ContentError>;

impl ContentFolder {
    /// Makes the content's blocks the catalogue of `worlds`. It reads nothing yet.
    pub fn attach(config: &Config, worlds: &Worlds) -> Arc<Self> {
        let stated = config.game.content.clone().filter(|path| !path.as_os_str().is_empty());
        let is_optional = stated.is_none();
        let folder = stated.unwrap_or_else(|| config.store.folder.join("content"));
        let content = Arc::new(Self { folder, is_optional, read: Mutex::default() });
        let asked = content.clone();
        worlds.set_catalogue(move |name| {
            Ok(asked.library()?.content().block(name).map(Block::material))
        });
        content
    }

    /// Reads the folder now, if it hasn't been.
    pub fn check(&self) -> Result<(), Error> {
        self.reading().map(drop).map_err(Error::Content)
    }

    /// The content in force.
    pub fn library(&self) -> Result<Arc<Library>, voxhold_world::Error> {
        let refused = |cause| {
            voxhold_world::Error::Refused(ErrorKind::Conflict, Error::Content(cause).to_string())
        };
        Ok(self.reading().map_err(refused)?.unwrap_or_else(Library::built_in))
    }

    /// Reads the folder again. After an error, the old content stays.
    pub fn reload(&self) -> Result<Arc<Library>, ContentError> {
        let own = self.load()?;
        *self.read.lock() = Some(Ok(own.clone()));
        Ok(own.unwrap_or_else(Library::built_in))
    }

    fn reading(&self) -> Reading {
        self.read.lock().get_or_insert_with(|| self.load()).clone()
    }

    fn load(&self) -> Reading {
        let is_there = !self.is_optional || self.folder.exists();
        is_there.then(|| Library::load(&self.folder)).transpose()
    }
}
