//! A plain stand-in for a world, which also checks the promises that batches make.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;

use voxhold_formats::{Error, Fault, KEEP, Report, Source};
use voxhold_voxel::{CHUNK_CELLS, Cell, ChunkPos, Class, Dense, Material, Pos, Value};

#[derive(Default)]
pub struct World {
    pub materials: Vec<Material>,
    /// With `KEEP` where nothing was written.
    pub chunks: BTreeMap<ChunkPos, Dense>,
    pub report: Report,
}

pub fn cells() -> impl Iterator<Item = Cell> {
    (0..CHUNK_CELLS).map(Cell::from_index)
}

/// Imports a file with these bytes.
pub fn import(name: &str, bytes: &[u8], at: Pos) -> Result<World, Fault> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join(name), bytes).unwrap();
    World::import(&folder.path().join(name), at).map_err(|error| error.fault)
}

/// Why a file with these bytes is refused.
pub fn refusal(name: &str, bytes: &[u8]) -> String {
    import(name, bytes, Pos::default()).err().expect("it should be refused").to_string()
}

/// Imports `bytes` again and again with a few of them changed, and says how many were refused.
pub fn mutate(bytes: &[u8], import: impl Fn(&[u8]) -> bool) -> usize {
    let mut random = fastrand::Rng::with_seed(7);
    let attempt = |_: &usize| {
        let mut bytes = bytes.to_vec();
        for _ in 0..random.usize(1..4) {
            // Mostly where there is structure to break, and not in the long runs of zeros.
            let busy =
                |&place: &usize| bytes[place.saturating_sub(4)..=place].iter().any(|&b| b > 0);
            let place = std::iter::repeat_with(|| random.usize(..bytes.len())).find(busy).unwrap();
            bytes[place] = [0, 1, 0x7f, 0x80, 0xff, random.u8(..)][random.usize(..6)];
        }
        !import(&bytes)
    };
    (0..300).filter(attempt).count()
}

impl World {
    pub fn import(path: &Path, at: Pos) -> Result<Self, Error> {
        let source = Source::open(path, at)?;
        let (mut world, mut ids) = (Self::default(), HashMap::new());
        for batch in (0..source.batches()).map(|index| source.read(index)) {
            assert_eq!((&*batch.materials[0].name, batch.materials[0].class), ("air", Class::Air));
            let names: HashSet<_> = batch.materials.iter().map(|known| &known.name).collect();
            assert_eq!(names.len(), batch.materials.len());
            assert!(batch.pieces.is_sorted_by(|a, b| a.chunk() < b.chunk()));
            let id = |material: Material| {
                *ids.entry(material.name.clone()).or_insert_with(|| {
                    world.materials.push(material);
                    world.materials.len() as Value - 1
                })
            };
            let ids: Vec<Value> = batch.materials.into_iter().map(id).collect();
            for piece in batch.pieces {
                let (chunk, mut voxels) = (piece.chunk(), piece.into_dense());
                for value in voxels.palette_mut().iter_mut().filter(|value| **value != KEEP) {
                    *value = ids[*value as usize];
                }
                if let Some(old) = world.chunks.get(&chunk) {
                    voxels = Dense::from_fn(|cell| {
                        assert_eq!(old.get(cell).max(voxels.get(cell)), KEEP, "written twice");
                        old.get(cell).min(voxels.get(cell))
                    });
                }
                world.chunks.insert(chunk, voxels);
            }
            world.report.merge(batch.report);
        }
        Ok(world)
    }

    pub fn material(&self, at: impl Into<Pos>) -> Option<&Material> {
        let at = at.into();
        let value = self.chunks.get(&at.chunk())?.get(at.cell());
        (value != KEEP).then(|| &self.materials[value as usize])
    }

    /// The name at a voxel, or `None` if the import left it alone.
    pub fn get(&self, at: impl Into<Pos>) -> Option<&str> {
        self.material(at).map(|material| &*material.name)
    }

    /// How many voxels were written with each name.
    pub fn counts(&self) -> BTreeMap<&str, u64> {
        let mut counts = BTreeMap::new();
        for voxels in self.chunks.values() {
            let mut local = vec![0; voxels.palette().len()];
            match local[..] {
                [_] => local[0] = CHUNK_CELLS as u64,
                _ => cells().for_each(|cell| local[voxels.indices().get(cell)] += 1),
            }
            for (&value, count) in voxels.palette().iter().zip(local) {
                if value != KEEP && count > 0 {
                    *counts.entry(&*self.materials[value as usize].name).or_default() += count;
                }
            }
        }
        counts
    }

    pub fn non_air(&self) -> u64 {
        self.counts().into_iter().filter(|(name, _)| *name != "air").map(|(_, count)| count).sum()
    }
}
