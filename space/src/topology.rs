//! The shape of a world's voxels, in the world's own units: a voxel is 1 high and 1 across its flats.
//!
//! A hex cell (q, layer, r) is stored as the voxel (x, y, z), so chunks and edits don't differ.

use serde::{Deserialize, Serialize};
use voxhold_voxel::{Pos, VoxelBox};

use crate::prism::{Prism, TOLERANCE};
use crate::{Point, PointBox};

/// The distance between rows of hex cells: √3 / 2.
pub(crate) const ROW: f64 = 0.866_025_403_784_438_6;
/// From a hex cell's centre to its corners: 1 / √3.
const CORNER: f64 = 0.5 / ROW;
/// The steps to the cells across a hex cell's sides, in the order of its corners if it is pointy.
const HEX_STEPS: [[i64; 2]; 6] = [[1, 0], [0, 1], [-1, 1], [-1, 0], [0, -1], [1, -1]];

/// How voxels tile space.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Topology {
    /// Cubes. Voxel 0,0,0 has its lowest corner at the origin.
    #[default]
    Cube,
    /// Hex prisms with corners to the north and south. Cell 0,0,0 stands centred on the origin.
    HexPointy,
    /// Hex prisms with corners to the east and west.
    HexFlat,
}

/// Which voxels count as neighbours.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Contact {
    /// Those that share part of a face: 6 cubes, or 8 hex prisms.
    #[default]
    Face,
    /// Those that share as much as a point: 26 cubes, or 20 hex prisms.
    Any,
}

impl Topology {
    /// The voxel that holds a position.
    pub fn voxel_at(self, position: [f64; 3]) -> Pos {
        let [q, layer, r] = self.lattice(position);
        let layer = layer.floor() as i64;
        if self == Self::Cube {
            return Pos::new(q.floor() as i64, layer, r.floor() as i64);
        }
        // Of three axes that sum to zero, the one that rounding moved most gives way.
        let axes = [q, r, -q - r];
        let [q, r, s] = axes.map(f64::round);
        let [dq, dr, ds] = [q - axes[0], r - axes[1], s - axes[2]].map(f64::abs);
        let (q, r) = match () {
            () if dq > dr && dq > ds => (-r - s, r),
            () if dr > ds => (q, -q - s),
            () => (q, r),
        };
        Pos::new(q as i64, layer, r as i64)
    }

    /// The voxel that holds a point.
    #[inline]
    pub fn voxel_of(self, point: Point) -> Pos {
        if self == Self::Cube { point.voxel() } else { self.voxel_at(point.to_voxels()) }
    }

    /// The middle of a voxel.
    pub fn centre(self, voxel: Pos) -> [f64; 3] {
        let [q, layer, r] = voxel.to_array().map(|axis| axis as f64);
        match self {
            Self::Cube => [q + 0.5, layer + 0.5, r + 0.5],
            Self::HexPointy => [q + r / 2.0, layer + 0.5, r * ROW],
            Self::HexFlat => [q * ROW, layer + 0.5, r + q / 2.0],
        }
    }

    /// The middle of a voxel's floor.
    pub fn floor(self, voxel: Pos) -> Point {
        if self == Self::Cube {
            return Point::floor_of(voxel);
        }
        let [x, _, z] = self.centre(voxel).map(|axis| (axis * crate::VOXEL as f64).round() as i64);
        Point { x, z, ..voxel.into() }
    }

    /// A box of points that holds a voxel.
    pub fn hull(self, voxel: Pos) -> PointBox {
        if self == Self::Cube {
            return PointBox::new(voxel.into(), (voxel + Pos::splat(1)).into());
        }
        let reach = Point::new(crate::VOXEL, 0, crate::VOXEL);
        PointBox::new(self.floor(voxel) - reach, self.floor(voxel + Pos::new(0, 1, 0)) + reach)
    }

    /// The voxels around one, in no world in particular.
    pub fn neighbours(self, voxel: Pos, contact: Contact) -> impl Iterator<Item = Pos> {
        let steps = VoxelBox::at(Pos::default()).grown(1).iter().filter(move |step| {
            let across = match self {
                Self::Cube => step.x.abs() + step.z.abs(),
                _ if step.x * step.z > 0 => return false,
                _ => step.x.abs().max(step.z.abs()),
            };
            let steps = across + step.y.abs();
            steps == 1 || (steps > 1 && contact == Contact::Any)
        });
        steps.map(move |step| voxel + step)
    }

