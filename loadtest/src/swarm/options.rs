//! What a swarm does, as the command line says it.

use std::ops::RangeInclusive;
use std::path::PathBuf;

use clap::{Args, ValueEnum, value_parser};

#[derive(Args)]
pub struct Options {
    /// How many bots
    #[arg(long, default_value_t = 100, value_parser = value_parser!(u32).range(1..=50_000))]
    pub bots: u32,
    /// Bots that share a home, and so see each other's edits
    #[arg(long, default_value_t = 50, value_parser = value_parser!(u32).range(1..=1024))]
    pub group: u32,
    /// How long they act, once all have joined
    #[arg(long, default_value_t = 10, value_parser = value_parser!(u64).range(1..=86_400))]
    pub seconds: u64,
    /// What they do, dealt out in turn. Repeat a role to have more of it
    #[arg(long, value_delimiter = ',', ignore_case = true, num_args = 1..)]
    #[arg(default_value = "build,walk,build,fly,build,teleport,build,walk,build,stall")]
    pub roles: Vec<Role>,
    /// Edits a second by each bot that builds or flies
    #[arg(long, default_value_t = 1.0, value_parser = within(0.001..=1000.0))]
    pub edit_rate: f64,
    /// Each bot's view, in voxels
    #[arg(long, default_value_t = 96, value_parser = value_parser!(u32).range(64..=1024))]
    pub radius: u32,
    /// How far from home bots fly and teleport, in voxels
    #[arg(long, default_value_t = 2048, value_parser = value_parser!(u32).range(1..))]
    pub range: u32,
    /// The share of bots that check their replica against the server at the end
    #[arg(long, value_name = "PERCENT", default_value_t = 10.0, value_parser = within(0.0..=100.0))]
    pub check: f64,
    /// Datagrams that a relay loses, in each direction
    #[arg(long, value_name = "PERCENT", default_value_t = 0.0, value_parser = within(0.0..=50.0))]
    pub loss: f64,
    /// The round trip that a relay adds
    #[arg(long, value_name = "MS", default_value_t = 0, value_parser = value_parser!(u64).range(..=2000))]
    pub round_trip: u64,
    /// Seeds the terrain, the bots and the relay
    #[arg(long, default_value_t = 1)]
    pub seed: u64,
    /// The `voxhold` to start [default: a release build of this source]
    #[arg(long, value_name = "FILE")]
    pub server: Option<PathBuf>,
    /// Load a running server of yours in place of starting one. The bots edit its world
    #[arg(long, conflicts_with_all = ["server", "loss", "round_trip"])]
    pub invite: Option<String>,
    /// That server's process, if it is on this machine, for its CPU and memory
    #[arg(long, requires = "invite")]
    pub pid: Option<u32>,
    /// Print JSON in place of a table
    #[arg(long)]
    pub json: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Role {
    /// Wanders near home
    Walk,
    /// Wanders near home, and edits there
    Build,
    /// Circles at speed, and edits where it is
    Fly,
    /// Jumps to a new place every two seconds
    Teleport,
    /// Wanders, but freezes for three seconds in every five
    Stall,
}

fn within(range: RangeInclusive<f64>) -> impl Fn(&str) -> Result<f64, String> + Clone {
    move |text| {
        let number = text.trim().parse().ok().filter(|number| range.contains(number));
        number.ok_or_else(|| format!("expected a number from {} to {}", range.start(), range.end()))
    }
}
