//! A world's material table. It only grows, and an id is durable before anyone learns it.

use indexmap::IndexMap;
use parking_lot::{Mutex, RwLock};
use voxhold_store::{Batch, Key, Store, Table, WorldNumber, records};
use voxhold_voxel::{Class, Material, MaterialId};

use crate::error::Limit;
use crate::{Error, World, Worlds, limits};

/// How many names an unknown name's error suggests.
const SUGGESTIONS: usize = 3;
/// How many characters of two names are compared, which bounds the search in a huge table.
const COMPARED_CHARS: usize = 32;

const MATERIALS: Limit = Limit {
    subject: "the material table",
    unit: "entries",
    limit: limits::MATERIALS as u64,
    advice: "Keep fine distinctions in another channel",
};

/// Colours and classes by name. An entry's index is its id.
type Entries = IndexMap<Box<str>, ([u8; 3], Class), foldhash::fast::RandomState>;

pub(crate) type Catalogue = dyn Fn(&str) -> Result<Option<Material>, Error> + Send + Sync;

#[derive(Default)]
pub(crate) struct Materials {
    entries: RwLock<Entries>,
    /// Held while new ids are being stored, so that readers needn't wait for the disk.
    adding: Mutex<()>,
}

impl Worlds {
    /// Has `find` asked about each name that a world lacks. A material that it knows can be used by
    /// name in every world, and is added with its colour and class, whoever defines it.
    ///
    /// It must not use the worlds. Its error fails the call that asked.
    pub fn set_catalogue(
        &self,
        find: impl Fn(&str) -> Result<Option<Material>, Error> + Send + Sync + 'static,
    ) {
        *self.shared.catalogue.write() = Some(std::sync::Arc::new(find));
    }
}

impl World {
    /// How many materials there are. Their ids are the numbers below this.
    pub fn material_count(&self) -> MaterialId {
        self.materials.entries.read().len() as MaterialId
    }

    /// The material with this id.
    pub fn material(&self, id: MaterialId) -> Option<Material> {
        let entries = self.materials.entries.read();
        let (name, &(color, class)) = entries.get_index(id as usize)?;
        Some(Material { name: name.to_string(), color, class })
    }

    /// The class of the material with this id: air if there is none.
    pub fn material_class(&self, id: MaterialId) -> Class {
        let entries = self.materials.entries.read();
        entries.get_index(id as usize).map_or(Class::Air, |(_, &(_, class))| class)
    }

    /// The id of the material with exactly this name, with no search for others like it.
    pub fn find_material(&self, name: &str) -> Option<MaterialId> {
        self.materials.entries.read().get_index_of(name).map(|index| index as MaterialId)
    }

    /// The id of the material with this name or, failing that, with it trimmed and in lower case.
    ///
    /// One of the [catalogue](Worlds::set_catalogue) is added at its first use, which waits for the disk.
    pub fn material_id(&self, name: &str) -> Result<MaterialId, Error> {
        let entries = self.materials.entries.read();
        if let Some(index) = entries.get_index_of(name) {
            return Ok(index as MaterialId);
        }
        let name: String = name.chars().take(limits::MATERIAL_NAME_BYTES + 1).collect();
        let tidy = name.trim().to_lowercase();
        let index = entries.get_index_of(name.trim()).or_else(|| entries.get_index_of(&*tidy));
        drop(entries);
        if index.is_none()
            && let Some(listed) = self.catalogued(&tidy)?
        {
            return Ok(self.define(&[listed])?[0]);
        }
        let unknown = || Error::UnknownMaterial { name, nearest: self.materials.nearest(&tidy) };
        index.map(|index| index as MaterialId).ok_or_else(unknown)
    }

