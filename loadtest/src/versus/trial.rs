//! The work that a server is given after each start, and how it is measured. One code for both.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use anyhow::{Context, ensure};
use serde::Serialize;
use tokio::sync::oneshot;
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};

use super::terrain::Edit;
use crate::process::Usage;

/// Twenty to the second.
pub const TICK: Duration = Duration::from_millis(50);
/// Later joins that are measured, one after another.
const LATER_JOINS: usize = 20;
/// The other viewers join this many at a time.
const WAVE: usize = 10;
const PATIENCE: Duration = Duration::from_secs(15);

/// A running server.
pub trait Contender {
    fn pid(&self) -> u32;

    /// Joins, says when it has all of the terrain, and goes on noting what it receives.
    fn view(
        &self,
        seen: Arc<Seen>,
        joined: oneshot::Sender<()>,
    ) -> impl Future<Output = anyhow::Result<()>> + Send + 'static;

    /// Has these edits made, one list on each tick.
    async fn play(&mut self, ticks: &[Vec<Edit>]) -> anyhow::Result<()>;
}

/// What viewers have received, added up.
#[derive(Default)]
pub struct Seen {
    /// TCP's or UDP's payload.
    pub bytes: AtomicU64,
    pub edits: AtomicU64,
    /// Counted for one server only, to show that it sends no less often.
    pub broadcasts: AtomicU64,
}

/// One start of one server.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Figures {
    pub join_bytes_per_chunk: f64,
    pub first_join_us_per_chunk: f64,
    pub later_join_us_per_chunk: f64,
    pub bytes_per_served_chunk: f64,
    pub bytes_per_client: f64,
    pub slow: Edits,
    pub fast: Edits,
    pub one_chunk: Edits,
}

/// For each edit that reached each viewer.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Edits {
    pub ns: f64,
    pub bytes: f64,
    pub broadcasts_per_second: f64,
}

/// A server and its viewers.
pub struct Trial<C> {
    server: C,
    seen: Arc<Seen>,
    viewers: JoinSet<anyhow::Result<()>>,
}

impl<C: Contender> Trial<C> {
    pub fn new(server: C) -> Self {
        Self { server, seen: Arc::default(), viewers: JoinSet::new() }
    }

    /// The memory of a server that has no terrain, once one client has joined it.
    pub async fn bare_bytes(mut self) -> anyhow::Result<u64> {
        self.join(1).await?;
        Ok(self.settled().await?.data_bytes)
    }

    pub async fn measure_joins(&mut self, chunks: usize, bare: u64) -> anyhow::Result<Figures> {
        let per_chunk = |total: f64| total / chunks as f64;
        let started = self.settled().await?;
        self.join(1).await?;
        let first = self.usage()?.cpu - started.cpu;
        let served = self.settled().await?;
        let bytes = self.seen.bytes.load(Relaxed);
        for _ in 0..LATER_JOINS {
            self.join(1).await?;
        }
        let later = (self.usage()?.cpu - served.cpu) / LATER_JOINS as u32;
        let crowded = self.settled().await?.data_bytes;
        Ok(Figures {
            join_bytes_per_chunk: per_chunk(bytes as f64),
            first_join_us_per_chunk: per_chunk(first.as_secs_f64() * 1e6),
            later_join_us_per_chunk: per_chunk(later.as_secs_f64() * 1e6),
            bytes_per_served_chunk: per_chunk(served.data_bytes as f64 - bare as f64),
            bytes_per_client: (crowded as f64 - served.data_bytes as f64) / LATER_JOINS as f64,
            ..Figures::default()
        })
    }

    /// Brings the viewers up to this many, and plays edits without measuring them.
    pub async fn warm_up(&mut self, viewers: usize, ticks: &[Vec<Edit>]) -> anyhow::Result<()> {
        while self.viewers.len() < viewers {
            self.join(WAVE.min(viewers - self.viewers.len())).await?;
        }
        self.measure_edits(ticks).await.map(drop)
    }

    pub async fn measure_edits(&mut self, ticks: &[Vec<Edit>]) -> anyhow::Result<Edits> {
        let (seen, viewers) = (self.seen.clone(), self.viewers.len());
        let expected = (ticks.iter().map(Vec::len).sum::<usize>() * viewers) as u64;
        for counter in [&seen.bytes, &seen.edits, &seen.broadcasts] {
            counter.store(0, Relaxed);
        }
        let length = TICK * ticks.len() as u32;
        let (before, start) = (self.usage()?.cpu, Instant::now());
        self.server.play(ticks).await?;
        while seen.edits.load(Relaxed) < expected {
            self.check_viewers()?;
            let arrived = seen.edits.load(Relaxed);
            ensure!(
                start.elapsed() < length + PATIENCE,
                "only {arrived} of {expected} edits arrived"
            );
            sleep(TICK / 10).await;
        }
        let seconds = length.as_secs_f64();
        Ok(Edits {
            ns: (self.usage()?.cpu - before).as_nanos() as f64 / expected as f64,
            bytes: seen.bytes.load(Relaxed) as f64 / expected as f64,
            broadcasts_per_second: seen.broadcasts.load(Relaxed) as f64 / viewers as f64 / seconds,
        })
    }

    async fn join(&mut self, count: usize) -> anyhow::Result<()> {
        let spawn = |_| {
            let (sender, joined) = oneshot::channel();
            self.viewers.spawn(self.server.view(self.seen.clone(), sender));
            joined
        };
        for joined in (0..count).map(spawn).collect::<Vec<_>>() {
            if timeout(PATIENCE, joined).await.context("a join never ended")?.is_err() {
                self.viewers.join_next().await.context("a viewer has ended")???;
            }
        }
        Ok(())
    }

    fn check_viewers(&mut self) -> anyhow::Result<()> {
        self.viewers.try_join_next().map_or(Ok(()), |ended| ended?.context("a viewer was dropped"))
    }

    async fn settled(&self) -> anyhow::Result<Usage> {
        sleep(6 * TICK).await;
        self.usage()
    }

    fn usage(&self) -> anyhow::Result<Usage> {
        Usage::of(self.server.pid())
    }
}
