//! Decides who a token belongs to.

use std::io;
use std::path::Path;

use base64::prelude::*;
use subtle::ConstantTimeEq;

use crate::{Error, secret};

const TOKEN_BYTES: usize = 24;
/// Shorter than this, a token that an operator wrote into the file could be guessed.
const SHORTEST_TOKEN: usize = 16;

/// The tokens that the server accepts.
pub(crate) struct Access {
    admin_token: String,
}

/// Whoever presented a valid token.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Caller {
    /// Keeps this caller's retry ids apart from other callers'.
    pub author: u32,
}

impl Access {
    /// Reads the admin token from the data folder, making it at the first start.
    pub fn open(folder: &Path) -> Result<Self, Error> {
        let path = folder.join("admin.token");
        let text = secret::read_or_create(&path, || new_token() + "\n")?;
        let token = text.trim_start_matches('\u{feff}').trim();
        let is_plain =
            token.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
        if token.len() < SHORTEST_TOKEN || !is_plain {
            return Err(Error::at(&path)(io::Error::other(format!(
                "a token is {SHORTEST_TOKEN} or more letters, digits, '-' or '_'. Delete the file \
                 to get a new one"
            ))));
        }
        Ok(Self { admin_token: token.into() })
    }

    pub fn admin_token(&self) -> &str {
        &self.admin_token
    }

    pub fn authenticate(&self, token: &str) -> Option<Caller> {
        bool::from(token.as_bytes().ct_eq(self.admin_token.as_bytes()))
            .then_some(Caller { author: 0 })
    }
}

/// The prefix lets scanners and people tell what a leaked token is, and keeps a `-` from leading.
fn new_token() -> String {
    let mut bytes = [0; TOKEN_BYTES];
    getrandom::fill(&mut bytes).expect("the system has a source of randomness");
    format!("vxh_{}", BASE64_URL_SAFE_NO_PAD.encode(bytes))
}
