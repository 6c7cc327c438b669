//! A replica in one fixed buffer, for microcontrollers. Chunks stay compressed, and deltas are laid
//! over them as they are read.
//!
//! The server is told how much room there is, and never sends more. Only the overlay is the
//! client's to manage.

#[cfg(feature = "flash")]
mod flash;
mod looks;
mod paging;
mod queries;
mod records;
mod scan;

use alloc::boxed::Box;
use core::cell::RefCell;

use voxhold_proto::payload::Effects;
use voxhold_proto::payload::terrain::Snapshot;
use voxhold_proto::{ErrorCode, Refusal, limits};
use voxhold_voxel::{ChunkPos, Effect, Material, MaterialId, codec};

use crate::allowance::{Allowance, Events, Parts};
use crate::{Capabilities, Config, Rejected, Replica, Session, WorldInfo};
#[cfg(feature = "flash")]
pub use flash::FlashPager;
pub use looks::Look;
use looks::Looks;
pub use paging::Pager;
use paging::Paging;
pub use queries::{BlockMesher, UNKNOWN};
use records::{Flag, Record, Records};
use scan::Decoder;
pub use scan::{ArenaError, Part, Strip};

/// Chunks and the looks of their materials, in the buffer given to [`Session::in_arena`].
pub struct Arena {
    records: Records,
    looks: Looks,
    overlay_bytes: usize,
    decoder: RefCell<Decoder>,
    paging: Option<Paging>,
}

/// How an arena's buffer is shared out. What these leave over holds chunks.
pub struct ArenaOptions {
    /// The largest chunk to take as it is, up to 60,000 bytes. A larger one arrives reduced. This
    /// much is set aside for joining a snapshot's parts. 5,120 by default.
    pub chunk_bytes: usize,
    /// Room for the deltas on all chunks, at about 3 bytes a voxel, up to 16,000 bytes. From half
    /// full, the most edited chunks are fetched afresh. 2,048 by default.
    pub overlay_bytes: usize,
    /// How many materials the held chunks may use between them, at 8 bytes each. 384 by default.
    pub materials: usize,
    /// The most bits of a palette index: 2, 3, 4 or 8, which is the default.
    pub max_bits: u8,
    /// Where chunks go when they leave the view. It takes 4,096 bytes of the buffer.
    pub pager: Option<Box<dyn Pager>>,
}

impl Default for ArenaOptions {
    fn default() -> Self {
        Self { chunk_bytes: 5120, overlay_bytes: 2048, materials: 384, max_bits: 8, pager: None }
    }
}

impl Session<Arena> {
    /// A session that keeps its chunks in `buffer`. It states its own capabilities, in place of
    /// those in `config`.
    ///
    /// Take every event after each kilobyte given to [`handle_bytes`](Self::handle_bytes), or some
    /// will give way to [`Event::Lagged`](crate::Event::Lagged). Eight requests may wait at a time.
    ///
    /// ```
    /// use voxhold_client_core::{ArenaOptions, Config, Session, UNKNOWN};
    /// use voxhold_voxel::Pos;
    ///
    /// let config = Config::new("main", "the invite's token", [7; 12]);
    /// let session = Session::in_arena(config, vec![0; 60_000].leak(), ArenaOptions::default())?;
    /// assert_eq!(session.block(Pos::new(0, 64, 0)), Ok(UNKNOWN));
    /// # Ok::<(), voxhold_client_core::Refusal>(())
    /// ```
    pub fn in_arena(
        mut config: Config,
        mut buffer: &'static mut [u8],
        options: ArenaOptions,
    ) -> Result<Self, Refusal> {
        let ArenaOptions { chunk_bytes, overlay_bytes, materials, max_bits, pager } = options;
        let (chunk_bytes, overlay_bytes) = (chunk_bytes.min(60_000), overlay_bytes.min(16_000));
        let too_small =
            || Refusal::new(ErrorCode::Invalid, "the arena is too small for its options");
        let mut take = |bytes: usize| buffer.split_off_mut(..bytes).ok_or_else(too_small);
        let parts = Parts::Fixed(take(chunk_bytes + limits::ENVELOPE_BYTES)?, 0);
        let looks = Looks::new(take(materials.saturating_mul(looks::ENTRY_BYTES))?);
        let decoder = RefCell::new(Decoder::new(take(scan::SCRATCH_BYTES)?));
        let paging = match pager {
            Some(pager) => Some(Paging::new(pager, take(paging::PAGE_BYTES)?)),
            None => None,
        };
        let room = buffer.len().checked_sub(overlay_bytes);
        let room =
            room.filter(|&room| room > limits::CHUNK_OVERHEAD_BYTES).ok_or_else(too_small)?;
        config.capabilities = Capabilities {
            memory_bytes: Some(room as u64),
            max_frame_bytes: limits::MIN_SERVER_FRAME_BYTES,
            zstd: false,
            material_names: false,
            max_bits: Some(max_bits.min(8)),
            max_chunk_bytes: Some(chunk_bytes as u32),
            forgetful: true,
            ..Capabilities::default()
        };
        let records = Records::new(buffer);
        let mut session =
            Self::new(config, Arena { records, looks, overlay_bytes, decoder, paging });
        (session.parts, session.events) = (parts, Events::for_device());
        session.allowance = Allowance::DEVICE;
        Ok(session)
    }
}

