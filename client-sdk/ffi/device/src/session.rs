//! A device's session: its life, its bytes and its requests.

use alloc::boxed::Box;
use alloc::string::String;
use alloc::vec::Vec;
use core::ffi::c_char;
use core::mem::MaybeUninit;

use voxhold_client_core::{
    Area, Arena, ArenaOptions, Config, FlashPager, Lane, Op, Session, Subscription,
};
use voxhold_proto::Invite;

use crate::VoxholdStatus::{self, Invalid};
use crate::flash::{Chip, VoxholdFlash};
use crate::{
    Unpacker, VoxholdBox, VoxholdEvent, VoxholdFill, VoxholdPos, array, buffer, copy_text, deliver,
    text,
};

/// A session that keeps its chunks in an arena and does no I/O. One thread may use it at a time.
pub struct VoxholdDevice {
    pub(crate) session: Session<Arena>,
    view: Option<Subscription>,
    unsent: Vec<u8>,
    events: Unpacker,
    farewell: String,
}

/// What a device is made of.
#[repr(C)]
pub struct VoxholdDeviceOptions {
    /// `voxhold://HOST:PORT/WORLD?pin=PIN#TOKEN`.
    pub invite: *const c_char,
    /// Random, and new at each boot. With a repeated one, new edits would be taken for retries.
    pub nonce: [u8; 12],
    /// The device's own until it is freed.
    pub arena: *mut u8,
    /// About 16 KB is overhead, and a natural chunk takes 1.2 KB.
    pub arena_bytes: usize,
    /// 2, 3, 4 or 8 to cap the bits of a chunk's palette indices, or 0 for 8.
    pub max_bits: u8,
    /// Where chunks go when they leave the view, or NULL.
    pub flash: *const VoxholdFlash,
}

/// Where to open TLS 1.3 over TCP, and whom to trust there.
#[repr(C)]
pub struct VoxholdAddress {
    /// A name or an IP address.
    pub host: [c_char; 256],
    /// The game port.
    pub port: u16,
    /// The SHA-256 of the server's public key, as a DER SubjectPublicKeyInfo. Check it before you
    /// send a byte: the first ones hold the token.
    pub pin: [u8; 32],
}

/// Makes a device that isn't connected yet.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn voxhold_device_new(
    options: Option<&VoxholdDeviceOptions>,
    address: Option<&mut MaybeUninit<VoxholdAddress>>,
    device: Option<&mut MaybeUninit<Box<VoxholdDevice>>>,
) -> VoxholdStatus {
    deliver(device, || {
        let options = options.ok_or(Invalid)?;
        // SAFETY: the header's contract, and the arena outlives the device.
        let (invite, arena, flash) = unsafe {
            (
                text(options.invite)?,
                buffer(options.arena, options.arena_bytes)?,
                options.flash.as_ref(),
            )
        };
        let Invite { host, port, world, pin, token } = invite.parse().map_err(|_| Invalid)?;
        if let Some(address) = address {
            let room = &mut address.write(VoxholdAddress { host: [0; 256], port, pin: pin.0 }).host;
            // SAFETY: that is the array's length.
            (unsafe { copy_text(&host, room.as_mut_ptr(), room.len()) } < room.len())
                .then_some(())
                .ok_or(Invalid)?;
        }
        let pager = flash.map(|flash| FlashPager::new(Chip(*flash), 0..flash.bytes).ok_or(Invalid));
        let pager = pager.transpose()?.map(|pager| Box::new(pager) as _);
        let max_bits = if options.max_bits == 0 { 8 } else { options.max_bits };
        let config = Config::new(world, token, options.nonce);
        let session = Session::in_arena(
            config,
            arena,
            ArenaOptions { max_bits, pager, ..Default::default() },
        )?;
        let (view, unsent, events, farewell) = Default::default();
        Ok(Box::new(VoxholdDevice { session, view, unsent, events, farewell }))
    })
}

/// Frees a device. Its arena is the caller's again.
#[unsafe(no_mangle)]
pub extern "C" fn voxhold_device_free(device: Option<Box<VoxholdDevice>>) {
    drop(device);
}

/// Starts on a new connection. Chunks are kept, and unanswered edits are sent again.
#[unsafe(no_mangle)]
pub extern "C" fn voxhold_device_connected(device: Option<&mut VoxholdDevice>) {
    if let Some(device) = device {
        device.unsent = Vec::new();
        device.session.handle_connected();
    }
}

