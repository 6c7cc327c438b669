//! Meshes against a naive list of faces.

use std::collections::HashMap;

use voxhold_voxel::mesh::*;
use voxhold_voxel::{Cell, ChunkBox, ChunkPos, Class, Dense, Pos, VoxelBox};

use crate::random::{Random, cases};

/// Each voxel's face, with its material and the shade at its corners.
type Faces = HashMap<([i32; 3], Face), (u32, [u8; 4])>;

fn class(id: u32) -> Class {
    [Class::Air, Class::Solid, Class::Liquid, Class::SeeThrough, Class::Solid][id as usize % 5]
}

fn options(random: &mut Random) -> Options {
    let detail = random.pick(&[Detail::Full, Detail::Full, Detail::Surface, Detail::Tops]);
    Options { detail, occlusion: random.below(2) == 0, close_edges: random.below(2) == 0 }
}

/// Boxes with a sprinkling of single voxels.
fn scene(random: &mut Random, materials: usize) -> Dense {
    let mut voxels = Dense::uniform(random.below(4) as _);
    for _ in 0..random.below(30) {
        let area: VoxelBox = random.area(VoxelBox::new(Pos::splat(-8), Pos::splat(40)));
        if let Some(cells) = area.cells_in(ChunkPos::default()) {
            voxels.fill(cells, random.below(materials) as _);
        }
    }
    for _ in 0..random.pick(&[0, 100, 3000, 30_000]) {
        voxels.set(Cell::from_index(random.next() as usize), random.below(materials) as _);
    }
    voxels
}

fn naive(size: [usize; 3], raw: impl Fn([i32; 3]) -> Option<u32>, options: Options) -> Faces {
    let is_solid = |id: &u32| class(*id) == Class::Solid;
    let voxel = |[x, y, z]: [i32; 3]| {
        let top = if options.detail == Detail::Full || y < 0 { y } else { size[1] as i32 };
        (y..=top).find_map(|y| raw([x, y, z]).filter(is_solid)).or(raw([x, y, z]))
    };
    let mut faces = Faces::new();
    for at in VoxelBox::new(Pos::default(), size.map(|side| side as i64).into()).iter() {
        let at = at.to_array().map(|axis| axis as i32);
        let material = voxel(at).unwrap_or(0);
        for face in Face::ALL.into_iter().filter(|_| class(material) != Class::Air) {
            let front = [0, 1, 2].map(|axis| at[axis] + i32::from(face.normal()[axis]));
            let shown =
                voxel(front).map_or(options.close_edges, |id| id != material && !is_solid(&id));
            if !shown || options.detail == Detail::Tops && face != Face::Up {
                continue;
            }
            let shades = |du, dv| {
                let (mut at, [u, v]) = (front, face.tangents());
                (at[u], at[v]) = (at[u] + du, at[v] + dv);
                u8::from(options.occlusion && voxel(at).as_ref().is_some_and(is_solid))
            };
            let corners = [(-1, -1), (1, -1), (-1, 1), (1, 1)].map(|(du, dv)| {
                let sides = shades(du, 0) + shades(0, dv);
                if sides == 2 { 3 } else { sides + shades(du, dv) }
            });
            faces.insert((at, face), (material, corners));
        }
    }
    faces
}

fn assert_covers(quads: &[Quad], mut expected: Faces) {
    for quad in quads {
        let corners = [0, 2, 4, 6].map(|shift| quad.occlusion >> shift & 3);
        let [u, v] = quad.face.tangents();
        assert!(quad.size[u] == 1 || corners[0] == corners[1] && corners[2] == corners[3]);
        assert!(quad.size[v] == 1 || corners[0] == corners[2] && corners[1] == corners[3]);
        let [min, size] = [quad.min, quad.size].map(|axes| Pos::from(axes.map(i64::from)));
        for at in VoxelBox::new(min, min + size).iter() {
            let found = expected.remove(&(at.to_array().map(|axis| axis as i32), quad.face));
            assert_eq!(found, Some((quad.material, corners)), "{quad:?} at {at}");
        }
    }
    assert_eq!(expected.iter().next(), None, "a face is missing");
}

fn alone(voxels: &Dense, options: Options) -> Vec<Quad> {
    let mut quads = Vec::new();
    ChunkMesher::new().chunk(
        voxels,
        |_| Neighbour::Missing,
        class,
        options,
        |quad| quads.push(quad),
    );
    quads
}

