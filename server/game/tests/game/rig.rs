use std::sync::Arc;

use voxhold_game::{ClientId, Game, Library, Options, Rights, Role, Settings};
use voxhold_player::{PlayEvent, Player, Scene};
use voxhold_rules::Mode;
use voxhold_rules::message::{self, Action, Kind};
use voxhold_rules::motion::Input;
use voxhold_store::MemoryStore;
use voxhold_voxel::{Material, MaterialId, Pos};
use voxhold_world::{Pace, World, WorldSpec, Worlds};

pub struct Rig {
    pub store: Arc<MemoryStore>,
    pub worlds: Arc<Worlds>,
    pub game: Game,
    pub clients: Vec<Client>,
    /// Datagrams of 10 that are lost.
    pub loss: u8,
    pub flushes: bool,
    rng: fastrand::Rng,
}

pub struct Client {
    pub id: ClientId,
    pub player: Player,
    pub input: Input,
    pub events: Vec<PlayEvent>,
}

/// The server's own voxels, as a replica that is never behind.
pub struct Mirror(Arc<World>, Vec<Material>);

impl Rig {
    pub fn new(mode: Mode) -> Self {
        Self::with(WorldSpec::new("main", "flat"), mode, Library::built_in())
    }

    pub fn with(spec: WorldSpec, mode: Mode, library: Arc<Library>) -> Self {
        let store = Arc::new(MemoryStore::default());
        Worlds::open(store.clone(), Default::default()).unwrap().create(spec).unwrap();
        let mut rig = Self::open(store, library);
        rig.game.configure(Settings { mode, capacity: None }).unwrap().wait().unwrap();
        rig
    }

    fn open(store: Arc<MemoryStore>, library: Arc<Library>) -> Self {
        let worlds = Worlds::open(store.clone(), Default::default()).unwrap();
        let game = Game::open(worlds.get("main").unwrap(), library, Options::default()).unwrap();
        let rng = fastrand::Rng::with_seed(1);
        Self { store, worlds, game, clients: Vec::new(), loss: 0, flushes: true, rng }
    }

    /// What a restart would find after a power cut now.
    pub fn after_power_cut(&self) -> Self {
        Self::open(Arc::new(self.store.after_power_cut()), self.game.library().clone())
    }

    pub fn join(&mut self, name: &str, author: u32, role: Role) -> usize {
        let (id, mut player) = (self.game.connect(Rights { author, role }), Player::new(name));
        player.handle_connected(&mut self.mirror());
        self.clients.push(Client { id, player, input: Input::default(), events: Vec::new() });
        (0..3).for_each(|_| self.exchange());
        self.clients.len() - 1
    }

    /// Joins again on the same connection.
    pub fn rejoin(&mut self, who: usize) {
        let mut mirror = self.mirror();
        let Client { id, player, .. } = &mut self.clients[who];
        player.handle_connected(&mut mirror);
        deliver(&mut self.game, *id, &player.poll_transmit().unwrap());
    }

    pub fn leave(&mut self, who: usize) {
        self.game.disconnect(self.clients.remove(who).id);
    }

    pub fn ticks(&mut self, count: u32) -> Pace {
        let mut pace = Pace::Tick;
        for _ in 0..count {
            let mirror = self.mirror();
            for Client { id, player, input, .. } in &mut self.clients {
                let bytes = player.step(*input, &mirror).filter(|_| self.rng.u8(..10) >= self.loss);
                bytes.into_iter().for_each(|bytes| deliver(&mut self.game, *id, &bytes));
            }
            pace = self.game.tick();
            self.exchange();
        }
        pace
    }

