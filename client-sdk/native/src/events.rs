//! Bounded queues of events. A reader that falls behind loses events, and never holds up the client.

use tokio::sync::mpsc;
use voxhold_client_core::Event;

/// Events that may wait for one reader. The queue takes memory only as it fills.
const CAPACITY: usize = 1 << 14;

/// The events of a [`Client`](crate::Client), from the moment that this was made.
#[derive(Debug)]
pub struct Events(mpsc::Receiver<Event>);

impl Events {
    /// The next event, or `None` once the client has stopped for good. Cancel-safe.
    pub async fn next(&mut self) -> Option<Event> {
        self.0.recv().await
    }

    /// The next event if one is waiting, as a game loop wants it.
    pub fn try_next(&mut self) -> Option<Event> {
        self.0.try_recv().ok()
    }
}

#[derive(Default)]
pub(crate) struct Readers(Vec<mpsc::Sender<Event>>);

impl Readers {
    pub fn add(&mut self) -> Events {
        let (sender, receiver) = mpsc::channel(CAPACITY);
        self.0.push(sender);
        Events(receiver)
    }

    pub fn publish(&mut self, event: &Event) {
        self.0.retain(|reader| {
            // The last place is the notice's, so an event is dropped only behind a notice.
            _ = reader.try_send(if reader.capacity() > 1 { event.clone() } else { Event::Lagged });
            !reader.is_closed()
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reader_that_falls_behind_is_told_last() {
        let mut readers = Readers::default();
        let mut events = readers.add();
        (0..2 * CAPACITY).for_each(|_| readers.publish(&Event::Disconnected));
        let taken: Vec<_> = std::iter::from_fn(|| events.try_next()).collect();
        assert_eq!((taken.len(), taken.last()), (CAPACITY, Some(&Event::Lagged)));
    }
}
