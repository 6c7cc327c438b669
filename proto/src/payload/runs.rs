//! Runs: many cells of channel 0 that take one value, as the gaps between them in rising order.
//!
//! A run stands among effects, and reads as that many sets.

use alloc::vec::Vec;

use voxhold_voxel::{CHUNK_CELLS, Cell, Effect, Value, varint};

/// The word that opens a run. No effect starts with it.
const RUN: [u8; 2] = 0x8300_u16.to_le_bytes();
/// Fewer sets than this rarely gain enough to be worth sorting.
const FEWEST_SETS: usize = 16;

/// What is left of one run.
#[derive(Clone, Default)]
pub(super) struct Run<'a> {
    value: Value,
    gaps: &'a [u8],
    /// The index just after the last cell.
    next: usize,
}

impl<'a> Run<'a> {
    /// Takes the next effect from this run or else from `input`, unless it is missing or malformed.
    #[inline]
    pub fn read(&mut self, input: &mut &'a [u8]) -> Option<Effect<'a>> {
        if self.is_over() {
            let Some(rest) = input.strip_prefix(&RUN) else { return Effect::read(input) };
            *input = rest;
            *self = Self { value: varint::read(input)?, gaps: varint::read_bytes(input)?, next: 0 };
        }
        let index = self.next + usize::from(varint::read::<u16>(&mut self.gaps)?);
        self.next = index + 1;
        let set = Effect::Set { channel: 0, cell: Cell::from_index(index), value: self.value };
        (index < CHUNK_CELLS).then_some(set)
    }

    pub fn is_over(&self) -> bool {
        self.gaps.is_empty()
    }
}

/// The effects as runs, if they are many sets on channel 0 whose order doesn't matter.
pub(super) fn write<'a>(effects: impl Iterator<Item = Effect<'a>> + Clone) -> Option<Vec<u8>> {
    let set = |effect| match effect {
        Effect::Set { channel: 0, cell, value } => Some((value, cell.index())),
        _ => None,
    };
    effects.clone().nth(FEWEST_SETS - 1)?;
    let mut sets: Vec<_> = effects.map(set).collect::<Option<_>>()?;
    sets.sort_unstable_by_key(|&(_, index)| index);
    if sets.windows(2).any(|pair| pair[0].1 == pair[1].1) {
        return None;
    }
    sets.sort_unstable();
    let (mut out, mut gaps) = (Vec::new(), Vec::new());
    for run in sets.chunk_by(|a, b| a.0 == b.0) {
        let mut next = 0;
        gaps.clear();
        for &(_, index) in run {
            varint::write(&mut gaps, (index - core::mem::replace(&mut next, index + 1)) as u64);
        }
        out.extend_from_slice(&RUN);
        varint::write(&mut out, run[0].0);
        varint::write_bytes(&mut out, &gaps);
    }
    Some(out)
}
