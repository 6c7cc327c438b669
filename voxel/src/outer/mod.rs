//! The sparse octree over chunk coordinates.
//!
//! Equal siblings collapse, and a node may sit any number of levels below its parent: the space
//! that it skips holds one value, `around`. So a lone chunk costs two nodes however far out it is.

mod cube;

use alloc::vec::Vec;
use core::mem;
use core::ops::ControlFlow;

use crate::memory::Memory;
use crate::{ChunkBox, ChunkPos};
use cube::{Cube, Span, key};

/// A map from every [`ChunkPos`] to an optional value, in which equal regions cost next to nothing.
///
/// ```
/// use voxhold_voxel::{ChunkBox, ChunkPos, OuterTree};
///
/// let mut tree = OuterTree::new();
/// tree.fill(ChunkBox::new(ChunkPos::splat(0), ChunkPos::splat(1 << 40)), Some("sky"));
/// tree.set(ChunkPos::new(7, 7, 7), Some("cloud"));
/// assert_eq!(tree.get(ChunkPos::new(7, 8, 7)), Some(&"sky"));
/// assert_eq!(tree.get(ChunkPos::splat(-1)), None);
/// ```
#[derive(Clone, Debug)]
pub struct OuterTree<T, S = Vec<Node<T>>> {
    root: Slot<T>,
    nodes: S,
    /// Unused nodes, chained through their first child.
    free: Option<u32>,
    used: usize,
    /// How many nodes have ever been in use at once. The rest of `nodes` is untouched.
    peak: usize,
}

/// One node of an [`OuterTree`].
#[derive(Clone, Debug)]
pub struct Node<T> {
    cube: Cube,
    around: Option<T>,
    children: [Slot<T>; 8],
}

impl<T: Clone + Eq> OuterTree<T> {
    /// A tree with nothing set.
    pub const fn new() -> Self {
        Self { root: Slot::Leaf(None), nodes: Vec::new(), free: None, used: 0, peak: 0 }
    }

    /// Bytes held on the heap, not counting what the values point to.
    pub fn heap_bytes(&self) -> usize {
        self.nodes.capacity() * size_of::<Node<T>>()
    }
}

impl<T: Clone + Eq, S: Memory<Node<T>>> OuterTree<T, S> {
    /// The value at `chunk`.
    #[inline]
    pub fn get(&self, chunk: ChunkPos) -> Option<&T> {
        let (key, mut slot) = (key(chunk), &self.root);
        loop {
            let node = match slot {
                Slot::Leaf(value) => return value.as_ref(),
                Slot::Node(index) => self.node(*index),
            };
            if !node.cube.contains(key) {
                return node.around.as_ref();
            }
            slot = &node.children[node.cube.octant(key)];
        }
    }

    /// Sets or clears one chunk.
    pub fn set(&mut self, chunk: ChunkPos, value: Option<T>) {
        self.fill(ChunkBox::at(chunk), value);
    }

    /// Sets or clears a box of chunks.
    ///
    /// Time and memory follow the number of aligned cubes that make up the box: a handful if its
    /// corners are multiples of a large power of two, and about its surface if they are odd.
    pub fn fill(&mut self, area: ChunkBox, value: Option<T>) {
        if let Some(area) = Span::of(area) {
            let root = mem::take(&mut self.root);
            self.root = self.filled(root, Cube::ALL, area, &value);
        }
    }

    /// Calls `visit` with disjoint boxes that tile `area`, and the value of each, until it breaks.
    ///
    /// The order depends only on the tree, and the time on the nodes met, not on the volume.
    pub fn visit<'a, B>(
        &'a self,
        area: ChunkBox,
        mut visit: impl FnMut(ChunkBox, Option<&'a T>) -> ControlFlow<B>,
    ) -> ControlFlow<B> {
        Span::of(area)
            .map_or(ControlFlow::Continue(()), |area| self.visit_slot(&self.root, area, &mut visit))
    }

    /// How many nodes are in use.
    pub fn nodes(&self) -> usize {
        self.used
    }

