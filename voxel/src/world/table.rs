//! Finds a resident chunk by its position in one step, where the outer tree would take several.
//!
//! A hash table with linear probing, written here because it must also live in a caller's slice.

use alloc::vec::Vec;
use core::marker::PhantomData;

use crate::ChunkPos;
use crate::memory::Memory;

pub type Slot<C> = Option<(ChunkPos, C)>;

/// Powers of a root of `x⁴ = x + 1`, as fractions of 2⁶⁴. With these multipliers the chunks of any
/// box spread more evenly than random hashes would, and seldom collide.
const SPREAD: [u64; 3] = [0xd1b5_4a32_d192_ed03, 0xabc9_8388_fb8f_ac03, 0x8cb9_2ba7_2f3d_8dd7];

#[derive(Clone, Debug)]
pub struct Table<C, S> {
    slots: S,
    len: usize,
    chunks: PhantomData<C>,
}

impl<C, S: Memory<Slot<C>>> Table<C, S> {
    pub fn new(mut slots: S) -> Self {
        slots.as_mut().fill_with(|| None);
        Self { slots, len: 0, chunks: PhantomData }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn slots(&self) -> &[Slot<C>] {
        self.slots.as_ref()
    }

    pub fn is_full(&self) -> bool {
        self.len == self.slots.limit()
    }

    #[inline]
    pub fn get(&self, pos: ChunkPos) -> Option<&C> {
        self.slots()[self.probe(pos)?].as_ref().map(|(_, chunk)| chunk)
    }

    #[inline]
    pub fn get_mut(&mut self, pos: ChunkPos) -> Option<&mut C> {
        let slot = self.probe(pos)?;
        self.slots.as_mut()[slot].as_mut().map(|(_, chunk)| chunk)
    }

    /// Adds a chunk that isn't there to a table that isn't full.
    pub fn insert(&mut self, pos: ChunkPos, chunk: C) {
        let size = self.slots().len();
        if self.len >= size / 2 && size < self.slots.limit() {
            let old: Vec<_> = self.slots.as_mut().iter_mut().filter_map(Option::take).collect();
            self.slots.grow_to((2 * size).max(8));
            old.into_iter().for_each(|(pos, chunk)| self.place(pos, chunk));
        }
        self.place(pos, chunk);
        self.len += 1;
    }

    pub fn remove(&mut self, pos: ChunkPos) -> Option<C> {
        let mut slot = self.probe(pos)?;
        let (_, removed) = self.slots.as_mut()[slot].take()?;
        self.len -= 1;
        // The gap would hide each later chunk whose probe starts at or before it, so those move in.
        let (mut gap, size) = (slot, self.slots().len());
        loop {
            slot = self.after(slot);
            let Some((later, _)) = self.slots()[slot] else { break };
            let behind = |start: usize| (slot + size - start) % size;
            if behind(self.home(later)) >= behind(gap) {
                self.slots.as_mut().swap(gap, slot);
                gap = slot;
            }
        }
        Some(removed)
    }

    fn place(&mut self, pos: ChunkPos, chunk: C) {
        let slot = self.probe(pos).expect("the table has room");
        self.slots.as_mut()[slot] = Some((pos, chunk));
    }

    /// The slot that holds `pos`, or else the empty one that would.
    #[inline]
    fn probe(&self, pos: ChunkPos) -> Option<usize> {
        let (slots, mut slot) = (self.slots(), self.home(pos));
        for _ in 0..slots.len() {
            if slots[slot].as_ref().is_none_or(|(held, _)| *held == pos) {
                return Some(slot);
            }
            slot = self.after(slot);
        }
        None
    }

    #[inline]
    fn home(&self, pos: ChunkPos) -> usize {
        let axes = pos.to_array().into_iter().zip(SPREAD);
        let hash =
            axes.fold(0u64, |sum, (axis, by)| sum.wrapping_add(by.wrapping_mul(axis as u64)));
        (((hash >> 32) * self.slots().len() as u64) >> 32) as usize
    }

    #[inline]
    fn after(&self, slot: usize) -> usize {
        if slot + 1 == self.slots().len() { 0 } else { slot + 1 }
    }
}
