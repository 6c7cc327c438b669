//! Puts a Voxhold server under load, alone or side by side with Valence. See docs/loadtest.md.

mod process;
mod relay;
mod server;
mod swarm;
mod versus;

use clap::Parser;
use nix::sys::resource::{Resource, getrlimit, setrlimit};

/// Puts a Voxhold server under load, and reports what it cost.
#[derive(Parser)]
enum Command {
    /// Runs bots that walk, build, fly, teleport and stall, then checks their replicas
    Swarm(swarm::Options),
    /// Gives Voxhold and Valence the same terrain and the same work, and prints the ratios
    Versus(versus::Options),
}

fn main() -> anyhow::Result<()> {
    let command = Command::parse();
    // Each bot has a socket of its own.
    let (_, most) = getrlimit(Resource::RLIMIT_NOFILE)?;
    setrlimit(Resource::RLIMIT_NOFILE, most, most)?;
    match command {
        Command::Swarm(options) => swarm::run(options),
        Command::Versus(options) => versus::run(options),
    }
}

/// A runtime for bots, which leaves half of the cores to the server.
fn runtime() -> std::io::Result<tokio::runtime::Runtime> {
    let threads = std::thread::available_parallelism()?.get().div_ceil(2);
    tokio::runtime::Builder::new_multi_thread()
        .worker_threads(threads)
        // Each bot that stalls takes one.
        .max_blocking_threads(1 << 16)
        .enable_all()
        .build()
}
