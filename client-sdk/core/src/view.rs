//! The client's subscriptions. Together they are its view, which goes to the server whole.

use alloc::vec::Vec;

use voxhold_proto::{Area, Refusal, message};
use voxhold_voxel::{ChunkPos, Pos};

/// Names one area of the view.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Subscription(u64);

/// How much of a view the server sends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Coverage {
    /// All of it.
    Whole,
    /// The nearest chunks that fit the client's memory, or a horizon that a busy server has drawn
    /// in for now. That is ready again, and whole, once the server has recovered.
    Trimmed,
}

#[derive(Debug, Default)]
pub struct View {
    areas: Vec<(Subscription, Area)>,
    /// Rises with each change. 0 until the first.
    serial: u64,
    /// All zeros until the application gives one.
    pub facing: [i8; 3],
    unsent: bool,
    ready: Option<Coverage>,
}

impl View {
    /// A name that no area has had.
    pub fn fresh(&self) -> Subscription {
        Subscription(self.serial + 1)
    }

    /// Adds, moves or removes an area. A refusal leaves the view as it was.
    pub fn set(&mut self, subscription: Subscription, area: Option<Area>) -> Result<(), Refusal> {
        let others = self.areas.iter().filter(|(known, _)| *known != subscription);
        Area::check_view(&others.map(|(_, area)| *area).chain(area).collect::<Vec<_>>())?;
        let place = self.areas.iter().position(|(known, _)| *known == subscription);
        let old = place.map(|place| self.areas.swap_remove(place).1);
        self.areas.extend(area.map(|area| (subscription, area)));
        let unchanged = old.zip(area).map_or(old == area, |(old, new)| old.same_chunks(new));
        if !unchanged {
            self.serial += 1;
            self.rewind();
        }
        Ok(())
    }

    /// Marks the view as one that the server hasn't seen.
    pub fn rewind(&mut self) {
        (self.unsent, self.ready) = (self.serial != 0, None);
    }

    /// The view, once after each change.
    pub fn take_unsent(&mut self) -> Option<message::View> {
        let facing = (self.facing != [0; 3]).then(|| Pos::from(self.facing.map(i64::from)).into());
        core::mem::take(&mut self.unsent).then(|| message::View {
            serial: self.serial,
            areas: self.areas().map(Into::into).collect(),
            facing,
        })
    }

    /// Changes the direction of view, which matters only to chunks that are yet to come.
    #[cfg(target_has_atomic = "ptr")]
    pub fn turn(&mut self, facing: [i8; 3]) {
        self.facing = facing;
        self.unsent |= self.ready().is_none();
    }

    pub fn areas(&self) -> impl Iterator<Item = Area> {
        self.areas.iter().map(|&(_, area)| area)
    }

    /// Whether the view may cover this chunk.
    pub fn is_near(&self, pos: ChunkPos) -> bool {
        self.areas.iter().any(|(_, area)| area.bounds().contains(pos))
    }

    /// Notes that the view with this serial has arrived, and says if it is the present one.
    pub fn complete(&mut self, serial: u64, coverage: Coverage) -> bool {
        let current = serial == self.serial && serial != 0;
        if current {
            self.ready = Some(coverage);
        }
        current
    }

    pub fn ready(&self) -> Option<Coverage> {
        if self.serial == 0 { Some(Coverage::Whole) } else { self.ready }
    }
}
