//! One world's game: its state, its settings and its tick.

use std::sync::{Arc, mpsc};

use foldhash::HashMap;
use serde::{Deserialize, Serialize};
use voxhold_rules::Mode;
use voxhold_rules::content::Block;
use voxhold_rules::limits::CONTENT_PART_BYTES;
use voxhold_rules::message::{Done, ToClient, ToServer};
use voxhold_world::{Error, Origin, Pace, Ruling, World};

use crate::commit::{Change, Notice, decode, encode};
use crate::decay::Decay;
use crate::entities::Entities;
use crate::fixtures::Attachments;
use crate::items::Items;
use crate::players::{Player, PlayerKey, Saved};
use crate::voxels::Voxels;
use crate::{ClientId, Library, Output, Receipt, Rights, forbidden};

/// Its one record has the empty key, so it is never quarantined.
const SHELF: &str = "game.settings";

/// The game in one world. Keep one at most for each. Its calls may wait for chunks to load.
pub struct Game {
    pub(crate) world: Arc<World>,
    pub(crate) library: Arc<Library>,
    pub(crate) options: Options,
    pub(crate) settings: Settings,
    pub(crate) voxels: Voxels,
    pub(crate) entities: Entities,
    /// By seat.
    pub(crate) players: Vec<Option<Player>>,
    /// The seats of the players, by name in lower case.
    pub(crate) names: HashMap<String, usize>,
    /// Players who have left, and whose last state the store may not have yet, with the serial of
    /// that leave. One client can leave many times before the first is written.
    pub(crate) away: HashMap<PlayerKey, (u64, Saved)>,
    /// The serial of the last leave.
    pub(crate) leaves: u64,
    pub(crate) items: Items,
    pub(crate) attachments: Attachments,
    pub(crate) decay: Decay,
    pub(crate) random: fastrand::Rng,
    pub(crate) durable: (mpsc::Sender<Settled>, mpsc::Receiver<Settled>),
    /// Keeps direct edits out of a survival world.
    ruling: Option<Ruling>,
    hooks: Vec<Box<Hook>>,
}

type Settled = (Notice, Result<Done, Error>);
type Hook = dyn FnMut(&mut Game) -> Pace + Send;

/// What a game needs from whoever runs it.
#[derive(Clone)]
pub struct Options {
    /// Decides drops and decay.
    pub seed: u64,
    /// Whether an author may edit a survival world directly. By default, only author 0 may.
    pub is_admin: Arc<dyn Fn(u32) -> bool + Send + Sync>,
    /// Called from any thread when [`Game::drain`] has something new. It must not block.
    pub wake: Arc<dyn Fn() + Send + Sync>,
}

/// What is stored about how a world is played.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Settings {
    /// Creative or survival.
    pub mode: Mode,
    /// How many entities may stand in one voxel, not counting dropped items.
    pub capacity: Option<std::num::NonZeroU32>,
}

impl Game {
    /// Reads what the world has stored. It writes nothing.
    pub fn open(world: Arc<World>, library: Arc<Library>, options: Options) -> Result<Self, Error> {
        world.flush();
        let mut game = Self {
            voxels: Voxels::new(world.clone(), library.clone()),
            entities: Entities::new(),
            random: fastrand::Rng::with_seed(options.seed),
            durable: mpsc::channel(),
            settings: Settings::default(),
            players: Vec::new(),
            names: HashMap::default(),
            away: HashMap::default(),
            leaves: 0,
            items: Items::default(),
            attachments: Attachments::default(),
            decay: Decay::default(),
            ruling: None,
            hooks: Vec::new(),
            library,
            options,
            world,
        };
        game.apply(Settings::stored(&game.world)?);
        game.load_items()?;
        game.load_fixtures()?;
        Ok(game)
    }

    /// The world that it is played in.
    pub fn world(&self) -> &Arc<World> {
        &self.world
    }

    /// The settings in force.
    pub fn settings(&self) -> Settings {
        self.settings
    }

    /// Changes the settings. Entities that are past a new capacity stay where they are.
    pub fn configure(&mut self, settings: Settings) -> Result<Receipt, Error> {
        let mut change = Change::default();
        change.records.put(SHELF, [], encode(&settings));
        let receipt = self.commit_for_receipt(change)?;
        self.apply(settings);
        Ok(receipt)
    }

    /// The content in force.
    pub fn library(&self) -> &Arc<Library> {
        &self.library
    }

    /// Swaps the content, and tells the players to fetch it.
    pub fn set_library(&mut self, library: Arc<Library>) {
        self.voxels.set_library(library.clone());
        self.library = library;
        self.items.wake_all();
        self.entities.audience.announce(&self.rules());
    }

