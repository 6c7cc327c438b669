//! A Valence server with nothing but terrain, viewers and edits. `voxhold-loadtest versus` drives it.
//!
//! `valence-peer PORT FOLDER X Z` serves the folder's terrain on loopback to clients that stand at
//! X, Z, and prints its number of columns. Each line `FILE COUNT` on standard input plays that file
//! of edits, COUNT a tick. It exits when standard input ends.
//!
//! `materials` has a block state on each line. `chunks` has, for each 32³ chunk, its origin as three
//! `i32` and then a `u16` line number for each voxel, x fastest, then z. An edit is x, y, z and a
//! line number, each an `i32`. Numbers are little-endian.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, BufReader, Read};
use std::net::Ipv4Addr;
use std::path::{Path, PathBuf};
use std::sync::{mpsc, Mutex};

use valence::network::{ConnectionMode, NetworkSettings};
use valence::prelude::*;

const MAX_CLIENTS: usize = 4096;

#[derive(Resource)]
struct Terrain {
    folder: PathBuf,
    blocks: Vec<BlockState>,
    centre: DVec3,
}

#[derive(Resource)]
struct Script {
    orders: Mutex<mpsc::Receiver<(Vec<[i32; 4]>, usize)>>,
    edits: std::vec::IntoIter<[i32; 4]>,
    per_tick: usize,
}

fn main() {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [port, folder, x, z] = &arguments[..] else {
        panic!("usage: valence-peer PORT FOLDER X Z")
    };
    let blocks = block_states(&Path::new(folder).join("materials"));
    let centre = DVec3::new(x.parse().unwrap(), 200.0, z.parse().unwrap());
    App::new()
        .insert_resource(NetworkSettings {
            address: (Ipv4Addr::LOCALHOST, port.parse::<u16>().unwrap()).into(),
            connection_mode: ConnectionMode::Offline,
            max_players: MAX_CLIENTS,
            max_connections: MAX_CLIENTS,
            ..Default::default()
        })
        .insert_resource(Terrain { folder: folder.into(), blocks, centre })
        .insert_resource(Script {
            orders: read_orders().into(),
            edits: Vec::new().into_iter(),
            per_tick: 0,
        })
        .add_plugins(DefaultPlugins)
        .add_systems(Startup, load)
        .add_systems(Update, (admit, despawn_disconnected_clients, edit))
        .run();
}

fn load(
    mut commands: Commands,
    terrain: Res<Terrain>,
    server: Res<Server>,
    dimensions: Res<DimensionTypeRegistry>,
    biomes: Res<BiomeRegistry>,
) {
    let mut layer = LayerBundle::new(ident!("overworld"), &dimensions, &biomes, &server);
    let mut file = BufReader::new(File::open(terrain.folder.join("chunks")).unwrap());
    let (mut record, bottom) = (vec![0; 12 + 2 * 32 * 32 * 32], layer.chunk.min_y());
    while file.read_exact(&mut record).is_ok() {
        let [left, base, back] = integers(&record);
        for (cell, id) in (0..).zip(record[12..].chunks_exact(2)) {
            let (x, y, z) = (left + cell % 32, base + cell / 1024, back + cell / 32 % 32);
            let block = terrain.blocks[usize::from(u16::from_le_bytes([id[0], id[1]]))];
            if block != BlockState::AIR {
                let column = layer.chunk.chunk_entry([x >> 4, z >> 4]).or_default();
                column.set_block_state(x as u32 % 16, (y - bottom) as u32, z as u32 % 16, block);
            }
        }
    }
    layer.chunk.shrink_to_fit();
    println!("{}", layer.chunk.chunks().count());
    commands.spawn(layer);
}

/// Clients see the terrain but not each other, as on the other side.
fn admit(
    mut clients: Query<
        (&mut EntityLayerId, &mut VisibleChunkLayer, &mut Position, &mut ViewDistance),
        Added<Client>,
    >,
    layers: Query<(Entity, &ChunkLayer)>,
    terrain: Res<Terrain>,
    mut reach: Local<Option<u8>>,
) {
    for (mut entities, mut chunks, mut position, mut distance) in &mut clients {
        let (id, layer) = layers.single();
        (entities.0, chunks.0) = (id, id);
        position.set(terrain.centre);
        distance.set(*reach.get_or_insert_with(|| {
            let view = |distance| ChunkView::new(position.to_chunk_pos(), distance);
            let sees_all = |&far: &u8| layer.chunks().all(|(pos, _)| view(far).contains(pos));
            (2..=32).find(sees_all).expect("the terrain fits the largest view")
        }));
    }
}

fn edit(mut layers: Query<&mut ChunkLayer>, mut script: ResMut<Script>, terrain: Res<Terrain>) {
    let Script { orders, edits, per_tick } = &mut *script;
    if let Ok((next, count)) = orders.get_mut().unwrap().try_recv() {
        (*edits, *per_tick) = (next.into_iter(), count);
    }
    let mut layer = layers.single_mut();
    for [x, y, z, id] in edits.take(*per_tick) {
        layer.set_block([x, y, z], terrain.blocks[id as usize]);
    }
}

fn read_orders() -> mpsc::Receiver<(Vec<[i32; 4]>, usize)> {
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || {
        for line in io::stdin().lines().map_while(Result::ok) {
            let (file, count) = line.rsplit_once(' ').unwrap();
            let edits = fs::read(file).unwrap().chunks_exact(16).map(integers).collect();
            sender.send((edits, count.parse().unwrap())).unwrap();
        }
        std::process::exit(0);
    });
    receiver
}

/// A state that this version of Minecraft lacks gets an unused one, so that palettes keep their size.
fn block_states(path: &Path) -> Vec<BlockState> {
    let names = fs::read_to_string(path).unwrap();
    let known: Vec<_> = names.lines().map(block_state).collect();
    let used: HashSet<_> = known.iter().flatten().copied().collect();
    let mut spare = (1..).filter_map(BlockState::from_raw).filter(|state| !used.contains(state));
    known.into_iter().map(|state| state.or_else(|| spare.next()).unwrap()).collect()
}

fn block_state(name: &str) -> Option<BlockState> {
    let mut parts = name.trim_start_matches("minecraft:").trim_end_matches(']').split(['[', ',']);
    let plain = BlockKind::from_str(parts.next()?)?.to_state();
    parts.try_fold(plain, |state, property| {
        let (name, value) = property.split_once('=')?;
        Some(state.set(PropName::from_str(name)?, PropValue::from_str(value)?))
    })
}

fn integers<const N: usize>(bytes: &[u8]) -> [i32; N] {
    std::array::from_fn(|index| i32::from_le_bytes(bytes[4 * index..][..4].try_into().unwrap()))
}
