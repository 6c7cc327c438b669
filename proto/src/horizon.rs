//! A view that is in full detail nearby, and one level coarser each time the distance doubles.
//!
//! Its chunks are the leaves of an octree, so they fill it with no gap and no overlap.

use voxhold_voxel::lod::{self, LodPos};
use voxhold_voxel::{CHUNK_SIDE, ChunkBox, Point, Pos, VoxelBox};

use crate::{ChunkSet, Cover};

/// Full detail around a point, and coarser levels out to a far radius.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Horizon {
    /// Usually where the player is. Distances count from any part of the chunk that holds it.
    pub centre: Pos,
    /// Every voxel this near comes in full detail. Less than 32 counts as 32.
    pub detail: u32,
    /// Every voxel this near comes at some level.
    pub radius: u32,
}

/// The chunks of one or more horizons.
#[derive(Debug, Default)]
pub struct Refinement {
    /// Those to hold.
    pub leaves: Cover,
    /// Those, and their ancestors up to the coarsest level in use.
    pub nodes: Cover,
}

impl Horizon {
    /// The coarsest level in use.
    pub fn top_level(self) -> u8 {
        self.radius.div_ceil(self.reach(0) as u32).next_power_of_two().ilog2() as u8
    }

    /// Whether some of `pos` is within `voxels` of the centre's chunk.
    pub fn is_within(self, pos: LodPos, voxels: u64) -> bool {
        let (home, chunks) =
            (self.centre.chunk(), lod::magnified(pos.level, ChunkBox::at(pos.chunk)));
        let gaps = (chunks.min - home).map(|gap| gap - 1).zip(home - chunks.max, i64::max);
        let squares = gaps.to_array().map(|gap| (gap.max(0) as u128 * CHUNK_SIDE as u128).pow(2));
        squares.into_iter().sum::<u128>() < u128::from(voxels.max(1)).pow(2)
    }

    /// Adds this horizon's chunks to `out`. Check its area first.
    ///
    /// What was a node `before` stays until it is one chunk of its level out of reach, so that
    /// pacing to and fro changes nothing.
    pub fn refine(self, before: &Cover, out: &mut Refinement) {
        let top = self.top_level();
        let reach = i64::from(self.radius) + side(top) as i64;
        let bounds = self.centre.chunk().voxels().grown(reach).intersection(VoxelBox::WORLD);
        for chunk in lod::covering(top, bounds.unwrap_or_default()).iter() {
            let root = LodPos::new(top, chunk);
            if self.takes(root, self.radius.into(), root.into(), before) {
                self.descend(root.into(), before, out);
            }
        }
    }

    fn descend(self, mut nodes: ChunkSet, before: &Cover, out: &mut Refinement) {
        out.nodes.add(nodes);
        for node in nodes.lods().filter(|node| node.level > 0) {
            let mut children = ChunkSet::children(node);
            if self.takes(node, self.reach(node.level - 1), children, before) {
                nodes.mask &= !ChunkSet::from(node).mask;
                children.mask &=
                    children.region.mask_of(lod::covering(node.level - 1, VoxelBox::WORLD));
                self.descend(children, before, out);
            }
        }
        out.leaves.add(nodes);
    }

    /// Whether `pos` is near enough for `chunks` to be nodes.
    fn takes(self, pos: LodPos, reach: u64, chunks: ChunkSet, before: &Cover) -> bool {
        self.is_within(pos, reach)
            || self.is_within(pos, reach + side(chunks.region.level()))
                && before.mask(chunks.region) & chunks.mask != 0
    }

    /// How far `level` or a finer one is used.
    fn reach(self, level: u8) -> u64 {
        u64::from(self.detail.max(CHUNK_SIDE as u32)) << level
    }
}

fn side(level: u8) -> u64 {
    (CHUNK_SIDE as u64) << level
}
