//! A session in an arena, wired straight to a hub, and a flash chip that can lose its power.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::{Arc, mpsc};
use std::time::Duration;

use embedded_storage::nor_flash::{self, NorFlash, NorFlashErrorKind, ReadNorFlash};
use voxhold_client_core::{
    Arena, ArenaOptions, Config, Event, FlashPager, Lane, Refusal, Replica, Session,
};
use voxhold_proto::frame::{self, Deframer};
use voxhold_proto::limits;
use voxhold_proto::message::client_message::Kind;
use voxhold_replication::{ClientId, Hub};
use voxhold_store::MemoryStore;
use voxhold_voxel::{CHUNK_CELLS, Cell, ChunkPos, Class, Dense, Form, Material, MaterialId, Pos};
use voxhold_world::{Commit, Edit, Following, Op, World, WorldSpec, Worlds};

use crate::sim::options;

pub const SECTOR: usize = 4096;

pub struct Rig {
    pub world: Arc<World>,
    pub session: Session<Arena>,
    pub events: Vec<Event>,
    /// All that the hub has sent on this connection.
    pub received: Vec<u8>,
    hub: Hub,
    client: Option<ClientId>,
    commits: mpsc::Receiver<Arc<Commit>>,
    now: Duration,
    _keep: (Arc<Worlds>, Following),
}

#[derive(Clone)]
pub struct Flash(pub Rc<RefCell<Chip>>);

pub struct Chip {
    pub bytes: Vec<u8>,
    pub erases: Vec<u32>,
    /// How many more bytes change before the power fails.
    pub power: usize,
}

pub fn session(bytes: usize, options: ArenaOptions) -> Session<Arena> {
    // A repeated nonce would make a rebooted device's edits look like retries.
    let config = Config::new("main", "token", std::array::from_fn(|_| fastrand::u8(..)));
    Session::in_arena(config, vec![0; bytes].leak(), options).unwrap()
}

impl Rig {
    pub fn new(generator: &str, session: Session<Arena>) -> Self {
        let worlds = Worlds::open(Arc::new(MemoryStore::default()), options()).unwrap();
        let world = worlds.create(WorldSpec::new("main", generator)).unwrap();
        let (sender, commits) = mpsc::channel();
        let following = world.follow(move |commit| _ = sender.send(commit.clone()));
        let hub = Hub::new(world.clone(), Default::default());
        let (events, received, client, now) = Default::default();
        let _keep = (worlds, following);
        let mut rig = Self { world, session, events, received, hub, client, commits, now, _keep };
        rig.reconnect();
        rig
    }

    pub fn reconnect(&mut self) {
        self.client.take().inspect(|&id| self.hub.leave(id));
        self.received.clear();
        self.session.handle_connected();
    }

    pub fn reboot(&mut self, session: Session<Arena>) {
        self.session = session;
        self.reconnect();
    }

    /// Runs until nothing more happens, and gives the bytes that the device took in meanwhile.
    pub fn settle(&mut self) -> usize {
        let before = self.received.len();
        assert!(
            (0..10_000).any(|_| (0..3).all(|_| !self.step().unwrap())),
            "the traffic never ends"
        );
        self.received.len() - before
    }

    /// One round trip. Says whether anything happened.
    pub fn step(&mut self) -> Result<bool, Refusal> {
        self.now += Duration::from_millis(30);
        let (mut frames, sent) =
            (Deframer::new(limits::EDIT_FRAME_BYTES), self.session.poll_transmit());
        frames.push(sent.as_deref().unwrap_or_default());
        while let Some(frame) = frames.pop()? {
            let message = frame::read_client(frame)?;
            match &message.kind {
                Some(Kind::Hello(hello)) => self.client = Some(self.hub.join(hello, 0)?),
                _ => self.hub.handle_message(self.client.unwrap(), message, self.now)?,
            }
        }
        let (id, (sender, done)) = (self.client.unwrap(), mpsc::channel());
        let mut busy = sent.is_some();
        while let Some(job) = self.hub.poll_job() {
            let sender = sender.clone();
            job.run(move |done| sender.send(done).unwrap());
            busy = true;
        }
        self.world.flush();
        self.commits.try_iter().for_each(|commit| self.hub.handle_commit(commit));
        done.try_iter().for_each(|done| self.hub.handle_done(done));
        self.hub.handle_time(self.now);
        while self.hub.poll_wake().is_some() {}
        for bytes in
            [self.hub.poll_live(id), self.hub.poll_terrain(id, self.now)].into_iter().flatten()
        {
            self.received.extend(&bytes);
            for bytes in bytes.chunks(1024) {
                self.session.handle_bytes(Lane::Live, bytes)?;
                self.events.extend(std::iter::from_fn(|| self.session.poll_event()));
            }
            busy = true;
        }
        Ok(busy)
    }

