//! Gives sled a real sync on Linux.
//!
//! Sled's `flush` calls only `sync_file_range`, which writes neither the file's metadata nor the
//! drive's cache, so its log is unreadable after a power cut. The linker prefers this definition of
//! that symbol to the C library's, for the whole program.
#![allow(unsafe_code)]

use std::ffi::{c_int, c_uint};

unsafe extern "C" {
    /// Takes any number: a bad descriptor is an error, not undefined behaviour.
    safe fn fdatasync(descriptor: c_int) -> c_int;
}

#[cfg(test)]
static CALLS: std::sync::atomic::AtomicUsize = std::sync::atomic::AtomicUsize::new(0);

// SAFETY: the signature is the C library's, and `fdatasync` does all that any range and flags ask.
#[unsafe(no_mangle)]
extern "C" fn sync_file_range(
    descriptor: c_int,
    _offset: i64,
    _bytes: i64,
    _flags: c_uint,
) -> c_int {
    #[cfg(test)]
    CALLS.fetch_add(1, std::sync::atomic::Ordering::Relaxed);
    fdatasync(descriptor)
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::Ordering;

    use crate::{Batch, Key, SledStore, Store};

    #[test]
    fn sled_syncs_through_our_definition() {
        let folder = tempfile::tempdir().unwrap();
        let store = SledStore::open(folder.path()).unwrap();
        let mut batch = Batch::default();
        batch.put(Key::progress(1), &7);
        let before = super::CALLS.load(Ordering::Relaxed);
        store.commit(&batch).unwrap();
        assert!(super::CALLS.load(Ordering::Relaxed) > before);
    }
}