    /// An empty tree whose nodes go in `nodes`.
    pub(crate) fn in_memory(mut nodes: S) -> Self {
        nodes.as_mut().fill_with(Node::default);
        Self { root: Slot::Leaf(None), nodes, free: None, used: 0, peak: 0 }
    }

    /// How many more nodes there can be. A fill must not need more.
    pub(crate) fn room(&self) -> usize {
        self.nodes.limit() - self.used
    }

    /// The most nodes that a fill of `area` can touch or add.
    pub(crate) fn fill_cost(&self, area: ChunkBox) -> usize {
        // Above the cube around the area, at most one node is added, where the path forks.
        let cost = Span::of(area).map_or(0, |area| area.straddlers().saturating_add(1));
        cost.try_into().unwrap_or(usize::MAX)
    }

    /// Whether these fills would fit, found by trying them on a copy on the heap.
    pub(crate) fn has_room_for(&self, fills: &[(ChunkBox, Option<T>)]) -> bool {
        let (root, nodes) = (self.root.clone(), self.nodes.as_ref()[..self.peak].to_vec());
        let mut copy = OuterTree { root, nodes, free: self.free, used: self.used, peak: self.peak };
        fills.iter().for_each(|(area, value)| copy.fill(*area, value.clone()));
        copy.peak <= self.nodes.limit()
    }

    /// Calls `paint` with aligned cubes cut to `area`, which give the tree if painted in order.
    /// Where [`visit`](Self::visit) would cut a vast region around a hole, this keeps it whole.
    pub(crate) fn layers(&self, area: ChunkBox, mut paint: impl FnMut(ChunkBox, Option<&T>)) {
        let mut waiting = Vec::from_iter(Span::of(area).map(|area| (&self.root, Cube::ALL, area)));
        while let Some((slot, cube, area)) = waiting.pop() {
            match slot {
                Slot::Leaf(value) => paint(area.chunks(), value.as_ref()),
                Slot::Node(index) => {
                    let node = self.node(*index);
                    if node.cube != cube {
                        paint(area.chunks(), node.around.as_ref());
                    }
                    let parts =
                        area.within(node.cube).into_iter().flat_map(|part| part.split(node.cube));
                    waiting.extend(parts.map(|(at, cube, part)| (&node.children[at], cube, part)));
                }
            }
        }
    }

    /// Visits `area`, which lies inside the slot's cube.
    fn visit_slot<'a, B>(
        &'a self,
        slot: &'a Slot<T>,
        area: Span,
        visit: &mut impl FnMut(ChunkBox, Option<&'a T>) -> ControlFlow<B>,
    ) -> ControlFlow<B> {
        let node = match slot {
            Slot::Leaf(value) => return visit(area.chunks(), value.as_ref()),
            Slot::Node(index) => self.node(*index),
        };
        let Some(inside) = area.within(node.cube) else {
            return visit(area.chunks(), node.around.as_ref());
        };
        if inside != area {
            let mut skipped = area.chunks().around(inside.chunks());
            skipped.try_for_each(|slab| visit(slab, node.around.as_ref()))?;
        }
        for (octant, _, part) in inside.split(node.cube) {
            self.visit_slot(&node.children[octant], part, visit)?;
        }
        ControlFlow::Continue(())
    }

    /// What `slot`, which stands for `cube`, becomes once `area` inside it holds `value`.
    fn filled(&mut self, slot: Slot<T>, cube: Cube, area: Span, value: &Option<T>) -> Slot<T> {
        if area == cube.span() {
            self.release(slot);
            return Slot::Leaf(value.clone());
        }
        let index = match slot {
            Slot::Leaf(old) if old == *value => return Slot::Leaf(old),
            Slot::Leaf(old) => self.allocate(Cube::around(area, 1), old),
            Slot::Node(index) => self.widened(index, area),
        };
        for (octant, child_cube, part) in area.split(self.node(index).cube) {
            let child = mem::take(&mut self.node_mut(index).children[octant]);
            self.node_mut(index).children[octant] = self.filled(child, child_cube, part, value);
        }
        self.tidied(index, cube)
    }

