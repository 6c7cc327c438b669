//! How much a session lets pile up. Whatever a server sends, a device's heap stays small.

use alloc::collections::VecDeque;
use alloc::vec::Vec;

use voxhold_proto::{Refusal, limits};

use crate::Event;
use crate::session::STAMPS_BYTES;

pub struct Allowance {
    /// Requests that may wait for an answer, sent or not.
    pub requests: usize,
    /// Failures beyond this many are reported as events, but not remembered.
    pub failures: usize,
    /// Cached chunks beyond what these stamps can name are fetched again.
    pub stored_stamps_bytes: usize,
    /// The largest answer to a query.
    pub answer_bytes: usize,
}

/// The events that haven't been taken.
#[derive(Default)]
pub struct Events {
    queue: VecDeque<Event>,
    /// If given, news of chunks is merged, and past this many events it is dropped.
    limit: Option<usize>,
}

/// The parts of a terrain batch that has more to come.
pub enum Parts {
    Heap(Vec<u8>),
    /// A buffer, and how much of it is in use.
    Fixed(&'static mut [u8], usize),
}

impl Allowance {
    pub const DEVICE: Self =
        Self { requests: 8, failures: 16, stored_stamps_bytes: 512, answer_bytes: 1024 };
}

impl Default for Allowance {
    fn default() -> Self {
        Self {
            requests: 1 << 16,
            failures: 1 << 12,
            stored_stamps_bytes: STAMPS_BYTES,
            answer_bytes: limits::ANSWER_BYTES,
        }
    }
}

impl Events {
    pub fn for_device() -> Self {
        // With the notice that follows them, and `Ready`, they fill a queue of 16.
        Self { queue: VecDeque::new(), limit: Some(14) }
    }

    pub fn push_back(&mut self, mut event: Event) {
        if let Some(limit) = self.limit {
            for known in self.queue.iter_mut().rev() {
                let ((Event::Loaded(known), Event::Loaded(new))
                | (Event::Unloaded(known), Event::Unloaded(new))) = (known, &event)
                else {
                    break;
                };
                if known.region == new.region {
                    known.mask |= new.mask;
                    return;
                }
            }
            // The rest can be read from the session, but programs wait for these.
            let is_ready = |event: &Event| matches!(event, Event::Ready(_));
            let vital =
                is_ready(&event) || matches!(event, Event::Answered(..) | Event::Connected { .. });
            if is_ready(&event) {
                self.queue.retain(|known| !is_ready(known));
            }
            if self.queue.len() >= limit && !vital {
                if self.queue.iter().rev().take(2).any(|known| matches!(known, Event::Lagged)) {
                    return;
                }
                event = Event::Lagged;
            }
        }
        self.queue.push_back(event);
    }

    pub fn extend(&mut self, events: impl IntoIterator<Item = Event>) {
        events.into_iter().for_each(|event| self.push_back(event));
    }

    pub fn pop_front(&mut self) -> Option<Event> {
        self.queue.pop_front()
    }
}

impl Parts {
    pub fn push(&mut self, part: &[u8]) -> Result<(), Refusal> {
        match self {
            Self::Heap(bytes) if bytes.len() + part.len() <= limits::BATCH_BYTES => {
                bytes.extend_from_slice(part);
            }
            Self::Fixed(buffer, used) if *used + part.len() <= buffer.len() => {
                buffer[*used..][..part.len()].copy_from_slice(part);
                *used += part.len();
            }
            _ => return Err(Refusal::malformed("terrain batch: it is too large")),
        }
        Ok(())
    }

    /// The whole batch, given its last part.
    pub fn join<'a>(&'a mut self, last: &'a [u8]) -> Result<&'a [u8], Refusal> {
        if self.bytes().is_empty() {
            return Ok(last);
        }
        self.push(last)?;
        Ok(self.bytes())
    }

    pub fn clear(&mut self) {
        match self {
            Self::Heap(bytes) => *bytes = Vec::new(),
            Self::Fixed(_, used) => *used = 0,
        }
    }

    fn bytes(&self) -> &[u8] {
        match self {
            Self::Heap(bytes) => bytes,
            Self::Fixed(buffer, used) => &buffer[..*used],
        }
    }
}

impl Default for Parts {
    fn default() -> Self {
        Self::Heap(Vec::new())
    }
}

#[cfg(test)]
mod tests {
    use voxhold_voxel::ChunkPos;

    use super::*;
    use crate::Coverage;

    #[test]
    fn ready_survives_a_full_queue_without_growing_it() {
        let mut events = Events::for_device();
        for x in 0..100 {
            events.push_back(Event::Loaded(ChunkPos::new(x * 4, 0, 0).into()));
            if x % 40 == 19 {
                events.push_back(Event::Ready(Coverage::Whole));
            }
        }
        assert_eq!(events.queue.len(), 16);
        assert!(events.queue.iter().skip(14).eq(&[Event::Lagged, Event::Ready(Coverage::Whole)]));
    }
}
