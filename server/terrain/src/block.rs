//! The built-in materials. Their order gives their ids, so the list only grows at its end.

use voxhold_voxel::{Class, Material, MaterialId, Value};

/// The material table that every world starts with. An entry's index is its id.
pub fn materials() -> Vec<Material> {
    let material = |&(name, color, class): &(&str, u32, Class)| {
        let [_, color @ ..] = color.to_be_bytes();
        Material { name: name.into(), color, class }
    };
    TABLE.iter().map(material).collect()
}

macro_rules! blocks {
    ($($block:ident $name:literal $color:literal $class:ident,)*) => {
        /// A built-in material, numbered by its id.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[repr(u8)]
        #[allow(dead_code, reason = "building blocks are in the table, but in no terrain")]
        pub(crate) enum Block { $($block),* }

        const TABLE: &[(&str, u32, Class)] = &[$(($name, $color, Class::$class)),*];
    };
}

blocks! {
    Air "air" 0x000000 Air,
    Stone "stone" 0x85868a Solid,
    Dirt "dirt" 0x82603f Solid,
    Grass "grass" 0x6fa845 Solid,
    Sand "sand" 0xe0d09a Solid,
    Glass "glass" 0xcfe9f2 SeeThrough,
    Water "water" 0x3470c4 Liquid,
    Gravel "gravel" 0x98928a Solid,
    Sandstone "sandstone" 0xcdb27a Solid,
    Clay "clay" 0xb86f47 Solid,
    Snow "snow" 0xf3f6fa Solid,
    Ice "ice" 0xa9cdf0 Solid,
    DryGrass "dry_grass" 0xaaad55 Solid,
    Moss "moss" 0x55834a Solid,
    Lava "lava" 0xf0701c Liquid,
    CoalOre "coal_ore" 0x3b3b40 Solid,
    IronOre "iron_ore" 0xc29c80 Solid,
    CopperOre "copper_ore" 0x4fa68c Solid,
    GoldOre "gold_ore" 0xecc840 Solid,
    DiamondOre "diamond_ore" 0x6fe3e6 Solid,
    Log "log" 0x654a2c Solid,
    BirchLog "birch_log" 0xdad6c8 Solid,
    Leaves "leaves" 0x3f8232 SeeThrough,
    BirchLeaves "birch_leaves" 0x7fa63c SeeThrough,
    SpruceLeaves "spruce_leaves" 0x2b5a3e SeeThrough,
    AcaciaLeaves "acacia_leaves" 0x6e8a2c SeeThrough,
    JungleLeaves "jungle_leaves" 0x238a3a SeeThrough,
    Cactus "cactus" 0x4f8f45 Solid,
    Planks "planks" 0xb58d56 Solid,
    Cobblestone "cobblestone" 0x6f7073 Solid,
    Brick "brick" 0xa04f3e Solid,
    White "white" 0xececec Solid,
    Black "black" 0x1e1e22 Solid,
    Red "red" 0xc83732 Solid,
    Yellow "yellow" 0xf2cb3a Solid,
    Green "green" 0x3fa548 Solid,
    Blue "blue" 0x3555c2 Solid,
}

impl Block {
    pub(crate) const fn id(self) -> MaterialId {
        self as MaterialId
    }

    pub(crate) fn value(self) -> Value {
        self.id().into()
    }
}
