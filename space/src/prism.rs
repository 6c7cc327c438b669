//! Upright convex prisms: the one shape that cubes, hex cells and boxes all are.

/// Lengths under this share of a cell are rounding, and count as nothing.
pub(crate) const TOLERANCE: f64 = 1e-6;

/// A convex outline in x and z, between two heights.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Prism {
    /// Each turns from +x towards +z from the one before.
    corners: [[f64; 2]; 6],
    count: usize,
    pub heights: [f64; 2],
}

impl Prism {
    pub fn new<const N: usize>(outline: [[f64; 2]; N], heights: [f64; 2]) -> Self {
        Self { corners: std::array::from_fn(|index| outline[index % N]), count: N, heights }
    }

    pub fn cuboid([x0, y0, z0]: [f64; 3], [x1, y1, z1]: [f64; 3]) -> Self {
        Self::new([[x0, z0], [x1, z0], [x1, z1], [x0, z1]], [y0, y1])
    }

    pub fn corners(&self) -> &[[f64; 2]] {
        &self.corners[..self.count]
    }

    /// The same prism, scaled about the origin and then moved.
    pub fn placed(self, [across, up]: [f64; 2], [x, y, z]: [f64; 3]) -> Self {
        let corners = self.corners.map(|corner| [corner[0] * across + x, corner[1] * across + z]);
        Self { corners, heights: self.heights.map(|height| height * up + y), ..self }
    }

    /// The corners of the smallest box around it.
    pub fn hull(&self) -> [[f64; 3]; 2] {
        let ([x0, x1], [z0, z1]) = (self.span([1.0, 0.0]), self.span([0.0, 1.0]));
        [[x0, self.heights[0], z0], [x1, self.heights[1], z1]]
    }

    /// How far apart the two are seen from above, and in height. Negative where they overlap.
    pub fn gaps(&self, other: &Self) -> [f64; 2] {
        let gap = |[a0, a1]: [f64; 2], [b0, b1]: [f64; 2]| (b0 - a1).max(a0 - b1);
        let normals = self.edges().chain(other.edges()).map(|(from, to)| {
            let along = minus(to, from);
            let length = dot(along, along).sqrt();
            [along[1] / length, -along[0] / length]
        });
        let across = normals.map(|normal| gap(self.span(normal), other.span(normal)));
        [across.fold(f64::NEG_INFINITY, f64::max), gap(self.heights, other.heights)]
    }

    /// Whether outlines that touch do so along more than a point.
    pub fn shares_an_edge(&self, other: &Self, tolerance: f64) -> bool {
        let mut shared = [(self, other), (other, self)].into_iter().flat_map(|(one, other)| {
            one.corners().iter().filter(move |&&at| other.distance_across(at) <= tolerance)
        });
        let Some(&first) = shared.next() else { return false };
        shared.map(|&at| minus(at, first)).any(|apart| dot(apart, apart).sqrt() > 4.0 * tolerance)
    }

    /// The distance to a point, which is 0 inside.
    pub fn distance(&self, [x, y, z]: [f64; 3]) -> f64 {
        self.distance_across([x, z]).hypot(y - y.clamp(self.heights[0], self.heights[1]))
    }

    fn distance_across(&self, at: [f64; 2]) -> f64 {
        let (mut least, mut is_inside) = (f64::INFINITY, true);
        for (from, to) in self.edges() {
            let (along, out) = (minus(to, from), minus(at, from));
            is_inside &= along[0] * out[1] >= along[1] * out[0];
            let share = (dot(out, along) / dot(along, along)).clamp(0.0, 1.0);
            let apart = minus(out, along.map(|axis| axis * share));
            least = least.min(dot(apart, apart));
        }
        if is_inside { 0.0 } else { least.sqrt() }
    }

    fn edges(&self) -> impl Iterator<Item = ([f64; 2], [f64; 2])> {
        (0..self.count).map(|index| (self.corners[index], self.corners[(index + 1) % self.count]))
    }

    fn span(&self, direction: [f64; 2]) -> [f64; 2] {
        let lengths = self.corners().iter().map(|&corner| dot(corner, direction));
        lengths.fold([f64::INFINITY, f64::NEG_INFINITY], |[low, high], length| {
            [low.min(length), high.max(length)]
        })
    }
}

fn minus(a: [f64; 2], b: [f64; 2]) -> [f64; 2] {
    [a[0] - b[0], a[1] - b[1]]
}

fn dot(a: [f64; 2], b: [f64; 2]) -> f64 {
    a[0] * b[0] + a[1] * b[1]
}