    pub fn exchange(&mut self) {
        for Client { id, player, .. } in &mut self.clients {
            std::iter::from_fn(|| player.poll_transmit())
                .for_each(|bytes| deliver(&mut self.game, *id, &bytes));
        }
        if self.flushes {
            self.game.world().flush();
        }
        let mut mirror = self.mirror();
        self.game.drain(|to, output| {
            let Client { player, events, .. } =
                self.clients.iter_mut().find(|client| client.id == to).unwrap();
            for datagram in output.datagrams.iter().filter(|_| self.rng.u8(..10) >= self.loss) {
                player.handle_datagram(datagram, &mirror);
            }
            output
                .reliable
                .chunks(1000)
                .for_each(|part| player.handle_bytes(part, &mut mirror).unwrap());
            events.extend(std::iter::from_fn(|| player.poll_event()));
        });
    }

    pub fn send(&mut self, who: usize, action: Action) -> u64 {
        let mut mirror = self.mirror();
        let number = self.clients[who].player.act(action, &mut mirror).unwrap();
        self.exchange();
        number
    }

    /// Acts, and ticks until the answer comes.
    pub fn act(&mut self, who: usize, action: Action) -> Result<String, String> {
        let number = self.send(who, action);
        for _ in 0..10 {
            for event in &self.clients[who].events {
                if let PlayEvent::Answered(answered, answer) = event
                    && *answered == number
                {
                    return answer.clone().map(|done| done.text).map_err(|refusal| refusal.message);
                }
            }
            self.ticks(1);
        }
        panic!("no answer")
    }

    pub fn say(&mut self, who: usize, line: &str) -> Result<String, String> {
        self.act(who, Action::Say(line.into()))
    }

    pub fn admin(&mut self, line: &str) -> String {
        let done = self.game.console(Rights::ADMIN, "admin", line).unwrap().wait().unwrap();
        self.exchange();
        done.text
    }

    pub fn mine(
        &mut self,
        who: usize,
        at: [i64; 3],
        slot: u8,
        vein: bool,
    ) -> Result<String, String> {
        self.act(who, Action::StartMining { at, slot })?;
        self.ticks(self.clients[who].player.mining_ticks(at.into(), slot, &self.mirror()).unwrap());
        self.act(who, Action::FinishMining { vein })
    }

    pub fn block(&self, at: [i64; 3]) -> String {
        self.mirror().block(at.into()).unwrap().1.name.clone()
    }

    pub fn count(&self, who: usize, item: &str) -> u32 {
        self.clients[who].player.inventory().count(item)
    }

    /// Each dropped stack's item and count, in order.
    pub fn dropped(&self) -> Vec<(String, u16)> {
        let mut found = Vec::new();
        self.game.scan_radius(Default::default(), i64::MAX, |_, _, kind| {
            if let Kind::Item(stack) = kind {
                found.push((stack.item.clone(), stack.count));
            }
        });
        found.sort();
        found
    }

    pub fn mirror(&self) -> Mirror {
        let world = self.game.world();
        Mirror(world.clone(), (0..).map_while(|id| world.material(id)).collect())
    }
}

fn deliver(game: &mut Game, from: ClientId, mut bytes: &[u8]) {
    game.handle(from, message::read(&mut bytes).flatten().unwrap());
}

impl Scene for Mirror {
    fn block(&self, at: Pos) -> Option<(MaterialId, &Material)> {
        let id = self.0.get(0, at).ok()?.value as MaterialId;
        Some((id, self.1.get(id as usize)?))
    }

    fn predict(&mut self, _: u64, _: Pos, _: Option<&str>) {}

    fn resolve(&mut self, _: u64, _: Pos, _: u64) {}
}

/// Content from files with these names and bytes.
pub fn load(files: &[(&str, &[u8])]) -> Result<Arc<Library>, voxhold_game::ContentError> {
    let folder = tempfile::tempdir().unwrap();
    files.iter().for_each(|(name, bytes)| std::fs::write(folder.path().join(name), bytes).unwrap());
    Library::load(folder.path())
}

#[track_caller]
pub fn refused<T: std::fmt::Debug>(result: Result<T, impl ToString>, cause: &str) {
    let message = result.map_err(|error| error.to_string()).unwrap_err();
    assert!(message.contains(cause), "{message:?} lacks {cause:?}");
}
