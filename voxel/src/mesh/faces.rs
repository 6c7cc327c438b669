//! Finds the faces in the workspace's bits, one plane at a time, and hands each plane on to merge.

use super::bits::{ones, transpose, transpose_padded};
use super::merge::{Joins, merge};
use super::occlusion::Shade;
use super::{Detail, Face, Mesher, Options, Plane, Quad};
use crate::{AIR, Class, MaterialId};

/// The voxels behind the bits.
pub(super) struct Source<I, O, C> {
    pub(super) size: [usize; 3],
    /// For each face of the box, whether all beyond it is known to be missing.
    pub(super) missing: [bool; 6],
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
        self.across(axis::<1>(), source, &mut sink);
        if detail != Detail::Tops {
            self.across(axis::<2>(), source, &mut sink);
            self.turn_to_x();
            if source.options.occlusion || detail != Detail::Full {
                self.solid.iter_mut().for_each(transpose_padded);
            }
            self.across(axis::<0>(), source, &mut sink);
        }
    }

    /// Meshes the faces that look along one axis, either way.
    #[inline(never)]
    fn across<I, O, C>(
        &self,
        axis: impl Axis,
        source: &Source<I, O, C>,
        sink: &mut impl FnMut(Quad),
    ) where
        I: Fn([usize; 3]) -> MaterialId,
        O: Fn([i32; 3]) -> Option<MaterialId>,
        C: Fn(MaterialId) -> Class,
    {
        let (options, last) = (source.options, source.size[axis()] - 1);
        let voxel = |layer, u, v| [[layer, u, v], [u, layer, v], [u, v, layer]][axis()];
        let material = |layer: usize, u: usize, v: usize| {
            let at = voxel(layer, u, v);
            let solid = || row(axis, &self.solid, layer + 1, v + 1) >> (u + 1) & 1 == 1;
            let plain = options.detail == Detail::Full || !solid();
            if plain { (source.inside)(at) } else { source.solid_from(at) }
        };
        let (mut both, mut same) = ([[0; PADDED]; 2], Joins::NONE);
        let mut shade = Shade::NONE;
        for layer in 0..=last {
            let any = self.faces(axis, layer, last, &mut both);
            if any == [0; 2] {
                continue;
            }
            self.matches(axis, layer, &mut same);
            for (faces, &face) in both.iter_mut().zip(&Face::ALL[2 * axis()..]) {
                let unwanted = options.detail == Detail::Tops && face != Face::Up;
                if unwanted || any[usize::from(face.is_positive())] == 0 {
                    continue;
                }
                let outermost = layer == if face.is_positive() { last } else { 0 };
                let missing = outermost && source.missing[face as usize];
                if missing && !options.close_edges {
                    continue;
                }
                if outermost && !missing {
                    for (v, faces) in faces.iter_mut().enumerate() {
                        for u in ones(*faces) {
                            let mut front = voxel(layer, u, v).map(|axis| axis as i32);
                            front[axis()] += if face.is_positive() { 1 } else { -1 };
                            let other = (source.outside)(front);
                            let hidden = other
                                .map_or(!options.close_edges, |id| id == material(layer, u, v));
                            *faces ^= u32::from(hidden) << u;
                        }
                    }
                }
                let joins = if options.occlusion {
                    let front = layer + 2 * usize::from(face.is_positive());
                    let front = core::array::from_fn(|v| row(axis, &self.solid, front, v));
                    shade.cast(front, &same);
                    &shade.joins
                } else {
                    &same
                };
                merge(faces, joins, |[u, v], [width, height]| {
                    let at = voxel(layer, u, v);
                    sink(Quad {
                        material: material(layer, u, v),
                        min: at.map(|axis| axis as u8),
                        size: voxel(1, width, height).map(|axis| axis as u8),
                        face,
                        occlusion: if options.occlusion { shade.at(u, v) } else { 0 },
                    });
                });
            }
        }
    }

    /// Finds a layer's faces, looking back and looking on, and returns the union of each one's rows.
    /// Those on the outside of the box have yet to be compared with the material there.
    #[inline(always)]
    fn faces(
        &self,
        axis: impl Axis,
        layer: usize,
        last: usize,
        both: &mut [Plane<PADDED>; 2],
    ) -> [u32; 2] {
        assert!(layer < Self::SIDE);
        let (inner, mut any) = (if layer < last { u32::MAX } else { 0 }, [0; 2]);
        let [backs, ons] = both;
        for v in 0..Self::SIDE {
            let visible = row(axis, &self.visible, layer, v);
            let same = |layer| row(axis, &self.same[axis()], layer, v);
            let solid = |layer| (row(axis, &self.solid, layer, v + 1) >> 1) as u32;
            let [back, on] = match axis() {
                0 => [visible, same(layer)],
                _ => [
                    visible & !(solid(layer) | same(layer)),
                    visible & !(solid(layer + 2) | same(layer + 1) & inner),
                ],
            };
            (backs[v], ons[v], any) = (back, on, [any[0] | back, any[1] | on]);
        }
        any
    }

    /// Finds which voxels of a layer match the one before them.
    #[inline(always)]
    fn matches(&self, axis: impl Axis, layer: usize, same: &mut Joins<PADDED>) {
        let tangents = Face::ALL[2 * axis()].tangents();
        for v in 0..Self::SIDE {
            [same.u[v], same.v[v]] = tangents.map(|along| row(axis, &self.same[along], layer, v));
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

/// One row of a layer across `axis`. For x, the planes must have been turned.
#[inline(always)]
fn row<const N: usize, T: Copy>(axis: impl Axis, rows: &[[T; N]; N], layer: usize, v: usize) -> T {
    if axis() == 2 { rows[layer][v] } else { rows[v][layer] }
}

/// Gives an axis: 0, 1 or 2.
trait Axis: Fn() -> usize + Copy {}

impl<F: Fn() -> usize + Copy> Axis for F {}

/// Each axis has a type of its own, and so a copy of the code with its number built in.
#[cfg(not(target_os = "none"))]
fn axis<const AXIS: usize>() -> impl Axis {
    || AXIS
}

/// On bare metal they share one type, which saves 3 KB of flash.
#[cfg(target_os = "none")]
fn axis<const AXIS: usize>() -> impl Axis {
    fn shared(axis: usize) -> impl Axis {
        move || axis
    }
    shared(AXIS)
}
