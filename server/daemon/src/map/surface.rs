//! Finds the colour and the height of each column of cells, looking straight down.
//!
//! Colours add up from the top, so the ground shows through glass and through shallow water.

use std::collections::HashMap;
use std::ops::ControlFlow;

use voxhold_voxel::{CHUNK_SIDE, Cell, Class, Dense, MaterialId, Pos, VoxelBox};
use voxhold_world::{Columns, Error, World};

/// A column is done once less than this much of what lies further down would show.
const OPAQUE: f32 = 0.02;
/// The share of the light that leaves, plants and glass stop.
const SEE_THROUGH: f32 = 0.8;
/// The share that a liquid's surface stops.
const LIQUID_SURFACE: f32 = 0.65;
/// The share that each voxel of a liquid lets through.
const LIQUID_CLARITY: f32 = 0.93;
/// How bright a liquid's depths are beside its surface.
const LIQUID_DEPTHS: f32 = 0.5;

/// A rectangle of columns, row by row from the north-west.
pub(super) struct Surface {
    pub width: usize,
    pub spots: Vec<Spot>,
}

/// One column of cells.
#[derive(Clone, Copy)]
pub(super) struct Spot {
    /// Red, green and blue up to 255, multiplied by the opacity.
    pub color: [f32; 3],
    /// How much of the void beneath shows: 1 for an empty column.
    pub clarity: f32,
    /// The y of the highest cell that isn't air.
    pub height: Option<i64>,
    is_wet: bool,
}

#[derive(Clone, Copy)]
struct Paint {
    color: [f32; 3],
    class: Class,
}

/// The highest voxel at `x`, `z` that isn't air.
pub(crate) fn top(world: &World, x: i64, z: i64) -> Result<Option<(Pos, MaterialId)>, Error> {
    let at = Pos::new(x, 0, z);
    world.check_inside(VoxelBox::at(at))?;
    let (column, [x, _, z]) = (at.chunk(), at.cell().to_array());
    let columns = Columns { level: 0, x: column.x..column.x + 1, z: column.z..column.z + 1 };
    let mut found = None;
    world.look_down(&columns, |pos, voxels| {
        let cells = (0..CHUNK_SIDE).rev().map(|y| Cell::new(x, y, z));
        let mut blocks = cells.map(|cell| (pos.voxel(cell), voxels.get(cell) as MaterialId));
        found = blocks.find(|&(_, block)| world.material_class(block) != Class::Air);
        if found.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    })?;
    Ok(found)
}

impl Surface {
    pub fn scan(world: &World, columns: &Columns) -> Result<Self, Error> {
        let [width, depth] = [&columns.x, &columns.z].map(|span| span.clone().count() * CHUNK_SIDE);
        let empty = Spot { color: [0.0; 3], clarity: 1.0, height: None, is_wet: false };
        let mut spots = vec![empty; width * depth];
        let liquid_clarity = LIQUID_CLARITY.powi(1 << columns.level);
        let mut known = HashMap::new();
        world.look_down(columns, |pos, voxels| {
            let paint =
                |&id| *known.entry(id).or_insert_with(|| Paint::of(world, id as MaterialId));
            let paints: Vec<Paint> = voxels.palette().iter().map(paint).collect();
            if paints.iter().all(|paint| paint.class == Class::Air) {
                return ControlFlow::Continue(());
            }
            let [west, north] = [pos.x - columns.x.start, pos.z - columns.z.start]
                .map(|chunks| chunks as usize * CHUNK_SIDE);
            let chunk = Slab { voxels, paints: &paints, floor: pos.origin().y, liquid_clarity };
            let mut is_done = true;
            for (z, row) in spots.chunks_mut(width).skip(north).take(CHUNK_SIDE).enumerate() {
                for (x, spot) in row[west..west + CHUNK_SIDE].iter_mut().enumerate() {
                    chunk.descend(spot, x, z);
                    is_done &= spot.clarity == 0.0;
                }
            }
            if is_done { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        })?;
        Ok(Self { width, spots })
    }
}

/// One chunk on the way down.
struct Slab<'a> {
    voxels: &'a Dense,
    /// By palette index.
    paints: &'a [Paint],
    /// The y of its lowest cells.
    floor: i64,
    /// The share of the light that one cell of liquid lets through.
    liquid_clarity: f32,
}

impl Slab<'_> {
    fn descend(&self, spot: &mut Spot, x: usize, z: usize) {
        for y in (0..CHUNK_SIDE).rev() {
            if spot.clarity == 0.0 {
                return;
            }
            let Paint { color, class } = self.paints[self.voxels.indices().get(Cell::new(x, y, z))];
            match class {
                Class::Air => continue,
                Class::Solid => spot.cover(color, 1.0),
                Class::SeeThrough => spot.cover(color, SEE_THROUGH),
                Class::Liquid => {
                    if !std::mem::replace(&mut spot.is_wet, true) {
                        spot.cover(color, LIQUID_SURFACE);
                    }
                    spot.cover(color.map(|part| part * LIQUID_DEPTHS), 1.0 - self.liquid_clarity);
                }
            }
            spot.height.get_or_insert(self.floor + y as i64);
        }
    }
}

impl Spot {
    /// Adds a layer beneath those so far.
    fn cover(&mut self, color: [f32; 3], opacity: f32) {
        let is_last = self.clarity * (1.0 - opacity) < OPAQUE;
        let share = if is_last { self.clarity } else { self.clarity * opacity };
        self.color = std::array::from_fn(|part| self.color[part] + color[part] * share);
        self.clarity -= share;
    }
}

impl Paint {
    fn of(world: &World, id: MaterialId) -> Self {
        let air = Self { color: [0.0; 3], class: Class::Air };
        let material = world.material(id);
        material.map_or(air, |it| Self { color: it.color.map(f32::from), class: it.class })
    }
}
