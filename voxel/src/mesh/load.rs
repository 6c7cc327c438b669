//! Reduces voxels to the workspace's bits, for a source of any kind.

use core::ops::Range;

use super::bits::{ones, spread};
use super::faces::Source;
use super::{Detail, Mesher, Options, Quad};
use crate::{AIR, Class, MaterialId};

impl<const PADDED: usize> Mesher<PADDED> {
    /// Meshes a box of `size` voxels, read one at a time, and gives each quad to `sink`.
    ///
    /// `voxel` is asked about the box, which starts at 0, 0, 0, and about one voxel all round it,
    /// sometimes more than once. It answers `None` for a missing one; inside the box, that is air.
    ///
    /// # Panics
    /// If a side is longer than [`Self::SIDE`].
    pub fn cuboid(
        &mut self,
        size: [usize; 3],
        voxel: impl Fn([i32; 3]) -> Option<MaterialId>,
        class: impl Fn(MaterialId) -> Class,
        options: Options,
        sink: impl FnMut(Quad),
    ) {
        assert!(size.iter().all(|&side| side <= Self::SIDE), "the box is too large for the mesher");
        if size.contains(&0) {
            return;
        }
        let inside = |at: [usize; 3]| voxel(at.map(|axis| axis as i32)).unwrap_or(AIR);
        if self.load_voxels(size, inside, &class) {
            for side in sides(options) {
                let solid = |at: [usize; 3]| {
                    voxel(at.map(|axis| axis as i32 - 1)).map(&class) == Some(Class::Solid)
                };
                self.load_side(size, side, solid);
            }
            let missing = [false; 6];
            self.finish(&Source { size, missing, inside, outside: &voxel, class, options }, sink);
        }
    }

    /// Clears the workspace and reads the box. Returns whether anything in it is visible.
    pub(super) fn load_voxels(
        &mut self,
        size: [usize; 3],
        voxel: impl Fn([usize; 3]) -> MaterialId,
        class: impl Fn(MaterialId) -> Class,
    ) -> bool {
        // Each row is compared with what it overwrites, which is the row before it in z.
        let mut slab = [[AIR; PADDED]; PADDED];
        self.load_rows(
            size,
            |_| false,
            |y, z| {
                let mut same = [0; 3];
                for x in 0..size[0] {
                    let material = voxel([x, y, z]);
                    let before = [slab[y + 1][x], slab[y][x + 1], slab[y + 1][x + 1]];
                    for (same, before) in same.iter_mut().zip(before) {
                        *same |= u32::from(material == before) << x;
                    }
                    slab[y + 1][x + 1] = material;
                }
                same
            },
            |at| class(voxel(at)),
        )
    }

    /// As [`Self::load_voxels`], from a function that says which voxels of the row at y and z equal
    /// the one before them on each axis. What it says of the first on an axis is ignored. `repeats`
    /// may tell that the whole slab at a z equals the one before, as it does on level ground.
    #[inline(always)]
    pub(super) fn load_rows(
        &mut self,
        size: [usize; 3],
        repeats: impl Fn(usize) -> bool,
        mut compare: impl FnMut(usize, usize) -> [u32; 3],
        class: impl Fn([usize; 3]) -> Class,
    ) -> bool {
        self.solid.as_flattened_mut().fill(0);
        if size != [Self::SIDE; 3] {
            self.visible.as_flattened_mut().fill(0);
        }
        let (row, mut any) = (u32::MAX >> (32 - size[0]), 0);
        for z in 0..size[2] {
            if z > 0 && repeats(z) {
                self.solid[z + 1] = self.solid[z];
                let [same_x, same_y, same_z] = &mut self.same;
                for planes in [&mut self.visible, same_x, same_y] {
                    planes[z] = planes[z - 1];
                }
                same_z[z].fill(row);
                continue;
            }
            let (mut solid, mut visible) = (0, 0);
            for y in 0..size[1] {
                let [along, below, behind] = compare(y, z);
                let same =
                    [along & !1, if y > 0 { below } else { 0 }, if z > 0 { behind } else { 0 }];
                // Most voxels equal an earlier one, and take its class without a look-up.
                solid = solid & same[1] | (self.solid[z][y + 1] >> 1) as u32 & same[2];
                visible = visible & same[1] | self.visible[z.saturating_sub(1)][y] & same[2];
                let unknown = row & !(same[1] | same[2]);
                for x in ones(unknown & !same[0]) {
                    let class = class([x, y, z]);
                    solid |= u32::from(class == Class::Solid) << x;
                    visible |= u32::from(class != Class::Air) << x;
                }
                (solid, visible) = (spread(solid, same[0]), spread(visible, same[0]));
                self.solid[z + 1][y + 1] = u64::from(solid) << 1;
                self.visible[z][y] = visible;
                (0..3).for_each(|axis| self.same[axis][z][y] = same[axis]);
                any |= visible;
            }
        }
        any != 0
    }

    /// Marks the solid voxels on one of the box's 26 sides. `solid` gets padded coordinates.
    #[inline(always)]
    pub(super) fn load_side(
        &mut self,
        size: [usize; 3],
        side: [i32; 3],
        solid: impl Fn([usize; 3]) -> bool,
    ) {
        let span = |axis: usize| -> Range<usize> {
            match side[axis] {
                ..0 => 0..1,
                0 => 1..size[axis] + 1,
                1.. => size[axis] + 1..size[axis] + 2,
            }
        };
        for z in span(2) {
            for y in span(1) {
                let bit = |x| u64::from(solid([x, y, z])) << x;
                self.solid[z][y] |= match side[0] {
                    0 => (1..size[0] + 1).fold(0, |row, x| row | bit(x)),
                    _ => bit(span(0).start),
                };
            }
        }
    }

    /// Extends every solid voxel down to the bottom of the box, in the box and beside it.
    pub(super) fn fill_under_surface(&mut self, [width, height, depth]: [usize; 3]) {
        let row = u32::MAX >> (32 - width);
        for z in 0..depth + 2 {
            for y in (0..height).rev() {
                let added = self.solid[z][y + 2] & !self.solid[z][y + 1];
                self.solid[z][y + 1] |= added;
                if (1..=depth).contains(&z) {
                    let added = (added >> 1) as u32 & row;
                    self.visible[z - 1][y] |= added;
                    self.same[0][z - 1][y] &= !(added | added << 1);
                    self.same[1][z - 1][y + 1] |= added;
                    self.same[2][z - 1][y] &= !added;
                    self.same[2][z][y] &= !added;
                }
            }
        }
    }
}

/// The offsets of the neighbours that matter: faces, and edges and corners if they are needed.
pub(super) fn sides(options: Options) -> impl Iterator<Item = [i32; 3]> {
    let most = if options.occlusion || options.detail != Detail::Full { 3 } else { 1 };
    let all = (0..27).map(|index| [index % 3 - 1, index / 3 % 3 - 1, index / 9 - 1]);
    all.filter(move |side: &[i32; 3]| (1..=most).contains(&side.iter().map(|at| at.abs()).sum()))
}
