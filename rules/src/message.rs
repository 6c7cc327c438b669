//! What a player and the server's game say to each other. `docs/protocol.md` gives the order.
//!
//! Each is encoded by postcard, so the order of variants and fields is the format: add at the end.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use voxhold_space::{Point, Topology};
use voxhold_voxel::{ChunkBox, ChunkPos, MaterialId, varint};

use crate::limits::VIEW_CHUNKS;
use crate::motion::{Body, Input, Look};
use crate::{Inventory, Mode, Stack};

/// Names an entity while the server runs.
pub type EntityId = u64;

/// From a player.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[allow(missing_docs, reason = "each variant describes its fields")]
pub enum ToServer {
    /// Enters the game as the player with this name.
    Join(String),
    /// One input for each tick, numbered from `first`. The only kind that a datagram may carry.
    Inputs { first: u64, inputs: Vec<Input> },
    /// Asks for the content from this offset on.
    Content(u32),
    /// Asks for something, to be answered under this number.
    Act(u64, Action),
}

/// What a player asks for. Slots are an [`Inventory`]'s.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[allow(missing_docs, reason = "each variant describes its fields")]
pub enum Action {
    /// Starts mining a voxel with what is in a slot of the hotbar, and stops mining any other.
    StartMining { at: [i64; 3], slot: u8 },
    /// Breaks that voxel: with `vein`, and the matching ones around it.
    FinishMining { vein: bool },
    /// Places one of what is in a slot of the hotbar.
    Place { at: [i64; 3], slot: u8 },
    /// Moves items between slots.
    Move { from: u8, to: u8, count: u16 },
    /// Crafts what the grid holds so many times, at a table if it needs one.
    Craft { table: Option<[i64; 3]>, times: u16 },
    /// Throws items on the ground.
    Drop { slot: u8, count: u16 },
    /// Chats or, after a `/`, runs a command.
    Say(String),
}

/// From the server.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[allow(missing_docs, reason = "each variant describes its fields")]
pub enum ToClient {
    /// Accepts a join. `absent` is the material of a sparse world's missing voxels.
    Joined { entity: EntityId, body: Body, topology: Topology, absent: Option<MaterialId> },
    /// Refuses a join, or ends the player's game, with an error code of the protocol.
    Left { code: i32, reason: String },
    /// The mode, and the hash and length of the content. Sent again when they change.
    Rules { mode: Mode, revision: u64, bytes: u32 },
    /// A part of the content.
    Content { revision: u64, offset: u32, part: Vec<u8> },
    /// Where the player is at a tick, once its inputs below `next_input` are used up. A datagram.
    You { tick: u64, next_input: u64, body: Body },
    /// All of the player's belongings, once they are durable.
    Inventory(Box<Inventory>),
    /// The answer to an action: done and durable, or an error code and a reason.
    Answer(u64, Result<Done, (i32, String)>),
    /// A line from a player, or from a token's console, whose name is in square brackets.
    Chat { from: String, text: String },
    /// The chunk that the view is now around. Forget what lies outside it.
    View([i64; 3]),
    /// An entity as it is at a tick. Forget it if it lies outside the view.
    Entity { tick: u64, entity: Entity },
    /// An entity is no more.
    Gone(EntityId),
    /// Entities in one chunk that moved in a tick. A datagram.
    Moved { tick: u64, chunk: [i64; 3], moves: Vec<Move> },
    /// A blocker's two corners, or that it is gone.
    Blocker { name: String, area: Option<[[i64; 3]; 2]> },
    /// An attachment's data, or that it is gone.
    Attachment { at: [i64; 3], name: String, data: Option<Vec<u8>> },
}

/// What an action did.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Done {
    /// The commit that holds its change to voxels, or 0 if it made none.
    pub version: u64,
    /// What a command printed.
    pub text: String,
}

/// A player, a dropped item or something of an application's.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Entity {
    /// Which.
    pub id: EntityId,
    /// The middle of its feet.
    pub at: Point,
    /// Where it faces.
    pub look: Look,
    /// What it is.
    pub kind: Kind,
}

/// What an entity is.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[allow(missing_docs, reason = "each variant describes its fields")]
pub enum Kind {
    /// The player with this name.
    Player(String),
    /// Dropped items.
    Item(Stack),
    /// A kind that an application names, with data of its own.
    Custom { name: String, data: Vec<u8> },
}

/// One entity's new place.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Move {
    /// Which.
    pub id: EntityId,
    /// Its offset from the chunk's lowest corner: three little-endian `u16`s.
    pub offset: [[u8; 2]; 3],
    /// Where it faces.
    pub look: Look,
}

impl Move {
    /// The move to `at`, within the chunk that [`chunk_of`] gives.
    #[inline]
    pub fn new(id: EntityId, at: Point, look: Look) -> Self {
        let offset = (at - chunk_of(at).origin().into()).to_array();
        Self { id, offset: offset.map(|axis| (axis as u16).to_le_bytes()), look }
    }

    /// Where it leads.
    pub fn at(&self, chunk: ChunkPos) -> Point {
        Point::from(chunk.origin()) + self.offset.map(|axis| u16::from_le_bytes(axis).into()).into()
    }
}

/// The cube of 32 that holds a point. Among cubic voxels, that is its chunk.
#[inline]
pub fn chunk_of(at: Point) -> ChunkPos {
    at.voxel().chunk()
}

/// The chunks that a player in `centre` sees.
pub fn view_around(centre: ChunkPos) -> ChunkBox {
    ChunkBox::at(centre).grown(VIEW_CHUNKS)
}

/// Appends a message, after its length.
pub fn write(out: &mut Vec<u8>, message: &impl Serialize) {
    let length = postcard::experimental::serialized_size(message).expect("messages are plain data");
    varint::write(out, length as u64);
    let start = out.len();
    out.resize(start + length, 0);
    postcard::to_slice(message, &mut out[start..]).expect("the length was measured");
}

/// Takes a message off the front of `input`, if all of it is there. It is `None` inside if this
/// release doesn't understand it.
pub fn read<T: DeserializeOwned>(input: &mut &[u8]) -> Option<Option<T>> {
    let mut rest = *input;
    let bytes = varint::read_bytes(&mut rest)?;
    *input = rest;
    Some(postcard::from_bytes(bytes).ok())
}
