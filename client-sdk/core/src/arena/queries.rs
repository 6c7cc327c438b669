//! What a device asks of its chunks. Nothing here allocates, and all of it crosses chunk borders.
//!
//! Each call decodes the chunks that it touches up to the highest layer that it needs. For many
//! reads near one place, let a [`Window`](voxhold_voxel::Window) follow the session.

use core::ops::ControlFlow;

use voxhold_voxel::mesh::{Mesher, Options, Quad};
use voxhold_voxel::{CHUNK_SIDE, ChunkPos, Class, Grid, MaterialId, Pos, VoxelBox, Voxels, Walk};

use super::{Arena, ArenaError, Part};
use crate::Session;

/// Stands for the material of a voxel whose chunk isn't held.
pub const UNKNOWN: MaterialId = MaterialId::MAX;

/// The workspace for [`Session::mesh`], which meshes cubes of `PADDED - 2` voxels a side: 2, 4, 8,
/// 16 or 32. At 10 it takes 6.4 KB.
pub struct BlockMesher<const PADDED: usize> {
    mesher: Mesher<PADDED>,
    ids: [[[MaterialId; PADDED]; PADDED]; PADDED],
}

impl<const PADDED: usize> BlockMesher<PADDED> {
    /// All zeros, so a `static` one costs no flash.
    pub const fn new() -> Self {
        Self { mesher: Mesher::new(), ids: [[[0; PADDED]; PADDED]; PADDED] }
    }
}

impl<const PADDED: usize> Default for BlockMesher<PADDED> {
    fn default() -> Self {
        Self::new()
    }
}

impl Session<Arena> {
    /// The material at `at`, or [`UNKNOWN`].
    pub fn block(&self, at: Pos) -> Result<MaterialId, ArenaError> {
        let mut id = [UNKNOWN];
        self.read(VoxelBox::at(at), &mut id).map(|()| id[0])
    }

    /// The 3×3×3 materials centred on `at`, indexed by z, y and x.
    pub fn neighbours(&self, at: Pos) -> Result<[[[MaterialId; 3]; 3]; 3], ArenaError> {
        let mut ids = [[[UNKNOWN; 3]; 3]; 3];
        self.read(VoxelBox::at(at).grown(1), ids.as_flattened_mut().as_flattened_mut())?;
        Ok(ids)
    }

    /// Copies `area` into `ids`, which has one for each voxel: x fastest, then y, then z.
    pub fn read(&self, area: VoxelBox, ids: &mut [MaterialId]) -> Result<(), ArenaError> {
        if area.volume() != ids.len() as u128 {
            return Err(ArenaError::NoRoom);
        }
        let [width, height, _] = area.size().map(|side| side as usize);
        self.each_voxel(area, &mut |at, id| {
            let [x, y, z] = (at - area.min).to_array().map(|axis| axis as usize);
            ids[x + width * (y + height * z)] = id;
            ControlFlow::Continue(())
        })
    }

    /// A material's class. One without a definition, such as [`UNKNOWN`], is solid.
    pub fn class(&self, id: MaterialId) -> Class {
        self.replica.look(id).map_or(Class::Solid, |look| look.class)
    }

    /// Whether a body would meet anything in `area` but air and liquid. It does meet what isn't held.
    pub fn collides(&self, area: VoxelBox) -> Result<bool, ArenaError> {
        let mut met = false;
        self.each_voxel(area, &mut |_, id| {
            met = matches!(self.class(id), Class::Solid | Class::SeeThrough);
            if met { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        })?;
        Ok(met)
    }

    /// Decodes a chunk into a grid of 32³ indices, and lists what they stand for at the start of
    /// `palette`. Gives how many it listed.
    ///
    /// A chunk arrives with no more materials than [`max_bits`](super::ArenaOptions::max_bits)
    /// allows, but deltas may add some. If this then has no room, [`resync`](Self::resync) it.
    pub fn read_grid<B: AsRef<[u8]> + AsMut<[u8]>>(
        &self,
        pos: ChunkPos,
        grid: &mut Grid<B>,
        palette: &mut [MaterialId],
    ) -> Result<usize, ArenaError> {
        let (mut count, mut last, mut fits) = (0, 0, true);
        let mut index_of = |id| {
            if palette[..count].get(last) != Some(&id) {
                last = palette[..count].iter().position(|&known| known == id).unwrap_or(count);
                *palette.get_mut(last)? = id;
                count = count.max(last + 1);
            }
            u8::try_from(last).ok()
        };
        let mut write = |part: Part<'_>, start: Pos| {
            let mut indices = [0; CHUNK_SIDE];
            for (x, index) in (0..).zip(&mut indices) {
                *index = index_of(part.get(Pos { x, ..start }))?;
            }
            grid.set_row(start.cell().to_array(), &indices).ok()
        };
        self.scan(pos.voxels(), &mut |mut area, part| {
            area.max.x = area.min.x + 1;
            fits = area.iter().all(|start| write(part, start).is_some());
            if fits { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        })?;
        fits.then_some(count).ok_or(ArenaError::NoRoom)
    }

    /// Meshes the cube whose lowest voxel is `min`. Quads are counted from there.
    pub fn mesh<const PADDED: usize>(
        &self,
        BlockMesher { mesher, ids }: &mut BlockMesher<PADDED>,
        min: Pos,
        options: Options,
        sink: impl FnMut(Quad),
    ) -> Result<(), ArenaError> {
        let size = [Mesher::<PADDED>::SIDE; 3];
        let area = VoxelBox::of_size(size).shifted(min).grown(1);
        self.read(area, ids.as_flattened_mut().as_flattened_mut())?;
        let voxel = |at: [i32; 3]| {
            let [x, y, z] = at.map(|axis| (axis + 1) as usize);
            ids.get(z)?.get(y)?.get(x).copied().filter(|&id| id != UNKNOWN)
        };
        mesher.cuboid(size, voxel, |id| self.class(id), options, sink);
        Ok(())
    }

    fn each_voxel(
        &self,
        area: VoxelBox,
        visit: &mut dyn FnMut(Pos, MaterialId) -> ControlFlow<()>,
    ) -> Result<(), ArenaError> {
        self.scan(area, &mut |area, part| area.iter().try_for_each(|at| visit(at, part.get(at))))
    }
}

/// The block channel, with predictions. Chunks that aren't held are unknown.
impl Voxels for Session<Arena> {
    type Error = ArenaError;

    fn walk(&self, walk: &mut Walk<'_>) -> Result<(), ArenaError> {
        self.scan(walk.area(), &mut |area, part| {
            match part {
                Part::Uniform(UNKNOWN) => walk.unknown(area),
                Part::Uniform(id) => walk.uniform(area, id.into()),
                Part::Strip(_) => walk.cells(area, |at| Some(part.get(at).into())),
            }
            if walk.is_done() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        })
    }
}
