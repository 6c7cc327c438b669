//! The levels of detail in one client's view: which chunks it wants, and when old ones may go.
//!
//! A chunk that left the view *lingers* until every wanted chunk that overlaps it has been sent.
//! Unloads share the snapshots' lane, so the client is never left with a hole.

use voxhold_proto::{Area, ChunkSet, Cover, Horizon, Refinement, Region};

use crate::holdings::Holdings;
use crate::hub::Shared;

/// Past this, a client that outruns its link gets holes in place of an ever longer trail.
const LINGERING_REGIONS: usize = 2048;

#[derive(Default)]
pub struct Levels {
    /// The nodes of the last view's horizons.
    nodes: Cover,
    lingering: Vec<Region>,
    /// Whether a chunk was sent since `lingering` was last looked through.
    progressed: bool,
}

impl Levels {
    /// Makes these areas the wanted ones. Says whether the server's strain cut them short.
    pub fn want(&mut self, areas: &[Area], holdings: &mut Holdings, shared: &mut Shared) -> bool {
        let before = std::mem::take(&mut self.nodes);
        let horizons: Vec<Horizon> = areas.iter().filter_map(|area| area.horizon()).collect();
        let plain = areas.iter().filter(|area| area.horizon().is_none()).flat_map(|it| it.sets());
        let Some(top) = horizons.iter().map(|horizon| horizon.top_level()).max() else {
            holdings.want(plain, &mut shared.watchers);
            return false;
        };
        let mut refinement = Refinement { leaves: plain.collect(), ..Refinement::default() };
        horizons.iter().for_each(|horizon| horizon.refine(&before, &mut refinement));
        self.nodes = refinement.nodes;
        let mut wanted: Vec<ChunkSet> = refinement.leaves.without_filled().into_sets().collect();

        let mut is_cut = false;
        if let strain @ 1.. = shared.strain.level() {
            // Only new ground waits: dropping what the client has would save nothing.
            let owned = holdings.owned().collect::<Cover>().overlap(top);
            for chunks in wanted.iter_mut().filter(|chunks| chunks.region.level() > 0) {
                let is_near =
                    |pos| horizons.iter().any(|it| it.is_within(pos, (it.radius >> strain).into()));
                let near = chunks.indices().filter(|&index| is_near(chunks.region.lod(index)));
                let kept = near.fold(owned.of(*chunks), |kept, index| kept | 1 << index);
                is_cut |= std::mem::replace(&mut chunks.mask, kept) != kept;
            }
        }
        holdings.want(wanted.into_iter(), &mut shared.watchers);
        is_cut
    }

    /// Starts again from all that the client has and doesn't want.
    pub fn linger(&mut self, holdings: &Holdings) {
        let unwanted = holdings.regions().filter(|&region| holdings.unwanted(region).mask != 0);
        self.lingering = unwanted.collect();
        self.lingering.sort_unstable();
        self.progressed = true;
    }

    pub fn handle_sent(&mut self) {
        self.progressed = true;
    }

    pub fn is_settled(&self) -> bool {
        self.lingering.is_empty()
    }

    /// Adds to `unloads` the chunks that have been replaced. Says if there were any.
    pub fn release(&mut self, holdings: &Holdings, unloads: &mut Vec<ChunkSet>) -> bool {
        if !std::mem::take(&mut self.progressed) || self.lingering.is_empty() {
            return false;
        }
        let is_flat = holdings.regions().all(|region| region.level() == 0);
        if is_flat || self.lingering.len() > LINGERING_REGIONS {
            return self.release_all(holdings, unloads);
        }
        let top = self.lingering.last().map_or(0, |region| region.level());
        let (awaited, before) = (holdings.untold().collect::<Cover>().overlap(top), unloads.len());
        self.lingering.retain(|&region| {
            let unwanted = holdings.unwanted(region);
            let needed = awaited.of(unwanted);
            unloads.extend((needed != unwanted.mask).then(|| region.set(unwanted.mask & !needed)));
            needed != 0
        });
        unloads.len() > before
    }

    /// Adds to `unloads` every lingering chunk, replaced or not. Says if there were any.
    pub fn release_all(&mut self, holdings: &Holdings, unloads: &mut Vec<ChunkSet>) -> bool {
        let lingering = std::mem::take(&mut self.lingering);
        unloads.extend(lingering.iter().map(|&region| holdings.unwanted(region)));
        !lingering.is_empty()
    }
}
