//! Reads of a client's replica. They never wait, and they include its unanswered edits.

use std::ffi::c_char;
use std::mem::MaybeUninit;

use voxhold_client::voxel::{Layout, Voxels};
use voxhold_ffi_device::VoxholdStatus::{self, Invalid, NotFound};
use voxhold_ffi_device::{
    VoxholdBox, VoxholdHit, VoxholdLook, VoxholdRay, buffer, copy_text, query_status,
};

use crate::VoxholdClient;
use crate::error::report;

/// Copies a box of material ids, x fastest, then y, then z. `count` must be its volume.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn voxhold_client_read(
    client: Option<&VoxholdClient>,
    area: VoxholdBox,
    blocks: *mut u32,
    count: usize,
) -> VoxholdStatus {
    report(None, || {
        // SAFETY: the header's contract.
        let (handle, blocks) = (client.ok_or(Invalid)?, unsafe { buffer(blocks, count)? });
        let copied = handle
            .client
            .read(|session| session.voxels(0).copy_to(area.into(), Layout::XFastest, blocks));
        Ok(copied.map_err(query_status)?)
    })
}

/// Casts a ray. One that meets nothing gives `VOXHOLD_STATUS_NOT_FOUND`.
#[unsafe(no_mangle)]
pub extern "C" fn voxhold_client_cast(
    client: Option<&VoxholdClient>,
    ray: VoxholdRay,
    hit: Option<&mut MaybeUninit<VoxholdHit>>,
) -> VoxholdStatus {
    report(hit, || {
        Ok(client.ok_or(Invalid)?.client.read(|session| ray.cast(&session.voxels(0)))?)
    })
}

/// The look and the name of a material that the replica has. A name has at most 512 bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn voxhold_client_material(
    client: Option<&VoxholdClient>,
    block: u32,
    look: Option<&mut MaybeUninit<VoxholdLook>>,
    name: *mut c_char,
    capacity: usize,
) -> VoxholdStatus {
    report(look, || {
        let material = client.ok_or(Invalid)?.client.material(block).ok_or(NotFound)?;
        // SAFETY: the header's contract.
        unsafe { copy_text(&material.name, name, capacity) };
        Ok(VoxholdLook::new(material.color, material.class))
    })
}
