//! One channel of a chunk: a shared base, in whichever forms were asked for, and a few pending edits.
//!
//! A clone shares the base, and a shared base never changes, so derived forms never go stale.

mod walk;

use alloc::borrow::Cow;
use alloc::boxed::Box;
use alloc::sync::Arc;
use alloc::vec::Vec;

use once_cell::race::OnceBox;

use crate::codec::{self, DecodeError};
use crate::{Cell, CellBox, Dense, Octree, Value, Width};

/// Past this many pending edits, copying them for each version costs more than one dense copy.
const MAX_PENDING: usize = 128;

/// The voxels of one channel. Cheap to clone.
#[derive(Clone, Debug)]
pub struct Channel {
    base: Base,
    /// Sorted by cell. Values are bytes so that an entry isn't padded to a `u128`'s alignment.
    pending: Vec<(Cell, [u8; 16])>,
}

/// A way of holding a channel's base.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// Compressed, for disk and viewers.
    Packet,
    /// Unpacked, for edits.
    Dense,
    /// A contiguous octree, for queries.
    Octree,
}

#[derive(Clone, Debug)]
enum Base {
    Uniform(Value),
    Mixed(Arc<Forms>),
}

/// The same voxels in each form. The packet or the dense form is present.
#[derive(Debug, Default)]
struct Forms {
    packet: OnceBox<Box<[u8]>>,
    dense: OnceBox<Dense>,
    octree: OnceBox<Octree>,
}

impl Channel {
    /// A channel with `value` everywhere. Allocates nothing.
    pub const fn uniform(value: Value) -> Self {
        Self { base: Base::Uniform(value), pending: Vec::new() }
    }

    /// A channel with these voxels.
    pub fn from_dense(dense: Dense) -> Self {
        dense.as_uniform().map_or_else(
            || Self::mixed(Forms { dense: OnceBox::with_value(dense.into()), ..Forms::default() }),
            Self::uniform,
        )
    }

    /// A channel that decodes `packet` when first read, and only then finds out if it is damaged.
    pub fn from_packet(packet: impl Into<Box<[u8]>>) -> Self {
        let packet = packet.into();
        codec::uniform(&packet).map_or_else(
            || {
                Self::mixed(Forms {
                    packet: OnceBox::with_value(packet.into()),
                    ..Forms::default()
                })
            },
            Self::uniform,
        )
    }

    /// The value everywhere, if that is known without looking at the voxels.
    #[inline]
    pub fn as_uniform(&self) -> Option<Value> {
        match self.base {
            Base::Uniform(value) if self.pending.is_empty() => Some(value),
            _ => None,
        }
    }

    /// The value at `cell`.
    #[inline]
    pub fn get(&self, cell: Cell) -> Result<Value, DecodeError> {
        match (self.pending_slot(cell), &self.base) {
            (Ok(slot), _) => Ok(Value::from_le_bytes(self.pending[slot].1)),
            (_, Base::Uniform(value)) => Ok(*value),
            (_, Base::Mixed(forms)) => forms.get(cell),
        }
    }

    /// Writes one cell: as a pending edit while there are few, and then into a dense base of its own.
    #[inline]
    pub fn set(&mut self, cell: Cell, value: Value) -> Result<(), DecodeError> {
        match self.pending_slot(cell) {
            Ok(slot) => self.pending[slot].1 = value.to_le_bytes(),
            Err(slot) if self.pending.len() < MAX_PENDING => {
                self.pending.insert(slot, (cell, value.to_le_bytes()));
            }
            Err(_) => self.rewrite(|dense| dense.set(cell, value))?,
        }
        Ok(())
    }

    /// Writes a box of cells.
    pub fn fill(&mut self, area: CellBox, value: Value) -> Result<(), DecodeError> {
        if area == CellBox::ALL {
            *self = Self::uniform(value);
        } else if self.pending.len() + area.volume() <= MAX_PENDING {
            let mut cells = Vec::with_capacity(area.volume());
            area.for_each_span(|span| cells.extend(span.map(Cell::from_index)));
            cells.into_iter().try_for_each(|cell| self.set(cell, value))?;
        } else {
            self.rewrite(|dense| dense.fill(area, value))?;
        }
        Ok(())
    }

