//! One client's terrain lane: unloads, then snapshots from the nearest outwards, in paced batches.
//!
//! Unloads share the lane with snapshots, so neither overtakes the other, and a client's memory is
//! freed before it is needed.

mod batch;
mod budget;
mod levels;
mod pacer;
mod plan;
mod stage;

use std::time::Duration;

use voxhold_proto::payload::stamps::Stamp;
use voxhold_proto::payload::terrain::Entry;
use voxhold_proto::{Area, ChunkSet, ErrorCode, Refusal, limits, message};
use voxhold_voxel::lod::LodPos;
use voxhold_voxel::{Chunk, Pos, codec};

use crate::ClientId;
use crate::client::Capabilities;
use crate::holdings::Holdings;
use crate::hub::Shared;
use crate::job::Loaded;
use crate::materials::Definitions;
use batch::Batch;
pub use batch::Layout;
use budget::Budget;
use levels::Levels;
use pacer::Pacer;
use plan::Plan;
use stage::Stage;

/// How long a batch that isn't full waits for chunks that are being loaded.
const GATHERING: Duration = Duration::from_millis(20);
/// More than an entry takes besides its snapshot.
const ENTRY_BYTES: usize = 48;

pub struct Terrain {
    payload_bytes: usize,
    definitions: Definitions,
    /// The newest view, until the lane gets round to it. Those that it replaced cost nothing.
    next_view: Option<View>,
    view: Option<View>,
    levels: Levels,
    unloads: Vec<ChunkSet>,
    plan: Plan,
    stage: Stage,
    budget: Option<Budget>,
    batch: Batch,
    pacer: Pacer,
    news: bool,
}

struct View {
    serial: u64,
    areas: Vec<Area>,
    facing: Pos,
    trimmed: bool,
    /// Whether the client has been told that it is complete.
    announced: bool,
}

impl Terrain {
    pub fn new(
        client: ClientId,
        capabilities: Capabilities,
        definitions: Definitions,
        memory_bytes: Option<u64>,
    ) -> Self {
        Self {
            payload_bytes: capabilities.payload_bytes,
            definitions,
            next_view: None,
            view: None,
            levels: Levels::default(),
            unloads: Vec::new(),
            plan: Plan::default(),
            stage: Stage::new(client, capabilities),
            budget: memory_bytes.map(Budget::new),
            batch: Batch::default(),
            pacer: Pacer::new(),
            news: false,
        }
    }

    pub fn handle_have(&mut self, stamp: Stamp) -> Result<(), Refusal> {
        self.budget.as_mut().map_or(Ok(()), |budget| budget.claim(&self.plan, stamp))
    }

    /// Takes areas that were checked.
    pub fn set_view(&mut self, serial: u64, areas: Vec<Area>, facing: Pos) {
        // A view that is cut to fit memory would otherwise change with every turn of the head.
        let facing = if self.budget.is_some() { Pos::default() } else { facing };
        let view = View { serial, areas, facing, trimmed: false, announced: false };
        (self.next_view, self.news) = (Some(view), true);
    }

    /// Takes up an unfinished horizon again, at the radius that the server can now afford.
    pub fn handle_strain(&mut self) {
        if let (None, Some(view)) = (&self.next_view, &self.view)
            && (view.trimmed || !view.announced)
            && view.areas.iter().any(|area| area.horizon().is_some())
        {
            self.set_view(view.serial, view.areas.clone(), view.facing);
        }
    }

    pub fn is_loading(&self) -> bool {
        self.stage.is_loading()
    }

    pub fn handle_ack(&mut self, batch: u64, now: Duration) -> Result<Vec<ChunkSet>, Refusal> {
        self.news |= !self.pacer.is_open();
        self.pacer.acknowledge(batch, now)
    }

    pub fn handle_loaded(&mut self, chunks: Vec<(u64, Loaded)>) {
        self.news = true;
        self.stage.handle_loaded(chunks);
    }

    /// Whether something happened since the last call that may let more be sent.
    pub fn take_news(&mut self) -> bool {
        std::mem::take(&mut self.news)
    }

