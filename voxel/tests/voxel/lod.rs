use voxhold_voxel::lod::{self, LodPos, MAX_LEVEL, Octant};
use voxhold_voxel::{Cell, ChunkBox, ChunkPos, Class, Dense, Indices, Pos, Value, VoxelBox};

use crate::random::cases;

const SOIL: u32 = 1;
const TURF: u32 = 2;
const WATER: u32 = 3;
const PLANT: u32 = 4;
const FOG: u32 = 5;

fn class(id: u32) -> Class {
    match id {
        0 | FOG => Class::Air,
        WATER => Class::Liquid,
        PLANT => Class::SeeThrough,
        _ => Class::Solid,
    }
}

fn chunk(material: impl Fn([usize; 3]) -> u32) -> Dense {
    Dense::from_fn(|cell| material(cell.to_array()).into())
}

fn half(material: impl Fn([usize; 3]) -> u32) -> Octant {
    Octant::downsample(&chunk(material), class)
}

/// Soil under one layer of `top`, whose first free voxel is at `height`.
fn ground(y: usize, height: usize, top: u32) -> u32 {
    [SOIL, top, 0][(y + 2).saturating_sub(height).min(2)]
}

fn column(octant: &Octant, x: usize, z: usize) -> Vec<u32> {
    octant.cells[z].iter().map(|row| row[x]).collect()
}

#[test]
fn ground_keeps_its_height_and_its_top_material() {
    cases(40, |random| {
        let (base, east, south) = (3 + random.below(4), random.below(7), random.below(7));
        let height = |x: usize, z: usize| base + (x * east + z * south) / 16;
        let octant = half(|[x, y, z]| ground(y, height(x, z), TURF));
        for (x, z) in (0..256).map(|at| (at % 16, at / 16)) {
            let column = column(&octant, x, z);
            let top = column.iter().rposition(|&id| id != 0).unwrap();
            assert_eq!(column[top], TURF);
            assert!(!column[..top].contains(&0));
            assert!((2 * top + 2).abs_diff(height(2 * x, 2 * z)) <= 2);
        }
    });
}

#[test]
fn walls_poles_and_cables_stay_whole_at_any_alignment() {
    for (a, b, width, axis) in
        (0..24).map(|at| (8 + at % 2, 8 + at / 2 % 2, 1 + at / 4 % 2, at / 8))
    {
        let across = |at: [usize; 3]| (at[(axis + 1) % 3], at[(axis + 2) % 3]);
        let within = |at: usize, from: usize| (from..from + width).contains(&at);
        let pole = half(|at| (within(across(at).0, a) && within(across(at).1, b)).into());
        let wall = half(|at| within(at[axis], a).into());
        let cable = half(|[x, y, z]| (x + a - 8 == y && z == b).into());
        for along in 1..15 {
            let mut at = [4; 3];
            at[axis] = along;
            assert_eq!(pole.cells[at[2]][at[1]][at[0]], SOIL, "pole at {a}, {b}, {width} wide");
            at = [along; 3];
            at[axis] = 4;
            assert_eq!(wall.cells[at[2]][at[1]][at[0]], SOIL);
            assert_eq!(cable.cells[4][along][along], SOIL);
        }
    }
}

#[test]
fn pole_stands_on_the_ground_while_specks_and_plants_vanish() {
    let lawn = half(|[_, y, _]| ground(y, 8, TURF));
    let scattered = half(|[x, y, z]| match y {
        8 if x % 2 == 0 && z % 3 == 0 => PLANT,
        20 if x == 9 && z == 9 => SOIL,
        25.. => FOG,
        _ => ground(y, 8, TURF),
    });
    assert_eq!(scattered, lawn);
    let pole = half(|[x, y, z]| if (x, z) == (9, 9) { SOIL } else { ground(y, 8, TURF) });
    assert!(!column(&pole, 4, 4).contains(&0));
    let puddle = half(|[_, y, _]| ground(y, 8, WATER));
    assert_eq!(column(&puddle, 0, 0)[3], WATER);
}

#[test]
fn result_ignores_how_the_palette_is_laid_out() {
    cases(20, |random| {
        let scene = random.scene([32; 3], &[0, 1, 2, 3, 4, 5]);
        let narrow = Dense::from_fn(|cell| scene.get(cell.to_array()).unwrap());
        let mut cells = Indices::zeroed::<u16>();
        for (index, slot) in cells.iter_mut().enumerate() {
            *slot = narrow.get(Cell::from_index(index)) as u16 + 6 * random.below(100) as u16;
        }
        let wide = Dense::new((0..600).map(|id: Value| id % 6).collect(), Indices::Wide(cells));
        let octant = Octant::downsample(&narrow, class);
        assert_eq!(Octant::downsample(&wide.unwrap(), class), octant);

        let (mut parent, place) = (Dense::uniform(9), random.below(8));
        assert!(octant.write(&mut parent, place) && !octant.write(&mut parent, place));
        assert_eq!(Octant::read(&parent, place), octant);
        assert_eq!(Octant::read(&parent, place ^ 5), Octant::uniform(9));
    });
}

#[test]
fn edits_follow_the_generators_rounding() {
    let unedited = half(|[_, y, _]| ground(y, 10, TURF));
    for height in [4, 5, 6] {
        let generated = Octant::read(&chunk(|[_, y, _]| ground(y, height, TURF)), 0);
        let edited = half(|[x, y, _]| match x / 2 {
            0 => ground(y, 10, 7),
            1 => ground(y, 20, TURF),
            2 => ground(y, 4, SOIL),
            _ => ground(y, 10, TURF),
        });
        let mut octant = generated.clone();
        octant.carry_over(&unedited, &edited);
        let top = |x| column(&octant, x, 0).into_iter().enumerate().rfind(|&(_, id)| id != 0);
        assert_eq!(top(0), Some((height - 1, 7)), "paint leaves no step");
        assert!(!column(&octant, 1, 0)[..10].contains(&0), "a tower doesn't float");
        assert_eq!(top(2), Some((1, SOIL)), "a pit has no crust");
        assert_eq!(column(&octant, 4, 0), column(&generated, 4, 0));
    }
}

#[test]
fn positions_nest_on_both_sides_of_zero() {
    cases(200, |random| {
        let voxel = random.point(VoxelBox::at(Pos::default()).grown(5000));
        let pos = LodPos::containing(random.below(MAX_LEVEL.into()) as u8, voxel);
        assert!(pos.is_valid() && pos.voxels().contains(voxel));
        assert_eq!(pos.parent().children()[pos.octant()], pos);
        assert_eq!(lod::covering(pos.level, pos.voxels()), ChunkBox::at(pos.chunk));
    });
    assert!(!LodPos::new(16, ChunkPos::splat(1 << 32)).is_valid());
    assert!(!LodPos::new(200, ChunkPos::default()).is_valid());
}
