//! The voxels that a painting operation covers.

use crate::{Pos, VoxelBox};

/// A set of voxels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Shape {
    /// A box.
    Box(VoxelBox),
    /// The voxels at most `radius` from `centre`, so that a radius of 0 is one voxel.
    Sphere {
        /// The middle voxel.
        centre: Pos,
        /// In voxels.
        radius: u32,
    },
}

impl Shape {
    /// The smallest box around it.
    pub fn bounds(self) -> VoxelBox {
        match self {
            Self::Box(area) => area,
            Self::Sphere { centre, radius } => VoxelBox::at(centre).grown(radius.into()),
        }
    }

    /// Its voxels inside `area`, as runs along x.
    pub fn rows(self, area: VoxelBox) -> impl Iterator<Item = VoxelBox> {
        let starts = VoxelBox::new(area.min, Pos { x: area.min.x.saturating_add(1), ..area.max });
        starts.iter().filter_map(move |start| self.part_of_row(row_of(area, start.y, start.z)))
    }

    /// Its part of `row`, a box that is one voxel high and deep.
    fn part_of_row(self, row: VoxelBox) -> Option<VoxelBox> {
        let Self::Sphere { centre, radius } = self else { return row.intersection(self.bounds()) };
        let row = row.intersection(self.bounds())?;
        let square = |length: i64| i128::from(length).pow(2);
        let left =
            square(radius.into()) - square(row.min.y - centre.y) - square(row.min.z - centre.z);
        let half = left.checked_isqrt()? as i64;
        let chord = VoxelBox::new(
            Pos { x: centre.x.saturating_sub(half), ..row.min },
            Pos { x: centre.x.saturating_add(half + 1), ..row.max },
        );
        row.intersection(chord)
    }

    /// Whether it holds all of `area`, as a convex shape does if it holds the corners.
    pub fn encloses(self, area: VoxelBox) -> bool {
        let ends = |min: i64, max: i64| [min, max - 1];
        ends(area.min.y, area.max.y).into_iter().all(|y| {
            ends(area.min.z, area.max.z).into_iter().all(|z| {
                let row = row_of(area, y, z);
                self.part_of_row(row) == Some(row)
            })
        })
    }
}

/// The voxels of `area` at this `y` and `z`.
fn row_of(area: VoxelBox, y: i64, z: i64) -> VoxelBox {
    VoxelBox::new(Pos::new(area.min.x, y, z), Pos::new(area.max.x, y + 1, z + 1))
}
