//! Where each chunk stands with one client, as masks over regions.
//!
//! A wanted chunk goes from *missing* to *staged* to *flying* to *held*. Only held chunks get
//! deltas. What a staged or flying one misses is kept, up to a limit, and follows its
//! acknowledgement. Past the limit it is *spoiled*, and is missing again once it lands.

use std::collections::BTreeMap;

use foldhash::HashMap;
use voxhold_proto::{ChunkSet, ErrorCode, Refusal, Region, limits};
use voxhold_voxel::Delta;

use crate::ClientId;

/// The most that is kept for one client's chunks on their way.
const MISSED_BYTES: usize = 128 << 10;
/// A client that left in the middle of a jump holds parts of two views.
const CLAIMED_REGIONS: usize = 2 * limits::VIEW_REGIONS;

/// The clients that have a holding in each region.
pub type Watchers = HashMap<Region, Vec<ClientId>>;

pub struct Holdings {
    client: ClientId,
    regions: HashMap<Region, Holding>,
    missed: BTreeMap<(Region, u8), Delta>,
    missed_bytes: usize,
    /// Regions in which a chunk became missing again.
    reopened: Vec<Region>,
    news: bool,
}

#[derive(Default)]
struct Holding {
    wanted: u64,
    /// The client has, or will have, something that only an unload takes away.
    owned: u64,
    /// Has had an entry on this connection since its last unload.
    told: u64,
    staged: u64,
    flying: u64,
    held: u64,
    spoiled: u64,
    /// Unreadable. Not tried again until it changes, comes back into view or is asked for.
    failed: u64,
    /// Last sent reduced, so that deltas don't fit the client's copy.
    reduced: u64,
    /// Chunks that the client kept from before, and their versions. The masks don't overlap.
    claims: Vec<(u64, u64)>,
    /// Whether the region is in `reopened`.
    reopened: bool,
}

/// Where the changed chunks of one region stand.
#[derive(Clone, Copy, Default)]
pub struct Audience {
    pub held: u64,
    /// Staged or flying, and not spoiled.
    pub moving: u64,
    /// Failed or reduced: only a snapshot can tell the client of a change.
    pub deaf: u64,
}

impl Holdings {
    pub fn new(client: ClientId) -> Self {
        let (regions, missed, reopened) = Default::default();
        Self { client, regions, missed, missed_bytes: 0, reopened, news: false }
    }

    pub fn leave(self, watchers: &mut Watchers) {
        self.regions.into_keys().for_each(|region| unwatch(watchers, region, self.client));
    }

    /// Notes chunks that the client says it has, at a version if that is to be believed. Gives those
    /// that it is believed about: all but the ones that this connection has already dealt with.
    pub fn claim(
        &mut self,
        chunks: ChunkSet,
        version: Option<u64>,
        watchers: &mut Watchers,
    ) -> Result<ChunkSet, Refusal> {
        let holding = self.open(chunks.region, watchers);
        let new = chunks.mask & !holding.told;
        holding.disclaim(new);
        holding.owned |= new;
        holding.claims.extend(version.filter(|_| new != 0).map(|version| (new, version)));
        if self.regions.len() > CLAIMED_REGIONS {
            let message = format!("a client may resume with chunks of {CLAIMED_REGIONS} regions");
            return Err(Refusal::new(ErrorCode::TooLarge, message));
        }
        Ok(chunks.region.set(new))
    }

    /// Replaces what is wanted. Nothing may be staged.
    pub fn want(&mut self, sets: impl Iterator<Item = ChunkSet>, watchers: &mut Watchers) {
        self.regions.values_mut().for_each(|holding| holding.wanted = 0);
        sets.filter(|set| set.mask != 0)
            .for_each(|set| self.open(set.region, watchers).wanted |= set.mask);
        self.sweep(watchers);
    }

    /// Narrows what is wanted to what `keep` gives for the wanted and the owned chunks of a region.
    pub fn narrow(&mut self, keep: impl Fn(ChunkSet, u64) -> u64, watchers: &mut Watchers) {
        for (region, holding) in &mut self.regions {
            holding.wanted &= keep(region.set(holding.wanted), holding.owned);
        }
        self.sweep(watchers);
    }

    /// Every region with a holding, in no order.
    pub fn regions(&self) -> impl Iterator<Item = Region> {
        self.regions.keys().copied()
    }

