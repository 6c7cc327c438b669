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
