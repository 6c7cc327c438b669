//! The parts of a world that a client can subscribe to, and which chunks they cover.

use voxhold_voxel::lod::MAX_LEVEL;
use voxhold_voxel::{CHUNK_SIDE, ChunkBox, ChunkPos, Pos, VoxelBox};

use crate::{ChunkSet, Cover, ErrorCode, Horizon, Refinement, Refusal, Region, limits, message};

/// A part of a world. Its chunks arrive from the centre outwards.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Area {
    /// Every chunk that the box touches.
    Box(VoxelBox),
    /// Every chunk within `radius` voxels of any part of the chunk that holds `centre`.
    Around {
        /// Usually where the player is.
        centre: Pos,
        /// In voxels.
        radius: u32,
    },
    /// Full detail nearby, and coarser levels further out.
    Horizon(Horizon),
}

impl Area {
    /// Checks that these areas may make up one view.
    pub fn check_view(areas: &[Self]) -> Result<(), Refusal> {
        if areas.len() > limits::VIEW_AREAS {
            let full = format_args!("a view may have {} areas; drop one first", limits::VIEW_AREAS);
            return Err(Refusal::detailed(
                ErrorCode::TooLarge,
                "the view has too many areas",
                full,
            ));
        }
        let mut regions = 0u128;
        for area in areas {
            let core = match *area {
                Self::Box(voxels) => voxels,
                Self::Around { centre, .. } | Self::Horizon(Horizon { centre, .. }) => {
                    VoxelBox::at(centre)
                }
            };
            if core.is_empty() || !VoxelBox::WORLD.encloses(core) {
                let full =
                    format_args!("{core} is empty or outside the world, which ends at ±2^52");
                return Err(Refusal::detailed(
                    ErrorCode::Invalid,
                    "the area is empty or outside the world",
                    full,
                ));
            }
            let top = area.horizon().map_or(0, Horizon::top_level);
            if top > MAX_LEVEL {
                let message = "a horizon's radius may be 65,536 times its radius of full detail";
                return Err(Refusal::new(ErrorCode::TooLarge, message));
            }
            // Each level spans about as many of its own regions as the first.
            let each = Region::span(area.bounds()).volume();
            regions = (0..=top).fold(regions, |sum, _| sum.saturating_add(each));
        }
        if regions > limits::VIEW_REGIONS as u128 {
            let full = format_args!(
                "the view spans {regions} regions of 128×128×128 voxels; one view may span {}. \
                 Ask for less at a time",
                limits::VIEW_REGIONS
            );
            return Err(Refusal::detailed(ErrorCode::TooLarge, "the view is too large", full));
        }
        Ok(())
    }

    /// The voxel in the middle.
    pub fn middle(self) -> Pos {
        match self {
            Self::Box(VoxelBox { min, max }) => min + (max - min).map(|side| side >> 1),
            Self::Around { centre, .. } | Self::Horizon(Horizon { centre, .. }) => centre,
        }
    }

    /// The horizon, if this is one.
    pub fn horizon(self) -> Option<Horizon> {
        if let Self::Horizon(horizon) = self { Some(horizon) } else { None }
    }

    /// The chunk that arrives first.
    pub fn focus(self) -> ChunkPos {
        self.middle().chunk()
    }

    /// Whether the two cover the same chunks in the same order, as a ball does until its centre
    /// leaves a chunk.
    pub fn same_chunks(self, other: Self) -> bool {
        match (self, other) {
            (Self::Around { radius: a, .. }, Self::Around { radius: b, .. }) => {
                a == b && self.focus() == other.focus()
            }
            (Self::Horizon(a), Self::Horizon(b)) => {
                (a.detail, a.radius) == (b.detail, b.radius) && self.focus() == other.focus()
            }
            _ => self == other,
        }
    }

    /// The chunks covered, region by region. Check the area first: this takes as long as it is big.
    pub fn sets(self) -> impl Iterator<Item = ChunkSet> {
        let (mut bounds, mut levels) = (self.bounds(), Refinement::default());
        if let Self::Horizon(horizon) = self {
            horizon.refine(&Cover::default(), &mut levels);
            bounds = ChunkBox::default();
        }
        let regions = Region::span(bounds).iter().filter_map(|at| Region::new(at.to_array()));
        let sets = regions.map(move |region| self.cut(region.set(region.mask_of(bounds))));
        sets.filter(|set| set.mask != 0).chain(levels.leaves.into_sets())
    }

    /// A box around the full-detail chunks covered, inside the world.
    pub fn bounds(self) -> ChunkBox {
        let voxels = match self {
            Self::Box(voxels) => voxels,
            Self::Around { centre, radius } => centre.chunk().voxels().grown(radius.into()),
            // Siblings come together, and stay a while.
            Self::Horizon(it) => {
                it.centre.chunk().voxels().grown(i64::from(it.detail) + 4 * CHUNK_SIDE as i64)
            }
        };
        voxels.intersection(VoxelBox::WORLD).unwrap_or_default().chunks()
    }

    /// Drops the chunks in the corners of [`Area::bounds`].
    fn cut(self, set: ChunkSet) -> ChunkSet {
        let Self::Around { centre, radius } = self else { return set };
        let near = set.indices().filter(|&index| {
            let gaps = (set.region.chunk(index) - centre.chunk()).to_array();
            let gaps = gaps.map(|gap| u128::from(gap.unsigned_abs().saturating_sub(1)));
            let squared: u128 = gaps.iter().map(|gap| (gap * CHUNK_SIDE as u128).pow(2)).sum();
            squared == 0 || squared < u128::from(radius).pow(2)
        });
        set.region.set(near.fold(0, |mask, index| mask | 1 << index))
    }
}

impl From<VoxelBox> for Area {
    fn from(voxels: VoxelBox) -> Self {
        Self::Box(voxels)
    }
}

impl From<Horizon> for Area {
    fn from(horizon: Horizon) -> Self {
        Self::Horizon(horizon)
    }
}

impl From<Area> for message::Area {
    fn from(area: Area) -> Self {
        match area {
            Area::Box(VoxelBox { min, max }) => {
                Self { at: Some(min.into()), max: Some(max.into()), radius: 0, detail: 0 }
            }
            Area::Around { centre, radius } => {
                Self { at: Some(centre.into()), max: None, radius, detail: 0 }
            }
            Area::Horizon(Horizon { centre, detail, radius }) => {
                Self { at: Some(centre.into()), max: None, radius, detail: detail.max(1) }
            }
        }
    }
}

impl From<message::Area> for Area {
    fn from(area: message::Area) -> Self {
        let at = area.at.unwrap_or_default().into();
        match area.max {
            Some(max) => Self::Box(VoxelBox::new(at, max.into())),
            None if area.detail == 0 => Self::Around { centre: at, radius: area.radius },
            None => Self::Horizon(Horizon { centre: at, detail: area.detail, radius: area.radius }),
        }
    }
}

impl From<Pos> for message::Position {
    fn from(Pos { x, y, z }: Pos) -> Self {
        Self { x, y, z }
    }
}

impl From<message::Position> for Pos {
    fn from(message::Position { x, y, z }: message::Position) -> Self {
        Self { x, y, z }
    }
}
