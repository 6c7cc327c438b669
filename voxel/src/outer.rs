//! The sparse octree over chunk coordinates.
//!
//! Equal siblings collapse, and a node may sit any number of levels below its parent: the space
//! that it skips holds one value, `around`. So a lone chunk costs two nodes however far out it is.

use alloc::vec::Vec;
use core::marker::PhantomData;
use core::mem;
use core::ops::ControlFlow;

use crate::{ChunkBox, ChunkPos};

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
pub struct OuterTree<T, S = Vec<OuterNode<T>>> {
    root: Slot<T>,
    nodes: S,
    /// Unused nodes, chained through their first child.
    free: Option<u32>,
    used: usize,
    values: PhantomData<T>,
}

/// One node of an [`OuterTree`]. Public only so that a caller can supply the memory.
#[derive(Clone, Debug)]
pub struct OuterNode<T> {
    cube: Cube,
    around: Option<T>,
    children: [Slot<T>; 8],
}

/// Where an [`OuterTree`] keeps its nodes.
pub trait OuterNodes<T>: AsRef<[OuterNode<T>]> + AsMut<[OuterNode<T>]> {
    /// Adds a node at the end.
    fn grow(&mut self);
}

impl<T: Clone + Eq> OuterTree<T> {
    /// A tree with nothing set.
    pub const fn new() -> Self {
        Self { root: Slot::Leaf(None), nodes: Vec::new(), free: None, used: 0, values: PhantomData }
    }

    /// Bytes held on the heap, not counting what the values point to.
    pub fn heap_bytes(&self) -> usize {
        self.nodes.capacity() * size_of::<OuterNode<T>>()
    }
}

impl<T: Clone + Eq, S: OuterNodes<T>> OuterTree<T, S> {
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
                *node = OuterNode::new(Cube::around(node.cube.span(), parent), node.around.take());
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
            self.nodes.grow();
            (self.nodes.as_ref().len() - 1) as u32
        });
        let unused = mem::replace(self.node_mut(index), OuterNode::new(cube, value));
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
        *node = OuterNode::default();
        node.children[0] = next.map_or(Slot::Leaf(None), Slot::Node);
        self.used -= 1;
    }

    #[inline]
    fn node(&self, index: u32) -> &OuterNode<T> {
        &self.nodes.as_ref()[index as usize]
    }

    #[inline]
    fn node_mut(&mut self, index: u32) -> &mut OuterNode<T> {
        &mut self.nodes.as_mut()[index as usize]
    }
}

impl<T: Clone + Eq> Default for OuterTree<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T: Clone> OuterNode<T> {
    fn new(cube: Cube, value: Option<T>) -> Self {
        Self { cube, children: core::array::from_fn(|_| Slot::Leaf(value.clone())), around: value }
    }
}

impl<T> Default for OuterNode<T> {
    fn default() -> Self {
        Self { cube: Cube::ALL, around: None, children: Default::default() }
    }
}

impl<T> OuterNodes<T> for Vec<OuterNode<T>> {
    fn grow(&mut self) {
        self.push(OuterNode::default());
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

/// A position with its sign bits flipped, so that unsigned order is the signed order.
type Key = [u64; 3];

#[inline]
fn key(chunk: ChunkPos) -> Key {
    chunk.to_array().map(|axis| (axis ^ i64::MIN) as u64)
}

/// An aligned cube. Its side is `mask + 1`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Cube {
    first: Key,
    mask: u64,
}

impl Cube {
    const ALL: Self = Self { first: [0; 3], mask: u64::MAX };

    /// The smallest cube around `span` whose mask is at least `least`, which isn't zero.
    fn around(span: Span, least: u64) -> Self {
        let differing = (0..3).fold(least, |bits, axis| bits | span.first[axis] ^ span.last[axis]);
        let mask = u64::MAX >> differing.leading_zeros();
        Self { first: span.first.map(|axis| axis & !mask), mask }
    }

    #[inline]
    fn contains(self, key: Key) -> bool {
        (0..3).fold(0, |bits, axis| bits | key[axis] ^ self.first[axis]) <= self.mask
    }

    #[inline]
    fn octant(self, key: Key) -> usize {
        let upper = |axis: usize| usize::from(key[axis] & self.mask > self.mask >> 1);
        upper(0) | upper(1) << 1 | upper(2) << 2
    }

    fn child(self, octant: usize) -> Self {
        let mask = self.mask >> 1;
        let corner = |axis: usize| self.first[axis] + (octant >> axis & 1) as u64 * (mask + 1);
        Self { first: core::array::from_fn(corner), mask }
    }

    fn span(self) -> Span {
        Span { first: self.first, last: self.first.map(|axis| axis | self.mask) }
    }
}

/// A box of keys with both corners included, so that it can reach the last key.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Span {
    first: Key,
    last: Key,
}

impl Span {
    fn of(area: ChunkBox) -> Option<Self> {
        let last = key(area.max - ChunkPos::splat(1));
        (!area.is_empty()).then_some(Self { first: key(area.min), last })
    }

    fn chunks(self) -> ChunkBox {
        let chunk = |key: Key| ChunkPos::from(key.map(|axis| axis as i64 ^ i64::MIN));
        ChunkBox::new(chunk(self.first), chunk(self.last) + ChunkPos::splat(1))
    }

    fn hull(self, other: Self) -> Self {
        Self {
            first: core::array::from_fn(|axis| self.first[axis].min(other.first[axis])),
            last: core::array::from_fn(|axis| self.last[axis].max(other.last[axis])),
        }
    }

    fn within(self, cube: Cube) -> Option<Self> {
        let both = Self {
            first: core::array::from_fn(|axis| self.first[axis].max(cube.first[axis])),
            last: core::array::from_fn(|axis| self.last[axis].min(cube.first[axis] | cube.mask)),
        };
        (0..3).all(|axis| both.first[axis] <= both.last[axis]).then_some(both)
    }

    /// The octants of `cube` that this span, which is inside it, meets, with its part in each.
    fn split(self, cube: Cube) -> impl Iterator<Item = (usize, Cube, Self)> {
        let (low, high) = (cube.octant(self.first), cube.octant(self.last));
        (low..high + 1).filter(move |at| at & low == low && at | high == high).filter_map(
            move |octant| Some((octant, cube.child(octant), self.within(cube.child(octant))?)),
        )
    }
}
