//! The colours and classes of the materials in use, in a table of fixed size.
//!
//! The server defines materials ahead of every use, so a full table drops those that no held chunk
//! has. It spares the last two bursts of definitions, whose chunks may still be on their way.

use voxhold_voxel::codec::Palette;
use voxhold_voxel::{AIR, Class, Effect, MaterialId, Value};

use super::records::Records;

/// An id, red, green, blue, and a byte with the class in its low two bits and the life above.
pub const ENTRY_BYTES: usize = 8;
const STATE: usize = 7;
const CLASS_MASK: u8 = 3;
/// One burst of life.
const BURST: u8 = 4;

/// How a material looks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Look {
    /// Red, green and blue, in sRGB.
    pub color: [u8; 3],
    /// How it meets light and bodies.
    pub class: Class,
}

pub struct Looks {
    /// The first `count` are in use, in order of id.
    entries: &'static mut [[u8; ENTRY_BYTES]],
    count: usize,
    /// Whether the next definition starts a burst.
    settled: bool,
    /// Whether this burst has already dropped all that it can.
    swept: bool,
}

impl Looks {
    pub fn new(bytes: &'static mut [u8]) -> Self {
        Self { entries: bytes.as_chunks_mut().0, count: 0, settled: false, swept: false }
    }

    pub fn clear(&mut self) {
        self.count = 0;
    }

    pub fn get(&self, id: MaterialId) -> Option<Look> {
        if id == AIR {
            return Some(Look { color: [0; 3], class: Class::Air });
        }
        let [.., red, green, blue, state] = self.entries[self.search(id).ok()?];
        Some(Look { color: [red, green, blue], class: Class::from_code(state & CLASS_MASK)? })
    }

    /// Notes that voxels have arrived, which ends a burst.
    pub fn handle_use(&mut self) {
        self.settled = true;
    }

    pub fn define(&mut self, id: MaterialId, Look { color, class }: Look, records: &Records) {
        if core::mem::take(&mut self.settled) {
            self.swept = false;
            let alive = self.entries.iter_mut().take(self.count).filter(|it| it[STATE] >= BURST);
            alive.for_each(|entry| entry[STATE] -= BURST);
        }
        if self.count == self.entries.len() && !core::mem::replace(&mut self.swept, true) {
            self.sweep(records);
        }
        let place = match self.search(id) {
            Ok(place) => place,
            Err(_) if self.count == self.entries.len() => return,
            Err(place) => {
                self.entries.copy_within(place..self.count, place + 1);
                self.count += 1;
                place
            }
        };
        let ([a, b, c, d], [red, green, blue]) = (id.to_le_bytes(), color);
        self.entries[place] = [a, b, c, d, red, green, blue, class as u8 + 2 * BURST];
    }

    fn sweep(&mut self, records: &Records) {
        for record in records.iter() {
            Palette::of(record.blocks()).into_iter().flatten().for_each(|id| self.spare(id));
            for effect in record.snapshot().map(|it| it.effects).unwrap_or_default().iter() {
                if let Effect::Set { value, .. } | Effect::Fill { value, .. } = effect {
                    self.spare(value);
                }
            }
        }
        for place in 0..core::mem::take(&mut self.count) {
            self.entries[self.count] = self.entries[place];
            self.count += usize::from(self.entries[place][STATE] >= BURST);
        }
    }

    fn spare(&mut self, id: Value) {
        if let Ok(place) = self.search(id as MaterialId) {
            let state = &mut self.entries[place][STATE];
            *state = (*state).max(*state & CLASS_MASK | BURST);
        }
    }

    fn search(&self, id: MaterialId) -> Result<usize, usize> {
        let key = |&[a, b, c, d, ..]: &[u8; ENTRY_BYTES]| MaterialId::from_le_bytes([a, b, c, d]);
        self.entries[..self.count].binary_search_by_key(&id, key)
    }
}
