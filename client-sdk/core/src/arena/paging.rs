//! Keeps copies of chunks outside RAM. They are only ever a cache: the server checks a copy's
//! version before it is used, and one that is lost or damaged is fetched again.

use alloc::boxed::Box;

use voxhold_voxel::{ChunkPos, codec};

use super::Arena;
use super::records::{Flag, Record};
use crate::{Session, WorldInfo};

/// The largest page, which is a sector of most flash chips.
pub const PAGE_BYTES: usize = 4096;
/// A page starts with its world's id and epoch.
const WORLD_BYTES: usize = 16;

/// Storage for pages of up to 4,096 bytes. It may lose any of them, but must not alter one.
///
/// `FlashPager`, behind the `flash` feature, is one for NOR flash.
pub trait Pager {
    /// Adds a page under a key that other pages may share.
    fn write(&mut self, key: u32, page: &[u8]);

    /// Reads into `buffer` and visits at least the pages with this key, or else all pages. Those
    /// with one key come oldest first.
    fn read(&mut self, key: Option<u32>, buffer: &mut [u8], visit: &mut dyn FnMut(&[u8]));

    /// Drops every page.
    fn erase(&mut self);
}

pub struct Paging {
    pager: Box<dyn Pager>,
    buffer: &'static mut [u8],
    world: [u8; WORLD_BYTES],
}

impl Session<Arena> {
    /// Pages out the held chunks that have no copy yet, so that they survive a reboot too. Chunks
    /// that leave the view are paged out without this.
    pub fn save(&mut self) {
        let Arena { records, paging: Some(paging), .. } = &mut self.replica else { return };
        records.iter().for_each(|record| paging.write(record));
        records.set_everywhere(Flag::Saved, true);
    }
}

impl Paging {
    pub fn new(pager: Box<dyn Pager>, buffer: &'static mut [u8]) -> Self {
        Self { pager, buffer, world: [0; WORLD_BYTES] }
    }

    pub fn enter(&mut self, world: &WorldInfo) {
        self.world = (u128::from(world.epoch) << 64 | u128::from(world.id)).to_le_bytes();
        // A world whose version fell was put back from a copy, and will use those versions again.
        let mut fell = false;
        self.read(None, &mut |record| fell |= record.version() > world.version);
        if fell {
            self.pager.erase();
        }
    }

    /// Writes a chunk, unless it has a copy, is reduced, or costs less to fetch than to name.
    pub fn write(&mut self, record: Record<'_>) {
        let blocks = record.blocks();
        let worthless = codec::is_reduced(blocks) || codec::uniform(blocks).is_some();
        if let Some(page) = self.buffer.get_mut(..WORLD_BYTES + record.bytes.len())
            && !(worthless || record.has(Flag::Saved))
        {
            page[..WORLD_BYTES].copy_from_slice(&self.world);
            page[WORLD_BYTES..].copy_from_slice(record.bytes);
            self.pager.write(key(record.pos()), page);
        }
    }

    /// Visits this world's copies: all of them, or at least those of one chunk.
    pub fn read(&mut self, pos: Option<ChunkPos>, visit: &mut dyn FnMut(Record<'_>)) {
        self.pager.read(pos.map(key), self.buffer, &mut |page| {
            if let Some(record) =
                page.strip_prefix(&self.world).and_then(|mut it| Record::take(&mut it))
            {
                visit(record);
            }
        });
    }
}

/// Neighbouring chunks get different keys modulo any small number, so a view spreads evenly.
fn key(pos: ChunkPos) -> u32 {
    let [x, y, z] = pos.to_array().map(|axis| axis as u32);
    x.wrapping_add(y.wrapping_mul(19)).wrapping_add(z.wrapping_mul(5))
}
