//! Writes a box as a binary glTF model: one mesh, closed at the box's sides, a voxel to the metre.
//!
//! Materials that look alike share a glTF material, so that their faces merge. The rectangles are
//! held in memory, since the file describes them before it lists them.

use std::io::{self, Write};

use foldhash::HashMap;
use serde_json::{Value as Json, json};
use voxhold_voxel::mesh::{ChunkMesher, Neighbour, Options, Quad};
use voxhold_voxel::{ChunkPos, Class, Dense, Material, MaterialId, Point, Pos, Value, VoxelBox};

use super::chunks::Chunks;
use super::{ExportError, Refusal};
use crate::limits::MESH_FACES;

/// Four vertices, each a position and a normal.
const FACE_VERTEX_BYTES: usize = 4 * VERTEX_BYTES;
const VERTEX_BYTES: usize = 24;
const FACE_INDEX_BYTES: usize = 24;

// The numbers that glTF has from OpenGL.
const FLOAT: u32 = 5126;
const UNSIGNED_INT: u32 = 5125;
const ARRAY_BUFFER: u32 = 34962;
const ELEMENT_ARRAY_BUFFER: u32 = 34963;

pub fn write<E>(
    area: VoxelBox,
    chunks: &mut Chunks<'_, E>,
    out: &mut dyn Write,
) -> Result<(), ExportError<E>> {
    let mut surfaces = mesh(area, chunks)?;
    surfaces.retain(|surface| !surface.faces.is_empty());
    // Every surface's indices are the start of the same list.
    let most = surfaces.iter().map(|surface| surface.faces.len()).fold(0, usize::max);
    let faces: usize = surfaces.iter().map(|surface| surface.faces.len()).sum();
    let (index_bytes, vertex_bytes) = (most * FACE_INDEX_BYTES, faces * FACE_VERTEX_BYTES);
    let mut json = describe(&surfaces, index_bytes, vertex_bytes).to_string().into_bytes();
    json.resize(json.len().next_multiple_of(4), b' ');

    let buffer = index_bytes + vertex_bytes;
    let length = 20 + json.len() + if buffer > 0 { 8 + buffer } else { 0 };
    let word = |number: usize| (number as u32).to_le_bytes();
    out.write_all([*b"glTF", word(2), word(length), word(json.len()), *b"JSON"].as_flattened())?;
    out.write_all(&json)?;
    if buffer > 0 {
        out.write_all([word(buffer), *b"BIN\0"].as_flattened())?;
    }
    for face in 0..most as u32 {
        out.write_all(Quad::indices(4 * face).map(u32::to_le_bytes).as_flattened())?;
    }
    Ok(surfaces.iter().flat_map(|surface| &surface.faces).try_for_each(|face| face.write(out))?)
}

/// All the faces of one colour and class.
struct Surface {
    /// The first material met with those looks.
    material: Material,
    faces: Vec<Face>,
}

struct Face {
    /// From the box's lowest corner to its chunk's.
    offset: [i32; 3],
    quad: Quad,
}

impl Face {
    fn corners(&self) -> [[i32; 3]; 4] {
        let place =
            |position: [u8; 3]| [0, 1, 2].map(|axis| self.offset[axis] + i32::from(position[axis]));
        self.quad.vertices().map(|vertex| place(vertex.position))
    }

    fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let normal = self.quad.face.normal().map(|axis| f32::from(axis).to_le_bytes());
        let vertices =
            self.corners().map(|corner| [corner.map(|n| (n as f32).to_le_bytes()), normal]);
        out.write_all(vertices.as_flattened().as_flattened().as_flattened())
    }
}

/// The surfaces so far. In the chunks given to the mesher, a value is one more than an index here.
#[derive(Default)]
struct Surfaces {
    list: Vec<Surface>,
    by_looks: HashMap<([u8; 3], Class), Value>,
}

impl Surfaces {
    fn value(&mut self, material: &Material) -> Value {
        if material.class == Class::Air {
            return 0;
        }
        *self.by_looks.entry((material.color, material.class)).or_insert_with(|| {
            self.list.push(Surface { material: material.clone(), faces: Vec::new() });
            self.list.len() as Value
        })
    }

    /// A chunk in terms of surfaces, with air outside the box.
    fn load<E>(
        &mut self,
        area: VoxelBox,
        chunk: ChunkPos,
        chunks: &mut Chunks<'_, E>,
    ) -> Result<Dense, ExportError<E>> {
        let (mut voxels, _) = chunks.get_counted(area, chunk)?;
        for value in voxels.palette_mut() {
            *value = chunks.counted(*value).map_or(0, |material| self.value(material));
        }
        for outside in beyond(area).into_iter().filter_map(|side| side.cells_in(chunk)) {
            voxels.fill(outside, 0);
        }
        voxels.normalise();
        Ok(voxels)
    }
}

/// The parts of a box's chunks that lie beyond each of its six sides.
fn beyond(area: VoxelBox) -> [VoxelBox; 6] {
    std::array::from_fn(|side| {
        let around = area.chunks().voxels();
        let (mut min, mut max) = (around.min.to_array(), around.max.to_array());
        match (side / 2, side % 2) {
            (axis, 0) => max[axis] = area.min.to_array()[axis],
            (axis, _) => min[axis] = area.max.to_array()[axis],
        }
        VoxelBox::new(Pos::from(min), Pos::from(max))
    })
}

