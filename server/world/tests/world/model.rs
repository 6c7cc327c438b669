//! Random edits, faults, upkeep and power cuts, against a plain array.

use std::collections::BTreeMap;

use fastrand::Rng;
use voxhold_store::Fault;
use voxhold_voxel::{
    Answer, Channel, ChunkBox, ChunkPos, Clip, Dense, Filter, Form, Pos, Query, Value, VoxelBox,
};
use voxhold_world::{Edit, ErrorKind, Op, Options, Reader, Shape, World};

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
            let before = next.0[usize::from(op.channel())].clone();
            let dense = match op {
                Op::Put { voxels, .. } => Some(voxels.to_dense().unwrap()),
                _ => None,
            };
            for at in op.area().iter() {
                let (held, offset) = (before[index(at)], at - op.area().min);
                let offered =
                    |value, filter: Filter| if filter.matches(value) { value } else { held };
                let value = match *op {
                    Op::Set { expect: Some(expect), .. }
                    | Op::Fill { expect: Some(expect), .. }
                        if expect != held =>
                    {
                        return None;
                    }
                    Op::Set { value, .. } | Op::Fill { value, .. } => value,
                    Op::Paint { shape: Shape::Sphere { centre, radius }, .. }
                        if (at - centre).to_array().map(|axis| axis * axis).iter().sum::<i64>()
                            > i64::from(radius * radius) =>
                    {
                        held
                    }
                    Op::Paint { filter, value, .. } => {
                        if filter.matches(held) {
                            value
                        } else {
                            held
                        }
                    }
                    Op::Paste { ref clip, filter, .. } => {
                        offered(clip.get(offset.to_array().map(|axis| axis as usize))?, filter)
                    }
                    Op::Copy { from, filter, .. } => {
                        offered(before[index(from.min + offset)], filter)
                    }
                    Op::Put { filter, .. } => offered(dense.as_ref()?.get(at.cell()), filter),
                    Op::Revert { .. } => unreachable!("the tests of history make these"),
                };
                next.0[usize::from(op.channel())][index(at)] = value;
                changed += u64::from(held != value);
            }
        }
        Some((next, changed))
    }

    fn check_queries(&self, world: &World, rng: &mut Rng) {
        let (channel, area, filter) =
            (rng.u8(..2), random_box(rng, [64, 64, 32]), random_filter(rng));
        let mut counts = BTreeMap::new();
        let values = || area.iter().map(|at| self.0[usize::from(channel)][index(at)]);
        values()
            .filter(|&value| filter.matches(value))
            .for_each(|value| *counts.entry(value).or_default() += 1);
        let ask = |query| world.query(channel, &query).unwrap().0;
        assert_eq!(ask(Query::Count { area, filter }), Answer::Count(counts.values().sum()));
        assert_eq!(ask(Query::Any { area, filter }), Answer::Any(!counts.is_empty()));
        assert_eq!(ask(Query::Histogram { area, filter }), Answer::Histogram(counts));
        let Answer::Copy(clip) = ask(Query::Copy { area }) else { panic!("not a copy") };
        assert!(clip.cells().iter().map(|&cell| clip.palette()[cell as usize]).eq(values()));
    }
}

fn random_box(rng: &mut Rng, most: [i64; 3]) -> VoxelBox {
    let size = Pos::from(most.map(|most| rng.i64(1..=most)));
    placed(rng, size)
}

fn placed(rng: &mut Rng, size: Pos) -> VoxelBox {
    let min =
        Pos::new(rng.i64(-32..=32 - size.x), rng.i64(-32..=32 - size.y), rng.i64(0..=32 - size.z));
    VoxelBox::new(min, min + size)
}

fn random_filter(rng: &mut Rng) -> Filter {
    let (value, mask) = (rng.u128(..4), 1);
    [
        Filter::Any,
        Filter::NonZero,
        Filter::Equal(value),
        Filter::NotEqual(value),
        Filter::Masked { mask, value },
    ][rng.usize(..5)]
}

/// A copy comes only first, since it may not read what its own edit wrote.
fn random_op(rng: &mut Rng, is_first: bool) -> Op {
    let (channel, filter) = (rng.u8(..2), random_filter(rng));
    let value =
        |rng: &mut Rng| if channel == 1 && rng.bool() { rng.u128(..) } else { rng.u128(..4) };
    let (at, area) = (random_box(rng, [1; 3]).min, random_box(rng, [50, 20, 20]));
    let expect = (rng.u8(..12) == 0).then_some(0);
    match rng.u8(..14) {
        0 => Op::Fill { channel, area: at.chunk().voxels(), value: value(rng), expect },
        1..3 => Op::Fill { channel, area, value: value(rng), expect },
        3 => {
            let rarity = [2, 1000][rng.usize(..2)];
            let voxels = Dense::from_fn(|_| if rng.u32(..rarity) == 0 { value(rng) } else { 0 });
            Op::Put { channel, chunk: at.chunk(), voxels: Channel::from_dense(voxels), filter }
        }
        4 => Op::Paint {
            channel,
            shape: Shape::Box([area, CHUNKS.voxels()][rng.usize(..2)]),
            filter,
            value: value(rng),
        },
        5 => {
            let radius = rng.u32(..16);
            let centre =
                placed(rng, Pos::splat((2 * radius + 1).into())).min + Pos::splat(radius.into());
            Op::Paint {
                channel,
                shape: Shape::Sphere { centre, radius },
                filter,
                value: value(rng),
            }
        }
        6 => {
            let (palette, cells) =
                ((0..5).map(|_| value(rng)).collect(), area.iter().map(|_| rng.u32(..5)).collect());
            let clip = Clip::new(area.size().map(|side| side as usize), palette, cells).unwrap();
            Op::Paste { channel, at: area.min, clip: clip.into(), filter }
        }
        7..11 if is_first => {
            Op::Copy { channel, from: area, to: placed(rng, area.max - area.min).min, filter }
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
                .map(|_| (0..rng.u8(1..5)).map(|place| random_op(&mut rng, place == 0)).collect())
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
            model.check_queries(&rig.world, &mut rng);
        }
    }
}
