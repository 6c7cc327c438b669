//! Keeps sled's values small by storing a record as numbered parts, all in one batch.
//!
//! The first part lies under `0, key` and starts with the number of further parts. Those lie under
//! `1, key, index`, out of the way of scans.

use std::ops::Range;

use crate::{Batch, Entry, Error, Key, SCAN_BYTES};

/// Keeps sled's pages out of the blob files that it never syncs.
const PART_BYTES: usize = 15 << 10;

pub(super) fn get(tree: &sled::Tree, key: &Key) -> Result<Option<Vec<u8>>, Error> {
    part(tree, key, first_key(key))?.map(|first| join(tree, key, &first)).transpose()
}

pub(super) fn scan(
    tree: &sled::Tree,
    keys: &Range<Key>,
    limit: usize,
) -> Result<Vec<Entry>, Error> {
    let (mut entries, mut total) = (Vec::new(), 0);
    for found in tree.range(first_key(&keys.start)..first_key(&keys.end)).take(limit) {
        let (key, first) = found?;
        let key = Key::from_bytes(key[1..].into());
        let bytes = join(tree, &key, &first)?;
        total += bytes.len();
        entries.push(Entry { key, bytes });
        if total >= SCAN_BYTES {
            break;
        }
    }
    Ok(entries)
}

/// Sled's form of `batch`, which also removes the parts that a shorter record no longer needs.
pub(super) fn split(tree: &sled::Tree, batch: &Batch) -> Result<sled::Batch, Error> {
    let mut split = sled::Batch::default();
    for (key, bytes) in batch.changes() {
        let before = tree.get(first_key(key))?;
        let had = before.as_deref().and_then(header).map_or(0, |(further, _)| further);
        let mut parts = bytes.unwrap_or_default().chunks(PART_BYTES);
        let first = parts.next().unwrap_or_default();
        let further = parts.len() as u32;
        match bytes {
            Some(_) => split.insert(first_key(key), [&further.to_le_bytes(), first].concat()),
            None => split.remove(first_key(key)),
        }
        (0..).zip(parts).for_each(|(index, part)| split.insert(further_key(key, index), part));
        (further..had).for_each(|index| split.remove(further_key(key, index)));
    }
    Ok(split)
}

/// A record that lacks a part is cut short there, so it fails its checksum and a scan can pass it.
fn join(tree: &sled::Tree, key: &Key, first: &[u8]) -> Result<Vec<u8>, Error> {
    let (further, first) = header(first).unwrap_or_default();
    let mut bytes = first.to_vec();
    for index in 0..further {
        let Some(part) = part(tree, key, further_key(key, index))? else { break };
        bytes.extend_from_slice(&part);
    }
    Ok(bytes)
}

/// One part of the record under `key`. Damage that sled finds there is that record's alone.
fn part(tree: &sled::Tree, key: &Key, part_key: Vec<u8>) -> Result<Option<sled::IVec>, Error> {
    tree.get(part_key).map_err(|error| match error {
        sled::Error::Corruption { .. } => Error::Corrupt(key.clone()),
        other => other.into(),
    })
}

fn header(first: &[u8]) -> Option<(u32, &[u8])> {
    first.split_first_chunk().map(|(further, rest)| (u32::from_le_bytes(*further), rest))
}

fn first_key(key: &Key) -> Vec<u8> {
    [&[0], key.as_bytes()].concat()
}

fn further_key(key: &Key, index: u32) -> Vec<u8> {
    [&[1], key.as_bytes(), &index.to_be_bytes()].concat()
}
