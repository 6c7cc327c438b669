//! The one way that items move: a change is staged with its voxels as one commit, and only then made
//! in memory. Commits survive in order, so a crash takes the game back to a moment that it was in.

use std::sync::{Arc, mpsc};

use serde::Serialize;
use serde::de::DeserializeOwned;
use voxhold_replication::refusal;
use voxhold_rules::message::{Done, EntityId, Kind, ToClient};
use voxhold_rules::motion::Body;
use voxhold_rules::{Inventory, Stack};
use voxhold_voxel::ChunkPos;
use voxhold_world::{Edit, Error, ErrorKind, Op, Outcome, Records, World};

use crate::items::{self, Thrown};
use crate::players::{self, PlayerKey};
use crate::{ClientId, Game, limits};

/// A change that has its place, and may not be on disk yet.
#[must_use = "wait on it to learn whether the change is durable"]
pub struct Receipt(Arc<World>, mpsc::Receiver<Result<Done, Error>>);

#[derive(Default)]
pub(crate) struct Change {
    pub author: u32,
    pub ops: Vec<Op>,
    pub records: Records,
    /// What the player in a seat has afterwards.
    pub inventory: Option<(usize, Inventory)>,
    pub thrown: Vec<Thrown>,
    /// What dropped stacks hold afterwards, if anything.
    pub restacked: Vec<(EntityId, Option<Stack>)>,
    pub notice: Notice,
}

/// What is said once a change is durable.
#[derive(Default)]
pub(crate) struct Notice {
    pub text: String,
    pub answer: Option<(ClientId, u64)>,
    /// For those who see a chunk, or for all.
    pub news: Option<(Option<ChunkPos>, ToClient)>,
    /// A player, and the serial of the leave that can now be read from the store.
    pub stored: Option<(PlayerKey, u64)>,
    pub inventory: Option<(ClientId, Inventory)>,
    pub receipt: Option<mpsc::Sender<Result<Done, Error>>>,
}

impl Receipt {
    /// Waits until the change is durable, and gives what a command printed. Others can use the game
    /// meanwhile, so let go of its lock first.
    pub fn wait(self) -> Result<Done, Error> {
        self.1.try_recv().unwrap_or_else(|_| {
            self.0.flush();
            self.1.recv().expect("a flush answers every edit that was staged before it")
        })
    }
}

impl Game {
    /// Makes all of a change, or none.
    pub(crate) fn commit(&mut self, change: Change) -> Result<(), Error> {
        let Change { author, ops, mut records, inventory, thrown, mut restacked, mut notice } =
            change;
        let excess = (self.items.len() + thrown.len()).saturating_sub(limits::DROPPED_ITEMS);
        restacked.extend(self.items.oldest().take(excess).map(|id| (id, None)));
        for (id, stack) in &restacked {
            match stack {
                Some(stack) => {
                    let at = self.entities.hash.position(self.items.handle(*id));
                    records.put(items::SHELF, id.to_be_bytes(), encode(&(stack, at)));
                }
                None => records.delete(items::SHELF, id.to_be_bytes()),
            }
        }
        let first_id = self.entities.next_id;
        for (id, Thrown { stack, body: Body { at, .. }, .. }) in (first_id..).zip(&thrown) {
            records.put(items::SHELF, id.to_be_bytes(), encode(&(stack, at)));
        }
        if let Some((seat, inventory)) = &inventory {
            let player = self.player(*seat);
            records.put(players::SHELF, player.key.clone(), encode(&(player.body.at, inventory)));
            notice.inventory = Some((player.client, inventory.clone()));
        }

        let (durable, wake) = (self.durable.0.clone(), self.options.wake.clone());
        self.world.stage(Edit { author, ..Edit::new(ops) }, records, move |outcome| {
            let version = |done: Outcome| if done.changed > 0 { done.version } else { 0 };
            let done = outcome.map(|outcome| notice.done(version(outcome)));
            notice.receipt.iter().for_each(|receipt| _ = receipt.send(done.clone()));
            _ = durable.send((notice, done));
            wake();
        })?;

        for (id, stack) in restacked {
            match stack {
                Some(stack) => self.entities.set_kind(self.items.handle(id), Kind::Item(stack)),
                None => self.entities.remove(self.items.remove(id)),
            }
        }
        (first_id..).zip(thrown).for_each(|(id, thrown)| self.add_item(id, thrown));
        if let Some((seat, inventory)) = inventory {
            let player = self.player_mut(seat);
            (player.inventory, player.saved_at) = (inventory, player.body.at);
        }
        Ok(())
    }

