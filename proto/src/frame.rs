//! Frames: a varint length, then a protobuf message. A length is checked before its bytes are kept.

use alloc::vec::Vec;

use bytes::{Buf, Bytes, BytesMut};
use prost::Message;
use voxhold_voxel::varint;

use crate::message::{ClientMessage, Edit, Play, ServerMessage, client_message};
use crate::{ErrorCode, Refusal, limits};

/// No frame's length takes more bytes than this.
const LENGTH_BYTES: usize = 5;
/// How the one field of a [`Play`] begins.
const PLAY_KEY: [u8; 2] = [0x82, 0x01];

/// Appends `message` as one frame.
pub fn write(out: &mut Vec<u8>, message: &impl Message) {
    out.reserve(LENGTH_BYTES + message.encoded_len());
    message.encode_length_delimited(out).expect("a vector grows to fit");
}

/// Decodes a frame from a server.
pub fn read_server(frame: Bytes) -> Result<ServerMessage, Refusal> {
    decode(frame)
}

/// Decodes a frame from a client.
pub fn read_client(frame: Bytes) -> Result<ClientMessage, Refusal> {
    let length = frame.len();
    if length <= limits::CLIENT_FRAME_BYTES {
        return decode(frame);
    }
    let LargeMessage { request, edit } = decode(frame)?;
    let edit = edit.ok_or_else(|| too_large(length as u64, limits::CLIENT_FRAME_BYTES))?;
    Ok(ClientMessage { request, kind: Some(client_message::Kind::Edit(edit)) })
}

/// The game's bytes in a frame, if it is one of those.
pub fn read_play(frame: &Bytes) -> Option<Bytes> {
    let play = frame.starts_with(&PLAY_KEY).then(|| decode::<Play>(frame.clone()).ok());
    play.flatten().map(|play| play.messages)
}

/// Cuts one lane's bytes into frames.
#[derive(Default)]
pub struct Deframer {
    buffer: BytesMut,
    limit: usize,
}

impl Deframer {
    /// A deframer that refuses frames of more than `limit` bytes.
    pub fn new(limit: usize) -> Self {
        Self { buffer: BytesMut::new(), limit }
    }

    /// Changes the limit for the frames that haven't been popped.
    pub fn set_limit(&mut self, limit: usize) {
        self.limit = limit;
    }

    /// Adds the lane's next bytes. Pop every frame before adding more.
    pub fn push(&mut self, bytes: &[u8]) {
        self.buffer.extend_from_slice(bytes);
    }

    /// The next frame's message, once all of it has arrived.
    pub fn pop(&mut self) -> Result<Option<Bytes>, Refusal> {
        let mut body = &self.buffer[..self.buffer.len().min(LENGTH_BYTES)];
        let head = body.len();
        let length = match varint::read::<u64>(&mut body) {
            Some(length) if length > self.limit as u64 => {
                return Err(too_large(length, self.limit));
            }
            Some(length) => length as usize,
            None if head == LENGTH_BYTES => return Err(Refusal::malformed("frame length")),
            None => return Ok(None),
        };
        let start = head - body.len();
        if self.buffer.len() - start < length {
            return Ok(None);
        }
        self.buffer.advance(start);
        let frame = self.buffer.split_to(length).freeze();
        if self.buffer.is_empty() {
            // An idle lane shouldn't keep the room that its largest frame needed.
            self.buffer = BytesMut::new();
        }
        Ok(Some(frame))
    }
}

/// The only fields of a client's message that are read from a large frame. None of them repeats.
#[derive(Message)]
struct LargeMessage {
    #[prost(uint64, tag = "1")]
    request: u64,
    #[prost(message, optional, tag = "6")]
    edit: Option<Edit>,
}

fn decode<M: Message + Default>(frame: Bytes) -> Result<M, Refusal> {
    M::decode(frame).map_err(|_| Refusal::malformed("protobuf message"))
}

fn too_large(length: u64, limit: usize) -> Refusal {
    let full = format_args!("a frame has {length} bytes; the limit is {limit}");
    Refusal::detailed(ErrorCode::TooLarge, "a frame is too large", full)
}
