//! The voxels around the player in a form that rays can cross: bricks of 4³, of which only those
//! that are mixed and can be seen take room.
//!
//! It is the display's memory, not the SDK's, and is only ever a picture of the session.

use core::ops::ControlFlow;

use voxhold_client_core::{Arena, Look, Part, Session, UNKNOWN};
use voxhold_proto::Region;
use voxhold_voxel::{CHUNK_SIDE, Class, MaterialId, Pos, VoxelBox};

use crate::trace::Vector;

/// The scene's size in bricks. It touches at most four chunks along an axis.
const SIZE: [usize; 3] = [24, 12, 24];
const CELLS: usize = SIZE[0] * SIZE[1] * SIZE[2];
const SIDE: usize = 4;
/// Past this many mixed bricks, the deepest are drawn in one colour.
const BRICKS: usize = 1792;
/// How far the player strays from the middle before the scene moves, in voxels.
const SLACK: i64 = 5;

/// A cell is a shade, or with this bit a brick's number.
const MIXED: u16 = 1 << 14;
/// Set if all of a cell's voxels are solid.
const SOLID: u16 = 1 << 15;

/// A look's number in the scene. 0 is air.
pub type Shade = u8;

pub struct Scene {
    bounds: VoxelBox,
    /// x fastest, then y, then z.
    cells: [u16; CELLS],
    bricks: [Brick; BRICKS],
    /// A bit for each brick that is in use.
    taken: [u32; BRICKS / 32],
    looks: [Look; 256],
    last_shade: Shade,
    /// Chunks to read again, by their index in a region.
    stale: u64,
    /// Four layers of a chunk on their way into bricks, by y, z and x.
    slab: [[[Shade; CHUNK_SIDE]; CHUNK_SIDE]; SIDE],
}

#[derive(Clone, Copy)]
struct Brick {
    /// By y, the three bits of each voxel's place in `shades`: a word for each, a bit for each z and x.
    planes: [[u16; 3]; SIDE],
    shades: [Shade; 8],
}

impl Scene {
    pub const fn new() -> Self {
        Self {
            bounds: VoxelBox::new(Pos::splat(0), Pos::splat(0)),
            cells: [0; CELLS],
            bricks: [Brick { planes: [[0; 3]; SIDE], shades: [0; 8] }; BRICKS],
            taken: [0; BRICKS / 32],
            looks: [Look { color: [0; 3], class: Class::Air }; 256],
            last_shade: 0,
            stale: 0,
            slab: [[[0; CHUNK_SIDE]; CHUNK_SIDE]; SIDE],
        }
    }

    pub fn origin(&self) -> Pos {
        self.bounds.min
    }

    /// What the scene covers once it has followed a player to `feet`.
    pub fn bounds_around(&self, feet: Pos) -> VoxelBox {
        let size = Pos::from_indices(SIZE.map(|bricks| bricks * SIDE));
        let min = feet - size.map(|side| side / 2);
        let near = (min - self.bounds.min).to_array().iter().all(|axis| axis.abs() <= SLACK);
        let min = min.map(|axis| (axis + 2) & -4);
        if near && !self.bounds.is_empty() { self.bounds } else { VoxelBox::new(min, min + size) }
    }

    /// The shade at a voxel of the scene, and the side of the cube around it that is all the same.
    #[inline(always)]
    pub fn get(&self, at: Vector) -> Option<(Shade, i32)> {
        let [x, y, z] = [at[0] as usize, at[1] as usize, at[2] as usize];
        let cell = self.cells[index([x / SIDE, y / SIDE, z / SIDE])?];
        if cell & MIXED == 0 {
            return Some((cell as Shade, SIDE as i32));
        }
        let Brick { planes, shades } = self.bricks.get(usize::from(cell % MIXED))?;
        let ([low, middle, high], bit) = (planes[y % SIDE], z % SIDE * SIDE + x % SIDE);
        let place = low >> bit & 1 | (middle >> bit & 1) << 1 | (high >> bit & 1) << 2;
        Some((shades[usize::from(place)], 1))
    }

    #[inline(always)]
    pub fn look(&self, shade: Shade) -> Look {
        self.looks[usize::from(shade)]
    }

