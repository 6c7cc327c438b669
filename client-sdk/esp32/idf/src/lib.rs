//! Gives the device's C functions the C library's heap and `abort`.
#![no_std]
#![allow(unsafe_code, reason = "it calls C")]

use core::alloc::{GlobalAlloc, Layout};

use voxhold_ffi_device as _;

unsafe extern "C" {
    safe fn abort() -> !;
    safe fn memalign(alignment: usize, size: usize) -> *mut u8;
    fn free(block: *mut u8);
}

struct Heap;

#[global_allocator]
static HEAP: Heap = Heap;

// SAFETY: `memalign` and `free` keep the same contract.
unsafe impl GlobalAlloc for Heap {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        memalign(layout.align().max(size_of::<usize>()), layout.size())
    }

    unsafe fn dealloc(&self, block: *mut u8, _: Layout) {
        // SAFETY: the caller had this block from `alloc`.
        unsafe { free(block) }
    }
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    abort()
}
