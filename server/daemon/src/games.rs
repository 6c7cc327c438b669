//! Runs each world's game on a thread of its own, from the first time that anything needs it.
//!
//! The network's threads never take a game's lock: they queue messages, and are handed bytes.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock, mpsc};

use parking_lot::Mutex;
use tokio::sync::OwnedSemaphorePermit;
use voxhold_game::{ClientId, ContentError, Game, Library, Options, Output, Rights, Settings};
use voxhold_rules::message::ToServer;
use voxhold_rules::{Mode, limits::TICK};
use voxhold_world::{ErrorKind, Origin, Pace, Ruling, Ticker, Waker, World};

use crate::access::{Caller, Role};
use crate::content::ContentFolder;
use crate::server::State;

/// Messages that are taken in before the tick gets its turn.
const INPUTS_AT_ONCE: usize = 1 << 14;

pub(crate) struct Games {
    content: Arc<ContentFolder>,
    inner: Mutex<Inner>,
}

#[derive(Default)]
struct Inner {
    /// By world id.
    running: HashMap<u64, (GameHandle, Ticker)>,
    /// By world id, the rules that stand in for games that failed to start.
    barred: HashMap<u64, Ruling>,
    is_stopped: bool,
}

/// One world's running game.
#[derive(Clone)]
pub struct GameHandle {
    game: Arc<Mutex<Game>>,
    inputs: mpsc::Sender<(u64, Input)>,
    waker: Waker,
}

/// What a session tells the game. The permit is its place in the queue.
pub(crate) enum Input {
    Connect(Rights, Box<dyn Fn(Output) + Send>),
    Message(ToServer, OwnedSemaphorePermit),
    Disconnect,
}

/// What a game's thread owns.
struct Driver {
    game: Arc<Mutex<Game>>,
    inputs: mpsc::Receiver<(u64, Input)>,
    clients: HashMap<u64, ClientId>,
    outlets: HashMap<ClientId, Box<dyn Fn(Output) + Send>>,
}

impl Games {
    pub fn new(content: Arc<ContentFolder>) -> Self {
        Self { content, inner: Mutex::default() }
    }

    /// Reads the content again, and gives it to every game. After an error, the old content stays.
    pub fn reload(&self) -> Result<Arc<Library>, ContentError> {
        let inner = self.inner.lock();
        let library = self.content.reload()?;
        for (handle, _) in inner.running.values() {
            handle.with(|game| game.set_library(library.clone()));
        }
        Ok(library)
    }

    /// Ends every game, and saves its players.
    pub fn stop(&self) {
        *self.inner.lock() = Inner { is_stopped: true, ..Inner::default() };
    }
}

impl State {
    /// Starts the games of survival worlds, whose rule must be in force before any client edits.
    /// Where that fails, or the mode can't be read, only admins edit until the game has started.
    pub fn start_survival_games(self: &Arc<Self>) {
        for world in self.worlds.list() {
            let started = Settings::stored(&world).and_then(|settings| match settings.mode {
                Mode::Survival => self.game(&world).map(drop),
                Mode::Creative => Ok(()),
            });
            if let Err(error) = started {
                self.bar_edits(&world, &error);
            }
        }
    }

    fn bar_edits(self: &Arc<Self>, world: &World, cause: &voxhold_world::Error) {
        let (mut inner, info) = (self.games.inner.lock(), world.info());
        if inner.running.contains_key(&info.id) {
            return;
        }
        // Bad content is reported by whichever request needs it.
        if self.games.content.check().is_ok() {
            tracing::error!(world = info.name, %cause, "the game can't start, so only admins can edit this world");
        }
        let is_admin = self.admin_test();
        let reason = format!("only admins edit this world until its game can start: {cause}");
        let ruling = world.add_rule(move |edit, origin| match origin {
            Origin::Request if !is_admin(edit.author) => {
                Err(voxhold_world::Error::Refused(ErrorKind::Unavailable, reason.clone()))
            }
            _ => Ok(()),
        });
        inner.barred.insert(info.id, ruling);
    }

