//! Links all that the SDK offers a device and nothing else, so that this program's size is the SDK's.
//! It is never run.
#![no_std]
#![no_main]
#![allow(unsafe_code, reason = "an entry point and an allocator")]

extern crate alloc;

use alloc::boxed::Box;
use core::alloc::{GlobalAlloc, Layout};
use core::hint::black_box;

use embedded_storage::nor_flash::{ErrorType, NorFlash, NorFlashErrorKind, ReadNorFlash};
use voxhold_client_core::{ArenaOptions, BlockMesher, FlashPager, Lane, Session};
use voxhold_voxel::{Grid, Ray, Voxels, Window};

/// Stands for what the board provides, in a way that the optimiser can't see through.
struct Board;

#[global_allocator]
static BOARD: Board = Board;

/// Any value at all, as far as the optimiser knows.
#[inline(always)]
fn any<T>() -> T {
    black_box::<Option<fn() -> T>>(None).map_or_else(|| halt(), |make| make())
}

fn halt() -> ! {
    loop {
        core::hint::spin_loop();
    }
}

// SAFETY: nothing else has this name.
#[unsafe(no_mangle)]
extern "C" fn _start() -> ! {
    let pager = FlashPager::new(Board, any()).map(|pager| Box::new(pager) as _);
    let Ok(mut session) = Session::in_arena(any(), any(), ArenaOptions { pager, ..any() }) else {
        halt()
    };
    loop {
        session.handle_connected();
        black_box(&session.handle_bytes(Lane::Live, any()));
        black_box(&(
            session.poll_transmit(),
            session.poll_event(),
            session.lookup(any()),
            session.edit(any()),
        ));
        black_box(&(session.subscribe(any()), session.resubscribe(any(), any())));
        session.save();
        black_box(&(session.block(any()), session.neighbours(any()), session.collides(any())));
        black_box(&session.read_grid(any(), any::<&mut Grid<&mut [u8]>>(), any()));
        black_box(&any::<&mut Window<u8, &mut [u8]>>().follow(&session, any(), |id| id as u8));
        black_box(&Ray::from_voxel(any(), any(), any(), any()).map(|ray| session.cast(ray, any())));
        black_box(
            &session.mesh(any::<&mut BlockMesher<10>>(), any(), any(), |quad| _ = black_box(quad)),
        );
        session.handle_disconnected();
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
