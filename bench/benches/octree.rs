//! The octree's size against plain 2³ leaves, and its point reads against a hash map of dense chunks.

use std::collections::HashMap;
use std::hash::BuildHasher;
use std::hint::black_box;

use rustc_hash::FxHashMap;
use voxhold_bench::corpus;
use voxhold_bench::timing::{best_of, print_table};
use voxhold_voxel::{
    CHUNK_CELLS, Cell, ChunkBox, ChunkPos, Dense, LocalWorld, Octree, OctreeView, Pos, Voxels,
    Width,
};

const NATURAL: [&str; 6] = [
    "fastnbt-1.19.4",
    "minestom.r.1.1",
    "prismarine-1.19.4.r.0.0",
    "prismarine-1.20.6.r.0.0",
    "prismarine-1.21.1.r.0.0",
    "querz.r.0.0",
];
const OTHERS: [&str; 3] = ["prismarine-1.16.r.0.-1", "nether.r.0.1", "built-minigameworld.r.0.0"];
const READS: usize = 1 << 20;

type Cells = Box<[u32; CHUNK_CELLS]>;

fn main() {
    let (mut natural, mut rows) = (Vec::new(), Vec::new());
    for name in NATURAL.into_iter().chain(OTHERS) {
        let chunks = corpus::load(&format!("anvil/{name}.mca")).chunks.into_iter();
        let chunks: Vec<Dense> =
            chunks.map(|(_, dense)| dense).filter(|dense| dense.palette() != [0]).collect();
        rows.push(sizes(name, &chunks));
        if NATURAL.contains(&name) {
            natural.extend(chunks);
        }
    }
    rows.push(sizes("all six natural", &natural));
    let titles =
        ["Region", "Octree, B", "2³ leaves, B", "Ratio", "Build, µs", "Check, µs", "Unpack, µs"];
    print_table(&titles, &rows);

    let rows: Vec<_> = [32, 64].into_iter().flat_map(|side| point_reads(&natural, side)).collect();
    let titles = [
        "Reads",
        "Chunks",
        "Octrees, ns",
        "`HashMap`, ns",
        "`FxHashMap`, ns",
        "Octrees, MB",
        "Dense, MB",
    ];
    print_table(&titles, &rows);
}

fn octree(dense: &Dense) -> Octree {
    Octree::from_dense(dense, Width::U32).unwrap()
}

fn sizes(name: &str, chunks: &[Dense]) -> Vec<String> {
    let trees: Vec<Octree> = chunks.iter().map(octree).collect();
    let ours: usize = trees.iter().map(|tree| tree.as_bytes().len()).sum();
    let plain = chunks.iter().map(|dense| 4 * dense.palette().len() + plain(dense, [0; 3], 32).0);
    let plain: usize = plain.sum();
    let times = best_of(
        3,
        [
            &mut || chunks.iter().for_each(|dense| drop(black_box(octree(dense)))),
            &mut || trees.iter().for_each(|tree| assert!(OctreeView::new(tree.as_bytes()).is_ok())),
            &mut || trees.iter().for_each(|tree| drop(black_box(tree.to_dense()))),
        ],
    );
    let mut row = vec![name.into()];
    row.extend([ours, plain].map(|bytes| (bytes / chunks.len()).to_string()));
    row.push(format!("{:.2}", plain as f64 / ours as f64));
    row.extend(times.map(|time| format!("{:.0}", time.as_secs_f64() * 1e6 / chunks.len() as f64)));
    row
}

/// The bytes of a cube in a plain octree, and its palette index if it is uniform. A node is eight
/// two-byte links, which can hold an index, and a leaf is eight one-byte indices.
fn plain(dense: &Dense, [x, y, z]: [usize; 3], side: usize) -> (usize, Option<usize>) {
    if side == 1 {
        return (0, Some(dense.indices().get(Cell::new(x, y, z))));
    }
    let half = side / 2;
    let corner = |at: usize| [x + at % 2 * half, y + at / 2 % 2 * half, z + at / 4 * half];
    let children: [_; 8] = std::array::from_fn(|at| plain(dense, corner(at), half));
    if children[0].1.is_some() && children == [children[0]; 8] {
        return children[0];
    }
    let own = if side == 2 { 8 } else { 16 };
    (own + children.iter().map(|child| child.0).sum::<usize>(), None)
}

/// Random reads in a world of `side` by 4 by `side` natural chunks, none of them all air.
fn point_reads(natural: &[Dense], side: i64) -> [Vec<String>; 2] {
    let area = ChunkBox::new(
        ChunkPos::new(-side / 2, -2, -side / 2),
        ChunkPos::new(side / 2, 2, side / 2),
    );
    let trees: Vec<Octree> = natural.iter().map(octree).collect();
    let mut world = LocalWorld::new(32, None).unwrap();
    for (pos, tree) in area.iter().zip(trees.iter().cycle()) {
        world.insert(pos, tree.clone()).unwrap();
    }
    let unpack = |dense: &Dense| -> Cells {
        let cells: Vec<u32> =
            (0..CHUNK_CELLS).map(|at| dense.get(Cell::from_index(at)) as u32).collect();
        cells.try_into().unwrap()
    };
    let dense: Vec<Cells> =
        area.iter().zip(natural.iter().cycle()).map(|(_, dense)| unpack(dense)).collect();
    let chunks = || area.iter().zip(dense.iter().map(|cells| &**cells));
    let (standard, fast): (HashMap<_, _>, FxHashMap<_, _>) =
        (chunks().collect(), chunks().collect());

    let (voxels, mut state) = (area.voxels(), 1u64);
    let mut random = |axis: usize| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        ((state >> 33) % voxels.size()[axis]) as i64
    };
    let spots: Vec<Pos> =
        (0..READS).map(|_| voxels.min + [0, 1, 2].map(&mut random).into()).collect();
    let bytes =
        world.heap_bytes() + world.chunks().map(|(_, tree)| tree.as_bytes().len()).sum::<usize>();

    [("independent", false), ("each waits for the last", true)].map(|(name, chained)| {
        let mut sums = [0; 3];
        let [ours, theirs, fastest] = &mut sums;
        let times = best_of(
            5,
            [
                &mut || {
                    *ours = read(&spots, chained, |at| world.voxel(at).unwrap().unwrap() as u32)
                },
                &mut || *theirs = read(&spots, chained, |at| lookup(&standard, at)),
                &mut || *fastest = read(&spots, chained, |at| lookup(&fast, at)),
            ],
        );
        assert_eq!(sums, [sums[0]; 3]);
        let mut row = vec![name.into(), dense.len().to_string()];
        row.extend(times.map(|time| format!("{:.0}", time.as_secs_f64() * 1e9 / READS as f64)));
        row.extend(
            [bytes, dense.len() * 4 * CHUNK_CELLS].map(|bytes| (bytes / 1_000_000).to_string()),
        );
        row
    })
}

#[inline]
fn lookup(map: &HashMap<ChunkPos, &[u32; CHUNK_CELLS], impl BuildHasher>, at: Pos) -> u32 {
    map[&at.chunk()][at.cell().index()]
}

/// Sums the voxels at `spots`. If `chained`, each position depends on the value before.
#[inline(never)]
fn read(spots: &[Pos], chained: bool, get: impl Fn(Pos) -> u32) -> u64 {
    if !chained {
        return spots.iter().map(|&at| u64::from(get(at))).sum();
    }
    spots.iter().fold(0, |sum, &at| sum + u64::from(get(at.map(|axis| axis ^ (sum & 1) as i64))))
}