    /// How many cells of `area` hold something other than `value`.
    pub fn count_other(&self, area: CellBox, value: Value) -> Result<usize, DecodeError> {
        let base = Self { base: self.base.clone(), pending: Vec::new() };
        let mut count = match &self.base {
            Base::Uniform(base) => usize::from(*base != value) * area.volume(),
            Base::Mixed(forms) if forms.lacks(value)? => area.volume(),
            Base::Mixed(forms) => area.volume() - forms.dense()?.count_equal(area, value),
        };
        for (cell, pending) in self.pending().filter(|(cell, _)| area.contains(*cell)) {
            count += usize::from(pending != value);
            count -= usize::from(base.get(cell)? != value);
        }
        Ok(count)
    }

    /// A copy of the voxels, pending edits included. Leaves no derived form behind.
    pub fn to_dense(&self) -> Result<Dense, DecodeError> {
        let mut dense = match &self.base {
            Base::Uniform(value) => Dense::uniform(*value),
            Base::Mixed(forms) => forms.unpacked()?.into_owned(),
        };
        self.pending().for_each(|(cell, value)| dense.set(cell, value));
        Ok(dense)
    }

    /// The base, compressed: encoded once, on first use. [`Channel::pending`] goes on top of it.
    pub fn packet(&self) -> Cow<'_, [u8]> {
        match &self.base {
            Base::Uniform(value) => codec::encode_uniform(*value).into(),
            Base::Mixed(forms) => forms.packet().into(),
        }
    }

    /// The base as an octree of the narrowest width that holds it: built once, on first use.
    /// [`Channel::pending`] goes on top of it.
    pub fn octree(&self) -> Result<Cow<'_, Octree>, DecodeError> {
        Ok(match &self.base {
            Base::Uniform(value) => Cow::Owned(narrowest_octree(&Dense::uniform(*value))),
            Base::Mixed(forms) => Cow::Borrowed(forms.octree()?),
        })
    }

    /// The edits that the base doesn't have, in cell order.
    pub fn pending(&self) -> impl ExactSizeIterator<Item = (Cell, Value)> + Clone {
        self.pending.iter().map(|&(cell, value)| (cell, Value::from_le_bytes(value)))
    }

    /// Every value that a cell holds, and perhaps others, found without decoding the voxels.
    pub fn values(&self) -> Result<Vec<Value>, DecodeError> {
        let mut values = match &self.base {
            Base::Uniform(value) => alloc::vec![*value],
            Base::Mixed(forms) => match forms.dense.get() {
                Some(dense) => dense.palette().to_vec(),
                None => codec::palette(forms.packet())?,
            },
        };
        values.extend(self.pending().map(|(_, value)| value));
        Ok(values)
    }

    /// Whether using `form` costs no encoding or decoding.
    #[inline]
    pub fn has(&self, form: Form) -> bool {
        match (&self.base, form) {
            (Base::Uniform(_), _) => true,
            (Base::Mixed(forms), Form::Packet) => forms.packet.get().is_some(),
            (Base::Mixed(forms), Form::Dense) => forms.dense.get().is_some(),
            (Base::Mixed(forms), Form::Octree) => forms.octree.get().is_some(),
        }
    }

    /// Derives `form` now, for this channel and all that share its base.
    pub fn prepare(&self, form: Form) -> Result<(), DecodeError> {
        match (&self.base, form) {
            (Base::Uniform(_), _) => {}
            (Base::Mixed(forms), Form::Packet) => _ = forms.packet(),
            (Base::Mixed(forms), Form::Dense) => _ = forms.dense()?,
            (Base::Mixed(forms), Form::Octree) => _ = forms.octree()?,
        }
        Ok(())
    }

    /// Whether the two differ by their pending edits at most.
    pub fn shares_base(&self, other: &Self) -> bool {
        match (&self.base, &other.base) {
            (Base::Uniform(a), Base::Uniform(b)) => a == b,
            (Base::Mixed(a), Base::Mixed(b)) => Arc::ptr_eq(a, b),
            _ => false,
        }
    }

    /// The same voxels as a packet and pending edits alone, without the derived forms.
    pub fn shrunk(&self) -> Self {
        Self { pending: self.pending.clone(), ..Self::from_packet(self.packet()) }
    }

    /// The same voxels as one packet, with nothing pending.
    pub fn folded(&self) -> Result<Self, DecodeError> {
        if self.pending.is_empty() {
            return Ok(self.shrunk());
        }
        Ok(Self::from_packet(codec::encode(&self.to_dense()?)))
    }

    /// Bytes held on the heap, a shared base included.
    pub fn heap_bytes(&self) -> usize {
        let pending = self.pending.capacity() * size_of::<(Cell, [u8; 16])>();
        let Base::Mixed(forms) = &self.base else { return pending };
        let packet = forms.packet.get().map_or(0, |packet| size_of_val(packet) + packet.len());
        let dense = forms.dense.get().map_or(0, |dense| size_of_val(dense) + dense.heap_bytes());
        let octree = forms.octree.get().map_or(0, |tree| size_of_val(tree) + tree.as_bytes().len());
        pending + size_of::<Forms>() + packet + dense + octree
    }

    fn mixed(forms: Forms) -> Self {
        Self { base: Base::Mixed(Arc::new(forms)), pending: Vec::new() }
    }

    #[inline]
    fn pending_slot(&self, cell: Cell) -> Result<usize, usize> {
        self.pending.binary_search_by_key(&cell, |&(cell, _)| cell)
    }

    /// Promotes the channel to a dense base of its own, changed by `change`.
    fn rewrite(&mut self, change: impl FnOnce(&mut Dense)) -> Result<(), DecodeError> {
        let mut dense = self.to_dense()?;
        change(&mut dense);
        *self = Self::from_dense(dense);
        Ok(())
    }
}

