//! Turns hex cells into polygons.

use voxhold_voxel::{Class, MaterialId, Pos, VoxelBox};

use crate::Topology;

/// A flat, convex face.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Polygon {
    /// What it is made of.
    pub material: MaterialId,
    /// The voxel that it belongs to: the lowest, where a side spans several layers.
    pub voxel: Pos,
    /// The direction that it faces.
    pub normal: [f32; 3],
    corners: [[f32; 3]; 6],
    count: usize,
}

impl Polygon {
    /// Its corners, anticlockwise from outside.
    pub fn corners(&self) -> &[[f32; 3]] {
        &self.corners[..self.count]
    }

    /// Its triangles, if its first corner is vertex `first`.
    pub fn indices(&self, first: u32) -> impl Iterator<Item = u32> + use<> {
        (2..self.count as u32).flat_map(move |last| [first, first + last - 1, first + last])
    }
}

/// Emits the visible faces of the voxels in `area`, with like sides merged across layers.
///
/// Corners are placed as if `area.min` were voxel 0,0,0. `voxel` is also asked about the voxels
/// around `area`, and `None` there hides the face. A solid voxel hides its neighbours' faces, and
/// any other hides only those of its own material.
pub fn mesh_prisms(
    topology: Topology,
    area: VoxelBox,
    voxel: impl Fn(Pos) -> Option<MaterialId>,
    class: impl Fn(MaterialId) -> Class,
    mut emit: impl FnMut(Polygon),
) {
    let shows = |material: MaterialId, beside: Pos| {
        voxel(beside).is_some_and(|other| other != material && class(other) != Class::Solid)
    };
    let mut column = Vec::new();
    for foot in VoxelBox::new(area.min, Pos { y: area.min.y + 1, ..area.max }).iter() {
        let cells = (area.min.y..area.max.y).map(|y| Pos { y, ..foot });
        let drawn = |at| Some((at, voxel(at).filter(|&id| class(id) != Class::Air)?));
        column.clear();
        column.extend(cells.filter_map(drawn));
        let prism = topology.prism(foot - area.min);
        let outline = prism.corners();
        let corner = |index: usize, y: i64| {
            let [x, z] = outline[index % outline.len()];
            [x as f32, (y - area.min.y) as f32, z as f32]
        };
        for &(at, material) in &column {
            for (up, y) in [(1, at.y + 1), (-1, at.y)] {
                if shows(material, at + Pos::new(0, up, 0)) {
                    let order = |index| if up > 0 { 2 * outline.len() - index } else { index };
                    let corners = std::array::from_fn(|index| corner(order(index), y));
                    let (normal, count) = ([0.0, up as f32, 0.0], outline.len());
                    emit(Polygon { material, voxel: at, normal, corners, count });
                }
            }
        }
        for side in 0..outline.len() {
            let step = topology.step(side);
            let (from, to) = (topology.centre(Pos::default()), topology.centre(step));
            let normal = std::array::from_fn(|axis| (to[axis] - from[axis]) as f32);
            let mut open =
                column.iter().filter(|&&(at, material)| shows(material, at + step)).peekable();
            while let Some(&(at, material)) = open.next() {
                let mut top = at.y + 1;
                while open.next_if(|(next, same)| (next.y, *same) == (top, material)).is_some() {
                    top += 1;
                }
                let quad = [(side, at.y), (side, top), (side + 1, top), (side + 1, at.y)];
                let corners =
                    std::array::from_fn(|index| corner(quad[index % 4].0, quad[index % 4].1));
                emit(Polygon { material, voxel: at, normal, corners, count: 4 });
            }
        }
    }
}
