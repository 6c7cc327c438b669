//! What protected regions add to an edit: the same edits on worlds with none, and with a town of
//! plots that belong to others. The store is in memory, so no disk hides the difference.

use std::sync::Arc;

use voxhold_bench::timing::{best_of, print_table};
use voxhold_store::MemoryStore;
use voxhold_voxel::{Pos, VoxelBox};
use voxhold_world::{Edit, Op, Options, Region, World, WorldSpec, Worlds};

/// A plot is one voxel narrower than this, which leaves streets for the edits.
const PITCH: i64 = 8;
/// The scattered edits cover this many plots each way, in 1,024 chunks.
const SPREAD: i64 = 128;
const ROUNDS: usize = 200;

fn main() {
    let towns = [0, 100, 316].map(town);
    let street = |index: i64| {
        let place = index * 7919 % (SPREAD * SPREAD);
        Pos::new(place % SPREAD * PITCH - 1, index % 32, place / SPREAD * PITCH + 3)
    };
    let cases: [(&str, Vec<Pos>); 3] = [
        ("One voxel", vec![street(5000)]),
        ("1,000 voxels of one wall", (0..1000).map(|n| Pos::new(7, n % 32, n / 32)).collect()),
        ("1,000 voxels all over town", (0..1000).map(street).collect()),
    ];
    let rows = cases.map(|(name, places)| {
        let [mut none, mut some, mut many] = towns.each_ref().map(|(_, world)| {
            let (mut round, places) = (0, &places);
            move || {
                round += 1;
                let ops = places.iter().map(|&at| Op::set(at, 1 + round % 2)).collect();
                world.edit(Edit::new(ops)).unwrap();
            }
        });
        let times = best_of(ROUNDS, [&mut none, &mut some, &mut many]);
        let cells = times.map(|time| format!("{:.1} µs", time.as_secs_f64() * 1e6));
        [name.into()].into_iter().chain(cells).collect()
    });
    print_table(&["An edit of", "No regions", "10,000", "99,856"], &rows);
}

fn town(plots_a_side: i64) -> (Arc<Worlds>, Arc<World>) {
    let worlds = Worlds::open(Arc::new(MemoryStore::default()), Options::default()).unwrap();
    let world = worlds.create(WorldSpec::new("main", "void")).unwrap();
    for plot in 0..plots_a_side.pow(2) {
        let min = Pos::new(plot % plots_a_side * PITCH, -64, plot / plots_a_side * PITCH);
        let area = VoxelBox::new(min, min + Pos::new(PITCH - 1, 384, PITCH - 1));
        let owners = vec![plot as u32 + 1];
        world.protect(Region { name: plot.to_string(), area, owners }).unwrap();
    }
    (worlds, world)
}
