//! The one token that is kept in the clear, in a file that only its owner can read.

use std::io;
use std::path::Path;

use crate::{Error, secret};

/// Shorter than this, a token that an operator wrote into the file could be guessed.
const SHORTEST: usize = 16;

/// Reads the admin token from the data folder, making it at the first start.
pub(super) fn read_or_create(folder: &Path) -> Result<String, Error> {
    let path = folder.join("admin.token");
    let text = secret::read_or_create(&path, || super::new_token() + "\n")?;
    let token = text.trim_start_matches('\u{feff}').trim();
    let is_plain = token.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
    if token.len() < SHORTEST || !is_plain {
        return Err(Error::at(&path)(io::Error::other(format!(
            "a token is {SHORTEST} or more letters, digits, '-' or '_'. Delete the file to get a \
             new one"
        ))));
    }
    Ok(token.into())
}