/// Hashes the packet and the pending edits, so the same voxels held another way hash differently.
impl core::hash::Hash for Channel {
    fn hash<H: core::hash::Hasher>(&self, state: &mut H) {
        (self.packet(), &self.pending).hash(state);
    }
}

impl Forms {
    fn packet(&self) -> &[u8] {
        self.packet.get_or_init(|| {
            let dense = self.dense.get().expect("a base without a packet is dense");
            Box::new(codec::encode(dense).into())
        })
    }

    #[inline]
    fn dense(&self) -> Result<&Dense, DecodeError> {
        self.dense.get_or_try_init(|| Ok(Box::new(self.unpacked()?.into_owned())))
    }

    #[inline]
    fn octree(&self) -> Result<&Octree, DecodeError> {
        self.octree.get_or_try_init(|| Ok(Box::new(narrowest_octree(&*self.unpacked()?))))
    }

    /// The dense voxels from the cheapest form at hand, without keeping them.
    fn unpacked(&self) -> Result<Cow<'_, Dense>, DecodeError> {
        Ok(match (self.dense.get(), self.octree.get()) {
            (Some(dense), _) => Cow::Borrowed(dense),
            (None, Some(octree)) => Cow::Owned(octree.to_dense()),
            (None, None) => Cow::Owned(codec::decode(self.packet())?),
        })
    }

    #[inline]
    fn get(&self, cell: Cell) -> Result<Value, DecodeError> {
        Ok(match (self.dense.get(), self.octree.get()) {
            (None, Some(octree)) => octree.get(cell.to_array()).unwrap_or_default(),
            _ => self.dense()?.get(cell),
        })
    }

    /// Whether the palette alone shows that no cell holds `value`.
    fn lacks(&self, value: Value) -> Result<bool, DecodeError> {
        Ok(match self.dense.get() {
            Some(dense) => !dense.palette().contains(&value),
            None => !codec::palette(self.packet())?.contains(&value),
        })
    }
}

fn narrowest_octree(dense: &Dense) -> Octree {
    let width = Width::of(dense.palette().iter().fold(0, |bits, value| bits | value));
    Octree::from_dense(dense, width).expect("the width holds every value")
}