/// Sweeps along the box's longest axis, so that only two small slices of chunks are held at once.
fn mesh<E>(area: VoxelBox, chunks: &mut Chunks<'_, E>) -> Result<Vec<Surface>, ExportError<E>> {
    let size = area.chunks().size();
    let axis = (0..3).max_by_key(|&axis| size[axis]).unwrap_or(0);
    let mut order: Vec<ChunkPos> = area.chunks().iter().collect();
    order.sort_by_key(|chunk| chunk.to_array()[axis]);
    let slice = order.len() / size[axis] as usize;

    let (mut surfaces, mut held) = (Surfaces::default(), HashMap::default());
    let (mut mesher, mut quads, mut faces) = (Box::new(ChunkMesher::new()), Vec::new(), 0);
    let options = Options { occlusion: false, ..Options::default() };
    for step in 0..order.len() + slice {
        if let Some(&ahead) = order.get(step) {
            held.insert(ahead, surfaces.load(area, ahead, chunks)?);
        }
        let Some(chunk) = step.checked_sub(slice).map(|index| order[index]) else { continue };
        let neighbour =
            |offset| held.get(&(chunk + offset)).map_or(Neighbour::Missing, Neighbour::Voxels);
        let class = |id: MaterialId| match id {
            0 => Class::Air,
            _ => surfaces.list[id as usize - 1].material.class,
        };
        mesher.chunk(&held[&chunk], neighbour, class, options, |quad| quads.push(quad));
        faces += quads.len();
        if faces > MESH_FACES {
            return Err(Refusal::Mesh.into());
        }
        let offset = (chunk.origin() - area.min).to_array().map(|axis| axis as i32);
        for quad in quads.drain(..) {
            surfaces.list[quad.material as usize - 1].faces.push(Face { offset, quad });
        }
        if let Some(behind) = step.checked_sub(2 * slice) {
            held.remove(&order[behind]);
        }
    }
    Ok(surfaces.list)
}

fn describe(surfaces: &[Surface], index_bytes: usize, vertex_bytes: usize) -> Json {
    let asset = json!({"version": "2.0", "generator": "Voxhold"});
    // glTF allows no empty lists.
    if surfaces.is_empty() {
        return json!({"asset": asset, "scene": 0, "scenes": [{}]});
    }
    let (mut accessors, mut primitives, mut start) = (Vec::new(), Vec::new(), 0);
    for (index, Surface { faces, .. }) in surfaces.iter().enumerate() {
        let corners = faces.iter().flat_map(Face::corners).map(|at| Pos::from(at.map(i64::from)));
        let (min, max) = corners.fold((Pos::splat(i64::MAX), Pos::default()), |(min, max), at| {
            (min.zip(at, i64::min), max.zip(at, i64::max))
        });
        let vectors = |offset: usize| {
            json!({
                "bufferView": 1, "byteOffset": offset, "count": 4 * faces.len(),
                "componentType": FLOAT, "type": "VEC3",
            })
        };
        let mut positions = vectors(start);
        (positions["min"], positions["max"]) = (json!(min.to_array()), json!(max.to_array()));
        let indices = json!({
            "bufferView": 0, "count": 6 * faces.len(),
            "componentType": UNSIGNED_INT, "type": "SCALAR",
        });
        accessors.extend([indices, positions, vectors(start + VERTEX_BYTES / 2)]);
        let attributes = json!({"POSITION": 3 * index + 1, "NORMAL": 3 * index + 2});
        primitives.push(json!({"attributes": attributes, "indices": 3 * index, "material": index}));
        start += faces.len() * FACE_VERTEX_BYTES;
    }
    json!({
        "asset": asset,
        "scene": 0,
        "scenes": [{"nodes": [0]}],
        "nodes": [{"mesh": 0}],
        "meshes": [{"primitives": primitives}],
        "materials": surfaces.iter().map(|surface| shading(&surface.material)).collect::<Json>(),
        "accessors": accessors,
        "bufferViews": [
            {"buffer": 0, "byteLength": index_bytes, "target": ELEMENT_ARRAY_BUFFER},
            {
                "buffer": 0, "byteOffset": index_bytes, "byteLength": vertex_bytes,
                "byteStride": VERTEX_BYTES, "target": ARRAY_BUFFER,
            },
        ],
        "buffers": [{"byteLength": index_bytes + vertex_bytes}],
    })
}

fn shading(material: &Material) -> Json {
    let name = material.name.split('[').next().unwrap_or_default();
    // Leaves and fences are see-through for their gaps, and look better opaque than ghostly.
    let alpha = match material.class {
        Class::Liquid if !name.ends_with("lava") => 0.75,
        Class::SeeThrough if name.contains("glass") => 0.4,
        _ => 1.0,
    };
    // glTF's colours are linear, and ours are sRGB.
    let [red, green, blue] = material.color.map(|channel| match f64::from(channel) / 255.0 {
        dark @ ..0.04045 => dark / 12.92,
        light => ((light + 0.055) / 1.055).powf(2.4),
    });
    json!({
        "name": name,
        "alphaMode": if alpha < 1.0 { "BLEND" } else { "OPAQUE" },
        "pbrMetallicRoughness": {"baseColorFactor": [red, green, blue, alpha], "metallicFactor": 0},
    })
}