    /// Durably adds the materials whose names are new, and returns the id of every one.
    ///
    /// A name that is already there keeps its id, colour and class. A new one that the
    /// [catalogue](Worlds::set_catalogue) knows gets the catalogue's.
    pub fn define(&self, materials: &[Material]) -> Result<Vec<MaterialId>, Error> {
        materials.iter().try_for_each(|material| check_name(&material.name))?;
        let _adding = self.materials.adding.lock();
        let mut new = Entries::default();
        let known = self.materials.entries.read();
        let first = known.len();
        let ids = materials.iter().map(|Material { name, color, class }| {
            known.get_index_of(&**name).unwrap_or_else(|| {
                let entry = new.entry(name.as_str().into());
                let index = first + entry.index();
                entry.or_insert((*color, *class));
                index
            }) as MaterialId
        });
        let ids = ids.collect();
        drop(known);

        if !new.is_empty() {
            MATERIALS.check(first + new.len())?;
            for (name, looks) in &mut new {
                *looks =
                    self.catalogued(name)?.map_or(*looks, |listed| (listed.color, listed.class));
            }
            self.shared.store.writable()?;
            let mut batch = Batch::default();
            let added = new.iter().map(|(name, &(color, class))| (&**name, color, class));
            put(&mut batch, self.info.number, first as MaterialId, added);
            // If this fails yet lands, the next addition has the same key and replaces it.
            self.shared.store.commit(&batch)?;
            self.materials.entries.write().extend(new);
        }
        Ok(ids)
    }

    fn catalogued(&self, name: &str) -> Result<Option<Material>, Error> {
        let catalogue = self.shared.catalogue.read().clone();
        catalogue.map_or(Ok(None), |find| find(name))
    }
}

impl Materials {
    pub fn load(store: &dyn Store, world: WorldNumber) -> Result<Self, voxhold_store::Error> {
        let mut entries = Entries::default();
        for record in store.records(Key::table(world, Table::Materials)) {
            let records::Materials { first, materials } = record?;
            let corrupt = || voxhold_store::Error::Corrupt(Key::materials(world, first));
            for (id, (name, color, class)) in (first as usize..).zip(materials) {
                let class = Class::from_code(class).ok_or_else(corrupt)?;
                if entries.insert_full(name.into(), (color, class)) != (id, None) {
                    return Err(corrupt());
                }
            }
        }
        Ok(Self { entries: entries.into(), ..Self::default() })
    }

    /// The names most like `name`, with or without their namespace and properties.
    fn nearest(&self, name: &str) -> Vec<String> {
        /// The table is searched in slices, so that an addition never waits long behind a typo.
        const SLICE: usize = 4096;
        fn stem(name: &str) -> &str {
            let name = name.split('[').next().unwrap_or(name);
            let name = name.rsplit(':').next().unwrap_or(name);
            &name[..name.floor_char_boundary(COMPARED_CHARS)]
        }
        let wanted = stem(name);
        let mut best: Vec<((usize, usize), String)> = Vec::new();
        for start in (0..self.entries.read().len()).step_by(SLICE) {
            let entries = self.entries.read();
            for known in entries[start..entries.len().min(start + SLICE)].keys() {
                let worst = best.get(SUGGESTIONS - 1).map_or(usize::MAX, |(rank, _)| rank.0);
                if stem(known).len().abs_diff(wanted.len()) > worst {
                    continue;
                }
                let rank =
                    (strsim::osa_distance(wanted, stem(known)), known.len().abs_diff(name.len()));
                let place = best.partition_point(|(other, _)| *other <= rank);
                if place < SUGGESTIONS {
                    best.insert(place, (rank, known.to_string()));
                    best.truncate(SUGGESTIONS);
                }
            }
        }
        best.into_iter().map(|(_, name)| name).collect()
    }
}

/// Adds the record of these materials, whose ids start at `first`.
pub(crate) fn put<'a>(
    batch: &mut Batch,
    world: WorldNumber,
    first: MaterialId,
    materials: impl Iterator<Item = (&'a str, [u8; 3], Class)>,
) {
    let materials = materials.map(|(name, color, class)| (name.into(), color, class as u8));
    batch.put(
        Key::materials(world, first),
        &records::Materials { first, materials: materials.collect() },
    );
}

fn check_name(name: &str) -> Result<(), Error> {
    let fits = (1..=limits::MATERIAL_NAME_BYTES).contains(&name.len());
    if fits && name.trim() == name && !name.contains(char::is_control) {
        return Ok(());
    }
    let shown = &name[..name.floor_char_boundary(64)];
    Err(Error::Invalid(format!(
        "{shown:?} can't name a material: a name is 1 to {} bytes, with no control characters and no \
         space at either end",
        limits::MATERIAL_NAME_BYTES
    )))
}
