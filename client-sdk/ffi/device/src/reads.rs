//! Reads of a device's chunks. They include its unanswered edits.

use alloc::boxed::Box;
use core::ffi::c_void;
use core::mem::MaybeUninit;

use voxhold_client_core::BlockMesher;
use voxhold_voxel::mesh::Quad;
use voxhold_voxel::{ChunkPos, VoxelBox};

use crate::VoxholdStatus::{self, Invalid, NotFound};
use crate::session::VoxholdDevice;
use crate::{VoxholdBox, VoxholdHit, VoxholdLook, VoxholdPos, VoxholdRay, buffer, deliver};

/// A rectangle of faces.
#[repr(C)]
pub struct VoxholdQuad {
    /// Counter-clockwise from outside, counted from the lowest corner of the meshed cube.
    pub corners: [[u8; 3]; 4],
    /// The ambient occlusion at each corner, from 0 to 3.
    pub occlusion: [u8; 4],
    /// Which way it looks: -x, +x, -y, +y, -z or +z, from 0 to 5.
    pub face: u8,
    /// Its material.
    pub block: u32,
}

/// Copies a box of material ids, x fastest, then y, then z. `count` must be its volume. What isn't
/// held is `VOXHOLD_UNKNOWN`. Each call decodes, so read a box once and not its voxels one by one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn voxhold_device_read(
    device: Option<&VoxholdDevice>,
    area: VoxholdBox,
    blocks: *mut u32,
    count: usize,
) -> VoxholdStatus {
    deliver(None, || {
        // SAFETY: the header's contract.
        Ok(device.ok_or(Invalid)?.session.read(area.into(), unsafe { buffer(blocks, count)? })?)
    })
}

/// Whether a box has anything but air and liquid, or reaches what isn't held.
#[unsafe(no_mangle)]
pub extern "C" fn voxhold_device_collides(
    device: Option<&VoxholdDevice>,
    area: VoxholdBox,
    collides: Option<&mut MaybeUninit<bool>>,
) -> VoxholdStatus {
    deliver(collides, || Ok(device.ok_or(Invalid)?.session.collides(area.into())?))
}

/// Casts a ray. One that meets nothing gives `VOXHOLD_STATUS_NOT_FOUND`.
#[unsafe(no_mangle)]
pub extern "C" fn voxhold_device_cast(
    device: Option<&VoxholdDevice>,
    ray: VoxholdRay,
    hit: Option<&mut MaybeUninit<VoxholdHit>>,
) -> VoxholdStatus {
    deliver(hit, || ray.cast(&device.ok_or(Invalid)?.session))
}

/// The look of a material that a held chunk has.
#[unsafe(no_mangle)]
pub extern "C" fn voxhold_device_look(
    device: Option<&VoxholdDevice>,
    block: u32,
    look: Option<&mut MaybeUninit<VoxholdLook>>,
) -> VoxholdStatus {
    let known = || device.ok_or(Invalid)?.session.replica().look(block).ok_or(NotFound);
    deliver(look, || known().map(|look| VoxholdLook::new(look.color, look.class)))
}

/// Whether a chunk is held with fewer materials than the server's has.
#[unsafe(no_mangle)]
pub extern "C" fn voxhold_device_is_reduced(
    device: Option<&VoxholdDevice>,
    chunk: VoxholdPos,
) -> bool {
    device
        .is_some_and(|it| it.session.replica().is_reduced(ChunkPos::new(chunk.x, chunk.y, chunk.z)))
}

/// Meshes the cube of 8×8×8 voxels from `min`. It takes 6.4 KB of heap for the length of the call,
/// and `each` must not use the device.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn voxhold_device_mesh(
    device: Option<&VoxholdDevice>,
    min: VoxholdPos,
    each: Option<unsafe extern "C" fn(context: *mut c_void, quad: &VoxholdQuad)>,
    context: *mut c_void,
) -> VoxholdStatus {
    deliver(None, || {
        let (device, each) =
            device.zip(each).filter(|_| VoxelBox::WORLD.contains(min.into())).ok_or(Invalid)?;
        // SAFETY: a new mesher is all zeros. It is too large to make on the stack.
        let mut mesher = unsafe { Box::<BlockMesher<10>>::new_zeroed().assume_init() };
        let sink = |quad: Quad| {
            let vertices = quad.vertices();
            let (corners, occlusion) =
                (vertices.map(|it| it.position), vertices.map(|it| it.occlusion));
            // SAFETY: C vouches for its callback.
            unsafe {
                each(
                    context,
                    &VoxholdQuad {
                        corners,
                        occlusion,
                        face: quad.face as u8,
                        block: quad.material,
                    },
                )
            }
        };
        Ok(device.session.mesh(&mut mesher, min.into(), Default::default(), sink)?)
    })
}
