//! QEMU's `virt` board: starting, sleeping, the UART, and meters for instructions, stack and heap.
//!
//! One hart runs and takes no interrupt, so nothing here is ever entered twice.
#![allow(unsafe_code, reason = "registers and the allocator")]

use core::alloc::{GlobalAlloc, Layout};
use core::arch::{asm, global_asm};
use core::cell::{Cell, RefCell, UnsafeCell};
use core::mem::MaybeUninit;
use core::ptr::NonNull;

use linked_list_allocator::Heap;

const UART: usize = 0x1000_0000;
const UART_IRQ: usize = 10;
const PLIC: usize = 0x0c00_0000;
const TIME: usize = 0x0200_bff8;
const ALARM: usize = 0x0200_4000;
const TICKS_PER_MS: u64 = 10_000;
/// How far below the stack pointer a call is watched.
const WATCHED_WORDS: usize = 4096;
const PAINT: u32 = 0x5afe_57ac;
const HEAP_BYTES: usize = 32 << 10;

/// What a call cost.
#[derive(Clone, Copy, Default)]
pub struct Cost {
    pub instructions: u32,
    pub stack_bytes: usize,
}

struct Allocator {
    heap: RefCell<Heap>,
    memory: UnsafeCell<[MaybeUninit<u8>; HEAP_BYTES]>,
    /// The end of the highest block so far, so that gaps count too.
    high_water: Cell<usize>,
}

#[global_allocator]
static ALLOCATOR: Allocator = Allocator {
    heap: RefCell::new(Heap::empty()),
    memory: UnsafeCell::new([MaybeUninit::uninit(); HEAP_BYTES]),
    high_water: Cell::new(0),
};

global_asm!(".section .text.start", ".global _start", "_start:", "la sp, _stack_top", "j {}", sym start);

extern "C" fn start() -> ! {
    // SAFETY: this runs once, and nothing else uses that memory.
    ALLOCATOR.heap.borrow_mut().init_from_slice(unsafe { &mut *ALLOCATOR.memory.get() });
    // The UART's FIFO is on at its deepest, and a byte in it or the alarm ends a `wfi`.
    write(UART + 2, 0xc1u8);
    write(UART + 1, 1u8);
    write(PLIC + 4 * UART_IRQ, 1u32);
    write(PLIC + 0x2000, 1u32 << UART_IRQ);
    // SAFETY: with interrupts off in `mstatus`, none is taken.
    unsafe { asm!("csrw mie, {}", in(reg) 0x880) };
    crate::main()
}

pub fn receive() -> Option<u8> {
    (read::<u8>(UART + 5) & 1 != 0).then(|| read(UART))
}

pub fn send(byte: u8) {
    while read::<u8>(UART + 5) & 0x20 == 0 {}
    write(UART, byte);
}

/// Sleeps until a byte arrives, or for at most this long.
pub fn doze(milliseconds: u32) {
    write(ALARM, read::<u64>(TIME) + TICKS_PER_MS * u64::from(milliseconds));
    // SAFETY: it only waits.
    unsafe { asm!("wfi") };
    write(PLIC + 0x20_0004, read::<u32>(PLIC + 0x20_0004));
}

pub fn heap_bytes() -> usize {
    ALLOCATOR.high_water.get()
}

pub fn instructions() -> u32 {
    let count;
    // SAFETY: it only reads a counter.
    unsafe { asm!("csrr {}, minstret", out(reg) count) };
    count
}

/// Paints the free stack, makes the call, and looks for the deepest word that it changed.
#[inline(never)]
pub fn meter(call: &mut dyn FnMut()) -> Cost {
    let top: usize;
    // SAFETY: it only reads a register.
    unsafe { asm!("mv {}, sp", out(reg) top) };
    let mut address = top - 4 * WATCHED_WORDS;
    for word in 0..WATCHED_WORDS {
        write(address + 4 * word, PAINT);
    }
    let before = instructions();
    core::hint::black_box(call)();
    let instructions = instructions().wrapping_sub(before);
    while address < top && read::<u32>(address) == PAINT {
        address += 4;
    }
    Cost { instructions, stack_bytes: top - address }
}

#[inline(always)]
fn read<T>(address: usize) -> T {
    // SAFETY: every address in this file is a register of the board, or unused stack.
    unsafe { (address as *const T).read_volatile() }
}

#[inline(always)]
fn write<T>(address: usize, value: T) {
    // SAFETY: as for `read`.
    unsafe { (address as *mut T).write_volatile(value) }
}

// SAFETY: there is one thread.
unsafe impl Sync for Allocator {}

// SAFETY: `Heap` keeps the contract.
unsafe impl GlobalAlloc for Allocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let Ok(block) = self.heap.borrow_mut().allocate_first_fit(layout) else {
            return core::ptr::null_mut();
        };
        let end = block.addr().get() + layout.size() - self.memory.get().addr();
        self.high_water.set(self.high_water.get().max(end));
        block.as_ptr()
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller had this block from `alloc`.
        unsafe { self.heap.borrow_mut().deallocate(NonNull::new_unchecked(block), layout) }
    }
}

#[panic_handler]
fn panic(panic: &core::panic::PanicInfo<'_>) -> ! {
    semihosting::eprintln!("{panic}");
    semihosting::process::exit(101)
}
