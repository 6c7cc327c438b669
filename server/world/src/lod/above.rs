//! A world as seen from above, at any level, however high or low its voxels lie.
//!
//! A column is 2⁴⁸ chunks tall, so nothing here walks one. The marks name its edited chunks, and
//! bisection finds where the generator's sky ends.

use std::ops::{ControlFlow, Range};

use voxhold_voxel::lod::{self, LodPos, MAX_LEVEL};
use voxhold_voxel::{AIR, ChunkBox, ChunkPos, Dense, Pos, VoxelBox};

use crate::{Error, World};

/// The most untouched chunks that one column shows. Only a generator that can't tell where its air
/// is, or that makes a bottomless sea, gets this far.
const UNTOUCHED_CHUNKS: usize = 64;
/// How many chunks above its surface to start, with a generator that can't tell where the sky is.
const HEADROOM: i64 = 16;

/// A rectangle of chunk columns at one level of detail.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Columns {
    /// 0 is full detail.
    pub level: u8,
    /// Counted in chunks of that level.
    pub x: Range<i64>,
    /// Likewise.
    pub z: Range<i64>,
}

impl World {
    /// Shows `see` the `block` channel of each column's chunks, from the top down, until it breaks.
    /// Chunks that are known to be air or are damaged are left out.
    ///
    /// Every commit that was acknowledged before the call is included. Untouched terrain and
    /// full-detail chunks aren't kept in memory.
    pub fn look_down(
        &self,
        columns: &Columns,
        mut see: impl FnMut(ChunkPos, &Dense) -> ControlFlow<()>,
    ) -> Result<(), Error> {
        let (level, area) = (columns.level, columns.inside_world()?);
        let sky = self.sky(level, area);
        for [x, z] in places(area) {
            let edited = self.visible.read().marks.lock().stack(level, [x, z]);
            let mut edited = edited.into_iter().map(|(y, _)| y).peekable();
            let (mut ground, mut allowance) = (area.min.y..sky, UNTOUCHED_CHUNKS);
            loop {
                let untouched = ground.clone().next_back().filter(|_| allowance > 0);
                let Some(y) = edited.peek().copied().max(untouched) else { break };
                let is_edited = edited.next_if_eq(&y).is_some();
                allowance -= usize::from(!is_edited);
                ground.end = ground.end.min(y);
                let pos = LodPos::new(level, ChunkPos::new(x, y, z));
                match self.blocks_unless_air(pos, is_edited) {
                    Ok(Some(voxels)) if see(pos.chunk, &voxels).is_break() => break,
                    Ok(_) | Err(Error::Corrupt { .. }) => {}
                    Err(error) => return Err(error),
                }
            }
        }
        Ok(())
    }

    /// A version that rises with every commit that changes `columns`, and is 0 until the first.
    pub fn columns_version(&self, columns: &Columns) -> Result<u64, Error> {
        let stacks = places(columns.inside_world()?)
            .flat_map(|place| self.visible.read().marks.lock().stack(columns.level, place));
        Ok(stacks.map(|(_, version)| version).max().unwrap_or(0))
    }

    /// A box that holds every voxel that was ever edited, with less than 64 to spare on each side.
    pub fn edited_extent(&self) -> Option<VoxelBox> {
        self.visible.read().marks.lock().extent()?.intersection(VoxelBox::WORLD)
    }

    /// The y from which the untouched chunks of `area` are all air.
    fn sky(&self, level: u8, area: ChunkBox) -> i64 {
        let is_sky =
            |y| self.is_untouched_air(level, ChunkBox::new(ChunkPos { y, ..area.min }, area.max));
        let (mut low, mut high) = (area.min.y, area.max.y - 1);
        if !is_sky(high) {
            let corner = LodPos::new(level, area.min).voxels().min;
            let surface = Pos { y: self.generator.surface(corner.x, corner.z), ..corner };
            return (LodPos::containing(level, surface).chunk.y + HEADROOM).min(area.max.y);
        }
        while low < high {
            let middle = low + (high - low) / 2;
            (low, high) = if is_sky(middle) { (low, middle) } else { (middle + 1, high) };
        }
        high
    }

    fn is_untouched_air(&self, level: u8, area: ChunkBox) -> bool {
        self.generator.uniform_coarse(level, area) == Some(AIR) && !self.is_supplied(level, area)
    }

    fn is_supplied(&self, level: u8, area: ChunkBox) -> bool {
        level > 0 && self.lod_source().supplies(self, level, area)
    }

    fn blocks_unless_air(&self, pos: LodPos, is_edited: bool) -> Result<Option<Dense>, Error> {
        let area = ChunkBox::at(pos.chunk);
        if pos.level > 0 && (is_edited || self.is_supplied(pos.level, area)) {
            let voxels = self.load_lod(pos)?.channels()[0].to_dense();
            return voxels.map(Some).map_err(Error::in_chunk(pos.chunk));
        }
        if is_edited && let Some(voxels) = self.voxels_if_changed(pos, 0)? {
            return Ok(Some(voxels));
        }
        (!self.is_untouched_air(pos.level, area)).then(|| self.generate_lod(pos)).transpose()
    }
}

impl Columns {
    /// The chunks of these columns that lie in a world.
    fn inside_world(&self) -> Result<ChunkBox, Error> {
        let Self { level, x, z } = self;
        if *level > MAX_LEVEL {
            let cause = format!("there is no level {level}; the coarsest is {MAX_LEVEL}");
            return Err(Error::Invalid(cause));
        }
        let (min, max) = ([x.start, i64::MIN, z.start], [x.end, i64::MAX, z.end]);
        let inside = ChunkBox::new(min.into(), max.into())
            .intersection(lod::covering(*level, VoxelBox::WORLD));
        inside.ok_or_else(|| Error::OutsideWorld("that place".into()))
    }
}

fn places(area: ChunkBox) -> impl Iterator<Item = [i64; 2]> {
    (area.min.z..area.max.z).flat_map(move |z| (area.min.x..area.max.x).map(move |x| [x, z]))
}
