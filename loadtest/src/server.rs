//! A `voxhold serve` of the load test's own, on free ports of loopback.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, ensure};
use voxhold_client::Invite;

use crate::process::{self, Process};

const START_TIMEOUT: Duration = Duration::from_secs(60);

/// Killed when dropped.
pub struct Server {
    pub invite: Invite,
    process: Process,
}

/// The `given` binary, or else a fresh release build.
pub fn binary(given: Option<PathBuf>) -> anyhow::Result<PathBuf> {
    given.map_or_else(|| process::build("server/daemon", "target", "voxhold"), Ok)
}

/// `voxhold ARGUMENTS --data FOLDER`, which prints only warnings and errors.
pub fn command(binary: &Path, folder: &Path, arguments: &[&str]) -> Command {
    let mut command = Command::new(binary);
    command.args(arguments).arg("--data").arg(folder).env("VOXHOLD__LOG__LEVEL", "warn");
    command.stdin(Stdio::null()).stdout(Stdio::null());
    command
}

impl Server {
    pub async fn start(binary: &Path, folder: &Path, flags: &[&str]) -> anyhow::Result<Self> {
        let serve = ["serve", "--listen", "127.0.0.1:0", "--http", "127.0.0.1:0"];
        let mut process = Process::start(command(binary, folder, &serve).args(flags))?;
        let (file, started) = (folder.join("endpoint.json"), Instant::now());
        while !file.exists() {
            ensure!(process.0.try_wait()?.is_none(), "the server exited as it started");
            ensure!(started.elapsed() < START_TIMEOUT, "the server never became ready");
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
        let endpoint: serde_json::Value = serde_json::from_slice(&std::fs::read(file)?)?;
        let invite = endpoint["invite"].as_str().context("endpoint.json has no invite")?.parse()?;
        Ok(Self { invite, process })
    }

    pub fn pid(&self) -> u32 {
        self.process.0.id()
    }
}
