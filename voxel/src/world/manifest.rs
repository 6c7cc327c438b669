//! What a world knows about a box of chunks, without their voxels.
//!
//! A manifest is a list of boxes to paint in order, later ones over earlier ones. It is as short as
//! the outer tree is small, and `docs/octree.md` gives its bytes.

use alloc::vec;
use alloc::vec::Vec;
use core::ops::ControlFlow;

use super::table::Slot;
use super::{LocalChunk, LocalWorld, MAX_CHUNK_SIDE, MAX_WORLD_CHANGE, Region, WorldError};
use crate::memory::Memory;
use crate::outer::Node;
use crate::{ChunkBox, ChunkPos, Point, varint};

const VERSION: u8 = 1;

/// Which chunks of a box are unloaded, empty or resident. Made by [`LocalWorld::export`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Manifest {
    shift: u8,
    area: ChunkBox,
    /// Over an unloaded area. Nothing is painted over a resident box.
    layers: Vec<(ChunkBox, Region)>,
}

impl Manifest {
    /// The chunks that it describes.
    pub fn area(&self) -> ChunkBox {
        self.area
    }

    /// The chunks that were resident, whose voxels must travel separately.
    pub fn resident(&self) -> impl Iterator<Item = ChunkPos> {
        let resident = self.layers.iter().filter(|(_, region)| *region == Region::Resident);
        resident.flat_map(|(chunks, _)| chunks.iter())
    }

    /// The manifest as bytes.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut out = vec![VERSION, self.shift];
        write_box(&mut out, self.area);
        varint::write(&mut out, self.layers.len() as u64);
        for &(chunks, region) in &self.layers {
            out.push(region as u8);
            write_box(&mut out, chunks.relative_to(self.area.min));
        }
        out
    }

    /// Reads what [`Manifest::to_bytes`] wrote, unless the bytes are damaged or of a newer format.
    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let [VERSION, shift, ref rest @ ..] = *bytes else { return None };
        let input = &mut { rest };
        let (area, count): (_, u64) = (read_box(input)?, varint::read(input)?);
        let layer = |_| {
            let code = usize::from(*input.split_off_first()?);
            let region = *[Region::Unloaded, Region::Empty, Region::Resident].get(code)?;
            let chunks = read_box(input)?.shifted(area.min);
            (area.encloses(chunks) && !chunks.is_empty()).then_some((chunks, region))
        };
        let layers = (0..count).map(layer).collect::<Option<_>>()?;
        let whole = input.is_empty() && u32::from(shift) <= MAX_CHUNK_SIDE.ilog2();
        whole.then_some(Self { shift, area, layers })
    }
}

impl<C: LocalChunk, S: Memory<Slot<C>>, N: Memory<Node<Region>>> LocalWorld<C, S, N> {
    /// Describes the world's chunks in `area`.
    pub fn export(&self, area: ChunkBox) -> Manifest {
        let area = area.intersection(self.bounds).unwrap_or_default();
        let (mut layers, mut resident) = (Vec::new(), Vec::new());
        self.regions.layers(area, |chunks, region| match region {
            None | Some(Region::Resident) => layers.push((chunks, Region::Unloaded)),
            Some(&region) => layers.push((chunks, region)),
        });
        let _ = self.regions.visit::<()>(area, |chunks, region| {
            resident
                .extend((region == Some(&Region::Resident)).then_some((chunks, Region::Resident)));
            ControlFlow::Continue(())
        });
        // Painting unloaded space matters only where something may have been painted before.
        let first = layers.iter().position(|(_, region)| *region == Region::Empty);
        layers.drain(..first.unwrap_or(layers.len()));
        layers.append(&mut resident);
        Manifest { shift: self.shift as u8, area, layers }
    }

    /// Replaces what is known about the manifest's area, moved by `offset`, or changes nothing.
    ///
    /// The chunks that were resident become unloaded, until each is [inserted](Self::insert).
    pub fn import(&mut self, manifest: &Manifest, offset: ChunkPos) -> Result<(), WorldError> {
        if u32::from(manifest.shift) != self.shift {
            return Err(WorldError::WrongSide(self.side()));
        }
        let area = manifest.area.shifted(offset);
        if !self.bounds.encloses(area) || area.size() != manifest.area.size() {
            return Err(WorldError::Outside);
        }
        let layers = [(manifest.area, Region::Unloaded)].into_iter().chain(manifest.layers.clone());
        let fills: Vec<(ChunkBox, Option<Region>)> = layers
            .filter_map(|(chunks, region)| {
                let known = Some(region).filter(|&region| region == Region::Empty);
                Some((self.stretched(chunks.shifted(offset))?, known))
            })
            .collect();
        let costs = fills.iter().map(|&(chunks, _)| self.regions.fill_cost(chunks));
        let cost = costs.fold(0, usize::saturating_add);
        // Each layer may cost a few nodes whatever its size, as its own bytes do.
        if cost > MAX_WORLD_CHANGE.saturating_add(fills.len().saturating_mul(8)) {
            return Err(WorldError::TooLarge);
        }
        if cost > self.regions.room() && !self.regions.has_room_for(&fills) {
            return Err(WorldError::Full);
        }
        self.drop_chunks(area);
        fills.into_iter().for_each(|(chunks, region)| self.regions.fill(chunks, region));
        Ok(())
    }
}

fn write_box(out: &mut Vec<u8>, chunks: ChunkBox) {
    chunks.min.to_array().into_iter().for_each(|axis| varint::write_signed(out, axis));
    chunks.size().into_iter().for_each(|side| varint::write(out, side));
}

fn read_box(input: &mut &[u8]) -> Option<ChunkBox> {
    let mut signed = || varint::read_signed(input);
    let min = ChunkPos::new(signed()?, signed()?, signed()?);
    let size = ChunkPos::new(varint::read(input)?, varint::read(input)?, varint::read(input)?);
    Some(ChunkBox::new(min, min.zip(size, i64::saturating_add)))
}
