//! Checks untrusted bytes, so that no reader of an octree has to.
//!
//! Records must follow each other in the order that a depth-first walk meets them. That rules out
//! cycles and sharing, so every walk takes time in proportion to the bytes.

use super::brick::{BRICK_LEVEL, Brick};
use super::{
    HEADER_BYTES, Kind, MAX_OCTREE_DEPTH, MIN_TREE_DEPTH, Octree, OctreeError, OctreeView,
    PALETTE_LIMIT, Shape, VALUE_LINK, VERSION, corner_of, place, span,
};
use crate::Width;

pub fn check(bytes: &[u8]) -> Result<Shape, OctreeError> {
    match *bytes {
        [VERSION, ..] | [] => {}
        [version, ..] => return Err(OctreeError::UnknownVersion(version)),
    }
    let shape = header(bytes).filter(|&shape| body(Octree { bytes, shape, upper: None }).is_some());
    shape.ok_or(OctreeError::Damaged)
}

fn header(bytes: &[u8]) -> Option<Shape> {
    let [_, depth, width, kind, last] = *bytes.first_chunk()?;
    let (kind, entries, least_depth) = match (kind, last) {
        (0, 0) => (Kind::Raw, 0, 0),
        (1, _) => (Kind::Paletted, u16::from(last) + 1, MIN_TREE_DEPTH),
        (2, 0) => (Kind::Direct, 0, MIN_TREE_DEPTH),
        _ => return None,
    };
    ensure((least_depth..=MAX_OCTREE_DEPTH).contains(&depth.into()))?;
    Some(Shape { depth, width: Width::from_bytes(width.into())?, kind, entries })
}

fn body(tree: OctreeView<'_>) -> Option<()> {
    if tree.shape.kind == Kind::Raw {
        return ensure(tree.bytes.len() == tree.shape.raw_len());
    }
    ensure(tree.bytes.len() <= tree.shape.raw_len())?;
    let records = tree.bytes.get(..tree.bytes.len().checked_sub(tree.shape.palette_bytes())?)?;
    let mut reader = Reader { tree, records, next: HEADER_BYTES, totals: [[0; 8]; PALETTE_LIMIT] };
    if tree.shape.entries == 1 {
        reader.totals[0] = [1 << (3 * (tree.depth() - 1)); 8];
    } else {
        reader.cube(tree.shape.root(), [0; 3], tree.depth())?;
    }
    ensure(reader.next == records.len())?;
    (0..tree.shape.entries.into()).try_for_each(|index| {
        let fresh = (0..index).all(|earlier| tree.palette(earlier) != tree.palette(index));
        ensure(
            fresh && reader.totals[index] != [0; 8] && reader.totals[index] == tree.totals(index),
        )
    })
}

fn ensure(holds: bool) -> Option<()> {
    holds.then_some(())
}

struct Reader<'a> {
    tree: OctreeView<'a>,
    /// The bytes before the palette.
    records: &'a [u8],
    /// Where the next record must start.
    next: usize,
    totals: [[u32; 8]; PALETTE_LIMIT],
}

impl Reader<'_> {
    fn cube(&mut self, link: usize, corner: [usize; 3], level: u32) -> Option<()> {
        let (shape, offset) = (self.tree.shape, self.next);
        match link {
            ..PALETTE_LIMIT => return self.count(link, corner, 1 << (3 * level)),
            VALUE_LINK.. => {
                ensure(shape.kind == Kind::Direct && link - VALUE_LINK == offset)?;
                return self.take(shape.width.bytes());
            }
            _ => ensure(link - PALETTE_LIMIT == offset)?,
        }
        if level == BRICK_LEVEL {
            return self.brick(corner);
        }
        let bits = span(level);
        self.take(shape.link_bytes() << (3 * bits))?;
        (0..1 << (3 * bits)).try_for_each(|at| {
            self.cube(
                self.tree.link(offset, at),
                corner_of(at, corner, level - bits, bits),
                level - bits,
            )
        })
    }

    fn brick(&mut self, corner: [usize; 3]) -> Option<()> {
        let brick = Brick::parse(self.records.get(self.next..)?, self.tree.shape.entry_bytes())?;
        let mut covered = 0;
        for index in 0..brick.count {
            let cells = brick.cells(index);
            covered |= cells;
            ensure((0..index).all(|earlier| brick.entry(earlier) != brick.entry(index)))?;
            if self.tree.shape.kind == Kind::Paletted {
                self.count(brick.entry(index) as usize, corner, cells.count_ones())?;
            }
        }
        ensure(covered == u64::MAX)?;
        self.take(brick.len())
    }

    fn count(&mut self, index: usize, corner: [usize; 3], voxels: u32) -> Option<()> {
        let octant = place(corner, self.tree.depth() - 1, 1);
        self.totals[..self.tree.shape.entries.into()].get_mut(index)?[octant] += voxels;
        Some(())
    }

    fn take(&mut self, bytes: usize) -> Option<()> {
        self.next += bytes;
        ensure(self.next <= self.records.len())
    }
}
