//! Meshing real chunks, against `binary-greedy-meshing` and `block-mesh`.
//!
//! The rivals get each chunk ready in their own padded layout. Only our time includes reading the
//! neighbours.

use std::collections::{BTreeSet, HashMap};
use std::hint::black_box;

use binary_greedy_meshing as binary;
use block_mesh::ndshape::ConstShape3u32;
use block_mesh::{GreedyQuadsBuffer, MergeVoxel, RIGHT_HANDED_Y_UP_CONFIG, Voxel, VoxelVisibility};
use voxhold_bench::corpus::{self, Region};
use voxhold_bench::timing::{best_of, print_table};
use voxhold_voxel::mesh::{ChunkMesher, Detail, Neighbour, Options};
use voxhold_voxel::{ChunkPos, Class, Dense, Pos, VoxelBox};

/// Chunks taken from each region, evenly spread.
const SAMPLE: usize = 48;
const PLAIN: Options = Options { detail: Detail::Full, occlusion: false, close_edges: true };

fn main() {
    let (mut rivals, mut modes) = (Vec::new(), Vec::new());
    for name in corpus::regions() {
        let [against, ours] = measure(&corpus::load(&name));
        rivals.push([vec![name.replace("anvil/", "")], against].concat());
        modes.push([vec![name.replace("anvil/", "")], ours].concat());
    }
    let header = ["Region", "µs", "`fast_mesh`", "`mesh`", "`block-mesh`", "Quads", "Their quads"];
    print_table(&header, &rivals);
    print_table(&["Region: µs (quads)", "Occlusion", "Surface", "Tops"], &modes);
}

/// One chunk as each mesher wants it.
struct Case<'a> {
    at: ChunkPos,
    voxels: &'a Dense,
    ids: Vec<u16>,
    masks: [Box<[u64]>; 2],
    blocks: Vec<Block>,
}

#[derive(Clone, Copy)]
struct Block(u16, VoxelVisibility);

impl Voxel for Block {
    fn get_visibility(&self) -> VoxelVisibility {
        self.1
    }
}

impl MergeVoxel for Block {
    type MergeValue = u16;
    fn merge_value(&self) -> u16 {
        self.0
    }
}

fn measure(region: &Region) -> [Vec<String>; 2] {
    let classes: Vec<Class> = region.materials.iter().map(|material| material.class).collect();
    let is_clear = |&id: &u16| id != 0 && classes[usize::from(id)] != Class::Solid;
    let clear: BTreeSet<u16> = (0..classes.len() as u16).filter(is_clear).collect();
    let world: HashMap<_, _> = region.chunks.iter().map(|(at, voxels)| (*at, voxels)).collect();
    let mixed = Vec::from_iter(region.chunks.iter().filter(|(_, v)| v.as_uniform().is_none()));
    let sample = mixed.iter().step_by(mixed.len().div_ceil(SAMPLE));
    let cases = Vec::from_iter(sample.map(|(at, _)| prepare(&world, *at, &clear)));

    let ours = |options| {
        let (mut mesher, mut quads, mut count) = (ChunkMesher::new(), Vec::new(), 0);
        for case in &cases {
            let around = |by| world.get(&(case.at + by)).map(|voxels| Neighbour::Voxels(voxels));
            let around = |by| around(by).unwrap_or(Neighbour::Missing);
            quads.clear();
            mesher.chunk(
                case.voxels,
                around,
                |id| classes[id as usize],
                options,
                |q| quads.push(q),
            );
            count += black_box(&quads).len();
        }
        count
    };
    let binary = |masks: bool| {
        let (mut mesher, mut count) = (binary::Mesher::<32>::new(), 0);
        for case in &cases {
            mesher.clear();
            match masks {
                true => mesher.fast_mesh(&case.ids, &case.masks[0], &case.masks[1]),
                false => mesher.mesh(&case.ids, &clear),
            }
            count += black_box(&mesher.quads).iter().map(Vec::len).sum::<usize>();
        }
        count
    };
    let mut block = || {
        let (shape, faces) = (ConstShape3u32::<34, 34, 34>, &RIGHT_HANDED_Y_UP_CONFIG.faces);
        let mut buffer = GreedyQuadsBuffer::new(34 * 34 * 34);
        for case in &cases {
            block_mesh::greedy_quads(&case.blocks, &shape, [0; 3], [33; 3], faces, &mut buffer);
            black_box(&buffer);
        }
    };
    let surface = |detail| Options { detail, ..PLAIN };
    let modes = [PLAIN, Options::default(), surface(Detail::Surface), surface(Detail::Tops)];
    let [mut a, mut b, mut c, mut d] = modes.map(|options| move || _ = ours(options));
    let [mut fast, mut slow] = [true, false].map(|masks| move || _ = binary(masks));
    let times = best_of(5, [&mut a, &mut b, &mut c, &mut d, &mut fast, &mut slow, &mut block]);

    let micros = times.map(|time| time.as_secs_f64() * 1e6 / cases.len() as f64);
    let ratios = micros[4..].iter().map(|theirs| format!("{:.1}×", theirs / micros[0]));
    let quads = [ours(PLAIN), binary(true)].map(|count| (count / cases.len()).to_string());
    let mode = |at: usize| format!("{:.0} ({})", micros[at], ours(modes[at]) / cases.len());
    let against = [format!("{:.0}", micros[0])].into_iter().chain(ratios).chain(quads);
    [against.collect(), (1..4).map(mode).collect()]
}

fn prepare<'a>(
    world: &HashMap<ChunkPos, &'a Dense>,
    at: ChunkPos,
    clear: &BTreeSet<u16>,
) -> Case<'a> {
    let (mut ids, mut blocks) = (vec![0; 34 * 34 * 34], Vec::new());
    for offset in VoxelBox::new(Pos::splat(-1), Pos::splat(33)).iter() {
        let voxel = at.origin() + offset;
        let id = world.get(&voxel.chunk()).map_or(0, |voxels| voxels.get(voxel.cell()) as u16);
        let [x, y, z] = offset.to_array().map(|axis| (axis + 1) as usize);
        ids[z + 34 * (x + 34 * y)] = id;
        let visibility = match id {
            0 => VoxelVisibility::Empty,
            _ if clear.contains(&id) => VoxelVisibility::Translucent,
            _ => VoxelVisibility::Opaque,
        };
        blocks.push(Block(id, visibility));
    }
    let opaque = binary::compute_opaque_mask::<32>(&ids, clear);
    let masks = [opaque, binary::compute_transparent_mask::<32>(&ids, clear)];
    Case { at, voxels: world[&at], ids, masks, blocks }
}
