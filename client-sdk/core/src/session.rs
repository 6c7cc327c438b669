//! A client's state across connections, and everything that it sends.

use alloc::vec::Vec;

use voxhold_proto::frame::{self, Deframer};
use voxhold_proto::message::{ClientMessage, Edit, Have, client_message::Kind};
use voxhold_proto::payload::ops::{self, Op};
use voxhold_proto::payload::stamps::{self, Stamp};
use voxhold_proto::{Area, ChunkSet, ErrorCode, Refusal, limits};
use voxhold_voxel::{ChunkPos, Effect, varint};

use crate::allowance::{Allowance, Events, Parts};
use crate::predict::Predictions;
use crate::requests::Requests;
use crate::view::View;
use crate::{Config, Coverage, Event, Map, Replica, Reply, RequestId, Subscription, WorldInfo};

/// The most stamps that one message carries.
pub(crate) const STAMPS_BYTES: usize = limits::CLIENT_FRAME_BYTES - limits::ENVELOPE_BYTES;

/// One of a connection's two ordered byte streams. A transport with just one uses [`Lane::Live`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lane {
    /// Requests, replies and deltas.
    Live,
    /// Snapshots and unloads, from the server only.
    Terrain,
}

/// One client in one world. It outlives its connections.
///
/// After any call that takes `&mut self`, drain [`Session::poll_event`] and send what
/// [`Session::poll_transmit`] gives.
pub struct Session<R> {
    pub(crate) config: Config,
    pub(crate) replica: R,
    pub(crate) world: Option<WorldInfo>,
    pub(crate) link: Link,
    pub(crate) view: View,
    pub(crate) requests: Requests,
    pub(crate) predictions: Predictions,
    pub(crate) failed: Map<ChunkPos, ErrorCode>,
    pub(crate) events: Events,
    pub(crate) parts: Parts,
    pub(crate) allowance: Allowance,
}

/// All that belongs to one connection.
#[derive(Default)]
pub(crate) struct Link {
    pub welcomed: bool,
    pub lanes: [Deframer; 2],
    /// The newest terrain batch, if it is still to be acknowledged.
    pub ack: Option<u64>,
    /// The parts of an answer that has more to come.
    pub answer: Vec<u8>,
    pub resync: stamps::Writer,
    pub out: Vec<u8>,
}

impl<R: Replica> Session<R> {
    /// A session that isn't connected yet. It takes subscriptions and requests already.
    pub fn new(config: Config, replica: R) -> Self {
        let (world, link, view, requests, predictions, failed, events, parts, allowance) =
            Default::default();
        Self {
            config,
            replica,
            world,
            link,
            view,
            requests,
            predictions,
            failed,
            events,
            parts,
            allowance,
        }
    }

    /// Starts on a new connection.
    pub fn handle_connected(&mut self) {
        self.handle_disconnected();
        self.link.lanes = core::array::from_fn(|_| Deframer::new(self.config.frame_limit()));
        self.link.send(Kind::Hello(self.config.hello()));
    }

    /// Ends the connection. The next one resumes from the replica and repeats unanswered requests,
    /// which still apply only once if that is within an hour.
    pub fn handle_disconnected(&mut self) {
        if core::mem::take(&mut self.link).welcomed {
            self.events.push_back(Event::Disconnected);
        }
        self.parts.clear();
        self.view.rewind();
        self.requests.rewind();
    }

    /// Bytes to send on the live lane, if there are any.
    pub fn poll_transmit(&mut self) -> Option<Vec<u8>> {
        if self.link.welcomed {
            if let Some(batch) = self.link.ack.take() {
                self.link.send(Kind::Ack(batch));
            }
            while let Some(pos) = self.replica.poll_crowded() {
                self.resync(pos);
            }
            self.link.send_resync();
            if let Some(view) = self.view.take_unsent() {
                self.send_stored();
                self.link.send(Kind::View(view));
            }
            self.requests.transmit(&mut self.link.out);
        }
        (!self.link.out.is_empty()).then(|| core::mem::take(&mut self.link.out))
    }

    /// The oldest event that hasn't been taken.
    pub fn poll_event(&mut self) -> Option<Event> {
        self.events.pop_front()
    }

