//! One world's voxels as geometry: which exist, where they are, and which is closest.

use serde::{Deserialize, Serialize};
use voxhold_voxel::{Point as _, Pos, VoxelBox};

use crate::prism::{Prism, TOLERANCE};
use crate::topology::ROW;
use crate::{Contact, Run, SparseSet, Topology};

/// How many cells a listing gives or a search for neighbours examines, unless it is told otherwise.
pub const CELL_BUDGET: usize = 1 << 16;

/// The shape of a world, fixed when it is created. The default is dense cubes, placed nowhere.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Layout {
    /// The shape of its voxels.
    pub topology: Topology,
    /// Whether a voxel exists only once it has been added.
    pub sparse: bool,
    /// Where it lies among other worlds.
    pub placement: Option<Placement>,
}

/// Where a world's own space lies in the shared one.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Placement {
    /// Where the world's origin is.
    pub origin: [f64; 3],
    /// A voxel's width, across its flats.
    pub cell_size: f64,
    /// A voxel's height.
    pub cell_height: f64,
}

/// A world's voxels. Positions are in the shared space, or in the world's own if it isn't placed.
#[derive(Clone, Copy, Debug)]
pub struct Site<'a> {
    /// The shape of its voxels.
    pub topology: Topology,
    /// Where it lies.
    pub placement: Placement,
    /// The voxels that it may have.
    pub bounds: VoxelBox,
    /// Those that it has, if not all.
    pub sparse: Option<&'a SparseSet>,
}

/// Which cells to list.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Wanted {
    /// Those that exist.
    #[default]
    Existing,
    /// Those within the bounds that don't.
    Missing,
    /// All within the bounds.
    Both,
}

/// Cells in order of x, then y, then z.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Cells {
    /// As many as the budget allowed.
    pub cells: Vec<Listed>,
    /// The first that it didn't allow.
    pub next: Option<Pos>,
}

/// One of [`Cells`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Listed {
    /// Which.
    pub at: Pos,
    /// Whether the world has it.
    pub exists: bool,
}

impl Placement {
    /// Whether the origin is within ±10⁹ cells of the shared one, and the sizes from 10⁻⁶ to 10⁶.
    /// Past that, rounding would decide which voxels touch.
    pub fn is_valid(&self) -> bool {
        let sized = self.scale().iter().all(|size| (1e-6..=1e6).contains(size));
        sized && (0..3).all(|axis| (self.origin[axis] / self.scale()[axis]).abs() <= 1e9)
    }

    fn scale(&self) -> [f64; 3] {
        [self.cell_size, self.cell_height, self.cell_size]
    }
}

/// The world's own space.
impl Default for Placement {
    fn default() -> Self {
        Self { origin: [0.0; 3], cell_size: 1.0, cell_height: 1.0 }
    }
}

