//! The server's side, the clock, and the checks that hold at every step and at rest.
//!
//! Jobs run late and out of order, and commits reach the hub after the world shows them.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::{Index, IndexMut};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use voxhold_client_core::{Area, Capabilities, ChunkSet, Event, Replica};
use voxhold_proto::limits::CHUNK_OVERHEAD_BYTES;
use voxhold_replication::{Done, Hub, Job, Wake};
use voxhold_store::MemoryStore;
use voxhold_voxel::lod::LodPos;
use voxhold_voxel::{Channel, Chunk, ChunkPos, Form, Pos, Width, codec};
use voxhold_world::{ChannelSpec, Commit, Following, Options, World, WorldSpec, Worlds};

use crate::link::Link;
use crate::player::Player;

pub const TICK: Duration = Duration::from_millis(5);

pub struct Sim {
    pub rng: fastrand::Rng,
    pub now: Duration,
    pub server: Server,
    pub players: Vec<Player>,
    /// Every version of every chunk that a commit made.
    history: BTreeMap<(ChunkPos, u64), Arc<Chunk>>,
}

pub struct Server {
    pub store: Arc<MemoryStore>,
    pub options: Options,
    pub worlds: Arc<Worlds>,
    pub world: Arc<World>,
    pub hub: Hub,
    /// If not 0, the server is overloaded: it runs one job, the oldest, in this many ticks.
    pub ticks_per_job: u128,
    jobs: Vec<Job>,
    commits: mpsc::Receiver<Arc<Commit>>,
    done: (mpsc::Sender<Done>, mpsc::Receiver<Done>),
    lods: mpsc::Receiver<Vec<LodPos>>,
    _following: [Following; 2],
}

pub fn ball(centre: [i64; 3], radius: u32) -> Area {
    Area::Around { centre: Pos::from(centre), radius }
}

pub fn options() -> Options {
    Options { clock: Arc::new(|| Duration::ZERO), random: Arc::new(|| 7), ..Options::default() }
}

impl Server {
    /// Opens the world in `store`, or creates one with a second channel.
    pub fn open(store: MemoryStore, options: Options, generator: &str) -> Self {
        let store = Arc::new(store);
        let worlds = Worlds::open(store.clone(), options.clone()).unwrap();
        let channels = vec![ChannelSpec { name: "data".into(), width: Width::U128 }];
        let spec = WorldSpec { channels, ..WorldSpec::new("main", generator) };
        let world = worlds.get("main").or_else(|_| worlds.create(spec)).unwrap();
        let (sender, commits) = mpsc::channel();
        let (changed, lods) = mpsc::channel();
        let _following = [
            world.follow(move |commit| _ = sender.send(commit.clone())),
            world.follow_lods(move |lods| _ = changed.send(lods.into())),
        ];
        let (hub, jobs, done) =
            (Hub::new(world.clone(), Default::default()), Vec::new(), mpsc::channel());
        Self {
            store,
            options,
            worlds,
            world,
            hub,
            ticks_per_job: 0,
            jobs,
            commits,
            done,
            lods,
            _following,
        }
    }
}

impl Sim {
    pub fn new(generator: &str) -> Self {
        Self::with(0, options(), generator)
    }

    pub fn with(seed: u64, options: Options, generator: &str) -> Self {
        let server = Server::open(MemoryStore::default(), options, generator);
        let (rng, players, history) = (fastrand::Rng::with_seed(seed), Vec::new(), BTreeMap::new());
        Self { rng, now: Duration::ZERO, server, players, history }
    }

    /// Connects a new player, and returns its index.
    pub fn join(&mut self, capabilities: Capabilities, link: Link) -> usize {
        let mut player = Player::new(self.players.len() as u8, capabilities, link);
        player.connect();
        self.players.push(player);
        self.players.len() - 1
    }

    pub fn reconnect(&mut self, player: usize) {
        self.players[player].disconnect(&mut self.server.hub);
        self.players[player].connect();
    }