    pub fn invalidate(&mut self, area: VoxelBox) {
        // An edit may uncover the brick beside its own.
        let area = if area.volume() < 32 * 32 * 32 { area.grown(SIDE as i64) } else { area };
        for pos in area.intersection(self.bounds).unwrap_or_default().chunks().iter() {
            self.stale |= 1 << Region::locate(pos).1;
        }
    }

    /// Moves with the player, and reads what is new or has changed.
    pub fn follow(&mut self, session: &Session<Arena>, feet: Pos) {
        let (old, new) = (self.bounds, self.bounds_around(feet));
        if new != old {
            old.around(new).for_each(|leaving| self.fill(leaving, 0));
            if old.intersection(new).is_some() {
                // The cells that leave at one side come round as those that enter at the other.
                let [x, y, z] =
                    (new.min - old.min).to_array().map(|axis| axis as isize / SIDE as isize);
                let shift = x + SIZE[0] as isize * (y + SIZE[1] as isize * z);
                self.cells.rotate_left(shift.rem_euclid(CELLS as isize) as usize);
            }
            self.bounds = new;
        }
        for pos in new.chunks().iter() {
            let Some(area) = pos.voxels().intersection(new) else { continue };
            let entering = old.is_empty()
                || area.grown(SIDE as i64).intersection(new).is_none_or(|it| !old.encloses(it));
            if entering || self.stale >> Region::locate(pos).1 & 1 == 1 {
                self.load(session, area);
                self.bury(area.grown(SIDE as i64));
            }
        }
        self.stale = 0;
    }

    /// Reads whole bricks of one chunk.
    fn load(&mut self, session: &Session<Arena>, area: VoxelBox) {
        self.fill(area, 0);
        let mut recent = [(UNKNOWN, 0); 32];
        // Only memory that was overwritten fails to scan, and it is then drawn as air.
        _ = session.scan(area, &mut |area, part| {
            let mut shade = |scene: &mut Self, id: MaterialId| {
                let known = &mut recent[id as usize % 32];
                if known.0 != id {
                    *known = (id, scene.shade(session, id));
                }
                known.1
            };
            match part {
                Part::Uniform(UNKNOWN) => {}
                Part::Uniform(id) => {
                    let shade = shade(self, id);
                    self.fill(area, self.plain(shade));
                }
                Part::Strip(strip) => {
                    let [first, y, _] = area.min.cell().to_array();
                    for z in area.min.z..area.max.z {
                        let ids = strip.row(z).iter().enumerate().skip(first);
                        for (x, &id) in ids.take(area.size()[0] as usize) {
                            self.slab[y % SIDE][z as usize % CHUNK_SIDE][x] = shade(self, id);
                        }
                    }
                    if y % SIDE == SIDE - 1 {
                        self.each_cell(area, &mut |scene, place| scene.pack(place));
                    }
                }
            }
            ControlFlow::Continue(())
        });
    }

    /// The cell for the brick of the slab that belongs at `place`.
    fn pack(&mut self, place: [usize; 3]) -> u16 {
        let left = (self.bounds.min.x as usize).wrapping_add(place[0] * SIDE) % CHUNK_SIDE;
        let near = (self.bounds.min.z as usize).wrapping_add(place[2] * SIDE) % CHUNK_SIDE;
        let (mut brick, mut count) = (Brick { planes: [[0; 3]; SIDE], shades: [0; 8] }, 0);
        // From the top, so that the first shade is the one most seen.
        for (planes, layer) in brick.planes.iter_mut().zip(&self.slab).rev() {
            for bit in 0..SIDE * SIDE {
                let shade = layer[near + bit / SIDE][left + bit % SIDE];
                let found = brick.shades[..count].iter().position(|&known| known == shade);
                let found = found.unwrap_or_else(|| match brick.shades.get_mut(count) {
                    Some(slot) => {
                        (*slot, count) = (shade, count + 1);
                        count - 1
                    }
                    None => nearest(
                        brick.shades.iter().map(|&it| self.looks[usize::from(it)]),
                        self.looks[usize::from(shade)],
                    ),
                });
                for (plane, word) in planes.iter_mut().enumerate() {
                    *word |= (found as u16 >> plane & 1) << bit;
                }
            }
        }
        let shades = &brick.shades[..count];
        if count == 1 {
            return self.plain(shades[0]);
        }
        let number = self.take_brick();
        self.bricks[number] = brick;
        shades.iter().fold(SOLID, |solid, &shade| solid & self.plain(shade)) | MIXED | number as u16
    }