    pub fn set(&self, blocks: impl IntoIterator<Item = (Pos, MaterialId)>) {
        let ops = blocks.into_iter().map(|(at, block)| Op::set(at, block));
        self.world.edit(Edit::new(ops.collect())).unwrap();
    }

    /// Gives every voxel of a chunk a block.
    pub fn paint(&self, pos: ChunkPos, mut block: impl FnMut() -> MaterialId) {
        self.set((0..CHUNK_CELLS).map(|cell| (pos.voxel(Cell::from_index(cell)), block())));
    }

    /// Adds materials of many colours, every fifth of them see-through, and gives their ids.
    pub fn add_materials(&self, count: usize) -> Vec<MaterialId> {
        let material = |number: usize| Material {
            name: format!("paint{number}"),
            color: [number as u8, (number * 7) as u8, (number / 3) as u8],
            class: if number.is_multiple_of(5) { Class::SeeThrough } else { Class::Solid },
        };
        self.world.define(&(0..count).map(material).collect::<Vec<_>>()).unwrap()
    }

    pub fn truth(&self, pos: ChunkPos) -> Dense {
        self.world.load(pos, Form::Packet).unwrap().channels()[0].to_dense().unwrap()
    }

    pub fn held(&self) -> Vec<ChunkPos> {
        self.session.replica().held().map(|(pos, ..)| pos).collect()
    }

    /// Checks that each held voxel is the server's, or of the same class in a reduced chunk, and
    /// that its look is known.
    #[track_caller]
    pub fn assert_agrees(&self) {
        assert!(self.session.ready().is_some());
        let (arena, mut ids) = (self.session.replica(), vec![0; CHUNK_CELLS]);
        for pos in self.held() {
            self.session.read(pos.voxels(), &mut ids).unwrap();
            let truth = self.truth(pos);
            let pairs = ids
                .iter()
                .enumerate()
                .map(|(cell, &id)| (id, truth.get(Cell::from_index(cell)) as u32));
            let mut pairs: Vec<_> = pairs.collect();
            pairs.dedup();
            for (ours, theirs) in pairs {
                let (look, material) =
                    (arena.look(ours).unwrap(), self.world.material(theirs).unwrap());
                assert_eq!(look.class, material.class);
                assert!(
                    arena.is_reduced(pos) || (ours, look.color) == (theirs, material.color),
                    "in {pos}"
                );
            }
        }
    }
}

impl Flash {
    pub fn new(sectors: usize) -> Self {
        let chip = Chip {
            bytes: vec![0xff; sectors * SECTOR],
            erases: vec![0; sectors],
            power: usize::MAX,
        };
        Self(Rc::new(chip.into()))
    }

    /// A device that has just been switched on with this chip.
    pub fn boot(&self) -> Session<Arena> {
        let pager = FlashPager::new(self.clone(), 0..self.capacity() as u32).unwrap();
        session(60_000, ArenaOptions { pager: Some(Box::new(pager)), ..ArenaOptions::default() })
    }
}

impl Chip {
    fn change(&mut self, at: usize, to: u8) -> Result<(), NorFlashErrorKind> {
        self.power = self.power.checked_sub(1).ok_or(NorFlashErrorKind::Other)?;
        self.bytes[at] = to;
        Ok(())
    }
}

impl nor_flash::ErrorType for Flash {
    type Error = NorFlashErrorKind;
}

impl ReadNorFlash for Flash {
    const READ_SIZE: usize = 4;

    fn read(&mut self, offset: u32, bytes: &mut [u8]) -> Result<(), Self::Error> {
        nor_flash::check_read(self, offset, bytes.len())?;
        bytes.copy_from_slice(&self.0.borrow().bytes[offset as usize..][..bytes.len()]);
        Ok(())
    }

    fn capacity(&self) -> usize {
        self.0.borrow().bytes.len()
    }
}

impl NorFlash for Flash {
    const WRITE_SIZE: usize = 4;
    const ERASE_SIZE: usize = SECTOR;

    fn erase(&mut self, from: u32, to: u32) -> Result<(), Self::Error> {
        nor_flash::check_erase(self, from, to)?;
        let chip = &mut *self.0.borrow_mut();
        (from as usize / SECTOR..to as usize / SECTOR).for_each(|sector| chip.erases[sector] += 1);
        (from..to).try_for_each(|at| chip.change(at as usize, 0xff))
    }

    fn write(&mut self, offset: u32, bytes: &[u8]) -> Result<(), Self::Error> {
        nor_flash::check_write(self, offset, bytes.len())?;
        let chip = &mut *self.0.borrow_mut();
        (offset as usize..)
            .zip(bytes)
            .try_for_each(|(at, byte)| chip.change(at, chip.bytes[at] & byte))
    }
}
