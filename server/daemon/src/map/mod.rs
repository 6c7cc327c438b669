//! Map tiles: squares of a world seen from above, as PNG files, and the cache that holds them.
//!
//! Nothing invalidates the cache. A tile carries the version of the columns that it was drawn from,
//! and is current exactly while they still have it.

mod shade;
mod surface;

use std::sync::Arc;

use bytes::Bytes;
use quick_cache::Weighter;
use quick_cache::sync::Cache;
use tokio::sync::Semaphore;
use voxhold_voxel::CHUNK_SIDE;
use voxhold_world::{Columns, Error, World};

use crate::server::blocking;
use surface::Surface;
pub(crate) use surface::top;

/// The side of a tile. Twice this would take too long to draw.
pub(crate) const TILE_PIXELS: usize = 128;
const TILE_CHUNKS: i64 = (TILE_PIXELS / CHUNK_SIDE) as i64;
/// Room for over a thousand tiles of rough terrain, which is a dozen screens.
const CACHE_BYTES: usize = 32 << 20;
/// What a cached tile costs beside its file.
const ENTRY_BYTES: usize = 256;
/// Raise it whenever the same voxels come out as another picture, so that browsers fetch anew.
const STYLE: u32 = 1;

/// The tiles of all worlds.
pub(crate) struct Tiles {
    cache: Cache<Key, (u64, Bytes), ByBytes>,
    /// Half of the cores, so that panning a map leaves room for the players.
    painters: Arc<Semaphore>,
}

/// One tile as it is now.
pub(crate) struct Tile {
    world: Arc<World>,
    key: Key,
    version: u64,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Key {
    id: u64,
    epoch: u64,
    level: u8,
    x: i64,
    z: i64,
}

#[derive(Clone)]
struct ByBytes;

impl Tiles {
    pub fn new() -> Self {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        Self {
            cache: Cache::with_weighter(1024, CACHE_BYTES as u64, ByBytes),
            painters: Arc::new(Semaphore::new(cores.div_ceil(2))),
        }
    }

    /// The tile's PNG file.
    pub async fn png(&self, tile: Tile) -> Result<Bytes, Error> {
        let (key, version) = (tile.key, tile.version);
        let cached = || self.cache.get(&key).filter(|&(drawn, _)| drawn >= version);
        if let Some((_, png)) = cached() {
            return Ok(png);
        }
        let painter = self.painters.clone().acquire_owned().await;
        // Somebody else may have drawn it meanwhile.
        if let Some((_, png)) = cached() {
            return Ok(png);
        }
        let (png, _painter) = blocking(move || (tile.draw(), painter)).await;
        png.inspect(|png| self.cache.insert(key, (version, png.clone())))
    }
}

impl Tile {
    /// The tile whose first pixel is the cell at `x`, `z` times [`TILE_PIXELS`] of `level`.
    pub fn new(world: Arc<World>, level: u8, x: i64, z: i64) -> Result<Self, Error> {
        let key = Key { id: world.info().id, epoch: world.info().epoch, level, x, z };
        Ok(Self { version: world.columns_version(&key.columns())?, world, key })
    }

    /// An `ETag` for the picture.
    pub fn tag(&self) -> String {
        let (Key { id, epoch, .. }, revision) = (self.key, self.world.lod_revision());
        format!("\"{id:x}-{epoch:x}-{}-{revision}-{STYLE}\"", self.version)
    }

    fn draw(&self) -> Result<Bytes, Error> {
        let pixels = shade::shade(&Surface::scan(&self.world, &self.key.columns())?);
        let mut file = Vec::new();
        let mut encoder = png::Encoder::new(&mut file, TILE_PIXELS as u32, TILE_PIXELS as u32);
        encoder.set_color(png::ColorType::Rgba);
        encoder.set_compression(png::Compression::Fast);
        let written = encoder.write_header().and_then(|mut writer| {
            writer.write_image_data(pixels.as_flattened())?;
            writer.finish()
        });
        written.expect("the pixels fill the tile");
        Ok(file.into_boxed_slice().into())
    }
}

impl Key {
    /// The tile's own columns, and one more towards the light, whose shadows fall on it.
    fn columns(self) -> Columns {
        let span = |tile: i64| {
            let first = tile.saturating_mul(TILE_CHUNKS);
            first.saturating_sub(1)..first.saturating_add(TILE_CHUNKS)
        };
        Columns { level: self.level, x: span(self.x), z: span(self.z) }
    }
}

impl Weighter<Key, (u64, Bytes)> for ByBytes {
    fn weight(&self, _: &Key, (_, png): &(u64, Bytes)) -> u64 {
        (ENTRY_BYTES + png.len()) as u64
    }
}
