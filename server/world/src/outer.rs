//! The outer octree: which chunks have a record, which are uniform, and which nobody has touched.
//!
//! All of it is in memory. It is stored as pages of 8³ chunks, each written in the same batch as
//! the chunk records that it points to.

use std::convert::Infallible;
use std::ops::ControlFlow;
use std::sync::Arc;

use voxhold_store::{Batch, Key, Store, Table, records};
use voxhold_voxel::{Channel, Chunk, ChunkBox, ChunkPos, OuterTree};

use crate::WorldInfo;

const PAGE_SIDE: i64 = 8;

#[derive(Default)]
pub(crate) struct Outer {
    /// What the store holds, as of each chunk's last checkpoint.
    saved: OuterTree<Node>,
    /// The chunks that have changed since. They are all in the chunk map.
    unsaved: OuterTree<()>,
}

/// What the store holds for a chunk that was edited.
#[derive(Clone, Debug)]
pub(crate) enum Node {
    /// A record of its own.
    Stored,
    /// Nothing but this node: one value on each channel, and a version.
    Uniform(Arc<Chunk>),
}

impl Outer {
    pub fn load(store: &dyn Store, info: &WorldInfo) -> Result<Self, voxhold_store::Error> {
        let mut outer = Self::default();
        for page in store.records(Key::table(info.number, Table::Pages)) {
            let records::Page { origin, nodes } = page?;
            let corner = |offset: [u8; 3]| ChunkPos::from(origin) + offset.map(i64::from).into();
            for records::PageNode { min, max, uniform } in nodes {
                let node = match uniform {
                    None => Node::Stored,
                    Some((version, values)) if values.len() == info.channels.len() => {
                        let channels = values.into_iter().map(Channel::uniform);
                        Node::Uniform(Arc::new(Chunk::new(version, channels)))
                    }
                    Some(_) => {
                        return Err(voxhold_store::Error::Corrupt(Key::page(info.number, origin)));
                    }
                };
                outer.saved.fill(ChunkBox::new(corner(min), corner(max)), Some(node));
            }
        }
        // A copy has none of the spare room that growing left.
        Ok(Self { saved: outer.saved.clone(), ..outer })
    }

    /// What the store holds for `pos`: `None` if it is untouched.
    pub fn saved(&self, pos: ChunkPos) -> Option<&Node> {
        self.saved.get(pos)
    }

    /// What the store holds for all of `area`, if that is one thing and nothing there is unsaved.
    pub fn alike(&self, area: ChunkBox) -> Option<Option<&Node>> {
        let clean = self.unsaved.visit(area, |_, unsaved| match unsaved {
            Some(()) => ControlFlow::Break(()),
            None => ControlFlow::Continue(()),
        });
        clean.continue_value()?;
        let first = self.saved.get(area.min);
        let same = self.saved.visit(area, |_, node| match node == first {
            true => ControlFlow::Continue(()),
            false => ControlFlow::Break(()),
        });
        same.continue_value().map(|()| first)
    }

    pub fn mark_unsaved(&mut self, pos: ChunkPos) {
        self.unsaved.set(pos, Some(()));
    }

    /// Records what a checkpoint stored for `pos`, and whether it was the chunk's newest version.
    pub fn mark_saved(&mut self, pos: ChunkPos, node: Node, is_newest: bool) {
        self.saved.set(pos, Some(node));
        if is_newest {
            self.unsaved.set(pos, None);
        }
    }

    /// The chunks that a checkpoint must write, with those of one page together.
    pub fn unsaved(&self) -> Vec<ChunkPos> {
        let everything = ChunkBox::new(ChunkPos::splat(i64::MIN), ChunkPos::splat(i64::MAX));
        let mut chunks = Vec::new();
        each_set(&self.unsaved, everything, |area, ()| chunks.extend(area.iter()));
        chunks.sort_unstable_by_key(|&pos| (page_origin(pos), pos));
        chunks
    }

    /// Adds to `batch` each page that `updates` change, as it will be with them.
    pub fn put_pages(&self, batch: &mut Batch, info: &WorldInfo, updates: &[(ChunkPos, Node)]) {
        for updates in updates.chunk_by(|a, b| page_origin(a.0) == page_origin(b.0)) {
            if updates.iter().all(|(pos, node)| self.saved.get(*pos) == Some(node)) {
                continue;
            }
            let origin = page_origin(updates[0].0);
            let area = ChunkBox::new(origin, origin + ChunkPos::splat(PAGE_SIDE));
            let mut page = OuterTree::new();
            each_set(&self.saved, area, |part, node| page.fill(part, Some(node)));
            updates.iter().for_each(|(pos, node)| page.set(*pos, Some(node)));

            let mut nodes = Vec::new();
            each_set(&page, area, |part, node| {
                let offset = |corner: ChunkPos| (corner - origin).to_array().map(|axis| axis as u8);
                let uniform = node.uniform().map(|(version, values)| (version, values.collect()));
                nodes.push(records::PageNode {
                    min: offset(part.min),
                    max: offset(part.max),
                    uniform,
                });
            });
            let origin = origin.to_array();
            batch.put(Key::page(info.number, origin), &records::Page { origin, nodes });
        }
    }
}

impl Node {
    fn uniform(&self) -> Option<(u64, impl Iterator<Item = u128>)> {
        let Self::Uniform(chunk) = self else { return None };
        Some((chunk.version, chunk.channels().iter().filter_map(Channel::as_uniform)))
    }
}

impl PartialEq for Node {
    fn eq(&self, other: &Self) -> bool {
        match (self.uniform(), other.uniform()) {
            (Some(a), Some(b)) => a.0 == b.0 && a.1.eq(b.1),
            (a, b) => a.is_none() && b.is_none(),
        }
    }
}

impl Eq for Node {}

fn page_origin(pos: ChunkPos) -> ChunkPos {
    pos.map(|axis| axis & !(PAGE_SIDE - 1))
}

/// Calls `visit` with each part of `area` that has a value.
fn each_set<'a, T: Clone + Eq>(
    tree: &'a OuterTree<T>,
    area: ChunkBox,
    mut visit: impl FnMut(ChunkBox, &'a T),
) {
    let ControlFlow::<Infallible>::Continue(()) = tree.visit(area, |part, value| {
        value.into_iter().for_each(|value| visit(part, value));
        ControlFlow::Continue(())
    });
}
