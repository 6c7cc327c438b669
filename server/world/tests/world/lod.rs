use std::collections::BTreeMap;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, mpsc};

use voxhold_store::{Batch, Entry, Fault, Key, Store, Table};
use voxhold_terrain::GenerateError;
use voxhold_voxel::lod::{LodPos, MAX_LEVEL, Octant};
use voxhold_voxel::{Chunk, ChunkBox, ChunkPos, Dense, Pos, VoxelBox};
use voxhold_world::{Background, ErrorKind, LodSource, Op, Options, World};

use crate::rig::{Rig, fill, set};

const BRICK: u32 = 30;

fn voxels(chunk: &Chunk) -> Dense {
    chunk.channels()[0].to_dense().unwrap()
}

fn load(rig: &Rig, pos: LodPos) -> (u64, Dense) {
    let chunk = rig.world.load_lod(pos).unwrap();
    (chunk.version, voxels(&chunk))
}

fn over(at: [i64; 3]) -> impl Iterator<Item = LodPos> {
    (1..=MAX_LEVEL).map(move |level| LodPos::containing(level, at.into()))
}

fn downsampled(rig: &Rig) -> u64 {
    rig.worlds.counters().chunks_downsampled.load(Relaxed)
}

fn refresh(rig: &Rig) {
    while rig.world.refresh_lods() {}
}

#[test]
fn untouched_terrain_is_generated_at_its_level_and_never_stored() {
    let rig = Rig::new("normal");
    let (generator, _) = voxhold_terrain::built_in("normal", None, 7).unwrap();
    let bytes = rig.store.disk_bytes();
    for pos in over([5, -5, 5]) {
        assert_eq!(load(&rig, pos), (0, generator.generate_coarse(pos.level, pos.chunk).unwrap()));
    }
    rig.worlds.checkpoint().unwrap();
    assert_eq!((downsampled(&rig), rig.store.disk_bytes()), (0, bytes));
    let sky = ChunkBox::new(ChunkPos::new(-99, 9, -99), ChunkPos::splat(99));
    assert_eq!(rig.world.uniform_lod(4, sky).unwrap().channels()[0].as_uniform(), Some(0));
    for pos in [LodPos::new(17, ChunkPos::default()), LodPos::new(9, ChunkPos::splat(i64::MAX))] {
        let kind = rig.world.load_lod(pos).unwrap_err().kind();
        assert!(matches!(kind, ErrorKind::Invalid | ErrorKind::OutsideWorld));
    }
}

#[test]
fn tower_shows_from_afar_and_leaves_no_trace_once_cleared() {
    let (mut rig, untouched) = (Rig::new("flat"), Rig::new("flat"));
    rig.edit([fill([70, 0, 70], [71, 600, 71], BRICK)]).unwrap();
    for pos in over([70, 256, 70]).take(8) {
        let (version, voxels) = load(&rig, pos);
        let cell = Pos::new(70, 256, 70).map(|axis| axis >> pos.level).cell();
        assert_eq!((version, voxels.get(cell)), (1, BRICK.into()), "{pos}");
    }
    rig.worlds.checkpoint().unwrap();
    rig.edit([fill([70, 0, 70], [71, 600, 71], 0)]).unwrap();
    rig.restart();
    for pos in over([70, 0, 70]).chain(over([70, 599, 70])) {
        assert_eq!(load(&rig, pos), (2, load(&untouched, pos).1), "{pos}");
    }
}

#[test]
fn one_voxel_changes_next_to_nothing_in_generated_terrain() {
    let (rig, untouched) = (Rig::new("normal"), Rig::new("normal"));
    let at = rig.world.spawn().to_array();
    rig.edit([set(at, BRICK)]).unwrap();
    for pos in over(at) {
        let differences = load(&rig, pos).1.count_differences(&load(&untouched, pos).1);
        assert!(differences <= if pos.level < 4 { 2 } else { 0 }, "{differences} in {pos}");
    }
}