#[test]
fn a_chunk_has_each_naive_face_once() {
    let mesher = std::cell::RefCell::new(ChunkMesher::new());
    cases(32, |random| {
        let materials = random.pick(&[2, 5, 9, 9, 200, 1000]);
        let (mut centre, options) = (scene(random, materials), options(random));
        if random.below(4) == 0 {
            centre.palette_mut().iter_mut().for_each(|value| *value %= 4);
        }
        let others = [scene(random, 9), scene(random, materials)];
        let [first, second] = others.each_ref().map(Neighbour::Voxels);
        let mut around = HashMap::new();
        for offset in ChunkBox::new(ChunkPos::splat(-1), ChunkPos::splat(2)).iter() {
            let uniform = Neighbour::Uniform(random.below(4) as u32);
            around.insert(offset, random.pick(&[Neighbour::Missing, uniform, first, second]));
        }
        around.insert(ChunkPos::default(), Neighbour::Voxels(&centre));
        let padded = VoxelBox::new(Pos::splat(-1), Pos::splat(33)).iter();
        let padded = Vec::from_iter(padded.map(|at| match around[&at.chunk()] {
            Neighbour::Missing => None,
            Neighbour::Uniform(id) => Some(id),
            Neighbour::Voxels(voxels) => Some(voxels.get(at.cell()) as u32),
        }));
        let voxel = |[x, y, z]: [i32; 3]| padded[(x + 1 + 34 * (y + 1 + 34 * (z + 1))) as usize];
        let mut quads = Vec::new();
        mesher.borrow_mut().chunk(
            &centre,
            |at| around[&at],
            class,
            options,
            |quad| quads.push(quad),
        );
        assert_covers(&quads, naive([32; 3], voxel, options));
    });
}

#[test]
fn a_small_box_has_each_naive_face_once() {
    fn check<const PADDED: usize>(random: &mut Random) {
        let (mut mesher, voxels) = (Mesher::<PADDED>::new(), scene(random, 9));
        for _ in 0..8 {
            let size = [(); 3].map(|()| (random.below(PADDED + 2)).min(PADDED - 2));
            let (options, shift) = (options(random), random.below(32));
            let voxel = |at: [i32; 3]| {
                assert!((0..3).all(|axis| (-1..=size[axis] as i32).contains(&at[axis])));
                let inside = (0..3).all(|axis| (0..size[axis] as i32).contains(&at[axis]));
                let [x, y, z] = at.map(|axis| (axis + 1) as usize + shift);
                Some(voxels.get(Cell::new(x, y, z)) as u32).filter(|&id| inside || id != 8)
            };
            let mut quads = Vec::new();
            mesher.cuboid(size, voxel, class, options, |quad| quads.push(quad));
            assert_covers(&quads, naive(size, voxel, options));
        }
    }
    cases(20, check::<4>);
    cases(20, check::<6>);
    cases(40, check::<10>);
    cases(5, check::<18>);
    cases(1, check::<34>);
    assert_eq!(size_of::<Mesher<10>>(), 2400);
}

#[test]
fn any_box_of_one_material_is_six_quads() {
    cases(100, |random| {
        let mut voxels = Dense::uniform(0);
        let area = random.area(ChunkPos::default().voxels());
        voxels.fill(area.cells_in(ChunkPos::default()).unwrap(), 1 + random.below(4) as u128);
        assert_eq!(alone(&voxels, Options::default()).len(), 6);
    });
    assert_eq!(alone(&Dense::uniform(2), Options::default()).len(), 6);
    assert_eq!(alone(&Dense::uniform(0), Options::default()), []);
}

#[test]
fn triangles_face_outward_split_on_the_lighter_diagonal_and_pack() {
    let mut voxels = scene(&mut Random(1), 3);
    (0..9000).for_each(|index| voxels.set(Cell::from_index(index * 7919), index as u128 % 2));
    let mut volume = 0;
    for quad in alone(&voxels, Options::default()).into_iter().filter(|quad| quad.material == 1) {
        let vertices = quad.vertices();
        let area: i64 = quad.size.map(i64::from).iter().product();
        for triangle in Quad::indices(0).as_chunks::<3>().0 {
            let [a, b, c] = triangle.map(|index| vertices[index as usize].position.map(i64::from));
            let part = |i: usize, j: usize| (b[i] - a[i]) * (c[j] - a[j]);
            let cross = [(1, 2), (2, 0), (0, 1)].map(|(i, j)| part(i, j) - part(j, i));
            assert_eq!(cross, quad.face.normal().map(|axis| i64::from(axis) * area));
            volume += (0..3).map(|axis| a[axis] * cross[axis]).sum::<i64>();
        }
        let [a, b, c, d] = vertices.map(|vertex| vertex.occlusion);
        assert!(a + c <= b + d);
        for (vertex, packed) in vertices.into_iter().zip(quad.packed_vertices(200)) {
            let field = |shift: u32, bits: u32| (packed >> shift & ((1 << bits) - 1)) as u8;
            assert_eq!([0, 6, 12].map(|shift| field(shift, 6)), vertex.position);
            let rest = [field(18, 2), field(20, 4), field(24, 8)];
            assert_eq!(rest, [vertex.occlusion, quad.face as u8, 200]);
        }
    }
    let solid = (0..32_768).filter(|&index| voxels.get(Cell::from_index(index)) == 1).count();
    assert_eq!(volume, 6 * solid as i64, "the triangles enclose the voxels");
}

#[test]
fn a_floor_is_shaded_where_it_meets_a_wall() {
    let voxels = Dense::from_fn(|cell| (cell.to_array()[0] == 0 || cell.to_array()[1] == 0).into());
    let quads = alone(&voxels, Options::default());
    let floor = quads.iter().filter(|quad| quad.face == Face::Up && quad.min[1] == 0);
    for vertex in floor.flat_map(|quad| quad.vertices()) {
        assert_eq!(vertex.occlusion > 0, vertex.position[0] == 1, "{vertex:?}");
    }
    assert!(quads.iter().any(|quad| quad.face == Face::Up && quad.size == [30, 1, 32]));
}
