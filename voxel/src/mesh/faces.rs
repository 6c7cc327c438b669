//! Finds the faces in the workspace's bits, one plane at a time, and hands each plane on to merge.

use super::bits::{ones, transpose};
use super::merge::{Joins, merge};
use super::occlusion::Shade;
use super::{Detail, Face, Mesher, Options, Plane, Quad};
use crate::{AIR, Class, MaterialId};

/// The voxels behind the bits.
pub(super) struct Source<I, O, C> {
    pub(super) size: [usize; 3],
    pub(super) inside: I,
    pub(super) outside: O,
    pub(super) class: C,
    pub(super) options: Options,
}

impl<const PADDED: usize> Mesher<PADDED> {
    /// Meshes what was loaded.
    pub(super) fn finish<I, O, C>(&mut self, source: &Source<I, O, C>, mut sink: impl FnMut(Quad))
    where
        I: Fn([usize; 3]) -> MaterialId,
        O: Fn([i32; 3]) -> Option<MaterialId>,
        C: Fn(MaterialId) -> Class,
    {
        let (size, detail) = (source.size, source.options.detail);
        if detail != Detail::Full {
            self.fill_under_surface(size);
        }
        self.axis::<1, _, _, _>(source, &mut sink);
        if detail != Detail::Tops {
            self.axis::<2, _, _, _>(source, &mut sink);
            self.turn_to_x();
            self.axis::<0, _, _, _>(source, &mut sink);
        }
    }

    /// Meshes the faces that look along one axis, either way.
    #[inline(never)]
    fn axis<const AXIS: usize, I, O, C>(
        &self,
        source: &Source<I, O, C>,
        sink: &mut impl FnMut(Quad),
    ) where
        I: Fn([usize; 3]) -> MaterialId,
        O: Fn([i32; 3]) -> Option<MaterialId>,
        C: Fn(MaterialId) -> Class,
    {
        let (options, last) = (source.options, source.size[AXIS] - 1);
        let voxel = |layer, u, v| [[layer, u, v], [u, layer, v], [u, v, layer]][AXIS];
        let material = |at: [usize; 3]| match options.detail {
            Detail::Full => (source.inside)(at),
            _ if self.solid[at[2] + 1][at[1] + 1] >> (at[0] + 1) & 1 == 0 => (source.inside)(at),
            _ => source.solid_from(at),
        };
        let (mut both, mut same) = ([[0; PADDED]; 2], Joins::NONE);
        let mut shade = Shade::NONE;
        for layer in 0..=last {
            self.layer::<AXIS>(layer, last, &mut both, &mut same);
            for (faces, &face) in both.iter_mut().zip(&Face::ALL[2 * AXIS..]) {
                let unwanted = options.detail == Detail::Tops && face != Face::Up;
                if unwanted || faces.iter().fold(0, |any, row| any | row) == 0 {
                    continue;
                }
                if layer == if face.is_positive() { last } else { 0 } {
                    for (v, row) in faces.iter_mut().enumerate() {
                        for u in ones(*row) {
                            let at = voxel(layer, u, v);
                            let mut front = at.map(|axis| axis as i32);
                            front[AXIS] += if face.is_positive() { 1 } else { -1 };
                            let other = (source.outside)(front);
                            let hidden =
                                other.map_or(!options.close_edges, |id| id == material(at));
                            *row ^= u32::from(hidden) << u;
                        }
                    }
                }
                let joins = if options.occlusion {
                    let front =
                        self.solid_plane::<AXIS>(layer + 2 * usize::from(face.is_positive()));
                    shade.cast(front, &same);
                    &shade.joins
                } else {
                    &same
                };
                merge(faces, joins, |[u, v], [width, height]| {
                    let at = voxel(layer, u, v);
                    sink(Quad {
                        material: material(at),
                        min: at.map(|axis| axis as u8),
                        size: voxel(1, width, height).map(|axis| axis as u8),
                        face,
                        occlusion: if options.occlusion { shade.at(u, v) } else { 0 },
                    });
                });
            }
        }
    }

    /// A layer's faces, looking back and looking on, and which of its voxels match. The faces on
    /// the outside of the box have yet to be compared with the material there.
    #[inline(always)]
    fn layer<const AXIS: usize>(
        &self,
        at: usize,
        last: usize,
        faces: &mut [Plane<PADDED>; 2],
        same: &mut Joins<PADDED>,
    ) {
        let [same_x, same_y, same_z] = &self.same;
        let inner = if at < last { u32::MAX } else { 0 };
        let solid = |z: usize, y: usize| (self.solid[z][y] >> 1) as u32;
        assert!(at < Self::SIDE);
        for v in 0..Self::SIDE {
            [faces[0][v], faces[1][v], same.u[v], same.v[v]] = match AXIS {
                0 => [self.visible[v][at], same_x[v][at], same_y[v][at], same_z[v][at]],
                1 => [
                    self.visible[v][at] & !(solid(v + 1, at) | same_y[v][at]),
                    self.visible[v][at] & !(solid(v + 1, at + 2) | same_y[v][at + 1] & inner),
                    same_x[v][at],
                    same_z[v][at],
                ],
                _ => [
                    self.visible[at][v] & !(solid(at, v + 1) | same_z[at][v]),
                    self.visible[at][v] & !(solid(at + 2, v + 1) | same_z[at + 1][v] & inner),
                    same_x[at][v],
                    same_y[at][v],
                ],
            };
        }
    }

    /// Rewrites the planes as words for each x with a bit for each y. West faces take the place of
    /// the visible voxels, and east faces that of the matches along x.
    #[inline(never)]
    fn turn_to_x(&mut self) {
        let [same_x, same_y, same_z] = &mut self.same;
        for z in 0..Self::SIDE {
            let (west, east) = (&mut self.visible[z], &mut same_x[z]);
            for y in 0..Self::SIDE {
                let (visible, same, solid) = (west[y], east[y], self.solid[z + 1][y + 1]);
                west[y] = visible & !(solid as u32 | same);
                east[y] = visible & !((solid >> 2) as u32 | same >> 1);
            }
            if west.iter().zip(&*east).fold(0, |any, (west, east)| any | west | east) != 0 {
                [west, east, &mut same_y[z], &mut same_z[z]].into_iter().for_each(transpose);
            }
        }
    }

    /// The solid voxels of a plane, in padded coordinates.
    fn solid_plane<const AXIS: usize>(&self, at: usize) -> [u64; PADDED] {
        core::array::from_fn(|v| match AXIS {
            0 => self.solid[v].iter().zip(0..).fold(0, |row, (xs, y)| row | (xs >> at & 1) << y),
            1 => self.solid[v][at],
            _ => self.solid[at][v],
        })
    }
}

impl<I, O, C> Source<I, O, C>
where
    I: Fn([usize; 3]) -> MaterialId,
    O: Fn([i32; 3]) -> Option<MaterialId>,
    C: Fn(MaterialId) -> Class,
{
    /// The first solid material from a voxel up, or else the one over the box.
    fn solid_from(&self, [x, y, z]: [usize; 3]) -> MaterialId {
        let mut column = (y..self.size[1]).map(|y| (self.inside)([x, y, z]));
        let found = column.find(|&id| (self.class)(id) == Class::Solid);
        found
            .or_else(|| (self.outside)([x, self.size[1], z].map(|axis| axis as i32)))
            .unwrap_or(AIR)
    }
}
