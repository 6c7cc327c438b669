//! The tick, the spatial hash against `rstar`, and a sparse world's memory.

use std::hint::black_box;
use std::sync::Arc;
use std::time::Duration;

use fastrand::Rng;
use rstar::{RTree, primitives::GeomWithData};
use voxhold_bench::timing::{best_of, print_table, time};
use voxhold_game::{Game, Library, Options, Rights, Role, Settings};
use voxhold_rules::message::ToServer;
use voxhold_rules::motion::Input;
use voxhold_rules::{Mode, Stack};
use voxhold_space::{Layout, Point, SparseSet, SpatialHash, VOXEL};
use voxhold_store::MemoryStore;
use voxhold_voxel::{Pos, VoxelBox};
use voxhold_world::{Edit, Op, WorldSpec, Worlds};

fn main() {
    let scenes = [("normal", 2048), ("normal", 512), ("flat", 128)];
    print_table(
        &["Tick", "Items falling", "Items at rest", "Worst", "Bytes a player"],
        &scenes.map(tick),
    );
    let scenes = [
        ([1024, 64, 1024], 4, 32),
        ([1024, 64, 1024], 16, 32),
        ([1024, 64, 1024], 64, 32),
        ([4096; 3], 64, 32),
        ([4096; 3], 64, 64),
    ];
    print_table(
        &["100,000 entities", "Scan", "rstar", "Ratio", "Move", "rstar", "Ratio"],
        &scenes.map(scans),
    );
    sparse_memory();
}

/// 1,000 running players and 10,000 items in a square. The time covers inputs, tick and output.
fn tick((generator, side): (&str, i64)) -> Vec<String> {
    let worlds = Worlds::open(Arc::new(MemoryStore::default()), Default::default()).unwrap();
    let world =
        worlds.create(WorldSpec { seed: Some(1), ..WorldSpec::new("main", generator) }).unwrap();
    let (terrain, _) = voxhold_terrain::built_in(generator, None, 1).unwrap();
    let mut game = Game::open(world.clone(), Library::built_in(), Options::default()).unwrap();
    _ = game.configure(Settings { mode: Mode::Survival, capacity: None }).unwrap();
    let place = |rng: &mut Rng| {
        let (x, z) = (rng.i64(0..side), rng.i64(0..side));
        Pos::new(x, terrain.surface(x, z), z)
    };
    let (mut rng, mut players) = (Rng::with_seed(1), Vec::new());
    for index in 0..1000 {
        let client = game.connect(Rights { author: 1, role: Role::Builder });
        game.handle(client, ToServer::Join(format!("p{index}")));
        _ = game
            .console(Rights::ADMIN, "admin", &format!("/tp {} p{index}", place(&mut rng)))
            .unwrap();
        players.push((client, Input::default()));
    }
    let (mut times, mut bytes) = (Vec::new(), 0);
    for first in 0..500 {
        // All are dropped at once. Those that are picked up or merged are then replaced.
        while first >= 40 && game.entity_count() < 11_000 {
            let at = Point::floor_of(place(&mut rng) + Pos::new(0, 12, 0));
            _ = game.drop_item(Stack::new("dirt", 40), at).unwrap();
        }
        world.flush();
        game.drain(|_, _| ());
        for (_, input) in players.iter_mut().skip(first as usize % 20).step_by(20) {
            *input = Input {
                heading: [rng.i8(..), rng.i8(..)],
                jump: rng.bool(),
                sprint: true,
                ..*input
            };
        }
        bytes = 0;
        times.push(time(|| {
            for &(client, input) in &players {
                game.handle(client, ToServer::Inputs { first, inputs: vec![input] });
            }
            game.tick();
            game.drain(|_, out| {
                bytes += out.reliable.len() + out.datagrams.iter().map(Vec::len).sum::<usize>()
            });
        }));
    }
    let ranked = |times: &[Duration], percent: usize| {
        let mut sorted = times.to_vec();
        sorted.sort_unstable();
        format!("{:.2} ms", sorted[(sorted.len() - 1) * percent / 100].as_secs_f64() * 1e3)
    };
    let (falling, resting) = (ranked(&times[42..200], 50), ranked(&times[400..], 50));
    vec![
        format!("{side}², {generator}"),
        falling,
        resting,
        ranked(&times[42..], 100),
        (bytes / 1000).to_string(),
    ]
}

