//! An allocator, a flash chip and a panic handler that take next to no room.

use core::alloc::{GlobalAlloc, Layout};
use core::hint::black_box;

use embedded_storage::nor_flash::{ErrorType, NorFlash, NorFlashErrorKind, ReadNorFlash};

/// Stands for what the board provides, in a way that the optimiser can't see through.
pub struct Board;

#[global_allocator]
static BOARD: Board = Board;

/// Any value at all, as far as the optimiser knows.
#[inline(always)]
fn any<T>() -> T {
    black_box::<Option<fn() -> T>>(None).map_or_else(|| halt(), |make| make())
}

/// Never returns.
pub fn halt() -> ! {
    loop {
        core::hint::spin_loop();
    }
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    halt()
}

// SAFETY: the program is never run.
unsafe impl GlobalAlloc for Board {
    unsafe fn alloc(&self, _: Layout) -> *mut u8 {
        any()
    }

    unsafe fn dealloc(&self, block: *mut u8, _: Layout) {
        black_box(block);
    }
}

impl ErrorType for Board {
    type Error = NorFlashErrorKind;
}

impl ReadNorFlash for Board {
    const READ_SIZE: usize = 4;

    fn read(&mut self, offset: u32, bytes: &mut [u8]) -> Result<(), Self::Error> {
        black_box((offset, bytes));
        any()
    }

    fn capacity(&self) -> usize {
        any()
    }
}

impl NorFlash for Board {
    const WRITE_SIZE: usize = 4;
    const ERASE_SIZE: usize = 4096;

    fn erase(&mut self, from: u32, to: u32) -> Result<(), Self::Error> {
        black_box((from, to));
        any()
    }

    fn write(&mut self, offset: u32, bytes: &[u8]) -> Result<(), Self::Error> {
        black_box((offset, bytes));
        any()
    }
}