/// Takes bytes from the server. Give at most 1,024, then poll every event. After a failure, close
/// the connection and open another.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn voxhold_device_receive(
    device: Option<&mut VoxholdDevice>,
    bytes: *const u8,
    length: usize,
) -> VoxholdStatus {
    deliver(None, || {
        // SAFETY: the header's contract.
        let (device, bytes) = (device.ok_or(Invalid)?, unsafe { array(bytes, length)? });
        bytes
            .chunks(1024)
            .try_for_each(|bytes| device.session.handle_bytes(Lane::Live, bytes))
            .map_err(|refusal| {
                device.farewell = refusal.message;
                refusal.code.into()
            })
    })
}

/// Copies out why `voxhold_device_receive` last failed, as `snprintf` would.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn voxhold_device_error(
    device: Option<&VoxholdDevice>,
    text: *mut c_char,
    capacity: usize,
) -> usize {
    // SAFETY: the header's contract.
    unsafe { copy_text(device.map_or("", |device| &device.farewell), text, capacity) }
}

/// Takes up to `capacity` bytes to send, and gives their number. Call it until that is 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn voxhold_device_transmit(
    device: Option<&mut VoxholdDevice>,
    bytes: *mut u8,
    capacity: usize,
) -> usize {
    let Some(VoxholdDevice { session, unsent, .. }) = device else { return 0 };
    if unsent.is_empty() {
        *unsent = session.poll_transmit().unwrap_or_default();
    }
    // SAFETY: the header's contract.
    let bytes = unsafe { buffer(bytes, capacity.min(unsent.len())) }.unwrap_or_default();
    bytes.copy_from_slice(unsent.drain(..bytes.len()).as_slice());
    bytes.len()
}

/// Takes the oldest event, and says whether there was one.
#[unsafe(no_mangle)]
pub extern "C" fn voxhold_device_poll(
    device: Option<&mut VoxholdDevice>,
    event: Option<&mut MaybeUninit<VoxholdEvent>>,
) -> bool {
    let next = device
        .and_then(|VoxholdDevice { session, events, .. }| events.next(|| session.poll_event()));
    deliver(event, || next.ok_or(Invalid)) == VoxholdStatus::Ok
}

/// A good place to start, once the server has accepted a connection.
#[unsafe(no_mangle)]
pub extern "C" fn voxhold_device_spawn(
    device: Option<&VoxholdDevice>,
    at: Option<&mut MaybeUninit<VoxholdPos>>,
) -> VoxholdStatus {
    deliver(at, || {
        Ok(device
            .ok_or(Invalid)?
            .session
            .world()
            .ok_or(VoxholdStatus::NotLoaded)?
            .spawn
            .to_array()
            .into())
    })
}

/// Sets the view to the chunks that a box touches. The nearest to its middle that fit will come.
#[unsafe(no_mangle)]
pub extern "C" fn voxhold_device_view(
    device: Option<&mut VoxholdDevice>,
    area: VoxholdBox,
) -> VoxholdStatus {
    deliver(None, || {
        let (VoxholdDevice { session, view, .. }, area) =
            (device.ok_or(Invalid)?, Area::Box(area.into()));
        match *view {
            Some(view) => session.resubscribe(view, area)?,
            None => *view = Some(session.subscribe(area)?),
        }
        Ok(())
    })
}

/// Sends an atomic edit, which reads show at once. An event answers `request`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn voxhold_device_edit(
    device: Option<&mut VoxholdDevice>,
    fills: *const VoxholdFill,
    count: usize,
    request: Option<&mut MaybeUninit<u64>>,
) -> VoxholdStatus {
    deliver(request, || {
        // SAFETY: the header's contract.
        let ops: Vec<Op> = unsafe { array(fills, count)? }.iter().map(Into::into).collect();
        Ok(device.ok_or(Invalid)?.session.edit(&ops)?.number())
    })
}

/// Asks for the id of a material. An event answers `request`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn voxhold_device_lookup(
    device: Option<&mut VoxholdDevice>,
    name: *const c_char,
    request: Option<&mut MaybeUninit<u64>>,
) -> VoxholdStatus {
    // SAFETY: the header's contract.
    deliver(request, || Ok(device.ok_or(Invalid)?.session.lookup(unsafe { text(name)? })?.number()))
}

/// Writes the held chunks that flash lacks to it, so that they survive a reboot.
#[unsafe(no_mangle)]
pub extern "C" fn voxhold_device_save(device: Option<&mut VoxholdDevice>) {
    if let Some(device) = device {
        device.session.save();
    }
}