fn scans((size, radius, cell): ([i64; 3], i64, u8)) -> Vec<String> {
    let mut rng = Rng::with_seed(2);
    let mut points = |count| -> Vec<Point> {
        (0..count).map(|_| size.map(|side| rng.i64(0..side * VOXEL)).into()).collect()
    };
    let (mut all, centres) = (points(100_000), points(2000));
    let mut hash = SpatialHash::with_cell_side(cell);
    let handles: Vec<_> = all.iter().map(|&at| hash.insert(at, ())).collect();
    let entry = |index: usize, at: Point| GeomWithData::new(at.to_voxels(), index as u32);
    let mut tree =
        RTree::bulk_load(all.iter().enumerate().map(|(index, &at)| entry(index, at)).collect());
    let (mut ours, mut theirs) = (0u64, 0u64);
    let scan = best_of(
        5,
        [
            &mut || {
                centres.iter().for_each(|&at| {
                    hash.scan_radius(at, radius * VOXEL, |found, _| {
                        ours += u64::from(black_box(found) == found)
                    })
                })
            },
            &mut || {
                let near = centres.iter().flat_map(|at| {
                    tree.locate_within_distance(at.to_voxels(), (radius * radius) as f64)
                });
                near.for_each(|found| theirs += u64::from(black_box(found.data) == found.data));
            },
        ],
    );
    assert_eq!(ours, theirs);
    // A running player's step, for entities taken in no order.
    let mut step =
        || (rng.usize(..all.len()), Point::new(rng.i64(-290..290), 0, rng.i64(-290..290)));
    let steps: Vec<_> = (0..20_000).map(|_| step()).collect();
    let moves = best_of(
        5,
        [
            &mut || {
                steps.iter().for_each(|&(index, by)| {
                    hash.move_to(handles[index], hash.position(handles[index]) + by)
                })
            },
            &mut || {
                for &(index, by) in &steps {
                    tree.remove(&entry(index, all[index])).unwrap();
                    all[index] = all[index] + by;
                    tree.insert(entry(index, all[index]));
                }
            },
        ],
    );
    let cells = |[ours, theirs]: [Duration; 2], count: u32| {
        let each = |time: Duration| format!("{} ns", (time / count).as_nanos());
        [each(ours), each(theirs), format!("{:.1}×", theirs.div_duration_f64(ours))]
    };
    let name = format!("{}×{}×{}, radius {radius}, cells of {cell}", size[0], size[1], size[2]);
    [name].into_iter().chain(cells(scan, 2000)).chain(cells(moves, 20_000)).collect()
}

/// The heap of a reopened world, with each voxel set to stone and read.
fn sparse_memory() {
    let (store, mut rng) = (Arc::new(MemoryStore::default()), Rng::with_seed(3));
    let voxels: SparseSet =
        (0..10_000).map(|_| Pos::from([(); 3].map(|()| rng.i64(0..10_000)))).collect();
    let (layout, bounds) =
        (Layout { sparse: true, ..Layout::default() }, Some(VoxelBox::of_size([10_000; 3])));
    let worlds = Worlds::open(store.clone(), Default::default()).unwrap();
    let world =
        worlds.create(WorldSpec { layout, bounds, ..WorldSpec::new("main", "void") }).unwrap();
    world.add_voxels(0, &voxels).unwrap();
    world.edit(Edit::new(voxels.iter().map(|at| Op::set(at, 1)).collect())).unwrap();
    worlds.checkpoint().unwrap();

    let mut reopened = None;
    let opened =
        allocation_counter::measure(|| reopened = Worlds::open(store, Default::default()).ok());
    let world = reopened.as_ref().unwrap().get("main").unwrap();
    let read = allocation_counter::measure(|| {
        assert!(voxels.iter().all(|at| world.get(0, at).unwrap().value == 1))
    });
    let megabytes = |bytes: i64| format!("{:.2} MB", bytes as f64 / 1e6);
    let row = [
        "10,000 voxels in 10¹²".into(),
        megabytes(opened.bytes_current),
        megabytes(opened.bytes_current + read.bytes_current),
    ];
    print_table(&["Sparse world", "Opened", "Every voxel read"], &[row.into()]);
}
