//! A connection's ordered streams, over a link that delays, drops and has a limited rate.

use std::collections::VecDeque;
use std::time::Duration;

#[derive(Clone, Copy, Debug)]
pub struct Link {
    pub delay: Duration,
    /// The share of packets that are dropped, and so arrive late with all that follows them.
    pub loss: f32,
    pub bytes_per_second: u32,
    /// Whether both lanes share one stream, as on TCP.
    pub one_stream: bool,
}

pub const LAN: Link = Link {
    delay: Duration::from_millis(10),
    loss: 0.0,
    bytes_per_second: 100_000_000,
    one_stream: false,
};

/// One direction of a connection. Its streams share the link's rate, first come first served.
#[derive(Default)]
pub struct Pipe {
    streams: [VecDeque<(Duration, Vec<u8>)>; 2],
    busy_until: Duration,
}

impl Pipe {
    pub fn send(
        &mut self,
        stream: usize,
        mut bytes: &[u8],
        link: Link,
        now: Duration,
        rng: &mut fastrand::Rng,
    ) {
        while let Some(packet) = bytes.split_off(..rng.usize(1..2400).min(bytes.len()))
            && !packet.is_empty()
        {
            let sending = Duration::from_secs(packet.len() as u64) / link.bytes_per_second;
            self.busy_until = self.busy_until.max(now) + sending;
            let trips = if rng.f32() < link.loss { 4 } else { 1 };
            self.streams[stream].push_back((self.busy_until + trips * link.delay, packet.into()));
        }
    }

    pub fn receive(&mut self, stream: usize, now: Duration) -> Option<Vec<u8>> {
        self.streams[stream].pop_front_if(|(due, _)| *due <= now).map(|(_, bytes)| bytes)
    }

    pub fn queued_bytes(&self, stream: usize) -> usize {
        self.streams[stream].iter().map(|(_, bytes)| bytes.len()).sum()
    }

    pub fn is_empty(&self) -> bool {
        self.streams.iter().all(VecDeque::is_empty)
    }
}