    pub fn missing(&self, region: Region) -> ChunkSet {
        region.set(self.regions.get(&region).map_or(0, Holding::missing))
    }

    /// The chunks that are due an unload.
    pub fn unwanted(&self, region: Region) -> ChunkSet {
        region.set(self.regions.get(&region).map_or(0, |holding| holding.owned & !holding.wanted))
    }

    /// The chunks that the client has or will have, in no order.
    pub fn owned(&self) -> impl Iterator<Item = ChunkSet> {
        self.regions.iter().map(|(region, holding)| region.set(holding.owned))
    }

    /// The wanted chunks that have had no entry yet, in no order.
    pub fn untold(&self) -> impl Iterator<Item = ChunkSet> {
        self.regions.iter().map(|(region, holding)| region.set(holding.wanted & !holding.told))
    }

    pub fn owns(&self, chunks: ChunkSet) -> bool {
        self.regions.get(&chunks.region).is_some_and(|holding| holding.owned & chunks.mask != 0)
    }

    pub fn stage(&mut self, chunks: ChunkSet) {
        self.update(chunks.region, |holding| holding.staged |= chunks.mask);
    }

    pub fn unstage(&mut self, chunks: ChunkSet) {
        self.update(chunks.region, |holding| {
            holding.staged &= !chunks.mask;
            holding.spoiled &= !chunks.mask;
        });
        self.take_missed(chunks, |_, _| {});
    }

    /// Those of these chunks that the client already has at `version`.
    pub fn kept(&self, chunks: ChunkSet, version: u64) -> u64 {
        let Some(holding) = self.regions.get(&chunks.region) else { return 0 };
        let current = holding.claims.iter().filter(|(_, claimed)| *claimed >= version);
        current.fold(0, |kept, (mask, _)| kept | mask) & chunks.mask
    }

    /// Sends staged chunks on their way.
    pub fn launch(&mut self, chunks: ChunkSet, reduced: bool) {
        let Some(holding) = self.regions.get_mut(&chunks.region) else { return };
        holding.disclaim(chunks.mask);
        holding.staged &= !chunks.mask;
        holding.flying |= chunks.mask;
        holding.owned |= chunks.mask;
        holding.told |= chunks.mask;
        holding.reduced &= !chunks.mask;
        if reduced {
            holding.reduced |= chunks.mask;
            let mut changed = 0;
            self.take_missed(chunks, |index, _| changed |= 1 << index);
            self.spoil(chunks.region.set(changed));
        }
    }

    /// Sends word that staged chunks can't be read.
    pub fn launch_failed(&mut self, chunks: ChunkSet) {
        self.launch(chunks, false);
        let mut changed = 0;
        self.take_missed(chunks, |index, _| changed |= 1 << index);
        self.update(chunks.region, |holding| {
            holding.failed |= chunks.mask & !(changed | holding.spoiled);
            holding.spoiled |= chunks.mask;
        });
    }

    /// Takes the acknowledgement of flying chunks, and gives what each of them missed.
    pub fn land(
        &mut self,
        chunks: ChunkSet,
        watchers: &mut Watchers,
        mut catch_up: impl FnMut(u8, &Delta),
    ) {
        let mut sound = 0;
        self.update(chunks.region, |holding| {
            sound = chunks.mask & holding.owned & !holding.spoiled;
            holding.held |= sound;
            holding.flying &= !chunks.mask;
            holding.spoiled &= !chunks.mask;
        });
        self.take_missed(chunks, |index, missed| {
            if sound >> index & 1 == 1 {
                catch_up(index, missed);
            }
        });
        self.close_if_empty(chunks.region, watchers);
    }

    pub fn unload(&mut self, chunks: ChunkSet, watchers: &mut Watchers) {
        self.update(chunks.region, |holding| {
            holding.disclaim(chunks.mask);
            for mask in
                [&mut holding.owned, &mut holding.told, &mut holding.held, &mut holding.failed]
            {
                *mask &= !chunks.mask;
            }
        });
        self.close_if_empty(chunks.region, watchers);
    }

    /// Makes chunks missing, now or when they land, at the client's wish.
    pub fn resync(&mut self, chunks: ChunkSet) {
        self.update(chunks.region, |holding| holding.disclaim(chunks.mask));
        self.spoil(chunks);
    }

