//! A thread that calls a step at a fixed rate, and sleeps for good while there is nothing to do.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

/// A step that is later than this many periods gives them up, and doesn't hurry through them.
const CATCH_UP: u32 = 5;

/// Runs a step until dropped.
pub struct Ticker {
    stopping: Arc<AtomicBool>,
    thread: Option<JoinHandle<()>>,
    waker: Waker,
}

/// Has a [`Ticker`] call its step at once.
#[derive(Clone, Debug)]
pub struct Waker(thread::Thread);

/// What a step wants next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pace {
    /// The next tick.
    Tick,
    /// Nothing, until it is woken.
    Sleep,
}

impl Ticker {
    /// Calls `step(true)` once every `period`, and `step(false)` when woken in between.
    pub fn start(
        name: &str,
        period: Duration,
        mut step: impl FnMut(bool) -> Pace + Send + 'static,
    ) -> std::io::Result<Self> {
        let stopping = Arc::new(AtomicBool::new(false));
        let stop = stopping.clone();
        let thread = thread::Builder::new().name(name.into()).spawn(move || {
            let mut due = Instant::now();
            while !stop.load(SeqCst) {
                let now = Instant::now();
                let is_due = now >= due;
                if is_due {
                    due = if now - due > CATCH_UP * period { now + period } else { due + period };
                }
                match step(is_due) {
                    Pace::Tick => thread::park_timeout(due.duration_since(Instant::now())),
                    Pace::Sleep => {
                        thread::park();
                        due = due.max(Instant::now());
                    }
                }
            }
        })?;
        Ok(Self { stopping, waker: Waker(thread.thread().clone()), thread: Some(thread) })
    }

    /// A way to wake it from any thread, such as in a callback of [`World`](crate::World).
    pub fn waker(&self) -> &Waker {
        &self.waker
    }
}

impl Waker {
    /// Never blocks. Several calls may lead to one step.
    pub fn wake(&self) {
        self.0.unpark();
    }
}

/// Waits for the step that is running.
impl Drop for Ticker {
    fn drop(&mut self) {
        self.stopping.store(true, SeqCst);
        self.waker.wake();
        // A thread that panicked has already reported it.
        _ = self.thread.take().map(JoinHandle::join);
    }
}