    pub fn poll(
        &mut self,
        holdings: &mut Holdings,
        shared: &mut Shared,
        now: Duration,
    ) -> Option<Vec<u8>> {
        let (mut out, mut layout) = (Vec::new(), Layout::default());
        while self.pacer.is_open() {
            if let Some(view) = self.next_view.take() {
                self.stage.cancel(holdings);
                let trimmed = self.levels.want(&view.areas, holdings, shared);
                self.replan(View { trimmed, ..view }, holdings);
            }
            let full = self.fill(holdings, shared, &mut layout);
            let completed = self.take_completed(holdings);
            if !(full || completed.is_some() || self.is_due(now)) {
                break;
            }
            let (ready, trimmed) = completed.unwrap_or_default();
            let last = message::Terrain {
                batch: self.pacer.next_batch(),
                ready,
                trimmed,
                ..Default::default()
            };
            let (mut batch, start) = (std::mem::take(&mut self.batch), out.len());
            self.definitions.write(&mut out, &shared.world);
            batch.write(&mut out, last, self.payload_bytes);
            self.pacer.sent(batch.flying, out.len() - start, now);
        }
        self.stage.request_loads(shared);
        (!out.is_empty()).then_some(out)
    }

    /// Starts on a view whose chunks have just become the wanted ones.
    fn replan(&mut self, view: View, holdings: &Holdings) {
        self.plan.reset(view.areas.iter().map(|area| area.focus()).collect(), view.facing);
        self.view = Some(view);
        if let Some(budget) = &mut self.budget {
            budget.rerank(&self.plan);
        }
        let missing = holdings.regions().filter(|&region| holdings.missing(region).mask != 0);
        missing.for_each(|region| self.plan.push(region));
        self.unloads.clear();
        self.levels.linger(holdings);
    }

    /// Adds to the batch until it is full, which it then says, or nothing more is at hand.
    fn fill(&mut self, holdings: &mut Holdings, shared: &mut Shared, layout: &mut Layout) -> bool {
        let enough = self.pacer.batch_bytes().min(self.payload_bytes - ENTRY_BYTES);
        self.levels.release(holdings, &mut self.unloads);
        while self.batch.len() < enough {
            if let Some(chunks) = self.unloads.pop() {
                self.unload(chunks, holdings, shared);
                continue;
            }
            self.restock(holdings, shared);
            let Some((chunks, loaded)) = self.stage.front() else {
                if self.levels.release(holdings, &mut self.unloads) {
                    continue;
                }
                return false;
            };
            self.levels.handle_sent();
            match loaded.clone() {
                Ok(chunk) => {
                    self.batch.reserve(enough + enough / 4);
                    if self.send(chunks, &chunk, holdings, shared, layout) {
                        return true;
                    }
                }
                Err(code) => self.fail(chunks, code, holdings),
            }
        }
        true
    }

    fn restock(&mut self, holdings: &mut Holdings, shared: &Shared) {
        while let Some(region) = holdings.pop_reopened() {
            self.plan.push(region);
        }
        let exact = self.budget.is_some();
        while self.stage.has_room()
            && let Some((missing, due)) = self.plan.pop(holdings, exact)
        {
            match exact {
                true => self.stage.add_each(missing.region.set(due), &shared.world, holdings),
                false => self.stage.add(missing, due, &shared.world, holdings),
            }
        }
    }

