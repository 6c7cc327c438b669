//! Requests that have no answer yet. They go out in order and within the server's limits, and
//! again after a reconnection.

use alloc::collections::VecDeque;
use alloc::vec::Vec;

use voxhold_proto::message::{ClientMessage, client_message::Kind};
use voxhold_proto::{ErrorCode, Refusal, frame, limits};
use voxhold_voxel::ChunkPos;

/// Names an edit or a lookup in the event that answers it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RequestId(pub(crate) u64);

impl RequestId {
    /// Its number. A session counts from 1.
    pub fn number(self) -> u64 {
        self.0
    }
}

#[derive(Debug, Default)]
pub struct Requests {
    /// In order of id.
    waiting: VecDeque<(RequestId, Request)>,
    last: u64,
    /// The newest request that this connection has carried.
    sent: u64,
    /// The newest request that any connection has carried.
    ever_sent: u64,
    in_flight: usize,
    bytes_in_flight: usize,
}

#[derive(Debug)]
pub struct Request {
    frame: Vec<u8>,
    /// The size of its operations, if it is an edit.
    edit_bytes: Option<usize>,
    /// The chunks with a prediction of it.
    pub predicted: Vec<ChunkPos>,
}

impl Requests {
    /// Takes the next id, if fewer than `most` requests are waiting.
    pub fn reserve(&mut self, most: usize) -> Result<RequestId, Refusal> {
        if self.waiting.len() >= most {
            let message = "too many requests are waiting; let some finish first";
            return Err(Refusal::new(ErrorCode::Busy, message));
        }
        self.last += 1;
        Ok(RequestId(self.last))
    }

    pub fn insert(&mut self, id: RequestId, kind: Kind, predicted: Vec<ChunkPos>) {
        let edit_bytes = if let Kind::Edit(edit) = &kind { Some(edit.ops.len()) } else { None };
        let mut frame = Vec::new();
        frame::write(&mut frame, &ClientMessage { request: id.0, kind: Some(kind) });
        self.waiting.push_back((id, Request { frame, edit_bytes, predicted }));
    }

    /// Appends the frames of as many unsent requests as the server will take.
    pub fn transmit(&mut self, out: &mut Vec<u8>) {
        // Those in flight are the oldest.
        for (id, request) in self.waiting.iter().skip(self.in_flight) {
            let bytes = self.bytes_in_flight + request.bytes();
            if self.in_flight == limits::REQUESTS_IN_FLIGHT || bytes > limits::EDIT_BYTES_IN_FLIGHT
            {
                break;
            }
            out.extend_from_slice(&request.frame);
            (self.sent, self.in_flight, self.bytes_in_flight) = (id.0, self.in_flight + 1, bytes);
        }
        self.ever_sent = self.ever_sent.max(self.sent);
    }

    pub fn remove(&mut self, id: RequestId) -> Option<Request> {
        let place = self.waiting.iter().position(|(waiting, _)| *waiting == id)?;
        let (_, request) = self.waiting.remove(place)?;
        if id.0 <= self.sent {
            self.in_flight -= 1;
            self.bytes_in_flight -= request.bytes();
        }
        Some(request)
    }

    /// The oldest request, and whether it is an edit that a server may have applied.
    pub fn oldest(&self) -> Option<(RequestId, bool)> {
        let &(id, ref request) = self.waiting.front()?;
        Some((id, id.0 <= self.ever_sent && request.edit_bytes.is_some()))
    }

    /// Marks every request as unsent.
    pub fn rewind(&mut self) {
        (self.sent, self.in_flight, self.bytes_in_flight) = (0, 0, 0);
    }
}

impl Request {
    fn bytes(&self) -> usize {
        self.edit_bytes.unwrap_or(0)
    }
}
