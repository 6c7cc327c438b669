//! Events as flat values, one for each chunk.

use alloc::collections::VecDeque;

use voxhold_client_core::{ChunkSet, Coverage, Event, Reply};

use crate::{VoxholdPos, VoxholdStatus};

/// What happened. Ignore the kinds that you don't know.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub enum VoxholdEventKind {
    /// The server accepted the session. `value` is 0 if all that was held is gone, ids too.
    Connected,
    /// The connection ended. Chunks stay readable, and edits wait for the next one.
    Disconnected,
    /// `chunk` arrived, perhaps in place of an older copy.
    Loaded,
    /// `chunk` left the view.
    Unloaded,
    /// `chunk` can't be had, for the reason in `status`.
    Failed,
    /// Voxels of `chunk` changed, by the server's word or by a prediction.
    Changed,
    /// All of the view is here. `value` is 1 if it was cut to fit the memory.
    Ready,
    /// `request` has its `status`. `value` is an edit's version, or a lookup's id.
    Answered,
    /// Events were dropped. Read again whatever you keep a copy of.
    #[default]
    Lagged,
    /// The client has stopped for good, for the reason in `status`.
    Stopped,
}

/// Something happened, and reads already show it. Fields that its kind doesn't name are 0.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
#[allow(missing_docs)]
pub struct VoxholdEvent {
    pub kind: VoxholdEventKind,
    pub status: VoxholdStatus,
    pub chunk: VoxholdPos,
    pub request: u64,
    pub value: u64,
}

/// Hands out an event's chunks one at a time.
#[derive(Default)]
pub struct Unpacker {
    event: VoxholdEvent,
    chunks: VecDeque<ChunkSet>,
}

impl Unpacker {
    /// The next flat event, taking from `source` when it has to.
    pub fn next(&mut self, mut source: impl FnMut() -> Option<Event>) -> Option<VoxholdEvent> {
        use VoxholdEventKind as Kind;
        loop {
            if let Some(mut chunks) = self.chunks.pop_front() {
                let Some(pos) = chunks.iter().next() else { continue };
                chunks.mask &= chunks.mask - 1;
                self.chunks.push_front(chunks);
                return Some(VoxholdEvent { chunk: pos.to_array().into(), ..self.event });
            }
            let flat = |kind, value: bool| VoxholdEvent {
                kind,
                value: value.into(),
                ..Default::default()
            };
            let (kind, chunks, status) = match source()? {
                Event::Connected { resumed } => return Some(flat(Kind::Connected, resumed)),
                Event::Disconnected => return Some(flat(Kind::Disconnected, false)),
                Event::Ready(coverage) => {
                    return Some(flat(Kind::Ready, coverage == Coverage::Trimmed));
                }
                Event::Lagged => return Some(flat(Kind::Lagged, false)),
                Event::Answered(request, answer) => {
                    let value = answer.map_err(Into::into).map(|reply| match reply {
                        Reply::Edited(edited) => edited.version,
                        Reply::Found(id) => id.into(),
                        _ => 0,
                    });
                    return Some(VoxholdEvent::answer(request.number(), value));
                }
                Event::Loaded(chunks) => (Kind::Loaded, Some(chunks), None),
                Event::Unloaded(chunks) => (Kind::Unloaded, Some(chunks), None),
                Event::Failed(chunks, code) => (Kind::Failed, Some(chunks), Some(code.into())),
                Event::Predicted(pos) => (Kind::Changed, Some(pos.into()), None),
                Event::Changed(changes) => {
                    changes.iter().for_each(|(pos, _)| self.add(pos.into()));
                    (Kind::Changed, None, None)
                }
                _ => continue,
            };
            self.chunks.extend(chunks);
            self.event = VoxholdEvent { status: status.unwrap_or_default(), ..flat(kind, false) };
        }
    }

    fn add(&mut self, chunks: ChunkSet) {
        match self.chunks.back_mut() {
            Some(last) if last.region == chunks.region => last.mask |= chunks.mask,
            _ => self.chunks.push_back(chunks),
        }
    }
}

impl VoxholdEvent {
    /// The event that answers `request`.
    pub fn answer(request: u64, outcome: Result<u64, VoxholdStatus>) -> Self {
        let (status, value) = (outcome.err().unwrap_or_default(), outcome.unwrap_or(0));
        Self { kind: VoxholdEventKind::Answered, status, request, value, chunk: Default::default() }
    }
}
