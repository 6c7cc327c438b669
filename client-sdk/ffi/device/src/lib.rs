//! The client core for C, and the types that it shares with the desktop library.
//!
//! `include/voxhold.h` is generated from here, and says what is asked of every pointer.
#![no_std]
#![allow(unsafe_code, reason = "C passes raw pointers")]
#![allow(clippy::missing_safety_doc, reason = "the header states the one contract")]

extern crate alloc;

mod events;
mod flash;
mod reads;
mod session;
mod types;

pub use events::{Unpacker, VoxholdEvent, VoxholdEventKind};
pub use types::{
    VoxholdBox, VoxholdClass, VoxholdFill, VoxholdHit, VoxholdLook, VoxholdPos, VoxholdRay,
    VoxholdStatus, query_status,
};

use core::ffi::{CStr, c_char};
use core::mem::MaybeUninit;

/// Where a result goes, unless C passed NULL.
pub type Out<'a, T> = Option<&'a mut MaybeUninit<T>>;

/// Runs a function's body, and writes what it gives to `out`.
pub fn deliver<T>(
    out: Out<'_, T>,
    body: impl FnOnce() -> Result<T, VoxholdStatus>,
) -> VoxholdStatus {
    let written = body().map(|value| _ = out.map(|out| out.write(value)));
    written.err().unwrap_or(VoxholdStatus::Ok)
}

/// A C string as text.
pub unsafe fn text<'a>(text: *const c_char) -> Result<&'a str, VoxholdStatus> {
    // SAFETY: the caller passes NULL or a string that ends.
    let text = (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) });
    text.and_then(|text| text.to_str().ok()).ok_or(VoxholdStatus::Invalid)
}

/// A C array as a slice. An empty one may be NULL.
pub unsafe fn array<'a, T>(first: *const T, count: usize) -> Result<&'a [T], VoxholdStatus> {
    match count {
        0 => Ok(&[]),
        _ if first.is_null() => Err(VoxholdStatus::Invalid),
        // SAFETY: the caller passes that many items.
        _ => Ok(unsafe { core::slice::from_raw_parts(first, count) }),
    }
}

/// A C array to write to, zeroed, since C may not have initialised it. `T` is an integer.
pub unsafe fn buffer<'a, T>(first: *mut T, count: usize) -> Result<&'a mut [T], VoxholdStatus> {
    if first.is_null() {
        return Err(VoxholdStatus::Invalid);
    }
    // SAFETY: the caller passes room for that many items, and zero is a value of an integer.
    unsafe {
        first.write_bytes(0, count);
        Ok(core::slice::from_raw_parts_mut(first, count))
    }
}

/// Copies `text` to a C buffer, cut to fit and terminated, and gives its whole length.
pub unsafe fn copy_text(text: &str, first: *mut c_char, capacity: usize) -> usize {
    // SAFETY: the caller passes NULL or room for `capacity` bytes.
    if let Ok([room @ .., _]) = unsafe { buffer(first.cast::<u8>(), capacity) } {
        let length = text.floor_char_boundary(room.len());
        room[..length].copy_from_slice(&text.as_bytes()[..length]);
    }
    text.len()
}
