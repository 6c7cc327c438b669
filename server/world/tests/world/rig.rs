use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use voxhold_store::MemoryStore;
use voxhold_voxel::{MaterialId, Pos, VoxelBox, Width};
use voxhold_world::{ChannelSpec, Edit, Error, Op, Options, Outcome, World, WorldSpec, Worlds};

/// One world, with a 16-byte channel beside `block`.
pub struct Rig {
    pub store: Arc<MemoryStore>,
    pub worlds: Arc<Worlds>,
    pub world: Arc<World>,
    options: Options,
    seconds: Arc<AtomicU64>,
}

pub type Answer = mpsc::Receiver<Result<Outcome, Error>>;

impl Rig {
    pub fn new(generator: &str) -> Self {
        Self::with(generator, Options::default())
    }

    pub fn with(generator: &str, options: Options) -> Self {
        let seconds = Arc::new(AtomicU64::new(1_000_000));
        let now = seconds.clone();
        let options =
            Options { clock: Arc::new(move || Duration::from_secs(now.load(SeqCst))), ..options };
        let store = Arc::new(MemoryStore::default());
        let worlds = Worlds::open(store.clone(), options.clone()).unwrap();
        let channels = vec![ChannelSpec { name: "tag".into(), width: Width::U128 }];
        let spec = WorldSpec { seed: Some(7), channels, ..WorldSpec::new("main", generator) };
        Self { world: worlds.create(spec).unwrap(), store, worlds, options, seconds }
    }

    /// Cuts the power and starts again.
    pub fn restart(&mut self) {
        self.store = Arc::new(self.store.after_power_cut());
        self.worlds = Worlds::open(self.store.clone(), self.options.clone()).unwrap();
        self.world = self.worlds.get("main").unwrap();
    }

    pub fn pass(&self, seconds: u64) {
        self.seconds.fetch_add(seconds, SeqCst);
    }

    pub fn edit(&self, ops: impl Into<Vec<Op>>) -> Result<Outcome, Error> {
        self.world.edit(Edit::new(ops.into()))
    }

    pub fn submit(&self, edit: Edit) -> Answer {
        let (sender, receiver) = mpsc::channel();
        self.world.submit(edit, move |answer| _ = sender.send(answer));
        receiver
    }

    pub fn block(&self, at: impl Into<Pos>) -> MaterialId {
        self.world.get(0, at.into()).unwrap().value as MaterialId
    }
}

pub fn set(at: [i64; 3], block: MaterialId) -> Op {
    Op::set(at.into(), block)
}

pub fn fill(min: [i64; 3], max: [i64; 3], block: MaterialId) -> Op {
    Op::fill(VoxelBox::new(min.into(), max.into()), block)
}

pub fn with_id(id: &str, ops: impl Into<Vec<Op>>) -> Edit {
    Edit { id: Some(id.into()), ..Edit::new(ops.into()) }
}