/// A watcher that only reloads what it is told of, and a world that is built once at the end.
#[test]
fn every_level_equals_a_fresh_build_after_any_history() {
    for seed in 0..6 {
        let mut random = fastrand::Rng::with_seed(seed);
        let generator = ["void", "flat", "normal"][seed as usize % 3];
        let residency_bytes = if seed < 3 { 40 << 10 } else { 64 << 20 };
        let mut rig = Rig::with(generator, Options { residency_bytes, ..Options::default() });
        let fresh = Rig::new(generator);
        let near =
            |level| voxhold_voxel::lod::covering(level, VoxelBox::at(Pos::default()).grown(63));
        let all: Vec<_> = (1..7)
            .flat_map(|level| near(level).iter().map(move |at| LodPos::new(level, at)))
            .collect();
        for _ in 0..4 {
            let (sender, told) = mpsc::channel();
            let _following =
                rig.world.follow_lods(move |changed| sender.send(changed.to_vec()).unwrap());
            let mut held = BTreeMap::new();
            let fetch = |world: &World, pos| {
                world.peek_lod(pos).unwrap_or_else(|| world.load_lod(pos).unwrap())
            };
            for _ in 0..30 {
                match random.u8(..10) {
                    0..4 => {
                        let min = Pos::from([(); 3].map(|()| random.i64(-60..20)));
                        let size = Pos::from([(); 3].map(|()| random.i64(1..40)));
                        let op = Op::fill(
                            VoxelBox::new(min, min + size),
                            [0, 0, 6, BRICK][random.usize(..4)],
                        );
                        fresh.edit([op.clone()]).unwrap();
                        rig.edit([op]).unwrap();
                    }
                    4..7 => {
                        let pos = all[random.usize(..all.len())];
                        held.insert(pos, fetch(&rig.world, pos));
                    }
                    7 => _ = rig.world.refresh_lods(),
                    8 => rig.worlds.checkpoint().unwrap(),
                    _ => rig.pass(40),
                }
            }
            refresh(&rig);
            refresh(&rig);
            for pos in told.try_iter().flatten() {
                held.entry(pos).and_modify(|chunk| *chunk = fetch(&rig.world, pos));
            }
            for (&pos, chunk) in &held {
                assert_eq!(voxels(chunk), load(&rig, pos).1, "seed {seed}, {pos}");
            }
            rig.store.fail(
                [Fault::Write, Fault::Sync, Fault::Report][random.usize(..3)],
                random.u32(..3),
            );
            let _ = rig.worlds.checkpoint();
            rig.restart();
        }
        for &pos in &all {
            assert_eq!(load(&rig, pos), load(&fresh, pos), "seed {seed}, {pos}");
        }
    }
}

#[test]
fn levels_cost_nothing_unasked_and_are_built_once() {
    let mut rig = Rig::new("void");
    rig.edit([fill([0, 0, 0], [250, 40, 250], BRICK)]).unwrap();
    refresh(&rig);
    rig.worlds.checkpoint().unwrap();
    assert_eq!(downsampled(&rig), 0);

    let top = LodPos::new(8, ChunkPos::default());
    let first = load(&rig, top);
    assert_eq!(downsampled(&rig), 128 + 16 + 4 + 5);
    rig.worlds.checkpoint().unwrap();
    rig.restart();
    assert_eq!((load(&rig, top), downsampled(&rig)), (first, 0));
    rig.edit([fill([0, 0, 0], [9, 9, 9], 0)]).unwrap();
    assert_eq!((load(&rig, top).0, downsampled(&rig)), (2, 8));
}

#[test]
fn background_wakes_for_each_commit_once_levels_are_in_use() {
    let (rig, (sender, told)) = (Rig::new("flat"), mpsc::channel());
    let _following = rig.world.follow_lods(move |changed| _ = sender.send(changed.to_vec()));
    // Neither may keep the other from stopping.
    let _backgrounds = [(); 2].map(|()| Background::start(&rig.worlds).unwrap());
    load(&rig, LodPos::containing(1, Pos::default()));
    for x in [900, 1900, 2900] {
        rig.edit([set([x, 9, 0], BRICK)]).unwrap();
        let (wanted, patience) =
            (LodPos::containing(1, Pos::new(x, 9, 0)), std::time::Duration::from_secs(120));
        while !told.recv_timeout(patience).unwrap().contains(&wanted) {}
    }
}

