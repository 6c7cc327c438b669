//! Merges the faces of one plane into rectangles, with no look at a voxel.
//!
//! Faces first join into runs along u. A run then joins the one before it in v if both have the
//! same ends. Both steps take a few word operations a row, so the only loop is over the quads.

use super::Plane;

/// The faces that may join the one before them, along u and along v.
pub(super) struct Joins<const PADDED: usize> {
    pub(super) u: Plane<PADDED>,
    pub(super) v: Plane<PADDED>,
}

impl<const PADDED: usize> Joins<PADDED> {
    pub(super) const NONE: Self = Self { u: [0; PADDED], v: [0; PADDED] };
}

/// Calls `emit` with each rectangle's lowest face and size.
#[inline(always)]
pub(super) fn merge<const PADDED: usize>(
    faces: &Plane<PADDED>,
    joins: &Joins<PADDED>,
    mut emit: impl FnMut([usize; 2], [usize; 2]),
) {
    let side = PADDED - 2;
    let (mut starts, mut ends) = ([0; PADDED], [0; PADDED]);
    for v in 0..side {
        let joined = faces[v] & faces[v] << 1 & joins.u[v];
        (starts[v], ends[v]) = (faces[v] & !joined, faces[v] & !(joined >> 1));
    }
    // Runs are marked at their ends: those that extend a rectangle, and those that begin one.
    let (mut extending, mut beginning) = ([0; PADDED], [0; PADDED]);
    beginning[0] = ends[0];
    for v in 1..side {
        // A carry from a shared start runs on to the nearer of the two ends.
        let shared = starts[v] & starts[v - 1] & joins.v[v];
        let carried = (faces[v] & !(ends[v] | ends[v - 1])).wrapping_add(shared);
        extending[v] = carried & ends[v] & ends[v - 1];
        beginning[v] = ends[v] ^ extending[v];
    }

    // One flat loop, as a loop for each row would end in a mispredicted branch.
    let mut rows = (0..side).fold(0u32, |rows, v| rows | u32::from(beginning[v] != 0) << v);
    while rows != 0 {
        let v = rows.trailing_zeros() as usize % side;
        let end = beginning[v].trailing_zeros() as usize % side;
        beginning[v] &= beginning[v].wrapping_sub(1);
        rows &= rows - u32::from(beginning[v] == 0);
        let width = (starts[v] << (31 - end)).leading_zeros() as usize + 1;
        let height = 1 + extending[v + 1..].iter().take_while(|&&row| row >> end & 1 == 1).count();
        emit([end + 1 - width, v], [width, height]);
    }
}
