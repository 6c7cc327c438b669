//! MagicaVoxel scenes: places their visible models, and reads them in cubes of chunks.
//!
//! MagicaVoxel has z up, so its (x, y, z) is our (x, z, -y - 1). Empty cells are left as they are,
//! and where models overlap, the later one wins.

mod file;
mod transform;

use std::collections::BTreeMap;
use std::ops::Range;

use voxhold_voxel::{CHUNK_SIDE, ChunkPos, Dense, Indices, Material, Pos, Value, VoxelBox};

use self::file::{File, Node};
use self::transform::Transform;
use crate::blocks::Materials;
use crate::limits::{SCENE_NODES, SCENE_VOXELS};
use crate::{Batch, Fault, KEEP, Piece, Report};

/// The side of a batch's cube, which is the longest that a model's can be.
const TILE_SIDE: i64 = 256;
const TILE_CHUNKS: usize = TILE_SIDE as usize / CHUNK_SIDE;

/// A scene in memory.
pub struct Scene {
    bytes: Vec<u8>,
    materials: Vec<Material>,
    /// The material for each colour index.
    palette: Vec<Value>,
    instances: Vec<Instance>,
    /// Each cube's lowest voxel, and the instances that reach into it.
    tiles: Vec<(Pos, Vec<usize>)>,
    report: Report,
}

/// A model in its place.
struct Instance {
    /// Where its voxels are in the file.
    voxels: Range<usize>,
    /// From the model's cells to the world's voxels.
    transform: Transform,
}

impl Scene {
    pub fn open(bytes: Vec<u8>, at: Pos) -> Result<Self, Fault> {
        let file = File::parse(&bytes)?;
        let mut materials = Materials::default();
        let mut palette = vec![KEEP];
        for [red, green, blue] in file.colors {
            palette.push(materials.id(format!("color:{red:02x}{green:02x}{blue:02x}"))?.into());
        }
        let (mut report, mut instances, mut voxels) = (Report::default(), Vec::new(), 0);
        let mut tiles: BTreeMap<Pos, Vec<usize>> = BTreeMap::new();
        for (model, transform) in visible(&file, &mut report)? {
            let model = file.models.get(model).ok_or(Fault::Malformed("a model is missing"))?;
            let transform = transform.of_cells(model.size, at);
            let [a, b] = model.corners.map(|corner| transform.apply(corner.map(i64::from).into()));
            let area = VoxelBox::at(a).hull(VoxelBox::at(b));
            voxels += model.voxels.len() as u64 / 4;
            if model.voxels.is_empty() {
                continue;
            } else if !VoxelBox::WORLD.encloses(area) {
                return Err(Fault::OutsideWorld);
            } else if voxels > SCENE_VOXELS {
                return Err(Fault::TooMany(SCENE_VOXELS, "voxels"));
            }
            let first = area.min.map(|axis| axis.div_euclid(TILE_SIDE));
            let end = area.max.map(|axis| (axis - 1).div_euclid(TILE_SIDE) + 1);
            for tile in VoxelBox::new(first, end).iter() {
                tiles.entry(tile.map(|axis| axis * TILE_SIDE)).or_default().push(instances.len());
            }
            instances.push(Instance { voxels: model.voxels.clone(), transform });
        }
        if tiles.is_empty() {
            tiles.insert(Pos::default(), Vec::new());
        }
        let (materials, tiles) = (materials.finish(), tiles.into_iter().collect());
        Ok(Self { bytes, materials, palette, instances, tiles, report })
    }

    pub fn batches(&self) -> usize {
        self.tiles.len()
    }

    pub fn read(&self, index: usize) -> Batch {
        let (corner, instances) = &self.tiles[index];
        let mut grids: [[[_; TILE_CHUNKS]; TILE_CHUNKS]; TILE_CHUNKS] = Default::default();
        for instance in instances.iter().map(|&index| &self.instances[index]) {
            let transform = instance.transform.then_shifted(Pos::default() - *corner);
            for &[x, y, z, color] in self.bytes[instance.voxels.clone()].as_chunks().0 {
                let at = transform.apply([x, y, z].map(i64::from).into());
                if color != 0 && (0..TILE_SIDE).contains(&(at.x | at.y | at.z)) {
                    let [x, y, z] = at.chunk().to_array().map(|axis| axis as usize);
                    Option::get_or_insert_with(&mut grids[x][y][z], Indices::zeroed)
                        [at.cell().index()] = color;
                }
            }
        }
        let piece = |(index, cells): (usize, Option<_>)| {
            let offset =
                [2, 1, 0].map(|power| (index / TILE_CHUNKS.pow(power) % TILE_CHUNKS) as i64);
            let cells = Indices::Narrow(cells?);
            let mut voxels = Dense::new(self.palette.clone(), cells)?;
            voxels.normalise();
            Some(Piece::Voxels { chunk: corner.chunk() + ChunkPos::from(offset), voxels })
        };
        let pieces = grids.into_iter().flatten().flatten().enumerate().filter_map(piece).collect();
        let report = if index == 0 { self.report.clone() } else { Report::default() };
        Batch::new(&self.materials, pieces, report)
    }
}

/// The visible models and their places, in the scene's order.
fn visible(file: &File, report: &mut Report) -> Result<Vec<(usize, Transform)>, Fault> {
    let mut placed = Vec::new();
    let mut stack = vec![(0, Transform::IDENTITY, false)];
    if file.nodes.is_empty() {
        // In old files, several models are the frames of an animation.
        let count = if file.animated { file.models.len().min(1) } else { file.models.len() };
        placed.extend((0..count).map(|model| (model, Transform::IDENTITY)));
        stack.clear();
    }
    let mut nodes = 0;
    while let Some((id, outer, hidden)) = stack.pop() {
        let (node, hides) =
            file.nodes.get(&id).ok_or(Fault::Malformed("a scene node is missing"))?;
        let hidden = hidden || *hides;
        let waiting = stack.len();
        match node {
            Node::Transform { child, layer, transform } => {
                let hidden = hidden || file.hidden_layers.contains(layer);
                stack.push((*child, outer.after(*transform), hidden));
            }
            Node::Group(children) => {
                stack.extend(children.iter().rev().map(|&id| (id, outer, hidden)))
            }
            Node::Shape(_) if hidden => report.hidden_models += 1,
            Node::Shape(model) => placed.push((*model, outer)),
        }
        nodes += stack.len() - waiting;
        if nodes > SCENE_NODES {
            return Err(Fault::TooMany(SCENE_NODES as u64, "scene nodes, or a loop among them"));
        }
    }
    report.models = placed.len() as u64;
    Ok(placed)
}
