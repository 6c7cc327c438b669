//! What the ids on the `block` channel stand for.

use alloc::string::String;

/// A material's number in its world's table. [`AIR`] is 0 everywhere.
pub type MaterialId = u32;

/// The id of `air`.
pub const AIR: MaterialId = 0;

/// One entry of a world's material table.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Material {
    /// The name that users know it by, such as `stone` or `minecraft:oak_log[axis=y]`.
    pub name: String,
    /// Red, green and blue, in sRGB.
    pub color: [u8; 3],
    /// How it meets light and bodies.
    pub class: Class,
}

/// How a material meets light and bodies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u8)]
pub enum Class {
    /// Nothing there.
    Air = 0,
    /// Water or lava.
    Liquid = 1,
    /// Visible, but doesn't hide what is behind it: glass, leaves, plants.
    SeeThrough = 2,
    /// A full, opaque cube.
    Solid = 3,
}

impl Class {
    /// The class whose number in the byte formats is `code`.
    pub fn from_code(code: u8) -> Option<Self> {
        [Self::Air, Self::Liquid, Self::SeeThrough, Self::Solid].get(usize::from(code)).copied()
    }
}
