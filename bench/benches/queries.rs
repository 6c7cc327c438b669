//! Queries on real terrain, against a scan of a hash map of dense `u32` chunks that skips air chunks.

use std::collections::BTreeMap;
use std::fmt::Debug;

use rustc_hash::FxHashMap;
use voxhold_bench::corpus;
use voxhold_bench::timing::{best_of, print_table};
use voxhold_voxel::{
    CHUNK_CELLS, Cell, Channel, ChunkBox, ChunkPos, Filter, Layout, LocalWorld, Pos, Ray, Value,
    VoxelBox, Voxels, codec,
};

/// Six chunks by six, all finished. It is repeated to make a world three times as wide.
const REGION: &str = "anvil/prismarine-1.19.4.r.0.0.mca";

/// The baseline. Its inner loops run over plain slices, which the compiler vectorises.
struct DenseMap(FxHashMap<ChunkPos, Vec<u32>>);

fn main() {
    let region = corpus::load(REGION);
    let id =
        |name: &str| region.materials.iter().position(|known| known.name == name).unwrap() as u32;
    let (mut world, mut map) = (LocalWorld::new(32, None).unwrap(), DenseMap(FxHashMap::default()));
    world.set_empty(world.bounds()).unwrap();
    for (pos, dense) in region.chunks.iter().filter(|(_, dense)| dense.palette() != [0]) {
        let packet = codec::encode(dense);
        for tile in ChunkBox::new(ChunkPos::new(-1, 0, -1), ChunkPos::new(2, 1, 2)).iter() {
            let pos = *pos + tile.map(|axis| 6 * axis);
            world.insert(pos, Channel::from_packet(&packet[..])).unwrap();
            map.0.insert(
                pos,
                (0..CHUNK_CELLS).map(|at| dense.get(Cell::from_index(at)) as u32).collect(),
            );
        }
    }
    let (stone, ore, absent) = (id("minecraft:stone"), id("minecraft:diamond_ore"), u32::MAX);
    let equal = |id: u32| Filter::Equal(id.into());

    let mut rows = Vec::new();
    for text in ["-187,-61,-179:371,190,365", "-27,-51,-19:229,77,237", "5,-9,11:69,55,75"] {
        let area: VoxelBox = text.parse().unwrap();
        let [x, y, z] = area.size();
        let (label, solid) = (|what| format!("{what}, {x}×{y}×{z}"), map.count(area, |id| id != 0));
        let count = |filter| world.count(area, filter).unwrap();
        rows.extend([
            race(
                label("Count of all but air"),
                solid,
                || count(Filter::NonZero),
                || map.count(area, |id| id != 0),
            ),
            race(
                label("Count of stone"),
                solid,
                || count(equal(stone)),
                || map.count(area, |id| id == stone),
            ),
            race(
                label("Any, with no match"),
                solid,
                || world.any(area, equal(absent)).unwrap(),
                || map.count(area, |id| id == absent) != 0,
            ),
            race(
                label("Histogram"),
                solid,
                || world.histogram(area, Filter::NonZero).unwrap(),
                || map.histogram(area, region.materials.len()),
            ),
        ]);
    }
    let area: VoxelBox = "-27,-51,-19:101,77,109".parse().unwrap();
    let copy = || {
        let mut cells = vec![0u32; area.volume() as usize];
        world.copy_to(area, Layout::XFastest, &mut cells).unwrap();
        cells
    };
    rows.push(race("Copy, 128×128×128".into(), map.count(area, |id| id != 0), copy, || {
        map.copy(area)
    }));
    print_table(&["Query", "Ours, µs", "Scan, µs", "Ratio", "Ours, ns a non-air voxel"], &rows);

    let nearest =
        |name: &str, centre: Pos, filter: Filter, wanted: &dyn Fn(VoxelBox) -> Option<Pos>| {
            let ours = || world.nearest(centre, 128, filter).unwrap().map(|hit| hit.at);
            race(name.into(), 0, ours, || wanted(VoxelBox::at(centre).grown(128)))
        };
    let (sky, ground) = (Pos::new(90, 170, 100), Pos::new(90, 60, 100));
    let rows = [
        nearest("Ground, from the sky", sky, Filter::NonZero, &|cube| {
            map.nearest(sky, cube, |id| id != 0)
        }),
        nearest("Diamond ore, from the surface", ground, equal(ore), &|cube| {
            map.nearest(ground, cube, |id| id == ore)
        }),
        nearest("No match", ground, equal(absent), &|cube| {
            map.nearest(ground, cube, |id| id == absent)
        }),
    ];
    print_table(&["Nearest within 128", "Ours, µs", "Scan, µs", "Ratio"], &rows);

    let (eye, slopes) = ([90.3, 110.6, 100.7], VoxelBox::of_size([40, 25, 1]).iter());
    let slopes: Vec<_> =
        slopes.map(|at| [at.x as f64 - 19.51, -0.37 - at.y as f64, 20.13]).collect();
    let cast = |&slope| world.cast(Ray::new(eye, slope, 200.0).unwrap(), Filter::NonZero).unwrap();
    let ours = || slopes.iter().map(|slope| cast(slope).map(|hit| hit.at)).collect::<Vec<_>>();
    let steps = || slopes.iter().map(|&slope| map.cast(eye, slope, 200.0)).collect();
    let row = race("1,000 from above the ground, reach 200".into(), 0, ours, steps);
    print_table(&["Rays", "Ours, µs", "Stepping, µs", "Ratio"], &[row]);
}

