//! Every limit on what is imported and exported, with its reason.

/// One Minecraft column, unpacked. Usual ones take 50 KB, and chests full of books a few MB.
pub const COLUMN_BYTES: usize = 64 << 20;

/// Levels of nesting in NBT. Minecraft's own limit.
pub const NBT_DEPTH: usize = 512;

/// A block's name with its properties. Minecraft's longest takes about 190 bytes.
pub const NAME_BYTES: usize = 512;

/// Block states in one batch. Minecraft has about 30,000 in all, and large mod packs place fewer.
pub const BATCH_MATERIALS: usize = 1 << 17;

/// Chunks in one batch of columns: a strip at Minecraft's greatest height, placed off the grid.
pub(crate) const STRIP_CHUNKS: usize = 17 * 2 * 129;

/// A schematic, unpacked, or a `.vox` file. Either is held in memory while it is imported.
pub const FILE_BYTES: usize = 512 << 20;

/// Chunks that a schematic or an export may touch. Only a sheet a few voxels thin gets near it.
pub const BOX_CHUNKS: u128 = 1 << 18;

/// Nodes of a MagicaVoxel scene, counted each time that they are placed.
pub const SCENE_NODES: usize = 1 << 18;

/// Voxels of a MagicaVoxel scene, counted each time that they are placed.
pub const SCENE_VOXELS: u64 = 1 << 30;

/// Voxels in an exported box, air included: 1,024 by 256 by 1,024.
pub const EXPORT_VOXELS: u128 = 1 << 28;

/// An exported box's longest side. A schematic can state no more.
pub const EXPORT_SIDE: u64 = u16::MAX as u64;

/// Chunks in one horizontal layer of an exported schematic, which is held in memory: enough for
/// 2,048 by 2,048 voxels anywhere.
pub const SCHEMATIC_LAYER_CHUNKS: u64 = 65 * 65;

/// Rectangles in an exported mesh, which take 24 bytes each in memory and 96 or more in the file.
pub const MESH_FACES: usize = 1 << 23;