    /// A free brick's number. If there is none, the deepest one gives up its own.
    fn take_brick(&mut self) -> usize {
        if let Some(word) = self.taken.iter().position(|&word| word != u32::MAX) {
            let bit = self.taken[word].trailing_ones() as usize;
            self.taken[word] |= 1 << bit;
            return 32 * word + bit;
        }
        let layer =
            |y| (0..SIZE[0] * SIZE[2]).filter_map(move |at| index([at % SIZE[0], y, at / SIZE[0]]));
        let deepest = (0..SIZE[1]).flat_map(layer).find(|&index| self.cells[index] & MIXED != 0);
        let deepest = deepest.expect("every brick is in a cell");
        let number = usize::from(self.cells[deepest] % MIXED);
        let Brick { shades: [first, second, ..], .. } = self.bricks[number];
        self.cells[deepest] = self.plain(if first == 0 { second } else { first });
        number
    }

    /// Frees the bricks that have solid ones on all sides.
    fn bury(&mut self, area: VoxelBox) {
        self.each_cell(area, &mut |scene, place| {
            let cell = index(place).map_or(0, |index| scene.cells[index]);
            let is_covered = |side: usize| {
                let mut beside = place;
                beside[side / 2] = beside[side / 2].wrapping_add_signed([-1, 1][side % 2]);
                index(beside).is_none_or(|index| scene.cells[index] & SOLID != 0)
            };
            match cell >= SOLID | MIXED && (0..6).all(is_covered) {
                true => scene.plain(scene.bricks[usize::from(cell % MIXED)].shades[0]),
                false => cell,
            }
        });
    }

    fn fill(&mut self, area: VoxelBox, cell: u16) {
        self.each_cell(area, &mut |_, _| cell);
    }

    /// Replaces each cell that `area` touches, and frees the bricks that are replaced.
    fn each_cell(&mut self, area: VoxelBox, replace: &mut dyn FnMut(&mut Self, [usize; 3]) -> u16) {
        let Some(area) = area.intersection(self.bounds) else { return };
        let VoxelBox { min, max } = area.relative_to(self.bounds.min);
        let span = |min: i64, max: i64| min as usize / SIDE..(max as usize).div_ceil(SIDE);
        for z in span(min.z, max.z) {
            for y in span(min.y, max.y) {
                for x in span(min.x, max.x) {
                    let new = replace(self, [x, y, z]);
                    let old = index([x, y, z])
                        .map_or(0, |index| core::mem::replace(&mut self.cells[index], new));
                    if old != new && old & MIXED != 0 {
                        self.taken[usize::from(old % MIXED) / 32] &= !(1 << (old % 32));
                    }
                }
            }
        }
    }

    fn plain(&self, shade: Shade) -> u16 {
        u16::from(shade) | if self.look(shade).class == Class::Solid { SOLID } else { 0 }
    }

    fn shade(&mut self, session: &Session<Arena>, id: MaterialId) -> Shade {
        let look =
            session.replica().look(id).unwrap_or(Look { color: [128; 3], class: Class::Solid });
        let known = &self.looks[..=self.last_shade.into()];
        let shade = nearest(known.iter().copied(), look);
        if look.class == Class::Air || known[shade] == look || self.last_shade == Shade::MAX {
            return shade as Shade;
        }
        self.last_shade += 1;
        self.looks[usize::from(self.last_shade)] = look;
        self.last_shade
    }
}

#[inline(always)]
fn index([x, y, z]: [usize; 3]) -> Option<usize> {
    (x < SIZE[0] && y < SIZE[1] && z < SIZE[2]).then(|| x + SIZE[0] * (y + SIZE[1] * z))
}

/// The place of the look that is most like `wanted`.
fn nearest(looks: impl Iterator<Item = Look>, wanted: Look) -> usize {
    let distance = |look: Look| {
        let channels = look.color.into_iter().zip(wanted.color);
        (look.class != wanted.class, channels.map(|(a, b)| u32::from(a.abs_diff(b))).sum::<u32>())
    };
    looks.enumerate().min_by_key(|&(_, look)| distance(look)).map_or(0, |(place, _)| place)
}
