//! How far the server is behind with loading chunks, and so how much less each client gets.
//!
//! Each level halves a client's loads at a time and the radius of its horizons. It rises faster
//! than it falls, and only on several samples in a row, so that it doesn't flap.

use std::time::Duration;

const SAMPLE_INTERVAL: Duration = Duration::from_millis(500);
const SAMPLES_TO_RISE: u8 = 2;
const SAMPLES_TO_FALL: u8 = 4;
const HIGHEST: u8 = 4;

pub struct Strain {
    busy_clients: usize,
    level: u8,
    /// The samples in a row that were busy, and that were calm.
    streaks: (u8, u8),
    next_sample: Duration,
}

impl Strain {
    pub fn new(busy_clients: usize) -> Self {
        Self { busy_clients, level: 0, streaks: (0, 0), next_sample: Duration::ZERO }
    }

    pub fn level(&self) -> u8 {
        self.level
    }

    /// When to sample again, even if nothing happens until then.
    pub fn due(&self) -> Option<Duration> {
        (self.level > 0).then_some(self.next_sample)
    }

    /// Counts the clients that are `waiting` for a load, if it is time. Says if the level changed.
    pub fn sample(&mut self, now: Duration, waiting: impl FnOnce() -> usize) -> bool {
        if now < self.next_sample {
            return false;
        }
        self.next_sample = now + SAMPLE_INTERVAL;
        let (waiting, before) = (waiting(), self.level);
        let longer = |streak: u8, holds: bool| if holds { streak + 1 } else { 0 };
        let busy = longer(self.streaks.0, waiting >= self.busy_clients);
        let calm = longer(self.streaks.1, waiting <= self.busy_clients / 4);
        self.streaks = (busy % SAMPLES_TO_RISE, calm % SAMPLES_TO_FALL);
        self.level =
            HIGHEST.min(before + busy / SAMPLES_TO_RISE).saturating_sub(calm / SAMPLES_TO_FALL);
        self.level != before
    }
}
