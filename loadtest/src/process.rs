//! Child processes, and what a process has used, as Linux counts it.

use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::time::Duration;

use anyhow::{Context, ensure};
use nix::time::clock_getcpuclockid;
use nix::unistd::Pid;

/// A child that is killed when dropped.
pub struct Process(pub Child);

/// A process's use of the machine at one moment.
#[derive(Clone, Copy, Debug)]
pub struct Usage {
    /// Of all its threads since it started, in the kernel too.
    pub cpu: Duration,
    pub resident_bytes: u64,
    /// The part of that which isn't the program's own file.
    pub data_bytes: u64,
}

impl Process {
    pub fn start(command: &mut Command) -> anyhow::Result<Self> {
        let program = command.get_program().to_owned();
        command.spawn().map(Self).with_context(|| format!("can't start {}", program.display()))
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

impl Usage {
    pub fn of(pid: u32) -> anyhow::Result<Self> {
        let gone = || format!("process {pid} isn't running");
        let status = std::fs::read_to_string(format!("/proc/{pid}/status")).with_context(gone)?;
        let bytes = |name: &str| {
            let line =
                status.lines().find_map(|line| line.strip_prefix(name)).with_context(gone)?;
            anyhow::Ok(1024 * line.trim().trim_end_matches(" kB").parse::<u64>()?)
        };
        let cpu = clock_getcpuclockid(Pid::from_raw(pid.try_into()?))?.now()?.into();
        Ok(Self { cpu, resident_bytes: bytes("VmRSS:")?, data_bytes: bytes("RssAnon:")? })
    }
}

/// Builds the release binary of the package in `folder` of this source tree, under `target` there.
pub fn build(folder: &str, target: &str, binary: &str) -> anyhow::Result<PathBuf> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["build", "--release", "--locked", "--target-dir"]).arg(root.join(target));
    ensure!(cargo.current_dir(root.join(folder)).status()?.success(), "{binary} didn't build");
    Ok(root.join(target).join("release").join(binary))
}
