//! One client's requests. One job at a time hands its edits to the world, so they keep their order.
//! A query runs beside them.

use std::time::Duration;

use voxhold_proto::message::Edit;
use voxhold_proto::payload::query;
use voxhold_proto::{ErrorCode, Refusal, limits};

use crate::hub::Shared;
use crate::job::Work;
use crate::{ClientId, Job};

pub enum Request {
    Edit(Edit),
    Lookup(String),
}

/// Goes with a request, and comes back with its answer.
#[derive(Clone, Copy, Debug)]
pub struct Ticket {
    pub request: u64,
    pub arrived: Duration,
    bytes: usize,
}

pub struct Requests {
    client: ClientId,
    author: u32,
    queue: Vec<(Ticket, Request)>,
    submitting: bool,
    /// The request of the query that is running.
    querying: Option<u64>,
    unanswered: usize,
    unanswered_bytes: usize,
}

impl Requests {
    pub fn new(client: ClientId, author: u32) -> Self {
        let queue = Vec::new();
        Self {
            client,
            author,
            queue,
            submitting: false,
            querying: None,
            unanswered: 0,
            unanswered_bytes: 0,
        }
    }

    pub fn push(
        &mut self,
        request: u64,
        mut what: Request,
        shared: &mut Shared,
        now: Duration,
    ) -> Result<(), Refusal> {
        if request == 0 {
            return Err(Refusal::malformed("request: its number is 0"));
        }
        let (bytes, name_bytes, name_limit) = match &what {
            Request::Edit(edit) => (edit.ops.len(), edit.id.len(), limits::EDIT_ID_BYTES),
            Request::Lookup(name) => (0, name.len(), limits::MATERIAL_NAME_BYTES),
        };
        if name_bytes > name_limit {
            let message =
                format!("the name or id has {name_bytes} bytes; the limit is {name_limit}");
            return Err(Refusal::new(ErrorCode::TooLarge, message));
        }
        let (most, most_bytes) = (limits::REQUESTS_IN_FLIGHT, limits::EDIT_BYTES_IN_FLIGHT);
        if self.unanswered == most || self.unanswered_bytes + bytes > most_bytes {
            let message = format!(
                "a client may have {most} requests and {most_bytes} bytes of edits unanswered; \
                 wait for replies"
            );
            return Err(Refusal::new(ErrorCode::Busy, message));
        }
        if let Request::Edit(Edit { id, ops, .. }) = &mut what {
            // Borrowed, they would keep the whole of a padded frame alive.
            (*id, *ops) = (id.to_vec().into(), ops.to_vec().into());
        }
        self.unanswered += 1;
        self.unanswered_bytes += bytes;
        self.queue.push((Ticket { request, arrived: now, bytes }, what));
        if !self.submitting {
            self.handle_submitted(shared);
        }
        Ok(())
    }

    pub fn query(
        &mut self,
        request: u64,
        packed: &[u8],
        shared: &mut Shared,
        now: Duration,
    ) -> Result<(), Refusal> {
        if request == 0 {
            return Err(Refusal::malformed("request: its number is 0"));
        }
        if self.querying.is_some() || self.unanswered == limits::REQUESTS_IN_FLIGHT {
            return Err(Refusal::new(
                ErrorCode::Busy,
                "wait for earlier answers before another query",
            ));
        }
        let (channel, query) = query::read(packed)?;
        (self.querying, self.unanswered) = (Some(request), self.unanswered + 1);
        let work = Work::Query(Ticket { request, arrived: now, bytes: 0 }, channel, query);
        shared.jobs.push_back(Job { client: self.client, world: shared.world.clone(), work });
        Ok(())
    }

    /// Starts on the requests that have gathered since the last job began.
    pub fn handle_submitted(&mut self, shared: &mut Shared) {
        self.submitting = !self.queue.is_empty();
        if self.submitting {
            let work = Work::Submit(self.author, std::mem::take(&mut self.queue));
            shared.jobs.push_back(Job { client: self.client, world: shared.world.clone(), work });
        }
    }

    pub fn handle_answered(&mut self, ticket: Ticket) {
        self.querying.take_if(|request| *request == ticket.request);
        self.unanswered -= 1;
        self.unanswered_bytes -= ticket.bytes;
    }
}