impl Site<'_> {
    /// Whether the world has this voxel.
    pub fn contains(&self, voxel: Pos) -> bool {
        self.bounds.contains(voxel) && self.sparse.is_none_or(|set| set.contains(voxel))
    }

    /// How many voxels it has, saturating.
    pub fn count(&self) -> u128 {
        self.sparse.map_or(self.bounds.volume(), |set| set.len().into())
    }

    /// The voxel that holds a position, if the world has it.
    pub fn voxel_at(&self, position: [f64; 3]) -> Option<Pos> {
        let voxel = self.topology.voxel_at(self.local(position));
        (is_finite(position) && self.contains(voxel)).then_some(voxel)
    }

    /// The middle of a voxel.
    pub fn centre(&self, voxel: Pos) -> [f64; 3] {
        let (centre, scale) = (self.topology.centre(voxel), self.placement.scale());
        std::array::from_fn(|axis| centre[axis] * scale[axis] + self.placement.origin[axis])
    }

    /// The voxels of this world around one.
    pub fn neighbours(&self, voxel: Pos, contact: Contact) -> impl Iterator<Item = Pos> {
        self.topology.neighbours(voxel, contact).filter(|&other| self.contains(other))
    }

    /// The voxels of this world that the box between two positions overlaps, in order.
    pub fn coverage(&self, min: [f64; 3], max: [f64; 3]) -> impl Iterator<Item = Pos> {
        let is_box = is_finite(min) && is_finite(max) && (0..3).all(|axis| min[axis] <= max[axis]);
        let (min, max) = (self.local(min), self.local(max));
        let near = if is_box { self.topology.candidates(min, max) } else { VoxelBox::default() };
        let rows = self.rows(near, self.sparse).filter_map(move |row| {
            // A hex world's candidates are a slanted box, so each row has its own ends.
            let fits = |z: &i64| self.topology.overlaps(Pos { z: *z, ..row.first }, min, max);
            let (first, last) = self.part_near(row, min, max)?;
            let first = (first..=last).find(fits)?;
            Some(Run { first: Pos { z: first, ..row.first }, end: (first..=last).rfind(fits)? + 1 })
        });
        rows.flat_map(Run::voxels)
    }

    /// The world's voxel that is closest to a position, and its distance, which is 0 from inside.
    pub fn closest(&self, position: [f64; 3]) -> Option<(Pos, f64)> {
        if let Some(voxel) = self.voxel_at(position) {
            return Some((voxel, 0.0));
        } else if !is_finite(position) || self.bounds.is_empty() {
            return None;
        }
        let Some(set) = self.sparse else { return Some(self.closest_in_bounds(position)) };
        let home = self.topology.voxel_at(self.local(position));
        let from = Pos::new(home.x, i64::MIN, i64::MIN);
        let mut best: Option<(Pos, f64)> = None;
        let [mut later, mut earlier]: [&mut dyn Iterator<Item = Run>; 2] =
            [&mut set.runs_from(from), &mut set.runs_before(from)];
        // The least distance across so many rows of cells, or layers.
        let across = |a: i64, b: i64| (a.abs_diff(b) as f64 - 1.5) * ROW * self.placement.cell_size;
        let up = |y: i64| (y.abs_diff(home.y) as f64 - 1.0) * self.placement.cell_height;
        while let Some(run) = {
            let in_reach =
                |run: &Run| best.is_none_or(|best| across(run.first.x, home.x) <= best.1);
            std::mem::swap(&mut later, &mut earlier);
            later.next().filter(in_reach).or_else(|| earlier.next().filter(in_reach))
        } {
            let nearest_z = home.z.clamp(run.first.z, run.end - 1);
            if best.is_none_or(|best| up(run.first.y).max(across(nearest_z, home.z)) <= best.1) {
                let found = self.closest_in_line(run.area(), position);
                best = Some(best.map_or(found, |best| closer(best, found)));
            }
        }
        best
    }

    /// Up to `budget` of the cells in `area`, starting at `from`, which is an earlier listing's `next`.
    pub fn cells(&self, area: VoxelBox, wanted: Wanted, from: Option<Pos>, budget: usize) -> Cells {
        if wanted == Wanted::Missing && self.sparse.is_none() {
            return Cells::default();
        }
        let from = from.unwrap_or(area.min);
        let after = from + Pos::splat(1);
        let rest = [
            VoxelBox::new(from, Pos { z: area.max.z, ..after }),
            VoxelBox::new(Pos::new(from.x, after.y, area.min.z), Pos { x: after.x, ..area.max }),
            VoxelBox::new(Pos { x: after.x, ..area.min }, area.max),
        ];
        let only = self.sparse.filter(|_| wanted == Wanted::Existing);
        let rows = rest.into_iter().filter_map(|part| part.intersection(area));
        let rows = rows.flat_map(|part| self.rows(part, only));
        let cells = rows.flat_map(Run::voxels).map(|at| Listed { at, exists: self.contains(at) });
        let mut cells = cells.filter(|cell| wanted != Wanted::Missing || !cell.exists);
        Cells {
            cells: cells.by_ref().take(budget).collect(),
            next: cells.next().map(|cell| cell.at),
        }
    }

    /// The distance from a position to the space that the bounds take, whichever voxels exist.
    pub(crate) fn distance_to_bounds(&self, position: [f64; 3]) -> Option<f64> {
        Self { sparse: None, ..*self }.closest(position).map(|(_, distance)| distance)
    }

    /// This world's voxels that touch or overlap a prism of the shared space.
    /// Takes the cells that it examines out of `budget`, and gives `None` if they are too many.
    pub(crate) fn touching(
        &self,
        prism: Prism,
        contact: Contact,
        budget: &mut usize,
    ) -> Option<Vec<Pos>> {
        let [min, max] = prism.hull();
        let smallest = (0..3).map(|axis| (max[axis] - min[axis]).min(self.placement.scale()[axis]));
        let tolerance = TOLERANCE * smallest.fold(f64::INFINITY, f64::min);
        let margin = 4.0 * TOLERANCE * self.placement.cell_size.max(self.placement.cell_height);
        let (min, max) = (min.map(|axis| axis - margin), max.map(|axis| axis + margin));
        let (min, max) = (self.local(min), self.local(max));
        let mut near = Vec::new();
        for row in self.rows(self.topology.candidates(min, max), self.sparse) {
            let part = self.part_near(row, min, max).filter(|(first, last)| first <= last);
            let part = part.map(|(z, last)| Run { first: Pos { z, ..row.first }, end: last + 1 });
            // A row with no candidate was work too.
            *budget = budget.checked_sub(part.map_or(1, Run::len).try_into().ok()?)?;
            near.extend(part);
        }
        let touching = near.into_iter().flat_map(Run::voxels).filter(|&voxel| {
            let other = self.prism(voxel);
            let [across, up] = prism.gaps(&other);
            let is_face = || {
                across < -tolerance || (up < -tolerance && prism.shares_an_edge(&other, tolerance))
            };
            across <= tolerance && up <= tolerance && (contact == Contact::Any || is_face())
        });
        Some(touching.collect())
    }

    pub(crate) fn prism(&self, voxel: Pos) -> Prism {
        let Placement { origin, cell_size, cell_height } = self.placement;
        self.topology.prism(voxel).placed([cell_size, cell_height], origin)
    }

    /// The rows of `area` within the bounds: whole, or `only` those parts that a set has.
    fn rows<'s>(
        &self,
        area: VoxelBox,
        only: Option<&'s SparseSet>,
    ) -> Box<dyn Iterator<Item = Run> + 's> {
        let area = area.intersection(self.bounds).unwrap_or_default();
        match only {
            Some(set) => Box::new(set.runs_in(area)),
            None => Box::new(Run::rows(area)),
        }
    }

    /// The first and last z of a row that may overlap a box of the world's own space.
    fn part_near(&self, row: Run, min: [f64; 3], max: [f64; 3]) -> Option<(i64, i64)> {
        let start = self.topology.centre(Pos { z: 0, ..row.first });
        let next = self.topology.centre(Pos { z: 1, ..row.first });
        let (mut first, mut last) = (row.first.z, row.end - 1);
        for axis in [0, 2] {
            let (step, low, high) = (next[axis] - start[axis], min[axis] - 0.6, max[axis] + 0.6);
            if step > 0.0 {
                first = first.max(((low - start[axis]) / step).floor() as i64);
                last = last.min(((high - start[axis]) / step).ceil() as i64);
            } else if !(low..=high).contains(&start[axis]) {
                return None;
            }
        }
        Some((first, last))
    }

    fn closest_in_bounds(&self, position: [f64; 3]) -> (Pos, f64) {
        let (min, last) = (self.bounds.min, self.bounds.max - Pos::splat(1));
        let home = self.topology.voxel_at(self.local(position));
        let home = home.zip(min, i64::max).zip(last, i64::min);
        let (low, high) = (Pos { y: home.y, ..min }, Pos { y: home.y + 1, ..self.bounds.max });
        let edges = [
            VoxelBox::new(low, Pos { x: min.x + 1, ..high }),
            VoxelBox::new(low, Pos { z: min.z + 1, ..high }),
            VoxelBox::new(Pos { x: last.x, ..low }, high),
            VoxelBox::new(Pos { z: last.z, ..low }, high),
        ];
        let edges = edges.into_iter().map(|edge| self.closest_in_line(edge, position));
        edges.fold((home, self.prism(home).distance(position)), closer)
    }

    /// The closest of the voxels of a box that is long in x or in z alone.
    fn closest_in_line(&self, line: VoxelBox, position: [f64; 3]) -> (Pos, f64) {
        let [length_x, _, length_z] = line.size();
        let step = if length_x > 1 { Pos::new(1, 0, 0) } else { Pos::new(0, 0, 1) };
        let (at, start) = (self.local(position), self.topology.centre(line.min));
        let (from, to) = (self.topology.centre(Pos::default()), self.topology.centre(step));
        let along: f64 =
            (0..3).map(|axis| (at[axis] - start[axis]) * (to[axis] - from[axis])).sum();
        let last = length_x.max(length_z) as i64 - 1;
        let near = [-1.0, 0.0, 1.0].map(|off| {
            let steps = ((along + off).round() as i64).clamp(0, last);
            let voxel = line.min + step.map(|axis| axis * steps);
            (voxel, self.prism(voxel).distance(position))
        });
        near.into_iter().fold(near[0], closer)
    }

    fn local(&self, position: [f64; 3]) -> [f64; 3] {
        let scale = self.placement.scale();
        std::array::from_fn(|axis| (position[axis] - self.placement.origin[axis]) / scale[axis])
    }
}

/// Ties go to the lower voxel.
fn closer(a: (Pos, f64), b: (Pos, f64)) -> (Pos, f64) {
    if (b.1, b.0) < (a.1, a.0) { b } else { a }
}

fn is_finite(position: [f64; 3]) -> bool {
    position.iter().all(|axis| axis.is_finite())
}