impl Arena {
    /// The colour and class of a material that a held chunk uses, or that was just looked up.
    pub fn look(&self, id: MaterialId) -> Option<Look> {
        self.looks.get(id)
    }

    /// A held chunk's packets, with every delta since as its effects.
    pub fn snapshot(&self, pos: ChunkPos) -> Option<Snapshot<'_>> {
        self.records.find(pos)?.snapshot()
    }

    /// Whether the chunk is held, with fewer materials than the server's has.
    pub fn is_reduced(&self, pos: ChunkPos) -> bool {
        self.records.find(pos).is_some_and(|record| codec::is_reduced(record.blocks()))
    }

    /// The bytes that chunks and their deltas take, and the bytes that there are for them.
    pub fn usage(&self) -> (usize, usize) {
        self.records.usage()
    }
}

impl Replica for Arena {
    fn clear(&mut self) {
        self.records.clear();
        self.looks.clear();
    }

    fn define(&mut self, id: MaterialId, material: &Material) {
        let look = Look { color: material.color, class: material.class };
        self.looks.define(id, look, &self.records);
    }

    fn version(&self, pos: ChunkPos) -> Option<u64> {
        self.records.find(pos).map(Record::version)
    }

    fn insert(&mut self, pos: ChunkPos, snapshot: Snapshot<'_>) -> Result<(), Rejected> {
        self.looks.handle_use();
        hold(&mut self.records, self.decoder.get_mut(), pos, snapshot)
    }

    fn apply(&mut self, pos: ChunkPos, version: u64, effects: Effects<'_>) -> Result<(), Rejected> {
        self.looks.handle_use();
        let used: usize = self.records.iter().map(Record::overlay_bytes).sum();
        let fits = used + effects.as_bytes().len() <= self.overlay_bytes;
        (fits && can_overlay(effects)).then_some(()).ok_or(Rejected)?;
        self.records.append(pos, version, effects.as_bytes())
    }

    fn remove(&mut self, pos: ChunkPos) {
        self.records.remove(pos);
    }

    fn held(&self) -> impl Iterator<Item = (ChunkPos, u64, u32)> {
        self.records.iter().map(|record| {
            // The next connection might send it whole, and then deltas.
            let version = if codec::is_reduced(record.blocks()) { 0 } else { record.version() };
            (record.pos(), version, (record.body_bytes() - record.overlay_bytes()) as u32)
        })
    }

    fn enter(&mut self, world: &WorldInfo) {
        self.records.set_everywhere(Flag::Refreshing, false);
        self.paging.iter_mut().for_each(|paging| paging.enter(world));
    }

    fn unload(&mut self, pos: ChunkPos) {
        if let (Some(paging), Some(record)) = (&mut self.paging, self.records.find(pos)) {
            paging.write(record);
        }
        self.remove(pos);
    }

    fn stored(&mut self, name: &mut dyn FnMut(ChunkPos, u64, u32)) {
        let Some(paging) = &mut self.paging else { return };
        paging.read(None, &mut |record| {
            if self.records.find(record.pos()).is_none() {
                name(record.pos(), record.version(), record.body_bytes() as u32);
            }
        });
    }

    fn recall(&mut self, pos: ChunkPos, version: u64) -> Result<(), Rejected> {
        self.looks.handle_use();
        let Self { records, decoder, paging, .. } = self;
        paging.as_mut().ok_or(Rejected)?.read(Some(pos), &mut |record| {
            if record.pos() == pos && record.version() >= version {
                _ = record.snapshot().map(|copy| hold(records, decoder.get_mut(), pos, copy));
            }
        });
        records.raise(pos, Flag::Saved)
    }

    fn poll_crowded(&mut self) -> Option<ChunkPos> {
        let candidates = || self.records.iter().filter(|record| !record.has(Flag::Refreshing));
        let used: usize = candidates().map(Record::overlay_bytes).sum();
        (used > self.overlay_bytes / 2).then_some(())?;
        let pos = candidates().max_by_key(|record| record.overlay_bytes())?.pos();
        self.records.raise(pos, Flag::Refreshing).ok().map(|()| pos)
    }
}

/// Reads a snapshot through once, so that later reads can stop early, and keeps it if it is sound.
fn hold(
    records: &mut Records,
    decoder: &mut Decoder,
    pos: ChunkPos,
    snapshot: Snapshot<'_>,
) -> Result<(), Rejected> {
    records.remove(pos);
    let sound = snapshot.packets().next().is_some_and(|blocks| decoder.check(blocks).is_some());
    (sound && can_overlay(snapshot.effects)).then_some(()).ok_or(Rejected)?;
    records.push(pos, snapshot)
}

fn can_overlay(effects: Effects<'_>) -> bool {
    effects.iter().all(|effect| match effect {
        Effect::Set { channel, value, .. } | Effect::Fill { channel, value, .. } => {
            channel != 0 || value < UNKNOWN.into()
        }
        Effect::Replace { .. } => false,
    })
}
