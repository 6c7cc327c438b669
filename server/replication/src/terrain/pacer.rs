//! How much terrain may be unacknowledged: about a round trip's worth.
//!
//! Any more would wait in the network's queues, ahead of replies and beyond cancelling.

use std::collections::VecDeque;
use std::time::Duration;

use voxhold_proto::{ChunkSet, Refusal};

/// Half a second of a 256 kbit/s link.
const FIRST_WINDOW: usize = 16 << 10;
const SMALLEST_WINDOW: usize = 4 << 10;
/// All that a stalled client can make its transport hold, and 5 MB/s at a 100 ms round trip.
const LARGEST_WINDOW: usize = 512 << 10;
const BATCHES_IN_FLIGHT: usize = 64;
/// The queueing that the window aims for, on top of the shortest round trip.
const TOLERATED_DELAY: Duration = Duration::from_millis(50);

pub struct Pacer {
    window: usize,
    shortest_trip: Duration,
    flights: VecDeque<Flight>,
    bytes_in_flight: usize,
    acknowledged: u64,
}

struct Flight {
    chunks: Vec<ChunkSet>,
    bytes: usize,
    sent: Duration,
}

impl Pacer {
    pub fn new() -> Self {
        let (window, shortest_trip) = (FIRST_WINDOW, Duration::MAX);
        Self {
            window,
            shortest_trip,
            flights: VecDeque::new(),
            bytes_in_flight: 0,
            acknowledged: 0,
        }
    }

    pub fn is_open(&self) -> bool {
        self.bytes_in_flight < self.window && self.flights.len() < BATCHES_IN_FLIGHT
    }

    /// The size at which a batch is full. Several fit the window, so that the lane never idles.
    pub fn batch_bytes(&self) -> usize {
        SMALLEST_WINDOW.max(self.window / 4)
    }

    /// The number that the next batch gets.
    pub fn next_batch(&self) -> u64 {
        self.acknowledged + self.flights.len() as u64 + 1
    }

    pub fn sent(&mut self, chunks: Vec<ChunkSet>, bytes: usize, now: Duration) {
        self.bytes_in_flight += bytes;
        self.flights.push_back(Flight { chunks, bytes, sent: now });
    }

    /// Takes the acknowledgement of every batch up to `batch`, and gives their chunks.
    pub fn acknowledge(&mut self, batch: u64, now: Duration) -> Result<Vec<ChunkSet>, Refusal> {
        if !(self.acknowledged..self.next_batch()).contains(&batch) {
            return Err(Refusal::malformed("acknowledgement: no such batch is in flight"));
        }
        let in_use = self.bytes_in_flight >= self.window / 2;
        let mut chunks = Vec::new();
        for flight in self.flights.drain(..(batch - self.acknowledged) as usize) {
            let trip = now.saturating_sub(flight.sent);
            self.shortest_trip = self.shortest_trip.min(trip);
            let aim = self.shortest_trip + TOLERATED_DELAY;
            if trip > aim {
                let excess = flight.bytes as f32 * (trip - aim).div_duration_f32(trip);
                self.window = self.window.saturating_sub(excess as usize).max(SMALLEST_WINDOW);
            } else if in_use {
                self.window = LARGEST_WINDOW.min(self.window + flight.bytes);
            }
            self.bytes_in_flight -= flight.bytes;
            chunks.extend(flight.chunks);
        }
        self.acknowledged = batch;
        Ok(chunks)
    }
}