    /// Whether any of the voxels that a box of points overlaps passes `test`.
    #[inline]
    pub fn any_overlapped(self, area: PointBox, mut test: impl FnMut(Pos) -> bool) -> bool {
        if self != Self::Cube {
            return self.coverage(area.min.to_voxels(), area.max.to_voxels()).any(test);
        }
        let (first, last) = (area.min.voxel(), (area.max - Point::new(1, 1, 1)).voxel());
        for y in first.y..last.y + 1 {
            for z in first.z..last.z + 1 {
                if (first.x..last.x + 1).any(|x| test(Pos { x, y, z })) {
                    return true;
                }
            }
        }
        false
    }

    /// The voxels that the box between two positions overlaps.
    pub fn coverage(self, min: [f64; 3], max: [f64; 3]) -> impl Iterator<Item = Pos> {
        self.candidates(min, max).iter().filter(move |&voxel| self.overlaps(voxel, min, max))
    }

    /// Whether a voxel and a box share more than a surface. A box with no width is a point's width.
    pub(crate) fn overlaps(self, voxel: Pos, min: [f64; 3], max: [f64; 3]) -> bool {
        let max = std::array::from_fn(|axis| max[axis].max(min[axis] + 4.0 * TOLERANCE));
        self.prism(voxel).gaps(&Prism::cuboid(min, max)).into_iter().all(|gap| gap < -TOLERANCE)
    }

    /// A box of voxels that has all those which overlap the box between two positions.
    pub(crate) fn candidates(self, min: [f64; 3], max: [f64; 3]) -> VoxelBox {
        let margin = if self == Self::Cube { 0.0 } else { 2.0 / 3.0 };
        let low = self.lattice(min);
        let corners = [[max[0], min[2]], [min[0], max[2]], [max[0], max[2]]];
        let corners = corners.map(|[x, z]| self.lattice([x, max[1], z]));
        // Far outside any world, with room left to add to it.
        let index = |axis: f64| axis.floor().clamp(-4e18, 4e18) as i64;
        let extreme = |pick: fn(f64, f64) -> f64, margin: f64| {
            let at = |axis: usize| corners.iter().map(|at| at[axis]).fold(low[axis], pick);
            Pos::from([at(0) + margin, at(1), at(2) + margin].map(index))
        };
        let (first, last) = (extreme(f64::min, -margin), extreme(f64::max, margin));
        VoxelBox::new(first, last + Pos::splat(1))
    }

    /// A position in voxel indices, with fractions.
    pub(crate) fn lattice(self, [x, y, z]: [f64; 3]) -> [f64; 3] {
        match self {
            Self::Cube => [x, y, z],
            Self::HexPointy => [x - z / ROW / 2.0, y, z / ROW],
            Self::HexFlat => [x / ROW, y, z - x / ROW / 2.0],
        }
    }

    pub(crate) fn prism(self, voxel: Pos) -> Prism {
        let (half, heights) = (CORNER / 2.0, [-0.5, 0.5]);
        let pointy =
            [[0.5, -half], [0.5, half], [0.0, CORNER], [-0.5, half], [-0.5, -half], [0.0, -CORNER]];
        let about_origin = match self {
            Self::Cube => Prism::cuboid([-0.5; 3], [0.5; 3]),
            Self::HexPointy => Prism::new(pointy, heights),
            Self::HexFlat => Prism::new(pointy.map(|[x, z]| [-z, x]), heights),
        };
        about_origin.placed([1.0; 2], self.centre(voxel))
    }

    /// The step to the voxel across the side that runs from corner `side` of a prism to the next.
    pub(crate) fn step(self, side: usize) -> Pos {
        let [x, z] = match self {
            Self::Cube => [[0, -1], [1, 0], [0, 1], [-1, 0]][side],
            Self::HexPointy => HEX_STEPS[side],
            Self::HexFlat => HEX_STEPS[(side + 1) % 6],
        };
        Pos::new(x, 0, z)
    }
}