    /// Adds an area to the view.
    pub fn subscribe(&mut self, area: Area) -> Result<Subscription, Refusal> {
        let subscription = self.view.fresh();
        self.resubscribe(subscription, area).map(|()| subscription)
    }

    /// Moves an area. It costs nothing unless the area now covers other chunks.
    pub fn resubscribe(&mut self, subscription: Subscription, area: Area) -> Result<(), Refusal> {
        self.view.set(subscription, Some(area))
    }

    /// Takes an area out of the view.
    pub fn unsubscribe(&mut self, subscription: Subscription) {
        self.view.set(subscription, None).expect("a part of a valid view is valid");
    }

    /// Asks for a fresh snapshot of a chunk in the view, such as one that failed.
    pub fn resync(&mut self, pos: ChunkPos) {
        self.resync_all(pos.into());
    }

    pub(crate) fn resync_all(&mut self, chunks: ChunkSet) {
        // A new connection fetches whatever is missing anyway.
        if self.link.welcomed && !self.link.resync.has_room(STAMPS_BYTES) {
            self.link.send_resync();
        }
        if self.link.resync.has_room(STAMPS_BYTES) {
            self.link.resync.push(Stamp { chunks, version: 0, bytes: 0 });
        }
    }

    /// Sends an atomic edit, and predicts it until it is confirmed or refused.
    pub fn edit(&mut self, ops: &[Op]) -> Result<RequestId, Refusal> {
        let packed = ops::write(ops)?;
        if packed.len() + limits::ENVELOPE_BYTES > limits::EDIT_FRAME_BYTES {
            return Err(Refusal::new(ErrorCode::Invalid, "the edit reaches outside the world"));
        }
        let request = self.requests.reserve(self.allowance.requests)?;
        let held = |pos| self.replica.version(pos).is_some();
        let predicted = self.predictions.add(request, ops, held);
        self.events.extend(predicted.iter().copied().map(Event::Predicted));
        let kind = Kind::Edit(Edit { id: self.retry_id(request), ops: packed.into(), bulk: false });
        self.requests.insert(request, kind, predicted);
        Ok(request)
    }

    /// Asks for the id of the material with this name.
    pub fn lookup(&mut self, name: &str) -> Result<RequestId, Refusal> {
        if name.len() > limits::MATERIAL_NAME_BYTES {
            let full =
                format_args!("a material's name has at most {} bytes", limits::MATERIAL_NAME_BYTES);
            return Err(Refusal::detailed(
                ErrorCode::Invalid,
                "the material's name is too long",
                full,
            ));
        }
        let request = self.requests.reserve(self.allowance.requests)?;
        let kind = Kind::Lookup(name.into());
        self.requests.insert(request, kind, Vec::new());
        Ok(request)
    }

    /// Gives up on every unanswered request, `because` of something. An edit that was ever sent is
    /// answered with [`ErrorCode::OutcomeUnknown`], and the rest with [`ErrorCode::Unavailable`].
    pub fn abandon_requests(&mut self, because: &str) {
        while let Some((request, maybe_applied)) = self.requests.oldest() {
            let (code, outcome) = match maybe_applied {
                true => (ErrorCode::OutcomeUnknown, "the edit may or may not have been applied"),
                false => (ErrorCode::Unavailable, "the request was not carried out"),
            };
            self.answer(request, Err(Refusal::new(code, [outcome, ": ", because].concat())));
        }
    }

    /// What the server has confirmed.
    pub fn replica(&self) -> &R {
        &self.replica
    }