/// Checks that the two agree, which also builds the octrees, and then times them.
fn race<T: PartialEq + Debug>(
    name: String,
    solid: u128,
    ours: impl Fn() -> T,
    scan: impl Fn() -> T,
) -> Vec<String> {
    let answer = scan();
    assert!(ours() == answer, "{name}");
    let times = best_of(9, [&mut || assert!(ours() == answer), &mut || assert!(scan() == answer)]);
    let [ours, scan] = times.map(|time| time.as_secs_f64() * 1e6);
    let mut row =
        vec![name, format!("{ours:.1}"), format!("{scan:.0}"), format!("{:.1}", scan / ours)];
    row.extend((solid != 0).then(|| format!("{:.3}", ours * 1e3 / solid as f64)));
    row
}

impl DenseMap {
    /// Calls `visit` with each stretch of cells in `area`, its chunk and its first cell's index.
    fn spans(&self, area: VoxelBox, mut visit: impl FnMut(&[u32], ChunkPos, usize)) {
        for pos in area.chunks().iter() {
            if let (Some(cells), Some(part)) = (self.0.get(&pos), area.cells_in(pos)) {
                part.for_each_span(|span| visit(&cells[span.clone()], pos, span.start));
            }
        }
    }

    fn count(&self, area: VoxelBox, test: impl Fn(u32) -> bool) -> u128 {
        let mut count = 0;
        self.spans(area, |cells, _, _| {
            count += cells.iter().map(|&id| u32::from(test(id))).sum::<u32>()
        });
        count.into()
    }

    fn histogram(&self, area: VoxelBox, materials: usize) -> BTreeMap<Value, u128> {
        let mut counts = vec![0u32; materials];
        self.spans(area, |cells, _, _| cells.iter().for_each(|&id| counts[id as usize] += 1));
        (0..)
            .zip(counts.into_iter().map(u128::from))
            .filter(|&(id, count)| id * count != 0)
            .collect()
    }

    fn copy(&self, area: VoxelBox) -> Vec<u32> {
        let (mut out, size) =
            (vec![0; area.volume() as usize], area.size().map(|side| side as usize));
        self.spans(area, |cells, pos, first| {
            for (first, row) in (first..).step_by(32).zip(cells.chunks(32)) {
                let at = (pos.voxel(Cell::from_index(first)) - area.min).to_indices().unwrap();
                out[Layout::XFastest.index(size, at)..][..row.len()].copy_from_slice(row);
            }
        });
        out
    }

    fn nearest(&self, centre: Pos, cube: VoxelBox, test: impl Fn(u32) -> bool) -> Option<Pos> {
        let mut best = ((cube.size()[0] as i64 / 2).pow(2) + 1, None);
        self.spans(cube, |cells, pos, first| {
            for (first, row) in (first..).step_by(32).zip(cells.chunks(32)) {
                if row.iter().fold(false, |any, &id| any | test(id)) {
                    for (index, _) in (first..).zip(row).filter(|(_, id)| test(**id)) {
                        let at = pos.voxel(Cell::from_index(index));
                        let square = (at - centre).to_array().iter().map(|axis| axis * axis).sum();
                        best = best.min((square, Some(at)));
                    }
                }
            }
        });
        best.1
    }

    /// Amanatides and Woo's walk, with a lookup at each voxel.
    fn cast(&self, eye: [f64; 3], slope: [f64; 3], reach: f64) -> Option<Pos> {
        let length = slope.iter().map(|axis| axis * axis).sum::<f64>().sqrt();
        let (mut at, period) =
            (eye.map(|axis| axis.floor() as i64), slope.map(|axis| length / axis.abs()));
        let gap = |axis: usize| {
            if slope[axis] < 0.0 { eye[axis].fract() } else { 1.0 - eye[axis].fract() }
        };
        let mut next = [0, 1, 2].map(|axis| gap(axis) * period[axis]);
        loop {
            let pos = Pos::from(at);
            if self.0.get(&pos.chunk()).is_some_and(|cells| cells[pos.cell().index()] != 0) {
                return Some(pos);
            }
            let axis =
                (1..3).fold(0, |best, axis| if next[axis] < next[best] { axis } else { best });
            if next[axis] > reach {
                return None;
            }
            at[axis] += slope[axis].signum() as i64;
            next[axis] += period[axis];
        }
    }
}
