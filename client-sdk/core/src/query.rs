//! Queries on the server and on the replica, and the edits that only the server can work out.

use alloc::vec::Vec;

use bytes::Bytes;
use voxhold_proto::Refusal;
use voxhold_proto::message::{self, client_message::Kind};
use voxhold_proto::payload::bulk::{self, Bulk};
use voxhold_proto::payload::query;
use voxhold_voxel::{Answer, Query};

use crate::{Replica, Reply, RequestId, Session};

/// The server's answer to a query, not yet unpacked.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Queried {
    /// The version of the world that was read.
    pub version: u64,
    payload: Bytes,
}

impl Queried {
    /// The answer. The replica has a definition for each material in it.
    pub fn answer(&self) -> Result<Answer, Refusal> {
        query::read_answer(&self.payload)
    }
}

impl<R: Replica> Session<R> {
    /// Asks the server about one channel, in or out of view. Only one query may be unanswered.
    pub fn query(&mut self, channel: u8, query: &Query) -> Result<RequestId, Refusal> {
        let request = self.requests.reserve(self.allowance.requests)?;
        let kind = Kind::Query(query::write(channel, query).into());
        self.requests.insert(request, kind, Vec::new());
        Ok(request)
    }

    /// Sends an atomic edit of bulk operations. It isn't predicted, and shows when its deltas arrive.
    pub fn edit_bulk(&mut self, ops: &[Bulk]) -> Result<RequestId, Refusal> {
        let ops = bulk::write(ops)?.into();
        let request = self.requests.reserve(self.allowance.requests)?;
        let kind = Kind::Edit(message::Edit { id: self.retry_id(request), ops, bulk: true });
        self.requests.insert(request, kind, Vec::new());
        Ok(request)
    }

    pub(crate) fn handle_queried(
        &mut self,
        id: RequestId,
        queried: message::Queried,
    ) -> Result<(), Refusal> {
        let parts = &mut self.link.answer;
        if parts.len() + queried.part.len() > self.allowance.answer_bytes {
            return Err(Refusal::malformed("answer: it is too large"));
        }
        parts.extend_from_slice(&queried.part);
        if !queried.more {
            let payload = core::mem::take(parts).into();
            self.answer(id, Ok(Reply::Queried(Queried { version: queried.version, payload })));
        }
        Ok(())
    }
}