#[test]
fn watchers_hear_only_of_levels_that_an_edit_shows_in() {
    let rig = Rig::new("flat");
    let (sender, told) = mpsc::channel();
    let _following = rig.world.follow_lods(move |changed| sender.send(changed.to_vec()).unwrap());
    over([8, -8, 8]).for_each(|pos| _ = load(&rig, pos));
    rig.edit([fill([8, -16, 8], [10, -14, 10], BRICK)]).unwrap();
    refresh(&rig);
    assert_eq!(
        told.try_iter().flatten().collect::<Vec<_>>(),
        [LodPos::containing(1, Pos::new(8, -8, 8))]
    );

    rig.pass(3600);
    let before = downsampled(&rig);
    rig.edit([set([8, -8, 8], BRICK)]).unwrap();
    refresh(&rig);
    assert!(told.try_iter().flatten().eq(over([8, -8, 8])), "unwatched chunks are named unbuilt");
    assert_eq!(downsampled(&rig), before);
    assert!(over([8, -8, 8]).all(|pos| rig.world.peek_lod(pos).is_none()));
}

#[test]
fn damaged_records_of_levels_are_made_anew() {
    let mut rig = Rig::new("flat");
    rig.edit([fill([0, 0, 0], [64, 50, 64], BRICK)]).unwrap();
    let pos = LodPos::new(5, ChunkPos::default());
    let before = load(&rig, pos);
    rig.worlds.checkpoint().unwrap();
    let mut damage = Batch::default();
    for table in [Table::LodMarks, Table::Lods] {
        let entries = rig.store.scan(&Key::table(1, table), 99).unwrap();
        assert!(!entries.is_empty());
        entries
            .into_iter()
            .for_each(|entry| damage.put_entry(Entry { bytes: vec![0; 9], ..entry }));
    }
    rig.store.commit(&damage).unwrap();
    rig.restart();
    assert_eq!(load(&rig, pos), before);
}

#[test]
fn application_supplies_its_own_downsampler_and_chunks() {
    struct Own;
    const SKYLINE: LodPos = LodPos::new(4, ChunkPos::new(0, 9, 0));
    impl LodSource for Own {
        fn revision(&self) -> u32 {
            1
        }
        fn downsample(&self, _: &World, _: u8, voxels: &Dense) -> Octant {
            Octant::uniform(voxels.palette().iter().copied().max().unwrap() as u32)
        }
        fn supplies(&self, _: &World, level: u8, area: ChunkBox) -> bool {
            level == SKYLINE.level && area.contains(SKYLINE.chunk)
        }
        fn supply(&self, _: &World, _: LodPos) -> Result<Option<Dense>, GenerateError> {
            Ok(Some(Dense::uniform(5)))
        }
    }
    let rig = Rig::new("void");
    rig.edit([set([1, 1, 1], BRICK)]).unwrap();
    let pos = LodPos::new(1, ChunkPos::default());
    assert_eq!(load(&rig, pos).1, Dense::uniform(0));
    rig.worlds.checkpoint().unwrap();

    let options = Options { lods: Arc::new(Own), ..Options::default() };
    let worlds =
        voxhold_world::Worlds::open(Arc::new(rig.store.after_power_cut()), options).unwrap();
    let world = worlds.get("main").unwrap();
    assert_eq!(Octant::read(&voxels(&world.load_lod(pos).unwrap()), 0), Octant::uniform(BRICK));
    assert!(world.peek_lod(SKYLINE).is_none());
    assert_eq!(voxels(&world.load_lod(SKYLINE).unwrap()), Dense::uniform(5));
}
