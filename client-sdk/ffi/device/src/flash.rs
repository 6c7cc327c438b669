//! A flash partition that C reaches through three callbacks.

use core::ffi::c_void;

use embedded_storage::nor_flash::{ErrorType, NorFlash, NorFlashErrorKind, ReadNorFlash};

/// NOR flash with sectors of 4,096 bytes. The callbacks give 0 on success, as ESP-IDF's
/// `esp_partition_read`, `_write` and `_erase_range` do. Offsets and lengths are multiples of 4.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct VoxholdFlash {
    /// Passed to each callback.
    pub context: *mut c_void,
    /// At least 16,384.
    pub bytes: u32,
    /// Reads bytes.
    pub read: Option<
        unsafe extern "C" fn(
            context: *mut c_void,
            offset: usize,
            to: *mut c_void,
            length: usize,
        ) -> i32,
    >,
    /// Writes to bytes that were erased.
    pub write: Option<
        unsafe extern "C" fn(
            context: *mut c_void,
            offset: usize,
            from: *const c_void,
            length: usize,
        ) -> i32,
    >,
    /// Sets whole sectors to 0xff.
    pub erase:
        Option<unsafe extern "C" fn(context: *mut c_void, offset: usize, length: usize) -> i32>,
}

pub struct Chip(pub VoxholdFlash);

impl ErrorType for Chip {
    type Error = NorFlashErrorKind;
}

impl ReadNorFlash for Chip {
    const READ_SIZE: usize = 4;

    fn read(&mut self, offset: u32, bytes: &mut [u8]) -> Result<(), Self::Error> {
        let (to, length) = (bytes.as_mut_ptr().cast(), bytes.len());
        // SAFETY: C vouches for its callback, and the slice is whole.
        outcome(
            self.0.read.map(|read| unsafe { read(self.0.context, offset as usize, to, length) }),
        )
    }

    fn capacity(&self) -> usize {
        self.0.bytes as usize
    }
}

impl NorFlash for Chip {
    const WRITE_SIZE: usize = 4;
    const ERASE_SIZE: usize = 4096;

    fn erase(&mut self, from: u32, to: u32) -> Result<(), Self::Error> {
        // SAFETY: C vouches for its callback.
        outcome(
            self.0
                .erase
                .map(|erase| unsafe { erase(self.0.context, from as usize, (to - from) as usize) }),
        )
    }

    fn write(&mut self, offset: u32, bytes: &[u8]) -> Result<(), Self::Error> {
        let (from, length) = (bytes.as_ptr().cast(), bytes.len());
        // SAFETY: C vouches for its callback, and the slice is whole.
        outcome(
            self.0
                .write
                .map(|write| unsafe { write(self.0.context, offset as usize, from, length) }),
        )
    }
}

fn outcome(code: Option<i32>) -> Result<(), NorFlashErrorKind> {
    (code == Some(0)).then_some(()).ok_or(NorFlashErrorKind::Other)
}
