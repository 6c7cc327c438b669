//! The threads that a server runs for its worlds: for flushes, upkeep and levels of detail.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::thread::JoinHandle;
use std::time::Duration;

use parking_lot::{Condvar, Mutex};

use crate::Worlds;

/// The longest that upkeep sleeps, since some of it falls due by the clock. This is also how soon a
/// failed store is tried again. The other threads sleep until there is work.
const UPKEEP_INTERVAL: Duration = Duration::from_secs(1);

/// Runs [`World::flush`](crate::World::flush), [`Worlds::maintain`] and
/// [`World::refresh_lods`](crate::World::refresh_lods) as needed, until dropped.
pub struct Background {
    worlds: Arc<Worlds>,
    stopping: Arc<AtomicBool>,
    threads: Vec<JoinHandle<()>>,
}

/// Tells a thread that there is work. Raising it twice wakes the thread once.
#[derive(Default)]
pub(crate) struct Signal {
    raised: Mutex<bool>,
    changed: Condvar,
}

impl Background {
    /// Starts the threads.
    pub fn start(worlds: &Arc<Worlds>) -> std::io::Result<Self> {
        let mut background =
            Self { worlds: worlds.clone(), stopping: Arc::default(), threads: Vec::new() };
        background.spawn("flush", |worlds, stopping| {
            worlds.shared.flush_wanted.wait(stopping, None);
            worlds.list().iter().for_each(|world| world.flush());
        })?;
        let mut last_failure = None;
        background.spawn("upkeep", move |worlds, stopping| {
            worlds.shared.upkeep_wanted.wait(stopping, Some(UPKEEP_INTERVAL));
            let failure = worlds.maintain().err().map(|error| error.to_string());
            match &failure {
                _ if failure == last_failure => {}
                Some(error) => tracing::error!(error, "upkeep failed, and will be tried again"),
                None => tracing::info!("the store has recovered"),
            }
            last_failure = failure;
        })?;
        background.spawn("lod", |worlds, stopping| {
            worlds.shared.lods_wanted.wait(stopping, None);
            std::thread::park_timeout(crate::lod::refresh_for_a_while(&worlds.list()));
        })?;
        Ok(background)
    }

    fn spawn(
        &mut self,
        name: &str,
        mut step: impl FnMut(&Worlds, &AtomicBool) + Send + 'static,
    ) -> std::io::Result<()> {
        let (worlds, stopping) = (self.worlds.clone(), self.stopping.clone());
        self.threads.push(std::thread::Builder::new().name(name.into()).spawn(move || {
            while !stopping.load(SeqCst) {
                step(&worlds, &stopping);
            }
        })?);
        Ok(())
    }
}

impl Drop for Background {
    fn drop(&mut self) {
        self.stopping.store(true, SeqCst);
        self.worlds.shared.flush_wanted.raise();
        self.worlds.shared.upkeep_wanted.raise();
        self.worlds.shared.lods_wanted.raise();
        self.threads.iter().for_each(|thread| thread.thread().unpark());
        // A thread that panicked has already reported it.
        self.threads.drain(..).for_each(|thread| _ = thread.join());
    }
}

impl Signal {
    pub fn raise(&self) {
        *self.raised.lock() = true;
        self.changed.notify_all();
    }

    fn wait(&self, stopping: &AtomicBool, longest: Option<Duration>) {
        let mut raised = self.raised.lock();
        let is_idle = |raised: &mut bool| !*raised && !stopping.load(SeqCst);
        match longest {
            Some(longest) => _ = self.changed.wait_while_for(&mut raised, is_idle, longest),
            None => self.changed.wait_while(&mut raised, is_idle),
        }
        *raised = false;
    }
}
