//! A swarm's run: all bots join, act for a time, come to rest, and some check their replicas.

mod bot;
mod check;
mod options;
mod report;

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::ensure;
use fastrand::Rng;
use parking_lot::Mutex;
use tokio::sync::{Semaphore, watch};
use tokio::task::JoinSet;
use voxhold_client::Invite;

use crate::process::Usage;
use crate::relay::{self, Link};
use crate::server::{self, Server};
use bot::{Bot, Group};
pub use options::Options;
use options::Role;
use report::{Report, Tally};

/// Bots that are joining at any moment, and likewise checking.
const AT_ONCE: usize = 16;
/// How often in a run the server's memory is noted.
const SAMPLES: u32 = 10;
/// The longest that a bot waits for its view, an answer, or its replica to match.
const PATIENCE: Duration = Duration::from_secs(30);

/// What all bots share.
struct Swarm {
    options: Options,
    /// The way that bots take, and the way around the relay.
    invite: Invite,
    direct: Invite,
    phase: watch::Sender<Phase>,
    /// How many bots have finished the present phase.
    finished: Semaphore,
    turns: Semaphore,
    tally: Mutex<Tally>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Phase {
    Joining,
    Acting,
    /// No new edits. The last ones are answered.
    Resting,
    Checking,
}

pub fn run(options: Options) -> anyhow::Result<()> {
    let (json, folder, runtime) = (options.json, tempfile::tempdir()?, crate::runtime()?);
    let (_server, invite, pid) = match &options.invite {
        Some(invite) => (None, invite.parse()?, options.pid),
        None => {
            let (binary, seed) =
                (server::binary(options.server.clone())?, options.seed.to_string());
            let server =
                runtime.block_on(Server::start(&binary, folder.path(), &["--seed", &seed]))?;
            let (invite, pid) = (server.invite.clone(), server.pid());
            (Some(server), invite, Some(pid))
        }
    };
    let report = runtime.block_on(drive(options, invite, pid))?;
    if json {
        println!("{:#}", serde_json::to_value(&report)?);
    } else {
        report.print();
    }
    ensure!(report.errors.is_empty(), "the run had errors");
    Ok(())
}

async fn drive(options: Options, direct: Invite, pid: Option<u32>) -> anyhow::Result<Report> {
    let (mut random, mut invite) = (Rng::with_seed(options.seed), direct.clone());
    if options.loss > 0.0 || options.round_trip > 0 {
        let delay = Duration::from_millis(options.round_trip) / 2;
        let link = Link { loss: options.loss / 100.0, delay };
        invite.port = relay::start(direct.port, link, random.fork())?;
    }
    let (bots, length) = (options.bots, Duration::from_secs(options.seconds));
    let swarm = Arc::new(Swarm {
        options,
        invite,
        direct,
        phase: watch::Sender::new(Phase::Joining),
        finished: Semaphore::new(0),
        turns: Semaphore::new(AT_ONCE),
        tally: Mutex::default(),
    });
    let tasks = spawn_bots(&swarm, &mut random);
    swarm.finished.acquire_many(bots).await?.forget();

    let (start, own_cpu) = (Instant::now(), Usage::of(std::process::id())?.cpu);
    swarm.phase.send_replace(Phase::Acting);
    let mut samples = Vec::new();
    for sample in 0..=SAMPLES {
        tokio::time::sleep_until((start + length * sample / SAMPLES).into()).await;
        samples.extend(pid.map(Usage::of).transpose()?);
    }
    let (took, own_cpu) = (start.elapsed(), Usage::of(std::process::id())?.cpu - own_cpu);
    swarm.phase.send_replace(Phase::Resting);
    swarm.finished.acquire_many(bots).await?.forget();
    swarm.phase.send_replace(Phase::Checking);
    tasks.join_all().await;
    Ok(Report::new(bots, took, &swarm.tally.lock(), &samples, own_cpu))
}

fn spawn_bots(swarm: &Arc<Swarm>, random: &mut Rng) -> JoinSet<()> {
    let (options, mut tasks, mut group) = (&swarm.options, JoinSet::new(), Arc::default());
    for (index, &role) in (0..options.bots).zip(options.roles.iter().cycle()) {
        let place = index % options.group;
        if place == 0 {
            group = Arc::new(Group::new(index / options.group));
        }
        // The first bot always checks, unless none do.
        let checks = options.check > 0.0 && (index == 0 || random.f64() * 100.0 < options.check);
        let (swarm, group, random) = (swarm.clone(), group.clone(), random.fork());
        let life = Bot { swarm, group, place, role, checks, random }.live();
        if role == Role::Stall {
            // On a thread of its own, it can stop dead as a frozen game does.
            let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
            tasks.spawn_blocking(|| runtime.expect("a runtime starts").block_on(life));
        } else {
            tasks.spawn(life);
        }
    }
    tasks
}

impl Swarm {
    async fn reaches(&self, phase: Phase) {
        _ = self.phase.subscribe().wait_for(|now| *now >= phase).await;
    }
}
