//! Halves a chunk: first which cells are filled, a row of bits at a time, then with what.
//!
//! It reads nothing outside the chunk, so an edit changes one octant on each level.

use alloc::vec::Vec;

use super::{OCTANT_SIDE, Octant};
use crate::{AIR, CHUNK_CELLS, CHUNK_SIDE, Class, Dense, Indices, MaterialId, lanes};

/// For each z and y, a bit for each voxel that isn't air.
type Filled = [[u32; CHUNK_SIDE]; CHUNK_SIDE];
/// For each z and y, bit `2 x` for each cell, inside a border of empty rows.
type Marks = [[u32; OCTANT_SIDE + 2]; OCTANT_SIDE + 2];

const EVEN: u32 = 0x5555_5555;
/// How much more a voxel that shows from above counts. One outweighs three that are covered.
const EXPOSED: u8 = 4;

impl Octant {
    /// `voxels` at half the resolution.
    ///
    /// A cell is filled if half of its voxels are, which keeps walls and floors, or if they belong
    /// to a pole, beam or cable that no filled neighbour stands for. It takes the material that
    /// shows most from above.
    pub fn downsample(voxels: &Dense, class: impl Fn(MaterialId) -> Class) -> Self {
        let entry = |&value| (value as MaterialId, class(value as MaterialId));
        let palette: Vec<(MaterialId, Class)> = voxels.palette().iter().map(entry).collect();
        if let [(material, class)] = palette[..] {
            return Self::uniform(if class == Class::Air { AIR } else { material });
        }
        let mut filled = [[u32::MAX; CHUNK_SIDE]; CHUNK_SIDE];
        let rows = filled.as_flattened_mut();
        match voxels.indices() {
            Indices::Narrow(cells) => {
                for (air, _) in (0..=u8::MAX).zip(&palette).filter(|(_, it)| it.1 == Class::Air) {
                    let halves = cells.as_chunks().0.as_chunks().0;
                    for (row, [low, high]) in rows.iter_mut().zip(halves) {
                        let [low, high] = [low, high].map(|half| lanes::equal(half, &[air; 16]));
                        *row &= !(u32::from(low) | u32::from(high) << 16);
                    }
                }
                paint(cells, &palette, &kept(&filled))
            }
            Indices::Wide(cells) => {
                let bit = |index: u16| u32::from(palette[usize::from(index)].1 != Class::Air);
                for (row, cells) in rows.iter_mut().zip(cells.as_chunks::<CHUNK_SIDE>().0) {
                    *row = cells.iter().rfold(0, |bits, &index| bits << 1 | bit(index));
                }
                paint(cells, &palette, &kept(&filled))
            }
        }
    }
}

/// The cells to fill.
fn kept(filled: &Filled) -> Marks {
    let places = || (1..=OCTANT_SIDE).flat_map(|z| (1..=OCTANT_SIDE).map(move |y| (z, y)));
    let rows = |z: usize, y: usize| {
        [(2, 2), (1, 2), (2, 1), (1, 1)].map(|(back, down)| filled[2 * z - back][2 * y - down])
    };
    let [mut any, mut two, mut half, mut kept] = [Marks::default(); 4];
    for (z, y) in places() {
        [any[z][y], two[z][y], half[z][y]] = at_least_1_2_4(rows(z, y));
    }
    for (z, y) in places() {
        let neighbours = |of: &Marks| {
            [of[z][y] << 2, of[z][y] >> 2, of[z][y - 1], of[z][y + 1], of[z - 1][y], of[z + 1][y]]
        };
        let [west, east, below, above, north, south] = neighbours(&half);
        let (beside_x, beside_y, beside_z) = (west | east, below | above, north | south);

        let [low_north, low_south, high_north, high_south] = rows(z, y);
        let either_x = |bits: u32| bits | bits >> 1;
        let along_x = rows(z, y).iter().fold(0, |bits, row| bits | row & row >> 1);
        let along_y = either_x(low_north & high_north | low_south & high_south);
        let along_z = either_x(low_north & low_south | high_north & high_south);
        let straight = along_x & !(beside_y | beside_z)
            | along_y & !(beside_x | beside_z)
            | along_z & !(beside_x | beside_y);

        let count = |(once, twice): (u32, u32), bits: &u32| (once | bits, twice | once & bits);
        let (_, linked) = neighbours(&any).iter().fold((0, 0), count);
        let slanted = (two[z][y] | any[z][y] & linked) & !(beside_x | beside_y | beside_z);

        // The chunk below can't see what covers it, so dropping more here would bare its soil.
        let floor = if y == 1 { two[z][y] } else { 0 };
        kept[z][y] = (half[z][y] | straight | slanted | floor) & EVEN;
    }
    kept
}

