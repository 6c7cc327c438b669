//! The game port's own threads, so that nothing on the HTTP port can hold up a broadcast.

use std::io;

use tokio::runtime::{Builder, Handle, Runtime};

/// Stops its tasks when dropped, which async code may do.
pub(crate) struct Threads(Option<Runtime>);

impl Threads {
    /// One for every two cores. Loading and committing need the others, and a spare thread costs a
    /// wake-up for each task that it steals.
    pub fn start() -> io::Result<Self> {
        let count = std::thread::available_parallelism().map_or(1, |cores| cores.get().div_ceil(2));
        let mut builder = Builder::new_multi_thread();
        builder.worker_threads(count).thread_name("game").enable_all();
        Ok(Self(Some(builder.build()?)))
    }

    pub fn handle(&self) -> &Handle {
        self.0.as_ref().expect("only dropping takes it").handle()
    }
}

impl Drop for Threads {
    fn drop(&mut self) {
        if let Some(runtime) = self.0.take() {
            runtime.shutdown_background();
        }
    }
}
