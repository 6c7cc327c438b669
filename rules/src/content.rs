//! Blocks, items, recipes and textures, as the server has checked them.
//!
//! Everything is known by name. A name that the content lacks still works, plainly: so imported
//! blocks can be mined and placed, and removing a file loses nobody's belongings.

use serde::{Deserialize, Serialize};
use voxhold_voxel::{Class, Material};

use crate::limits::TICK_RATE;
use crate::motion::Ground;
use crate::{Mode, Recipe};

/// The stack size of an item that doesn't state one.
pub const DEFAULT_STACK: u16 = 64;
/// The hardness of a block that doesn't state one.
pub const DEFAULT_HARDNESS: f32 = 1.0;
/// How much longer a block takes without the tool that it requires.
const WRONG_TOOL_SLOWNESS: f32 = 3.0;

/// All of a server's content.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Content {
    /// In order of name.
    pub blocks: Vec<Block>,
    /// In order of name.
    pub items: Vec<Item>,
    /// The first that matches wins.
    pub recipes: Vec<Recipe>,
    /// Faces and icons refer to these by index.
    pub textures: Vec<Texture>,
}

/// How one material behaves and looks.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Block {
    /// The material's name.
    pub name: String,
    /// Other names that commands accept.
    pub aliases: Vec<String>,
    /// The colour of the material, in a world that doesn't have it yet.
    pub color: [u8; 3],
    /// Seconds to mine it by hand. `None` if it can't be mined in survival.
    pub hardness: Option<f32>,
    /// The type of tool that mines it faster.
    pub tool: Option<String>,
    /// The tier of that tool that it requires, or 0 if it requires none.
    pub tier: u8,
    /// What it does to bodies.
    pub collision: Collision,
    /// The light that it gives, from 0 to 15.
    pub light: u8,
    /// What is drawn.
    pub shape: Shape,
    /// West, east, bottom, top, north and south.
    pub faces: [Face; 6],
    /// What mining it gives. Every rule is tried.
    pub drops: Vec<Loot>,
    /// If not empty, it decays unless joined to one of these blocks.
    pub held_by: Vec<String>,
    /// Whether 3×3 recipes can be crafted within reach of it.
    pub table: bool,
}

/// What a block does to bodies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Collision {
    /// Stops them.
    Full,
    /// Its lower half stops them.
    Slab,
    /// Slows and buoys them.
    Liquid,
    /// Nothing.
    None,
}

/// What is drawn for a block.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Shape {
    /// The whole voxel.
    Cube,
    /// Its lower half.
    Slab,
    /// Two upright, crossed quads, as for a plant.
    Cross,
    /// A liquid's surface.
    Liquid,
}

/// One side of a block.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Face {
    /// An index into [`Content::textures`], or `None` for the material's colour.
    pub texture: Option<u32>,
    /// Degrees clockwise: 0, 90, 180 or 270.
    pub rotation: u16,
    /// Whether what lies behind shows through.
    pub transparent: bool,
}

/// One drop rule.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Loot {
    /// What drops.
    pub item: String,
    /// The fewest and the most.
    pub count: [u16; 2],
    /// From 0 to 1.
    pub chance: f32,
    /// The type of tool that it takes, if any.
    pub tool: Option<String>,
}

/// A thing that an inventory holds.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Item {
    /// What stacks and recipes call it.
    pub name: String,
    /// A number that commands accept.
    pub id: Option<u32>,
    /// Other names that commands accept.
    pub aliases: Vec<String>,
    /// How many fit one slot.
    pub stack: u16,
    /// The block that it places.
    pub places: Option<String>,
    /// What it is as a tool.
    pub tool: Option<Tool>,
    /// Its food value, or 0.
    pub food: u16,
    /// An index into [`Content::textures`], or `None` to draw the block that it places.
    pub icon: Option<u32>,
}

/// What an item is as a tool.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tool {
    /// Such as `pickaxe`.
    pub kind: String,
    /// From 1 up.
    pub tier: u8,
    /// How many times faster than a hand it mines the blocks of its type.
    pub speed: f32,
    /// How many blocks it mines before it breaks.
    pub durability: u32,
}

