//! Ambient occlusion: how many of the three solid voxels around a face's corner shade it.

use super::merge::Joins;

/// The shade on a plane of faces.
pub(super) struct Shade<const PADDED: usize> {
    /// The solid voxels just in front of the faces, in padded coordinates.
    front: [u64; PADDED],
    /// The faces of one material whose corners all match too.
    pub(super) joins: Joins<PADDED>,
}

impl<const PADDED: usize> Shade<PADDED> {
    pub(super) const NONE: Self = Self { front: [0; PADDED], joins: Joins::NONE };

    /// Moves to a new plane, whose faces of one material are `same`.
    ///
    /// Faces that join also share corners, so their shade can't vary along the way that they join,
    /// and a quad's corners shade it exactly as its faces' would.
    #[inline(always)]
    pub(super) fn cast(&mut self, front: [u64; PADDED], same: &Joins<PADDED>) {
        self.front = front;
        let (mut shifted, mut bits) = ([[0; PADDED]; 3], [[0; PADDED]; 8]);
        for (u, rows) in shifted.iter_mut().enumerate() {
            rows.iter_mut().zip(front).for_each(|(row, front)| *row = (front >> u) as u32);
        }
        for v in 0..PADDED - 2 {
            let row = |v: usize| [shifted[0][v], shifted[1][v], shifted[2][v]];
            let corners = corners([row(v), row(v + 1), row(v + 2)]);
            bits.iter_mut().zip(corners).for_each(|(rows, bit)| rows[v + 1] = bit);
        }
        for v in 0..PADDED - 2 {
            let (mut along, mut across) = (same.u[v], same.v[v]);
            for rows in &bits {
                along &= !(rows[v + 1] ^ rows[v + 1] << 1);
                across &= !(rows[v + 1] ^ rows[v]);
            }
            (self.joins.u[v], self.joins.v[v]) = (along, across);
        }
    }

    /// The corners of one face, as `Quad::occlusion` holds them.
    #[inline(always)]
    pub(super) fn at(&self, u: usize, v: usize) -> u8 {
        let row = |row: usize| (self.front[v + row] >> u & 7) << (3 * row);
        BY_SURROUNDINGS[(row(0) | row(1) | row(2)) as usize]
    }
}

/// A face's corners for each pattern of the nine voxels in front of it.
static BY_SURROUNDINGS: [u8; 512] = {
    let mut table = [0; 512];
    let mut nine = 0;
    while nine < 512 {
        let (middle, last) = (nine >> 3, nine >> 6);
        let bits = corners([thirds(nine), thirds(middle), thirds(last)]);
        let mut place = 0;
        while place < 8 {
            table[nine as usize] |= (bits[place] as u8 & 1) << place;
            place += 1;
        }
        nine += 1;
    }
    table
};

const fn thirds(row: u32) -> [u32; 3] {
    [row, row >> 1, row >> 2]
}

/// The low and high bit of each corner for a row of faces, from the voxels around them by v and u.
#[inline(always)]
const fn corners([back, level, ahead]: [[u32; 3]; 3]) -> [u32; 8] {
    let [a, b] = corner(level[0], back[1], back[0]);
    let [c, d] = corner(level[2], back[1], back[2]);
    let [e, f] = corner(level[0], ahead[1], ahead[0]);
    let [g, h] = corner(level[2], ahead[1], ahead[2]);
    [a, b, c, d, e, f, g, h]
}

/// The sum of three bits, where two sides hide the diagonal and count as all three.
#[inline(always)]
const fn corner(side: u32, other: u32, diagonal: u32) -> [u32; 2] {
    let both = side & other;
    [both | (side ^ other ^ diagonal), both | (side | other) & diagonal]
}
