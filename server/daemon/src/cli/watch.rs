//! Shows the progress of long work, here or in a server, and cancels it on Ctrl-C.

use std::time::Duration;

use anyhow::Context;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde::Serialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use ureq::http::Method;
use voxhold_world::Progress;

use super::remote::Remote;
use super::stop_signal;
use crate::http::jobs::{JobJson, JobState};

const TICK: Duration = Duration::from_millis(100);

/// Runs `work` under a progress bar. The first Ctrl-C cancels it, and a second stops the process.
pub(super) fn watch<T>(
    label: &str,
    work: impl FnOnce(&Progress) -> anyhow::Result<T>,
) -> anyhow::Result<T> {
    watch_and_report(label, |_| {}, work)
}

/// As [`watch`], calling `report` several times a second.
pub(super) fn watch_and_report<T>(
    label: &str,
    report: impl Fn(&Progress) + Sync,
    work: impl FnOnce(&Progress) -> anyhow::Result<T>,
) -> anyhow::Result<T> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let (progress, (finished, wait)) = (Progress::default(), tokio::sync::oneshot::channel::<()>());
    let interrupted = runtime.block_on(async { stop_signal() })?;
    let signals = async {
        interrupted.await;
        progress.cancel();
        if let Ok(second) = stop_signal() {
            second.await;
            std::process::exit(130);
        }
        std::future::pending::<()>().await;
    };
    let measured = ProgressStyle::with_template("{msg} {wide_bar} {percent}%, {eta} left")?;
    let bar = ProgressBar::no_length().with_message(label.to_owned());
    let bar = bar.with_style(ProgressStyle::with_template("{msg} {spinner} {elapsed}")?);
    let bar = bar.with_finish(ProgressFinish::AndClear);
    let draw = async {
        loop {
            tokio::time::sleep(TICK).await;
            if let (done, Some(total)) = progress.get() {
                bar.set_style(measured.clone());
                bar.set_length(total);
                bar.set_position(done);
            }
            bar.tick();
            report(&progress);
        }
    };
    let result = std::thread::scope(|scope| {
        scope.spawn(|| {
            runtime.block_on(async {
                tokio::select! { _ = wait => {}, () = signals => {}, () = draw => {} }
            })
        });
        let _finished = finished;
        work(&progress)
    });
    result.map_err(|error| {
        if progress.is_cancelled() { anyhow::anyhow!("{label} was cancelled") } else { error }
    })
}

impl Remote {
    /// Starts a job and follows it to its end. Returns its path and its result.
    pub fn run_job<T: DeserializeOwned>(
        &self,
        path: &str,
        body: &impl Serialize,
        progress: &Progress,
    ) -> anyhow::Result<(String, T)> {
        let mut job: JobJson = self.post(path, body)?;
        let (path, mut pause) = (format!("/v1/jobs/{}", job.id), Duration::from_millis(2));
        loop {
            progress.set_total(job.total.unwrap_or(0));
            let wanted = progress.advance(job.done.saturating_sub(progress.get().0));
            match job.state {
                JobState::Done => return Ok((path, serde_json::from_value(job.result)?)),
                JobState::Failed => return Err(job.error.context("the job failed")?.into()),
                JobState::Cancelled => progress.cancel(),
                JobState::Running if wanted.is_err() => {
                    _ = self.ask::<IgnoredAny>(Method::DELETE, &path)?
                }
                JobState::Running | JobState::Cancelling => {}
            }
            progress.advance(0)?;
            std::thread::sleep(pause);
            pause = TICK.min(pause * 3 / 2);
            job = self.ask(Method::GET, &path)?;
        }
    }
}