    /// Commits a change for a caller who isn't a client.
    pub(crate) fn commit_for_receipt(&mut self, mut change: Change) -> Result<Receipt, Error> {
        let (sender, receiver) = mpsc::channel();
        if change.is_empty() {
            _ = sender.send(Ok(change.notice.done(0)));
        } else {
            change.notice.receipt = Some(sender);
            self.commit(change)?;
        }
        Ok(Receipt(self.world.clone(), receiver))
    }

    /// Commits a change and answers once it is durable, or answers with why not.
    pub(crate) fn commit_for(
        &mut self,
        client: ClientId,
        request: u64,
        change: Result<Change, Error>,
    ) {
        let done = match change {
            Ok(mut change) if change.is_empty() => Ok(change.notice.done(0)),
            Ok(mut change) => {
                change.notice.answer = Some((client, request));
                let Err(error) = self.commit(change) else { return };
                Err(error)
            }
            Err(error) => Err(error),
        };
        self.answer(client, request, done);
    }

    /// Says what there is to say of the changes that have become durable.
    pub(crate) fn settle(&mut self) {
        while let Ok((notice, done)) = self.durable.1.try_recv() {
            let audience = &mut self.entities.audience;
            // A change whose outcome is unknown stays in force, and is written again.
            match notice.news {
                Some((Some(chunk), news)) => audience.show(chunk, None, &news),
                Some((None, news)) => audience.announce(&news),
                None => {}
            }
            if let Some((client, inventory)) = notice.inventory
                && audience.rights(client).is_some()
            {
                audience.send(client.seat, &ToClient::Inventory(inventory.into()));
            }
            if let Some((key, leave)) = notice.stored.filter(|_| done.is_ok())
                && self.away.get(&key).is_some_and(|(last, _)| *last == leave)
            {
                self.away.remove(&key);
            }
            notice
                .answer
                .into_iter()
                .for_each(|(to, request)| self.answer(to, request, done.clone()));
        }
    }

    pub(crate) fn answer(&mut self, client: ClientId, request: u64, done: Result<Done, Error>) {
        if self.entities.audience.rights(client).is_some() {
            let answer = ToClient::Answer(request, done.map_err(|error| on_the_wire(&error)));
            self.entities.audience.send(client.seat, &answer);
        }
    }
}

impl Change {
    /// Changes nothing, and says `text`.
    pub fn saying(text: impl Into<String>) -> Self {
        Self { notice: Notice { text: text.into(), ..Notice::default() }, ..Self::default() }
    }

    fn is_empty(&self) -> bool {
        let moves_items = self.inventory.is_some() || self.thrown.len() + self.restacked.len() > 0;
        self.ops.is_empty() && self.records.is_empty() && !moves_items
    }
}

impl Notice {
    fn done(&mut self, version: u64) -> Done {
        Done { version, text: std::mem::take(&mut self.text) }
    }
}

/// The protocol's code for an error, and its words.
pub(crate) fn on_the_wire(error: &Error) -> (i32, String) {
    let refused = refusal(error).to_message();
    (refused.code, refused.message)
}

pub(crate) fn encode(record: &impl Serialize) -> Vec<u8> {
    postcard::to_stdvec(record).expect("records are plain data")
}

pub(crate) fn decode<T: DeserializeOwned>(shelf: &str, bytes: &[u8]) -> Result<T, Error> {
    let damaged =
        |_| Error::Refused(ErrorKind::Damaged, format!("a record of {shelf} doesn't parse"));
    postcard::from_bytes(bytes).map_err(damaged)
}
