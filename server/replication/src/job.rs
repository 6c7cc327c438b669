//! The work that may block or take long: reading, generating, re-encoding and submitting.

use std::sync::Arc;
use std::time::Duration;

use voxhold_proto::payload::bulk::{self, Bulk};
use voxhold_proto::payload::{ops, query};
use voxhold_proto::{ErrorCode, Refusal, limits, message};
use voxhold_voxel::lod::LodPos;
use voxhold_voxel::{Chunk, MaterialId, Query, Value};
use voxhold_world::{Edit, Error, Op, Outcome, World};

use crate::client::Capabilities;
use crate::fit::fit;
use crate::requests::{Request, Ticket};
use crate::{ClientId, refusal};

/// Work for a thread that may block.
pub struct Job {
    pub(crate) client: ClientId,
    pub(crate) world: Arc<World>,
    pub(crate) work: Work,
}

/// A result for [`Hub::handle_done`](crate::Hub::handle_done).
pub struct Done {
    pub(crate) client: ClientId,
    pub(crate) what: Finished,
}

pub(crate) enum Work {
    /// Chunks, each with its number in the client's stage.
    Load(Capabilities, Vec<(u64, LodPos)>),
    /// One author's requests, in order.
    Submit(u32, Vec<(Ticket, Request)>),
    /// A query about the channel with this index.
    Query(Ticket, u8, Query),
}

pub(crate) enum Finished {
    Loaded(Vec<(u64, Loaded)>),
    /// The job's edits have their places in the world's order.
    Submitted,
    Answered(Ticket, Result<Answer, Refusal>),
}

/// A chunk in a form that its client can decode, or why there is none.
pub(crate) type Loaded = Result<Arc<Chunk>, ErrorCode>;

pub(crate) enum Answer {
    Edited(Outcome),
    Found(MaterialId),
    Queried { version: u64, packed: Vec<u8>, materials: Vec<Value> },
}

impl Job {
    /// Whether the job only reads chunks. Many of those shouldn't keep an edit waiting.
    pub fn is_load(&self) -> bool {
        matches!(self.work, Work::Load(..))
    }

    /// Whether the job is a query, which may take seconds.
    pub fn is_query(&self) -> bool {
        matches!(self.work, Work::Query(..))
    }

    /// Whether it reads a coarse chunk. The first look at a large import takes long, and shouldn't
    /// keep the ground under anyone's feet waiting.
    pub fn is_coarse(&self) -> bool {
        matches!(&self.work, Work::Load(_, chunks) if chunks.iter().any(|(_, pos)| pos.level > 0))
    }

    /// Does the work. `done` is called with each result, for an edit later and by the thread that
    /// flushes the world, so it must not block.
    pub fn run(self, done: impl Fn(Done) + Clone + Send + 'static) {
        let Self { client, world, work } = self;
        let done = move |what| done(Done { client, what });
        match work {
            Work::Load(capabilities, chunks) => {
                let load = |(number, pos)| (number, load(&world, pos, capabilities));
                done(Finished::Loaded(chunks.into_iter().map(load).collect()));
            }
            Work::Query(ticket, channel, query) => {
                done(Finished::Answered(ticket, answer(&world, channel, &query)))
            }
            Work::Submit(author, requests) => {
                for (ticket, request) in requests {
                    let done = done.clone();
                    submit(&world, author, request, move |answer| {
                        done(Finished::Answered(ticket, answer))
                    });
                }
                done(Finished::Submitted);
            }
        }
    }
}

impl Done {
    /// When the edit arrived, if this is one's acknowledgement.
    pub fn edit_arrival(&self) -> Option<Duration> {
        match &self.what {
            Finished::Answered(ticket, Ok(Answer::Edited(_))) => Some(ticket.arrived),
            _ => None,
        }
    }
}

fn load(world: &World, pos: LodPos, capabilities: Capabilities) -> Loaded {
    let chunk = world.load_lod(pos);
    let fitted =
        chunk.and_then(|it| fit(world, it, capabilities).map_err(Error::in_chunk(pos.chunk)));
    let fitted = fitted.map_err(|error| {
        tracing::warn!(world = world.info().name, %error, "a chunk can't be sent");
        refusal(&error).code
    });
    fitted?.ok_or(ErrorCode::TooLarge)
}

fn submit(
    world: &World,
    author: u32,
    request: Request,
    done: impl FnOnce(Result<Answer, Refusal>) + Send + 'static,
) {
    let message::Edit { id, ops, bulk } = match request {
        Request::Edit(edit) => edit,
        Request::Lookup(name) => {
            return done(
                world.material_id(&name).map(Answer::Found).map_err(|error| refusal(&error)),
            );
        }
    };
    let ops = match bulk {
        false => ops::read(&ops).map(|op| op.map(world_op)).collect(),
        true => bulk::read(&ops).map(|op| op.map(bulk_op)).collect(),
    };
    match ops {
        Ok(ops) => {
            let edit = Edit { author, id: (!id.is_empty()).then(|| id.into()), ops };
            world.submit(edit, |outcome| {
                done(outcome.map(Answer::Edited).map_err(|error| refusal(&error)))
            });
        }
        Err(refusal) => done(Err(refusal)),
    }
}

fn answer(world: &World, channel: u8, query: &Query) -> Result<Answer, Refusal> {
    let (answer, version) = world.query(channel, query).map_err(|error| refusal(&error))?;
    let packed = query::write_answer(&answer);
    if packed.len() > limits::ANSWER_BYTES {
        let (bytes, limit) = (packed.len(), limits::ANSWER_BYTES);
        let message = format!(
            "the answer has {bytes} bytes; the limit is {limit}. Ask for less, or over HTTP"
        );
        return Err(Refusal::new(ErrorCode::TooLarge, message));
    }
    let materials = if channel == 0 { answer.values() } else { Vec::new() };
    Ok(Answer::Queried { version, packed, materials })
}

fn bulk_op(op: Bulk) -> Op {
    match op {
        Bulk::Paint { channel, shape, filter, value } => {
            Op::Paint { channel, shape, filter, value }
        }
        Bulk::Paste { channel, at, clip, filter } => {
            Op::Paste { channel, at, clip: clip.into(), filter }
        }
        Bulk::Copy { channel, from, to, filter } => Op::Copy { channel, from, to, filter },
    }
}

fn world_op(op: ops::Op) -> Op {
    let ops::Op { area, channel, value, expect } = op;
    match op.single() {
        Some(at) => Op::Set { channel, at, value, expect },
        None => Op::Fill { channel, area, value, expect },
    }
}
