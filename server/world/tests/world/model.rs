//! Random edits, faults, upkeep and power cuts, against a plain array.

use fastrand::Rng;
use voxhold_store::Fault;
use voxhold_voxel::{Channel, ChunkBox, ChunkPos, Dense, Form, Pos, Value, VoxelBox};
use voxhold_world::{Edit, ErrorKind, Op, Options, Reader};

use crate::rig::Rig;

const CHUNKS: ChunkBox = ChunkBox::new(ChunkPos::new(-1, -1, 0), ChunkPos::new(1, 1, 1));

/// Both channels of every voxel in [`CHUNKS`].
#[derive(Clone, PartialEq)]
struct Model([Vec<Value>; 2]);

fn index(at: Pos) -> usize {
    ((at.x + 32) + 64 * (at.y + 32) + 4096 * at.z) as usize
}

impl Model {
    fn read(reader: &Reader) -> Self {
        let mut model = Self([0, 1].map(|_| vec![0; 64 * 64 * 32]));
        for pos in CHUNKS.iter() {
            let chunk = reader.load(pos, Form::Packet).unwrap();
            for (values, channel) in model.0.iter_mut().zip(chunk.channels()) {
                let dense = channel.to_dense().unwrap();
                pos.voxels().iter().for_each(|at| values[index(at)] = dense.get(at.cell()));
            }
        }
        model
    }

    /// The model after `ops` and how many writes changed it, unless an expectation fails.
    fn after(&self, ops: &[Op]) -> Option<(Self, u64)> {
        let (mut next, mut changed) = (self.clone(), 0);
        for op in ops {
            let dense = match op {
                Op::Put { voxels, .. } => Some(voxels.to_dense().unwrap()),
                _ => None,
            };
            for at in op.area().iter() {
                let held = &mut next.0[usize::from(op.channel())][index(at)];
                let value = match *op {
                    Op::Set { expect: Some(expect), .. }
                    | Op::Fill { expect: Some(expect), .. }
                        if expect != *held =>
                    {
                        return None;
                    }
                    Op::Set { value, .. } | Op::Fill { value, .. } => value,
                    Op::Put { keep, .. } => Some(dense.as_ref()?.get(at.cell()))
                        .filter(|&value| Some(value) != keep)
                        .unwrap_or(*held),
                };
                changed += u64::from(std::mem::replace(held, value) != value);
            }
        }
        Some((next, changed))
    }
}

fn random_op(rng: &mut Rng) -> Op {
    let channel = rng.u8(..2);
    let value =
        |rng: &mut Rng| if channel == 1 && rng.bool() { rng.u128(..) } else { rng.u128(..4) };
    let at = Pos::new(rng.i64(-32..32), rng.i64(-32..32), rng.i64(0..32));
    let expect = (rng.u8(..12) == 0).then_some(0);
    match rng.u8(..10) {
        0 => Op::Fill { channel, area: at.chunk().voxels(), value: value(rng), expect },
        1..4 => {
            let area =
                VoxelBox::new(at, at + Pos::new(rng.i64(1..40), rng.i64(1..9), rng.i64(1..9)));
            Op::Fill {
                channel,
                area: area.intersection(CHUNKS.voxels()).unwrap(),
                value: value(rng),
                expect,
            }
        }
        4 => {
            let rarity = [20, 1000][rng.usize(..2)];
            let voxels = Dense::from_fn(|_| if rng.u32(..rarity) == 0 { value(rng) } else { 3 });
            Op::Put {
                channel,
                chunk: at.chunk(),
                voxels: Channel::from_dense(voxels),
                keep: rng.bool().then_some(3),
            }
        }
        _ => Op::Set { channel, at, value: value(rng), expect },
    }
}

#[test]
fn acknowledged_edits_survive_and_none_is_half_applied() {
    for seed in 0..8 {
        let mut rng = Rng::with_seed(seed);
        let residency_bytes = [1, 50_000, 1 << 30][seed as usize % 3];
        let mut rig = Rig::with("grid", Options { residency_bytes, ..Options::default() });
        let mut model = Model::read(&rig.world.reader(CHUNKS));
        for step in 0..25 {
            let world = rig.world.clone();
            let (frozen, before) = (world.reader(CHUNKS), model.clone());
            if rng.u8(..4) == 0 {
                rig.store
                    .fail([Fault::Write, Fault::Sync, Fault::Report][rng.usize(..3)], rng.u32(..3));
            }
            let edits: Vec<Vec<Op>> = (0..rng.u8(1..4))
                .map(|_| (0..rng.u8(1..5)).map(|_| random_op(&mut rng)).collect())
                .collect();
            let answers: Vec<_> =
                edits.iter().map(|ops| rig.submit(Edit::new(ops.clone()))).collect();
            world.flush();

            let mut if_unknown_landed = model.clone();
            for (ops, answer) in edits.iter().zip(answers) {
                match (
                    answer.recv().unwrap().map_err(|error| error.kind()),
                    if_unknown_landed.after(ops),
                ) {
                    (Ok(outcome), Some((next, changed))) if outcome.changed == changed => {
                        (model, if_unknown_landed) = (next.clone(), next);
                    }
                    (Err(ErrorKind::OutcomeUnknown), Some((next, _))) => if_unknown_landed = next,
                    (Err(ErrorKind::Conflict | ErrorKind::OutcomeUnknown), None)
                    | (Err(ErrorKind::Unavailable), _) => {}
                    (answer, _) => panic!("seed {seed}, step {step}: {answer:?}"),
                }
            }
            let version = world.version();
            rig.pass(rng.u64(..50));
            match rng.u8(..4) {
                0 => rig.restart(),
                1 => {
                    let _ = world.checkpoint();
                    rig.restart();
                }
                _ => {
                    while rig.worlds.maintain().is_err() || rig.worlds.store().writable().is_err() {
                    }
                    assert!(
                        rng.u8(..3) > 0 || Model::read(&frozen) == before,
                        "seed {seed}, step {step}"
                    );
                }
            }
            let found = Model::read(&rig.world.reader(CHUNKS));
            assert!(found == model || found == if_unknown_landed, "seed {seed}, step {step}");
            assert!(rig.world.version() >= version, "seed {seed}, step {step}");
            model = found;
        }
    }
}
