//! Cuts boxes of voxels at any offset into one [`Piece`] for each chunk.
//!
//! A chunk that is only ever filled with one material never gets a grid.

use foldhash::HashMap;
use voxhold_voxel::{
    CHUNK_CELLS, Cell, CellBox, ChunkPos, Dense, Indices, MaterialId, Value, VoxelBox,
};

use crate::{KEEP, Piece};

const NARROW_ENTRIES: usize = 1 << u8::BITS;

/// The chunks written so far. No voxel may be written twice, which keeps a chunk's palette within
/// 16 bits.
#[derive(Default)]
pub struct Canvas {
    drafts: HashMap<ChunkPos, Draft>,
}

/// Palette indices for a box, in Minecraft's order: x fastest, then z, then y.
#[derive(Clone, Copy)]
pub enum Cells<'a> {
    Narrow(&'a [u8]),
    Wide(&'a [u32]),
}

enum Draft {
    Fills(MaterialId, Vec<VoxelBox>),
    Grid(Grid),
}

/// Index 0 stands for [`KEEP`].
struct Grid {
    palette: Vec<Value>,
    known: HashMap<MaterialId, u16>,
    indices: Indices,
}

impl Canvas {
    /// How many chunks have been touched.
    pub fn chunks(&self) -> usize {
        self.drafts.len()
    }

    /// Writes one material throughout `area`.
    pub fn fill(&mut self, area: VoxelBox, material: MaterialId) {
        for chunk in area.chunks().iter() {
            let Some(cells) = area.cells_in(chunk) else { continue };
            match self.drafts.entry(chunk).or_insert(Draft::Fills(material, Vec::new())) {
                Draft::Fills(only, boxes) if *only == material => {
                    join(boxes, cells.in_chunk(chunk));
                }
                draft => draft.grid(chunk).fill(cells, material),
            }
        }
    }

    /// Writes every voxel of `area`. Each of `cells` must be an index into `palette`.
    pub fn paste(&mut self, area: VoxelBox, palette: &[MaterialId], cells: Cells<'_>) {
        let [width, _, depth] = area.size().map(|side| side as usize);
        for chunk in area.chunks().iter() {
            let Some(part) = area.cells_in(chunk) else { continue };
            let [x, y, z] = (chunk.voxel(part.first()) - area.min).to_array().map(|n| n as usize);
            let layout = Layout { start: (y * depth + z) * width + x, width, depth };
            let draft = self.drafts.entry(chunk).or_insert(Draft::Fills(0, Vec::new()));
            draft.grid(chunk).paste(part, layout, palette, cells);
        }
    }

    /// The pieces, in the order of their chunks.
    pub fn finish(self) -> Vec<Piece> {
        let piece = |(chunk, draft): (ChunkPos, Draft)| match draft {
            Draft::Fills(material, boxes) => match boxes[..] {
                [area] => Piece::Fill { area, material },
                _ => Piece::Voxels { chunk, voxels: Grid::new(chunk, material, &boxes).finish() },
            },
            Draft::Grid(grid) => Piece::Voxels { chunk, voxels: grid.finish() },
        };
        let mut pieces: Vec<Piece> = self.drafts.into_iter().map(piece).collect();
        pieces.sort_unstable_by_key(Piece::chunk);
        pieces
    }
}

/// Adds `area` to boxes that don't overlap it, merging any two that make a box.
fn join(boxes: &mut Vec<VoxelBox>, mut area: VoxelBox) {
    let abut = |a: VoxelBox, b: VoxelBox| a.hull(b).volume() == a.volume() + b.volume();
    while let Some(index) = boxes.iter().position(|&other| abut(area, other)) {
        area = area.hull(boxes.swap_remove(index));
    }
    boxes.push(area);
}

impl Draft {
    fn grid(&mut self, chunk: ChunkPos) -> &mut Grid {
        match self {
            Self::Grid(grid) => grid,
            Self::Fills(material, boxes) => {
                *self = Self::Grid(Grid::new(chunk, *material, boxes));
                self.grid(chunk)
            }
        }
    }
}

/// Where a chunk's part of a pasted box lies among that box's cells.
#[derive(Clone, Copy)]
struct Layout {
    start: usize,
    width: usize,
    depth: usize,
}

impl Layout {
    /// Copies `part` row by row, passing each index through `map`.
    #[inline]
    fn copy<S: Copy, T>(
        self,
        part: CellBox,
        from: &[S],
        to: &mut [T; CHUNK_CELLS],
        mut map: impl FnMut(S) -> T,
    ) {
        let ([x0, y0, z0], [x1, y1, z1]) = (part.first().to_array(), part.last().to_array());
        let length = x1 - x0 + 1;
        for y in y0..y1 + 1 {
            for z in z0..z1 + 1 {
                let start = self.start + ((y - y0) * self.depth + z - z0) * self.width;
                let row = &mut to[Cell::new(x0, y, z).index()..][..length];
                row.iter_mut().zip(&from[start..][..length]).for_each(|(to, &n)| *to = map(n));
            }
        }
    }
}

impl Grid {
    fn new(chunk: ChunkPos, material: MaterialId, boxes: &[VoxelBox]) -> Self {
        let indices = Indices::Narrow(Indices::zeroed());
        let mut grid = Self { palette: vec![KEEP], known: HashMap::default(), indices };
        for cells in boxes.iter().filter_map(|area| area.cells_in(chunk)) {
            grid.fill(cells, material);
        }
        grid
    }

    fn fill(&mut self, part: CellBox, material: MaterialId) {
        let index = self.index_of(material);
        match &mut self.indices {
            Indices::Narrow(to) => part.for_each_span(|span| to[span].fill(index as u8)),
            Indices::Wide(to) => part.for_each_span(|span| to[span].fill(index)),
        }
    }

    fn paste(&mut self, part: CellBox, layout: Layout, palette: &[MaterialId], cells: Cells<'_>) {
        match cells {
            Cells::Narrow(from) => {
                let mut table = [0; NARROW_ENTRIES];
                table.iter_mut().zip(palette).for_each(|(to, &id)| *to = self.index_of(id));
                let map = |index: u8| table[usize::from(index)];
                match &mut self.indices {
                    Indices::Narrow(to) => layout.copy(part, from, to, |index| map(index) as u8),
                    Indices::Wide(to) => layout.copy(part, from, to, map),
                }
            }
            // A wide palette is mostly unused here, so its entries are taken as they turn up.
            Cells::Wide(from) => {
                let mut to = self.widened();
                let mut last = (u32::MAX, 0);
                layout.copy(part, from, &mut to, |index| {
                    if last.0 != index {
                        last = (index, self.add(palette[index as usize]));
                    }
                    last.1
                });
                self.indices = Indices::Wide(to);
            }
        }
    }

    fn index_of(&mut self, material: MaterialId) -> u16 {
        let index = self.add(material);
        if self.palette.len() > NARROW_ENTRIES && matches!(self.indices, Indices::Narrow(_)) {
            self.indices = Indices::Wide(self.widened());
        }
        index
    }

    fn add(&mut self, material: MaterialId) -> u16 {
        *self.known.entry(material).or_insert_with(|| {
            self.palette.push(material.into());
            (self.palette.len() - 1) as u16
        })
    }

    fn widened(&self) -> Box<[u16; CHUNK_CELLS]> {
        match &self.indices {
            Indices::Wide(cells) => cells.clone(),
            Indices::Narrow(cells) => {
                let mut wide = Indices::zeroed();
                wide.iter_mut().zip(cells.iter()).for_each(|(to, &index)| *to = index.into());
                wide
            }
        }
    }

    fn finish(mut self) -> Dense {
        let keeps = match &self.indices {
            Indices::Narrow(cells) => cells.contains(&0),
            Indices::Wide(cells) => cells.contains(&0),
        };
        if let Indices::Wide(cells) = &self.indices
            && self.palette.len() <= NARROW_ENTRIES
        {
            let mut narrow = Indices::zeroed();
            narrow.iter_mut().zip(cells.iter()).for_each(|(to, &index)| *to = index as u8);
            self.indices = Indices::Narrow(narrow);
        }
        if !keeps {
            self.palette[0] = self.palette[1];
        }
        Dense::new(self.palette, self.indices).expect("every index came from the palette")
    }
}
