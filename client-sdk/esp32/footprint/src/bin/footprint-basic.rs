//! The calls of [`voxhold_footprint::basic`].
#![no_std]
#![no_main]

#[allow(unsafe_code, reason = "nothing else has this name")]
#[unsafe(no_mangle)]
extern "C" fn _start() -> ! {
    voxhold_footprint::basic();
    voxhold_footprint::halt()
}
