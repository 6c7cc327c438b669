//! Material definitions: the head of the table in the welcome, and the rest ahead of first use.

use foldhash::HashSet;
use voxhold_proto::limits;
use voxhold_proto::message::{Materials, server_message::Kind};
use voxhold_proto::payload::materials;
use voxhold_voxel::{Material, MaterialId, Value};
use voxhold_world::World;

use crate::client::Capabilities;
use crate::live::write_message;

/// The head is compressed once for every client, so it can take its time.
const HEAD_LEVEL: i32 = 16;
const PER_CLIENT_LEVEL: i32 = 1;

/// The first materials of the table, nameless and named, and how many each has.
///
/// It is the whole table in most worlds, and then no chunk's palette need ever be read.
#[derive(Default)]
pub struct Head([(MaterialId, Materials); 2]);

impl Head {
    pub fn get(&mut self, world: &World, names: bool) -> (MaterialId, Materials) {
        let count = world.material_count().min(limits::MATERIALS_PER_MESSAGE as MaterialId);
        let cached = &mut self.0[usize::from(names)];
        if cached.0 != count {
            let plain = pack(&look_up(world, 0..count), names);
            *cached = (count, materials::compress(plain, HEAD_LEVEL));
        }
        cached.clone()
    }
}

/// The materials that one lane of one client has defined.
pub struct Definitions {
    /// Every id below this came in the welcome.
    head: MaterialId,
    others: HashSet<MaterialId>,
    unsent: Vec<MaterialId>,
    capabilities: Capabilities,
}

impl Definitions {
    pub fn new(head: MaterialId, capabilities: Capabilities) -> Self {
        Self { head, others: HashSet::default(), unsent: Vec::new(), capabilities }
    }

    /// Whether the welcome had every id up to this one.
    pub fn cover(&self, highest: Value) -> bool {
        highest < self.head.into()
    }

    /// Notes that the lane is about to use these values of channel 0.
    pub fn require(&mut self, values: impl IntoIterator<Item = Value>) {
        let ids = values.into_iter().filter_map(|value| MaterialId::try_from(value).ok());
        self.unsent.extend(ids.filter(|&id| id >= self.head && self.others.insert(id)));
    }

    /// Appends frames that define all that was required.
    pub fn write(&mut self, out: &mut Vec<u8>, world: &World) {
        for ids in std::mem::take(&mut self.unsent).chunks(limits::MATERIALS_PER_MESSAGE) {
            self.write_fitted(out, &look_up(world, ids.iter().copied()));
        }
        if self.capabilities.forgetful {
            self.others.clear();
        }
    }

    fn write_fitted(&self, out: &mut Vec<u8>, definitions: &[(MaterialId, Material)]) {
        let mut message = pack(definitions, self.capabilities.names);
        if self.capabilities.zstd {
            message = materials::compress(message, PER_CLIENT_LEVEL);
        }
        // The longest name fits the smallest frame.
        if materials::size(&message) <= self.capabilities.payload_bytes {
            return write_message(out, 0, Kind::Materials(message));
        }
        let (first, second) = definitions.split_at(definitions.len() / 2);
        self.write_fitted(out, first);
        self.write_fitted(out, second);
    }
}

fn look_up(world: &World, ids: impl Iterator<Item = MaterialId>) -> Vec<(MaterialId, Material)> {
    ids.filter_map(|id| Some((id, world.material(id)?))).collect()
}

fn pack(definitions: &[(MaterialId, Material)], names: bool) -> Materials {
    materials::write(definitions.iter().map(|(id, material)| (*id, material)), names)
}