    /// Sends the first staged piece, or takes a step towards room for it. Says if the batch must
    /// leave first, so that only a snapshot larger than a frame is ever cut into parts.
    fn send(
        &mut self,
        chunks: ChunkSet,
        chunk: &Chunk,
        holdings: &mut Holdings,
        shared: &mut Shared,
        layout: &mut Layout,
    ) -> bool {
        let snapshot = layout.snapshot(chunk);
        let entries_bytes = snapshot.bytes() + 2 * ENTRY_BYTES;
        if self.batch.len() > 0 && self.batch.len() + entries_bytes > self.payload_bytes {
            return true;
        }
        // A client's own copy may hold materials that the reduced form lacks, and so wouldn't define.
        let is_reduced = snapshot.packets().take(1).any(codec::is_reduced);
        let kept = if is_reduced { 0 } else { holdings.kept(chunks, chunk.version) };
        if entries_bytes > limits::BATCH_BYTES {
            self.fail(chunks, ErrorCode::TooLarge, holdings);
            return false;
        }
        if let Some(budget) = &mut self.budget {
            let pos = chunks.region.lod(chunks.mask.trailing_zeros() as u8);
            // A copy that the client kept may be in another form, and of another size.
            let bytes = if kept == 0 { snapshot.bytes() } else { budget.bytes(&self.plan, pos) };
            if !budget.fits(&self.plan, pos, bytes) {
                match budget.furthest_beyond(&self.plan, pos) {
                    // With no room for both old and new, a passing hole is the lesser harm.
                    _ if self.levels.release_all(holdings, &mut self.unloads) => {}
                    Some(furthest) => self.unload(furthest.into(), holdings, shared),
                    None => self.trim(pos, holdings, shared),
                }
                return false;
            }
            budget.insert(&self.plan, pos, bytes);
        }
        self.stage.pop();
        holdings.launch(chunks, is_reduced);
        self.batch.push(chunks.region.set(kept), Entry::Keep(chunk.version));
        self.batch.push(chunks.region.set(chunks.mask & !kept), Entry::Snapshot(snapshot));

        let highest = shared.world.material_count().saturating_sub(1);
        if !self.definitions.cover(highest.into()) {
            let blocks = &chunk.channels()[0];
            // The client finds a damaged packet out for itself.
            self.definitions.require(codec::palette(&blocks.packet()).unwrap_or_default());
            self.definitions.require(blocks.pending().map(|(_, value)| value));
        }
        false
    }

    fn fail(&mut self, chunks: ChunkSet, code: ErrorCode, holdings: &mut Holdings) {
        self.stage.pop();
        holdings.launch_failed(chunks);
        self.push_without_voxels(chunks, Entry::Failed(code));
    }

    fn unload(&mut self, chunks: ChunkSet, holdings: &mut Holdings, shared: &mut Shared) {
        holdings.unload(chunks, &mut shared.watchers);
        self.push_without_voxels(chunks, Entry::Unload);
    }

    fn push_without_voxels(&mut self, chunks: ChunkSet, entry: Entry<'_>) {
        if let Some(budget) = &mut self.budget {
            chunks.lods().for_each(|pos| budget.remove(&self.plan, pos));
        }
        self.batch.push(chunks, entry);
    }

    /// Cuts the view short of `misfit`, the nearest chunk that the client has no room for.
    fn trim(&mut self, misfit: LodPos, holdings: &mut Holdings, shared: &mut Shared) {
        self.stage.cancel(holdings);
        let (plan, horizon) = (&self.plan, self.plan.distance(misfit));
        let keep = |wanted: ChunkSet, owned: u64| {
            if plan.least_distance(wanted.region) > horizon {
                return 0;
            }
            let kept = wanted.indices().filter(|&index| {
                let pos = wanted.region.lod(index);
                let stays = owned >> index & 1 == 1 && pos != misfit;
                plan.distance(pos) < horizon || (plan.distance(pos) == horizon && stays)
            });
            kept.fold(0, |mask, index| mask | 1 << index)
        };
        holdings.narrow(keep, &mut shared.watchers);
        let view = self.view.take().expect("only a view's chunks are staged");
        self.replan(View { trimmed: true, announced: false, ..view }, holdings);
    }

    /// The view's serial and whether it was trimmed, once, when the open batch completes it.
    fn take_completed(&mut self, holdings: &Holdings) -> Option<(u64, bool)> {
        let view = self.view.as_mut().filter(|view| !view.announced)?;
        view.announced = self.unloads.is_empty()
            && self.levels.is_settled()
            && holdings.untold().all(|it| it.mask == 0);
        view.announced.then_some((view.serial, view.trimmed))
    }

    /// Whether a batch that isn't full should leave all the same. If not, a load will finish and
    /// bring up the question again.
    fn is_due(&mut self, now: Duration) -> bool {
        self.batch.len() > 0
            && (self.stage.is_empty()
                || now >= *self.batch.waiting_since.get_or_insert(now) + GATHERING)
    }
}
