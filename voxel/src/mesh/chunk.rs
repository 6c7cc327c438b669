//! Reads a [`Dense`] chunk and its neighbours, comparing whole rows of indices at once.

use super::faces::Source;
use super::load::sides;
use super::{ChunkMesher, Face, Options, Quad};
use crate::lanes::equal;
use crate::{
    CHUNK_CELLS, CHUNK_SHIFT, CHUNK_SIDE, Cell, ChunkPos, Class, Dense, Indices, MaterialId, Value,
};

/// What is known of a chunk next to the one being meshed.
#[derive(Clone, Copy, Debug)]
pub enum Neighbour<'a> {
    /// Nothing; see [`Options::close_edges`].
    Missing,
    /// It is all one material.
    Uniform(MaterialId),
    /// Its `block` channel.
    Voxels(&'a Dense),
}

const SIZE: [usize; 3] = [CHUNK_SIDE; 3];

impl ChunkMesher {
    /// Meshes a chunk's `block` channel and gives each quad to `sink`.
    ///
    /// `neighbour` gets offsets from -1 to 1 on each axis, each at most once. With full detail and
    /// no occlusion, it is asked only for the six that share a face.
    pub fn chunk<'a>(
        &mut self,
        voxels: &Dense,
        mut neighbour: impl FnMut(ChunkPos) -> Neighbour<'a>,
        class: impl Fn(MaterialId) -> Class,
        options: Options,
        sink: impl FnMut(Quad),
    ) {
        let inside = |at| material(voxels, at);
        let visible = match voxels.indices() {
            Indices::Narrow(cells) if is_distinct(voxels.palette(), &class) => {
                let slabs = cells.as_chunks::<{ CHUNK_SIDE * CHUNK_SIDE }>().0;
                let repeats = |z: usize| slabs[z] == slabs[z - 1];
                self.load_rows(SIZE, repeats, |y, z| compare(cells, y, z), |at| class(inside(at)))
            }
            _ => self.load_voxels(SIZE, inside, &class),
        };
        if !visible {
            return;
        }
        let mut around = [Neighbour::Missing; 27];
        let slot = |[x, y, z]: [i32; 3]| (13 + x + 3 * y + 9 * z) as usize;
        for side in sides(options) {
            around[slot(side)] = neighbour(side.map(i64::from).into());
            match around[slot(side)] {
                Neighbour::Uniform(id) if class(id) == Class::Solid => {
                    self.load_side(SIZE, side, |_| true);
                }
                Neighbour::Voxels(voxels) => self.load_neighbour(side, voxels, &class),
                _ => {}
            }
        }
        let outside = |at: [i32; 3]| match around[slot(at.map(|axis| axis >> CHUNK_SHIFT))] {
            Neighbour::Missing => None,
            Neighbour::Uniform(id) => Some(id),
            Neighbour::Voxels(voxels) => Some(material(voxels, at.map(|axis| axis as usize))),
        };
        let missing = Face::ALL
            .map(|face| matches!(around[slot(face.normal().map(i32::from))], Neighbour::Missing));
        self.finish(&Source { size: SIZE, missing, inside, outside, class, options }, sink);
    }

    #[inline(never)]
    fn load_neighbour(
        &mut self,
        side: [i32; 3],
        voxels: &Dense,
        class: impl Fn(MaterialId) -> Class,
    ) {
        let is_solid = |value: Value| class(value as MaterialId) == Class::Solid;
        let cell = |[x, y, z]: [usize; 3]| Cell::new(x + 31, y + 31, z + 31);
        let shares_face = side.iter().filter(|&&axis| axis == 0).count() == 2;
        match voxels.indices() {
            Indices::Narrow(cells) if shares_face => {
                let mut solid = [false; 256];
                solid
                    .iter_mut()
                    .zip(voxels.palette())
                    .for_each(|(to, &value)| *to = is_solid(value));
                if solid.contains(&true) {
                    self.load_side(SIZE, side, |at| solid[usize::from(cells[cell(at).index()])]);
                }
            }
            _ => self.load_side(SIZE, side, |at| is_solid(voxels.get(cell(at)))),
        }
    }
}

/// The material at these coordinates, each taken modulo 32.
#[inline(always)]
fn material(voxels: &Dense, [x, y, z]: [usize; 3]) -> MaterialId {
    voxels.get(Cell::new(x, y, z)) as MaterialId
}

/// Whether different indices mean different materials, air aside.
fn is_distinct(palette: &[Value], class: impl Fn(MaterialId) -> Class) -> bool {
    let repeats = |at: usize| {
        palette[..at].contains(&palette[at]) && class(palette[at] as MaterialId) != Class::Air
    };
    palette.is_sorted_by(|a, b| a < b) || !(0..palette.len()).any(repeats)
}

/// Which indices of a row equal the one before them on each axis.
#[inline(always)]
fn compare(cells: &[u8; CHUNK_CELLS], y: usize, z: usize) -> [u32; 3] {
    let start = Cell::new(0, y, z).index();
    let row = halves(cells, start);
    // The very first row has nothing before it, so it is compared with what follows.
    let along = match start {
        0 => agreement(row, halves(cells, 1)) << 1,
        _ => agreement(row, halves(cells, start - 1)),
    };
    let below = halves(cells, Cell::new(0, y.wrapping_sub(1), z).index());
    let behind = halves(cells, Cell::new(0, y, z.wrapping_sub(1)).index());
    [along, agreement(row, below), agreement(row, behind)]
}

#[inline(always)]
fn halves(cells: &[u8; CHUNK_CELLS], start: usize) -> &[[u8; 16]] {
    cells[start..start + CHUNK_SIDE].as_chunks().0
}

#[inline(always)]
fn agreement(a: &[[u8; 16]], b: &[[u8; 16]]) -> u32 {
    u32::from(equal(&a[0], &b[0])) | u32::from(equal(&a[1], &b[1])) << 16
}
