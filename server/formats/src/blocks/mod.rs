//! Names of imported materials, and the table that a batch collects them in.

mod legacy;
mod looks;

use foldhash::HashMap;
use voxhold_voxel::{AIR, Class, Material, MaterialId};

use crate::Fault;
use crate::limits::{BATCH_MATERIALS, NAME_BYTES};
use crate::nbt::{Reader, tag};

/// Materials in the order that they were met, after `air`.
pub struct Materials {
    list: Vec<Material>,
    ids: HashMap<String, MaterialId>,
}

impl Default for Materials {
    fn default() -> Self {
        let air = Material { name: "air".into(), color: [0; 3], class: Class::Air };
        Self { ids: HashMap::from_iter([(air.name.clone(), AIR)]), list: vec![air] }
    }
}

impl Materials {
    /// The id for a name. A new one gets its colour and class from that name.
    pub fn id(&mut self, name: String) -> Result<MaterialId, Fault> {
        match self.ids.get(&name) {
            Some(&id) => Ok(id),
            None => self.add(material(name)),
        }
    }

    /// The id for a material that brings its own colour and class.
    pub fn add(&mut self, material: Material) -> Result<MaterialId, Fault> {
        if let Some(&id) = self.ids.get(&material.name) {
            return Ok(id);
        } else if self.list.len() >= BATCH_MATERIALS {
            return Err(Fault::TooManyMaterials);
        }
        let id = self.list.len() as MaterialId;
        self.ids.insert(material.name.clone(), id);
        self.list.push(material);
        Ok(id)
    }

    /// The id for a block from before Minecraft 1.13, given as `id << 4 | meta`.
    pub fn legacy_id(&mut self, number: u16) -> Result<MaterialId, Fault> {
        match (number >> 4, number & 15) {
            (0, _) => Ok(AIR),
            (id, meta) => self.id(format!("legacy:{id}[meta={meta}]")),
        }
    }

    pub fn finish(self) -> Vec<Material> {
        self.list
    }
}

/// The material with this name, and the colour and class that the name suggests.
pub fn material(name: String) -> Material {
    let (color, class) = looks::of(&name);
    Material { name, color, class }
}

/// The material name for one entry of a section's palette.
pub fn state_from_nbt(tag: u8, entry: &[u8]) -> Result<String, Fault> {
    let text = |bytes| str::from_utf8(bytes).map_err(|_| Fault::Name);
    let mut nbt = Reader::new(entry);
    let (mut block, mut properties) = ("", Vec::new());
    if tag == tag::STRING {
        block = text(nbt.string()?)?;
    }
    while tag == tag::COMPOUND
        && let Some(field) = nbt.field()?
    {
        match field {
            // A list that mixes strings and compounds wraps each string in a field with no name.
            (tag::STRING, b"Name" | b"id" | b"") => block = text(nbt.string()?)?,
            (tag::COMPOUND, b"Properties" | b"properties") => {
                while let Some((tag, key)) = nbt.field()? {
                    if tag != tag::STRING || properties.len() > NAME_BYTES {
                        return Err(Fault::Name);
                    }
                    properties.push((text(key)?, text(nbt.string()?)?));
                }
            }
            (other, _) => _ = nbt.skip(other)?,
        }
    }
    state(block, properties)
}

/// The material name for a block state written out, as in `oak_log[axis=y]`.
pub fn state_from_text(text: &[u8]) -> Result<String, Fault> {
    let text = str::from_utf8(text).map_err(|_| Fault::Name)?;
    let (block, properties) = text.split_once('[').unwrap_or((text, ""));
    let pairs = properties.split([',', ']']).filter(|pair| !pair.trim().is_empty());
    let pairs =
        pairs.map(|pair| pair.split_once('=').map(|(key, value)| (key.trim(), value.trim())));
    state(block.trim(), pairs.collect::<Option<_>>().ok_or(Fault::Name)?)
}

/// Spells a block state in the one way that a world knows it by.
fn state(block: &str, mut properties: Vec<(&str, &str)>) -> Result<String, Fault> {
    let mut name = if block.contains(':') { block.into() } else { format!("minecraft:{block}") };
    if matches!(&*name, "minecraft:air" | "minecraft:cave_air" | "minecraft:void_air") {
        return Ok("air".into());
    }
    properties.sort_unstable();
    for (index, (key, value)) in properties.iter().enumerate() {
        name.extend([if index == 0 { "[" } else { "," }, key, "=", value]);
    }
    if !properties.is_empty() {
        name.push(']');
    }
    let printable = !name.contains(|c: char| c.is_control() || c.is_whitespace());
    if block.is_empty() || name.len() > NAME_BYTES || !printable {
        return Err(Fault::Name);
    }
    Ok(name)
}
