//! Each thread's last failure, in words.

use std::cell::RefCell;
use std::ffi::c_char;

use voxhold_client::Error;
use voxhold_ffi_device::{Out, VoxholdStatus, copy_text, deliver};

thread_local! {
    static LAST: RefCell<String> = const { RefCell::new(String::new()) };
}

pub(crate) struct Failure(VoxholdStatus, String);

/// Copies out why this thread's last `voxhold_client_` call or answer failed, as `snprintf` would.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn voxhold_last_error(text: *mut c_char, capacity: usize) -> usize {
    // SAFETY: the header's contract.
    LAST.with_borrow(|last| unsafe { copy_text(last, text, capacity) })
}

/// As [`deliver`], and keeps a failure's words.
pub(crate) fn report<T>(
    out: Out<'_, T>,
    body: impl FnOnce() -> Result<T, Failure>,
) -> VoxholdStatus {
    deliver(out, || body().map_err(Failure::note))
}

impl Failure {
    pub fn new(status: VoxholdStatus, words: impl ToString) -> Self {
        Self(status, words.to_string())
    }

    /// Makes this the thread's last failure.
    pub fn note(self) -> VoxholdStatus {
        LAST.set(self.1);
        self.0
    }
}

impl From<VoxholdStatus> for Failure {
    fn from(status: VoxholdStatus) -> Self {
        let words = match status {
            VoxholdStatus::NotLoaded => "the answer depends on a chunk that isn't loaded",
            VoxholdStatus::NotFound => "nothing was found",
            VoxholdStatus::Corrupt => "a chunk is damaged",
            _ => "an argument is NULL, out of range or not UTF-8",
        };
        Self::new(status, words)
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let status = match &error {
            Error::Invite(_) => VoxholdStatus::Invalid,
            Error::WrongPin { .. } => VoxholdStatus::WrongPin,
            other => other.code().map_or(VoxholdStatus::Unreachable, Into::into),
        };
        Self::new(status, error)
    }
}