    /// The effects of unsettled edits on a chunk, oldest first. They go on top of the replica.
    pub fn predicted(&self, pos: ChunkPos) -> impl Iterator<Item = Effect<'_>> {
        self.predictions.effects(pos)
    }

    /// Why a chunk in the view can't be had, if that is so.
    pub fn failure(&self, pos: ChunkPos) -> Option<ErrorCode> {
        self.failed.get(&pos).copied()
    }

    /// The world of the latest connection that was accepted.
    pub fn world(&self) -> Option<&WorldInfo> {
        self.world.as_ref()
    }

    /// Whether the server has accepted the present connection.
    pub fn is_connected(&self) -> bool {
        self.link.welcomed
    }

    /// How much of the present view there is, once all of that has arrived.
    pub fn ready(&self) -> Option<Coverage> {
        self.view.ready()
    }

    /// What makes the edit of this request apply once.
    pub(crate) fn retry_id(&self, request: RequestId) -> bytes::Bytes {
        let mut id = self.config.nonce.to_vec();
        varint::write(&mut id, request.0);
        id.into()
    }

    /// Tells the server which chunks the replica kept.
    pub(crate) fn send_held(&mut self) {
        let fine = self.replica.held().map(|(pos, version, bytes)| (pos.into(), version, bytes));
        let stamps = fine.chain(self.replica.held_coarse());
        let stamps =
            stamps.map(|(pos, version, bytes)| Stamp { chunks: pos.into(), version, bytes });
        self.link.send_have(&self.config, stamps);
    }

    /// Tells the server which chunks of the view the replica could recall.
    fn send_stored(&mut self) {
        if let Some(stamps) = self.replica.offer(self.view.areas()) {
            return self.link.send_have(&self.config, stamps.into_iter());
        }
        let (mut stamps, limited) =
            (stamps::Writer::default(), self.config.capabilities.memory_bytes.is_some());
        self.replica.stored(&mut |pos, version, bytes| {
            if self.view.is_near(pos) && stamps.has_room(self.allowance.stored_stamps_bytes) {
                let bytes = if limited { bytes } else { 0 };
                stamps.push(Stamp { chunks: pos.into(), version, bytes });
            }
        });
        if !stamps.bytes.is_empty() {
            self.link.send(Kind::Have(Have { stamps: stamps.bytes.into() }));
        }
    }

    /// Finishes a request. Its predictions go, but for those that wait for a chunk's version.
    pub(crate) fn answer(&mut self, id: RequestId, answer: Result<Reply, Refusal>) {
        let Some(request) = self.requests.remove(id) else { return };
        for pos in request.predicted {
            self.predictions.expire_at(pos, id, 0);
            self.settle(pos);
        }
        self.events.push_back(Event::Answered(id, answer));
    }

    /// Drops the answered predictions that the chunk has caught up with: all, if it is gone.
    pub(crate) fn settle(&mut self, pos: ChunkPos) {
        if self.predictions.settle(pos, || self.replica.version(pos).unwrap_or(u64::MAX)) {
            self.events.push_back(Event::Predicted(pos));
        }
    }
}

impl Link {
    fn send(&mut self, kind: Kind) {
        frame::write(&mut self.out, &ClientMessage { request: 0, kind: Some(kind) });
    }

    fn send_have(&mut self, config: &Config, stamps: impl Iterator<Item = Stamp>) {
        let limited = config.capabilities.memory_bytes.is_some();
        for stamps in
            pack(stamps.map(|it| Stamp { bytes: if limited { it.bytes } else { 0 }, ..it }))
        {
            self.send(Kind::Have(Have { stamps: stamps.into() }));
        }
    }

    fn send_resync(&mut self) {
        let stamps = core::mem::take(&mut self.resync).bytes;
        if !stamps.is_empty() {
            self.send(Kind::Resync(stamps.into()));
        }
    }
}

#[cfg(not(target_os = "none"))]
fn pack(stamps: impl Iterator<Item = Stamp>) -> impl Iterator<Item = Vec<u8>> {
    stamps::write(stamps.collect(), STAMPS_BYTES)
}

/// Merging would save a device a few bytes on the wire, and cost it kilobytes of heap and flash.
#[cfg(target_os = "none")]
fn pack(mut stamps: impl Iterator<Item = Stamp>) -> impl Iterator<Item = Vec<u8>> {
    core::iter::from_fn(move || {
        let mut out = stamps::Writer::default();
        while out.has_room(limits::MIN_SERVER_FRAME_BYTES / 4)
            && let Some(stamp) = stamps.next()
        {
            out.push(stamp);
        }
        (!out.bytes.is_empty()).then_some(out.bytes)
    })
}