    fn admin_test(self: &Arc<Self>) -> Arc<dyn Fn(u32) -> bool + Send + Sync> {
        let state = Arc::downgrade(self);
        Arc::new(move |author| state.upgrade().is_some_and(|state| state.access.is_admin(author)))
    }

    /// A world's game, started if need be. It may block.
    pub fn game(self: &Arc<Self>, world: &Arc<World>) -> Result<GameHandle, voxhold_world::Error> {
        let unavailable = |cause| voxhold_world::Error::Refused(ErrorKind::Unavailable, cause);
        let (mut inner, id) = (self.games.inner.lock(), world.info().id);
        if let Some((handle, _)) = inner.running.get(&id) {
            return Ok(handle.clone());
        } else if inner.is_stopped {
            return Err(unavailable("the server is stopping".into()));
        }
        let (state, waker) = (Arc::downgrade(self), Arc::new(OnceLock::<Waker>::new()));
        let woken = waker.clone();
        let options = Options {
            seed: getrandom::u64().expect("the system has a source of randomness"),
            is_admin: self.admin_test(),
            wake: Arc::new(move || woken.get().into_iter().for_each(Waker::wake)),
        };
        let library = self.games.content.library()?;
        let game = Arc::new(Mutex::new(Game::open(world.clone(), library, options)?));
        let ((sender, inputs), (clients, outlets)) = (mpsc::channel(), Default::default());
        let mut driver = Driver { game: game.clone(), inputs, clients, outlets };
        let ticker = Ticker::start("game", TICK, move |is_due| driver.step(is_due));
        let ticker =
            ticker.map_err(|cause| unavailable(format!("can't start a thread: {cause}")))?;
        let waker = waker.get_or_init(|| ticker.waker().clone()).clone();
        let handle = GameHandle { game, inputs: sender, waker };
        inner.running.insert(id, (handle.clone(), ticker));
        inner.barred.remove(&id);
        drop(inner);
        world.when_deleted(move || {
            _ = state.upgrade().map(|state| state.games.inner.lock().running.remove(&id))
        });
        Ok(handle)
    }
}

impl GameHandle {
    /// Uses the game between two ticks. It may block, and the tick waits for it.
    pub fn with<T>(&self, call: impl FnOnce(&mut Game) -> T) -> T {
        let result = call(&mut self.game.lock());
        self.waker.wake();
        result
    }

    /// Queues something from the session with this number.
    pub(crate) fn send(&self, session: u64, input: Input) {
        let waits_for_the_tick = matches!(input, Input::Message(ToServer::Inputs { .. }, _));
        // A game that has stopped has no use for it.
        _ = self.inputs.send((session, input));
        if !waits_for_the_tick {
            self.waker.wake();
        }
    }
}

impl Driver {
    fn step(&mut self, is_due: bool) -> Pace {
        let mut game = self.game.lock();
        for (session, input) in self.inputs.try_iter().take(INPUTS_AT_ONCE) {
            match (input, self.clients.get(&session).copied()) {
                (Input::Connect(rights, outlet), _) => {
                    let client = game.connect(rights);
                    self.clients.insert(session, client);
                    self.outlets.insert(client, outlet);
                }
                (Input::Message(message, _place), Some(client)) => game.handle(client, message),
                (Input::Disconnect, Some(client)) => {
                    game.disconnect(client);
                    self.clients.remove(&session);
                    self.outlets.remove(&client);
                }
                (_, None) => {}
            }
        }
        // Whatever woke it may have given the next tick something to do.
        let pace = if is_due { game.tick() } else { Pace::Tick };
        game.drain(|client, output| self.outlets[&client](output));
        if self.clients.is_empty() { pace } else { Pace::Tick }
    }
}

impl Drop for Driver {
    fn drop(&mut self) {
        self.clients.values().for_each(|&client| self.game.lock().disconnect(client));
    }
}

impl From<&Caller> for Rights {
    fn from(caller: &Caller) -> Self {
        let role = match caller.role {
            Role::Viewer => voxhold_game::Role::Viewer,
            Role::Builder => voxhold_game::Role::Builder,
            Role::Admin => voxhold_game::Role::Admin,
        };
        Self { author: caller.author, role }
    }
}
