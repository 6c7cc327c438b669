//! Links sets of the SDK's calls and nothing else, so that each program's size is theirs. The
//! programs are never run.
#![no_std]
#![allow(unsafe_code, reason = "an allocator")]

extern crate alloc;

mod board;

use alloc::boxed::Box;
use core::hint::black_box;

use board::Board;
pub use board::halt;
use voxhold_client_core::{
    Arena, BlockMesher, Changes, Event, FlashPager, Pager, Queried, Session,
};
use voxhold_voxel::mesh::Quad;
use voxhold_voxel::{Hit, Query, Ray, Value, Voxels, Window};

type Device = Session<Arena>;

/// Makes the linker keep these functions, for any arguments.
macro_rules! keep {
    ($($function:expr),* $(,)?) => {
        $(black_box($function as *const ());)*
    };
}

/// Joins a world, holds chunks, reads them and edits them.
pub fn basic() {
    keep!(
        Device::in_arena,
        Device::handle_connected,
        Device::handle_disconnected,
        Device::handle_bytes,
        Device::poll_transmit,
        Device::poll_event,
        drop::<Event>,
        Device::subscribe,
        Device::resubscribe,
        Device::lookup,
        Device::edit,
        Device::block,
        Device::read,
        Device::neighbours,
        Device::collides,
    );
}

/// Also pages to flash, casts rays, meshes, and fills a grid and a window.
pub fn game() {
    basic();
    let pager: fn(_) -> Option<Box<dyn Pager>> =
        |range| Some(Box::new(FlashPager::new(Board, range)?));
    let follow: fn(&mut Window<u8, &mut [u8]>, &Device, _) -> _ =
        |window, device, centre| window.follow(device, centre, |id| id as u8);
    let mesh: fn(&Device, &mut BlockMesher<10>, _, _, fn(Quad)) -> _ = Device::mesh;
    keep!(pager, follow, mesh, Device::save, Device::read_grid::<&mut [u8]>);
    keep!(Ray::from_voxel, Device::cast);
}

/// Also makes every other call that a device's session has.
pub fn whole() {
    game();
    let tally: fn(&Device, _, _, fn(Value, u128)) -> _ = Device::tally;
    let each_hit: fn(&Device, _, _, _, fn(Hit)) -> _ = Device::each_hit;
    let changes: fn(&Changes) = |changes| changes.iter().for_each(|it| _ = black_box(it));
    keep!(tally, each_hit, changes, Device::voxel, Device::any, Device::count, Device::histogram);
    keep!(Device::hits, Device::copy_to::<u32>, Device::nearest, Query::run::<Device>);
    keep!(Device::query, Queried::answer, Device::edit_bulk, Device::abandon_requests);
    keep!(Device::unsubscribe, Device::resync, Device::failure, Device::ready, drop::<Device>);
    keep!(Arena::look, Arena::snapshot, Arena::is_reduced, Arena::usage);
}
