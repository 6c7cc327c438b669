//! The mesher's output, and its conversion to triangles.

use crate::MaterialId;

/// The way that a face looks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(u8)]
pub enum Face {
    /// Towards lower x.
    West,
    /// Towards higher x.
    East,
    /// Towards lower y.
    Down,
    /// Towards higher y.
    Up,
    /// Towards lower z.
    North,
    /// Towards higher z.
    South,
}

/// One side of a flat box of voxels that share a material.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Quad {
    /// What the voxels are.
    pub material: MaterialId,
    /// The lowest voxel, counted from the corner of what was meshed.
    pub min: [u8; 3],
    /// Voxels along x, y and z: 1 along the face's own axis.
    pub size: [u8; 3],
    /// Which side of the voxels this is.
    pub face: Face,
    /// Two bits for each corner, from the low bits up, in the order (0, 0), (1, 0), (0, 1), (1, 1)
    /// along [`Face::tangents`]. [`Quad::vertices`] unpacks them.
    pub occlusion: u8,
}

/// A corner of a [`Quad`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Vertex {
    /// From 0 to 32 on each axis.
    pub position: [u8; 3],
    /// From 0 in the open to 3 in a corner between solid voxels.
    pub occlusion: u8,
}

impl Face {
    /// Every face, in the order of their numbers.
    pub const ALL: [Self; 6] =
        [Self::West, Self::East, Self::Down, Self::Up, Self::North, Self::South];

    /// The axis that the face looks along: 0 for x, 1 for y, 2 for z.
    #[inline]
    pub const fn axis(self) -> usize {
        self as usize / 2
    }

    /// Whether it looks towards higher coordinates.
    #[inline]
    pub const fn is_positive(self) -> bool {
        self as usize % 2 == 1
    }

    /// The unit vector that it looks along.
    #[inline]
    pub const fn normal(self) -> [i8; 3] {
        let mut normal = [0; 3];
        normal[self.axis()] = if self.is_positive() { 1 } else { -1 };
        normal
    }

    /// The two axes that the face lies along, the lower first.
    #[inline]
    pub const fn tangents(self) -> [usize; 2] {
        [[1, 2], [0, 2], [0, 1]][self.axis()]
    }
}

impl Quad {
    /// The corners, anticlockwise from outside in right-handed coordinates.
    ///
    /// They start at an end of the lighter diagonal, where [`Self::indices`] splits the quad, so
    /// that shade looks the same whichever way a face is turned.
    #[inline]
    pub fn vertices(self) -> [Vertex; 4] {
        let ([u, v], positive) = (self.face.tangents(), self.face.is_positive());
        // The tangents' cross product points along x and z, but against y.
        let order = if positive == (self.face.axis() == 1) { [0, 2, 3, 1] } else { [0, 1, 3, 2] };
        let [a, b, c, d] = order.map(|corner: u8| {
            let mut position = self.min;
            position[self.face.axis()] += u8::from(positive);
            position[u] += self.size[u] * (corner & 1);
            position[v] += self.size[v] * (corner >> 1);
            Vertex { position, occlusion: self.occlusion >> (2 * corner) & 3 }
        });
        let darker = a.occlusion + c.occlusion > b.occlusion + d.occlusion;
        if darker { [b, c, d, a] } else { [a, b, c, d] }
    }

    /// The two triangles of any quad whose vertices are stored from `first` on.
    #[inline]
    pub const fn indices(first: u32) -> [u32; 6] {
        [first, first + 1, first + 2, first, first + 2, first + 3]
    }

    /// [`Self::vertices`] in four bytes each. From the low bits up: x, y and z in 6 bits each,
    /// occlusion in 2, the face's number in 3, a zero bit, and the caller's `colour` in 8.
    #[inline]
    pub fn packed_vertices(self, colour: u8) -> [u32; 4] {
        let shared = (self.face as u32) << 20 | u32::from(colour) << 24;
        self.vertices().map(|Vertex { position, occlusion }| {
            let [x, y, z] = position.map(u32::from);
            x | y << 6 | z << 12 | u32::from(occlusion) << 18 | shared
        })
    }
}
