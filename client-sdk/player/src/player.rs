//! A player's state, and all that it sends.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use voxhold_proto::{ErrorCode, Refusal};
use voxhold_rules::limits::{INPUTS, LINE_CHARS, TICK_RATE};
use voxhold_rules::message::{self, Action, Done, EntityId, ToServer};
use voxhold_rules::motion::{Body, Input};
use voxhold_rules::{Content, Inventory, Mode};
use voxhold_voxel::Pos;

use crate::surroundings::Footing;
use crate::{Scene, Surroundings};

/// Inputs that are kept to be replayed. A server that is further behind than this has stalled.
const UNANSWERED_INPUTS: usize = 3 * TICK_RATE as usize;

/// One player in one world. It outlives its connections, and joins again on each.
#[derive(Debug, Default)]
pub struct Player {
    name: String,
    pub(crate) entity: Option<EntityId>,
    pub(crate) mode: Mode,
    pub(crate) body: Body,
    pub(crate) inventory: Inventory,
    pub(crate) around: Surroundings,
    pub(crate) content: Arc<Content>,
    pub(crate) revision: Option<u64>,
    pub(crate) link: Link,
    /// The unanswered actions, with the voxel that each is predicted to change.
    pub(crate) actions: BTreeMap<u64, Option<Pos>>,
    pub(crate) events: VecDeque<PlayEvent>,
    last_action: u64,
}

/// All that belongs to one connection.
#[derive(Debug, Default)]
pub(crate) struct Link {
    pub incoming: Vec<u8>,
    pub outgoing: VecDeque<Vec<u8>>,
    /// The inputs that the server hasn't used, the last of which is numbered `next_input - 1`.
    pub inputs: VecDeque<Input>,
    pub next_input: u64,
    /// The tick of the newest word on where the player is.
    pub tick: u64,
    /// The revision and length of the content that is being fetched, and what has come of it.
    pub download: Option<(u64, usize, Vec<u8>)>,
    pub mining: Option<Pos>,
}

/// Something happened. The [`Player`] already shows it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum PlayEvent {
    /// The player has joined, and the mode and content are current. It comes again when they change.
    Ready,
    /// The server refused the join, or ended it.
    Left(Refusal),
    /// The inventory changed.
    Inventory,
    /// The server put the player somewhere other than predicted.
    Corrected,
    /// An action is done and durable, or was refused.
    Answered(u64, Result<Done, Refusal>),
    /// Somebody said something.
    Chat {
        /// A player's name, or a token's in square brackets.
        from: String,
        /// One line.
        text: String,
    },
}

impl Player {
    /// A player that will join under this name.
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    /// Joins, on a connection that the server has accepted.
    pub fn handle_connected(&mut self, scene: &mut impl Scene) {
        self.handle_disconnected(scene);
        self.send(&ToServer::Join(self.name.clone()));
    }

    /// Ends the connection. Unanswered actions aren't repeated, and fail with an unknown outcome.
    pub fn handle_disconnected(&mut self, scene: &mut impl Scene) {
        (self.entity, self.link) = Default::default();
        while let Some(&action) = self.actions.keys().next() {
            let lost = "the action may or may not have been done: the player has left";
            self.answer(action, Err(Refusal::new(ErrorCode::OutcomeUnknown, lost)), scene);
        }
    }

    /// Moves by one tick, and gives the bytes that tell the server. They may be lost.
    pub fn step(&mut self, input: Input, scene: &impl Scene) -> Option<Vec<u8>> {
        self.entity?;
        self.simulate(input, scene);
        let Link { inputs, next_input, .. } = &mut self.link;
        if inputs.len() == UNANSWERED_INPUTS {
            inputs.pop_front();
        }
        inputs.push_back(input);
        *next_input += 1;
        let inputs: Vec<_> = inputs.range(inputs.len().saturating_sub(INPUTS)..).copied().collect();
        let mut bytes = Vec::new();
        message::write(
            &mut bytes,
            &ToServer::Inputs { first: *next_input - inputs.len() as u64, inputs },
        );
        Some(bytes)
    }

    /// Asks for something, and gives the number of its answer. A block that it mines or places
    /// shows in the scene at once, until a refusal.
    pub fn act(&mut self, action: Action, scene: &mut impl Scene) -> Result<u64, Refusal> {
        if self.entity.is_none() {
            return Err(Refusal::new(ErrorCode::Unavailable, "the player isn't in the game"));
        } else if matches!(&action, Action::Say(line) if line.chars().count() > LINE_CHARS) {
            return Err(Refusal::new(
                ErrorCode::TooLarge,
                format!("a line has at most {LINE_CHARS} characters"),
            ));
        }
        self.last_action += 1;
        let change = match action {
            Action::StartMining { at, .. } => {
                self.link.mining = Some(at.into());
                None
            }
            Action::FinishMining { .. } => self.link.mining.take().map(|at| (at, None)),
            Action::Place { at, slot } => {
                let placed =
                    self.inventory.get(slot).and_then(|held| self.content.placed_by(&held.item));
                placed.map(|name| (at.into(), Some(name)))
            }
            _ => None,
        };
        change.into_iter().for_each(|(at, name)| scene.predict(self.last_action, at, name));
        self.actions.insert(self.last_action, change.map(|(at, _)| at));
        self.send(&ToServer::Act(self.last_action, action));
        Ok(self.last_action)
    }

    /// The next bytes that must reach the server.
    pub fn poll_transmit(&mut self) -> Option<Vec<u8>> {
        self.link.outgoing.pop_front()
    }

    /// The oldest event that hasn't been taken.
    pub fn poll_event(&mut self) -> Option<PlayEvent> {
        self.events.pop_front()
    }

    /// Its own entity, while it is in the game.
    pub fn entity(&self) -> Option<EntityId> {
        self.entity
    }

    /// Where it is predicted to be.
    pub fn body(&self) -> Body {
        self.body
    }

    /// How the world is played.
    pub fn mode(&self) -> Mode {
        self.mode
    }

    /// Its belongings, as last made durable. [`Inventory::preview`] shows what it could craft.
    pub fn inventory(&self) -> &Inventory {
        &self.inventory
    }

    /// The server's blocks, items, recipes and textures.
    pub fn content(&self) -> &Arc<Content> {
        &self.content
    }

    /// The entities, attachments and blockers around it.
    pub fn surroundings(&self) -> &Surroundings {
        &self.around
    }

    /// The ticks to wait between starting to mine `at` with a slot and finishing, if it can be mined.
    pub fn mining_ticks(&self, at: Pos, slot: u8, scene: &impl Scene) -> Option<u32> {
        let tool = self.inventory.get(slot).and_then(|held| self.content.tool(&held.item));
        self.content.mining_ticks(self.mode, scene.block(at)?.1, tool)
    }

    pub(crate) fn simulate(&mut self, input: Input, scene: &impl Scene) {
        let mut footing = Footing { scene, content: &self.content, around: &self.around };
        self.body.step(input, self.mode == Mode::Creative, &mut footing);
    }

    pub(crate) fn answer(
        &mut self,
        action: u64,
        answer: Result<Done, Refusal>,
        scene: &mut impl Scene,
    ) {
        let Some(predicted) = self.actions.remove(&action) else { return };
        let version = answer.as_ref().map_or(0, |done| done.version);
        predicted.into_iter().for_each(|at| scene.resolve(action, at, version));
        self.events.push_back(PlayEvent::Answered(action, answer));
    }

    pub(crate) fn send(&mut self, message: &ToServer) {
        let mut bytes = Vec::new();
        message::write(&mut bytes, message);
        self.link.outgoing.push_back(bytes);
    }
}