    /// Has `hook` called in every tick, after players and items have moved. If it asks to sleep, it
    /// is still called while anything else keeps the game ticking.
    pub fn on_tick(&mut self, hook: impl FnMut(&mut Self) -> Pace + Send + 'static) {
        self.hooks.push(Box::new(hook));
    }

    /// Takes a client's message. Those of a client that has gone are ignored.
    pub fn handle(&mut self, client: ClientId, message: ToServer) {
        let Some(rights) = self.entities.audience.rights(client) else { return };
        match message {
            ToServer::Join(name) => self.join(client, rights, &name),
            ToServer::Inputs { first, inputs } => self.take_inputs(client.seat, first, &inputs),
            ToServer::Act(request, action) => self.act(client, request, action),
            ToServer::Content(offset) => {
                self.entities.audience.request_content(client.seat, offset);
                self.send_content(client.seat);
            }
        }
        self.voxels.forget();
    }

    /// Adds a client, whose token the caller has checked. It has no player until it joins.
    pub fn connect(&mut self, rights: Rights) -> ClientId {
        let client = self.entities.audience.add(rights);
        self.players.resize_with(self.players.len().max(client.seat + 1), || None);
        client
    }

    /// Forgets a client, and saves its player.
    pub fn disconnect(&mut self, client: ClientId) {
        if self.entities.audience.rights(client).is_some() {
            self.leave(client.seat);
            self.entities.audience.remove(client.seat);
        }
    }

    /// Moves everything on by a twentieth of a second, and says whether the next tick is needed.
    pub fn tick(&mut self) -> Pace {
        self.entities.tick += 1;
        self.entities.audience.refill();
        for seat in 0..self.players.len() {
            self.send_content(seat);
            if self.players[seat].is_some() {
                self.move_player(seat);
                self.finish_mining(seat);
                self.pick_up(seat);
            }
        }
        self.tick_items();
        self.tick_decay();
        let (mut hooks, mut is_wanted) = (std::mem::take(&mut self.hooks), false);
        hooks.iter_mut().for_each(|hook| is_wanted |= hook(self) == Pace::Tick);
        self.hooks.splice(..0, hooks);
        self.entities.end_tick();
        self.voxels.forget();
        let is_still = self.items.len() == 0 && self.decay.is_empty() && !self.entities.is_moving();
        if self.names.is_empty() && is_still && !is_wanted { Pace::Sleep } else { Pace::Tick }
    }

    /// Hands over what there is to send. Call it after every tick, and when woken.
    pub fn drain(&mut self, take: impl FnMut(ClientId, Output)) {
        self.settle();
        self.entities.audience.drain(take).into_iter().for_each(|flooded| self.disconnect(flooded));
    }

    pub(crate) fn rules(&self) -> ToClient {
        let (revision, bytes) = (self.library.revision(), self.library.bytes().len() as u32);
        ToClient::Rules { mode: self.settings.mode, revision, bytes }
    }

    /// The id of the material with this name. A block of the content is added at its first use.
    pub(crate) fn material_id(&self, name: &str) -> Result<u32, Error> {
        let block = self.library.content().block(name).map(Block::material);
        block.map_or_else(
            || self.world.material_id(name),
            |block| Ok(self.world.define(&[block])?[0]),
        )
    }

    /// Sends the part of the content that a seat has asked for, once it can afford it.
    fn send_content(&mut self, seat: usize) {
        let Some(offset) = self.entities.audience.take_content_request(seat) else { return };
        let rest = self.library.bytes().get(offset as usize..).unwrap_or_default();
        let part = rest[..rest.len().min(CONTENT_PART_BYTES)].to_vec();
        let part = ToClient::Content { revision: self.library.revision(), offset, part };
        self.entities.audience.send(seat, &part);
    }

    fn apply(&mut self, settings: Settings) {
        let is_admin = self.options.is_admin.clone();
        self.ruling = (settings.mode == Mode::Survival).then(|| {
            self.world.add_rule(move |edit, origin| match origin {
                Origin::Request if !is_admin(edit.author) => Err(forbidden(
                    "only admins edit a survival world directly; mine and place instead",
                )),
                _ => Ok(()),
            })
        });
        self.settings = settings;
        self.entities.audience.announce(&self.rules());
    }
}

impl Settings {
    /// What a world has stored, which takes no [`Game`] to read.
    pub fn stored(world: &World) -> Result<Self, Error> {
        world.record(SHELF, &[])?.map_or(Ok(Self::default()), |bytes| decode(SHELF, &bytes))
    }
}

impl Default for Options {
    fn default() -> Self {
        Self { seed: 0, is_admin: Arc::new(|author| author == 0), wake: Arc::new(|| ()) }
    }
}
