//! Reads content from JSON and PNG files, on top of a built-in set.

mod files;
mod paint;
mod recipes;
mod resolve;
mod textures;

use std::io::Read;
use std::path::Path;
use std::sync::{Arc, LazyLock};

use voxhold_rules::Content;
use voxhold_rules::limits::CONTENT_BYTES;

use files::File;

const BUILT_IN: [(&str, &str); 3] = [
    ("the built-in blocks.json", include_str!("../../content/blocks.json")),
    ("the built-in items.json", include_str!("../../content/items.json")),
    ("the built-in recipes.json", include_str!("../../content/recipes.json")),
];
/// Bytes in one file.
const FILE_BYTES: u64 = 16 << 20;

/// Checked content, and the bytes that clients are sent.
#[derive(Debug)]
pub struct Library {
    content: Content,
    bytes: Vec<u8>,
    revision: u64,
}

/// What is wrong with the content, and where.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{file}: {field}{}{cause}", if field.is_empty() { "" } else { ": " })]
pub struct ContentError {
    /// The file's path.
    pub file: String,
    /// Such as `blocks[2].hardness`. Empty if it is about the whole file.
    pub field: String,
    /// What is wrong.
    pub cause: String,
}

impl Library {
    /// The built-in set alone.
    pub fn built_in() -> Arc<Self> {
        static LIBRARY: LazyLock<Arc<Library>> = LazyLock::new(|| {
            Library::assemble("the built-in set", Vec::new(), Vec::new()).expect("it is sound")
        });
        LIBRARY.clone()
    }

    /// Every `.json` and `.png` file under a folder, on top of the built-in set.
    pub fn load(folder: &Path) -> Result<Arc<Self>, ContentError> {
        let (mut files, mut pictures, mut total) = (Vec::new(), Vec::new(), 0);
        let is_hidden =
            |entry: &walkdir::DirEntry| entry.file_name().as_encoded_bytes().starts_with(b".");
        let all = walkdir::WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter();
        for entry in all.filter_entry(|entry| entry.depth() == 0 || !is_hidden(entry)) {
            let entry = entry.map_err(|error| ContentError::new(folder.display(), "", error))?;
            let (path, name) = (entry.path(), entry.path().display().to_string());
            let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
            if !entry.file_type().is_file() || !(extension == "json" || extension == "png") {
                continue;
            }
            let mut bytes = Vec::new();
            let read = std::fs::File::open(path)
                .and_then(|file| file.take(FILE_BYTES + 1).read_to_end(&mut bytes));
            total += read.map_err(|error| ContentError::new(&name, "", error))?;
            if bytes.len() as u64 > FILE_BYTES || total > CONTENT_BYTES {
                return Err(too_large(&name));
            } else if extension == "json" {
                files.push(File::parse(&name, &bytes)?);
            } else {
                let stem = path.file_stem().unwrap_or_default().to_string_lossy().to_lowercase();
                let picture = textures::read(stem, &bytes);
                pictures.push((
                    name.clone(),
                    picture.map_err(|cause| ContentError::new(name, "", cause))?,
                ));
            }
        }
        Self::assemble(&folder.display().to_string(), files, pictures)
    }

    /// The blocks, items, recipes and textures.
    pub fn content(&self) -> &Content {
        &self.content
    }

    /// A hash of the content.
    pub fn revision(&self) -> u64 {
        self.revision
    }

    pub(crate) fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    fn assemble(
        origin: &str,
        own: Vec<File>,
        pictures: Vec<(String, textures::Picture)>,
    ) -> Result<Arc<Self>, ContentError> {
        let keeps_built_in = own.iter().all(|file| file.built_in != Some(false));
        let built_in = BUILT_IN.into_iter().filter(|_| keeps_built_in);
        let built_in = built_in.map(|(name, text)| File::parse(name, text.as_bytes()));
        let content = resolve::resolve([built_in.collect::<Result<_, _>>()?, own], pictures)?;
        let bytes = content.to_bytes();
        if bytes.len() > CONTENT_BYTES {
            return Err(too_large(origin));
        }
        Ok(Arc::new(Self { revision: xxhash_rust::xxh3::xxh3_64(&bytes), content, bytes }))
    }
}

impl ContentError {
    fn new(file: impl ToString, field: impl ToString, cause: impl ToString) -> Self {
        Self { file: file.to_string(), field: field.to_string(), cause: cause.to_string() }
    }
}

fn too_large(file: &str) -> ContentError {
    let (one, all) = (FILE_BYTES >> 20, CONTENT_BYTES >> 20);
    ContentError::new(file, "", format!("a file may take {one} MiB, and all content {all} MiB"))
}