    /// Puts another server in this one's place. The players connect to it.
    pub fn replace_server(&mut self, server: Server) {
        while self.take_commit() {}
        self.players.iter_mut().for_each(|player| player.disconnect(&mut self.server.hub));
        self.server = server;
        let version = self.server.world.version();
        self.history.retain(|(_, made), _| *made <= version);
        self.players.iter_mut().for_each(Player::connect);
    }

    pub fn cut_power(&mut self) {
        let Server { store, options, .. } = &self.server;
        self.replace_server(Server::open(store.after_power_cut(), options.clone(), ""));
    }

    /// Moves on by one tick, and says whether anything is still under way.
    pub fn step(&mut self) -> bool {
        self.now += TICK;
        if self.rng.bool() {
            self.server.world.flush();
        }
        while self.rng.u8(..4) != 0 && self.take_commit() {}
        let Server { hub, jobs, done, lods, world, ticks_per_job, .. } = &mut self.server;
        lods.try_iter().for_each(|changed| hub.handle_lods(&changed));
        let is_refreshing = self.now.as_millis().is_multiple_of(50) && world.refresh_lods();
        let count = if *ticks_per_job == 0 {
            self.rng.shuffle(jobs);
            jobs.len().saturating_sub(self.rng.usize(..=jobs.len() / 2 + 1))
        } else {
            usize::from((self.now.as_millis() / TICK.as_millis()).is_multiple_of(*ticks_per_job))
        };
        for job in jobs.drain(..count.min(jobs.len())) {
            let sender = done.0.clone();
            job.run(move |done| _ = sender.send(done));
        }
        done.1.try_iter().for_each(|done| hub.handle_done(done));
        let waiting = hub.handle_time(self.now).is_some() || is_refreshing;

        for index in 0..self.players.len() {
            let seen = self[index].events.len();
            self.players[index].step(&mut self.server.hub, self.now, &mut self.rng);
            self.check_news(&self[index], seen);
        }
        let Server { hub, jobs, .. } = &mut self.server;
        jobs.extend(std::iter::from_fn(|| hub.poll_job()));
        while let Some(wake) = hub.poll_wake() {
            let (Wake::Live(id) | Wake::Terrain(id)) = wake;
            let connections = self.players.iter_mut().flat_map(|player| &mut player.connection);
            for connection in connections.filter(|connection| connection.id == Some(id)) {
                connection.woken[usize::from(wake != Wake::Live(id))] = true;
            }
        }
        waiting || !jobs.is_empty() || !self.players.iter().all(Player::is_idle)
    }

    /// Steps until `done`, and returns how long that took.
    #[track_caller]
    pub fn run_until(&mut self, mut done: impl FnMut(&Self) -> bool) -> Duration {
        let start = self.now;
        while !done(self) {
            assert!(self.now - start < Duration::from_secs(300), "it never happened");
            self.step();
        }
        self.now - start
    }

    /// Steps until nothing more happens.
    pub fn settle(&mut self) {
        let (start, mut quiet) = (self.now, 0);
        while quiet < 32 {
            assert!(self.now - start < Duration::from_secs(300), "the traffic never ends");
            quiet = if self.step() { 0 } else { quiet + 1 };
        }
    }

    pub fn held(&self, player: usize) -> BTreeSet<ChunkPos> {
        self[player].session.replica().chunks().map(|(pos, _)| pos).collect()
    }

    /// Checks that a player holds exactly these areas, as the server has them.
    #[track_caller]
    pub fn assert_holds(&self, player: usize, areas: &[Area]) {
        let wanted = areas.iter().flat_map(|area| area.sets()).flat_map(ChunkSet::iter).collect();
        assert_eq!(self.held(player), wanted);
        self.assert_agrees(player);
    }

    /// Checks that all that a player holds is as the server has it, with nothing left predicted.
    #[track_caller]
    pub fn assert_agrees(&self, player: usize) {
        let session = &self[player].session;
        assert!(session.ready().is_some(), "player {player} isn't ready");
        for (pos, chunk) in session.replica().chunks() {
            let truth = self.server.world.load(pos, Form::Packet).unwrap();
            assert!(same_voxels(chunk, &truth), "player {player} differs in chunk {pos}");
            assert!(same_voxels(&session.chunk(pos).unwrap(), chunk), "a ghost in chunk {pos}");
        }
        for (pos, chunk) in session.replica().lods().filter(|(pos, _)| pos.level > 0) {
            let truth = self.server.world.load_lod(pos).unwrap();
            assert!(same_voxels(chunk, &truth), "player {player} differs in chunk {pos}");
        }
    }

