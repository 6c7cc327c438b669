//! The plain values that cross the boundary.

use voxhold_client_core::{ArenaError, ErrorCode, Op, Refusal};
use voxhold_voxel::{Class, Filter, Pos, QueryError, Ray, VoxelBox, Voxels};

/// Stands for the material of a voxel whose chunk isn't held.
pub const VOXHOLD_UNKNOWN: u32 = 0xffff_ffff;
const _: () = assert!(VOXHOLD_UNKNOWN == voxhold_client_core::UNKNOWN);

/// How a call or a request went. Those from 1 to 13 are the protocol's error codes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub enum VoxholdStatus {
    /// It worked.
    #[default]
    Ok = 0,
    /// The bytes break the protocol.
    Malformed = 1,
    /// The server doesn't know this version or message.
    Unsupported = 2,
    /// The token is wrong.
    Unauthorized = 3,
    /// The token doesn't allow this.
    Forbidden = 4,
    /// There is no such world or material, or the ray met nothing.
    NotFound = 5,
    /// An argument can't be.
    Invalid = 6,
    /// It is past a limit of size.
    TooLarge = 7,
    /// A voxel didn't hold the expected value.
    Conflict = 8,
    /// Too much is under way. Try again later.
    Busy = 9,
    /// The server can't do this now.
    Unavailable = 10,
    /// A chunk is damaged.
    Corrupt = 11,
    /// The edit may or may not have been applied.
    OutcomeUnknown = 12,
    /// The server failed, or gave a code that this release doesn't know.
    Internal = 13,
    /// The answer depends on a chunk that isn't held.
    NotLoaded = 100,
    /// No server answered.
    Unreachable = 101,
    /// The server doesn't have the key that the invite pins.
    WrongPin = 102,
}

/// A voxel, or a chunk, whose coordinates are a voxel's divided by 32 and rounded down. Y is up.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
#[allow(missing_docs)]
pub struct VoxholdPos {
    pub x: i64,
    pub y: i64,
    pub z: i64,
}

/// The voxels from `min` up to but excluding `max`.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
#[allow(missing_docs)]
pub struct VoxholdBox {
    pub min: VoxholdPos,
    pub max: VoxholdPos,
}

/// One operation of an edit.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct VoxholdFill {
    /// Which voxels.
    pub area: VoxholdBox,
    /// Their new material. Air is 0.
    pub block: u32,
}

/// How a material meets light and bodies.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub enum VoxholdClass {
    /// Nothing there.
    Air,
    /// Water or lava.
    Liquid,
    /// Glass, leaves or plants.
    SeeThrough,
    /// A full, opaque cube.
    Solid,
}

/// How a material looks.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct VoxholdLook {
    /// Red, green and blue, in sRGB.
    pub color: [u8; 3],
    /// Its class.
    pub kind: VoxholdClass,
}

/// A half-line of limited length.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct VoxholdRay {
    /// Where it starts. The voxel at x spans from x to x + 1.
    pub origin: [f64; 3],
    /// Of any length but zero.
    pub direction: [f64; 3],
    /// In voxels.
    pub reach: f64,
}

/// The first voxel on a ray that isn't air.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct VoxholdHit {
    /// The voxel.
    pub at: VoxholdPos,
    /// The outward normal of the face that was met, or zero if the ray started inside.
    pub normal: VoxholdPos,
    /// In voxels.
    pub distance: f64,
    /// Its material.
    pub block: u32,
}

impl VoxholdRay {
    /// Casts the ray through any voxels.
    pub fn cast(&self, voxels: &impl Voxels) -> Result<VoxholdHit, VoxholdStatus> {
        let ray = Ray::new(self.origin, self.direction, self.reach)
            .map_err(|_| VoxholdStatus::Invalid)?;
        let hit = voxels
            .cast(ray, Filter::NonZero)
            .map_err(query_status)?
            .ok_or(VoxholdStatus::NotFound)?;
        let (at, normal) = (hit.at.to_array().into(), hit.normal.to_array().into());
        Ok(VoxholdHit { at, normal, distance: hit.distance, block: hit.value as u32 })
    }
}

impl VoxholdLook {
    /// The look with this colour and class.
    pub fn new(color: [u8; 3], class: Class) -> Self {
        use VoxholdClass::{Air, Liquid, SeeThrough, Solid};
        Self { color, kind: [Air, Liquid, SeeThrough, Solid][class as usize] }
    }
}

/// The status of a query that had no answer.
pub fn query_status<E>(error: QueryError<E>) -> VoxholdStatus {
    match error {
        QueryError::Unknown(_) => VoxholdStatus::NotLoaded,
        QueryError::Source(_) => VoxholdStatus::Corrupt,
        _ => VoxholdStatus::Invalid,
    }
}

impl From<ErrorCode> for VoxholdStatus {
    fn from(code: ErrorCode) -> Self {
        match code {
            ErrorCode::Malformed => Self::Malformed,
            ErrorCode::Unsupported => Self::Unsupported,
            ErrorCode::Unauthorized => Self::Unauthorized,
            ErrorCode::Forbidden => Self::Forbidden,
            ErrorCode::NotFound => Self::NotFound,
            ErrorCode::Invalid => Self::Invalid,
            ErrorCode::TooLarge => Self::TooLarge,
            ErrorCode::Conflict => Self::Conflict,
            ErrorCode::Busy => Self::Busy,
            ErrorCode::Unavailable => Self::Unavailable,
            ErrorCode::Corrupt => Self::Corrupt,
            ErrorCode::OutcomeUnknown => Self::OutcomeUnknown,
            _ => Self::Internal,
        }
    }
}

impl From<Refusal> for VoxholdStatus {
    fn from(refusal: Refusal) -> Self {
        refusal.code.into()
    }
}

impl From<ArenaError> for VoxholdStatus {
    fn from(error: ArenaError) -> Self {
        if error == ArenaError::Damaged { Self::Corrupt } else { Self::Invalid }
    }
}

impl From<[i64; 3]> for VoxholdPos {
    fn from([x, y, z]: [i64; 3]) -> Self {
        Self { x, y, z }
    }
}

impl From<VoxholdPos> for Pos {
    fn from(VoxholdPos { x, y, z }: VoxholdPos) -> Self {
        Self { x, y, z }
    }
}

impl From<VoxholdBox> for VoxelBox {
    fn from(area: VoxholdBox) -> Self {
        Self::new(area.min.into(), area.max.into())
    }
}

impl From<&VoxholdFill> for Op {
    fn from(fill: &VoxholdFill) -> Self {
        Self::fill(fill.area.into(), fill.block)
    }
}