    /// Makes chunks missing, now or when they land, because they changed and no delta will say how.
    pub fn spoil(&mut self, chunks: ChunkSet) {
        self.update(chunks.region, |holding| {
            holding.held &= !chunks.mask;
            holding.failed &= !chunks.mask;
            holding.spoiled |= chunks.mask & (holding.staged | holding.flying);
        });
        self.take_missed(chunks, |_, _| {});
    }

    #[inline]
    pub fn audience(&self, changed: ChunkSet) -> Audience {
        self.regions.get(&changed.region).map_or_else(Audience::default, |holding| {
            let deaf = holding.failed | holding.reduced & (holding.held | holding.flying);
            Audience {
                held: changed.mask & holding.held & !deaf,
                moving: changed.mask
                    & (holding.staged | holding.flying)
                    & !(holding.spoiled | deaf),
                deaf: changed.mask & deaf,
            }
        })
    }

    /// Keeps effects for a moving chunk, or spoils it if it would then have more than `limit`.
    pub fn miss(&mut self, region: Region, index: u8, delta: &Delta, limit: usize) {
        let missed = self.missed.entry((region, index)).or_default();
        missed.append(delta);
        self.missed_bytes += delta.as_bytes().len();
        if missed.as_bytes().len() > limit || self.missed_bytes > MISSED_BYTES {
            self.spoil(region.set(1 << index));
        }
    }

    /// The next region in which a chunk became missing again.
    pub fn pop_reopened(&mut self) -> Option<Region> {
        let region = self.reopened.pop()?;
        if let Some(holding) = self.regions.get_mut(&region) {
            holding.reopened = false;
        }
        Some(region)
    }

    /// Whether a region was reopened since the last call.
    pub fn take_news(&mut self) -> bool {
        std::mem::take(&mut self.news)
    }

    /// Changes a holding, and reopens its region if that leaves more of it missing.
    fn update(&mut self, region: Region, change: impl FnOnce(&mut Holding)) {
        let Some(holding) = self.regions.get_mut(&region) else { return };
        let before = holding.missing();
        change(holding);
        if holding.missing() & !before != 0 && !std::mem::replace(&mut holding.reopened, true) {
            self.reopened.push(region);
            self.news = true;
        }
    }

    fn take_missed(&mut self, chunks: ChunkSet, mut visit: impl FnMut(u8, &Delta)) {
        let keys = (chunks.region, 0)..(chunks.region, u8::MAX);
        let chosen = self.missed.extract_if(keys, |(_, index), _| chunks.mask >> index & 1 == 1);
        for ((_, index), missed) in chosen {
            self.missed_bytes -= missed.as_bytes().len();
            visit(index, &missed);
        }
    }

    fn open(&mut self, region: Region, watchers: &mut Watchers) -> &mut Holding {
        self.regions.entry(region).or_insert_with(|| {
            watchers.entry(region).or_default().push(self.client);
            Holding::default()
        })
    }

    fn close_if_empty(&mut self, region: Region, watchers: &mut Watchers) {
        if self.regions.get(&region).is_some_and(Holding::is_empty) {
            self.regions.remove(&region);
            unwatch(watchers, region, self.client);
        }
    }

    fn sweep(&mut self, watchers: &mut Watchers) {
        let empty = self.regions.extract_if(|_, holding| holding.is_empty());
        empty.for_each(|(region, _)| unwatch(watchers, region, self.client));
    }
}

impl Holding {
    fn missing(&self) -> u64 {
        self.wanted & !(self.staged | self.flying | self.held | self.failed)
    }

    fn is_empty(&self) -> bool {
        self.wanted | self.owned | self.staged | self.flying == 0
    }

    fn disclaim(&mut self, mask: u64) {
        self.claims.iter_mut().for_each(|(claimed, _)| *claimed &= !mask);
        self.claims.retain(|(claimed, _)| *claimed != 0);
        if self.claims.is_empty() {
            self.claims = Vec::new();
        }
    }
}

fn unwatch(watchers: &mut Watchers, region: Region, client: ClientId) {
    let Some(clients) = watchers.get_mut(&region) else { return };
    clients.retain(|&watcher| watcher != client);
    if clients.is_empty() {
        watchers.remove(&region);
    }
}
