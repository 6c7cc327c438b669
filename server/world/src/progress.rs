//! Lets one thread watch and stop long work on another.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use crate::Error;

/// How far some work has come, in units of its own.
#[derive(Debug, Default)]
pub struct Progress {
    done: AtomicU64,
    total: AtomicU64,
    cancelled: AtomicBool,
}

impl Progress {
    /// What is done, and how much there is in all, if that is known.
    pub fn get(&self) -> (u64, Option<u64>) {
        (self.done.load(Relaxed), Some(self.total.load(Relaxed)).filter(|&total| total > 0))
    }

    /// Says how much there is in all.
    pub fn set_total(&self, total: u64) {
        self.total.store(total, Relaxed);
    }

    /// Notes that `units` more are done. Fails once the work is cancelled.
    pub fn advance(&self, units: u64) -> Result<(), Error> {
        self.done.fetch_add(units, Relaxed);
        if self.is_cancelled() { Err(Error::Cancelled) } else { Ok(()) }
    }

    /// Stops the work at its next step.
    pub fn cancel(&self) {
        self.cancelled.store(true, Relaxed);
    }

    /// Whether the work was asked to stop.
    pub fn is_cancelled(&self) -> bool {
        self.cancelled.load(Relaxed)
    }
}