    /// The node itself if it holds `area`, or else a new parent that holds both.
    fn widened(&mut self, index: u32, area: Span) -> u32 {
        let inner = self.node(index).cube;
        let outer = Cube::around(area.hull(inner.span()), inner.mask);
        if outer == inner {
            return index;
        }
        let parent = self.allocate(outer, self.node(index).around.clone());
        if outer.mask >> 1 == inner.mask {
            self.node_mut(index).around = None;
        }
        self.node_mut(parent).children[outer.octant(inner.first)] = Slot::Node(index);
        parent
    }

    /// The slot for `cube` that says what the node says in the fewest nodes.
    fn tidied(&mut self, index: u32, cube: Cube) -> Slot<T> {
        let node = self.node_mut(index);
        let whole = node.cube == cube;
        if whole {
            node.around = None;
        }
        let odd = node.children.iter().position(|child| matches!(child, Slot::Node(_)));
        let mut others = (0..8).filter(|&at| Some(at) != odd).map(|at| &node.children[at]);
        let Some(first @ Slot::Leaf(value)) = others.next() else { return Slot::Node(index) };
        if !others.all(|child| child == first) {
            return Slot::Node(index);
        }
        let value = value.clone();
        let blends = whole || value == node.around;
        match odd.map(|odd| node.children[odd].clone()) {
            None if blends => {
                self.release(Slot::Node(index));
                Slot::Leaf(value)
            }
            None => {
                // Now a leaf, which only a node one level up can hold.
                let (corner, parent) = (node.cube.first, node.cube.mask << 1 | 1);
                *node = Node::new(Cube::around(node.cube.span(), parent), node.around.take());
                node.children[node.cube.octant(corner)] = Slot::Leaf(value);
                node.around.take_if(|_| node.cube == cube);
                Slot::Node(index)
            }
            Some(Slot::Node(child)) if blends => {
                let half = node.cube.mask >> 1;
                let only = self.node_mut(child);
                if only.cube.mask != half && only.around != value {
                    return Slot::Node(index);
                }
                only.around = value;
                self.recycle(index);
                Slot::Node(child)
            }
            Some(_) => Slot::Node(index),
        }
    }

    fn allocate(&mut self, cube: Cube, value: Option<T>) -> u32 {
        let index = self.free.unwrap_or_else(|| {
            self.peak += 1;
            self.nodes.grow_to(self.peak);
            self.peak as u32 - 1
        });
        let unused = mem::replace(self.node_mut(index), Node::new(cube, value));
        self.free = match unused.children[0] {
            Slot::Node(next) => Some(next),
            Slot::Leaf(_) => None,
        };
        self.used += 1;
        index
    }

    /// Frees everything under `slot`.
    fn release(&mut self, slot: Slot<T>) {
        if let Slot::Node(index) = slot {
            for octant in 0..8 {
                let child = mem::take(&mut self.node_mut(index).children[octant]);
                self.release(child);
            }
            self.recycle(index);
        }
    }

    /// Frees one node, and drops its values.
    fn recycle(&mut self, index: u32) {
        let next = self.free.replace(index);
        let node = self.node_mut(index);
        *node = Node::default();
        node.children[0] = next.map_or(Slot::Leaf(None), Slot::Node);
        self.used -= 1;
    }

    #[inline]
    fn node(&self, index: u32) -> &Node<T> {
        &self.nodes.as_ref()[index as usize]
    }

    #[inline]
    fn node_mut(&mut self, index: u32) -> &mut Node<T> {
        &mut self.nodes.as_mut()[index as usize]
    }
}

impl<T: Clone + Eq> Default for OuterTree<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T> Node<T> {
    pub(crate) const UNUSED: Self =
        Self { cube: Cube::ALL, around: None, children: [const { Slot::Leaf(None) }; 8] };

    fn new(cube: Cube, value: Option<T>) -> Self
    where
        T: Clone,
    {
        Self { cube, children: core::array::from_fn(|_| Slot::Leaf(value.clone())), around: value }
    }
}

impl<T> Default for Node<T> {
    fn default() -> Self {
        Self::UNUSED
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Slot<T> {
    Leaf(Option<T>),
    Node(u32),
}

impl<T> Default for Slot<T> {
    fn default() -> Self {
        Self::Leaf(None)
    }
}