/// A square picture.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Texture {
    /// Its file's name, without `.png`.
    pub name: String,
    /// Its width and height in pixels.
    pub side: u16,
    /// A PNG file of 8-bit RGBA, not interlaced.
    pub png: Vec<u8>,
}

impl Content {
    /// The block of the material with this name.
    pub fn block(&self, name: &str) -> Option<&Block> {
        let index = self.blocks.binary_search_by(|block| block.name.as_str().cmp(name));
        index.ok().map(|index| &self.blocks[index])
    }

    /// The item with this name.
    pub fn item(&self, name: &str) -> Option<&Item> {
        let index = self.items.binary_search_by(|item| item.name.as_str().cmp(name));
        index.ok().map(|index| &self.items[index])
    }

    /// The item that a person means by a name, an alias or an id, in any case.
    pub fn find_item(&self, typed: &str) -> Option<&Item> {
        let (typed, id) = (typed.trim().to_lowercase(), typed.trim().parse().ok());
        let is_meant =
            |item: &&Item| item.aliases.contains(&typed) || id.is_some() && item.id == id;
        self.item(&typed).or_else(|| self.items.iter().find(is_meant))
    }

    /// How many of an item fit one slot.
    pub fn stack_size(&self, item: &str) -> u16 {
        self.item(item).map_or(DEFAULT_STACK, |item| item.stack)
    }

    /// The name of the material that an item places. An unknown item places its namesake.
    pub fn placed_by<'a>(&'a self, item: &'a str) -> Option<&'a str> {
        self.item(item).map_or(Some(item), |item| item.places.as_deref())
    }

    /// What an item is as a tool.
    pub fn tool(&self, item: &str) -> Option<&Tool> {
        self.item(item)?.tool.as_ref()
    }

    /// What a material does to bodies.
    pub fn ground(&self, material: &Material) -> Ground {
        let collision = self.block(&material.name).map(|block| block.collision);
        match (collision, material.class) {
            (Some(Collision::None), _) | (None, Class::Air) => Ground::Open,
            (Some(Collision::Liquid), _) | (None, Class::Liquid) => Ground::Liquid,
            (Some(Collision::Slab), _) => Ground::Slab,
            (Some(Collision::Full) | None, _) => Ground::Solid,
        }
    }

    /// The ticks that mining a material takes, or `None` if it can't be mined.
    pub fn mining_ticks(
        &self,
        mode: Mode,
        material: &Material,
        tool: Option<&Tool>,
    ) -> Option<u32> {
        let seconds = match self.block(&material.name) {
            _ if material.class == Class::Air => return None,
            _ if mode == Mode::Creative => 0.0,
            Some(block) if !block.yields_to(tool) => block.hardness? * WRONG_TOOL_SLOWNESS,
            Some(block) => block.hardness? / block.suited(tool).map_or(1.0, |tool| tool.speed),
            None if material.class == Class::Liquid => return None,
            None => DEFAULT_HARDNESS,
        };
        Some((seconds * TICK_RATE as f32).round() as u32)
    }

    /// The bytes that a server sends.
    pub fn to_bytes(&self) -> Vec<u8> {
        postcard::to_stdvec(self).expect("content is plain data")
    }

    /// The reverse of [`Content::to_bytes`].
    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        postcard::from_bytes(bytes).ok()
    }
}

impl Block {
    /// Whether mining it with this tool, or by hand, drops anything.
    pub fn yields_to(&self, tool: Option<&Tool>) -> bool {
        self.suited(tool).map_or(0, |tool| tool.tier) >= self.tier
    }

    /// Its material, for a world that doesn't have it yet.
    pub fn material(&self) -> Material {
        let class = match self.shape {
            Shape::Liquid => Class::Liquid,
            Shape::Cube if self.faces.iter().all(|face| !face.transparent) => Class::Solid,
            _ => Class::SeeThrough,
        };
        Material { name: self.name.clone(), color: self.color, class }
    }

    fn suited<'a>(&self, tool: Option<&'a Tool>) -> Option<&'a Tool> {
        tool.filter(|tool| self.tool.as_ref() == Some(&tool.kind))
    }
}