/// The cells in which these four rows have at least one, two and four voxels.
#[inline]
fn at_least_1_2_4(rows: [u32; 4]) -> [u32; 3] {
    // A count takes four bits, so the even cells go in the low word and the odd ones in the high.
    let counts = rows.map(|row| u64::from((row & EVEN) + (row >> 1 & EVEN)));
    let sum: u64 = counts.iter().map(|pairs| (pairs | pairs << 30) & 0x3333_3333_3333_3333).sum();
    let four = sum >> 2 | sum >> 3;
    [four | sum >> 1 | sum, four | sum >> 1, four].map(|bits| {
        let bits = bits & 0x1111_1111_1111_1111;
        (bits | bits >> 30) as u32
    })
}

fn paint<I: Copy + Eq + Into<usize>>(
    cells: &[I; CHUNK_CELLS],
    palette: &[(MaterialId, Class)],
    kept: &Marks,
) -> Octant {
    let slabs: &[[[[I; 2]; OCTANT_SIDE]; CHUNK_SIDE]] =
        cells.as_chunks().0.as_chunks().0.as_chunks().0;
    let mut octant = Octant::uniform(AIR);
    for (z, (slab, [north, south])) in octant.cells.iter_mut().zip(slabs.as_chunks().0).enumerate()
    {
        for (y, row) in slab.iter_mut().enumerate() {
            let mut rest = kept[z + 1][y + 1];
            while rest != 0 {
                let x = (rest.trailing_zeros() / 2) as usize % OCTANT_SIDE;
                rest &= rest - 1;
                let layer = |y: usize| {
                    let ([a, b], [c, d]) = (north[y][x], south[y][x]);
                    [a, b, c, d]
                };
                let upper @ [a, b, c, d] = layer(2 * y + 1);
                let (material, class) = palette[a.into()];
                row[x] = if (a == b) & (a == c) & (a == d) & (class != Class::Air) {
                    material
                } else {
                    let cover = (y + 1 < OCTANT_SIDE).then(|| layer(2 * y + 2));
                    vote(palette, layer(2 * y), upper, cover)
                };
            }
        }
    }
    octant
}

/// The material that the tops of a cell's four columns favour.
#[inline]
fn vote<I: Copy + Into<usize>>(
    palette: &[(MaterialId, Class)],
    lower: [I; 4],
    upper: [I; 4],
    cover: Option<[I; 4]>,
) -> MaterialId {
    // Ground wins a tie with water, and both win one with plants.
    const WEIGHTS: [u8; 4] = [0, 4, 3, 5];
    let tops: [(MaterialId, u8); 4] = core::array::from_fn(|column| {
        let of = |layer: [I; 4]| palette[layer[column].into()];
        let is_low = of(upper).1 == Class::Air;
        let (material, class) = of(if is_low { lower } else { upper });
        let is_covered = cover.is_some_and(|it| matches!(of(it).1, Class::Solid | Class::Liquid));
        (material, WEIGHTS[class as usize] * if is_covered & !is_low { 1 } else { EXPOSED })
    });
    let support = |material| tops.iter().map(|top| top.1 * u8::from(top.0 == material)).sum::<u8>();
    let ranks = tops.map(|(material, _)| u64::from(support(material)) << 32 | u64::from(material));
    ranks.into_iter().fold(0, u64::max) as MaterialId
}
