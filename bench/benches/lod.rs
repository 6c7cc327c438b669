//! Levels of detail in a world: downsampling, a first look, a second start, and an edit's way up.

use std::hint::black_box;
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use voxhold_bench::corpus::{self, Region};
use voxhold_bench::timing::{best_of, print_table};
use voxhold_store::MemoryStore;
use voxhold_voxel::lod::{self, LodPos, Octant};
use voxhold_voxel::{Channel, Filter, Pos, Value, VoxelBox};
use voxhold_world::{Background, Edit, Op, Options, World, WorldSpec, Worlds};

const LEVELS: u8 = 8;

fn main() {
    let names = corpus::regions();
    let rows: Vec<_> = names.iter().step_by(3).map(|name| imported(&corpus::load(name))).collect();
    let header =
        ["Import", "Chunks", "Downsample, µs", "First look, µs a chunk", "After a restart, ms"];
    print_table(&header, &rows);
    print_table(&["Edit under 8 watched levels", "Reaches the last, ms"], &watched());
}

fn imported(region: &Region) -> Vec<String> {
    let mixed: Vec<_> = region.chunks.iter().filter(|(_, it)| it.as_uniform().is_none()).collect();
    let class = |id: u32| region.materials[id as usize].class;
    let mut halve =
        || mixed.iter().for_each(|(_, it)| _ = black_box(Octant::downsample(it, class)));
    let [halving] = best_of(5, [&mut halve]);

    let store = Arc::new(MemoryStore::default());
    let open = || Worlds::open(store.clone(), Options::default()).unwrap();
    let worlds = open();
    let area = import(&worlds.create(WorldSpec::new("main", "void")).unwrap(), region);
    worlds.checkpoint().unwrap();
    let [first, again] = [(); 2].map(|()| {
        let (worlds, start) = (open(), Instant::now());
        for chunk in lod::covering(LEVELS, area).iter() {
            worlds.get("main").unwrap().load_lod(LodPos::new(LEVELS, chunk)).unwrap();
        }
        let time = start.elapsed();
        worlds.checkpoint().unwrap();
        time
    });
    let each = |time: Duration| format!("{:.0}", time.as_secs_f64() * 1e6 / mixed.len() as f64);
    let again = format!("{:.2}", again.as_secs_f64() * 1e3);
    vec![region.name.clone(), mixed.len().to_string(), each(halving), each(first), again]
}

/// Returns the box that it wrote.
fn import(world: &World, region: &Region) -> VoxelBox {
    let ids = world.define(&region.materials).unwrap();
    let puts = region.chunks.iter().map(|(chunk, voxels)| {
        let mut voxels = voxels.clone();
        voxels.palette_mut().iter_mut().for_each(|id| *id = Value::from(ids[*id as usize]));
        Op::Put {
            channel: 0,
            chunk: *chunk,
            voxels: Channel::from_dense(voxels),
            filter: Filter::Any,
        }
    });
    world.edit(Edit::new(puts.collect())).unwrap();
    region.chunks.iter().map(|(chunk, _)| chunk.voxels()).reduce(VoxelBox::hull).unwrap()
}

fn watched() -> Vec<Vec<String>> {
    let worlds = Worlds::open(Arc::new(MemoryStore::default()), Options::default()).unwrap();
    let _background = Background::start(&worlds).unwrap();
    let spec = WorldSpec { seed: Some(1), ..WorldSpec::new("main", "normal") };
    let world = worlds.create(spec).unwrap();
    let (sender, told) = mpsc::channel();
    let _following = world.follow_lods(move |changed| _ = sender.send(changed.to_vec()));
    let edits = [("A pole, 1×1000×1", [1, 1000, 1]), ("A slab, 2048×31×1024", [2048, 31, 1024])];
    let rows = edits.into_iter().zip([600, 2048]).map(|((name, size), height)| {
        let corner = Pos::new(0, height, 0);
        let top = LodPos::containing(LEVELS, corner);
        world.edit(Edit::new(vec![Op::set(corner, 1)])).unwrap();
        world.load_lod(top).unwrap();
        std::thread::sleep(Duration::from_millis(600));
        told.try_iter().for_each(drop);
        world
            .edit(Edit::new(vec![Op::fill(VoxelBox::new(corner, corner + size.into()), 2)]))
            .unwrap();
        let start = Instant::now();
        told.iter().find(|changed| changed.contains(&top));
        vec![name.into(), start.elapsed().as_millis().to_string()]
    });
    rows.collect()
}