    fn take_commit(&mut self) -> bool {
        let Ok(commit) = self.server.commits.try_recv() else { return false };
        for change in &commit.changes {
            self.history.insert((change.pos, change.chunk.version), change.chunk.clone());
        }
        self.server.hub.handle_commit(commit);
        true
    }

    /// A chunk that arrives or changes is one that the world once had, in a form that the player
    /// can use, within its memory.
    fn check_news(&self, player: &Player, seen: usize) {
        let (replica, capabilities) = (player.session.replica(), player.capabilities);
        let mut touched = BTreeSet::new();
        for event in &player.events[seen..] {
            match event {
                Event::Loaded(chunks) => {
                    touched.extend(chunks.iter());
                    let loaded = chunks.iter().filter_map(|pos| replica.chunk(pos));
                    let packets =
                        loaded.flat_map(Chunk::channels).filter(|it| it.has(Form::Packet));
                    let needs_zstd = packets.map(Channel::packet).any(|it| codec::needs_zstd(&it));
                    assert!(capabilities.zstd || !needs_zstd);
                }
                Event::Changed(changes) => touched.extend(changes.iter().map(|(pos, _)| pos)),
                _ => {}
            }
        }
        if let Some(limit) = capabilities.memory_bytes.filter(|_| !touched.is_empty()) {
            let sizes = replica.held().map(|it| it.2).chain(replica.held_coarse().map(|it| it.2));
            let costs = sizes.map(|bytes| bytes as usize + CHUNK_OVERHEAD_BYTES);
            assert!(costs.sum::<usize>() as u64 <= limit);
        }
        let recorded = self.history.keys().map(|(_, version)| *version).max().unwrap_or(0);
        for (pos, chunk) in touched.into_iter().filter_map(|pos| Some((pos, replica.chunk(pos)?))) {
            for id in blocks(&chunk.channels()[0]) {
                let mut material = self.server.world.material(id).unwrap();
                material.name.retain(|_| capabilities.material_names);
                assert_eq!(replica.material(id), Some(&material));
            }
            let then = self.history.range((pos, 0)..=(pos, chunk.version)).next_back();
            if let Some((_, then)) = then.filter(|_| chunk.version <= recorded) {
                assert!(same_voxels(chunk, then), "chunk {pos} never was so at {}", chunk.version);
            }
        }
    }
}

impl Index<usize> for Sim {
    type Output = Player;

    fn index(&self, player: usize) -> &Player {
        &self.players[player]
    }
}

impl IndexMut<usize> for Sim {
    fn index_mut(&mut self, player: usize) -> &mut Player {
        &mut self.players[player]
    }
}

/// The ids in a channel's base and in its pending edits.
fn blocks(channel: &Channel) -> impl Iterator<Item = u32> {
    let base = match channel.has(Form::Packet) {
        true => codec::palette(&channel.packet()).unwrap(),
        false => channel.to_dense().unwrap().palette().to_vec(),
    };
    base.into_iter().chain(channel.pending().map(|(_, value)| value)).map(|value| value as u32)
}

/// A reduced `a` is meant to differ, so it only has to be as new.
fn same_voxels(a: &Chunk, b: &Chunk) -> bool {
    let packed = |channel: &Channel| channel.has(Form::Packet);
    if packed(&a.channels()[0]) && codec::is_reduced(&a.channels()[0].packet()) {
        return a.version >= b.version;
    }
    a.channels().iter().zip(b.channels()).all(|(a, b)| {
        (packed(a) && packed(b) && a.packet() == b.packet() && a.pending().eq(b.pending()))
            || a.to_dense().unwrap() == b.to_dense().unwrap()
    })
}
