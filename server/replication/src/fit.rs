//! Puts a chunk in a form that one client can decode and has room for, losing as little as it can.

use std::sync::Arc;

use voxhold_voxel::codec::{self, DecodeError, Palette, Reduced};
use voxhold_voxel::{Channel, Chunk, Class, Dense, Form, Value};
use voxhold_world::World;

use crate::client::Capabilities;
use crate::terrain::Layout;

/// The caps that are tried on a chunk that is too large, from the mildest.
const TIERS: [u8; 4] = [8, 4, 3, 2];

/// A material's colour and class, as [`codec::reduce`] wants them.
pub fn look(world: &World, block: Value) -> ([u8; 3], Class) {
    let material = block.try_into().ok().and_then(|id| world.material(id));
    material.map_or(([0; 3], Class::Solid), |material| (material.color, material.class))
}

/// Whether `chunk` can go to the client as it is.
pub(crate) fn is_sendable(chunk: &Chunk, capabilities: Capabilities) -> bool {
    let decodes = |channel: &Channel| capabilities.decodes(&channel.packet());
    let within_cap = |bits| {
        let blocks = &chunk.channels()[0];
        let entries = Palette::of(&blocks.packet()).map_or(0, |palette| palette.len());
        entries + blocks.pending().len() <= codec::palette_room(bits)
    };
    chunk.has(Form::Packet)
        && (capabilities.decodes_everything() || chunk.channels().iter().all(decodes))
        && capabilities.max_bits.is_none_or(within_cap)
        && capabilities
            .chunk_bytes
            .is_none_or(|room| Layout::default().snapshot(chunk).bytes() <= room)
}

/// The chunk itself, a re-encoded one or a reduced one. `None` if even the last is too large.
pub(crate) fn fit(
    world: &World,
    chunk: Arc<Chunk>,
    capabilities: Capabilities,
) -> Result<Option<Arc<Chunk>>, DecodeError> {
    if is_sendable(&chunk, capabilities) {
        return Ok(Some(chunk));
    }
    let voxels = chunk.channels().iter().map(Channel::to_dense).collect::<Result<Vec<_>, _>>()?;
    let encode = |voxels: &Dense| match capabilities.compact || voxels.as_uniform().is_some() {
        true => codec::encode_streamable(voxels),
        false => codec::encode_packed(voxels),
    };
    let encode_reduced =
        |reduced: Reduced| match capabilities.compact || reduced.voxels().as_uniform().is_some() {
            true => reduced.encode_streamable(),
            false => reduced.encode_packed(),
        };
    let (blocks, look) = (&voxels[0], |block| look(world, block));
    let others: Vec<_> = voxels[1..].iter().map(encode).map(Channel::from_packet).collect();

    let tiers = TIERS
        .into_iter()
        .filter(|&bits| capabilities.max_bits.is_none_or(|cap| bits <= cap.max(2)));
    let reduced = tiers
        .filter_map(|bits| codec::reduce(blocks, bits, look))
        .chain(std::iter::once_with(|| codec::reduce_to_classes(blocks, look)).flatten());
    let packets = std::iter::once(encode(blocks)).chain(reduced.map(encode_reduced));
    let mut chunks = packets.map(|packet| {
        Chunk::new(chunk.version, [Channel::from_packet(packet)].into_iter().chain(others.clone()))
    });
    // A `packed` chunk is one that every client decodes.
    let sizes = Capabilities { compact: true, ..capabilities };
    Ok(chunks.find(|chunk| is_sendable(chunk, sizes)).map(Arc::new))
}
