//! What surrounds every record: the format version before it and a checksum after it.
//!
//! The checksum is seeded by the key, so a record that turns up in the wrong place fails too.

use serde::Serialize;
use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::{Error, Key};

/// The format that this release writes, and the newest that it reads.
pub const FORMAT_VERSION: u8 = 1;

/// A key and its stored bytes, envelope included.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    /// Where it lies.
    pub key: Key,
    /// What lies there.
    pub bytes: Vec<u8>,
}

impl Entry {
    /// The record inside, checked.
    pub fn parse<T: DeserializeOwned>(&self) -> Result<T, Error> {
        open(&self.key, &self.bytes)
    }

    /// An entry with a record's bytes in an envelope of any format.
    pub fn wrap(key: Key, format: u8, record: &[u8]) -> Self {
        let mut bytes = Vec::with_capacity(record.len() + 9);
        bytes.push(format);
        bytes.extend_from_slice(record);
        bytes.extend(checksum(&key, &bytes));
        Self { key, bytes }
    }

    /// The format and the bytes of the record inside, checked but not parsed.
    pub fn contents(&self) -> Result<(u8, &[u8]), Error> {
        contents(&self.key, &self.bytes)
    }

    /// The same record under another key. A damaged one stays damaged.
    pub fn moved_to(self, key: Key) -> Self {
        match self.contents() {
            Ok((format, record)) if key != self.key => Self::wrap(key, format, record),
            _ => Self { key, ..self },
        }
    }
}

pub(crate) fn seal(key: &Key, record: &impl Serialize) -> Vec<u8> {
    seal_as(FORMAT_VERSION, key, record)
}

pub(crate) fn open<T: DeserializeOwned>(key: &Key, bytes: &[u8]) -> Result<T, Error> {
    let corrupt = || Error::Corrupt(key.clone());
    match contents(key, bytes)? {
        (FORMAT_VERSION, record) => postcard::from_bytes(record).map_err(|_| corrupt()),
        (format, _) if format > FORMAT_VERSION => Err(Error::NewerFormat(format)),
        _ => Err(corrupt()),
    }
}

pub(crate) fn contents<'a>(key: &Key, bytes: &'a [u8]) -> Result<(u8, &'a [u8]), Error> {
    match bytes.split_last_chunk() {
        Some((body @ [format, record @ ..], stored)) if checksum(key, body) == *stored => {
            Ok((*format, record))
        }
        _ => Err(Error::Corrupt(key.clone())),
    }
}

pub(crate) fn seal_as(format: u8, key: &Key, record: &impl Serialize) -> Vec<u8> {
    let mut bytes = postcard::to_extend(record, vec![format]).expect("records are plain data");
    bytes.extend(checksum(key, &bytes));
    bytes
}

fn checksum(key: &Key, body: &[u8]) -> [u8; 8] {
    xxh3_64_with_seed(body, xxh3_64(key.as_bytes())).to_le_bytes()
}
