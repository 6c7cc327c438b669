//! The next few chunks for one client, in order, each at hand or being loaded.

use std::collections::VecDeque;
use std::sync::Arc;

use voxhold_proto::ChunkSet;
use voxhold_voxel::{Channel, Chunk};
use voxhold_world::World;

use crate::client::Capabilities;
use crate::fit::is_sendable;
use crate::holdings::Holdings;
use crate::hub::Shared;
use crate::job::{Loaded, Work};
use crate::{ClientId, Job};

/// Enough work to be worth waking a thread for.
const CHUNKS_PER_LOAD: usize = 16;
const LOADS_PER_CLIENT: usize = 4;
const LOOKAHEAD: usize = 2 * CHUNKS_PER_LOAD * LOADS_PER_CLIENT;
/// A chunk that is re-encoded for one client is ten times the size, and shared with nobody.
const RECODING_LOOKAHEAD: usize = 16;
/// One horizontal layer of a region.
const LAYER: u64 = 0xffff;

pub struct Stage {
    client: ClientId,
    capabilities: Capabilities,
    pieces: VecDeque<(ChunkSet, Option<Loaded>)>,
    /// The number of the first piece. Numbers are never reused, so a late load finds no piece.
    first: u64,
    /// Every piece before this number is at hand, or in a job.
    requested: u64,
    loads: usize,
}

impl Stage {
    pub fn new(client: ClientId, capabilities: Capabilities) -> Self {
        Self { client, capabilities, pieces: VecDeque::new(), first: 0, requested: 0, loads: 0 }
    }

    pub fn has_room(&self) -> bool {
        self.pieces.len() < self.lookahead()
    }

    pub fn is_loading(&self) -> bool {
        self.loads > 0
    }

    pub fn is_empty(&self) -> bool {
        self.pieces.is_empty()
    }

    /// Stages each of these chunks as a piece of its own.
    pub fn add_each(&mut self, chunks: ChunkSet, world: &World, holdings: &mut Holdings) {
        chunks.lods().for_each(|pos| self.push(pos.into(), world.peek_lod(pos)));
        holdings.stage(chunks);
    }

    /// Stages the `due` chunks, and those of the other `missing` ones that are uniform: sharing a
    /// piece, they cost less now than they would later.
    pub fn add(&mut self, missing: ChunkSet, due: u64, world: &World, holdings: &mut Holdings) {
        let region = missing.region;
        let mut uniform: Vec<(u64, Arc<Chunk>)> = Vec::new();
        let mut gather = |mask, chunk: Arc<Chunk>| match uniform
            .iter_mut()
            .find(|(_, known)| same_uniform(known, &chunk))
        {
            Some((known, _)) => *known |= mask,
            None => uniform.push((mask, chunk)),
        };
        let mut rest = missing.mask;
        for part in [u64::MAX, LAYER, LAYER << 16, LAYER << 32, LAYER << 48] {
            if let Some(chunk) = region
                .set(rest & part)
                .hull()
                .and_then(|hull| world.uniform_lod(region.level(), hull))
            {
                gather(rest & part, chunk);
                rest &= !part;
            }
        }
        for index in region.set(rest).indices() {
            match world.peek_lod(region.lod(index)) {
                Some(chunk) if chunk.is_uniform() => gather(1 << index, chunk),
                chunk if due >> index & 1 == 1 => self.push(region.set(1 << index), chunk),
                _ => {}
            }
        }
        holdings.stage(region.set(uniform.iter().fold(due, |staged, (mask, _)| staged | mask)));
        uniform.into_iter().for_each(|(mask, chunk)| self.push(region.set(mask), Some(chunk)));
    }

    /// Starts jobs for the first pieces that aren't at hand.
    pub fn request_loads(&mut self, shared: &mut Shared) {
        let end = self.first + self.pieces.len().min(self.lookahead()) as u64;
        self.requested = self.requested.max(self.first);
        let most = (LOADS_PER_CLIENT >> shared.strain.level()).max(1);
        while self.loads < most && self.requested < end {
            let mut chunks = Vec::new();
            while chunks.len() < CHUNKS_PER_LOAD && self.requested < end {
                if let (piece, None) = self.pieces[(self.requested - self.first) as usize] {
                    chunks.extend(piece.lods().map(|pos| (self.requested, pos)));
                }
                self.requested += 1;
            }
            if !chunks.is_empty() {
                self.loads += 1;
                let work = Work::Load(self.capabilities, chunks);
                shared.jobs.push_back(Job {
                    client: self.client,
                    world: shared.world.clone(),
                    work,
                });
            }
        }
    }

    pub fn handle_loaded(&mut self, chunks: Vec<(u64, Loaded)>) {
        self.loads -= 1;
        for (number, loaded) in chunks {
            let place = number.checked_sub(self.first);
            if let Some((_, slot)) = place.and_then(|place| self.pieces.get_mut(place as usize)) {
                *slot = Some(loaded);
            }
        }
    }

    /// The first piece, if it is at hand.
    pub fn front(&self) -> Option<(ChunkSet, &Loaded)> {
        let (chunks, loaded) = self.pieces.front()?;
        Some((*chunks, loaded.as_ref()?))
    }

    pub fn pop(&mut self) {
        self.first += 1;
        self.pieces.pop_front();
        if self.pieces.is_empty() {
            self.pieces = VecDeque::new();
        }
    }

    /// Makes every staged chunk missing again.
    pub fn cancel(&mut self, holdings: &mut Holdings) {
        self.first += self.pieces.len() as u64;
        std::mem::take(&mut self.pieces)
            .into_iter()
            .for_each(|(chunks, _)| holdings.unstage(chunks));
    }

    fn push(&mut self, chunks: ChunkSet, chunk: Option<Arc<Chunk>>) {
        let chunk = chunk.filter(|chunk| is_sendable(chunk, self.capabilities));
        self.pieces.push_back((chunks, chunk.map(Ok)));
    }

    fn lookahead(&self) -> usize {
        if self.capabilities.compact { LOOKAHEAD } else { RECODING_LOOKAHEAD }
    }
}

fn same_uniform(a: &Chunk, b: &Chunk) -> bool {
    let (ours, theirs) = (a.channels().iter(), b.channels().iter());
    a.version == b.version && ours.map(Channel::as_uniform).eq(theirs.map(Channel::as_uniform))
}
