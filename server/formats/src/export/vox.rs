//! Writes a MagicaVoxel scene, one chunk at a time: a model for each cube of 256 that has voxels.

use std::collections::BTreeMap;
use std::io::Write;

use foldhash::HashMap;
use voxhold_voxel::{Cell, Dense, Point, Pos, Value, VoxelBox};

use super::chunks::Chunks;
use super::quantise::quantise;
use super::{ExportError, importable};

const MODEL_SIDE: i64 = 256;
const COLORS: usize = 255;
/// A `SIZE` record, and the start of an `XYZI` one.
const MODEL_HEAD_BYTES: u64 = 40;

/// The box in parts that each fit a model.
pub fn tiles(area: VoxelBox) -> impl Iterator<Item = VoxelBox> {
    let counts = area.size().map(|side| side.div_ceil(MODEL_SIDE as u64) as i64);
    VoxelBox::new(Pos::default(), counts.into()).iter().map(move |tile| {
        let min = area.min + tile.map(|axis| axis * MODEL_SIDE);
        VoxelBox::new(min, (min + Pos::splat(MODEL_SIDE)).zip(area.max, i64::min))
    })
}

/// Gives how many colours were merged away.
pub fn write<E>(
    area: VoxelBox,
    chunks: &mut Chunks<'_, E>,
    out: &mut dyn Write,
) -> Result<usize, ExportError<E>> {
    let mut counted = Vec::new();
    for tile in tiles(area) {
        counted.push((tile, chunks.count(tile)?));
    }
    let mut models: Vec<_> = counted.iter().copied().filter(|&(_, count)| count > 0).collect();
    // Even an empty scene has a model.
    if models.is_empty() {
        models.push(counted[0]);
    }
    let mut weights: BTreeMap<[u8; 3], u64> = BTreeMap::new();
    chunks.visible().for_each(|(_, material, n)| *weights.entry(material.color).or_default() += n);
    let (palette, slots) = quantise(&weights, COLORS);
    let colors = chunks.visible().map(|(value, material, _)| (value, slots[&material.color] + 1));
    let colors: HashMap<Value, u8> = colors.collect();

    let mut tail = nodes(area, &models);
    let mut rgba = [[0, 0, 0, u8::MAX]; COLORS + 1];
    rgba.iter_mut().zip(&palette).for_each(|(to, color)| to[..3].copy_from_slice(color));
    record(&mut tail, b"RGBA", rgba.as_flattened());
    let voxel_bytes: u64 = models.iter().map(|(_, count)| MODEL_HEAD_BYTES + 4 * count).sum();
    let length = voxel_bytes + tail.len() as u64;
    importable(length + 20, 0)?;

    out.write_all(&[b"VOX ", &ints([150])[..], b"MAIN", &ints([0, length as i32])].concat())?;
    let mut voxels = Vec::new();
    for (tile, count) in counted {
        if count > 0 || tile == models[0].0 {
            let [x, y, z] = tile.size().map(|side| side as i32);
            let (size, count) = (ints([12, 0, x, z, y]), count as i32);
            out.write_all(
                &[b"SIZE", &size[..], b"XYZI", &ints([4 + 4 * count, 0, count])].concat(),
            )?;
        }
        let mut written = 0;
        for chunk in tile.chunks().iter() {
            voxels.clear();
            list(
                &chunks.get(chunk)?,
                tile.shifted(Pos::default() - chunk.origin()),
                &colors,
                &mut voxels,
            );
            written += voxels.len() as u64;
            out.write_all(voxels.as_flattened())?;
        }
        if written != count {
            return Err(ExportError::Changed);
        }
    }
    out.write_all(&tail)?;
    Ok(weights.len() - palette.len())
}

/// Appends a chunk's visible voxels inside `tile`, which is given from the chunk's origin.
fn list(voxels: &Dense, tile: VoxelBox, colors: &HashMap<Value, u8>, out: &mut Vec<[u8; 4]>) {
    let color = |value| colors.get(value).copied().unwrap_or(0);
    let colors: Vec<u8> = voxels.palette().iter().map(color).collect();
    let Some(cells) = tile.cells_in(Default::default()) else { return };
    if colors.iter().all(|&color| color == 0) {
        return;
    }
    cells.for_each_span(|span| {
        for cell in span.map(Cell::from_index) {
            if let color @ 1.. = colors[voxels.indices().get(cell)] {
                let [x, y, z] = cell.to_array().map(|axis| axis as i64);
                let [x, y, z] = [x - tile.min.x, tile.max.z - 1 - z, y - tile.min.y];
                out.push([x as u8, y as u8, z as u8, color]);
            }
        }
    });
}

/// The scene: a root, a group, and for each model a transform and a shape. All are on one layer.
fn nodes(area: VoxelBox, models: &[(VoxelBox, u64)]) -> Vec<u8> {
    let mut out = Vec::new();
    let ids = (2..).step_by(2).take(models.len());
    record(&mut out, b"nTRN", &ints([0, 0, 1, -1, -1, 1, 0]));
    record(&mut out, b"nGRP", &ints([1, 0, models.len() as i32].into_iter().chain(ids.clone())));
    for (id, (tile, _)) in ids.zip(models) {
        // A model is placed by its middle.
        let (min, half) = (tile.min - area.min, (tile.max - tile.min).map(|side| side / 2));
        let south = tile.max.z - area.min.z;
        let place = format!("{} {} {}", min.x + half.x, half.z - south, min.y + half.y);
        let (head, length) = (ints([id, 0, id + 1, -1, 0, 1, 1, 2]), ints([place.len() as i32]));
        record(&mut out, b"nTRN", &[&head[..], b"_t", &length, place.as_bytes()].concat());
        record(&mut out, b"nSHP", &ints([id + 1, 0, 1, id / 2 - 1, 0]));
    }
    record(&mut out, b"LAYR", &ints([0, 0, -1]));
    out
}

fn record(out: &mut Vec<u8>, kind: &[u8; 4], content: &[u8]) {
    out.extend([kind, &ints([content.len() as i32, 0])[..], content].concat());
}

fn ints(values: impl IntoIterator<Item = i32>) -> Vec<u8> {
    values.into_iter().flat_map(i32::to_le_bytes).collect()
}
